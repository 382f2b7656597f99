from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field, PlainSerializer

from ...config.base_model import ANY_CASE, DisplayText, Identifiers, ValidationIssues
from ...content.stimulus_context import StimulusContext, is_in_cell
from ..base import Step
from ..judgment_step import JudgmentStep, RatingStep
from ..ratings import Ratings
from .scorer import Scorer

_ROUNDING_TOLERANCE = 1e-9
_MINOR_UNITS = frozenset({"p", "pence", "pennies", "c", "ct", "¢", "cent", "cents"})


class AccuracyBonus(Step):
    """Explains a bonus for accuracy. The judgments after it are scored against the study's `numbers`."""

    kind: Literal["accuracy_bonus"]
    amount: Annotated[Decimal, Field(gt=0, le=1000, decimal_places=2), PlainSerializer(float)]
    """The bonus for a perfect score, on top of `recruiting.bonus`. A lower score earns its share of it."""
    currency: DisplayText
    """The symbol to show with amounts, such as £. It converts nothing."""
    rule: Annotated[Literal["within", "linear"], ANY_CASE] = "within"
    """`within` gives full credit for an answer within `tolerance`. With `linear`, credit falls evenly to 0 there."""
    tolerance: int = Field(10, ge=1, le=100)
    """The distance from the true answer, in points out of 100."""
    scored_steps: Identifiers = Field(default_factory=list, max_length=100)
    """The steps that count, such as all but a practice round. By default, every later step that can be scored."""

    @property
    def uses_materials(self) -> bool:
        return False

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        if self.currency.lower() in _MINOR_UNITS:
            yield (
                ["currency"],
                f"Bonuses are paid in whole units, such as £ or $, so this would pay {self.amount} of those. "
                "Give that symbol, and an amount such as 0.50.",
            )

    def includes_step(self, step: Step, context: StimulusContext) -> bool:
        """`only` applies to the scored trials too, so that a bonus can be a level of a factor within people."""
        is_listed = not self.scored_steps or step.name in self.scored_steps
        return is_listed and is_in_cell(self.only, context.levels_with_item)

    def list_rule_keys(self, steps: Sequence[Step]) -> list[str]:
        """Return the wording keys of the rules that apply to `steps`, those of the participant's session."""
        later = steps[[step.name for step in steps].index(self.name) + 1 :]
        listed = [step for step in later if not self.scored_steps or step.name in self.scored_steps]
        scored = [step for step in listed if isinstance(step, Ratings | Scorer) and step.is_scorable]
        applies = {
            f"accuracy_{self.rule}": any(isinstance(step, RatingStep) for step in scored),
            "accuracy_choice": any(not isinstance(step, RatingStep) for step in scored),
            "accuracy_partial": any(isinstance(step, JudgmentStep) and step not in scored for step in later),
        }
        return [key for key, is_true in applies.items() if is_true]

    def compute_credit(self, error: float) -> float:
        """Return the credit, from 0 to 1, for an answer that is `error` points from the true one."""
        if self.rule == "within":
            return float(error <= self.tolerance + _ROUNDING_TOLERANCE)
        return max(0.0, 1 - error / self.tolerance)

    def format_money(self, context: StimulusContext, cents: int | None = None) -> str:
        """Format `cents`, which defaults to `amount`."""
        amount = self.amount if cents is None else Decimal(cents).scaleb(-2)
        is_code = self.currency[-1].isalpha() and context.wording["accuracy_money"] == "{currency}{amount}"
        currency = f"{self.currency}\N{NO-BREAK SPACE}" if is_code else self.currency
        return context.format_message("accuracy_money", currency=currency, amount=f"{amount:.2f}")
