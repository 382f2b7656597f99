"""Interprets the study's JSON Schema: what shape the value at a key path has, and what its parts are."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from ...experiment.config.yaml_document import KeyPath
from ...experiment.study.schema import build_json_schema
from .study_source import Data, get_value

Shape = Literal["object", "map", "list", "boolean", "choice", "number", "text"]
STEP_IDENTITY_SETTINGS = ("kind", "id", "only", "code")  # a level cannot override these
_get_schema = cache(build_json_schema)


@dataclass(frozen=True)
class SchemaNode:
    keywords: dict[str, Any]  # with references and unions resolved
    model: str = ""  # the name of the definition, for an object
    is_sparse: bool = False  # whether its properties are overrides, of which few are set

    @property
    def types(self) -> list[str]:
        types = self.keywords.get("type", [])
        return [types] if isinstance(types, str) else types

    @property
    def shape(self) -> Shape:
        if "properties" in self.keywords:
            return "object"
        if "object" in self.types:
            return "map"
        if "array" in self.types:
            return "list"
        if "enum" in self.keywords:
            return "choice"
        if self.types == ["boolean"]:
            return "boolean"
        return "number" if self.types in (["integer"], ["number"]) else "text"

    @property
    def properties(self) -> list[str]:
        return [name for name, schema in self.keywords.get("properties", {}).items() if "const" not in schema]

    @property
    def required(self) -> list[str]:
        return self.keywords.get("required", [])

    def get_child(self, key: str | int, value: Any = None) -> "SchemaNode":
        """Return the node of the property, entry or item `key`. `value` selects among the members of a union."""
        if self.shape == "object":
            schema = self.keywords["properties"].get(key, {})
        else:
            schema = self.keywords.get("items" if self.shape == "list" else "additionalProperties")
        return _resolve_schema(schema if isinstance(schema, dict) else {}, value)

    def expand_shorthand(self, value: Any) -> Any:
        """Return the collection for which `value` stands, such as `{name: rain}` for `rain`. Scalars are unchanged."""
        is_text = isinstance(value, str) and value != ""
        if self.shape == "list":
            return value if isinstance(value, list) else [value] if is_text else []
        if self.shape not in ("object", "map") or isinstance(value, dict):
            return value
        if self.shape == "object":
            return {self.required[0]: value} if is_text and self.required else {}
        if isinstance(value, list):
            return {name: {} for name in value if isinstance(name, str)}
        return {"*": value} if is_text else {}

    def create_blank_value(self) -> Any:
        """Return the smallest value of this shape, with as many empty items as a required list needs."""
        if self.shape == "object":
            children = {name: self.get_child(name) for name in self.required}
            return {name: node.create_blank_value() for name, node in children.items() if node.shape != "text"}
        if self.shape == "list":
            return [self.get_child(0).create_blank_value() for _ in range(self.keywords.get("minItems", 0))]
        return {} if self.shape == "map" else str(self.keywords.get("const", self.keywords.get("enum", [""])[0]))


def get_step_nodes() -> dict[str, SchemaNode]:
    """Map each step kind to its node."""
    references = _get_schema()["properties"]["steps"]["items"]["discriminator"]["mapping"]
    return {kind: _resolve_schema({"$ref": reference}, None) for kind, reference in references.items()}


def get_step_name(step: Any) -> str:
    return get_value(step, ["id"], "") or get_value(step, ["kind"], "")


def find_node(data: Data, key_path: KeyPath) -> SchemaNode:
    """Return the node of the value at `key_path`, which need not exist in `data`."""
    node = SchemaNode(_get_schema(), "StudyFile")
    for depth, key in enumerate(key_path):
        if depth > 1 and key_path[depth - 1] == "steps" and node.shape == "map":
            node = _find_override_node(data, str(key))
        else:
            node = node.get_child(key, get_value(data, key_path[: depth + 1]))
    return node


def _find_override_node(data: Data, step_name: str) -> SchemaNode:
    """A level's settings for a step are untyped in the schema. They are those of that step's kind, all optional."""
    kinds = [
        get_value(step, ["kind"], "") for step in get_value(data, ["steps"], []) if get_step_name(step) == step_name
    ]
    node = get_step_nodes().get(kinds[0] if kinds else "", SchemaNode({"properties": {}}))
    properties = {name: s for name, s in node.keywords["properties"].items() if name not in STEP_IDENTITY_SETTINGS}
    return SchemaNode({"properties": properties}, node.model, is_sparse=True)


def _resolve_schema(schema: dict[str, Any], value: Any, model: str = "") -> SchemaNode:
    own_keywords = {key: item for key, item in schema.items() if key not in ("$ref", "anyOf", "oneOf", "discriminator")}
    if "$ref" in schema:
        model = schema["$ref"].rpartition("/")[2]
        return _resolve_schema(_get_schema()["$defs"][model] | own_keywords, value, model)
    if discriminator := schema.get("discriminator"):
        reference = discriminator["mapping"].get(get_value(value, [discriminator["propertyName"]], ""))
        return _resolve_schema({"$ref": reference} if reference else {"properties": {}}, value)
    if members := [member for member in schema.get("anyOf", []) if member.get("type") != "null"]:
        nodes = [_resolve_schema(member | own_keywords, value) for member in members]
        if nodes[0].shape in ("object", "map"):  # the other members are shorthands for it
            return nodes[0]
        shapes = ("object", "map") if isinstance(value, dict) else ("list",) if isinstance(value, list) else ()
        return next((node for node in nodes if node.shape in shapes), nodes[0])
    is_sparse = "steps" in schema.get("properties", {})
    return SchemaNode(schema, model, is_sparse)
