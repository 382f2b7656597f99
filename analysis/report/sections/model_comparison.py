"""The report's section that compares the models."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ...common.plotting import (
    GREY,
    add_legend,
    create_panels,
    get_line_style,
    use_count_axis,
)
from ...fitting.model_fit import FLAGS
from ...inference.group_analysis import GroupAnalysis
from ...inference.model_comparison import NORMATIVE, SAMPLER, ModelComparison
from ...presentation.elements import ReportFigure, Section
from ...presentation.formatting import (
    drop_empty_columns,
    format_number,
    format_p_value,
    format_participant_count,
    format_percent,
)
from ...tasks.effects import SAMPLER_TEST
from ...tasks.registry import TASKS
from ...tasks.scoring import REFERENCE_CHAIN_LENGTH
from ..findings import build_task_findings
from ..sample_columns import build_sample_columns
from ..section_types import GroupSection

BINS = 24
FIGURE_NAMES = {name: f"comparison_{name}" for name in TASKS}


def build_comparison_section(analysis: GroupAnalysis) -> Section | None:
    if not analysis.comparisons:
        return None
    section = Section("Models compared", build_task_findings(analysis, SAMPLER_TEST))
    for comparison in analysis.comparisons.values():
        section.remarks += _list_remarks(comparison)
        if not comparison.participant_count:
            continue
        section.tables |= _build_comparison_table(comparison)
        if len(comparison.task_fit.fits) > 1:
            section.figures.append(_plot_comparison(comparison))
    if len(tests := analysis.sampler_tests) and tests["p"].notna().any():
        caption = (
            "The test on which the verdict rests. A departure of 0 is normative, and 1 is that of a sampler with a "
            f"chain of {REFERENCE_CHAIN_LENGTH}."
        )
        section.tables = {caption: _build_verdicts_table(tests, analysis.by), **section.tables}
    if len(analysis.recovery):
        caption = "How often AIC recognises a true sampler: bots with these people's trials, noise and median fit."
        caption += " An infinite chain is normative, so its row counts false positives."
        section.tables[caption] = _build_recovery_table(analysis.recovery)
    if section.figures:
        section.remarks.append(
            "The number of people whom a model fits best is not the number who use it. One person's answers are few, "
            "so another model than their own often fits them best, above all a simpler one."
        )
    return section


def _build_comparison_table(comparison: ModelComparison) -> dict[str, pd.DataFrame]:
    table, q, name = comparison.table, comparison.task.criterion_prefix.upper(), comparison.task.label
    criteria = {f"{q}{label}": label.lower() for label in ("AIC", "AICc", "BIC")}
    columns = {"Model": table["model"]} | {label: table[key].map(format_number) for label, key in criteria.items()}
    caption = (
        f"Mean criteria for the {name} of {format_participant_count(comparison.participant_count)}; lower is better."
    )
    if len(table) > 1:
        advantages = {f"{label} advantage": f"{key}_advantage" for label, key in criteria.items()}
        advantages[f"Median {q}AIC advantage"] = "median_aic_advantage"
        columns |= {label: table[key].map(format_number) for label, key in advantages.items()}
        columns[f"Best {q}AIC for"] = table["best_for"].map(str)
        caption += f" An advantage is over {table['model'].iloc[0]}."
    tables = {caption: drop_empty_columns(pd.DataFrame(columns))}
    if comparison.ratios:
        rows = table[table["model"].isin(list(comparison.ratios))]
        columns = {"Model": rows["model"], f"Ahead in {q}AIC": rows["share_ahead"].map(format_percent)}
        columns["Twins ahead"] = rows["twins_share_ahead"].map(format_percent)
        columns[f"Twins' {q}AIC advantage"] = rows["twins_aic_advantage"].map(format_number)
        caption = (
            f"The fits to {name}, beside those to normative twins: bots with one person's trials, normative fit and "
            "noise. This is no test of the sampler. Normative people who believe in unequal links, or who use the "
            "scale in their own way, also differ from their twins."
        )
        tables[caption] = drop_empty_columns(pd.DataFrame(columns))
    return tables


def _build_verdicts_table(tests: pd.DataFrame, by: str | None) -> pd.DataFrame:
    observed, low, high = (tests[name].map(partial(format_number, digits=2)) for name in ("observed", "low", "high"))
    columns = {"Task": tests["task"], **build_sample_columns(tests, by), "n": tests["n"], "Departure": observed}
    columns["95% CI"] = (low + " to " + high).where(tests["p"].notna(), "")
    return pd.DataFrame(columns | {"p": tests["p"].map(format_p_value)})


def _build_recovery_table(table: pd.DataFrame) -> pd.DataFrame:
    columns = {"Task": table["task"], "True chain length": table["chain_length"].map(partial(format_number, digits=0))}
    columns |= {"Bots": table["bots"], "Recognised": table["recognised"].map(format_percent)}
    columns["95% CI"] = table["low"].map(format_percent) + " to " + table["high"].map(format_percent)
    return pd.DataFrame(columns | {"Median fitted length": table["median_estimate"].map(format_number)})


def _list_remarks(comparison: ModelComparison) -> Iterator[str]:
    task = comparison.task
    for flag, count in comparison.task_fit.count_flags().items():
        yield f"Left out of the comparison on {task.label}: {format_participant_count(count)} who {FLAGS[flag]}."
    yield from task.list_comparison_remarks(comparison.task_fit)


def _plot_comparison(comparison: ModelComparison) -> ReportFigure:
    name, (baseline, *others) = comparison.task.label, [fit.name for fit in comparison.task_fit.fits]
    model = SAMPLER if SAMPLER in others else others[0]
    figure, grid = create_panels(1, 1, 2.9)
    advantages = comparison.advantages[model].to_numpy()
    twins = comparison.null_advantages.get(model, np.empty(0)).ravel()
    edges = _compute_bin_edges(np.r_[advantages, np.quantile(twins, [0.005, 0.995]) if len(twins) else [], 0])
    numbers = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "people": np.histogram(advantages, edges)[0]})
    grid[0].stairs(numbers["people"], edges, fill=True, color=GREY, label="people")
    caption = f"Each person's advantage for {model} in {name}; above 0, it is preferred."
    if len(twins):
        numbers["twins"] = np.histogram(twins, edges)[0] / (len(twins) / len(advantages))
        grid[0].stairs(numbers["twins"], edges, linewidth=1.5, label="normative twins", **get_line_style(NORMATIVE, ()))
        caption += " A twin is a bot that follows one person's restricted normative fit. The verdict uses none."
    grid[0].axvline(0, color="black", linewidth=0.8)
    grid[0].set(
        xlabel=f"{comparison.task.criterion_prefix.upper()}AIC advantage of {model}\nover {baseline}", ylabel="People"
    )
    use_count_axis(grid[0])
    add_legend(figure, first="people")
    return ReportFigure(FIGURE_NAMES[comparison.task.name], caption, figure, numbers)


def _compute_bin_edges(values: np.ndarray) -> np.ndarray:
    """Bins of one width, with an edge at 0, so that no bar holds people on both sides of it."""
    width = np.ptp(values) / BINS or 1
    return width * np.arange(np.floor(values.min() / width), np.floor(values.max() / width) + 2)


SECTIONS = [GroupSection(110, build_comparison_section, list(FIGURE_NAMES.values()))]
