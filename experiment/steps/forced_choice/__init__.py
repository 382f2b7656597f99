import math
from collections.abc import Iterator, Sequence
from functools import reduce
from random import Random
from typing import Literal

from pydantic import Field

from ...causal.exact_inference import compute_true_probability
from ...causal.query import Query
from ...config.base_model import Identifier, ValidationIssues
from ...content.markdown import capitalize_sentence
from ...content.stimulus_context import StimulusContext
from ...errors import InputError
from ...table_schema import Row, TableSchema
from ..accuracy_bonus.scorer import list_missing_numbers
from ..base import FormData, Record, ResponseSimulator, Step, Trial, expect_fields, parse_choice, shuffle_copy
from ..judgment_step import JudgmentStep
from .pairs import EQUAL, FIRST, OPTIONS, SECOND, Pair, format_pair, generate_standard_pairs, parse_pair

_TIE_TOLERANCE = 1e-9


class ForcedChoice(JudgmentStep):
    """Two situations side by side. People choose the one in which a variable is more likely, or "equally likely"."""

    table = TableSchema(
        "comparisons",
        "one choice between two situations",
        {
            "first_query": "The pair's first situation, by role, such as YA|X=1,YB=0. It may be on either side.",
            "second_query": "The pair's second situation.",
            "choice": "Where they judged the event more likely: first, second or equal.",
            "equal_offered": "True if 'equally likely' was an option.",
            "first_position": "Whether the first situation was shown as number 1 or 2, in reading order.",
        },
    )

    kind: Literal["forced-choice"]
    pairs: list[Identifier] = Field(default_factory=list, max_length=500)
    """Your own pairs, one to a line, such as `- YA|YB=1 vs YA|YB=0`. By default, the standard ones."""
    repeats: int = Field(1, ge=1, le=20)
    """How often each pair is asked. Its sides are random at first, and then alternate."""
    allow_equal: bool = True
    """Offer "equally likely"."""
    shuffle: bool = True
    """Shuffle the order for each person."""
    show_intro: bool = True
    """Open with a screen that explains the task."""
    show_diagram: bool = True
    """Keep the diagram in view."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        for index, text in enumerate(self.pairs):
            try:
                if any(query.mentioned for query in parse_pair(text, context.network)):
                    yield (
                        ["pairs", index],
                        f"'{text}' mentions a variable with =?, but this step always lists them all.",
                    )
            except InputError as error:
                yield ["pairs", index], str(error)
        if not (self.pairs or generate_standard_pairs(context.network)):
            yield [], f"The network {context.network} has no standard pairs. List your own under 'pairs:'."

    def list_pairs(self, context: StimulusContext) -> Sequence[Pair]:
        return [parse_pair(text, context.network) for text in self.pairs] or generate_standard_pairs(context.network)

    def has_interventions(self, context: StimulusContext) -> bool:
        return any(query.intervened for pair in self.list_pairs(context) for query in pair)

    def count_judgments(self, context: StimulusContext) -> int:
        return self.repeats * len(self.list_pairs(context))

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        pairs = self.list_pairs(context)
        # Half of the pairs start swapped, so that a preference for one side favours neither situation.
        offset = rng.randrange(2)
        entries = list(zip(pairs, shuffle_copy(range(offset, offset + len(pairs)), rng), strict=True))
        trials = [
            {"pair": format_pair(pair), "swapped": bool((rank + repetition) % 2)}
            for repetition in range(self.repeats)
            for pair, rank in (shuffle_copy(entries, rng) if self.shuffle else entries)
        ]
        return [*([{}] if self.show_intro else []), *(trial | {"number": n} for n, trial in enumerate(trials, 1))]

    def select_preview_trials(self, trials: list[Trial]) -> list[Trial]:
        return list({trial.get("pair"): trial for trial in reversed(trials)}.values())[::-1]

    def is_judgment(self, trial: Trial) -> bool:
        return "pair" in trial

    def list_displayed_queries(self, context: StimulusContext, trial: Trial) -> Sequence[Query]:
        return parse_pair(trial["pair"], context.network)[:: -1 if trial["swapped"] else 1]

    def list_options(self, trial: Trial) -> list[str]:
        """Return the values of `choice` in the order of the screen."""
        options = [option for option in OPTIONS if self.allow_equal or option != EQUAL]
        return options[:: -1 if trial["swapped"] else 1]

    def list_option_labels(self, context: StimulusContext) -> list[str]:
        first, second = (capitalize_sentence(context.format_message("comparison_case", number=n)) for n in (1, 2))
        return [first, *([context.format_message("comparison_equal")] if self.allow_equal else []), second]

    def format_question(self, context: StimulusContext, query: Query) -> str:
        phrases = [context.describe_value(role, value) for role, value in query.event]
        asked = reduce(lambda first, second: context.format_message("number_and", first=first, second=second), phrases)
        return context.format_message("comparison_question", asked=asked)

    def parse_judgment(self, context: StimulusContext, trial: Trial, form: FormData) -> Record:
        expect_fields(context, form, ["comparison"])
        return {"choice": parse_choice(context, form, "comparison", self.list_options(trial))}

    def simulate_judgment(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        choice = simulator.simulate_response("comparisons", context.network, (trial["pair"], self.allow_equal))
        return {"comparison": str(self.list_options(trial).index(choice))}

    def describe_stimulus(self, context: StimulusContext, trial: Trial) -> Row:
        first, second = parse_pair(trial["pair"], context.network)
        shown = {"equal_offered": self.allow_equal, "first_position": 1 + trial["swapped"]}
        return {"first_query": str(first), "second_query": str(second), **shown}

    def validate_scoring(self, context: StimulusContext) -> Iterator[str]:
        if missing := list_missing_numbers(context):
            yield from missing
        elif not any(self.validate_config(context, [])):
            for pair in self.list_pairs(context):
                if (expected := _find_true_choice(context, pair)) is None:
                    yield f"the pair {format_pair(pair)} has no true answer"
                elif expected == EQUAL and not self.allow_equal:
                    yield f"the situations {format_pair(pair)} are equally likely, and allow_equal is false"

    def compute_errors(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[float]:
        if self.is_judgment(trial):
            expected = _find_true_choice(context, parse_pair(trial["pair"], context.network))
            yield 0 if record.get("choice") == expected else math.inf


def _find_true_choice(context: StimulusContext, pair: Pair) -> str | None:
    """Return None if a situation is impossible."""
    first, second = (compute_true_probability(context.network, context.numbers, query) for query in pair)
    if first is None or second is None:
        return None
    if abs(first - second) < _TIE_TOLERANCE:
        return EQUAL
    return FIRST if first > second else SECOND
