"""How well a fit predicts a new person: leave-one-person-out cross-validation, by importance sampling."""

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp

from ..common.jit import Floats
from . import kernels
from .posterior import load_array_stats
from .sampler import Target, Tuning, evaluate_log_likelihood

POPULATION_DRAW_COUNT = 400
PROPOSALS_PER_ESTIMATE = 12
PROPOSAL_DF = 5.0  # the tails are heavier than the posterior's, which bounds the importance weights
MAX_PARETO_K = 0.7


def run_cross_validation(target: Target, tuning: Tuning, population: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """Return each person's `elpd`, the log probability of their answers given everyone else's, and `pareto_k`.

    `population` holds posterior draws, with shape (2, draw, dimension). A person's likelihood given one draw is a
    Monte Carlo estimate. One estimate gives the draw's leave-one-out weight and an independent one is averaged with
    that weight, since using one for both would bias the result downward by its relative variance.
    """
    estimates = np.array([_estimate_marginals(target, tuning, draw, rng) for draw in population.swapaxes(0, 1)])
    first, second = estimates.transpose(1, 2, 0)
    stats = load_array_stats()
    # `psislw` takes log-likelihoods, and returns the smoothed and normalized log weights of their reciprocals.
    halves = [logsumexp(stats.psislw(one)[0] + other, axis=1) for one, other in ((first, second), (second, first))]
    pareto_k = stats.psislw(np.logaddexp(first, second))[1]
    return pd.DataFrame({"elpd": logsumexp(halves, axis=0) - np.log(2), "pareto_k": pareto_k})  # pyright: ignore


def _estimate_marginals(target: Target, tuning: Tuning, population: Floats, rng: np.random.Generator) -> Floats:
    """Return two independent estimates of each person's log-likelihood given `population`, with shape (2, person)."""
    copy_count, is_active = 2 * PROPOSALS_PER_ESTIMATE, target.is_active
    population = population[:, None].repeat(copy_count, axis=1)
    factor, center = kernels.condition_on_population(tuning.precision, tuning.shift, population)
    residuals = rng.standard_t(PROPOSAL_DF, center.shape) * is_active[:, None]
    deviates = kernels.color_residuals(factor, center, residuals)
    # The density of the Student t's, without the constant that `compute_log_weights` also omits.
    half_df = PROPOSAL_DF / 2
    log_proposal = is_active.sum(axis=0) * (gammaln(half_df + 0.5) - gammaln(half_df) - 0.5 * np.log(half_df))
    log_proposal = log_proposal - (half_df + 0.5) * np.log1p(residuals**2 / PROPOSAL_DF).sum(axis=0)
    log_weights = kernels.compute_log_weights(deviates, factor, population, is_active) - log_proposal
    log_weights += evaluate_log_likelihood(target, deviates)
    return np.logaddexp.reduce(log_weights.reshape(2, PROPOSALS_PER_ESTIMATE, -1), axis=1) - np.log(copy_count / 2)
