"""The report's section on the fitted parameters, and on how well chain length is identified."""

import numpy as np
import pandas as pd

from ...common.plotting import (
    DARK,
    add_legend,
    create_panels,
    get_line_style,
    select_evenly,
    set_length_ticks,
    truncate_labels,
    use_count_axis,
)
from ...inference.group_analysis import GroupAnalysis
from ...inference.parameter_summary import NARROW_INTERVAL_RATIO, LengthIntervals
from ...presentation.elements import Finding, ReportFigure, Section
from ...presentation.formatting import format_number, format_participant_count
from ...tasks.base import Task
from ...tasks.registry import TASKS
from ..section_types import GroupSection

MAX_PANELS = 12
MAX_INTERVALS = 100
BINS = 10
INTERVAL_FIGURE = "chain_lengths"
FIGURE_NAMES = {name: f"parameters_{name}" for name in TASKS}


def build_parameters_section(analysis: GroupAnalysis) -> Section | None:
    if not len(table := analysis.parameters):
        return None
    section = Section("Parameters")
    for task_name, rows in table.groupby("task", sort=False):
        task = TASKS[str(task_name)]
        section.figures.append(_plot_distributions(task, analysis.parameter_estimates[task.name]))
        section.tables[f"Parameters fitted to {task.label}."] = _build_parameters_table(rows)
    if intervals := analysis.length_intervals:
        section.findings += [_describe_intervals(name, found) for name, found in intervals.items()]
        section.figures.append(_plot_intervals({name: found.table for name, found in intervals.items()}))
    for row in table[table["parameter"] == "chain_length"].to_dict("records"):
        if row["at_bound"]:
            section.remarks.append(
                f"In {TASKS[row['task']].label}, chain length under {row['model']} is at a bound for "
                f"{row['at_bound']:,} of {format_participant_count(row['n'])}, so its mean partly reflects that bound. "
                f"Its harmonic mean, which does so far less, is {format_number(row['harmonic_mean'])}."
            )
    return section


def _describe_intervals(name: str, intervals: LengthIntervals) -> Finding:
    narrow_count, count = intervals.narrow_count, len(intervals.table)
    evidence = (
        f"Its 95% interval spans less than a factor of {NARROW_INTERVAL_RATIO} for {narrow_count:,} of "
        f"{format_participant_count(count)}. "
    )
    if intervals.unbounded_count:
        evidence += f"For {intervals.unbounded_count:,}, it runs to infinity, which is the normative model. "
    evidence += f"The median ends are {format_number(intervals.median_low)} and {format_number(intervals.median_high)}."
    answer = ("Poorly" if narrow_count <= count / 2 else "Well") + (", for most." if 0 < narrow_count < count else ".")
    return Finding(f"How well is one person's chain length identified ({name})?", answer, evidence)


def _build_parameters_table(rows: pd.DataFrame) -> pd.DataFrame:
    def format_row(row: dict) -> dict[str, object]:
        def format_value(key: str) -> str:
            return format_number(row[key], 3 if abs(row["mean"]) <= 1 else 1)

        summary = {
            "n": row["n"],
            "Mean": format_value("mean"),
            "SD": format_value("sd"),
            "Median": format_value("median"),
        }
        summary |= {
            "Quartiles": f"{format_value('lower_quartile')} to {format_value('upper_quartile')}",
            "At a bound": row["at_bound"],
        }
        return {"Model": row["model"], "Parameter": row["parameter"].replace("_", " "), **summary}

    table = pd.DataFrame(map(format_row, rows.to_dict("records")))
    return table.assign(Model=table["Model"].mask(table["Model"].duplicated(), ""))


def _plot_distributions(task: Task, tables: dict[str, pd.DataFrame]) -> ReportFigure:
    names = list(dict.fromkeys(str(name) for table in tables.values() for name in table))
    figure, grid = create_panels(min(len(names), MAX_PANELS), 3, 1.9)
    numbers = []
    for axes, name in zip(grid, names, strict=False):
        inverse = name == "chain_length"
        columns = {
            model: table[name].dropna() ** (-1 if inverse else 1) for model, table in tables.items() if name in table
        }
        values = pd.concat(columns.values())
        top = max(values.max(), 0.5 if inverse else 1)
        edges = np.linspace(min(values.min(), 0), top, BINS + 1)
        for model, column in columns.items():
            counts = np.histogram(column, edges)[0]
            axes.stairs(counts, edges, label=model, linewidth=1.5, **get_line_style(model, tables))
            keys = {"parameter": f"1/{name}" if inverse else name, "model": model}
            numbers.append(pd.DataFrame({**keys, "from": edges[:-1], "to": edges[1:], "people": counts}))
        axes.set_xlabel(truncate_labels([name.replace("_", " ")], 22)[0])
        use_count_axis(axes)
        if inverse:
            set_length_ticks(axes.xaxis, top, crowded=True)
    for axes in grid[::3]:
        axes.set_ylabel("People")
    add_legend(figure)
    caption = f"The parameters fitted to each person's {task.label}."
    if "chain_length" in names:
        caption += " Chain length is spaced by 1/L."
    if len(names) > MAX_PANELS:
        caption += f" These are the first {MAX_PANELS} of {len(names)}."
    return ReportFigure(FIGURE_NAMES[task.name], caption, figure, pd.concat(numbers, ignore_index=True))


def _plot_intervals(profiled: dict[str, pd.DataFrame]) -> ReportFigure:
    figure, grid = create_panels(len(profiled), 1, 2.3)
    shown = {}
    for axes, (name, table) in zip(grid, profiled.items(), strict=True):
        ranked = table.sort_values(list(table.columns), kind="stable")
        ranks = select_evenly(len(ranked), MAX_INTERVALS)
        shown[name] = ranked.iloc[ranks]
        best, low, high = (1 / shown[name]).to_numpy().T
        axes.vlines(ranks + 1, low, high, color="#a0a0a0", linewidth=1.8)
        axes.plot(ranks + 1, best, "o", color=DARK, markersize=3.5)
        axes.set(title=name, ylabel="Chain length", xlim=(0, len(ranked) + 1), ylim=(max(low.max(), 0.5) + 0.02, -0.02))
        axes.xaxis.get_major_locator().set_params(integer=True)  # pyright: ignore[reportCallIssue]
        set_length_ticks(axes.yaxis, low.max())
    grid[-1].set_xlabel("People, by their chain length")
    caption = "Each person's chain length with its 95% profile interval, spaced by 1/L. An endless chain is normative."
    if max(map(len, profiled.values())) > MAX_INTERVALS:
        caption += f" {MAX_INTERVALS} people are drawn, evenly by rank."
    return ReportFigure(INTERVAL_FIGURE, caption, figure, pd.concat(shown, names=["fit"]).reset_index())


SECTIONS = [GroupSection(120, build_parameters_section, [INTERVAL_FIGURE, *FIGURE_NAMES.values()], needs_network=False)]
