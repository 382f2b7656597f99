"""Exact tree width, for small graphs. NetworkX has only upper bounds."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count

Graph = tuple[int, ...]  # each vertex's neighbours, as a bit mask


def compute_tree_width(cliques: Sequence[int]) -> int:
    """The width of the graph that joins the vertices in each bit mask. Families give a network's moral graph."""
    graph = [0] * max(cliques).bit_length()
    for clique in cliques:
        for vertex in _iter_vertices(clique):
            graph[vertex] |= clique ^ (1 << vertex)
    lower_bound = max(max(map(int.bit_count, cliques)) - 1, 0)
    return next(width for width in count(lower_bound) if _has_width_at_most(tuple(graph), width))


@lru_cache(maxsize=1 << 16)
def _has_width_at_most(graph: Graph, width: int) -> bool:
    """Whether the vertices can be eliminated in some order, each with at most `width` neighbours at its turn."""
    if len(graph) - graph.count(0) <= width + 1:
        return True
    choices = [vertex for vertex, neighbors in enumerate(graph) if 0 < neighbors.bit_count() <= width]
    for vertex in choices:
        if _is_almost_simplicial(graph, vertex):
            return _has_width_at_most(_remove_vertex(graph, vertex), width)
    return any(_has_width_at_most(_remove_vertex(graph, vertex), width) for vertex in choices)


def _is_almost_simplicial(graph: Graph, vertex: int) -> bool:
    """All of its neighbours but one are joined. Eliminating it then contracts an edge, which never adds width."""
    neighbors = graph[vertex]
    cliques = (neighbors ^ (1 << excluded) for excluded in _iter_vertices(neighbors))
    return neighbors.bit_count() <= 2 or any(all(c & ~graph[v] == 1 << v for v in _iter_vertices(c)) for c in cliques)


def _remove_vertex(graph: Graph, vertex: int) -> Graph:
    rest, neighbors = list(graph), graph[vertex]
    rest[vertex] = 0
    for other in _iter_vertices(neighbors):
        rest[other] = (rest[other] | neighbors) & ~(1 << vertex | 1 << other)
    return tuple(rest)


def _iter_vertices(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1
