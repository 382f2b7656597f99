"""Pairs of queries that ask about one event in two situations. Their notation is `A|E=1,B=0 vs A|E=1,B=1`."""

from dataclasses import replace
from functools import lru_cache

from ...causal.graph_analysis import generate_standard_queries
from ...causal.network import VERSUS, Network
from ...causal.query import Query
from ...errors import InputError

FIRST, EQUAL, SECOND = OPTIONS = ("first", "equal", "second")
Pair = tuple[Query, Query]


@lru_cache(maxsize=4096)
def parse_pair(text: str, network: Network) -> Pair:
    """Raise InputError unless `text` has two different queries about the same event."""
    parts = VERSUS.split(text)
    if len(parts) != 2:
        raise InputError(f"A pair needs two queries with 'vs' between them, as in 'A|B=0 vs A|B=1', got '{text}'.")
    first, second = (Query.parse(part, network) for part in parts)
    if first.is_membership or second.is_membership:
        raise InputError(f"A pair cannot have a member() query, got '{text}'.")
    if first.event != second.event:
        raise InputError(f"Both queries of a pair must ask about the same event, before the bar, got '{text}'.")
    if first.without_mentions == second.without_mentions:
        raise InputError(f"The two situations of a pair must differ in a known value, got '{text}'.")
    return first, second


def format_pair(pair: Pair) -> str:
    return f"{pair[0]} vs {pair[1]}"


@lru_cache(maxsize=64)
def generate_standard_pairs(network: Network) -> tuple[Pair, ...]:
    """Return each two standard queries that differ in one given value, which is 1 in the first."""
    queries = generate_standard_queries(network)
    candidates = (
        (query, replace(query, given=tuple((other, 0 if other == name else held) for other, held in query.given)))
        for query in queries
        for name, value in query.given
        if value
    )
    return tuple(pair for pair in candidates if pair[1] in queries)
