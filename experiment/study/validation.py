"""Validation rules that span several settings, for a study file that matches the schema."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..causal.network import Network
from ..config.base_model import ValidationIssues
from ..config.yaml_document import KeyPath
from ..content.grammar import list_form_placeholders, validate_forms
from ..content.materials import DEFAULT_SENSE, parse_mechanism_key
from ..content.numbers import format_number_placeholder
from ..content.stimulus_context import ITEM
from ..errors import InputError, format_suggestion
from ..steps.base import find_duplicates
from .context_factory import BUILT_IN_FACTORS
from .factor_validation import validate_factors
from .override_validation import validate_overrides
from .overrides import iter_materials, iter_overrides
from .phrase_validation import validate_phrases
from .row_builder import get_reserved_columns
from .schema import StudyFile
from .step_validation import validate_screen_count, validate_session, validate_steps
from .study import Study

MAX_CELLS = 1000


def validate_study(study: Study) -> ValidationIssues:
    """Yield (key path, message) pairs. Stops early if the networks or conditions that later rules need are invalid."""
    settings = study.settings
    yield from _validate_step_order(settings)
    yield from _validate_recruiting_and_analysis(study)
    issues = [*_validate_networks(settings), *_validate_counterbalance(settings)]
    if issues := issues or list(validate_factors(study)) or list(_validate_cell_count(study)):
        yield from issues
        return
    yield from _validate_materials(study)
    yield from validate_forms(dict(iter_materials(settings)), settings.senses.values())
    yield from (filter_issues := list(_validate_factor_filters(study)))
    sessions = list(study.iter_possible_instances())
    instances = [instance for session in sessions for instance in session]
    yield from validate_phrases(study, instances)
    for session in sessions:
        yield from validate_session(study, session)
    if not (filter_issues and study.contexts.overrides):  # a misspelt level would make its settings seem unused
        yield from validate_overrides(study, instances)
        placeholders = list_placeholders(settings) | list_number_placeholders(study)
        yield from list(validate_screen_count(study, instances)) or validate_steps(study, instances, placeholders)


def list_placeholders(settings: StudyFile) -> set[str]:
    """Return the placeholders that the materials define in at least one condition."""
    materials = [entry for _, entry in iter_materials(settings)]
    names = {name for entry in materials for name in entry.variables}
    return {
        "case",
        "cases",
        *list_form_placeholders(materials),
        *(f"{name}{part}" for name in names for part in ("", ".name", ".absent")),
        *(name for override in iter_overrides(settings) for name in override.settings.words),
    }


def list_number_placeholders(study: Study) -> set[str]:
    """Return the placeholders that instructed numbers could fill."""
    with suppress(InputError):  # an invalid network is reported by `validate_study`
        return {
            format_number_placeholder(subject, network)
            for network in (study.networks.values() if study.has_numbers else ())
            for subject in (*network.variables, *network.links)
        }
    return set()


def _validate_cell_count(study: Study) -> ValidationIssues:
    if (cell_count := math.prod(map(len, study.factors.values()))) > MAX_CELLS:
        key = "factors" if study.settings.factors else "items" if study.items else "domains"
        sizes = " x ".join(f"{name} ({len(levels)})" for name, levels in study.factors.items() if len(levels) > 1)
        yield [key], f"The factors cross to {cell_count} conditions. The limit is {MAX_CELLS}. They are {sizes}."


def _validate_networks(settings: StudyFile) -> ValidationIssues:
    definitions: list[tuple[KeyPath, str]] = [(["networks", name], text) for name, text in settings.networks.items()]
    definitions += [(["network"], settings.network)] if settings.network else []
    definitions += [
        ([*o.key_path, "network"], o.settings.network) for o in iter_overrides(settings) if o.settings.network
    ]
    if not definitions or (settings.network and settings.networks):
        yield (
            ["networks"],
            "Give either 'network:', such as 'network: A -> E, B -> E', or several under 'networks:'.",
        )
    for key_path, text in definitions:
        try:
            network = Network.parse(text)
            network.require_enumerable()
        except InputError as error:
            yield key_path, str(error)
            continue
        for name in network.variables:
            if name.lower() in get_reserved_columns():
                yield key_path, f"A variable cannot be called '{name}', which the data tables use. Rename it."


def _validate_step_order(settings: StudyFile) -> ValidationIssues:
    steps = settings.steps
    for key_path, _ in find_duplicates([step.name for step in steps], "step", ["steps"]):
        yield key_path, "Another step has this name. Give one an id of its own, such as 'id: second-part'."
    for index, step in enumerate(steps):
        if (step.kind == "debrief") != (index == len(steps) - 1) or (step.kind == "debrief" and step.only):
            yield ["steps", index], "The last step, and no other, must be '- kind: debrief', for everyone."
        if step.text and step.file:
            yield ["steps", index, "file"], "Give 'text:' or 'file:', not both."


def _validate_recruiting_and_analysis(study: Study) -> ValidationIssues:
    settings = study.settings
    yield from ((["recruiting", *key_path], message) for key_path, message in settings.recruiting.validate_config())
    yield from (
        (["analysis", *key_path], message)
        for key_path, message in settings.analysis.validate_config(study.kinds, _list_grouping_columns(settings))
    )
    for index, step in enumerate(settings.steps):
        if step.kind == "quiz" and step.attempts < 2 and settings.recruiting.recruiter == "prolific":
            yield ["steps", index, "attempts"], "Prolific's rules give people at least two attempts."


def _list_grouping_columns(settings: StudyFile) -> list[str]:
    """Return the columns by which an analysis plan can divide the answers."""
    within = [name for name, factor in settings.factors.items() if factor.varies == "within"]
    columns = [*settings.factors, *BUILT_IN_FACTORS, "network_name", "step", *(f"{name}_order" for name in within)]
    columns += [ITEM] if settings.items else []
    return columns + [
        question.id for step in settings.steps if step.kind == "questionnaire" for question in step.questions
    ]


def _validate_counterbalance(settings: StudyFile) -> ValidationIssues:
    names = list(dict.fromkeys(step.name for step in settings.steps))[:-1]
    counterbalanced = [name for group in settings.counterbalance for name in group]
    if unknown := [name for name in counterbalanced if name not in names]:
        yield from (
            (["counterbalance"], f"There is no step '{n}' to move. {format_suggestion(n, names)}") for n in unknown
        )
    elif settings.counterbalance:
        indexes = sorted(map(names.index, counterbalanced))
        if len(settings.counterbalance) < 2 or not all(settings.counterbalance):
            yield (
                ["counterbalance"],
                "List at least two steps or groups, such as [[example, pennies], ratings].",
            )
        elif indexes != list(range(indexes[0], indexes[0] + len(indexes))):
            yield ["counterbalance"], "These steps must be neighbours in 'steps:', each named once."


def _validate_materials(study: Study) -> ValidationIssues:
    settings, networks = study.settings, study.networks.values()
    variables = sorted({name for network in networks for name in network.variables})
    links = {link for network in networks for link in network.links}
    senses = {DEFAULT_SENSE, *(sense for level in settings.senses.values() for sense in level.values())}
    for name, level in settings.senses.items():
        yield from _validate_variable_names(level, variables, ["senses", name], "a sense, such as high or low")
    if not any(materials.variables for _, materials in iter_materials(settings)) and not settings.domains:
        yield ["domains"], "The setting 'domains' is missing here. Add it."
    for location, materials in iter_materials(settings):
        # Where levels or items add materials, completeness is checked for each step, in its context.
        description = None if study.contexts.overrides else "a name"
        yield from _validate_variable_names(materials.variables, variables, [*location, "variables"], description)
        key_by_meaning: dict[object, str] = {}
        for key in materials.mechanisms:
            key_path = [*location, "mechanisms", key]
            try:
                link, required_senses = parse_mechanism_key(key)
            except InputError as error:
                yield key_path, str(error)
                continue
            if (other := key_by_meaning.setdefault((link, frozenset(required_senses.items())), key)) != key:
                yield key_path, f"This is the same link as '{other}', so its text would never be shown. Remove one."
            if link not in links:
                yield (
                    key_path,
                    f"The network has no link {link}. {format_suggestion(str(link), sorted(map(str, links)))}",
                )
            for sense in set(required_senses.values()) - senses - {"low"}:
                yield key_path, f"There is no sense '{sense}'. {format_suggestion(sense, sorted(senses))}"


def _validate_variable_names(
    entries: Mapping[str, object], variables: Sequence[str], key_path: KeyPath, value_description: str | None
) -> ValidationIssues:
    """Missing variables are reported only if there is a `value_description`."""
    for name in entries.keys() - set(variables):
        yield [*key_path, name], f"'{name}' is not a variable of the network. {format_suggestion(name, variables)}"
    for name in set(variables) - entries.keys() if value_description else ():
        yield key_path, f"The variable {name} is missing here. Add '{name}:' with {value_description}."


def _validate_factor_filters(study: Study) -> ValidationIssues:
    settings = study.settings
    factors = study.between_factors | study.within_factors | ({ITEM: list(study.items)} if study.items else {})
    for section, setting in (("steps", "only"), ("diagrams", "only"), ("combinations", "when")):
        for index, entry in enumerate(getattr(settings, section)):
            for factor, levels in getattr(entry, setting).items():
                key_path, known = [section, index, setting, factor], factors.get(factor)
                if known is None:
                    yield key_path, f"There is no factor '{factor}'. {format_suggestion(factor, factors)}"
                else:
                    yield from (
                        (key_path, f"{factor} has no level '{level}'. {format_suggestion(level, known)}")
                        for level in levels
                        if level not in known
                    )
