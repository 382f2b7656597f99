"""Pairs each value of a YAML document with its type in the schema, and normalises the letter case of keys."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from ..config.base_model import CASE_INSENSITIVE_KEYS, ConfigModel, TextFormat, Wording
from ..config.yaml_document import Document, KeyPath, ValidationIssue, YamlMapping, YamlSequence
from ..content.wording import default_wording
from ..steps import KINDS, Step
from .factor_schema import STEP_OVERRIDES


@dataclass(frozen=True)
class Entry:
    key_path: KeyPath
    parent: YamlMapping | YamlSequence
    value: Any
    text_format: TextFormat | None  # None for numbers, identifiers and collections
    has_prose_items: bool
    sibling_settings: Collection[str]  # the setting names or wording keys that `parent` accepts

    @property
    def is_prose(self) -> bool:
        return self.text_format in (TextFormat.PLAIN, TextFormat.MARKDOWN)


def find_step_models(study_document: Document) -> dict[str, type[Step]]:
    """Return the class of each step by its name, from a study file that has not been validated."""
    steps = next((value for key, value in study_document.data.items() if key.lower() == "steps"), [])
    models = {}
    for step in steps if isinstance(steps, list) else ():
        settings = {key.lower(): str(value).strip() for key, value in step.items()} if isinstance(step, dict) else {}
        kind = settings.get("kind", "").lower()
        models[settings.get("id") or kind] = KINDS.get(kind, Step)
    return models


def read_entries(
    document: Document, annotation: Any, step_models: Mapping[str, type[Step]] | None = None
) -> list[Entry]:
    """List all values of `document`, whose type is `annotation`.

    Setting names and step kinds become lower case in place. Names that the author chooses keep their case.
    `step_models` gives the types of the settings under a level's `steps`. By default, `document` defines them.
    """
    return list(_visit_value(document, document.data, annotation, (), step_models or find_step_models(document)))


def _visit_value(
    document: Document, parent: Any, annotation: Any, key_path: KeyPath, step_models: Mapping[str, type[Step]]
) -> Iterator[Entry]:
    if not isinstance(parent, YamlMapping | YamlSequence):
        return
    types, metadata = _strip_annotations(annotation)
    model = next((type_ for type_ in types if isinstance(type_, type) and issubclass(type_, ConfigModel)), None)
    fields = {}
    if isinstance(parent, YamlMapping) and (model or CASE_INSENSITIVE_KEYS in metadata):
        _lowercase_keys(document, parent)
        if model and issubclass(model, Step) and "kind" in parent:
            parent["kind"] = str(parent["kind"]).lower()
            model = KINDS.get(parent["kind"], Step)
        fields = model.model_fields if model else {}
    item_type = _get_item_type(annotation)
    sibling_settings = default_wording() if annotation == Wording else fields
    for key, value in parent.items() if isinstance(parent, YamlMapping) else enumerate(parent):
        value_type = fields[key].rebuild_annotation() if isinstance(key, str) and key in fields else item_type
        if STEP_OVERRIDES in metadata:
            value_type = step_models.get(str(key), Step)
        text_format = _get_text_format(value_type) if isinstance(value, str) else None
        if text_format and key_path and key_path[0] == "recruiting":  # its texts are codes and URLs
            text_format = TextFormat.VERBATIM
        has_prose_items = _get_text_format(_get_item_type(value_type)) is TextFormat.PLAIN
        yield Entry((*key_path, key), parent, value, text_format, has_prose_items, sibling_settings)
        yield from _visit_value(document, value, value_type, (*key_path, key), step_models)


def _lowercase_keys(document: Document, mapping: YamlMapping) -> None:
    for key in [key for key in mapping if key != key.lower()]:
        name, value, line, nodes = key.lower(), mapping.pop(key), mapping.lines.pop(key), mapping.nodes.pop(key)
        if name in mapping:
            line = max(line, mapping.lines[name])
            document.problems.append(ValidationIssue(document.file, line, f"'{name}' is set twice. Remove one."))
        else:
            mapping[name], mapping.lines[name], mapping.nodes[name] = value, line, nodes


def _get_item_type(annotation: Any) -> Any:
    return next(
        (get_args(type_)[-1] for type_ in _strip_annotations(annotation)[0] if get_origin(type_) in (list, dict)), Any
    )


def _get_text_format(annotation: Any) -> TextFormat | None:
    return next((item for item in reversed(_strip_annotations(annotation)[1]) if isinstance(item, TextFormat)), None)


def _strip_annotations(annotation: Any) -> tuple[list[Any], list[Any]]:
    """Return the members of a union, without `Annotated` and None, and all of their metadata."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        types, metadata = _strip_annotations(arguments[0])
        return types, [*metadata, *arguments[1:]]
    if origin in (Union, UnionType):
        members = [_strip_annotations(argument) for argument in arguments if argument is not NoneType]
        return [type_ for types, _ in members for type_ in types], [item for _, items in members for item in items]
    return [annotation], []
