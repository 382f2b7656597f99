"""What the tasks share in scoring answers for the verdict: the reference sampler, and the strata of answers.

The reference sampler gives the direction in which the verdict looks. Its values affect only the test's power.
"""

import numpy as np
import pandas as pd

from ...experiment import Network
from ..common.jit import Floats, Ints
from ..models import Sampler, World

REFERENCE_CHAIN_LENGTH = 16
BASE_RATE, STRENGTH, BACKGROUND, PREVENTED_BACKGROUND = 0.5, 0.67, 0.2, 0.8
# A participant's beliefs may differ between the values of these columns.
STRATUM_COLUMNS = ("item", "instructed", "condition", "sheet")


def index_strata(answers: pd.DataFrame) -> Ints:
    """Number the sets of answers that have one participant, and one value in each of STRATUM_COLUMNS."""
    columns = ["participant", *(name for name in STRATUM_COLUMNS if name in answers)]
    return answers.groupby(columns, dropna=False, observed=True).ngroup().to_numpy().astype(np.int64)


def get_reference_parameters(network: Network) -> Floats:
    """Return the base rate or background of each variable, followed by the strength of each link."""

    def get_base(variable: str) -> float:
        if variable in network.roots:
            return BASE_RATE
        is_prevented = all(link.inhibits for link in network.get_incoming_links(variable))
        return PREVENTED_BACKGROUND if is_prevented else BACKGROUND

    return np.array([*map(get_base, network.variables), *[STRENGTH] * len(network.links)])


def build_world(network: Network, parameters: Floats) -> World:
    """`parameters` has a row for each setting, in the order of `get_reference_parameters`."""
    base, strength = np.split(parameters.T, [len(network.variables)])
    return World(network, np.ascontiguousarray(base), np.ascontiguousarray(strength))


def predict_reference_joint(world: World) -> Floats:
    """Return the reference sampler's joint, with shape (state, setting)."""
    ones = np.ones(world.base.shape[1])
    return Sampler().joint(world, REFERENCE_CHAIN_LENGTH * ones, ones / 2)
