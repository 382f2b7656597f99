"""The causal sampler of Davis & Rehder (2017) and its variants."""

from collections.abc import Sequence

import numpy as np

from ...experiment import Query
from ...experiment.causal.query import Terms
from ..common.jit import Floats
from .base import Model, Parameter
from .kernels import UNIFORM_START, compute_conditionals, compute_expected_visits
from .parameterized_network import World, encode_outcomes, get_state_index, match_states

MAX_CHAIN_LENGTH = 1_000_000
CHAIN_LENGTH = Parameter("chain_length", 2, 64, limits=(1, MAX_CHAIN_LENGTH), spacing="reciprocal")
START_BIAS = Parameter("start_bias", 0.001, 0.999, fixed=0.5, limits=(0, 1), spacing="logit")


class Sampler(Model):
    """The expected share of visits of a Metropolis-Hastings chain with `chain_length` states."""

    name = "sampler"
    parameters = (CHAIN_LENGTH, START_BIAS)
    poisson = False

    def joint(self, world: World, chain_length: Floats, start_bias: Floats) -> Floats:
        return self._compute_visits(world, world.intervened, chain_length, start_bias)

    def _compute_visits(self, world: World, held: Terms, chain_length: Floats, start_bias: Floats) -> Floats:
        """Return each state's share of the visits of a chain that changes only the variables outside `held`."""
        if not held:
            return compute_expected_visits(world.normative, *world.start_states, start_bias, chain_length, self.poisson)
        network, is_reachable = world.network, match_states(world.network, held)
        free_indices = [index for index, name in enumerate(network.variables) if name not in dict(held)]
        off, on = (get_state_index([state[index] for index in free_indices]) for state in network.prototypes)
        if not world.has_prototypes:
            off, on = UNIFORM_START
        shares = np.zeros_like(world.normative)
        shares[is_reachable] = compute_expected_visits(
            world.normative[is_reachable], off, on, start_bias, chain_length, self.poisson
        )
        return shares


class PoissonSampler(Sampler):
    """A sampler whose length is 2 + Poisson(`chain_length` - 2)."""

    name = "sampler-poisson"
    parameters = (
        Parameter("chain_length", 2, 64, limits=(2, MAX_CHAIN_LENGTH), spacing="reciprocal"),
        START_BIAS,
    )
    poisson = True


class ConditionalSampler(Sampler):
    """Holds a query's given variables fixed, and samples the rest."""

    name = "sampler-conditional"
    reads_joint_events = True

    def answers(self, world: World, queries: Sequence[Query], chain_length: Floats, start_bias: Floats) -> Floats:
        answers = np.empty((len(queries), len(chain_length)))
        for given in {query.given for query in queries}:
            rows = [row for row, query in enumerate(queries) if query.given == given]
            shares = self._compute_visits(world, given, chain_length, start_bias)
            answers[rows] = compute_conditionals(shares, encode_outcomes(world.network, tuple(queries))[rows])
        return answers
