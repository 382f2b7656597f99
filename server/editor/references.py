"""Keeps the rest of a study consistent when a step, a factor, a level or a variable is renamed or removed."""

import re
from typing import Any

from ...experiment.config.yaml_document import KeyPath
from .schema_nodes import find_node
from .study_outline import iter_mappings
from .study_source import Data, get_value, rename_key

_FACTOR_BY_SETTING = {"networks": "network", "domains": "domain", "senses": "senses"}
# Settings whose keys, or whose values, are written in terms of variables.
_ROLES_IN_KEYS = ("variables", "mechanisms", "base_rate", "strength", "background", "cases")
_ROLES_IN_INNER_KEYS = ("senses", "samples")
_ROLES_IN_VALUES = ("network", "networks", "queries", "rivals", "problems", "predict", "pairs", "link")


def rename_step(data: Data, old_name: str, new_name: str | None) -> None:
    """Update each reference to a step. If `new_name` is None, remove them."""
    for key_path, mapping in iter_mappings(data):
        for setting in ("repeat", "scored_steps"):
            _replace_name(mapping, setting, old_name, new_name)
        if key_path and key_path[-1] == "steps":
            _replace_key(mapping, old_name, new_name)
    _replace_name(data, "counterbalance", old_name, new_name)
    if new_name is None and len(get_value(data, ["counterbalance"], [])) == 1:
        del data["counterbalance"]


def rename_level(data: Data, key_path: KeyPath, new_name: str | None) -> None:
    """If `key_path` defined a factor or a level, update each reference to it. If `new_name` is None, remove them."""
    filters = [mapping for path, mapping in iter_mappings(data) if path and path[-1] in ("only", "when")]
    match key_path:
        case ("factors", str(factor)):
            for mapping in filters:
                _replace_key(mapping, factor, new_name)
            _replace_name(get_value(data, ["analysis"], {}), "by", factor, new_name)
            for parameter in list(varied := get_value(data, ["analysis", "vary"], {})):
                _replace_name(varied, parameter, factor, new_name)
            return
        case ("factors", str(factor), "levels", str(level)):
            pass
        case ("items", "scenarios", str(level)):
            factor = "item"
        case (str(setting), str(level)) if setting in _FACTOR_BY_SETTING:
            factor = _FACTOR_BY_SETTING[setting]
        case _:
            return
    # A filter on a removed level stays, and is reported: without it, everyone would get the step.
    for mapping in filters if new_name else ():
        _replace_name(mapping, factor, level, new_name)


def rename_role(data: Data, old_role: str, new_role: str) -> None:
    """Rename a variable in networks, materials, queries, samples, numbers and placeholders."""
    word, placeholder = (
        re.compile(rf"\b{re.escape(old_role)}\b"),
        re.compile(rf"(?<=\{{){re.escape(old_role)}(?=[.}}])"),
    )

    def convert_value(value: Any, key_path: KeyPath) -> Any:
        if isinstance(value, str):
            has_roles = set(key_path[-2:]) & set(_ROLES_IN_VALUES) and not {"only", "when"} & set(key_path)
            return (word if has_roles else placeholder).sub(new_role, value)
        if isinstance(value, list):
            return [convert_value(item, (*key_path, index)) for index, item in enumerate(value)]
        has_roles = set(key_path[-1:]) & set(_ROLES_IN_KEYS) or set(key_path[-2:-1]) & set(_ROLES_IN_INNER_KEYS)
        has_roles = has_roles and find_node(data, key_path).shape == "map"
        return {
            word.sub(new_role, key) if has_roles else key: convert_value(item, (*key_path, key))
            for key, item in value.items()
        }

    data.update(convert_value(data, ()))


def _replace_key(mapping: Data, old_key: str, new_key: str | None) -> None:
    if new_key is None:
        mapping.pop(old_key, None)
    else:
        rename_key(mapping, old_key, new_key)


def _replace_name(mapping: Data, key: str, old_name: str, new_name: str | None) -> None:
    """Replace `old_name` in `mapping[key]`, a name or a nested list of names. Lists that become empty are removed."""

    def convert_value(value: Any) -> Any:
        if isinstance(value, list) and value:
            return [item for item in map(convert_value, value) if item is not None] or None
        return new_name if value == old_name else value

    if key in mapping:
        mapping[key] = convert_value(mapping[key])
        if mapping[key] is None:
            del mapping[key]
