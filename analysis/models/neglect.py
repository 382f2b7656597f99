"""Alternative neglect: the submodel of Icard & Goodman (2015), as a model of ratings."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...experiment import Link, Network, Query
from ...experiment.causal.alternative_causes import DIRECTIONS, classify_direction, find_unmentioned_alternatives
from ..common.jit import Floats
from .base import Model, Parameter
from .parameterized_network import World, build_generic_world

WEIGHT_NAMES = {direction_name: f"neglect_{direction_name}" for direction_name in DIRECTIONS}


class Neglect(Model):
    """Mixes the normative answer with the answer without the alternative causes that the query does not mention."""

    name = "neglect"
    reads_joint_events = True
    parameters = tuple(Parameter(name, 0, 1, optional=True) for name in WEIGHT_NAMES.values())

    def answers(self, world: World, queries: Sequence[Query], **weights: Floats) -> Floats:
        answers = world.ask(world.normative, queries)
        for (direction_name, removed_links), rows in _group_by_submodel(world.network, tuple(queries)).items():
            neglectful = world.ask(world.disable_links(removed_links).normative, [queries[row] for row in rows])
            # A fitted weight is NaN where it was unidentifiable and fixed at 0.
            answers[rows] += np.nan_to_num(weights[WEIGHT_NAMES[direction_name]]) * (neglectful - answers[rows])
        return answers


def compute_answer_extremes(world: World, query: Query) -> tuple[Floats, Floats]:
    """Return the answers at neglect weights of 0 and of 1."""
    world, query = world.apply_intervention(query.intervened), query.observe_interventions(world.network)
    submodel = world.disable_links(find_unmentioned_alternatives(world.network, query))
    return world.ask(world.normative, [query])[0], world.ask(submodel.normative, [query])[0]


@lru_cache(maxsize=4096)
def get_neglect_sign(network: Network, query: Query) -> int:
    """Return the sign of the change that neglect makes to the answer. It is 0 if an effect is absent."""
    if not classify_direction(network, query):
        return 0
    full, neglectful = compute_answer_extremes(build_generic_world(network), query)
    return int(np.sign(round((neglectful - full).item(), 12)))


@lru_cache(maxsize=64)
def _group_by_submodel(network: Network, queries: tuple[Query, ...]) -> dict[tuple[str, frozenset[Link]], list[int]]:
    """Group the indices of the queries that neglect changes, by their direction and the removed links."""
    rows: dict[tuple[str, frozenset[Link]], list[int]] = {}
    for row, query in enumerate(queries):
        if (direction_name := classify_direction(network, query)) and get_neglect_sign(network, query):
            rows.setdefault((direction_name, find_unmentioned_alternatives(network, query)), []).append(row)
    return rows
