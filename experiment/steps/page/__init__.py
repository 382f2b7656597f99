from collections.abc import Sequence
from typing import Literal

from ...config.base_model import ValidationIssues
from ...content.stimulus_context import StimulusContext
from ..base import Step


class Page(Step):
    """A page of your own Markdown, with images if you like."""

    teaches = True

    kind: Literal["page"]
    show_diagram: bool = False
    """Show the diagram under the text."""

    @property
    def uses_materials(self) -> bool:
        return self.show_diagram

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        return self.validate_text()
