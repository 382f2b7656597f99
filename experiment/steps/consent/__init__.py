from collections.abc import Sequence
from typing import Literal

from ...config.base_model import ValidationIssues
from ...content.stimulus_context import StimulusContext
from ..base import FormData, ParsedResponse, ResponseSimulator, Step, Trial, expect_fields, parse_choice


class Consent(Step):
    """Your consent form, with a button to agree and one to decline. Declining ends the study."""

    kind: Literal["consent"]

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        return self.validate_text()

    def parse_response(self, context: StimulusContext, trial: Trial, form: FormData) -> ParsedResponse:
        expect_fields(context, form, ["consent"])
        agreed = parse_choice(context, form, "consent", ["decline", "agree"]) == "agree"
        return ParsedResponse({"agreed": agreed}, final_status=None if agreed else "declined")

    def simulate_form(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        return {"consent": "1"}
