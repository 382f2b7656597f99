"""Converts between a query and the part that each variable plays in it, so that a form can offer menus."""

import re
from collections.abc import Mapping
from contextlib import suppress

from ...experiment import InputError, Network
from ...experiment.causal.query import Query

TERM_LABELS = {
    "": "–",
    "ask=1": "Ask if present",
    "ask=0": "Ask if absent",
    "given=1": "Is present",
    "given=0": "Is absent",
    "do=1": "Made present",
    "do=0": "Made absent",
    "given=?": "Mentioned",
}
_TERMS = r"(?:(?!do\()\w++(?:=[01?])?,?)*"
_CANONICAL_QUERY = re.compile(rf"(?P<ask>{_TERMS})(?:\|(?P<given>{_TERMS})(?:do\((?P<do>{_TERMS})\))?)?")


def format_query(text: str, roles: list[str]) -> str:
    """Return the canonical form of `text`, or `text` itself if it is invalid."""
    with suppress(InputError):
        return str(Query.parse(text, Network.parse(",".join(roles))))
    return text


def parse_terms(text: str, roles: list[str]) -> dict[str, str] | None:
    """Map each variable of `text` to a key of TERM_LABELS, or return None if the menus cannot express `text`."""
    if not (match := _CANONICAL_QUERY.fullmatch(format_query(text, roles))):
        return None
    terms = {
        role: f"{part}={value or 1}"
        for part, part_text in match.groupdict("").items()
        for role, value in re.findall(r"(\w+)=?([01?]?)", part_text)
    }
    return terms if terms.keys() <= set(roles) and set(terms.values()) <= TERM_LABELS.keys() else None


def format_terms(terms: Mapping[str, str]) -> str:
    asked, given, intervened = (
        ",".join(role + term.removeprefix(part) for role, term in terms.items() if term.startswith(part))
        for part in ("ask", "given", "do")
    )
    condition = ",".join(filter(None, [given, intervened and f"do({intervened})"]))
    event = asked if "," in asked else asked.removesuffix("=1")
    return f"{event}|{condition}" if condition else event
