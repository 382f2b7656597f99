"""Validates each step in every context in which a participant can meet it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from pydantic import BaseModel

from ..config.base_model import ValidationIssues
from ..config.yaml_document import KeyPath
from ..content.markdown import PLACEHOLDER
from ..content.materials import format_mechanism_key
from ..content.stimulus_context import StimulusContext
from ..content.wording import default_wording
from ..steps.accuracy_bonus.scoring import validate_accuracy_bonuses
from .context_factory import BUILT_IN_FACTORS
from .factor_schema import Item
from .rounds import ITEM_SAMPLE
from .schedule import StepInstance
from .study import Study

MAX_SCREENS = 2000


def validate_screen_count(study: Study, instances: Sequence[StepInstance]) -> ValidationIssues:
    """Counts in every condition, and stops at the first step that exceeds MAX_SCREENS."""
    counts: dict[tuple[object, ...], int] = {}

    def count_screens(instance: StepInstance) -> int:
        step, context, earlier = instance.step, instance.context, instance.earlier_steps
        # Materials do not change a step's screen count. Teaching steps do, since a quiz repeats them.
        if (key := (id(step), context.network, sum(other.teaches for other in earlier))) not in counts:
            is_valid = not any(step.validate_config(context, earlier))
            counts[key] = len(step.generate_trials(context, Random(0), earlier)) if is_valid else 0
        return counts[key]

    # The order of levels never changes the total. Nor does the sample, if all items make the same screens.
    irrelevant_factors = {block.order_factor for block in study.rounds.blocks}
    counts_by_item: dict[str, list[tuple[str, int]]] = {item: [] for item in study.items}
    for instance in instances:
        if instance.context.item:
            counts_by_item[instance.context.item].append((instance.step.name, count_screens(instance)))
    if len(set(map(tuple, counts_by_item.values()))) == 1:
        irrelevant_factors.add(ITEM_SAMPLE)
    for cell in study.cells:
        if any(cell[factor] != study.factors[factor][0] for factor in irrelevant_factors & cell.keys()):
            continue
        total = 0
        for instance in study.list_instances(cell):
            total += count_screens(instance)
            if total > MAX_SCREENS:
                levels = ", ".join(cell[factor] for factor, known in study.between_factors.items() if len(known) > 1)
                condition = f" in the condition {levels}" if levels else ""
                yield (
                    ["steps", _get_step_index(study, instance.step.name)],
                    f"The steps up to this one make {total} screens{condition}. The limit is {MAX_SCREENS}.",
                )
                return


def validate_session(study: Study, instances: Sequence[StepInstance]) -> ValidationIssues:
    """Validate the sequence `instances` of one combination of the between-person factors."""
    if len(instances) == 1:
        levels = ", ".join(instances[0].context.cell.values())
        yield ["steps"], f"People in the condition {levels} would see only the debrief."
    for name, message in validate_accuracy_bonuses((instance.step, instance.context) for instance in instances):
        yield ["steps", _get_step_index(study, name)], message
    # Prolific allows a comprehension check only at the start, so that nobody is screened out after working.
    task = None
    for step in (instance.step for instance in instances) if study.settings.recruiting.recruiter == "prolific" else ():
        if step.kind == "quiz" and task:
            yield (
                ["steps", _get_step_index(study, step.name)],
                "Prolific's rules allow a quiz only at the start, since those who fail it are not paid. "
                f"Move it before '{task.name}', in every order.",
            )
            return
        if step.is_task:
            task = task or step


def validate_steps(study: Study, instances: Sequence[StepInstance], placeholders: set[str]) -> ValidationIssues:
    """Report each issue once. One that only some levels or items have names the first of them."""
    instance_counts = Counter(instance.step.name for instance in instances)
    affected: dict[tuple[tuple[str | int, ...], str], list[StepInstance]] = {}
    for instance in instances:
        for key_path, message in dict.fromkeys(
            (tuple(key_path), message) for key_path, message in _validate_instance(study, instance, placeholders)
        ):
            affected.setdefault((key_path, message), []).append(instance)
    for (key_path, message), failed in affected.items():
        is_general = key_path[0] != "steps" or len(failed) == instance_counts[failed[0].step.name]
        label = "" if is_general else _format_levels(failed[0].context)
        yield key_path, f"With {label}: {message}" if label else message
    yield from _validate_opening_texts(study, instances)
    for index, step in enumerate(study.settings.steps):
        if not instance_counts[step.name] and step.only.keys() - set(BUILT_IN_FACTORS):
            yield (
                ["steps", index, "only"],
                "Nobody would see this step. To show it at a level within people, or for an item, add it to 'repeat:'.",
            )


def _validate_opening_texts(study: Study, instances: Sequence[StepInstance]) -> ValidationIssues:
    """A step with the setting `show_intro` has its heading and text only on its opening screen."""
    is_shown: dict[tuple[str | int, ...], bool] = {}
    for instance in instances:
        for name in (name for name in ("title", "text", "file") if getattr(instance.step, name)):
            key_path = tuple(_locate_setting(study, instance, [name]))
            is_shown[key_path] = is_shown.get(key_path, False) or getattr(instance.step, "show_intro", True)
    for key_path in (key_path for key_path in is_shown if not is_shown[key_path]):
        yield key_path, "Nobody would read this, because 'show_intro: false' hides the screen that has it."


def _validate_instance(study: Study, instance: StepInstance, placeholders: set[str]) -> ValidationIssues:
    step, context = instance.step, instance.context
    if step.uses_materials and (issues := list(_validate_materials(study, instance))):
        yield from issues
        if study.contexts.overrides:
            return
    for key_path, message in step.validate_config(context, instance.earlier_steps):
        yield _locate_setting(study, instance, key_path), message
    if study.contexts.overrides or study.has_numbers:
        for key_path, text in _iter_texts(study, instance):
            for name in (placeholders & set(PLACEHOLDER.findall(text))) - context.placeholders.keys():
                yield key_path, f"Nothing fills in {{{name}}} in the step '{step.name}'. Define it there, or remove it."
        for name, text in context.words.items():
            if nested := context.words.keys() & set(PLACEHOLDER.findall(text)):
                yield _locate_word(study, context, name), f"'words' cannot contain {{{min(nested)}}}."


def _validate_materials(study: Study, instance: StepInstance) -> ValidationIssues:
    step, context = instance.step, instance.context
    has_network = study.contexts.has_network(context)
    if not has_network or (study.contexts.overrides and not context.domain.variables):
        missing = "materials" if has_network else "network"
        remedy = f"a '{'domains' if has_network else 'network'}:' for the whole study"
        if instance.round:
            yield _locate_materials(study, context, missing), f"This has no {missing}. Add that here, or {remedy}."
        else:
            message = f"This step has no {missing}. Add the step to 'repeat:', or add {remedy}."
            yield ["steps", _get_step_index(study, step.name)], message
        return
    for name in context.network.variables if study.contexts.overrides else ():
        if name not in context.domain.variables:
            yield _locate_materials(study, context, "variables", name), f"The variable {name} is missing. Name it."
    for link in context.network.links if step.kind == "instructions" else ():
        if not context.get_mechanism(link):
            key = format_mechanism_key(link, context.senses if study.settings.senses else {})
            location = _locate_materials(study, context, "mechanisms", key)
            yield location, f"A mechanism is missing. Add '{key}:' with its text."


def _iter_texts(study: Study, instance: StepInstance) -> Iterator[tuple[KeyPath, str]]:
    """Yield the author's texts that `instance` can show, each with its location."""
    step, context = instance.step, instance.context
    for name, value in step:
        yield from ((_locate_setting(study, instance, [name]), text) for text in _iter_strings(value))
    if step.file and step.file in context.files:
        yield _locate_setting(study, instance, ["file"]), context.files[step.file].decode("utf-8-sig", "replace")
    if not step.uses_materials:
        return
    key_path, domain = ["steps", _get_step_index(study, step.name)], context.domain
    if step.shows_domain_intro and domain.intro:
        yield key_path, domain.intro
    if step.kind == "instructions":
        variables = [context.get_variable(role).about for role in context.network.variables]
        mechanisms = [domain.find_mechanism(link, context.senses) for link in context.network.links]
        yield from ((key_path, text) for text in _iter_strings([variables, mechanisms]))
    defaults = default_wording()
    yield from ((key_path, text) for key, text in context.wording.items() if text != defaults.get(key))
    yield from ((key_path, text) for text in (*context.words.values(), *(context.picture or ())))


def _iter_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseModel | Mapping):
        yield from _iter_strings(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        for entry in value:
            yield from _iter_strings(entry)


def _locate_setting(study: Study, instance: StepInstance, key_path: KeyPath) -> KeyPath:
    """Return where the setting at `key_path` of the step is written: in a level, an item, or the step itself."""
    name = instance.step.name
    for override in reversed(study.contexts.get_overrides(instance.context)):
        if key_path and key_path[0] in override.settings.steps.get(name, ()):
            return [*override.key_path, "steps", name, *key_path]
    return ["steps", _get_step_index(study, name), *key_path]


def _locate_materials(study: Study, context: StimulusContext, section: str, *keys: str) -> KeyPath:
    """Return where an entry of `section` belongs: the last override that has a network or such entries, or the domain.

    In a study without domains, an item is expected to have the materials.
    """
    overrides = study.contexts.get_overrides(context)
    candidates = [o for o in overrides if o.settings.network or getattr(o.settings, section, None)]
    if section == "mechanisms" and study.settings.domains:  # a link between a domain's variables is its to explain
        candidates = [o for o in candidates if o.settings.variables or o.settings.mechanisms]
    if section == "network" or not study.settings.domains:
        candidates = [o for o in overrides if isinstance(o.settings, Item)] or candidates or overrides
    return [*(candidates[-1].key_path if candidates else ("domains", context.cell["domain"])), section, *keys]


def _locate_word(study: Study, context: StimulusContext, name: str) -> KeyPath:
    source = next(o for o in reversed(study.contexts.get_overrides(context)) if name in o.settings.words)
    return [*source.key_path, "words", name]


def _format_levels(context: StimulusContext) -> str:
    levels = context.levels_with_item.items()
    return ", ".join(f"{factor}={level}" for factor, level in levels if factor not in BUILT_IN_FACTORS)


def _get_step_index(study: Study, name: str) -> int:
    """Return the index under `steps:` of the step called `name`, or of the last one if the name is duplicated."""
    return max(index for index, step in enumerate(study.settings.steps) if step.name == name)
