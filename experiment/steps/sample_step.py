"""The base class of steps that show samples of cases."""

from collections.abc import Sequence
from random import Random
from typing import Annotated, ClassVar

from pydantic import Field

from ..causal.case_counts import count_cases, format_cases
from ..config.base_model import Identifier, ValidationIssues
from ..content.stimulus_context import StimulusContext
from ..errors import InputError
from ..table_schema import Row
from .base import Step, Trial, shuffle_copy
from .judgment_step import RatingStep

MAX_CASES = 500
SAMPLE_COLUMNS = {
    "sample": "The sample's name in the study file.",
    "cases": "The sample: which roles are present, and in how many cases.",
}


class SampleStep(RatingStep):
    needs_joint = True
    introduction_key: ClassVar[str]  # the wording that precedes the first sample, unless the step has its own text

    samples: dict[Identifier, dict[Identifier, Annotated[int, Field(ge=0)]]] = Field(min_length=1, max_length=50)
    """Each sample's counts, by which variables are present: `{none: 8, YA: 4, YA X: 4}`. At most 500 cases."""
    repeats: int = Field(1, ge=1, le=20)
    """How often each sample is shown."""

    def get_counts(self, context: StimulusContext, sample: str) -> tuple[int, ...]:
        return tuple(count_cases(self.samples[sample].items(), context.network))

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        yield from super().validate_config(context, earlier)
        for name in self.samples:
            try:
                if sum(self.get_counts(context, name)) > MAX_CASES:
                    yield ["samples", name], f"A sample can show at most {MAX_CASES} cases."
            except InputError as error:
                yield ["samples", name], str(error)

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        order = [name for _ in range(self.repeats) for name in shuffle_copy(list(self.samples), rng)]
        return [{"sample": name, "number": number} for number, name in enumerate(order, 1)]

    def get_introduction(self, context: StimulusContext, trial: Trial) -> str:
        is_needed = trial["number"] == 1 and not (self.text or self.file)
        return context.format_message(self.introduction_key) if is_needed else ""

    def select_preview_trials(self, trials: list[Trial]) -> list[Trial]:
        return trials[: len(self.samples)]

    def list_states(self, context: StimulusContext, trial: Trial) -> list[tuple[Sequence[int], int]]:
        """Return (state, count) pairs. All samples list the same states, so that participants can compare them."""
        samples = {name: self.get_counts(context, name) for name in self.samples}
        states = context.network.states
        shown = [n for n in range(len(states)) if len(states) <= 8 or any(counts[n] for counts in samples.values())]
        return [(states[number], samples[trial["sample"]][number]) for number in reversed(shown)]

    def describe_stimulus(self, context: StimulusContext, trial: Trial) -> Row:
        return {
            "sample": trial["sample"],
            "cases": format_cases(self.get_counts(context, trial["sample"]), context.network),
        }
