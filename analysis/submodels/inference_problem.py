"""A query on a parameterized network with variables yet to be observed, and the expected loss of an answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...experiment import InputError, Network, Query
from ...experiment.causal.graph_analysis import find_relevant_subnetwork
from ..common.jit import Floats
from ..models import World
from ..models.kernels import compute_normative_joint
from ..models.parameterized_network import build_network_arrays
from .losses import Loss

MAX_WEIGHED_VARIABLES = 22


@dataclass(frozen=True)
class InferenceProblem:
    """Arrays have an axis for the target, then one for each observed variable, then one for the setting."""

    world: World  # one setting of the whole network
    query: Query
    observable: Sequence[str]

    @cached_property
    def known(self) -> set[str]:
        return {*dict(self.query.given), *self.observable}

    @cached_property
    def relevant(self) -> Network:
        return find_relevant_subnetwork(self.world.network, [self.query.target], self.known)

    @cached_property
    def observed(self) -> list[str]:
        return [name for name in self.relevant.variables if name in self.observable]

    @cached_property
    def truth(self) -> tuple[Floats, Floats]:
        """The probability of each set of observations, and the full model's belief after it."""
        # What is screened off from the target still decides how often each observation is made.
        network = find_relevant_subnetwork(
            self.world.network, [self.query.target, *self.observed], dict(self.query.given)
        )
        if (size := len(network.variables)) > MAX_WEIGHED_VARIABLES:
            raise InputError(
                f"{size} variables bear on the target or on what is observed, and the limit is "
                f"{MAX_WEIGHED_VARIABLES}. Give values in the query instead of observing, or use a smaller network."
            )
        world = self.build_world(network)
        weights = self._compute_weights(
            network, compute_normative_joint(build_network_arrays(network), world.base, world.strength)
        )
        if not (total := weights.sum()):
            raise InputError(f"The condition of '{self.query}' never occurs with these parameters.")
        return weights.sum(axis=0) / total, _normalize_weights(weights)

    def build_world(self, network: Network, kept: np.ndarray | None = None) -> World:
        """Return the parameters of the subnetwork `network`, with a setting for each column of `kept` links.

        A known variable that has lost all of its causes gets one half. Its rate cannot change an exact answer, but
        a background of 0 would make its presence impossible.
        """
        part, kept = (
            self.world.select_subnetwork(network),
            np.ones((len(network.links), 1), bool) if kept is None else kept,
        )
        base = np.repeat(part.base, kept.shape[1], axis=1)
        for row, name in enumerate(network.variables):
            if name in self.known and name not in self.world.network.roots:
                into = np.array([link.effect == name for link in network.links], dtype=bool)
                base[row, ~kept[into].any(axis=0)] = 0.5
        return World(network, base, part.strength * kept)

    def evaluate_joint(self, network: Network, joint: Floats, loss: Loss) -> tuple[Floats, Floats]:
        """Return the expected loss and the mean answer for each column of a submodel's `joint`."""
        probabilities, true = self.truth
        believed = _normalize_weights(self._compute_weights(network, joint))
        # An observation that is never made costs nothing, even where its loss is infinite.
        losses = np.where(probabilities > 0, loss(true, believed), 0)
        over = tuple(range(len(self.observed)))
        return (probabilities * losses).sum(axis=over), (probabilities * believed[self.query.value]).sum(axis=over)

    def _compute_weights(self, network: Network, joint: Floats) -> Floats:
        """The joint within the query's condition. An observed variable that it lacks has an axis of length 1."""
        given, output_names = dict(self.query.given), [self.query.target, *self.observed]
        table = joint.reshape(*[2] * len(network.variables), -1)
        table = table[tuple(given.get(name, slice(None)) for name in network.variables)]
        axes = [name for name in network.variables if name not in given]
        kept = [axes.index(name) for name in output_names if name in axes]
        summed = np.einsum(table, [*range(len(axes) + 1)], [*kept, len(axes)])
        return summed.reshape(*(2 if name in axes else 1 for name in output_names), -1)


def _normalize_weights(weights: Floats) -> Floats:
    """Return 0.5 where the condition has probability 0, as every model does."""
    total = weights.sum(axis=0)
    return np.divide(weights, total, out=np.full(weights.shape, 0.5), where=total > 0)
