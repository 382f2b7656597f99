"""The normative model: exact inference on the causal network."""

from ..common.jit import Floats
from .base import Model
from .parameterized_network import World


class Normative(Model):
    """The joint that the network's parameters imply."""

    name = "normative"

    def joint(self, world: World) -> Floats:
        return world.normative
