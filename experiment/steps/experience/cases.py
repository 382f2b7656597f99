"""The cases of an experience step: listed, drawn, or matched exactly to the study's numbers."""

from collections.abc import Collection
from random import Random
from typing import Protocol

from ...causal.case_counts import count_cases
from ...causal.exact_inference import compute_joint
from ...causal.network import Network, State
from ...config.base_model import ValidationIssues
from ...content.numbers import format_parameter_name
from ...content.stimulus_context import StimulusContext
from ...errors import InputError
from ..sample_step import MAX_CASES

DEFAULT_CASE_COUNT = 40
MAX_COMPLETE_TABLE_ROWS = 8
MATCH_TOLERANCE = 0.01  # of a case, so that a number written as 0.3333 counts as a third


class CaseSettings(Protocol):
    @property
    def cases(self) -> dict[str, int]: ...
    @property
    def count(self) -> int: ...
    @property
    def sampling(self) -> str: ...
    @property
    def shuffle(self) -> bool: ...


def validate_cases(settings: CaseSettings, context: StimulusContext) -> ValidationIssues:
    network = context.network
    try:
        network.require_enumerable()
        if settings.cases and (total := sum(count_cases(settings.cases.items(), network))) > MAX_CASES:
            yield ["cases"], f"cases can hold at most {MAX_CASES} cases, got {total}."
    except InputError as error:
        yield ["cases"], str(error)
        return
    if settings.cases:
        return
    if missing := [subject for subject in (*network.variables, *network.links) if subject not in context.numbers]:
        names = ", ".join(format_parameter_name(subject, network) for subject in missing)
        yield [], f"The cases follow from 'numbers:', which lacks {names}. Add that, or list them under 'cases:'."
        return
    probabilities = _list_probabilities(context)
    if settings.sampling == "matched" and not _match_counts(probabilities, settings.count):
        totals = [str(total) for total in range(1, MAX_CASES + 1) if _match_counts(probabilities, total)]
        remedy = f"Use a count of {', '.join(totals[:4])}" if totals else "Use rounder numbers"
        yield ["count"], f"{settings.count} cases cannot match the numbers exactly. {remedy}, or 'sampling: drawn'."


def generate_cases(settings: CaseSettings, context: StimulusContext, rng: Random) -> list[int]:
    """Return the index in `network.states` of each case, in the order of presentation."""
    if settings.cases:
        counts = [
            (count_cases([(label, 1)], context.network).index(1), count) for label, count in settings.cases.items()
        ]
    elif settings.sampling == "matched":
        counts = enumerate(_match_counts(_list_probabilities(context), settings.count))
    else:
        return rng.choices(range(len(context.network.states)), _list_probabilities(context), k=settings.count)
    indices = [index for index, count in counts for _ in range(count)]
    return rng.sample(indices, len(indices)) if settings.shuffle else indices


def list_possible_states(network: Network, seen: Collection[State]) -> list[State]:
    """Return the rows of a table of cases: every state of a small network, or else the states in `seen`."""
    is_complete = len(network.states) <= MAX_COMPLETE_TABLE_ROWS
    return [state for state in reversed(network.states) if is_complete or state in seen]


def _list_probabilities(context: StimulusContext) -> list[float]:
    return list(compute_joint(context.network, context.numbers).values())


def _match_counts(probabilities: list[float], total: int) -> list[int]:
    """Return each state's count among `total` cases, or [] unless each is a whole number."""
    if any(abs(p * total - round(p * total)) > MATCH_TOLERANCE for p in probabilities):
        return []
    counts = [round(p * total) for p in probabilities]
    return counts if sum(counts) == total else []
