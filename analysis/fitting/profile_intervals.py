"""Profile intervals for chain length, interpolated on the optimiser's grid of lengths."""

import numpy as np

from ..common.jit import Floats

CONFIDENCE = 0.95


def compute_profile_interval(
    grid_lengths: Floats, profile: Floats, estimate: Floats, loss: Floats, allowance: Floats
) -> tuple[Floats, Floats]:
    """The shortest and longest chains whose loss is within `allowance` of the best fit's.

    Between grid lengths, the root of the excess loss is taken as linear in 1/L, as it is for a quadratic loss.
    """
    participants = np.arange(len(loss))
    with np.errstate(divide="ignore", invalid="ignore"):
        inverse_lengths = np.vstack([np.repeat(1 / grid_lengths[:, None], len(loss), axis=1), 1 / estimate])
        excess = np.sqrt(np.maximum(np.vstack([profile, loss]) - loss, 0) / allowance)
        order = np.argsort(inverse_lengths, axis=0, kind="stable")
        inverse_lengths, excess = inverse_lengths[order, participants], excess[order, participants]

        def find_first_crossing(inverse_lengths: Floats, excess: Floats) -> Floats:
            inner = np.argmax(excess <= 1, axis=0)
            outer = np.maximum(inner - 1, 0)
            near, far = excess[inner, participants], excess[outer, participants]
            # Where the outer loss is infinite, there is nothing to interpolate, so the end is the outer length.
            fraction = np.where(np.isfinite(far) & (far > 1), (1 - near) / (far - near), 1)
            end = 1 / (
                inverse_lengths[inner, participants]
                + fraction * (inverse_lengths[outer, participants] - inverse_lengths[inner, participants])
            )
            return np.where(near <= 1, end, np.nan)

        return (
            np.minimum(find_first_crossing(inverse_lengths[::-1], excess[::-1]), estimate),
            np.maximum(find_first_crossing(inverse_lengths, excess), estimate),
        )
