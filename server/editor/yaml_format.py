"""Serialises values in YAML styles that parse back to the same text and pass `pennylab check`."""

import re
from typing import Any

INDENT_WIDTH = 2
_PLAIN = re.compile(r"(?!null$)(?!.*(?:: | #))\w.*(?<![: ])")
_FLOW_INDICATOR = re.compile(r"[,\[\]{}?:#]")
_LOWERCASE_WORD = re.compile(r"[a-z][a-z0-9_-]*")
# `check` refuses a line of a block scalar that looks like a setting.
_SETTING_LINE = re.compile(r"^\s*(?:- )?[a-z_]+:", re.MULTILINE)
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}


def quote_scalar(text: str) -> str:
    """Return `text` double-quoted on one line. Escapes are numeric, because `check` refuses short ones such as \\t."""
    return '"' + "".join(_ESCAPES.get(character) or _escape_unprintable(character) for character in text) + '"'


def format_scalar(text: str, *, in_flow: bool = False) -> str:
    """Return `text` on one line, plain where that is unambiguous."""
    is_plain = text.isprintable() and _PLAIN.fullmatch(text) and not (in_flow and _FLOW_INDICATOR.search(text))
    return text if is_plain else quote_scalar(text)


def format_flow(value: Any) -> str:
    """Return `value` on one line, in a form that is valid inside a flow collection."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{format_flow(key)}: {format_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(format_flow_item(item, value) for item in value) + "]"
    return format_scalar(value, in_flow=True)


def format_flow_item(item: Any, sequence: list[Any]) -> str:
    """`check` takes plain neighbours such as `Yes, often` for one text, so only lowercase words stay plain."""
    has_only_words = all(_LOWERCASE_WORD.fullmatch(other) for other in sequence if isinstance(other, str))
    return quote_scalar(item) if isinstance(item, str) and not has_only_words else format_flow(item)


def format_block_value(value: Any, column: int, comment: str = "", *, is_item: bool = False) -> str:
    """Return what follows the `:` or `-` of an entry that starts at `column`, through the final line break.

    `comment`, with its leading whitespace, ends the first line. `is_item` is true after a `-`.
    """
    inner_column = column + INDENT_WIDTH
    if isinstance(value, str):
        if not _can_be_literal_block(value):
            return f" {format_scalar(value)}{comment}\n"
        lines = value.removesuffix("\n").split("\n")
        header = "|" if value.endswith("\n") else "|-"
        return f" {header}{comment}\n" + "".join(f"{' ' * inner_column}{line}\n" if line else "\n" for line in lines)
    if not value:
        return f" {format_flow(value)}{comment}\n"
    entries = value.items() if isinstance(value, dict) else ((None, item) for item in value)
    text = "".join(format_block_entry(key, item, inner_column) for key, item in entries)
    return f" {text.lstrip(' ')}" if is_item and not comment else f"{comment}\n{text}"


def format_block_entry(key: str | None, value: Any, column: int) -> str:
    """Return the lines of a mapping entry or, if `key` is None, of a sequence item."""
    indicator = "-" if key is None else f"{format_scalar(key)}:"
    return " " * column + indicator + format_block_value(value, column, is_item=key is None)


def _can_be_literal_block(text: str) -> bool:
    body = text.removesuffix("\n")
    return (
        "\n" in text
        and body == body.strip() != ""
        and body.replace("\n", "").isprintable()
        and not (_SETTING_LINE.search(body))
    )


def _escape_unprintable(character: str) -> str:
    if character.isprintable():
        return character
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"
