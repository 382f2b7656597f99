"""Delta P, causal power and causal support of a 2 x 2 table."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, logsumexp

from ....experiment import InputError
from ....experiment.steps.contingency import DIRECTIONS, PREVENTIVE
from ....experiment.steps.contingency.counts import Counts


class CausalStrength(NamedTuple):
    """The result of `compute_causal_strength`."""

    delta_p: float
    causal_power: float
    causal_support: float


@lru_cache(maxsize=4096)
def compute_causal_strength(
    effect_with_cause: int,
    cause_count: int,
    effect_without_cause: int,
    no_cause_count: int,
    direction: str | None = None,
) -> CausalStrength:
    """Compute three measures of a link from a 2 x 2 table.

    Parameters
    ----------
    effect_with_cause, cause_count : int
        The cases with the cause that have the effect, and all cases with the cause.
    effect_without_cause, no_cause_count : int
        The same for the cases without the cause.
    direction : {"generative", "preventive"}, optional
        The kind of link. By default, preventive if delta P is negative.

    Returns
    -------
    CausalStrength
        `delta_p` is P(effect | cause) - P(effect | no cause). `causal_power` is that of Cheng (1997): NaN at a ceiling
        (for a preventive link, a floor), and 0 if delta P has the other sign. `causal_support` is the natural log of
        the Bayes factor for the link, with uniform priors (Griffiths & Tenenbaum, 2005).

    Raises
    ------
    InputError
        If a count is out of range, or `direction` is unknown.
    """
    Counts(effect_with_cause, cause_count, effect_without_cause, no_cause_count).validate_ranges()
    if direction not in (None, *DIRECTIONS):
        raise InputError(f"direction must be generative or preventive, got '{direction}'.")
    delta_p = effect_with_cause / cause_count - effect_without_cause / no_cause_count
    is_preventive = direction == PREVENTIVE if direction else delta_p < 0
    if is_preventive:  # Preventing an effect is generating its absence.
        effect_with_cause, effect_without_cause = cause_count - effect_with_cause, no_cause_count - effect_without_cause
    absent_rate = 1 - effect_without_cause / no_cause_count
    power = max(0.0, -delta_p if is_preventive else delta_p) / absent_rate if absent_rate else math.nan
    support = _compute_support(effect_with_cause, cause_count, effect_without_cause, no_cause_count)
    return CausalStrength(delta_p, power, support)


def _compute_support(with_cause: int, cause_count: int, without_cause: int, no_cause_count: int) -> float:
    """The exact log Bayes factor for a generative noisy-OR link.

    Given the background b, P(effect | cause) is uniform on [b, 1]. Its integral is an incomplete beta function, which
    is a binomial sum in b, so that each term's integral over b is a beta function.
    """
    total, effect_count, terms = cause_count + no_cause_count, with_cause + without_cause, np.arange(with_cause + 1)
    log_binomials = -math.log(cause_count + 2) - betaln(terms + 1, cause_count + 2 - terms)
    log_terms = log_binomials + betaln(without_cause + terms + 1, total - without_cause - terms + 1)
    with_link = betaln(with_cause + 1, cause_count - with_cause + 1) + logsumexp(log_terms)
    return float(with_link - betaln(effect_count + 1, total - effect_count + 1))
