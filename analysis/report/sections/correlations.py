"""The report's section on the paper's open predictions."""

import math

import numpy as np
import pandas as pd

from ...common.plotting import DARK, GREY, MAX_POINTS, create_panels, select_evenly, use_count_axis
from ...inference.correlations import CORRELATED_TASKS, CorrelationResult
from ...inference.group_analysis import GroupAnalysis
from ...presentation.elements import Finding, ReportFigure, Section
from ...presentation.formatting import (
    UNTESTABLE,
    describe_significance,
    format_interval,
    format_number,
    format_p_statement,
    format_p_value,
    format_participant_count,
)
from ...statistics.hypothesis_tests import MIN_CORRELATION_SIZE
from ..section_types import GroupSection

FIGURE_NAME = "open_predictions"
# Each question, the correlation that answers it, how that is measured, and what it needs.
QUESTIONS = {
    "Do pennies predict the same person's ratings?": (
        "sheet_and_ratings",
        "Beyond what everybody says, the answers that a person's sheet implies correlated with their own ratings at",
        "It needs ratings and pennies from the same people.",
    ),
    "Do slower responders have longer chains?": (
        "time_and_inverse_length",
        "If they do, median response time falls as the inverse of the chain length rises. The rank correlation was",
        "It needs ratings with response times, and the sampler's fits to them.",
    ),
}


def build_correlations_section(analysis: GroupAnalysis) -> Section | None:
    if not analysis.group.tasks.keys() & set(CORRELATED_TASKS) or (analysis.group.pooled and not analysis.correlations):
        return None
    correlations = analysis.correlations
    findings = [
        _describe_correlation(question, correlations.get(name), measure, requirement, analysis.alpha)
        for question, (name, measure, requirement) in QUESTIONS.items()
    ]
    section = Section("Open predictions", findings)
    if tested := [correlation for correlation in correlations.values() if not math.isnan(correlation.estimate.p)]:
        section.figures.append(_plot_correlations(tested))
        caption = "Correlations. Those across people are Spearman's."
        section.tables[caption] = pd.DataFrame(map(_format_row, tested))
        section.remarks.append(
            "One person's chain length and violation are measured with much noise, which weakens any correlation. "
            "A small one is therefore little evidence against a prediction."
        )
    return section


def _describe_correlation(
    question: str, correlation: CorrelationResult | None, measure: str, requirement: str, alpha: float
) -> Finding:
    if not correlation:
        return Finding(question, UNTESTABLE, requirement)
    if math.isnan((found := correlation.estimate).p):
        return Finding(question, UNTESTABLE, f"It needs at least {MIN_CORRELATION_SIZE} people, who differ.")
    answers = ("Yes.", "No, the opposite.") if correlation.sign > 0 else ("No, the opposite.", "Yes.")
    interval = format_interval(found.low, found.high, 2)
    uncertainty = f"95% CI {interval}; {format_p_statement(found.p)}; {format_participant_count(found.n)}"
    return Finding(
        question,
        describe_significance(found, *answers, alpha=alpha),
        f"{measure} {format_number(found.mean, 2)} ({uncertainty}).",
    )


def _format_row(correlation: CorrelationResult) -> dict[str, object]:
    found = correlation.estimate
    row: dict[str, object] = {
        "Link": correlation.label,
        "Predicted": "positive" if correlation.sign > 0 else "negative",
        "n": found.n,
    }
    return row | {
        "r": format_number(found.mean, 2),
        "95% CI": format_interval(found.low, found.high, 2),
        "p": format_p_value(found.p),
    }


def _plot_correlations(correlations: list[CorrelationResult]) -> ReportFigure:
    (figure, grid), numbers = create_panels(len(correlations), 2, 2.6), {}
    for axes, correlation in zip(grid, correlations, strict=True):
        points = correlation.points
        if len(points.columns) == 1:
            axes.hist(points.iloc[:, 0], np.linspace(-1, 1, 21).tolist(), color=GREY)
            axes.axvline(0, color="black", linewidth=0.8)
            use_count_axis(axes)
        else:
            points = points.iloc[select_evenly(len(points), MAX_POINTS)]
            axes.plot(*points.to_numpy().T, "o", color=DARK, markersize=3.5, alpha=0.6, markeredgewidth=0)
        x, y = [*map(str, points.columns), "People"][:2]
        axes.set(
            xlabel=x,
            ylabel=y,
            title=f"r = {format_number(correlation.estimate.mean, 2)}, {format_p_statement(correlation.estimate.p)}",
        )
        numbers[correlation.name] = points.set_axis(["x", "y"][: len(points.columns)], axis=1).rename_axis(
            "participant"
        )
    caption = "Each dot is a person. A larger 1/L is a shorter chain. Response times are in the data's own unit."
    if max(len(correlation.points) for correlation in correlations) > MAX_POINTS:
        caption += f" At most {MAX_POINTS} are drawn in a panel."
    return ReportFigure(FIGURE_NAME, caption, figure, pd.concat(numbers, names=["link"]).reset_index())


SECTIONS = [GroupSection(130, build_correlations_section, [FIGURE_NAME])]
