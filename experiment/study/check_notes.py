"""What `check` reports about a valid study, so that its author can confirm how it was read."""

from collections.abc import Iterator

from ..content.numbers import format_parameter_name
from ..content.wording import default_wording
from ..steps.attention import Attention
from ..steps.questionnaire import Questionnaire
from ..steps.quiz import Quiz
from .study import Study

MAX_LISTED_KEYS = 12


def list_notes(study: Study) -> Iterator[str]:
    """Yield what each person meets, the options of each question, and the keys that a wording file lacks."""
    yield from _describe_rounds(study)
    yield from dict.fromkeys(_describe_numbers(study))
    yield from dict.fromkeys(_describe_questions(study))
    yield from _describe_missing_wording(study)


def _describe_rounds(study: Study) -> Iterator[str]:
    for name, levels in study.within_factors.items():
        factor = study.settings.factors[name]
        steps = ", ".join(factor.repeat)
        yield f"Within people, {name} ({', '.join(levels)}) repeats {steps}, in {factor.order} order."
    if items := study.settings.items:
        yield f"Each person meets {items.per_person or 'all'} of the {len(study.items)} items, in {items.order} order."
        if rotated := study.rounds.rotated_levels[0]:
            yield f"A person meets each item at one level of {' and '.join(rotated)}, which rotates across people."


def _describe_numbers(study: Study) -> Iterator[str]:
    """Yield what is left unstated, for each network that has instructed numbers."""
    for instances in study.iter_possible_instances() if study.has_numbers else ():
        for context in (instance.context for instance in instances if instance.step.uses_materials):
            network = context.network
            subjects = (subject for subject in (*network.variables, *network.links) if subject not in context.numbers)
            if context.numbers and (names := [format_parameter_name(subject, network) for subject in subjects]):
                yield f"In the network {network}, no number is stated for {', '.join(names)}."


def _describe_questions(study: Study) -> Iterator[str]:
    for step in study.step_variants:
        if isinstance(step, Attention):
            yield _describe_options(step.name, step.options)
        elif isinstance(step, Questionnaire):
            yield from (_describe_options(item.id, item.options) for item in step.questions if item.options)
        elif isinstance(step, Quiz):
            for number, question in enumerate(step.questions, 1):
                yield _describe_options(f"{step.name}, question {number}", [question.right, *question.wrong])


def _describe_missing_wording(study: Study) -> Iterator[str]:
    missing_keys = [key for key in default_wording() if key not in study.reworded_keys]
    if study.settings.wording_file and missing_keys:
        listed = ", ".join(missing_keys[:MAX_LISTED_KEYS])
        if len(missing_keys) > MAX_LISTED_KEYS:
            listed += f" and {len(missing_keys) - MAX_LISTED_KEYS} more"
        yield f"Not in {study.settings.wording_file}, so perhaps in English: {listed}. See: pennylab wording"


def _describe_options(name: str, options: list[str]) -> str:
    return f"The {len(options)} options of {name}: " + " ".join(
        f"({index}) {text}" for index, text in enumerate(options, 1)
    )
