"""The base class of step kinds, and the form parsing that they share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Protocol

from pydantic import Field

from ..causal.network import Network, State
from ..config.base_model import ConfigModel, DisplayText, FactorLevels, Identifier, Markdown, ValidationIssues, Verbatim
from ..content.stimulus_context import StimulusContext
from ..errors import InputError
from ..table_schema import Row, TableSchema

Trial = dict[str, Any]  # one screen's parameters. Stored in the trial schedule, so it must be JSON-serialisable
FormData = Mapping[str, str]  # the fields of a screen, as the browser sends them
Record = dict[str, Any]  # a stored response, keyed by role, never by screen position
# If a trial has a true value for FOLLOWS, its screen and `parse_response` find the participant's latest record under
# the key PREVIOUS. That key is absent in `build_rows`, in scoring, and on a previewed screen that was opened directly.
FOLLOWS, PREVIOUS = "follows", "previous"
MAX_FIELD_LENGTH = 100_000
MAX_NUMBER_LENGTH = 32
_TEXT_ONLY_KINDS = ("consent", "debrief", "attention", "questionnaire", "example")


class InvalidResponseError(InputError):
    """An invalid response. The message uses the study's wording and is shown to the participant."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class ParsedResponse:
    record: Record = field(default_factory=dict)
    final_status: str | None = None  # the status, if this answer ends the study early
    retry: bool = False  # whether the schedule's next attempt is needed
    skip_count: int = 0  # how many of the step's following trials to omit


class ResponseSimulator(Protocol):
    """Generates a simulated participant's responses."""

    rng: Random

    def simulate_response(self, task: str, network: Network, stimulus: Any) -> Any:
        """Return the response of the task named `task` (the step's table name) to one `stimulus`."""
        ...


class Step(ConfigModel):
    """By default, one screen that is read and then left with Continue."""

    table: ClassVar[TableSchema | None] = None
    teaches: ClassVar[bool] = False  # if true, the step is repeated after a failed quiz attempt
    shows_domain_intro: ClassVar[bool] = False
    needs_joint: ClassVar[bool] = False  # if true, simulating a response requires a joint distribution
    shows_cases: ClassVar[bool] = False  # if true, later tasks take their numbers from `record_cases`

    kind: Any
    id: Identifier | None = None
    """Its name in the data, and in `counterbalance`. By default, its kind."""
    only: FactorLevels = Field(default_factory=dict)
    """Show it only at these levels of the factors, such as `{domain: economics}`. `item` counts as a factor."""
    title: DisplayText | None = None
    """The heading, in place of the usual one."""
    text: Markdown | None = None
    """Markdown at the top of the step, in place of the usual text."""
    file: Verbatim | None = None
    """A Markdown file in the study folder, in place of `text`."""

    @property
    def name(self) -> str:
        return self.id or self.kind

    @property
    def uses_materials(self) -> bool:
        """Whether the step shows the network or its variables, apart from placeholders in its own text."""
        return self.kind not in _TEXT_ONLY_KINDS

    @property
    def is_task(self) -> bool:
        """Whether the step stores answers about the network, unlike one that screens or describes participants."""
        return bool(self.table) and self.kind not in ("quiz", "attention", "questionnaire")

    @property
    def is_scorable(self) -> bool:
        """False if the kind can be scored for the accuracy bonus, but these settings ask for no answer."""
        return True

    def get_optional_columns(self) -> Mapping[str, str]:
        """Return the description of each column that this step's settings add to `table`."""
        return {}

    def get_heading(self, context: StimulusContext, default_key: str, **values: object) -> str:
        return (
            context.substitute_placeholders(self.title) if self.title else context.format_message(default_key, **values)
        )

    def get_body_text(self, context: StimulusContext, default_key: str | None = None, **values: object) -> str:
        if self.file:
            return context.substitute_placeholders(context.files[self.file].decode("utf-8-sig"))
        return (
            context.substitute_placeholders(self.text)
            if self.text
            else context.format_message(default_key, **values)
            if default_key
            else ""
        )

    def validate_config(self, context: StimulusContext, earlier: Sequence["Step"]) -> ValidationIssues:
        yield from ()

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence["Step"]) -> list[Trial]:
        return [{}]

    def select_preview_trials(self, trials: list[Trial]) -> list[Trial]:
        """Return the subset of `trials` that the printable materials show."""
        return trials

    def record_cases(self, context: StimulusContext, trials: list[Trial], seen: Sequence[State]) -> list[State]:
        """If `shows_cases`: return the cases that `trials` show whole. It may note earlier, `seen` ones in them."""
        return []

    def parse_response(self, context: StimulusContext, trial: Trial, form: FormData) -> ParsedResponse:
        expect_fields(context, form, [])
        return ParsedResponse()

    def simulate_form(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        return {}

    def build_rows(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[Row]:
        yield from ()

    def validate_text(self) -> ValidationIssues:
        if not (self.text or self.file):
            yield [], f"A {self.kind} step needs its words. Add 'text:' or 'file:'."


def expect_fields(context: StimulusContext, form: FormData, names: Sequence[str]) -> None:
    if form.keys() - set(names) or any(len(text) > MAX_FIELD_LENGTH for text in form.values()):
        raise InvalidResponseError(context.format_message("refused"))


def require_field(context: StimulusContext, form: FormData, name: str) -> str:
    if not (text := form.get(name, "").strip()):
        raise InvalidResponseError(context.format_message("answer_needed"), name)
    return text


def parse_integer(context: StimulusContext, form: FormData, name: str, low: int, high: int) -> int:
    text = require_field(context, form, name)
    is_integer = len(text) <= MAX_NUMBER_LENGTH and re.fullmatch(r"-?\d{1,9}(\.0*)?", text)
    if not is_integer or not low <= float(text) <= high:
        raise InvalidResponseError(context.format_message("whole_number_needed", low=low, high=high), name)
    return int(float(text))


def parse_choice(context: StimulusContext, form: FormData, name: str, options: Sequence[str]) -> str:
    """Parse a choice. The form sends an index into `options`, so the HTML does not reveal the correct option."""
    return options[parse_integer(context, form, name, 0, len(options) - 1)]


def shuffle_copy(items: Sequence[Any], rng: Random) -> list[Any]:
    return rng.sample(items, len(items))


def find_duplicates(items: Sequence[str], item_description: str, key_path: Sequence[str | int]) -> ValidationIssues:
    for index, item in enumerate(items):
        if item in items[:index]:
            yield [*key_path, index], f"The {item_description} '{item}' is there twice. Remove or rename one."
