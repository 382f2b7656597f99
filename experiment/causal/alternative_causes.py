"""Classifies a query as prediction or diagnosis, and finds the alternative causes that it omits."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import networkx as nx

from .graph_analysis import build_graph
from .network import Link, Network
from .query import Query

PREDICTION, DIAGNOSIS = DIRECTIONS = ("prediction", "diagnosis")


@lru_cache(maxsize=4096)
def classify_direction(network: Network, query: Query) -> str | None:
    """Diagnosis if the reasoning runs from an effect back to a cause; else prediction if a cause is given.

    A joint event has no direction. An intervention is evidence in the network from which it has cut the links.
    """
    if query.conjuncts:
        return None
    network, query = _apply_interventions(network, query)
    graph, given = build_graph(network), dict(query.given).keys()
    if given & nx.descendants(graph, query.target) or _find_common_causes(network, query):
        return DIAGNOSIS
    return PREDICTION if given & nx.ancestors(graph, query.target) else None


@lru_cache(maxsize=4096)
def find_unmentioned_alternatives(network: Network, query: Query) -> frozenset[Link]:
    """The links by which causes outside the query produce what a cause inside it produces too.

    Inside are the variables that it names, and those on the way from one of them to another.
    A preventer is no alternative cause, nor is a variable that acts only together with one inside.
    """
    network, query = _apply_interventions(network, query)
    graph, endpoints = build_graph(network), query.named | _find_common_causes(network, query)
    inside = endpoints | (
        _collect_relatives(nx.ancestors, graph, endpoints) & _collect_relatives(nx.descendants, graph, endpoints)
    )
    producing = [link for link in network.links if not link.inhibits and link.effect in inside]
    explained = {link.effect for link in producing if inside.intersection(link.causes)}
    return frozenset(link for link in producing if link.effect in explained and inside.isdisjoint(link.causes))


def _apply_interventions(network: Network, query: Query) -> tuple[Network, Query]:
    return network.cut_incoming_links(dict(query.intervened)), query.observe_interventions(network)


def _find_common_causes(network: Network, query: Query) -> set[str]:
    """Return the unobserved ancestors that the target shares with a given variable on no directed path with it."""
    graph, given = build_graph(network), dict(query.given).keys()
    unrelated = given - nx.ancestors(graph, query.target) - nx.descendants(graph, query.target)
    open_paths = nx.restricted_view(graph, [], list(graph.out_edges(given)))
    return nx.ancestors(open_paths, query.target) & _collect_relatives(nx.ancestors, open_paths, unrelated)


def _collect_relatives(get_relatives: Callable[..., set[str]], graph: nx.Graph, names: Iterable[str]) -> set[str]:
    return {relative for name in names for relative in get_relatives(graph, name)}
