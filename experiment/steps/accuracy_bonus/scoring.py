"""Scores stored answers for the accuracy bonus. A step kind becomes scorable by implementing `Scorer`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from ...causal.exact_inference import compute_true_probability
from ...content.stimulus_context import StimulusContext
from ..base import Record, Step, Trial
from ..ratings import Ratings
from . import AccuracyBonus
from .scorer import Scorer, list_missing_numbers


@dataclass(frozen=True)
class _RatingsScorer:
    step: Ratings

    def validate_scoring(self, context: StimulusContext) -> Iterator[str]:
        network = context.network
        if self.step.scale:
            yield "its scale has labels, so nobody could give the true answer in points"
        elif missing := list_missing_numbers(context):
            yield from missing
        elif not any(self.step.validate_config(context, [])):
            for query in self.step.list_queries(context):
                if query.is_membership or compute_true_probability(network, context.numbers, query) is None:
                    yield f"the query {query} has no true answer"

    def compute_errors(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[float]:
        if self.step.is_judgment(trial):
            expected = compute_true_probability(context.network, context.numbers, self.step.get_query(context, trial))
            if expected is not None:
                yield abs(record["rating"] - 100 * expected) if "rating" in record else math.inf


def get_scorer(step: Step) -> Scorer | None:
    """Return None if `step` has no true answers."""
    if isinstance(step, Ratings):
        return _RatingsScorer(step)
    return step if isinstance(step, Scorer) and step.is_scorable else None


def compute_accuracy_cents(answers: Iterable[tuple[Step, StimulusContext, Trial, Record]]) -> int | None:
    """Return the bonus for one participant's `answers` in order, or None if they saw no `accuracy_bonus` step.

    Each such step covers the judgments up to the next one, and pays its amount times their mean credit.
    """
    sections: list[tuple[AccuracyBonus, list[float]]] = []
    for step, context, trial, record in answers:
        if isinstance(step, AccuracyBonus):
            sections.append((step, []))
        elif sections and sections[-1][0].includes_step(step, context) and (scorer := get_scorer(step)):
            bonus, credits = sections[-1]
            credits += map(bonus.compute_credit, scorer.compute_errors(context, trial, record))
    if not sections:
        return None
    total = sum(
        (100 * bonus.amount * Decimal(f"{sum(credits):.9f}") / len(credits) for bonus, credits in sections if credits),
        Decimal(0),
    )
    return int(total.to_integral_value(ROUND_HALF_UP))


def validate_accuracy_bonuses(session: Iterable[tuple[Step, StimulusContext]]) -> Iterator[tuple[str, str]]:
    """Yield (name of an `accuracy_bonus` step, message) for the steps of one `session`, in their order."""
    sections: list[tuple[AccuracyBonus, set[str]]] = []
    scorable_names = set[str]()
    for step, context in session:
        if isinstance(step, AccuracyBonus):
            sections.append((step, set()))
        elif sections and sections[-1][0].includes_step(step, context) and (scorer := get_scorer(step)):
            sections[-1][1].add(step.name)
            scorable_names.add(step.name)
            for reason in scorer.validate_scoring(context):
                yield sections[-1][0].name, f"The step '{step.name}' cannot be scored: {reason}."
    for bonus, names in sections:
        if unknown := [name for name in bonus.scored_steps if name not in scorable_names]:
            yield bonus.name, f"scored_steps has '{unknown[0]}', which is not a later step with true answers."
        elif not names:
            yield (
                bonus.name,
                "Nothing after this step can be scored. Move it before a ratings step, in every order.",
            )
