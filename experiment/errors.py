"""The exception for invalid user input."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Invalid user input. The message names the cause and its location."""


def format_suggestion(name: str, known: Iterable[str], *, listed: bool = True) -> str:
    """Return a sentence that suggests the closest of `known` to `name`, or else lists `known` if `listed` is true."""
    by_lowercase = {option.lower(): option for option in known}
    if matches := get_close_matches(name.lower(), by_lowercase, n=1, cutoff=0.7):
        return f"Did you mean '{by_lowercase[matches[0]]}'?"
    if not listed:
        return "Remove it."
    return f"Choose from: {', '.join(by_lowercase.values())}." if by_lowercase else "There are none to choose from."
