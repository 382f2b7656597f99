from typing import Literal

from ...config.base_model import Verbatim
from ..base import Step


class Debrief(Step):
    """The last page. It appears only once every answer is stored."""

    kind: Literal["debrief"]
    code: Verbatim | None = None
    """The completion code to show, unless `recruiting` has an exit for completing."""
