"""The true answer to a query, by enumeration, in a noisy-OR network whose inhibitors act as noisy-AND-NOT."""

from collections.abc import Mapping
from functools import lru_cache
from math import prod

from .network import Link, Network, State
from .query import Query, Terms

# The base rate or background of each variable, and the strength of each link.
Probabilities = Mapping[str | Link, float]
_ProbabilityItems = tuple[tuple[str | Link, float], ...]


def compute_true_probability(network: Network, probabilities: Probabilities, query: Query) -> float | None:
    """Return the probability that `query` asks for, or None if its condition is impossible.

    `probabilities` needs an entry for every variable and link, and `query` is not a membership query.
    """
    return _compute_conditional(network, tuple(probabilities.items()), query)


def compute_joint(network: Network, probabilities: Probabilities, intervened: Terms = ()) -> Mapping[State, float]:
    """Return the probability of each of `network.states`, in that order, after setting the values `intervened`."""
    return _compute_joint(network, tuple(probabilities.items()), intervened)


@lru_cache(maxsize=4096)
def _compute_conditional(network: Network, items: _ProbabilityItems, query: Query) -> float | None:
    joint = _compute_joint(network, items, query.intervened)

    def sum_matching(terms: Terms) -> float:
        indexed = [(network.variables.index(name), value) for name, value in terms]
        return sum(p for state, p in joint.items() if all(state[index] == value for index, value in indexed))

    evidence = sum_matching(query.given)
    return sum_matching(query.given + query.event) / evidence if evidence else None


@lru_cache(maxsize=64)
def _compute_joint(network: Network, items: _ProbabilityItems, intervened: Terms) -> dict[State, float]:
    probabilities, set_values = dict(items), dict(intervened)
    incoming = {name: network.get_incoming_links(name) for name in network.variables}

    def compute_factor(name: str, values: Mapping[str, int]) -> float:
        if name in set_values:
            return float(values[name] == set_values[name])
        active = [link for link in incoming[name] if all(values[cause] for cause in link.causes)]
        unproduced = (1 - probabilities[name]) * prod(1 - probabilities[link] for link in active if not link.inhibits)
        present = (1 - unproduced) * prod(1 - probabilities[link] for link in active if link.inhibits)
        return present if values[name] else 1 - present

    assignments = {state: dict(zip(network.variables, state, strict=True)) for state in network.states}
    return {state: prod(compute_factor(name, values) for name in values) for state, values in assignments.items()}
