"""Multiple-choice questions about the instructed numbers."""

import re
from collections.abc import Iterator, Sequence

from ...content.numbers import format_percentage, get_parameter
from ...content.stimulus_context import StimulusContext
from ..base import Step
from ..instructions import Instructions
from .questions import Question, build_question

OPTION_COUNT = 4
_FILLER_PROBABILITIES = (0.5, 0.1, 0.9, 0.3, 0.7)


def can_state_numbers(context: StimulusContext, earlier: Sequence[Step]) -> bool:
    """Whether the steps `earlier` show the numbers, or have cases or text of the author's that may convey them."""
    domain = context.domain
    texts = [domain.intro, *domain.mechanisms.values(), *(variable.about for variable in domain.variables.values())]
    return (
        bool(context.diagram_numbers or context.picture)
        or any(re.search(r"\d", context.substitute_placeholders(text or "")) for text in texts)
        or any(step.shows_cases or (step.teaches and (step.text or step.file)) for step in earlier)
        or any(isinstance(step, Instructions) and step.show_numbers for step in earlier)
    )


def generate_number_questions(context: StimulusContext) -> Iterator[Question]:
    """The wrong options are the other numbers, then fillers. Stored seeds shuffle them, so they must not change."""
    for subject, probability in context.numbers.items():
        candidates = (probability, *context.numbers.values(), *_FILLER_PROBABILITIES)
        right, *wrong = dict.fromkeys(
            context.format_message("quiz_number", number=format_percentage(candidate)) for candidate in candidates
        )
        key = f"{get_parameter(subject, context.network)} {subject}"
        yield build_question(key, context.format_number_message("quiz", subject), right, wrong[: OPTION_COUNT - 1])
