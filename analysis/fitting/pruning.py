"""Rules that stop a local search which can no longer improve on another search for the same participant.

Each returns a mask of the searches that continue. Its last four arguments are those of `local_optimizer.Prune`. A
damped step understates how far the loss can still fall, so the predicted decrease is multiplied by a safety factor.
"""

import numpy as np

from ..common.jit import Floats, Ints
from .losses import ObservedData

SAFETY_FACTOR = 3
# The final searches follow ridges in short steps, so they get more iterations and a larger factor.
CANDIDATE_MIN_ITERATIONS, CANDIDATE_SAFETY_FACTOR = 3, 30
# These two are fractions of `ObservedData.get_loss_scale`.
CANDIDATE_MARGIN = 0.06  # a search this close to the best may win once the chain length is free
PROFILE_PRECISION = 0.002
SAME_MINIMUM_DISTANCE = 0.02


def prune_profile(
    observed: ObservedData,
    known_losses: Floats,
    participants: Ints,
    length_index: Ints,
    _iteration: int,
    _points: Floats,
    losses: Floats,
    decreases: Floats,
) -> np.ndarray:
    """Keep searches that may give the best fit, or lower the profile. `known_losses` is (participant, length)."""
    profile = known_losses.copy()
    np.minimum.at(profile, (participants, length_index), losses)
    lowest = profile.min(axis=1)[participants]
    bound, scale = losses - SAFETY_FACTOR * decreases, observed.get_loss_scale(lowest)
    can_lower_profile = (bound < profile[participants, length_index]) & (decreases > PROFILE_PRECISION * scale)
    return can_lower_profile | (bound < lowest + CANDIDATE_MARGIN * scale)


def prune_candidates(
    participants: Ints, is_eager: bool, iteration: int, _points: Floats, losses: Floats, decreases: Floats
) -> np.ndarray:
    """Keep searches that may overtake the participant's leading one. `is_eager` applies the usual factor at once."""
    lowest = np.full(participants.max() + 1, np.inf)
    if is_eager or iteration >= CANDIDATE_MIN_ITERATIONS:
        np.minimum.at(lowest, participants, losses)
    return losses - (SAFETY_FACTOR if is_eager else CANDIDATE_SAFETY_FACTOR) * decreases < lowest[participants]


def prune_restarts(
    best_points: Floats, best_losses: Floats, _iteration: int, points: Floats, losses: Floats, decreases: Floats
) -> np.ndarray:
    """Keep restarts that beat the best fit so far, or may do so in another local minimum."""
    is_distinct = np.abs(points - best_points).max(axis=1) > SAME_MINIMUM_DISTANCE
    return (losses < best_losses) | (is_distinct & (losses - SAFETY_FACTOR * decreases < best_losses))
