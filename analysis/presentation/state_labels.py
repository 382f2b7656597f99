"""Labels for an axis of network states."""

import textwrap

import numpy as np

from ...experiment import Network
from ..common.jit import Floats, Ints

MAX_STATES = 16


def select_plotted_states(network: Network, weights: Floats) -> tuple[Ints, list[str], str]:
    """Return the indices of up to MAX_STATES states with the largest `weights`, their labels, and the axis label."""
    indices = np.sort(np.argsort(-weights, kind="stable")[:MAX_STATES])
    labels = ["".join(map(str, network.states[index])) for index in indices]
    subset = f": {len(indices)} of {len(weights)}" if len(indices) < len(weights) else ""
    return indices, labels, textwrap.fill(f"State ({', '.join(network.variables)}){subset}", 60)
