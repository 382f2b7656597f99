"""Reduces interventions, joint events and membership queries to conditional probabilities of one joint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from ...experiment import InputError, Network, Query
from ...experiment.causal.query import Terms
from ..common.jit import Floats
from .base import DistributionModel, Model
from .parameterized_network import World

Evaluate = Callable[[World, Sequence[Query]], Floats]  # returns one row for each query


@dataclass(frozen=True)
class QueryGroup:
    """The queries that share one intervention, rewritten for the network from which it has cut the links."""

    intervened: Terms
    rows: list[int]  # each query's index in the original sequence
    queries: tuple[Query, ...]


def evaluate_queries(model: Model, world: World, queries: Sequence[Query], evaluate: Evaluate) -> Floats:
    """Call `evaluate` once for each intervention in `queries`, and return its rows in the order of `queries`."""
    if type(model).interpret_query is Model.interpret_query and all(query.is_simple for query in queries):
        return evaluate(world, queries)
    groups, membership_rows = reduce_queries(model, world.network, queries)
    if not model.reads_joint_events and type(model).answers is not Model.answers:
        evaluate = partial(_apply_chain_rule, evaluate)
    results = np.concatenate([evaluate(world.apply_intervention(group.intervened), group.queries) for group in groups])
    results = results[np.argsort([row for group in groups for row in group.rows])]
    for row in membership_rows:
        # Bayes' rule against an equally likely category, in which every combination of features is equally likely.
        results[row] /= results[row] + 0.5 ** len(queries[row].event)
    return results


def reduce_queries(model: Model, network: Network, queries: Sequence[Query]) -> tuple[list[QueryGroup], list[int]]:
    """Return `queries` as `model` interprets them, grouped by intervention, and the indices of membership queries."""
    queries = [model.interpret_query(network, query) for query in queries]
    groups, membership_rows = _group_by_intervention(network, tuple(queries))
    if isinstance(model, DistributionModel):
        for query in queries:
            if query.is_membership or (query.conjuncts and not model.reads_joint_events):
                raise InputError(
                    f"{model.name} gives distributions of probability ratings, and cannot answer {query}. "
                    "Use another model."
                )
    return groups, membership_rows


def _apply_chain_rule(evaluate: Evaluate, world: World, queries: Sequence[Query]) -> Floats:
    """Evaluate each joint event as the product of its terms' probabilities, each given the earlier terms."""
    factors = [
        replace(query, target=name, value=value, conjuncts=(), given=query.given + query.event[:index])
        for query in queries
        for index, (name, value) in enumerate(query.event)
    ]
    first_rows = np.cumsum([0, *(len(query.event) for query in queries[:-1])])
    return np.multiply.reduceat(evaluate(world, factors), first_rows)


@lru_cache(maxsize=256)
def _group_by_intervention(network: Network, queries: tuple[Query, ...]) -> tuple[list[QueryGroup], list[int]]:
    rows_by_intervention: dict[Terms, list[int]] = {}
    for row, query in enumerate(queries):
        rows_by_intervention.setdefault(query.intervened, []).append(row)
    # Once its incoming links are cut, setting a variable is equivalent to observing it.
    reduced = [replace(query.observe_interventions(network), is_membership=False) for query in queries]
    groups = [
        QueryGroup(intervened, rows, tuple(reduced[row] for row in rows))
        for intervened, rows in rows_by_intervention.items()
    ]
    return groups, [row for row, query in enumerate(queries) if query.is_membership]
