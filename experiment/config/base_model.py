"""The base model and the field types of the study schema."""

from collections.abc import Iterator
from difflib import get_close_matches
from enum import Enum, auto
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    StringConstraints,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from ..errors import format_suggestion
from .yaml_document import KeyPath, YamlMapping


class TextFormat(Enum):
    """Annotation metadata that selects the checks for a text setting."""

    PLAIN = auto()
    MARKDOWN = auto()
    VERBATIM = auto()  # a file name or a code


CASE_INSENSITIVE_KEYS = object()  # annotation metadata for a mapping whose keys pennylab defines
# An editor's YAML parser reads `no` and `7` as bool and int, so the JSON Schema must allow those types.
_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})
Identifier = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), _ANY_SCALAR]
# Display text serialises as "", which excludes it from the design hash.
DisplayText = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    _ANY_SCALAR,
    PlainSerializer(lambda _: ""),
    TextFormat.PLAIN,
]
Markdown = Annotated[
    DisplayText,
    WithJsonSchema({"type": ["string", "number", "boolean"], "contentMediaType": "text/markdown"}),
    TextFormat.MARKDOWN,
]
Verbatim = Annotated[DisplayText, TextFormat.VERBATIM]
Wording = Annotated[dict[Identifier, Markdown], CASE_INSENSITIVE_KEYS]
Identifiers = Annotated[
    list[Identifier],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    WithJsonSchema({"type": ["string", "number", "boolean", "array"]}),
]
FactorLevels = Annotated[dict[Identifier, Identifiers], CASE_INSENSITIVE_KEYS]
ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
ValidationIssues = Iterator[tuple[KeyPath, str]]


class ConfigModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _report_unknown_keys(cls, data: Any, info: ValidationInfo) -> Any:
        """Report each unknown key, and validate its value under the closest field name in the same run."""
        if not isinstance(data, YamlMapping):
            return data
        known, issues = {}, info.context if info.context is not None else []
        for key, value in data.items():
            line = data.lines[key]
            if key not in cls.model_fields:
                issues.append((line, f"There is no setting '{key}' here. {format_suggestion(key, cls.model_fields)}"))
                key = next(iter(get_close_matches(key, cls.model_fields.keys() - data.keys(), 1, 0.7)), "")
            if key and value != "":
                known[key] = value
        return known
