"""Converts pydantic's validation errors into messages for the author of a YAML file."""

from pydantic_core import ErrorDetails

from ..content.numbers import ALL_KEY
from ..errors import format_suggestion
from ..steps import KINDS

_EXPECTATION_BY_ERROR_TYPE = {
    "bool_parsing": "should be true or false",
    "dict_type": "should hold 'name: value' entries, indented under it",
    "model_type": "should hold 'name: value' entries, indented under it",
    "model_attributes_type": "should hold settings, such as '- kind: quiz'",
    "int_parsing": "should be a whole number",
    "float_parsing": "should be a number, with a point for decimals",
    "decimal_parsing": "should be an amount such as 1.50, with a point and no currency",
    "list_type": "should be a list, with '- ' before each entry",
    "string_type": "should be text. Put quotes around text that starts with { or [, or holds ': '",
    "string_too_short": "is empty",
    "union_tag_not_found": "needs a 'kind:', such as '- kind: quiz'",
}


def explain_error(error: ErrorDetails) -> str:
    key = next((key for key in reversed(error["loc"]) if key != ALL_KEY), "the file")
    subject = f"Entry {key + 1}" if isinstance(key, int) else f"'{key}'"
    if error["type"] == "missing":
        return f"The setting {subject} is missing here. Add it."
    if error["type"] == "union_tag_invalid":
        kind = str(error["input"]["kind"])
        return f"There is no step kind '{kind}'. {format_suggestion(kind, KINDS)}"
    if error["type"] == "string_pattern_mismatch" and key == "language":
        return f"'language' should be a language code, such as de for German or pt-BR, but is '{error['input']}'."
    expected = _EXPECTATION_BY_ERROR_TYPE.get(error["type"]) or "should" + error["msg"].partition("should")[2].replace(
        " after validation", ""
    )
    actual = f", but is '{error['input'][:80]}'" if isinstance(error["input"], str) and error["input"] else ""
    return f"{subject} {expected}{actual}."
