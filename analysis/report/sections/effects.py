"""The report's section on effects: overall and by condition, with and without exclusions."""

from functools import partial
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...common.plotting import DARK, MAX_POINTS, add_legend, create_panels, select_evenly, truncate_labels
from ...inference.effect_tests import build_markov_table
from ...inference.effects import ANALYSED, WITH_EXCLUDED
from ...inference.group_analysis import GroupAnalysis
from ...inference.study_analysis import StudyAnalysis
from ...presentation.elements import ReportFigure, Section
from ...presentation.formatting import drop_empty_columns, format_interval, format_number, format_p_value
from ...tasks.effects import SAMPLER_TEST
from ...tasks.registry import PRIMARY_TESTS, TASKS
from ..findings import build_task_findings
from ..sample_columns import build_sample_columns
from ..section_types import GroupSection, StudySection

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURE_NAME = "effects"
MAX_PARTS = 30  # tables/markov_tests.csv has all
EFFECT_TESTS = {name: test for name, test in PRIMARY_TESTS.items() if test is not SAMPLER_TEST}
TITLE_WIDTH = 32  # characters


def build_effects_section(analysis: GroupAnalysis) -> Section | None:
    if not len(effects := analysis.effects):
        return None
    findings = [finding for test in EFFECT_TESTS.values() for finding in build_task_findings(analysis, test)]
    section, by = Section("Effects", findings), analysis.by
    if len(plotted := effects[effects["effect"].isin(list(EFFECT_TESTS)) & (effects["n"] > 0)]):
        section.figures.append(_plot_effects(plotted, analysis.measures))
    for (task_name, sample), rows in effects.groupby(["task", "sample"], sort=False):
        task = TASKS[str(task_name)]
        digits = task.digits
        table = {
            "Effect": _label_effects(rows).mask(rows["effect"].duplicated(), ""),
            **build_sample_columns(rows, by),
            "n": rows["n"],
            "Mean": [format_number(mean, digits) for mean in rows["mean"]],
            "95% CI": [format_interval(low, high, digits) for low, high in zip(rows["low"], rows["high"], strict=True)],
            "t": rows["t"].map(partial(format_number, digits=2)),
            "p": rows["p"].map(format_p_value),
            "d": rows["d"].map(partial(format_number, digits=2)),
        }
        caption = f"Effects in {task.label} ({task.unit})"
        if sample == ANALYSED:
            caption += ". Each t has n - 1 degrees of freedom, and d is Cohen's."
        else:
            caption += ", with the excluded people."
        section.tables[caption] = drop_empty_columns(pd.DataFrame(table))
    if len(parts := build_markov_table(analysis)) and parts["task"].duplicated().any():
        section.tables["The parts of the Markov test. Each p is corrected for the others."] = _build_parts_table(parts)
    if len(analysis.differences):
        section.tables[f"Whether the effects differ by {by}."] = _build_differences_table(analysis.differences)
    elif by:
        section.remarks.append(f"These people do not differ in {by}, so no conditions are compared among them.")
    return section


def build_networks_section(study: StudyAnalysis) -> Section | None:
    if not len(table := study.network_differences):
        return None
    return Section(
        "Between the networks", tables={f"Whether the effects differ by {study.by}.": _build_differences_table(table)}
    )


def _label_effects(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(
        [TASKS[task].get_effect(name).label for task, name in zip(rows["task"], rows["effect"], strict=True)],
        rows.index,
    )


def _build_parts_table(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Part": f"{TASKS[row['task']].label.capitalize()}: {row['part']}",
            "Estimate": format_number(row["estimate"], TASKS[row["task"]].digits),
            "95% CI": format_interval(row["low"], row["high"], TASKS[row["task"]].digits),
            "p": format_p_value(row["p"]),
        }
        for row in table.head(MAX_PARTS).to_dict("records")
    )


def _build_differences_table(table: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {
            "Effect": f"{TASKS[row['task']].label.capitalize()}: {label}",
            "Test": row["test"],
            "n": row["n"],
            "Contrast": "" if np.isnan(row["difference"]) else row["conditions"],
            "Difference": format_number(row["difference"], TASKS[row["task"]].digits),
            "95% CI": format_interval(row["low"], row["high"], TASKS[row["task"]].digits),
            "F": format_number(row["f"], 2),
            "df": "" if np.isnan(row["f"]) else f"{row['df1']:g}, {round(row['df2'], 1):g}",
            "p": format_p_value(row["p"]) or "no test",
        }
        for row, label in zip(table.to_dict("records"), _label_effects(table), strict=True)
    ]
    return drop_empty_columns(pd.DataFrame(rows))


def _plot_effects(effects: pd.DataFrame, measures: pd.DataFrame) -> ReportFigure:
    cells, levels = list(effects.groupby(["task", "effect"], sort=False)), list(effects["condition"].unique())
    figure, grid = create_panels(len(cells), 2, 1.3 + 0.35 * len(levels), sharey=True)
    for axes, ((task, effect), rows) in zip(grid, cells, strict=True):
        _draw_effect(axes, rows, measures[(measures["task"] == task) & (measures["effect"] == effect)].dropna(), levels)
        label, declared = EFFECT_TESTS[str(effect)].label, TASKS[str(task)]
        axes.set(
            title=fill(f"{label[0].upper()}{label[1:]}, {declared.label}", TITLE_WIDTH),
            xlabel=declared.unit.capitalize(),
        )
    names = truncate_labels([level or "all" for level in levels], 16) if len(levels) > 1 else []
    grid[0].set_yticks(range(len(names)), names)
    grid[0].set_ylim(len(levels) - 0.5, -0.5)
    add_legend(figure)
    caption = "Each person's effect, and the mean with its 95% interval."
    if effects["n"].max() > MAX_POINTS:
        caption += f" At most {MAX_POINTS} people are drawn in a row, evenly by rank."
    return ReportFigure(FIGURE_NAME, caption, figure, effects)


def _draw_effect(axes: "Axes", effects: pd.DataFrame, measures: pd.DataFrame, levels: list[str]) -> None:
    axes.axvline(0, color="black", linewidth=0.8)
    for index, level in enumerate(levels):
        values = np.sort(measures.loc[measures["condition"] == level, "value"])
        values = values[select_evenly(len(values), MAX_POINTS)]
        heights = index - 0.38 + 0.36 * (np.arange(len(values)) * 0.618 % 1)  # deterministic jitter
        axes.plot(values, heights, ".", color="#909090", markersize=4, label="a person")
    for sample, label, shift, face in ((ANALYSED, "mean", 0.12, DARK), (WITH_EXCLUDED, "with excluded", 0.32, "white")):
        if len(rows := effects[effects["sample"] == sample]):
            errors = [rows["mean"] - rows["low"], rows["high"] - rows["mean"]]
            heights = rows["condition"].map(levels.index) + shift
            axes.errorbar(rows["mean"], heights, xerr=errors, fmt="o", color=DARK, mfc=face, capsize=3, label=label)


SECTIONS = [GroupSection(100, build_effects_section, [FIGURE_NAME]), StudySection(20, build_networks_section)]
