"""Probability queries and their notation.

`A|E=1,B=0` is a conditional probability, and `A|E=1,B=?` mentions B without giving its value. `A|E=1,do(B=0)` has an
intervention, `A=1,B=0|E=1` is a joint event, and `member(A=1,B=0)` asks how well a case fits the network's category.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ..errors import InputError
from .network import NAME, Network

MAX_QUERY_LENGTH = 10_000
_WRAPPED = re.compile(r"(?:p|pr|prob)?\s*[(\[](.*)[)\]]", re.IGNORECASE | re.DOTALL)
_MEMBERSHIP = re.compile(r"member ?\((.*)\)", re.IGNORECASE)
_INTERVENTION = re.compile(r"\bdo ?[(\[]([^()\[\]]*)[)\]]", re.IGNORECASE)
_INTERVENTION_MARKER = "()"  # replaces each do(...) while the condition is split into terms
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_GIVEN = re.compile(r"[|∣]|\sgiven\s", re.IGNORECASE)
_TERM_SEPARATOR = re.compile(r"[,;&∧]|\sand\s|(?:(?<=[=\s][01?])|(?<=\(\)))\s+(?!and\s)(?=\w|\(\))", re.IGNORECASE)
_VALUES = {"1": "1", "true": "1", "present": "1", "0": "0", "false": "0", "absent": "0", "?": "?", "unknown": "?"}
_TERM = re.compile(rf"\s*(?:([¬~!]\s*|not\s+)({NAME.pattern})|({NAME.pattern})(?:\s*==?\s*(\w+|\?))?)\s*", re.I)

Terms = tuple[tuple[str, int], ...]  # (variable, value) pairs


@dataclass(frozen=True, order=True)
class Query:
    """The probability that `target` has `value`, given the values of some other variables.

    Derive one query from another only with `dataclasses.replace`, so that no field is dropped.

    Attributes
    ----------
    target, value
        The event, or the first term of a joint event.
    given
        The observed values.
    mentioned
        Variables that are stated to be unknown, which does not change the true probability.
    conjuncts
        The further terms of a joint event.
    intervened
        The values that interventions set.
    is_membership
        If true, the query asks for the probability that a case that shows the event belongs to the category that the
        network describes, and not to one in which all states are equally likely.
    """

    target: str
    given: Terms = ()
    value: int = 1
    mentioned: tuple[str, ...] = ()
    conjuncts: Terms = ()
    intervened: Terms = ()
    is_membership: bool = False

    @staticmethod
    def of(
        network: Network, target: str, given: Mapping[str, int], value: int = 1, mentioned: Iterable[str] = ()
    ) -> "Query":
        """Build a query about one variable, in canonical form."""
        return Query(target, _sort_condition(network, given), value, tuple(sorted(mentioned)))

    @staticmethod
    def parse(text: str, network: Network) -> "Query":
        """Parse `text` into canonical form, or raise `InputError`."""
        if len(text) > MAX_QUERY_LENGTH:
            raise InputError(f"The query '{text[:20]}…' has {len(text)} characters. The limit is {MAX_QUERY_LENGTH}.")
        # Collapsing whitespace keeps the patterns linear.
        normalized = " ".join(text.translate(_FULL_WIDTH).split())
        membership = _MEMBERSHIP.fullmatch(normalized)
        wrapped = membership or _WRAPPED.fullmatch(normalized)
        event_text, condition, *_ = *_GIVEN.split(wrapped[1] if wrapped else normalized, maxsplit=1), ""
        if _INTERVENTION.search(event_text):
            raise InputError(f"In the query '{text}', do() belongs after the bar, as in 'A|do(B=0)'.")
        if membership and condition.strip():
            raise InputError(f"In the query '{text}', member() takes only a case, as in 'member(A=1,B=0)'.")
        event = _parse_terms(event_text, text, network)
        intervened = [term for part in _INTERVENTION.findall(condition) for term in _parse_terms(part, text, network)]
        observed = _parse_terms(condition, text, network, skip_interventions=True) if condition.strip() else []
        _validate_terms(text, event, intervened, observed)
        given = {name: int(value) for name, value in observed if value != "?"}
        (target, value), *conjuncts = sorted(event, key=lambda term: network.variables.index(term[0]))
        return replace(
            Query.of(network, target, given, int(value), dict(observed).keys() - given.keys()),
            conjuncts=tuple((name, int(value)) for name, value in conjuncts),
            intervened=_sort_condition(network, {name: int(value) for name, value in intervened}),
            is_membership=bool(membership),
        )

    @property
    def event(self) -> Terms:
        """Every term of the event."""
        return ((self.target, self.value), *self.conjuncts)

    @property
    def is_simple(self) -> bool:
        """Whether it asks for the probability of one variable's value, given only observations."""
        return not (self.conjuncts or self.intervened or self.is_membership)

    @property
    def named(self) -> set[str]:
        return {*dict(self.event), *dict(self.given), *dict(self.intervened), *self.mentioned}

    @property
    def without_mentions(self) -> "Query":
        return replace(self, mentioned=())

    def observe_interventions(self, network: Network) -> "Query":
        """Return the query in which each intervention is replaced by an observation of the same value."""
        return replace(self, given=_sort_condition(network, dict(self.given + self.intervened)), intervened=())

    def __str__(self) -> str:
        if self.is_membership:
            return f"member({_format_terms(self.event)})"
        event = self.target if self.value and not self.conjuncts else _format_terms(self.event)
        observed = _format_terms((*self.given, *((name, "?") for name in self.mentioned)))
        intervention = f"do({_format_terms(self.intervened)})" if self.intervened else ""
        condition = ",".join(filter(None, [observed, intervention]))
        return f"{event}|{condition}" if condition else event


def has_condition(text: str) -> bool:
    """Whether the query `text` contains `|` or `given`."""
    return bool(_GIVEN.search(text.translate(_FULL_WIDTH)))


def is_membership_query(text: str) -> bool:
    """Whether the query `text` has the form `member(...)`."""
    return bool(_MEMBERSHIP.fullmatch(" ".join(text.translate(_FULL_WIDTH).split())))


def _sort_condition(network: Network, values: Mapping[str, int]) -> Terms:
    """Sort by descending depth, then by name."""
    return tuple(sorted(values.items(), key=lambda term: (-network.depths[term[0]], term[0])))


def _format_terms(terms: Iterable[tuple[str, object]]) -> str:
    return ",".join(f"{name}={value}" for name, value in terms)


def _parse_terms(text: str, query: str, network: Network, *, skip_interventions: bool = False) -> list[tuple[str, str]]:
    """Parse a list of terms into (variable, value) pairs, in which the value is "0", "1" or "?"."""
    if skip_interventions and _INTERVENTION_MARKER not in text:
        parts = _TERM_SEPARATOR.split(_INTERVENTION.sub(_INTERVENTION_MARKER, text))
        parts = [part for part in parts if part.strip() != _INTERVENTION_MARKER]
    else:
        parts = _TERM_SEPARATOR.split(text)
    terms = [_parse_term(part, query, network) for part in parts]
    for name, value in terms:
        # In P(A | E, ¬B) a bare name means 1. Next to a term such as E=1, it is ambiguous.
        if value is None and "=" in text:
            raise InputError(f"In the query '{query}', {name} needs a value: {name}=1 or {name}=0.")
    return [(name, value or "1") for name, value in terms]


def _parse_term(term: str, query: str, network: Network) -> tuple[str, str | None]:
    match = _TERM.fullmatch(term)
    if not match or (match[4] and match[4].lower() not in _VALUES):
        example = "A|E=1,do(B=0)" if re.search(r"\bdo\b", term, re.IGNORECASE) else "A|E=1,B=0"
        raise InputError(f"Cannot read the query '{query}'. Write it like '{example}', with values 0 or 1.")
    try:
        return network.find_variable(match[2] or match[3]), "0" if match[1] else _VALUES.get((match[4] or "").lower())
    except InputError as error:
        raise InputError(f"In the query '{query}': {error}") from None


def _validate_terms(
    query: str, event: list[tuple[str, str]], intervened: list[tuple[str, str]], observed: list[tuple[str, str]]
) -> None:
    for terms, usage in ((event, "is asked about"), (intervened, "is set by do()")):
        for name, value in terms:
            if value == "?":
                raise InputError(f"In the query '{query}', {name} {usage}, so it cannot take '=?'.")
    seen_names = set()
    for name, _ in (*event, *intervened, *observed):
        if name in seen_names:
            raise InputError(f"The query '{query}' names {name} twice.")
        seen_names.add(name)
