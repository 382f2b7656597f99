import re
from collections.abc import Iterator, Sequence
from typing import ClassVar, Literal

from pydantic import Field

from ...config.base_model import ConfigModel, DisplayText, Identifier, ValidationIssues
from ...content.stimulus_context import StimulusContext
from ...table_schema import Row, TableSchema
from ..base import (
    MAX_NUMBER_LENGTH,
    FormData,
    InvalidResponseError,
    ParsedResponse,
    Record,
    ResponseSimulator,
    Step,
    Trial,
    expect_fields,
    find_duplicates,
    parse_choice,
    parse_integer,
    require_field,
)

MAX_TEXT = 2000
MAX_SCALE_POINTS = 11
# 1,000 is a thousand in some locales and one in others, so digit grouping is rejected, never guessed.
_GROUPED_NUMBER = re.compile(r"-?(?!0)\d{1,3}(?:[.,٬'’\s]\d{2,3})*[.,٬'’\s]\d{3}(?:[.,٫]\d+)?")
_DECIMAL_NUMBER = re.compile(r"-?(?:\d*[.,٫])?\d+")


class Question(ConfigModel):
    """One question of a questionnaire."""

    id: Identifier
    """Its name in the data."""
    type: Literal["choice", "scale", "number", "text"]
    """`choice` picks one option, `scale` one point; `number` and `text` (2,000 characters) are typed."""
    ask: DisplayText
    """The question."""
    options: list[DisplayText] = Field(default_factory=list, max_length=50)
    """For `choice`: the options, in order."""
    min: int | None = None
    """For `scale` (by default 1) and `number` (by default 0): the lowest answer."""
    max: int | None = None
    """For `scale` (by default 7) and `number` (by default 1,000,000): the highest answer."""
    ends: list[DisplayText] = Field(default_factory=list, max_length=2)
    """For `scale`: the words at its low and its high end."""
    optional: bool = False
    """It may be left unanswered."""

    @property
    def limits(self) -> tuple[int, int]:
        low, high = (1, 7) if self.type == "scale" else (0, 1_000_000)
        return low if self.min is None else self.min, high if self.max is None else self.max

    def validate_config(self) -> ValidationIssues:
        low, high = self.limits
        if self.type == "choice" and len(self.options) < 2:
            yield [], "A choice needs at least two 'options:'."
        types_by_setting = {
            "options": ["choice"],
            "ends": ["scale"],
            "min": ["scale", "number"],
            "max": ["scale", "number"],
        }
        for setting in self.model_fields_set & types_by_setting.keys():
            if self.type not in types_by_setting[setting]:
                yield (
                    [setting],
                    f"'{setting}' is for the type {' or '.join(types_by_setting[setting])}, not {self.type}.",
                )
        if low >= high or (self.type == "scale" and high - low >= MAX_SCALE_POINTS):
            yield ["max"], f"max must be above min, and a scale has at most {MAX_SCALE_POINTS} points."
        yield from find_duplicates(self.options, "option", ["options"])

    def parse_answer(self, context: StimulusContext, form: FormData, field: str) -> str | float | None:
        if self.optional and not form.get(field, "").strip():
            return None
        low, high = self.limits
        if self.type == "choice":
            return parse_choice(
                context, form, field, [context.substitute_placeholders(option) for option in self.options]
            )
        if self.type == "scale":
            return parse_integer(context, form, field, low, high)
        text = require_field(context, form, field).replace("\r\n", "\n").replace("\0", "")
        if self.type == "text":
            if len(text) > MAX_TEXT:
                raise InvalidResponseError(context.format_message("text_too_long", limit=MAX_TEXT), field)
            return text
        if len(text) > MAX_NUMBER_LENGTH:
            raise InvalidResponseError(context.format_message("text_too_long", limit=MAX_NUMBER_LENGTH), field)
        if _GROUPED_NUMBER.fullmatch(text):
            raise InvalidResponseError(context.format_message("number_ambiguous", low=low, high=high), field)
        if not _DECIMAL_NUMBER.fullmatch(text):
            raise InvalidResponseError(context.format_message("number_unreadable", low=low, high=high), field)
        number = float(re.sub("[,٫]", ".", text))
        if not low <= number <= high:
            raise InvalidResponseError(context.format_message("number_needed", low=low, high=high), field)
        return int(number) if number.is_integer() else number


class Questionnaire(Step):
    """Your own questions, on one screen."""

    table = TableSchema(
        "questionnaire",
        "one question",
        {
            "question": "The question's id.",
            "answer": "Their answer. Empty if they skipped an optional question.",
        },
    )

    max_text_length: ClassVar[int] = MAX_TEXT

    kind: Literal["questionnaire"]
    questions: list[Question] = Field(min_length=1, max_length=50)
    """The questions, in order."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        yield from find_duplicates([question.id for question in self.questions], "question id", ["questions"])
        for index, question in enumerate(self.questions):
            yield from ((["questions", index, *key_path], message) for key_path, message in question.validate_config())

    def parse_response(self, context: StimulusContext, trial: Trial, form: FormData) -> ParsedResponse:
        fields = {f"q{index}": question for index, question in enumerate(self.questions)}
        expect_fields(context, form, list(fields))
        return ParsedResponse(
            {question.id: question.parse_answer(context, form, field) for field, question in fields.items()}
        )

    def simulate_form(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        def simulate_answer(question: Question) -> object:
            low, high = (0, len(question.options) - 1) if question.options else question.limits
            return "simulated" if question.type == "text" else simulator.rng.randint(low, high)

        return {f"q{index}": str(simulate_answer(question)) for index, question in enumerate(self.questions)}

    def build_rows(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[Row]:
        return ({"question": question, "answer": answer} for question, answer in record.items())
