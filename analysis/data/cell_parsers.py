"""Parsers for single cells. Each raises InputError with a message to which RawTable adds the cell's location."""

import math
import re
from unicodedata import normalize

from ...experiment import InputError

Cell = str | float  # A study's own tables keep their numbers and booleans. All other cells are text.
MISSING_MARKERS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-", "–", "—"})
GROUPED_NUMBER = r"[1-9]\d{0,2}[.,]\d{3}"
_NUMBER = re.compile(r"[+-]?(\d+(?:[.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
# Qualtrics and spreadsheets translate booleans into the account's language.
_TRUE_WORDS = ("true", "yes", "t", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "verdadeiro", "vero", "waar")
_FALSE_WORDS = ("false", "no", "f", "n", "falsch", "nein", "faux", "non", "falso", "onwaar", "nee")
_BOOLEANS: dict[str, int] = {word: int(word in _TRUE_WORDS) for word in (*_TRUE_WORDS, *_FALSE_WORDS)}


def is_missing(cell: Cell) -> bool:
    return cell.lower() in MISSING_MARKERS if isinstance(cell, str) else math.isnan(cell)


def parse_number(cell: Cell) -> float:
    """Return NaN if the cell is empty or holds a missing-value marker."""
    if is_missing(cell):
        return math.nan
    if not isinstance(cell, str):
        return float(cell)
    if not _NUMBER.fullmatch(text := normalize("NFKC", cell).replace("−", "-")):
        raise InputError(f"'{text}' is not a number.")
    return float(text.replace(",", "."))


def split_percent_sign(cell: Cell) -> tuple[float, bool]:
    """Return the cell's number, and whether a percent sign follows it."""
    if isinstance(cell, str) and cell.endswith("%"):
        return parse_number(cell.removesuffix("%").strip()), True
    return parse_number(cell), False


def parse_duration(cell: Cell) -> float:
    if (duration := parse_number(cell)) < 0:
        raise InputError(f"a duration must not be negative, got {cell}.")
    return duration


def parse_exclusion_reason(text: str) -> str:
    """Return why a participant is excluded, or "" if they are not. A boolean column gives no reason."""
    if is_missing(text) or text.lower() in ("0", "0.0", *_FALSE_WORDS):
        return ""
    return "no reason given" if text.lower() in ("1", "1.0", *_TRUE_WORDS) else text


def parse_binary(cell: Cell) -> int:
    if isinstance(cell, str) and cell.lower() in _BOOLEANS:
        return _BOOLEANS[cell.lower()]
    if (isinstance(cell, str) and not _NUMBER.fullmatch(cell)) or parse_number(cell) not in (0, 1):
        raise InputError(f"'{cell}' is neither 0 nor 1.")
    return int(parse_number(cell))


def parse_label(text: str) -> str:
    if not text:
        raise InputError("it is empty. Fill it in on every row.")
    return text
