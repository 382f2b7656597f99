"""Normative inference on a network with one additional hidden variable that disables every link."""

from ..common.jit import Floats
from .base import Model, Parameter
from .parameterized_network import World


class SharedDisabler(Model):
    """With probability `disabler_rate` no link operates, and each effect has only its background."""

    name = "shared-disabler"
    parameters = (Parameter("disabler_rate", 0, 0.999, limits=(0, 1), spacing="logit"),)

    def joint(self, world: World, disabler_rate: Floats) -> Floats:
        disabled = world.disable_links(world.network.links).normative
        return (1 - disabler_rate) * world.normative + disabler_rate * disabled
