from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import Field

from ...config.base_model import DisplayText, ValidationIssues
from ...content.stimulus_context import StimulusContext
from ...errors import format_suggestion
from ...table_schema import Row, TableSchema
from ..base import (
    FormData,
    ParsedResponse,
    Record,
    ResponseSimulator,
    Step,
    Trial,
    expect_fields,
    find_duplicates,
    parse_choice,
)


class Attention(Step):
    """One question with an obvious answer. A miss is recorded, and the study goes on."""

    table = TableSchema(
        "attention",
        "one check",
        {"answer": "The option that they chose.", "passed": "True if it was the right one."},
    )

    kind: Literal["attention"]
    ask: DisplayText
    """The question."""
    options: list[DisplayText] = Field(min_length=2, max_length=20)
    """The options, in order."""
    right: DisplayText
    """The option that passes."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        yield from find_duplicates(self.options, "option", ["options"])
        if self.right not in self.options:
            yield ["right"], f"'{self.right}' is not one of the options. {format_suggestion(self.right, self.options)}"

    def parse_response(self, context: StimulusContext, trial: Trial, form: FormData) -> ParsedResponse:
        expect_fields(context, form, ["answer"])
        answer = parse_choice(context, form, "answer", self.options)
        return ParsedResponse({"answer": context.substitute_placeholders(answer), "passed": answer == self.right})

    def simulate_form(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        return {"answer": str(self.options.index(self.right))}

    def build_rows(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[Row]:
        yield record
