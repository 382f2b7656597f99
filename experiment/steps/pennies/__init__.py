from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal

from pydantic import Field

from ...config.base_model import ValidationIssues
from ...content.stimulus_context import StimulusContext
from ...table_schema import EACH_VARIABLE, Row, TableSchema
from ..base import (
    FormData,
    InvalidResponseError,
    ParsedResponse,
    Record,
    ResponseSimulator,
    Step,
    Trial,
    expect_fields,
    parse_integer,
    shuffle_copy,
)

MAX_VARIABLES = 4


class Pennies(Step):
    """Spread pennies over the network's states, whose boxes are shuffled for each person. At most 4 variables."""

    table = TableSchema(
        "pennies",
        "one state on one sheet",
        {
            EACH_VARIABLE: "1 if this role has its distinctive value in the state, 0 if it is normal or absent.",
            "pennies": "The pennies that they put on the state.",
            "cell_position": "The place of the state's box on their sheet, from 1, in reading order.",
        },
    )

    needs_joint = True

    kind: Literal["pennies"]
    count: int = Field(50, ge=2, le=200)
    """How many pennies must be placed."""
    repeats: int = Field(1, ge=1, le=20)
    """How many sheets each person fills. They are added up for fitting."""
    show_diagram: bool = True
    """Keep the diagram at hand."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        if (size := len(context.network.variables)) > MAX_VARIABLES:
            yield (
                [],
                (
                    f"{size} variables make {2**size} states, too many for a penny sheet, which holds "
                    f"{2**MAX_VARIABLES}. Use at most {MAX_VARIABLES} variables, or a ratings step."
                ),
            )

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        return [{"boxes": shuffle_copy(range(len(context.network.states)), rng)} for _ in range(self.repeats)]

    def parse_response(self, context: StimulusContext, trial: Trial, form: FormData) -> ParsedResponse:
        fields = {state: f"box{position}" for position, state in enumerate(trial["boxes"])}
        expect_fields(context, form, list(fields.values()))
        counts = [
            parse_integer(context, form, field, 0, self.count) if form.get(field, "").strip() else 0
            for _, field in sorted(fields.items())
        ]
        if sum(counts) != self.count:
            raise InvalidResponseError(context.format_message("pennies_needed", count=self.count, placed=sum(counts)))
        return ParsedResponse({"pennies": counts})

    def simulate_form(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        counts = simulator.simulate_response("pennies", context.network, self.count)
        return {f"box{position}": str(counts[state]) for position, state in enumerate(trial["boxes"])}

    def build_rows(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[Row]:
        for number, state in enumerate(context.network.states):
            values = dict(zip(context.network.variables, state, strict=True))
            yield {
                **values,
                "pennies": record["pennies"][number],
                "cell_position": trial["boxes"].index(number) + 1,
            }
