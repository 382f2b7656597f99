"""The report's section on the hierarchical estimates and the comparison of models."""

import numpy as np
import pandas as pd

from ...common.plotting import (
    DARK,
    MAX_POINTS,
    create_panels,
    get_model_style,
    select_evenly,
    truncate_labels,
)
from ...hierarchical.group import GroupPosterior
from ...hierarchical.predictive_accuracy import MAX_PARETO_K
from ...inference.group_analysis import GroupAnalysis
from ...presentation.elements import ReportFigure, Section
from ...presentation.formatting import drop_empty_columns, format_number, format_percent
from ..section_types import GroupSection
from .hierarchical_findings import format_credible_interval, format_task

FIGURE_NAME = "hierarchical_individuals"
MAX_PANELS = 8


def build_estimates_section(analysis: GroupAnalysis) -> Section | None:
    if not (group := analysis.posterior) or not group.posteriors:
        return None
    section = Section("Hierarchical fit: the population")
    if figure := _plot_individuals(group):
        section.figures.append(figure)
    for (task, model), posterior in group.posteriors.items():
        status = "" if posterior.converged else "NOT CONVERGED, so do not report these numbers. "
        caption = f"{status}The model {model} on {format_task(task)}. The SD is between people, on the sampled scale."
        rows = [
            {"Parameter": row["parameter"], "Condition": row["condition"]}
            | {"Median (95% interval)": format_credible_interval(row), "SD": format_number(row["sd"], 2)}
            | {"R-hat": format_number(row["rhat"], 3), "ESS": format_number(row["ess"], 0)}
            for row in posterior.population_table.to_dict("records")
        ]
        section.tables[caption] = drop_empty_columns(pd.DataFrame(rows))
    pooled_tasks = dict.fromkeys(task for (task, _), each in group.posteriors.items() if each.model.is_pooled)
    section.remarks += [f"These fits of {format_task(task)} are across all networks." for task in pooled_tasks]
    if len(group.comparison):
        caption = "How well each model predicts a new person (elpd; higher is better), and whom it describes."
        section.tables[caption] = pd.DataFrame(map(_format_comparison, group.comparison.to_dict("records")))
        section.remarks.append(
            "The shares assume that each person follows exactly one of these models. Where the models predict much "
            "the same, their intervals are wide. This comparison is of the models as fitted: it does not replace the "
            "test of the sampler, which gives the normative model more freedom."
        )
        section.remarks += [
            f"For {row['high_pareto_k']} of {row['people']:,} people, the estimate of how well {row['model']} predicts "
            f"their {format_task(row['task'])} is rough (Pareto k above {MAX_PARETO_K}): they are unlike the others."
            for row in group.comparison.query("high_pareto_k > 0").to_dict("records")
        ]
    return section


def _format_comparison(row: dict) -> dict[str, str]:
    share, low, high = (format_percent(row[key]) for key in ("share", "share_low", "share_high"))
    difference = f"{format_number(row['difference'])} ({format_number(row['difference_se'])})"
    return {
        "Task": row["task"],
        "Model": row["model"],
        "elpd": format_number(row["elpd"]),
        "Difference (SE)": difference if row["difference"] else "",
        "Share of people": f"{share} ({low} to {high})",
    }


def _plot_individuals(group: GroupPosterior) -> ReportFigure | None:
    """Plot each person's estimate of the models' own parameters, over the population's."""
    panels = [
        (posterior, index, term)
        for posterior in group.posteriors.values()
        for index, term in enumerate(posterior.model.terms)
        if posterior.converged and term.name in posterior.model.own_names
    ][:MAX_PANELS]
    if not panels:
        return None
    figure, grid = create_panels(len(panels), 2, 2.7)
    numbers = []
    for axes, (posterior, index, term) in zip(grid, panels, strict=True):
        table = posterior.person_table
        table = table[(table["parameter"] == term.name) & (table["condition"] == term.condition)]
        numbers.append(table := table.sort_values("median", kind="stable"))
        plotted = table.iloc[select_evenly(len(table), MAX_POINTS)]
        population, model = posterior.population_table.iloc[index], posterior.model
        color = get_model_style(model.model_name, [name for _, name in group.posteriors])["color"]
        positions = np.arange(len(plotted))
        axes.axhspan(population["low"], population["high"], color=color, alpha=0.15, linewidth=0)
        axes.axhline(population["median"], color=color)
        axes.vlines(positions, plotted["low"], plotted["high"], color=DARK, linewidth=0.7, alpha=0.5)
        axes.plot(positions, plotted["median"], "o", color=DARK, markersize=3)
        if term.parameter.spacing in ("reciprocal", "log"):
            axes.set_yscale("log", base=2)
            axes.yaxis.set_major_formatter("{x:g}")
        title = "\n".join(truncate_labels([f"{model.model_name}, {model.task_name}", term.condition], 32)).strip()
        axes.set(title=title, xticks=[], xlabel="People, in order", ylabel=term.name)
    caption = (
        "Each person's shrunken estimate with its 95% credible interval. The coloured line is the population's "
        "median, and the band is its interval. individuals.csv has every parameter."
    )
    return ReportFigure(FIGURE_NAME, caption, figure, pd.concat(numbers, ignore_index=True))


SECTIONS = [GroupSection(141, build_estimates_section, [FIGURE_NAME])]
