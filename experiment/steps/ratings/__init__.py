from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import groupby
from random import Random
from typing import Literal

from pydantic import Field

from ...causal.graph_analysis import generate_standard_queries
from ...causal.query import Query, is_membership_query
from ...config.base_model import Identifier, ValidationIssues
from ...content.stimulus_context import StimulusContext
from ...errors import InputError
from ...table_schema import Row, TableSchema
from ..base import FormData, ResponseSimulator, Step, Trial, shuffle_copy
from ..judgment_step import RatingStep

_parse_query = lru_cache(maxsize=4096)(Query.parse)


class Ratings(RatingStep):
    """Probability judgments, one to a screen, on a slider from 0 to 100 that has no value until it is touched."""

    table = TableSchema(
        "ratings",
        "one judgment",
        {
            "query": "What was asked for, by role, such as YA|X=1,YB=0. YB=? is a mention of YB, do(X=1) is an "
            "intervention, and member(YA=1,X=0) asks how well that case fits the category.",
            "rating": "Their answer, from 0 to 100.",
            "block": "The block, from 1.",
        },
    )

    kind: Literal["ratings"]
    queries: list[Identifier] = Field(default_factory=list, max_length=500)
    """Your own queries, one to a line, such as `- YA|X=1,YB=0` or `- YA|do(X=1)`. By default, the standard ones."""
    repeats: int = Field(1, ge=1, le=20)
    """How often each query is asked. Every query comes once before any comes again."""
    blocks: int = Field(1, ge=1, le=20)
    """Splits the judgments into this many parts, with a break between them."""
    shuffle: bool = True
    """Shuffle the order for each person."""
    show_intro: bool = True
    """Open with a screen that explains the task."""
    show_diagram: bool = True
    """Keep the diagram in view."""
    show_unknown: bool = True
    """List every variable whose value is not given. If false, only those that the query mentions, as in `YB=?`."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        yield from super().validate_config(context, earlier)
        for index, text in enumerate(self.queries):
            try:
                query = _parse_query(text, context.network)
            except InputError as error:
                yield ["queries", index], str(error)
            else:
                if query.mentioned and self.show_unknown:
                    yield (
                        ["queries", index],
                        f"'{text}' mentions a variable, but this step lists them all on every screen. "
                        "Add 'show_unknown: false' to the step.",
                    )
        if self.blocks > self.count_judgments(context):
            yield ["blocks"], "There are more blocks than judgments. Use fewer."

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        queries = self.list_queries(context)
        order = [q for _ in range(self.repeats) for q in (shuffle_copy(queries, rng) if self.shuffle else queries)]
        trials: list[Trial] = []
        for index, query in enumerate(order):
            block = index * self.blocks // len(order) + 1
            starts_block = trials[-1]["block"] != block if trials else self.show_intro
            if starts_block:
                trials.append({"block": block})
            trials.append({"query": str(query), "number": index + 1, "block": block})
        return trials

    def select_preview_trials(self, trials: list[Trial]) -> list[Trial]:
        """Returns the introduction, which lists every query when printed, one judgment and the first break."""
        if not self.show_intro:
            return list({trial.get("query"): trial for trial in trials}.values())
        return [*trials[:2], *[trial for trial in trials[2:] if "query" not in trial][:1]]

    def list_queries(self, context: StimulusContext) -> Sequence[Query]:
        return [_parse_query(text, context.network) for text in self.queries] or generate_standard_queries(
            context.network
        )

    def count_judgments(self, context: StimulusContext) -> int:
        return self.repeats * len(self.queries or generate_standard_queries(context.network))

    def get_round(self, steps: Sequence[Step]) -> tuple[int, int]:
        """Returns this step's 1-based index in its run of consecutive steps of one task, and the run's length."""
        runs = groupby(steps, key=lambda step: step.is_membership_task() if isinstance(step, Ratings) else None)
        names = next(names for names in ([step.name for step in run] for _, run in runs) if self.name in names)
        return names.index(self.name) + 1, len(names)

    def is_membership_task(self) -> bool:
        """Whether every query is a membership query."""
        return bool(self.queries) and all(map(is_membership_query, self.queries))

    def get_query(self, context: StimulusContext, trial: Trial) -> Query:
        return _parse_query(trial["query"], context.network)

    def list_displayed_roles(self, context: StimulusContext, query: Query) -> list[str]:
        return [role for role in context.network.variables if self.show_unknown or role in query.named]

    def format_mention(self, context: StimulusContext, role: str) -> str:
        return context.format_message("rating_mention", mentioned=context.describe_value(role))

    def get_row_kind(self, query: Query, role: str) -> str:
        """Return how the screen presents `role`: as "asked", "set", "known" or "unknown"."""
        if role in dict(query.event):
            return "known" if query.is_membership else "asked"
        if role in dict(query.intervened):
            return "set"
        return "known" if role in dict(query.given) else "unknown"

    def find_intervention(self, context: StimulusContext) -> tuple[str, int] | None:
        """Return the first (role, value) that a query of this step sets, as an example for the introduction."""
        return next((term for query in self.list_queries(context) for term in query.intervened), None)

    def get_introduction_keys(self, context: StimulusContext, round_number: int, round_count: int) -> tuple[str, str]:
        """Return the wording keys of the introduction's heading and text."""
        if self.is_membership_task():
            return "ratings_member_title", "ratings_member_text"
        title_key = "ratings_round_title" if round_count > 1 else "ratings_title"
        if self.count_judgments(context) == 1:
            return title_key, "ratings_single_text"
        if self.scale:
            return title_key, "ratings_scale_text"
        return title_key, "ratings_round_text" if round_number > 1 else "ratings_text"

    def format_question(self, context: StimulusContext, query: Query) -> str:
        if query.is_membership:
            return context.format_message("rating_member_question")
        *others, last = (context.describe_value(role, value) for role, value in query.event)
        if not others:
            return context.format_message("rating_question", asked=last)
        first = reduce(lambda first, second: context.format_message("listed", first=first, second=second), others)
        return context.format_message("rating_joint_question", first=first, last=last)

    def format_intervention(self, context: StimulusContext, role: str, value: int) -> str:
        return context.format_message("rating_intervention", value=context.describe_value(role, value))

    def is_judgment(self, trial: Trial) -> bool:
        return "query" in trial

    def simulate_judgment(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        return self.format_rating(
            simulator.simulate_response("ratings", context.network, self.get_query(context, trial))
        )

    def describe_stimulus(self, context: StimulusContext, trial: Trial) -> Row:
        return {"query": trial["query"], "block": trial["block"]}
