"""Words the result of one primary test in one task, for one group or for several pooled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..inference.effect_tests import MarkovTest, run_effect_test
from ..inference.effects import WITH_EXCLUDED
from ..inference.group_analysis import GroupAnalysis
from ..inference.verdicts import pool_verdict
from ..presentation.formatting import (
    UNCLEAR,
    UNTESTABLE,
    describe_significance,
    format_estimate,
    format_interval,
    format_number,
    format_p_statement,
    format_participant_count,
)
from ..statistics.verdict import VerdictOutcome
from ..tasks.base import BootstrapTask, Task
from ..tasks.effects import SAMPLER_TEST, Effect, PrimaryTest
from ..tasks.registry import BOOTSTRAP_TASKS, TASKS
from ..tasks.scoring import REFERENCE_CHAIN_LENGTH

Analyses = Sequence[GroupAnalysis]


@dataclass(frozen=True)
class TaskFinding:
    """One primary test's result in one task."""

    answer: str
    summary: str  # for the first screen
    evidence: str  # with the statistics that a paper would give

    def append_sentence(self, sentence: str, *, in_summary: bool = True) -> "TaskFinding":
        summary = f"{self.summary} {sentence}" if in_summary else self.summary
        return TaskFinding(self.answer, summary, f"{self.evidence} {sentence}")


def describe_by_task(analyses: Analyses, test: PrimaryTest) -> dict[str, TaskFinding]:
    """Return the finding of each task that has `test`."""
    if test is SAMPLER_TEST:
        findings = {name: _describe_verdict(analyses, task) for name, task in BOOTSTRAP_TASKS.items()}
    else:
        findings = {
            name: _describe_effect(analyses, task, effect)
            for name, task in TASKS.items()
            for effect in task.effects
            if effect.test is test
        }
    return {name: found for name, found in findings.items() if found}


def _is_within_agent(analyses: Analyses) -> bool:
    return any(analysis.group.is_tested_within_agent for analysis in analyses)


def _describe_effect(analyses: Analyses, task: Task, effect: Effect) -> TaskFinding | None:
    if not (test := run_effect_test(analyses, task, effect)):
        return None
    if not test.mean.n:
        reason = f"No one's {task.label} allow the comparison."
        return TaskFinding(UNTESTABLE, reason, reason)
    alpha, smallest_effect = analyses[0].alpha, analyses[0].smallest_effect
    within_agent = _is_within_agent(analyses)
    found = TaskFinding(_choose_answer(test, task, effect, alpha), *_describe_mean(test, task, effect, within_agent))
    for sentence, in_summary in _describe_other_parts(test, task, alpha):
        found = found.append_sentence(sentence, in_summary=in_summary)
    if smallest_effect and not math.isnan(test.equivalence_p):
        size = f"{smallest_effect / effect.points_per_unit:g}{task.unit_suffix}"
        verb = "rule out" if test.equivalence_p < alpha else "do not rule out"
        found = found.append_sentence(
            f"The data {verb} a mean violation of {size}, the smallest effect of interest "
            f"(equivalence test, {format_p_statement(test.equivalence_p)}).",
            in_summary=not test.p < alpha or test.equivalence_p < alpha,
        )
    if test.equivalence_p < alpha and math.isnan(test.spread_p):
        found = found.append_sentence("This design cannot show whether people violate it in opposite directions.")
    if with_excluded := run_effect_test(analyses, task, effect, WITH_EXCLUDED):
        found = _add_exclusion_check(found, test.p, with_excluded.p, alpha)
    if not (effect.shortfall and (shortfall := run_effect_test(analyses, task, effect.shortfall)) and shortfall.mean.n):
        return found
    implied = _describe_implied_effect(test.mean.mean, effect.sign * shortfall.mean.mean, task, effect)
    difference = format_estimate(shortfall.mean, task.digits, within_agent=within_agent)
    return found.append_sentence(f"The normative model, fitted to each person, gives {implied}.").append_sentence(
        f"Their shortfall from that is {difference}. That shortfall depends on the "
        "model: even normative people differ from their fits if they keep to the middle of the scale.",
        in_summary=False,
    )


def _describe_implied_effect(observed: float, difference: float, task: Task, effect: Effect) -> str:
    """Word `observed + difference`. If the sentence gave `observed` without its sign, state the direction in words."""
    implied = observed + difference
    if not effect.has_direction_word:
        return format_number(implied, task.digits)
    direction = "same" if (implied < 0) == (observed < 0) else "opposite"
    return f"{format_number(abs(implied), task.digits)} in the {direction} direction"


def _choose_answer(test: MarkovTest, task: Task, effect: Effect, alpha: float) -> str:
    is_negligible = test.equivalence_p < alpha and not test.spread_p < alpha
    if test.mean_p >= alpha and test.spread_p < alpha:
        return "Yes, in directions that differ between people."
    if test.p < alpha and is_negligible:
        return "Yes, but by less than the smallest effect of interest."
    if _has_opposite_contrasts(test, alpha):
        return "Yes, in directions that differ between questions."
    if test.mean_p >= alpha and test.contrast_p < alpha:
        return "Yes, in some questions, though not on average."
    if is_negligible:
        return "No, not by as much as the smallest effect of interest."
    directed = replace(test.mean, mean=effect.sign * test.mean.mean, p=test.mean_p)
    confirmed = effect.confirmed.format(format_number(test.mean.mean, task.digits))
    return describe_significance(directed, confirmed, effect.reversed, effect.unclear, alpha=alpha)


def _has_opposite_contrasts(test: MarkovTest, alpha: float) -> bool:
    return len({estimate.mean > 0 for _, estimate, p in test.contrasts if p < alpha}) > 1


def _describe_mean(test: MarkovTest, task: Task, effect: Effect, within_agent: bool) -> tuple[str, str]:
    """Return the summary and the evidence. A sentence that names the direction has a positive number."""
    estimate, direction = test.mean, effect.directions[test.mean.mean < 0]
    if estimate.mean < 0 and effect.has_direction_word:
        estimate = replace(estimate, mean=-estimate.mean, low=-estimate.high, high=-estimate.low, t=-estimate.t)
    mean = format_number(estimate.mean, task.digits)
    if math.isnan(estimate.p):
        uncertainty = "one person" if estimate.n == 1 else "the same for everyone"
    else:
        interval = format_interval(estimate.low, estimate.high, task.digits)
        uncertainty = f"95% CI {interval}; {format_p_statement(test.mean_p)}"
    statistics = format_estimate(estimate, task.digits, within_agent=within_agent).replace(
        mean, mean + task.unit_suffix, 1
    )
    texts = (f"{mean}{task.unit_suffix} ({uncertainty})", statistics)
    summary, evidence = (effect.sentence.format(text, direction=direction) + "." for text in texts)
    if test.mean_p > estimate.p:
        evidence += f" Corrected for the further tests that follow, {format_p_statement(test.mean_p)}."
    return summary, evidence


def _describe_other_parts(test: MarkovTest, task: Task, alpha: float) -> Iterator[tuple[str, bool]]:
    """Yield each sentence, and whether the first screen needs it."""
    if test.contrasts:
        label, estimate, p = test.contrasts[0]
        size = f"{format_number(estimate.mean, task.digits)}{task.unit_suffix}"
        sentence = f"Of {len(test.contrasts)} separate comparisons, the clearest was {label}, at {size}"
        yield (
            f"{sentence} (corrected {format_p_statement(p)}).",
            (p < alpha <= test.mean_p or _has_opposite_contrasts(test, alpha)),
        )
    if test.spread_p < alpha:
        size = f"{format_number(test.spread, task.digits)}{task.unit_suffix}"
        sentence = f"People differed beyond their noise, with a standard deviation of {size}"
        yield f"{sentence} (corrected {format_p_statement(test.spread_p)}).", alpha <= test.mean_p
    elif not math.isnan(test.spread_p):
        yield (
            f"People did not clearly differ beyond their noise (corrected {format_p_statement(test.spread_p)}).",
            False,
        )


def _add_exclusion_check(found: TaskFinding, p: float, p_with_excluded: float, alpha: float) -> TaskFinding:
    """The summary mentions the excluded participants only if they change the significance."""
    if math.isnan(p_with_excluded):
        return found
    sentence = f"With the excluded people, {format_p_statement(p_with_excluded)}."
    return found.append_sentence(sentence, in_summary=(p_with_excluded < alpha) != (p < alpha))


def _describe_verdict(analyses: Analyses, task: BootstrapTask) -> TaskFinding | None:
    if not (verdict := pool_verdict(analyses, task.name)):
        return None
    if verdict.outcome is VerdictOutcome.UNTESTABLE:
        return TaskFinding(UNTESTABLE, verdict.reason, verdict.reason)
    p, departure = format_p_statement(verdict.p), "from the normative model in the way that the sampler predicts"
    if verdict.outcome is VerdictOutcome.SUPPORTED:
        answer, sentence = "Yes.", f"Their {task.label} depart {departure} ({p})."
    elif verdict.outcome is VerdictOutcome.AMBIGUOUS:
        answer = "These data cannot tell."
        sentence = (
            f"Their {task.label} depart {departure} ({format_p_statement(verdict.p_without_alternative)}), but the "
            f"test cannot rule out {task.verdict_alternative} ({p})."
        )
    else:
        answer, sentence = UNCLEAR, f"Their {task.label} do not clearly depart {departure} ({p})."
    count = format_participant_count(verdict.n, within_agent=_is_within_agent(analyses))
    found = TaskFinding(answer, sentence, sentence).append_sentence(
        f"The departure was {format_number(verdict.observed, 2)}, where 0 is normative and 1 is a sampler with a chain "
        f"of {REFERENCE_CHAIN_LENGTH} (95% CI {format_interval(verdict.low, verdict.high, 2)}; "
        f"t({verdict.n - 1}) = {verdict.t:.2f}; {count}).",
        in_summary=False,
    )
    is_needed = bool(task.verdict_alternative) and verdict.outcome is VerdictOutcome.SUPPORTED
    found = found.append_sentence(task.verdict_assumption, in_summary=is_needed)
    with_excluded = pool_verdict(analyses, task.name, WITH_EXCLUDED)
    return _add_exclusion_check(found, verdict.p, with_excluded.p, analyses[0].alpha) if with_excluded else found
