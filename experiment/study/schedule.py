"""A participant's trial schedule, which holds everything that is drawn at random for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from random import Random
from typing import TypedDict

from ..causal.graph_analysis import find_symmetric_variables
from ..causal.network import Network
from ..content.stimulus_context import StimulusContext
from ..steps.base import Step, Trial, shuffle_copy
from .rounds import Round


class TrialSchedule(TypedDict):
    """One participant's randomised trial schedule. It includes later quiz attempts, marked `retry`."""

    cell: dict[str, str]
    cast: dict[str, str]
    trials: list[Trial]


@dataclass(frozen=True, eq=False)
class StepInstance:
    """One step in one round, with the settings of its levels applied. `round` is empty outside any repetition."""

    step: Step
    context: StimulusContext
    round: Round
    earlier: Sequence["StepInstance"]

    @property
    def earlier_steps(self) -> list[Step]:
        return [instance.step for instance in self.earlier]

    def build_reference(self) -> Trial:
        """Return the keys of a trial that identify this instance."""
        return {"step": self.step.name, "round": self.round} if self.round else {"step": self.step.name}

    def generate_trials(self, rng: Random) -> Iterator[Trial]:
        """Yield the step's trials. One that names an earlier step, as a quiz's review does, gets that step's round."""
        teaching = [instance for instance in self.earlier if instance.step.teaches]
        reviewed = cycle(teaching)
        for trial in self.step.generate_trials(self.context, rng, self.earlier_steps):
            if "attempt" in trial and any(instance.round for instance in teaching):
                trial["material"] = [instance.build_reference() for instance in teaching]
            yield (next(reviewed) if "step" in trial else self).build_reference() | trial


def draw_cast(networks: Sequence[Network], rng: Random) -> dict[str, str]:
    """Shuffle the roles that are interchangeable in all of `networks`, which share their materials."""
    first_groups, *other_groups = (list(find_symmetric_variables(network)) for network in dict.fromkeys(networks))
    cast: dict[str, str] = {}
    for group in first_groups:
        if all(group in groups for groups in other_groups):
            cast |= zip(group, shuffle_copy(group, rng), strict=True)
    return cast
