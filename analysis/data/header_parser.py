"""Parses queries and states in headings and cells, in full or in the restricted alphabet of a column name."""

import re
from dataclasses import dataclass
from functools import cache

from ...experiment import InputError, Network, Query
from .raw_table import RawTable, normalize_name, strip_otree_prefix

Terms = list[tuple[str, str]]  # variables, each with its value or ""
_QUERY = re.compile(r".*[|∣](?:.*=|\s*do\s*\().*|(p|pr|prob|member)\s*[(\[].*[)\]].*", re.IGNORECASE)
_GIVEN_WORD = re.compile(r"(\w+)\s*(?:=\s*\w+)?\s+given\s.+", re.IGNORECASE)
# Columns that describe an answer, such as its response time or display order.
_METADATA_HEADING = re.compile(r".*[\W_](rt|time|ms|order|do|first click|last click|page submit|click count)\W*", re.I)
_SINGLE_TERM = re.compile(r"(\w+)\s*=\s*[01]\s*\)?")
# What pandas, R and Qualtrics append to a repeated heading, or to a slider's.
_COUNTER = r"(?:[._]+\d+)?"


@dataclass(frozen=True)
class WideColumns:
    """The queries and state indices of a wide table, by column index."""

    queries: dict[int, str]
    states: dict[int, int]


def parse_header(table: RawTable, network: Network) -> WideColumns:
    queries, states, ambiguous = {}, {}, {}
    for column in range(len(table.header)):
        text = table.get_canonical_heading(column)
        if (metadata := _METADATA_HEADING.fullmatch(text)) and not _is_variable(metadata[1], network):
            continue
        terms = _parse_terms(text, network)
        try:
            if _QUERY.fullmatch(text) or _is_worded_query(text, network):
                queries[column] = parse_query(_strip_counter(text, table.header), network)
            elif _is_single_term(text, network):
                # An unquoted comma splits a heading, which leaves the header longer than the rows.
                if table.find_missing(len(table.header) - 1).all():
                    raise InputError(f"'{text}' is only part of a query or a state. Put quotes around the heading.")
                queries[column] = parse_query(text, network)
            elif len(terms) > 1 and "=" in text:
                states[column] = parse_state(text, network)
            elif len(terms) > 1 and terms[0][1] and not _has_query_marker(text, network):
                ambiguous[column] = terms
            elif len(terms) > 1 or (terms and column in table.mapped_columns):
                queries[column] = _format_query(terms, network)
        except InputError as error:
            raise InputError(f"{table.source}, header of column {column + 1}: {error}") from None
    # YA1_YB0_X1 is a state if such headings enumerate states. Otherwise it is R's spelling of YA=1|YB=0,X=1.
    orders = {tuple(name.lower() for name, _ in terms) for terms in ambiguous.values()}
    first_values = {terms[0][1] for terms in ambiguous.values()}
    if [len(order) for order in orders] == [len(network.variables)] and len(first_values) > 1:
        states |= {column: _compute_state_index(terms, network) for column, terms in ambiguous.items()}
    else:
        queries |= {column: _format_query(terms, network) for column, terms in ambiguous.items()}
    return WideColumns(queries, states or _find_digit_columns(table, network))


def parse_query(text: str, network: Network) -> str:
    """Return the canonical spelling of a query."""
    terms = [] if re.search(r"[=|]", text) else _parse_terms(text, network)
    return _format_query(terms, network) if len(terms) > 1 else str(Query.parse(text, network))


def parse_state(text: str, network: Network) -> int:
    """Return the index of a state that is written YA=1,YB=0,X=1, or 101 with a digit for each variable."""
    terms = _parse_terms(text, network)
    # A spreadsheet drops the leading zeros of 011.
    padded = text.zfill(len(network.variables)) if text.isdigit() else text
    if not terms and (digits := match_state_digits(padded, network)):
        return int(digits[1], 2)
    if sorted(network.find_variable(name) for name, value in terms if value) != sorted(network.variables):
        example = ",".join(f"{name}=1" for name in network.variables)
        raise InputError(
            f"Cannot read the state '{text}'. Give each variable once, as in {example}. If it is a code, map each "
            f"code onto its state, as in --columns {'_'.join(f'{name}1' for name in network.variables)}=CODE."
        )
    return _compute_state_index(terms, network)


def match_state_digits(text: str, network: Network) -> re.Match[str] | None:
    """Match a state in digits. It may have a prefix, as in R's X101 or in pennies_101."""
    return re.fullmatch(rf"\D*([01]{{{len(network.variables)}}})", text)


def is_query_or_state(text: str, network: Network) -> bool:
    """Whether `text` has the form of a query or a state. It may still fail to parse."""
    return bool(
        _QUERY.fullmatch(text)
        or _is_worded_query(text, network)
        or _parse_terms(text, network)
        or match_state_digits(text, network)
    )


def find_unread_headings(table: RawTable, network: Network) -> list[str]:
    """Return the headings that name a variable but no query or state, and so may have been meant as answers."""

    def has_variable(heading: str) -> bool:
        words = re.findall(r"[^\W_]+", strip_otree_prefix(heading))
        return any(_is_variable(name, network) for word in words for name in (word, re.sub(r"[01]$", "", word)))

    parsed = parse_header(table, network)
    used = {*parsed.queries, *parsed.states, *table.mapped_columns}
    return [
        heading
        for column, heading in enumerate(table.header)
        if column not in used and not _METADATA_HEADING.fullmatch(heading) and has_variable(heading)
    ]


def _find_digit_columns(table: RawTable, network: Network) -> dict[int, int]:
    """Find headings such as s000 to s111. A spreadsheet turns 000, 001 and 010 into 0, 1 and 10."""
    digits_by_prefix: dict[str, dict[int, str]] = {}
    for column in range(len(table.header)):
        text = normalize_name(table.get_canonical_heading(column))
        if re.fullmatch(r"\d+(\.\d+(e\+?\d\d?)?|e\+?\d\d?)", text):  # formatted as a number
            text = f"{float(text):.15g}"
        if match := re.fullmatch(r"(\D*)(\d+)", text):
            digits_by_prefix.setdefault(match[1], {})[column] = match[2]
    state_pattern = re.compile(f"[01]{{1,{len(network.variables)}}}")
    return {
        column: int(digits, 2)
        for group in digits_by_prefix.values()
        # Numbered questions have other digits too, or are few.
        if all(map(state_pattern.fullmatch, group.values())) and len(group) > min(len(network.states) / 2, 8)
        for column, digits in group.items()
    }


def _strip_counter(text: str, header: list[str]) -> str:
    # YA|X=0.5 is the sixth YA|X=0 only if the header has a first.
    match = re.fullmatch(r"(.*[01?)\]])(_\d+|\.\.\.\d+|(\.\d+))", text)
    return match[1] if match and (not match[3] or match[1] in header) else text


@cache
def _compile_patterns(network: Network) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return patterns for one term, and for a whole heading such as YA_given_X1_YB0 or R's P.YA.X.1.YB.0."""
    names = "|".join(sorted(map(re.escape, network.variables), key=len, reverse=True))
    gap, value = r"[\s,;&._]+", r"[\s=._]*([01])"
    first, later = rf"({names})(?:{value})?", rf"({names}){value}"
    heading = rf"(?:(?:p|pr|prob){gap})??{first}(?:{gap}given)?((?:{gap}{later})*){_COUNTER}[\s.]*"
    return re.compile(gap + later, re.IGNORECASE), re.compile(heading, re.IGNORECASE)


def _parse_terms(text: str, network: Network) -> Terms:
    term_pattern, heading_pattern = _compile_patterns(network)
    match = heading_pattern.fullmatch(text)
    return [(match[1], match[2] or ""), *term_pattern.findall(match[3])] if match else []


def _has_query_marker(text: str, network: Network) -> bool:
    """Whether the heading starts with P or contains `given`."""
    match = _compile_patterns(network)[1].fullmatch(text)
    return bool(match and (match.start(1) or "given" in text.lower()))


def _is_worded_query(text: str, network: Network) -> bool:
    match = _GIVEN_WORD.fullmatch(text)
    return bool(match and _is_variable(match[1], network))


def _is_single_term(text: str, network: Network) -> bool:
    match = _SINGLE_TERM.fullmatch(text)
    return bool(match and _is_variable(match[1], network) and len(network.variables) > 1)


def _format_query(terms: Terms, network: Network) -> str:
    target, *given = (f"{name}={value or 1}" for name, value in terms)
    return str(Query.parse(f"{target}|{','.join(given)}", network))


def _compute_state_index(terms: Terms, network: Network) -> int:
    values = {network.find_variable(name): value for name, value in terms}
    if len(values) < len(terms):
        raise InputError(f"The state {' '.join(map('='.join, terms))} names a variable twice.")
    return int("".join(values[name] for name in network.variables), 2)


def _is_variable(name: str, network: Network) -> bool:
    return name.lower() in map(str.lower, network.variables)
