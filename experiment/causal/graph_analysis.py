"""Properties of a network's graph: conditional independences, symmetries and the standard queries."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import combinations, product

import networkx as nx

from .network import Network
from .query import Query


@lru_cache(maxsize=64)
def build_graph(network: Network) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(network.variables)
    graph.add_edges_from((cause, link.effect) for link in network.links for cause in link.causes)
    return graph


def is_d_separated(network: Network, first: str, second: str, given: Iterable[str] = ()) -> bool:
    return nx.is_d_separator(build_graph(network), {first}, {second}, set(given))


def find_relevant_subnetwork(network: Network, asked: Collection[str], known: Collection[str]) -> Network:
    """Return the subnetwork that determines the distribution of `asked`, given `known`.

    It omits d-separated variables, and unobserved variables with no descendant in `asked` or `known`.
    """
    graph, named = build_graph(network), {*asked, *known}
    ancestral = graph.subgraph(name for layer in nx.bfs_layers(graph.reverse(), list(named)) for name in layer)
    # Each conditional probability table is a factor over a variable and its parents. Known variables block paths.
    factor_graph = nx.Graph()
    factor_graph.add_edges_from(
        (("table", name), member) for name in ancestral for member in (name, *graph.pred[name]) if member not in known
    )
    reached = {node for layer in nx.bfs_layers(factor_graph, list(asked)) for node in layer}
    tables = {name for name in ancestral if ("table", name) in reached}
    links = [link for link in network.links if link.effect in tables]
    return network.select_subnetwork({*tables, *(cause for link in links for cause in link.causes)}, links)


def find_independences(network: Network) -> Iterator[tuple[str, str, list[str]]]:
    """Each unlinked pair that shares a neighbour, with a minimal set of variables that separates it."""
    graph = build_graph(network)
    skeleton = graph.to_undirected()
    for first, second in combinations(network.variables, 2):
        if not skeleton.has_edge(first, second) and set(skeleton[first]) & set(skeleton[second]):
            yield first, second, sorted(nx.find_minimal_d_separator(graph, first, second) or ())


def find_competing_causes(network: Network) -> Iterator[tuple[str, str, str]]:
    """Yield (cause, cause, effect) for each pair of generative single-cause links into one effect."""
    for effect in network.variables:
        links = [link for link in network.get_incoming_links(effect) if not link.inhibits and len(link.causes) == 1]
        for first, second in combinations(links, 2):
            yield first.causes[0], second.causes[0], effect


def find_symmetric_variables(network: Network) -> list[list[str]]:
    """Return the groups of variables within which any swap is an automorphism of `network`."""
    links = set(network.links)
    groups: list[list[str]] = []
    for name in network.variables:
        for group in groups:
            if {link.rename_variables({name: group[0], group[0]: name}) for link in links} == links:
                group.append(name)
                break
        else:
            groups.append([name])
    return groups


def group_equivalent_queries(network: Network, queries: Iterable[Query]) -> dict[Query, Query]:
    """Maps each query to the first of those that ask the same thing up to a symmetry of the network."""
    seen: dict[tuple[object, ...], list[tuple[Query, nx.DiGraph]]] = {}
    types: dict[Query, Query] = {}
    for query in sorted(set(queries)):
        graph = _build_labeled_graph(network, query)
        labels = sorted((network.depths[name], graph.nodes[name]["mark"]) for name in network.variables)
        candidates = seen.setdefault(tuple(labels), [])
        for first, other in candidates:
            if nx.vf2pp_is_isomorphic(graph, other, node_label="mark"):
                types[query] = first
                break
        else:
            candidates.append((query, graph))
            types[query] = query
    return types


def _build_labeled_graph(network: Network, query: Query) -> nx.DiGraph:
    usages = {"case" if query.is_membership else "asked": query.event, "given": query.given, "set": query.intervened}
    labels = {name: f"{usage} {value}" for usage, terms in usages.items() for name, value in terms}
    labels |= dict.fromkeys(query.mentioned, "mentioned")
    graph = nx.DiGraph()
    graph.add_nodes_from((name, {"mark": labels.get(name, "unknown")}) for name in network.variables)
    for link in network.links:
        graph.add_node(link, mark=link.arrow)
        graph.add_edges_from([*((cause, link) for cause in link.causes), (link, link.effect)])
    return graph


@lru_cache(maxsize=64)
def generate_standard_queries(network: Network) -> tuple[Query, ...]:
    queries = _generate_all_queries(network) if len(network.variables) <= 3 else _generate_diagnostic_queries(network)
    return tuple(sorted(set(queries)))


def _generate_all_queries(network: Network) -> Iterator[Query]:
    """Yield every conditional query with at least as many given variables as its target has parents."""
    for target in network.variables:
        others = [name for name in network.variables if name != target]
        for values in product((0, 1, None), repeat=len(others)):
            given = {name: value for name, value in zip(others, values, strict=True) if value is not None}
            if len(given) >= max(1, len(network.get_parents(target))):
                yield Query.of(network, target, given)


def _generate_diagnostic_queries(network: Network) -> Iterator[Query]:
    """Yield queries for each link in both directions, each of `independences`, and each case of explaining away."""
    for (cause, effect), value in product(build_graph(network).edges, (0, 1)):
        yield Query.of(network, effect, {cause: value})
        yield Query.of(network, cause, {effect: value})
    for (first, second, separator), value in product(find_independences(network), (0, 1)):
        yield Query.of(network, first, dict.fromkeys(separator, 1) | {second: value})
    for (first, second, effect), value in product(find_competing_causes(network), (0, 1)):
        yield Query.of(network, first, {effect: 1, second: value})
