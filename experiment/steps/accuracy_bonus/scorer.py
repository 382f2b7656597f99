"""The interface of steps that have true answers."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

from ...content.numbers import format_parameter_name
from ...content.stimulus_context import StimulusContext
from ..base import Record, Trial


@runtime_checkable
class Scorer(Protocol):
    """A step with these methods counts toward an accuracy bonus."""

    def validate_scoring(self, context: StimulusContext) -> Iterator[str]:
        """Yield each reason why a judgment of this step has no true answer."""
        ...

    def compute_errors(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[float]:
        """Yield each judgment's distance from its true answer, in points out of 100.

        A miss is `math.inf`, as is a wrong choice among options.
        """
        ...


def list_missing_numbers(context: StimulusContext) -> list[str]:
    """Return the reason for `validate_scoring` if the instructed numbers do not determine the joint."""
    network = context.network
    missing = [subject for subject in (*network.variables, *network.links) if subject not in context.numbers]
    names = ", ".join(format_parameter_name(subject, network) for subject in missing)
    return [f"'numbers:' lacks {names}"] if missing else []
