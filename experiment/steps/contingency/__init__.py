from collections.abc import Sequence
from random import Random
from typing import Annotated, Literal

from pydantic import Field

from ...causal.network import Link
from ...config.base_model import ANY_CASE, Identifier, ValidationIssues
from ...content.stimulus_context import StimulusContext
from ...errors import InputError
from ...table_schema import Row, TableSchema
from ..base import FormData, ResponseSimulator, Step, Trial, shuffle_copy
from ..judgment_step import RatingStep
from .counts import Counts, parse_counts

GENERATIVE, PREVENTIVE = DIRECTIONS = ("generative", "preventive")
Question = Literal["strength", "existence"]


class Contingency(RatingStep):
    """Ratings of a link from a 2 x 2 table of counts, with one table to a screen."""

    table = TableSchema(
        "contingency",
        "one rating of a 2 x 2 table",
        {
            "effect_with_cause": "How many of the cases with the cause had the effect.",
            "cause_count": "How many cases had the cause.",
            "effect_without_cause": "How many of the cases without the cause had the effect.",
            "no_cause_count": "How many cases lacked the cause.",
            "direction": "Whether they were asked about a generative or a preventive link.",
            "question": "What they rated: the link's strength or its existence.",
            "rating": "Their answer, from 0 to 100.",
        },
    )
    shows_domain_intro = True

    kind: Literal["contingency"]
    tables: list[Identifier] = Field(min_length=1, max_length=500)
    """One to a line. In `- 6/8 vs 2/8`, the effect is in 6 of 8 cases with the cause, and in 2 of 8 without it."""
    question: Annotated[Question, ANY_CASE] = "strength"
    """`strength` asks how strong the link is, and `existence` how likely it is that there is one."""
    link: Identifier | None = None
    """The link to rate, such as `C -> E`, if the network has several. If it inhibits, people rate prevention."""
    repeats: int = Field(1, ge=1, le=20)
    """How often each table is shown. Every table comes once before any comes again."""
    shuffle: bool = True
    """Shuffle the order for each person."""
    show_intro: bool = True
    """Open with a screen that explains the task, after the domain's `intro`."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        yield from super().validate_config(context, earlier)
        for index, text in enumerate(self.tables):
            try:
                parse_counts(text)
            except InputError as error:
                yield ["tables", index], str(error)
        try:
            self.get_link(context)
        except InputError as error:
            yield ["link"] if self.link else [], str(error)

    def get_link(self, context: StimulusContext) -> Link:
        """Raise InputError unless the step names one link with a single cause."""
        links = [context.network.find_link(self.link)] if self.link else context.network.links
        if len(links) != 1:
            raise InputError(f"The network has {len(links)} links. Name the one to rate, as in 'link: C -> E'.")
        if len(links[0].causes) > 1:
            raise InputError(f"A 2 x 2 table has one cause, but the link {links[0]} has {len(links[0].causes)}.")
        return links[0]

    def get_direction(self, context: StimulusContext) -> str:
        return PREVENTIVE if self.get_link(context).inhibits else GENERATIVE

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        tables = [str(parse_counts(text)) for text in self.tables]
        order = [text for _ in range(self.repeats) for text in (shuffle_copy(tables, rng) if self.shuffle else tables)]
        return [*([{}] if self.show_intro else []), *({"table": text, "number": n} for n, text in enumerate(order, 1))]

    def select_preview_trials(self, trials: list[Trial]) -> list[Trial]:
        return trials[: self.show_intro + len(self.tables)]

    def is_judgment(self, trial: Trial) -> bool:
        return "table" in trial

    def get_counts(self, trial: Trial) -> Counts:
        return parse_counts(trial["table"])

    def simulate_judgment(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        stimulus = self.get_counts(trial), self.get_direction(context)
        return self.format_rating(simulator.simulate_response("contingency", context.network, stimulus))

    def describe_stimulus(self, context: StimulusContext, trial: Trial) -> Row:
        return {**self.get_counts(trial)._asdict(), "direction": self.get_direction(context), "question": self.question}
