"""Counts and lists in words."""

from collections.abc import Iterable


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(words: Iterable[str], conjunction: str = "and") -> str:
    *first, last = list(words) or [""]
    return f"{', '.join(first)} {conjunction} {last}" if first else last
