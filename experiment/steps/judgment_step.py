"""The base classes of steps that ask for judgments. They provide the deadline, confidence rating and labelled scale."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from ..config.base_model import DisplayText, ValidationIssues
from ..content.stimulus_context import StimulusContext
from ..table_schema import Row
from .base import FormData, ParsedResponse, Record, ResponseSimulator, Step, Trial, expect_fields, parse_integer

MAX_RATING = 100
MAX_DURATION_MS = 999_999_999
CONFIDENCE_POINT_COUNT = 5
MISSED_FORM: FormData = {"missed": "1"}
DEADLINE_COLUMNS = {
    "missed": "True if the deadline passed before they answered. The answer is then empty, and rt_ms is the deadline.",
    "deadline_seconds": "The time that they had for this judgment. Empty if there was no limit.",
}
CONFIDENCE_COLUMNS = {
    "confidence": f"Their confidence in the answer, from 1 (not at all) to {CONFIDENCE_POINT_COUNT} (completely).",
    "confidence_rt_ms": "Milliseconds that the confidence rating took. They are not part of rt_ms.",
}
SCALE_COLUMNS = {"scale_point": "The label that they chose, from 1. rating spaces the labels evenly from 0 to 100."}


class JudgmentStep(Step):
    """A step whose trials ask for one judgment each, and yield one row each.

    A subclass implements `parse_judgment`, `simulate_judgment` and `describe_stimulus`. Its template renders only the
    judgment: the renderer adds the timer and the confidence rating.
    """

    deadline: float | None = Field(None, ge=1, le=600)
    """Seconds allowed for each judgment, with a visible timer. A judgment that takes longer is stored as missed."""
    confidence: bool = False
    """After each judgment, ask for confidence in it, from 1 to 5. The deadline does not apply to this."""

    def is_judgment(self, trial: Trial) -> bool:
        """Whether `trial` asks for a judgment, unlike an introduction or a break."""
        return True

    def get_introduction(self, context: StimulusContext, trial: Trial) -> str:
        """Return the Markdown to read before the judgment of `trial`. With a deadline, it precedes the timer."""
        return ""

    def parse_judgment(self, context: StimulusContext, trial: Trial, form: FormData) -> Record:
        """Return the answer by column name, or raise `InvalidResponseError`. `form` has no confidence fields."""
        raise NotImplementedError

    def simulate_judgment(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        """Return a form for `parse_judgment`."""
        raise NotImplementedError

    def describe_stimulus(self, context: StimulusContext, trial: Trial) -> Row:
        """Return the columns that do not depend on the answer."""
        raise NotImplementedError

    def list_confidence_labels(self, context: StimulusContext) -> list[str]:
        return [context.format_message(f"confidence_{point + 1}") for point in range(CONFIDENCE_POINT_COUNT)]

    def get_optional_columns(self) -> dict[str, str]:
        return (DEADLINE_COLUMNS if self.deadline else {}) | (CONFIDENCE_COLUMNS if self.confidence else {})

    def parse_response(self, context: StimulusContext, trial: Trial, form: FormData) -> ParsedResponse:
        if not self.is_judgment(trial):
            return super().parse_response(context, trial, form)
        if self.deadline and form == MISSED_FORM:
            return ParsedResponse({"missed": True})
        if not self.confidence:
            return ParsedResponse(self.parse_judgment(context, trial, form))
        judgment_form = {name: text for name, text in form.items() if name not in CONFIDENCE_COLUMNS}
        record = self.parse_judgment(context, trial, judgment_form)
        record["confidence"] = 1 + parse_integer(context, form, "confidence", 0, CONFIDENCE_POINT_COUNT - 1)
        if "confidence_rt_ms" in form:
            record["confidence_rt_ms"] = parse_integer(context, form, "confidence_rt_ms", 0, MAX_DURATION_MS)
        return ParsedResponse(record)

    def simulate_form(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        if not self.is_judgment(trial):
            return {}
        form = dict(self.simulate_judgment(context, trial, simulator))
        if self.confidence:  # No model predicts confidence, so it is uniformly random.
            form["confidence"] = str(simulator.rng.randrange(CONFIDENCE_POINT_COUNT))
        return form

    def build_rows(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[Row]:
        if self.is_judgment(trial):
            yield {
                **self.describe_stimulus(context, trial),
                "missed": False,
                "deadline_seconds": self.deadline,
                **record,
            }


class RatingStep(JudgmentStep):
    """A judgment step that includes a rating from 0 to 100, which its template renders with the macro `rating`."""

    scale: list[DisplayText] = Field(default_factory=list, max_length=11)
    """Labels to choose from in place of the slider, lowest first. They count as evenly spaced from 0 to 100."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        if len(self.scale) == 1:
            yield ["scale"], "scale needs from 2 to 11 labels, got 1. Put each on a line of its own, after '- '."
        for index, label in enumerate(self.scale):
            if label in self.scale[:index]:
                yield ["scale", index], f"scale has the label '{label}' twice. Remove or rename one."

    def get_optional_columns(self) -> dict[str, str]:
        return super().get_optional_columns() | (SCALE_COLUMNS if self.scale else {})

    def parse_judgment(self, context: StimulusContext, trial: Trial, form: FormData) -> Record:
        expect_fields(context, form, ["scale_point" if self.scale else "rating"])
        if not self.scale:
            return {"rating": parse_integer(context, form, "rating", 0, MAX_RATING)}
        last_index = len(self.scale) - 1
        index = parse_integer(context, form, "scale_point", 0, last_index)
        return {"rating": round(MAX_RATING * index / last_index), "scale_point": index + 1}

    def format_rating(self, rating: int) -> dict[str, str]:
        """Return the form fields of the response that is nearest to `rating`."""
        if not self.scale:
            return {"rating": str(rating)}
        return {"scale_point": str(round(rating * (len(self.scale) - 1) / MAX_RATING))}


def get_deadline_ms(step: Step, trial: Trial) -> int | None:
    """Return the deadline of `trial` in milliseconds, or None if it has none."""
    if isinstance(step, JudgmentStep) and step.deadline and step.is_judgment(trial):
        return round(1000 * step.deadline)
    return None
