"""The section on alternative neglect, beside the predictions of the resource-rational account."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ....experiment.causal.alternative_causes import DIAGNOSIS, PREDICTION
from ...common.plotting import BLUE, DARK, GREY, add_legend, create_panels, truncate_labels
from ...inference.neglect import NeglectAnalysis, NeglectCondition
from ...inference.study_analysis import StudyAnalysis
from ...models.neglect import WEIGHT_NAMES, Neglect
from ...presentation.elements import Finding, ReportFigure, Section
from ...presentation.formatting import (
    describe_significance,
    format_estimate,
    format_interval,
    format_number,
    format_p_value,
)
from ..section_types import StudySection

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OBSERVED_FIGURE, ACCOUNT_FIGURE = FIGURE_NAMES = ("neglect_observed", "neglect_account")
LINE_STYLES: dict[str, dict[str, Any]] = {
    PREDICTION: {"color": BLUE},
    DIAGNOSIS: {"color": "#b35c00", "linestyle": "--"},
}


def build_neglect_findings(study: StudyAnalysis) -> list[Finding]:
    if not (neglect := study.neglect):
        return []
    comparable = [condition for condition in neglect.conditions if condition.fit and len(condition.pairs) > 1]
    return [*_describe_observed(neglect, study.settings.alpha), *map(_describe_account, comparable)]


def build_neglect_section(study: StudyAnalysis) -> Section | None:
    if not (neglect := study.neglect):
        return None
    conditions, section = neglect.conditions, Section("Neglect of alternative causes")
    section.figures.append(_plot_observed(conditions))
    section.tables["Neglect in each direction. A share or weight of 1 is full neglect."] = _build_shares_table(
        conditions
    )
    section.tables["Neglect in points, among some or all of the people."] = _build_tests_table(neglect)
    if fitted := [condition for condition in conditions if condition.fit]:
        section.figures.append(_plot_account(fitted))
        section.tables |= {f"What full neglect would lose ({c.name}).": c.loss_table for c in fitted}
        section.remarks += _list_remarks(fitted)
    return section


def _describe_observed(neglect: NeglectAnalysis, alpha: float) -> Iterator[Finding]:
    for label, shifts in neglect.shifts_by_design.items():
        for direction, estimate in shifts.items():
            yield Finding(
                f"Did they neglect alternative causes in {direction}{label}?",
                describe_significance(estimate, "Yes.", "No, they moved the other way.", alpha=alpha),
                "With the alternative unmentioned, their judgments moved toward ignoring it, in points out of 100, "
                f"by {format_estimate(estimate)}.",
            )
        if (estimate := neglect.asymmetry_by_design[label]).n:
            yield Finding(
                f"Did they neglect more in prediction than in diagnosis{label}?",
                describe_significance(estimate, "Yes.", "No, more in diagnosis.", alpha=alpha),
                f"As a share of full neglect, prediction exceeded diagnosis by {format_estimate(estimate, 2)}. "
                "Full neglect is computed from the fitted parameters, so this depends on the model.",
            )


def _describe_account(condition: NeglectCondition) -> Finding:
    losses = condition.fitted_losses
    ranges = ", and ".join(
        f"in {direction} at leaks from {low:.2g} to {high:.2g}" for direction, low, high in condition.cheaper_ranges
    )
    return Finding(
        f"Where would a resource-rational reasoner neglect more ({condition.name})?",
        f"In {losses.idxmin()}, at their fitted leak of {condition.leak:.2g}.",
        f"By KL divergence, neglect would lose {losses[PREDICTION]:.2g} bits in prediction and "
        f"{losses[DIAGNOSIS]:.2g} in diagnosis. It loses less {ranges}.",
    )


def _build_shares_table(conditions: list[NeglectCondition]) -> pd.DataFrame:
    rows = [
        {"condition": condition.name, "direction": direction, "share": condition.mean_shares[direction]}
        | {"median weight": condition.medians.get(WEIGHT_NAMES[direction], np.nan)}
        for condition in conditions
        for direction in condition.pairs
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def _build_tests_table(neglect: NeglectAnalysis) -> pd.DataFrame:
    return pd.DataFrame(
        {"people": sample, "direction": direction, "n": shift.n, "points": format_number(shift.mean)}
        | {"95% CI": format_interval(shift.low, shift.high), "p": format_p_value(shift.p)}
        for sample, shifts in neglect.shifts_by_sample.items()
        for direction, shift in shifts.items()
    )


def _list_remarks(conditions: list[NeglectCondition]) -> Iterator[str]:
    models = ", ".join(sorted({condition.fit.name for condition in conditions if condition.fit}))
    yield (
        "The leak is the chance of an effect with no known cause, which the fits call background. Full neglect and "
        f"its losses are computed at the median parameters of the model {models}. A right guess has utility 1."
    )
    if models == Neglect.name:
        yield (
            "Where full neglect would move a judgment by only a few points, one person's fitted weight is mostly "
            "noise between 0 and 1, so a weight above 0 is no evidence of neglect. The tests use the judgments."
        )
    else:
        yield "Neglect distorts those parameters. Fit the model neglect too, as in --models normative,neglect."


def _create_titled_panels(conditions: list[NeglectCondition]) -> tuple[Figure, list[Axes]]:
    figure, grid = create_panels(len(conditions), 2, 3.0, sharey=True)
    for axes, title in zip(grid, truncate_labels([condition.name for condition in conditions], 30), strict=True):
        axes.set_title(title)
    return figure, grid


def _plot_observed(conditions: list[NeglectCondition]) -> ReportFigure:
    (figure, grid), rows = _create_titled_panels(conditions), []
    for axes, condition in zip(grid, conditions, strict=True):
        for direction, shift in condition.shift_estimates.items():
            full_shift, error = condition.full_shifts[direction], [[shift.mean - shift.low], [shift.high - shift.mean]]
            axes.bar(direction, shift.mean, 0.6, color=GREY, yerr=error, capsize=4, ecolor=DARK, label="people")
            if condition.fit:
                axes.bar(direction, full_shift, 0.6, fill=False, linestyle="--", label="full neglect")
            numbers = {"n": shift.n, "mean": shift.mean, "low": shift.low, "high": shift.high}
            rows.append({"condition": condition.name, "direction": direction, **numbers, "full_neglect": full_shift})
        axes.axhline(0, color="black", linewidth=0.8)
    grid[0].set_ylabel("Neglect (points)")
    add_legend(figure)
    caption = (
        "How far judgments moved toward ignoring the alternative cause when it was not mentioned: means with 95% "
        "intervals. Predictions then fall, and diagnoses rise."
    )
    return ReportFigure(OBSERVED_FIGURE, caption, figure, pd.DataFrame(rows))


def _plot_account(conditions: list[NeglectCondition]) -> ReportFigure:
    figure, grid = _create_titled_panels(conditions)
    ticks = [0.001, 0.01, 0.1, 1]
    for axes, condition in zip(grid, conditions, strict=True):
        for direction, losses in condition.loss_curves.items():
            axes.plot(losses.index, losses, label=direction, linewidth=2, **LINE_STYLES[str(direction)])
        axes.axvline(condition.leak, color="black", linestyle=":", linewidth=1, label="their fitted leak")
        axes.set(xscale="log", yscale="log", xlabel="Leak")
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    grid[0].set_ylabel("Lost by neglect (bits)")
    grid[0].yaxis.set_major_formatter("{x:g}")
    add_legend(figure)
    caption = (
        "What full neglect would lose, as KL divergence, across leaks. The resource-rational account of Icard & "
        "Goodman (2015) predicts more neglect in the direction whose line is lower."
    )
    numbers = pd.concat({condition.name: condition.loss_curves for condition in conditions}, names=["condition"])
    return ReportFigure(ACCOUNT_FIGURE, caption, figure, numbers.reset_index())


SECTIONS = [StudySection(10, build_neglect_section, FIGURE_NAMES, build_neglect_findings)]
