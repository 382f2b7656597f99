"""Builds the tree of fields for any part of a study from the JSON Schema."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...experiment.config.yaml_document import KeyPath
from ...experiment.content.numbers import ALL_KEY, PARAMETERS
from ...experiment.content.wording import default_wording
from .field_options import get_preview_arguments, list_number_keys, list_options, suggest_keys
from .labels import get_hints, get_label, get_option_label
from .schema_nodes import SchemaNode, find_node
from .study_outline import list_factors
from .study_source import Data, Files, get_value
from .text_files import CONTENT_KEY, read_content

MAX_OPEN_ENTRIES = 6  # in a longer list or mapping, the entries that are groups start collapsed
# The mappings whose fields are shown before they have an entry.
_KEYED_BY_NAME = ("variables", "mechanisms", "only", "when", *PARAMETERS)
_TRUE_TEXTS = ("true", "yes", "on", "1", "y", "t")


@dataclass
class Field:
    key_path: KeyPath
    id: str  # made of property names and indexes, so that it survives a rename
    widget: str  # the name of its macro in fields.html
    value: Any
    node: SchemaNode
    label: str
    help: str = ""
    hints: dict[str, str] = field(default_factory=dict)
    action: str = "set_value"  # or "clear_or_set_value", if an empty value removes the setting
    is_collapsed: bool = False
    options: dict[str, str] = field(default_factory=dict)
    children: list["Field"] = field(default_factory=list)
    extras: list["Field"] = field(default_factory=list)  # unset properties, shown as buttons that reveal them
    preview_arguments: dict[str, str] = field(default_factory=dict)
    placeholder: str = ""
    errors: list[str] = field(default_factory=list)

    @property
    def default(self) -> str:
        default = self.node.keywords.get("default")
        return "" if default is None else str(default).lower() if isinstance(default, bool) else str(default)

    @property
    def is_checked(self) -> bool:
        return (self.value or self.default).lower() in _TRUE_TEXTS


class FormBuilder:
    """`open_ids` are the fields that the page has revealed or expanded. `fields` collects every field built."""

    def __init__(
        self,
        data: Data,
        open_ids: Collection[str] = (),
        issue_paths: Collection[KeyPath] = (),
        files: Files | None = None,
        table_items: Sequence[str] = (),
    ) -> None:
        self.data, self._open_ids, self._issue_paths = data, open_ids, issue_paths
        self._files, self._table_items = files or {}, table_items
        self.fields: dict[KeyPath, Field] = {}

    def get_id(self, key_path: KeyPath) -> str:
        parts, value = ["f"], self.data
        for depth, key in enumerate(key_path):
            value = (node := find_node(self.data, key_path[:depth])).expand_shorthand(value)
            is_entry = (
                node.shape == "map"
                and key in value
                and key_path[depth - 1] not in _KEYED_BY_NAME
                and not {"senses", "samples"} & set(key_path[depth - 2 : depth - 1])
            )
            parts.append(
                str(list(value).index(key))
                if is_entry
                else re.sub(r"[^A-Za-z0-9_]", lambda m: f"_{ord(m[0]):x}", str(key))
            )
            value = get_value(value, [key])
        return "-".join(parts)

    def build_group(self, key_path: KeyPath, names: Iterable[str]) -> Field:
        """Return a field for only the properties `names` of the object at `key_path`."""
        group = self.build_field(key_path, is_collapsed=True)
        self._add_properties(group, list(names))
        group.is_collapsed = False
        return group

    def build_field(self, key_path: KeyPath, *, is_collapsed: bool = False) -> Field:
        result = self.fields[key_path] = self._create_field(key_path)
        result.is_collapsed, result.preview_arguments = is_collapsed, get_preview_arguments(self.data, key_path)
        if is_collapsed:
            return result
        if result.widget == "group":
            self._add_properties(result, result.node.properties)
        elif result.widget == "levels":
            factors = {**list_factors(self.data, self._table_items), **result.value}
            result.children = [self.build_field((*key_path, factor)) for factor in factors]
        elif result.widget == "probabilities":
            for key, label in list_number_keys(self.data, str(key_path[-1]), list(result.value)).items():
                result.children.append(child := self.build_field((*key_path, key)))
                child.label, child.action, child.placeholder = (
                    label,
                    "clear_or_set_value",
                    get_value(result.value, [ALL_KEY], ""),
                )
        elif result.widget == "file":
            self._add_content(result)
        elif result.widget == "matrix":
            result.children = [self.build_field((*key_path, name), is_collapsed=True) for name in result.value]
            keys = dict.fromkeys(key for column in result.children for key in (*column.value, *column.options))
            for column in result.children:
                column.children = [self.build_field((*column.key_path, key)) for key in keys]
                for cell in column.children:
                    cell.action = "clear_or_set_value"
        elif result.widget in ("list", "map", "queries"):
            for key in result.value if result.widget == "map" else range(len(result.value)):
                is_long = len(result.value) > MAX_OPEN_ENTRIES and result.node.get_child(key).shape == "object"
                is_hidden = is_long and not self._is_open(self.get_id((*key_path, key)))
                result.children.append(self.build_field((*key_path, key), is_collapsed=is_hidden))
        return result

    def _add_content(self, file_field: Field) -> None:
        """Add fields for the text of a page, or for each phrase of a wording file once they are asked for."""

        def create_field(widget: str, label: str, value: str, *keys: str) -> Field:
            key_path = (*file_field.key_path, CONTENT_KEY, *keys)
            result = Field(key_path, self.get_id(key_path), widget, value, SchemaNode({}), label, action="set_content")
            return self.fields.setdefault(key_path, result)

        content = read_content(self._files, self.data, file_field.key_path)
        if isinstance(content, str):
            file_field.children = [create_field("markdown", f"Text of {file_field.value}", content)]
        elif content is not None:
            button = create_field("group", "Edit its phrases", "")
            if not (self._is_open(button.id) or any(path[:2] == button.key_path for path in self._issue_paths)):
                file_field.extras = [button]
                return
            for key in {**default_wording(), **content}:
                file_field.children.append(child := create_field("phrase", key, get_value(content, [key], ""), key))
                child.help = default_wording().get(key, "")

    def _is_open(self, field_id: str) -> bool:
        return any(f"{open_id}-".startswith(f"{field_id}-") for open_id in self._open_ids)

    def _add_properties(self, group: Field, names: list[str]) -> None:
        if group.node.model == "Factor" and get_value(group.value, ["varies"], "").lower() != "within":
            names = [name for name in names if name not in ("repeat", "order") or name in group.value]
        candidates = [self._create_field((*group.key_path, name)) for name in names]
        for child in sorted(candidates, key=lambda child: ("extra" in child.hints, child.key_path[-1] != "when")):
            name = child.key_path[-1]
            is_extra = name not in group.node.required and (group.node.is_sparse or "extra" in child.hints)
            is_extra |= name == "text" and "file" in group.value
            if (
                is_extra
                and name not in group.value
                and not (self._is_open(child.id) or child.key_path in self._issue_paths)
            ):
                group.extras.append(child)
            else:
                group.children.append(self.build_field(child.key_path))
        unknown_names = [name for name in group.value if name not in group.node.keywords["properties"]]
        group.children += [self.build_field((*group.key_path, name)) for name in unknown_names if group.key_path]

    def _create_field(self, key_path: KeyPath) -> Field:
        value = self.data
        for depth, key in enumerate(key_path):
            value = get_value(find_node(self.data, key_path[:depth]).expand_shorthand(value), [key])
        node, parent, name = (
            find_node(self.data, key_path),
            find_node(self.data, key_path[:-1]),
            str(key_path[-1] if key_path else ""),
        )
        result = Field(key_path, self.get_id(key_path), node.shape, node.expand_shorthand(value), node, name)
        if parent.shape == "object":
            result.hints, result.label = get_hints(name, parent.model), get_label(name, parent.model)
            result.help = result.hints.get("help", str(node.keywords.get("description", "")))
        if parent.shape == "object" or key_path[:3:2] == ("domains", "mechanisms"):
            result.action = "clear_or_set_value"
        if node.shape not in ("object", "map", "list") and not isinstance(value, str):
            result.value = ""
        self._select_widget(result, parent)
        return result

    def _select_widget(self, result: Field, parent: SchemaNode) -> None:
        node, key_path = result.node, result.key_path
        name = key_path[-1] if key_path and parent.shape == "object" else None
        enum = (node.get_child(0) if node.shape == "list" else node).keywords.get("enum")
        options = list_options(self.data, key_path, self._table_items)
        if options is None and enum:
            options = {str(option): get_option_label(str(name), str(option)) for option in enum}
        if name and name not in parent.keywords["properties"]:
            result.widget = "unknown"
        elif options is not None and node.shape == "list":
            result.value = [part.strip() for item in result.value for part in str(item).split(",")]
            result.widget, result.options = "choices", options | {v: v for v in result.value if v not in options}
            result.action = "clear_or_set_value"
        elif options is not None:
            result.value = result.value.lower() if enum else result.value
            result.widget, result.options = "choice", options
        elif name == "network" or (len(key_path) == 2 and key_path[0] == "networks"):
            result.widget = "network"
        elif name in ("only", "when"):
            result.widget = "levels"
        elif name == "queries" and node.get_child(0).shape == "text":
            result.widget = "queries"
        elif parent.model == "Numbers" and name in PARAMETERS:
            result.widget = "probabilities"
        elif key_path[-2:-1] == ("wording",) and parent.shape == "map":
            result.widget, result.help = "phrase", default_wording().get(str(key_path[-1]), "")
        elif "file" in result.hints:
            result.widget = "file"
        elif node.keywords.get("contentMediaType") == "text/markdown":
            result.widget = "markdown"
        elif node.shape == "object":
            result.widget = "group"
        elif name and node.shape == "map" == node.get_child("").shape and suggest_keys(self.data, (*key_path, "")):
            result.widget = "matrix"
        elif node.shape == "map":
            result.options = {k: v for k, v in suggest_keys(self.data, key_path).items() if k not in result.value}
