"""The edits that any form can request. Each mutates the study's data, and may return the key path to focus."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from ...experiment import InputError
from ...experiment.config.yaml_document import KeyPath
from ...experiment.content.wording import default_wording
from .query_terms import format_terms
from .references import rename_level, rename_step
from .schema_nodes import find_node
from .study_outline import list_roles, list_step_names
from .study_source import Data, get_value, rename_key


class Edit(BaseModel):
    revision: str
    action: str
    path: tuple[int | str, ...] = ()
    value: str | list[str] = ""
    argument: str = ""  # a second operand, such as the variable whose menu changed
    options: dict[str, str] = {}  # of a job
    typing_id: str | None = None

    @property
    def text(self) -> str:
        return self.value.strip() if isinstance(self.value, str) else ""


Action = Callable[[Data, Edit], KeyPath | None]


def ensure_collection(data: Data, key_path: KeyPath) -> Any:
    """Return the collection at `key_path`, after creating it and its parents or expanding their shorthands."""
    collection: Any = data
    for depth, key in enumerate(key_path, 1):
        _require_valid_key(collection, key)
        collection[key] = find_node(data, key_path[:depth]).expand_shorthand(get_value(collection, [key]))
        collection = collection[key]
    if not isinstance(collection, dict | list):
        raise InputError(f"path {list(key_path)} does not lead to a list or a mapping.")
    return collection


def create_unique_name(stem: str, existing: Any) -> str:
    return next(
        name
        for count in range(1, len(existing) + 2)
        if (name := f"{stem}-{count}" if count > 1 else stem) not in existing
    )


def set_value(data: Data, edit: Edit) -> None:
    """Fields show a text without its final line break, so a value that differs only by that is no change."""
    parent = get_parent(data, edit)
    if not edit.value or get_value(parent, edit.path[-1:]) != f"{edit.value}\n":
        parent[edit.path[-1]] = edit.value


def clear_or_set_value(data: Data, edit: Edit) -> None:
    """Like `set_value`, but an empty value removes the setting, so that its default applies."""
    old_names = list_step_names(data)
    set_value(data, edit)
    if not edit.value:
        _remove_and_prune(data, edit.path)
    for old_name, new_name in zip(old_names, list_step_names(data), strict=False):
        if old_name != new_name and old_names.count(old_name) == 1 and new_name not in old_names:
            rename_step(data, old_name, new_name)


def remove_value(data: Data, edit: Edit) -> KeyPath:
    get_parent(data, edit)
    names = list_step_names(data)
    _remove_and_prune(data, edit.path)
    for name in set(names) - set(list_step_names(data)):
        rename_step(data, name, None)
    rename_level(data, edit.path, None)
    return edit.path[:-1]


def add_entry(data: Data, edit: Edit) -> KeyPath:
    """Append a blank item to a list, or a blank entry named `edit.text` to a mapping."""
    collection = ensure_collection(data, edit.path)
    key = len(collection) if isinstance(collection, list) else _validate_new_key(edit, edit.path, collection)
    value = find_node(data, (*edit.path, key)).create_blank_value()
    match edit.path:
        case (*_, "wording"):
            value = default_wording().get(str(key), "")
        case ("senses",):
            value = dict.fromkeys(list_roles(data), "high")
        case ("domains",):
            value = {"variables": {role: {"name": role} for role in list_roles(data)}, "mechanisms": {}}
        case (*_, "queries") if roles := list_roles(data):
            value = format_terms({roles[0]: "given=1", roles[-1]: "ask=1"})
    if isinstance(collection, list):
        collection.append(value)
    else:
        collection[key] = value
    return (*edit.path, key)


def rename_entry(data: Data, edit: Edit) -> KeyPath:
    mapping = get_parent(data, edit)
    old_key = new_key = str(edit.path[-1])
    if edit.text != old_key:
        rename_key(mapping, old_key, new_key := _validate_new_key(edit, edit.path[:-1], mapping))
        rename_level(data, edit.path, new_key)
    return (*edit.path[:-1], new_key)


def move_item(data: Data, edit: Edit) -> KeyPath:
    """Move the list item at `edit.path` to the index `edit.argument`."""
    items = get_parent(data, edit)
    if not (isinstance(items, list) and edit.argument in map(str, range(len(items)))):
        raise InputError(f"argument must be an index of the list, got {edit.argument!r}.")
    items.insert(int(edit.argument), items.pop(int(edit.path[-1])))
    return (*edit.path[:-1], int(edit.argument))


def get_parent(data: Data, edit: Edit) -> Any:
    if not edit.path:
        raise InputError("path must not be empty.")
    _require_valid_key(parent := ensure_collection(data, edit.path[:-1]), edit.path[-1])
    return parent


def _require_valid_key(collection: Any, key: str | int) -> None:
    is_index = isinstance(collection, list) and key in range(len(collection))
    if not (is_index or (isinstance(collection, dict) and isinstance(key, str))):
        raise InputError(f"path has the key {key!r}, which does not exist in the study.")


def _remove_and_prune(data: Data, key_path: KeyPath) -> None:
    """Remove the value at `key_path`, and each optional parent that this leaves empty."""
    parent = get_value(data, key_path[:-1])
    if get_value(parent, key_path[-1:]) is not None:
        del parent[key_path[-1]]
    if not parent and len(key_path) > 1:
        grandparent = find_node(data, key_path[:-2])
        if grandparent.shape == "object" and key_path[-2] not in grandparent.required:
            _remove_and_prune(data, key_path[:-1])


def _validate_new_key(edit: Edit, key_path: KeyPath, mapping: Data) -> str:
    key = edit.text.lower() if key_path[-1:] in (("factors",), ("wording",)) else edit.text
    if not key:
        raise InputError("Type a name first.")
    if key in mapping:
        raise InputError(f"The name “{key}” is already in use here. Choose another.")
    return key


FORM_ACTIONS: dict[str, Action] = {
    action.__name__: action
    for action in (set_value, clear_or_set_value, remove_value, add_entry, rename_entry, move_item)
}
