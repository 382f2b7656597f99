"""Finds settings of levels and items, and instructed numbers, that conflict or that would never take effect."""

from collections.abc import Hashable, Iterator, Sequence

from ..config.base_model import ValidationIssues
from ..config.yaml_document import KeyPath
from ..content.markdown import PLACEHOLDER
from ..content.materials import find_mechanism_link
from ..content.numbers import ALL_KEY, Numbers, find_subjects, format_parameter_name
from ..content.stimulus_context import StimulusContext
from ..content.wording import is_shown_before_assignment
from ..errors import format_suggestion
from .factor_schema import Level
from .overrides import Override
from .schedule import StepInstance
from .study import Study

_NUMBER_RULES = {
    "base_rate": "Only a variable with no cause has a base_rate; the others have a background.",
    "background": "Only a variable with a cause has a background; the others have a base_rate.",
    "strength": "A strength belongs to one link, such as 'A -> E'.",
}


def validate_overrides(study: Study, instances: Sequence[StepInstance]) -> ValidationIssues:
    """`instances` has every instance that any participant can have."""
    contexts = list(dict.fromkeys(instance.context for instance in instances))
    instances_by_override: dict[Override, list[StepInstance]] = {override: [] for override in study.contexts.overrides}
    for instance in instances:
        for override in study.contexts.get_overrides(instance.context):
            instances_by_override[override].append(instance)
    for override, matching in instances_by_override.items():
        yield from _validate_override(study, override, matching)
    if study.settings.numbers:
        yield from _validate_numbers(study.settings.numbers, ["numbers"], contexts)
    for context in contexts:
        yield from _find_conflicts(study.contexts.get_overrides(context), context)
        yield from _validate_graded_strengths(study, context)


def _validate_override(study: Study, override: Override, instances: Sequence[StepInstance]) -> ValidationIssues:
    level, key_path = override.settings, override.key_path
    if not instances:
        yield key_path, f"No step is ever shown with {override.label}. Check 'repeat:' and each step's 'only:'."
        return
    for name in level.steps.keys() - {instance.step.name for instance in instances}:
        yield (
            [*key_path, "steps", name],
            f"The step '{name}' is never shown with {override.label}, so this would have no effect. "
            "Check 'repeat:' and the step's 'only:'.",
        )
    is_shown = {
        "intro": any(instance.step.shows_domain_intro for instance in instances),
        "mechanisms": any(instance.step.kind == "instructions" for instance in instances),
    }
    for name in (name for name in is_shown if getattr(level, name) and not is_shown[name]):
        yield (
            [*key_path, name],
            f"Nobody would read this, because no instructions are shown with {override.label}. "
            "Add the instructions to 'repeat:', or remove this.",
        )
    contexts = list(dict.fromkeys(instance.context for instance in instances))
    if level.numbers:
        yield from _validate_numbers(level.numbers, [*key_path, "numbers"], contexts)
    for key in filter(is_shown_before_assignment, level.wording):
        yield [*key_path, "wording", key], f"'{key}' is shown before anyone has a level. Set it for the whole study."
    taken = {"case", "cases", *(name for context in contexts for name in context.network.variables)}
    for name in level.words:
        if name in taken or "." in name or not PLACEHOLDER.fullmatch(f"{{{name}}}"):
            yield (
                [*key_path, "words", name],
                f"A placeholder cannot be called '{name}'. Use one word that is not 'case', 'cases' or a variable.",
            )


def _validate_numbers(numbers: Numbers, key_path: KeyPath, contexts: Sequence[StimulusContext]) -> ValidationIssues:
    networks = list(dict.fromkeys(context.network for context in contexts))
    key_by_subject: dict[Hashable, str] = {}
    for parameter, key, _ in numbers.iter_entries():
        subjects = [subject for network in networks for subject in find_subjects(parameter, key, network)]
        if not subjects:
            known = [str(subject) for network in networks for subject in find_subjects(parameter, ALL_KEY, network)]
            yield (
                [*key_path, parameter, key],
                f"'{key}' has no {parameter} here. {_NUMBER_RULES[parameter]} {format_suggestion(key, known)}",
            )
        elif key != ALL_KEY and (other := key_by_subject.setdefault((parameter, subjects[0]), key)) != key:
            yield [*key_path, parameter, key], f"This is the same as '{other}'. Remove one."


def _validate_graded_strengths(study: Study, context: StimulusContext) -> ValidationIssues:
    """The analysis gives all links of one grade the same strength."""
    for link in context.network.links:
        name = format_parameter_name(link, context.network)
        if context.numbers.get(link) != context.instructed.get(name):
            sources = [o.key_path for o in study.contexts.get_overrides(context) if o.settings.numbers]
            yield (
                [*(sources[-1] if sources else ()), "numbers", "strength"],
                f"All {link.grade} links share one strength. Give them the same number, or write them with '->'.",
            )


def _find_conflicts(overrides: Sequence[Override], context: StimulusContext) -> ValidationIssues:
    """Two factors, or a factor and an item, must not change one setting, unless a combination decides it."""
    owners: dict[Hashable, Override] = {}
    for override in reversed(overrides) if len(overrides) > 1 else ():
        for setting, key_path in _iter_changed_settings(override.settings, context):
            owner = owners.setdefault(setting, override)
            if owner is not override and (override.is_combination or not owner.is_combination):
                advice = "Remove one." if override.is_combination else "Remove one, or use 'combinations:'."
                # An item's own label is left out, so that a conflict with every item is reported once.
                other = "an item" if owner.key_path[0] == "items" else owner.label
                yield [*override.key_path, *key_path], f"This is also set by {other}, and both apply at once. {advice}"


def _iter_changed_settings(level: Level, context: StimulusContext) -> Iterator[tuple[Hashable, KeyPath]]:
    yield from ((name, [name]) for name in ("network", "intro", "case", "cases") if getattr(level, name))
    for section in ("variables", "forms", "words", "wording"):
        yield from (((section, key), [section, key]) for key in getattr(level, section))
    yield from ((("mechanisms", find_mechanism_link(key)), ["mechanisms", key]) for key in level.mechanisms)
    for step, values in level.steps.items():
        yield from ((("steps", step, "text" if name == "file" else name), ["steps", step, name]) for name in values)
    for parameter, key, _ in level.numbers.iter_entries() if level.numbers else ():
        for subject in find_subjects(parameter, key, context.network):
            yield ("numbers", subject), ["numbers", parameter, key]
