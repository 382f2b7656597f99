"""The hierarchical fits on the report's first screen, and in the methods text."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...common.text_format import format_list
from ...hierarchical.comparison import MIN_ELPD_DIFFERENCE
from ...hierarchical.group import GroupPosterior
from ...hierarchical.posterior import MAX_RHAT, MIN_ESS
from ...hierarchical.runner import CHAIN_COUNT
from ...hierarchical.warmup import WARMUP_ITERATIONS
from ...inference.study_analysis import StudyAnalysis
from ...presentation.elements import Finding
from ...presentation.formatting import UNCLEAR, format_number, format_p_statement, format_percent
from ...tasks.registry import TASKS
from ..section_types import StudySection

NOT_CONVERGED = "No verdict: the fit has not converged."
NOT_CONVERGED_EVIDENCE = "See the hierarchical fit's diagnostics."


def format_task(name: str) -> str:
    return format_list(TASKS[part].label for part in name.split("+"))


def format_credible_interval(row: Any) -> str:
    """Return such as "20.2 (11.6 to 35.8)" for a row with `median`, `low` and `high`."""
    size = max(abs(row["low"]), abs(row["high"]))
    median, low, high = (
        format_number(row[key], 1 if size > 5 else 2 if size > 0.1 else 3) for key in ("median", "low", "high")
    )
    return f"{median} ({low} to {high})"


def build_findings(group: GroupPosterior) -> list[Finding]:
    return [*_build_estimates(group), *_build_effects(group), *_build_comparisons(group), *_build_joint_findings(group)]


def _build_estimates(group: GroupPosterior) -> Iterator[Finding]:
    """Yield the population's value of each of a model's own parameters."""
    for (task, model), posterior in group.posteriors.items():
        for name in posterior.model.own_names:
            question = f"What is the population's {name.replace('_', ' ')}, by {model} on {format_task(task)}?"
            rows = posterior.population_table.query("parameter == @name").to_dict("records")
            values = [f"{row['condition']}: {format_credible_interval(row)}".removeprefix(": ") for row in rows]
            count = len(posterior.model.participants)
            evidence = f"The population's median and its 95% credible interval, from {count:,} people."
            if posterior.converged:
                yield Finding(question, f"{'; '.join(values)}.", evidence)
            else:
                yield Finding(question, NOT_CONVERGED, NOT_CONVERGED_EVIDENCE)


def _build_effects(group: GroupPosterior) -> Iterator[Finding]:
    for row in group.effects.to_dict("records"):
        question = (
            f"Does the population's {row['parameter'].replace('_', ' ')} differ between {row['reference']} and "
            f"{row['condition']}, by {row['model']} on {format_task(row['task'])}?"
        )
        if not row["converged"]:
            yield Finding(question, NOT_CONVERGED, NOT_CONVERGED_EVIDENCE)
            continue
        probability = row["probability_positive"]
        higher = row["condition"] if probability > 0.5 else row["reference"]
        is_clear = min(probability, 1 - probability) < group.options.alpha / 2
        evidence = (
            f"The median in {row['condition']} minus that in {row['reference']} is {format_credible_interval(row)}, "
            f"and is positive with a posterior probability of {format_percent(probability)}."
        )
        yield Finding(question, f"Yes, it is higher in {higher}." if is_clear else UNCLEAR, evidence)


def _build_comparisons(group: GroupPosterior) -> Iterator[Finding]:
    for task, posteriors in group.separate_fits.items():
        question = f"Which model best predicts a new person's {format_task(task)}?"
        if len(posteriors) < 2:
            continue
        if not all(posterior.converged for posterior in posteriors.values()):
            yield Finding(question, NOT_CONVERGED, NOT_CONVERGED_EVIDENCE)
            continue
        best, second, *_ = group.comparison.query("task == @task").to_dict("records")
        is_clear = second["p"] < group.options.alpha and -second["difference"] > MIN_ELPD_DIFFERENCE
        evidence = (
            f"The cross-validated log probability of {best['model']} exceeds that of {second['model']} by "
            f"{_format_difference(-second['difference'], second)}. The share of people whom {best['model']} describes "
            f"is {format_percent(best['share'])} ({format_percent(best['share_low'])} to "
            f"{format_percent(best['share_high'])})."
        )
        yield Finding(question, f"The model {best['model']}." if is_clear else "No clear winner.", evidence)


def _build_joint_findings(group: GroupPosterior) -> Iterator[Finding]:
    rows = {(row["task"], row["model"]): row for row in group.joint_comparison.to_dict("records")}
    for (task, model), posterior in group.posteriors.items():
        if not posterior.model.is_joint:
            continue
        shared = format_list(name.replace("_", " ") for name in posterior.model.own_names)
        question = f"Does one {shared} explain the same person's {format_task(task)}, by {model}?"
        if not (row := rows.get((task, model))):
            yield Finding(question, NOT_CONVERGED, NOT_CONVERGED_EVIDENCE)
            continue
        answer = "No clear evidence either way."
        if row["p"] < group.options.alpha and abs(row["difference"]) > MIN_ELPD_DIFFERENCE:
            answer = "Yes, better than unrelated values." if row["difference"] > 0 else "No, the tasks need their own."
        evidence = (
            "Sharing it between the tasks, in place of a separate value for each, changes the cross-validated log "
            f"probability of a new person's answers by a total of {_format_difference(row['difference'], row)}."
        )
        yield Finding(question, answer, evidence)


def _format_difference(difference: float, row: Any) -> str:
    error = f"standard error {format_number(row['difference_se'])}"
    return f"{format_number(difference)} ({error}; {format_p_statement(row['p'])}; {row['people']:,} people)"


def build_study_findings(study: StudyAnalysis) -> list[Finding]:
    findings = []
    for analysis in study.analyses:
        if group := analysis.posterior:
            is_pooled = all(posterior.model.is_pooled for posterior in group.posteriors.values())
            prefix = f"{analysis.title}: " if analysis.title and not is_pooled else ""
            findings += [replace(finding, question=prefix + finding.question) for finding in build_findings(group)]
    return findings


def describe_method(study: StudyAnalysis) -> Iterator[str]:
    groups = [analysis.posterior for analysis in study.analyses if analysis.posterior and analysis.posterior.posteriors]
    if not groups:
        return
    yield (
        "In the hierarchical fits, each person's parameters were drawn from independent normal populations on an "
        "unbounded scale, with a normal prior on each mean and a half-normal prior on each SD."
    )
    posteriors = [posterior for group in groups for posterior in group.posteriors.values()]
    components = [component for posterior in posteriors for component in posterior.model.components]
    yield from dict.fromkeys(component.observation.describe_likelihood() for component in components)
    yield (
        f"Each fit ran {CHAIN_COUNT} Metropolis-within-Gibbs chains for {WARMUP_ITERATIONS:,} warm-up iterations and "
        f"up to {max(posterior.iteration_count for posterior in posteriors):,} more. "
        f"{sum(posterior.converged for posterior in posteriors)} of {len(posteriors)} fits converged, with an R-hat "
        f"below {MAX_RHAT} and bulk and tail effective sample sizes of at least {MIN_ESS} for every population "
        "parameter (ArviZ). Fits were compared by leave-one-person-out cross-validation, with each person's "
        "parameters integrated out."
    )


SECTIONS = [StudySection(140, lambda _study: None, (), build_study_findings, describe_method)]
