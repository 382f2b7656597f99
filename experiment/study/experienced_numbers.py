"""Adds to a trial schedule the numbers that follow from the cases that a participant has seen."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from statistics import fmean

from ..causal.estimation import estimate_probabilities
from ..causal.network import Network, State
from ..content.numbers import format_parameter_name
from ..content.stimulus_context import StimulusContext
from ..steps.base import Trial
from .schedule import StepInstance

EXPERIENCED = "experienced"  # the key of a trial that replaces `StimulusContext.instructed`
DECIMALS = 4


def add_experienced_numbers(instances: Iterable[tuple[StepInstance, list[Trial]]]) -> Iterator[Trial]:
    """Yield the trials of each instance. Those of a task that follows cases get the key EXPERIENCED."""
    seen: list[tuple[StimulusContext, list[State]]] = []
    for instance, trials in instances:
        step, context = instance.step, instance.context
        earlier = [state for source, states in seen if _is_applicable(source, context) for state in states]
        if step.shows_cases:
            seen.append((context, step.record_cases(context, trials, earlier)))
        elif earlier and step.table:
            numbers = _estimate_numbers(context.network, tuple(sorted(Counter(earlier).items())))
            if numbers != context.instructed:
                trials = [{**trial, EXPERIENCED: numbers} for trial in trials]
        yield from trials


def get_trial_numbers(context: StimulusContext, trial: Trial) -> dict[str, float]:
    """Return the numbers in force on `trial`: those of the cases seen before it, or else the instructed ones."""
    return trial.get(EXPERIENCED, context.instructed)


def _is_applicable(source: StimulusContext, context: StimulusContext) -> bool:
    """Whether cases seen in `source` are about the network, item and levels of `context`."""
    levels = context.levels_with_item
    has_same_levels = all(levels.get(factor, level) == level for factor, level in source.levels_with_item.items())
    return has_same_levels and source.network == context.network


@lru_cache(maxsize=256)
def _estimate_numbers(network: Network, counts: tuple[tuple[State, int], ...]) -> dict[str, float]:
    """Links of one grade share a parameter, which is the mean of their estimates."""
    by_name = defaultdict[str, list[float]](list)
    for subject, estimate in estimate_probabilities(network, dict(counts)).items():
        by_name[format_parameter_name(subject, network)].append(estimate)
    return {name: round(fmean(estimates), DECIMALS) for name, estimates in by_name.items()}
