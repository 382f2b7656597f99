"""A rival to the sampler that has its bias toward the prototypes and no process."""

from ..common.jit import Floats
from .base import Model, Parameter
from .parameterized_network import World
from .samplers import START_BIAS


class PrototypeMixture(Model):
    """The normative joint mixed with the sampler's start distribution."""

    name = "prototype-mixture"
    parameters = (Parameter("prototype_weight", 0, 0.999, limits=(0, 1), spacing="logit"), START_BIAS)

    def joint(self, world: World, prototype_weight: Floats, start_bias: Floats) -> Floats:
        return (1 - prototype_weight) * world.normative + prototype_weight * world.get_start_distribution(start_bias)
