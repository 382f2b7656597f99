"""Beta-Q: the normative joint with an associative bias.

The idea is from Rehder (2018). The formula is pennylab's own and may differ from the published one.
"""

import numpy as np

from ..common.jit import Floats
from .base import Model, Parameter
from .parameterized_network import World


class BetaQ(Model):
    """Weights each state by `exp(agreement * agreeing_pair_count / 2)`.

    Two variables agree if both have their values in the same prototype.
    """

    name = "beta-q"
    parameters = (Parameter("agreement", 0, 4, limits=(-10, 10)),)

    def joint(self, world: World, agreement: Floats) -> Floats:
        on_count = (world.states == world.network.prototypes[1]).sum(axis=1)
        # The number of pairs is constant, so subtracting disagreeing pairs differs only by the normalization.
        disagreeing_pair_count = on_count * (len(world.network.variables) - on_count)
        weights = world.normative * np.exp(-np.outer(disagreeing_pair_count, agreement) / 2)
        return weights / weights.sum(axis=0)
