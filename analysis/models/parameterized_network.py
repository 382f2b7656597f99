"""A network with parameter values, which is the input of every model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ...experiment import Link, Network, Query
from ...experiment.causal.query import Terms
from ..common.jit import Floats, Ints
from . import kernels


@dataclass(frozen=True, eq=False)
class World:
    """A network at many parameter settings. The last axis of each array is the setting.

    Parameters
    ----------
    network : Network
        The causal network.
    base : numpy.ndarray
        Shape (variable, setting): the base rate of a root, and the background of any other variable.
    strength : numpy.ndarray
        Shape (link, setting).
    intervened : tuple of (str, int)
        The values that interventions have set. These variables have no incoming link, and a `base` of 0 or 1.
    """

    network: Network
    base: Floats
    strength: Floats
    intervened: Terms = ()

    @cached_property
    def normative(self) -> Floats:
        """The normative joint, with shape (state, setting)."""
        self.network.require_enumerable()
        return kernels.compute_normative_joint(build_network_arrays(self.network), self.base, self.strength)

    @property
    def states(self) -> Ints:
        """One row for each state, with a 0/1 column for each variable."""
        return _get_state_matrix(self.network)

    @property
    def prototypes(self) -> tuple[int, int]:
        """The row indices of the off and the on prototype, which violate some link unless `has_prototypes`.

        In both, the variables in `intervened` have their set values.
        """
        names, held = self.network.variables, dict(self.intervened)
        off, on = (get_state_index(list(map(held.get, names, state))) for state in self.network.prototypes)
        return off, on

    @property
    def has_prototypes(self) -> bool:
        """Whether some state satisfies every link."""
        return _has_prototypes(self.network)

    @property
    def start_states(self) -> tuple[int, int]:
        """The arguments `off` and `on` of the sampler's kernel: the prototypes, or `UNIFORM_START` without them."""
        return self.prototypes if self.has_prototypes else kernels.UNIFORM_START

    def get_start_distribution(self, start_bias: Floats) -> Floats:
        """Return the distribution of a chain's first state.

        Parameters
        ----------
        start_bias : numpy.ndarray
            The probability of the on prototype, with one entry per setting.

        Returns
        -------
        numpy.ndarray
            Shape (state, setting). Unless `has_prototypes`, it is uniform over the states that `intervened` allows.
        """
        shape = (len(self.network.states), len(start_bias))
        if not self.has_prototypes:
            allowed = match_states(self.network, self.intervened)
            return np.outer(allowed / allowed.sum(), np.ones(shape[1]))
        distribution = np.zeros(shape)
        np.add.at(distribution, list(self.prototypes), [1 - start_bias, start_bias])
        return distribution

    def select_subnetwork(self, network: Network) -> "World":
        """Restrict the values to the subnetwork `network`. A variable that loses its causes keeps its background."""
        variables = [self.network.variables.index(name) for name in network.variables]
        return World(network, self.base[variables], self.strength[list(map(self.network.links.index, network.links))])

    def disable_links(self, cut: Collection[Link]) -> "World":
        """Return a copy in which the links in `cut` have a strength of 0."""
        kept = np.array([link not in cut for link in self.network.links], dtype=bool)
        return replace(self, strength=self.strength * kept[:, None])

    def apply_intervention(self, values: Terms) -> "World":
        """Return a copy in which each variable in `values` has no incoming link, and certainly has its value."""
        if not values:
            return self
        world = self.select_subnetwork(_cut_incoming_links(self.network, values))
        for name, value in values:
            world.base[self.network.variables.index(name)] = value
        return replace(world, intervened=self.intervened + values)

    def ask(self, joint: Floats, queries: Sequence[Query]) -> Floats:
        """Compute the probability of each query under a joint.

        Parameters
        ----------
        joint : numpy.ndarray
            Shape (state, setting).
        queries : sequence of Query
            The queries to answer.

        Returns
        -------
        numpy.ndarray
            Shape (query, setting). A query whose condition has probability 0 is answered 0.5.

        Raises
        ------
        ValueError
            If a query has `do()` or `member()`. The queries that a model receives never do.
        """
        return kernels.compute_conditionals(
            np.ascontiguousarray(joint, dtype=float), encode_outcomes(self.network, tuple(queries))
        )


def build_generic_world(network: Network) -> World:
    """Return `network` at one setting, with values at which two opposite influences do not cancel."""
    base = [[0.47 if name in network.roots else 0.13] for name in network.variables]
    return World(network, np.array(base), np.linspace(0.53, 0.61, len(network.links))[:, None])


def get_state_index(state: Sequence[int]) -> int:
    """Return the row index of `state`, whose first variable is the most significant bit."""
    return sum(value << bit for bit, value in enumerate(reversed(state)))


@lru_cache(maxsize=256)
def _cut_incoming_links(network: Network, values: Terms) -> Network:
    """Cached, so that the result's own cached properties are computed once."""
    return network.cut_incoming_links(dict(values))


@lru_cache(maxsize=64)
def _has_prototypes(network: Network) -> bool:
    on = dict(zip(network.variables, network.prototypes[1], strict=True))
    return all((on[cause] != on[link.effect]) == link.inhibits for link in network.links for cause in link.causes)


@lru_cache(maxsize=64)
def _get_state_matrix(network: Network) -> Ints:
    return np.array(network.states, dtype=np.int64)


def match_states(network: Network, values: Sequence[tuple[str, int]]) -> np.ndarray:
    """Return a mask of the states that have all of `values`."""
    columns = [network.variables.index(name) for name, _ in values]
    return np.all(_get_state_matrix(network)[:, columns] == [value for _, value in values], axis=1)


@lru_cache(maxsize=256)
def encode_outcomes(network: Network, queries: tuple[Query, ...]) -> Ints:
    """Code each query and state: 0 if the condition is false, 1 if only it is true, 2 if the event is true too."""
    for query in queries:
        if query.intervened or query.is_membership:
            raise ValueError(f"The query {query} is not a conditional of the joint. Use BoundModel.predict_answers.")
    rows = [match_states(network, query.given) * (1 + match_states(network, query.event)) for query in queries]
    return np.array(rows, dtype=np.int64).reshape(len(queries), len(network.states))


@lru_cache(maxsize=64)
def build_network_arrays(network: Network) -> kernels.NetworkArrays:
    index_of = {name: index for index, name in enumerate(network.variables)}
    affected = [{index} for index in index_of.values()]
    for link in network.links:
        for cause in link.causes:
            affected[index_of[cause]].add(index_of[link.effect])
    arrays = (
        np.searchsorted([index_of[link.effect] for link in network.links], range(len(index_of) + 1)),
        np.cumsum([0, *(len(link.causes) for link in network.links)]),
        [index_of[cause] for link in network.links for cause in link.causes],
        [link.inhibits for link in network.links],
        np.cumsum([0, *map(len, affected)]),
        [variable for group in affected for variable in sorted(group)],
    )
    return kernels.NetworkArrays(*(np.array(array, dtype=np.int64) for array in arrays))
