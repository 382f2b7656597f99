"""Completes the settings of a study file: reads the table of items, and parses the steps' settings in each level."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, get_origin

from pydantic import ValidationError

from ..causal.network import Network
from ..config.base_model import ValidationIssues
from ..config.yaml_document import KeyPath
from ..errors import InputError, format_suggestion
from ..steps.base import Step
from .error_messages import explain_error
from .factor_schema import Item
from .item_table import ItemTable
from .overrides import iter_overrides
from .schema import StudyFile

_FIXED_SETTINGS = ("kind", "id", "only", "code")


def build_table_data(table: ItemTable, settings: StudyFile) -> None:
    """Fill `table.data`, interpreting its headings by the variables, factors and steps of `settings`."""
    variables: set[str] = set()
    level_networks = (override.settings.network for override in iter_overrides(settings))
    for text in {settings.network, *settings.networks.values(), *level_networks, *table.list_networks()}:
        with suppress(InputError):  # reported by validation
            variables.update(Network.parse(text or "").variables)
    list_settings = {
        ("steps", step.name, name)
        for step in settings.steps
        for name, field in type(step).model_fields.items()
        if get_origin(field.annotation) is list
    }
    table.build_data(variables, settings.factors, list_settings)


def add_table_items(table: ItemTable, settings: StudyFile) -> StudyFile:
    """Return `settings` with the items of `table`. Invalid items are left out, and added to `table.problems`."""
    assert settings.items is not None
    items = {}
    for name, data in table.data.items():
        try:
            items[name] = Item.model_validate(data)
        except ValidationError as failure:
            table.problems += [table.create_issue([name, *e["loc"]], explain_error(e)) for e in failure.errors()]
    return settings.model_copy(update={"items": settings.items.model_copy(update={"scenarios": items})})


def parse_step_settings(settings: StudyFile, report_issue: Callable[[KeyPath, str], None]) -> None:
    """Replace the text under each level's `steps` by validated values, in place. Invalid settings are removed."""
    steps = {step.name: step for step in settings.steps}
    for override in iter_overrides(settings):
        changes = override.settings.steps
        for name in list(changes):
            key_path = [*override.key_path, "steps", name]
            if name not in steps:
                report_issue(key_path, f"There is no step '{name}'. {format_suggestion(name, steps)}")
                del changes[name]
                continue
            issues = list(_validate_setting_names(steps[name], changes[name]))
            try:
                changes[name] = {} if issues else _parse_values(steps[name], changes[name])
            except _InvalidSettingsError as error:
                issues, changes[name] = error.issues, {}
            for location, message in issues:
                report_issue([*key_path, *location], message)


class _InvalidSettingsError(Exception):
    def __init__(self, issues: list[tuple[KeyPath, str]]) -> None:
        self.issues = issues


def _validate_setting_names(step: Step, values: dict[str, Any]) -> ValidationIssues:
    known = [name for name in type(step).model_fields if name not in _FIXED_SETTINGS]
    for name in values:
        if name in _FIXED_SETTINGS:
            yield [name], f"'{name}' cannot differ between levels or items. Set it on the step itself."
        elif name not in known:
            yield [name], f"A {step.kind} step has no setting '{name}'. {format_suggestion(name, known)}"
    if values.get("text") and values.get("file"):
        yield ["file"], "Give 'text:' or 'file:', not both."


def _parse_values(step: Step, values: dict[str, Any]) -> dict[str, Any]:
    """Validate `values` together with the other settings of `step`. An empty value restores the default."""
    merged = {name: getattr(step, name) for name in step.model_fields_set} | values
    unknown_keys: list[tuple[int, str]] = []
    try:
        parsed = step.model_validate({name: v for name, v in merged.items() if v != ""}, context=unknown_keys)
    except ValidationError as failure:
        raise _InvalidSettingsError([(error["loc"], explain_error(error)) for error in failure.errors()]) from None
    if unknown_keys:
        raise _InvalidSettingsError([([], f"On line {line}: {message}") for line, message in unknown_keys])
    return {name: getattr(parsed, name) for name in values}


def iter_page_files(settings: StudyFile) -> Iterator[tuple[KeyPath, str]]:
    """Yield the key path and the value of each `file` setting of a step."""
    yield from ((["steps", index, "file"], step.file) for index, step in enumerate(settings.steps) if step.file)
    for override in iter_overrides(settings):
        for name, values in override.settings.steps.items():
            if values.get("file"):
                yield [*override.key_path, "steps", name, "file"], values["file"]
