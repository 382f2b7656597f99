from typing import ClassVar, Literal

from ..base import Step


class Example(Step):
    """Shows how pennies stand for cases, with smoking and lung cancer. Its words are the wording `example_...`."""

    counts: ClassVar = {(1, 1): 8, (1, 0): 12, (0, 1): 3, (0, 0): 27}

    kind: Literal["example"]
