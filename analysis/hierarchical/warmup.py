"""Adapts the sampler's proposals in windows of growing length. The draws of these windows are discarded."""

import numpy as np

from ..common.jit import Floats
from ..common.plotting import select_evenly
from .sampler import FLOW_COUNT, IMPOSSIBLE, Chains, Target, Tuning, advance_chains, evaluate_log_likelihood

WINDOW_LENGTHS = (60, 60, 120, 240, 360, 160)  # in iterations
WARMUP_ITERATIONS = sum(WINDOW_LENGTHS)
RECORDS_PER_WINDOW = 60
ADAPTATION_RATE = 0.1
GRADIENT_BATCH_COUNT, GRADIENT_BATCH_SIZE = 8, 4  # the draws at which gradients are estimated
DIFFERENCE_STEP = 1e-4
HALF_NEED_RATIO = 10  # a move's need is 0.5 where the posterior variance is this multiple of a Gibbs step's
# A move with a need of 1 has BASE_MOVE_RATE at a step of one posterior SD. Beyond MAX_MOVE_RATE, it would recur before
# the residuals have changed.
MIN_MOVE_RATE, BASE_MOVE_RATE, MAX_MOVE_RATE = 0.02, 0.2, 0.5
MIN_INFORMATION = 0.8  # relative to the population's precision; omitting less than this keeps the proposals wide


def create_tuning(target: Target) -> Tuning:
    """Return the proposals of the first window, which use no surrogate."""
    dimension_count, person_count = target.is_active.shape
    direction_count = 2 * dimension_count
    needs = np.repeat([1.0, 0.0], [direction_count, FLOW_COUNT])
    return Tuning(
        precision=np.zeros((dimension_count, dimension_count, person_count)),
        shift=np.zeros((dimension_count, person_count)),
        person_steps=np.full(person_count, 0.5),
        directions=np.eye(direction_count).reshape(-1, 2, dimension_count) / np.sqrt(person_count),
        flows=np.zeros((FLOW_COUNT, 2, dimension_count)),
        move_steps=np.full(direction_count + FLOW_COUNT, 0.5),
        move_needs=needs,
        move_rates=needs * BASE_MOVE_RATE,
    )


def list_windows() -> range:
    return range(len(WINDOW_LENGTHS))


def run_window(target: Target, tuning: Tuning, chains: Chains, window: int) -> None:
    """Advance `chains` through one of `list_windows`, and adapt `tuning` to the draws of all of them, in place."""
    length = WINDOW_LENGTHS[window]
    if window == list_windows()[-1]:
        adapt_steps(target, tuning, chains)
        return
    deviates, populations = [], []
    for _ in range(RECORDS_PER_WINDOW):
        advance_chains(target, tuning, chains, length // RECORDS_PER_WINDOW, adaptation_rate=ADAPTATION_RATE)
        deviates.append(chains.deviates.copy())
        populations.append(chains.population.copy())
    if window:  # In the first window, the chains are still leaving their start.
        fit_proposals(target, tuning, np.concatenate(populations, axis=1), np.concatenate(deviates, axis=1))


def adapt_steps(target: Target, tuning: Tuning, chains: Chains) -> None:
    """Advance `chains` through the last window, which adapts only the step sizes and the rates of the moves."""
    advance_chains(target, tuning, chains, WINDOW_LENGTHS[-1], adaptation_rate=ADAPTATION_RATE / 2)
    _choose_move_rates(tuning)


def fit_proposals(target: Target, tuning: Tuning, population: Floats, deviates: Floats) -> None:
    """Fit the surrogates, directions and flows of `tuning` to draws, in place.

    `population` has shape (2, draw, dimension), and `deviates` has shape (dimension, draw, person).
    """
    _fit_surrogates(tuning, target.is_active.T, deviates.T, population)
    coordinates = _choose_directions(tuning, target.is_active.sum(axis=1), population)
    selected = deviates[:, select_evenly(deviates.shape[1], GRADIENT_BATCH_COUNT * GRADIENT_BATCH_SIZE)]
    batches = np.array_split(selected.astype(float), GRADIENT_BATCH_COUNT, axis=1)
    gradients = np.concatenate([_estimate_gradients(target, batch) for batch in batches], axis=1)
    tuning.flows = _fit_flows(target.priors, population, selected.T, gradients.T, coordinates[-FLOW_COUNT:])
    _choose_move_rates(tuning)


def _estimate_gradients(target: Target, deviates: Floats) -> Floats:
    """Return the forward differences of each person's log-likelihood, shaped like `deviates`."""
    steps = DIFFERENCE_STEP * np.eye(len(deviates) + 1, len(deviates))[..., None, None]  # the last is 0
    values = np.array([evaluate_log_likelihood(target, deviates + step) for step in steps])
    return (values[:-1] - values[-1]) / DIFFERENCE_STEP * (values.min(axis=0) > IMPOSSIBLE)


def _fit_surrogates(tuning: Tuning, is_active: Floats, deviates: Floats, population: Floats) -> None:
    """Fit each person's Gaussian surrogate likelihood by matching moments, as in expectation propagation.

    `deviates` has shape (person, draw, dimension), and `population` has shape (2, draw, dimension). The deviates and
    the population are taken to be jointly normal, and the part that the population mean explains is removed.
    """
    mean, sd = population
    typical_sd = np.sqrt(np.mean(sd**2, axis=0))
    identity = np.eye(len(typical_sd))
    # In units of `typical_sd`, the population's precision is the identity.
    standardized, mean = deviates / typical_sd, mean / typical_sd
    person_mean, population_mean = standardized.mean(axis=1), mean.mean(axis=0)
    standardized, mean = standardized - person_mean[:, None], mean - population_mean
    pairs = is_active[:, :, None] * is_active[:, None]
    scales = np.outer(typical_sd, typical_sd)
    precision = tuning.precision.T * scales
    for _ in range(3):
        residuals = standardized - mean @ np.linalg.inv(precision + identity)
        covariance = residuals.mT @ residuals / len(mean) * pairs + identity * (1 - pairs + 1e-6)
        variances, axes = np.linalg.eigh(covariance)
        information = 1 / variances - 1
        information[information < MIN_INFORMATION] = 0
        precision = (axes * information[:, None]) @ axes.mT * pairs
    shift = (precision @ person_mean[..., None])[..., 0] + (person_mean - population_mean) * is_active
    tuning.precision = np.ascontiguousarray((precision / scales).T)
    tuning.shift = np.ascontiguousarray((shift / typical_sd).T)


def _choose_directions(tuning: Tuning, person_counts: Floats, population: Floats) -> Floats:
    """Use the principal axes of the population's posterior, in units of one Gibbs step, from narrowest to widest.

    Return the linear functions that give the position along each axis in posterior SDs, shaped like the directions.
    """
    mean, sd = population
    typical_sd = np.sqrt(np.mean(sd**2, axis=0))
    gibbs_sd = np.concatenate([typical_sd / np.sqrt(person_counts), np.sqrt(typical_sd / (8 * person_counts))])
    ratios, axes = np.linalg.eigh(np.cov(np.hstack([mean, np.sqrt(sd)]) / gibbs_sd, rowvar=False))
    ratios = np.maximum(ratios, 1)
    tuning.directions = (axes.T * np.sqrt(ratios)[:, None] * gibbs_sd).reshape(tuning.directions.shape)
    needs = ratios**2 / (ratios**2 + HALF_NEED_RATIO**2)
    tuning.move_needs = np.concatenate([needs, needs[-FLOW_COUNT:]])
    return (axes.T / np.sqrt(ratios)[:, None] / gibbs_sd).reshape(tuning.directions.shape)


def _fit_flows(priors: Floats, population: Floats, deviates: Floats, gradients: Floats, coordinates: Floats) -> Floats:
    """For each of `coordinates`, return the flow that advances it at unit speed and changes the posterior least.

    `deviates` and `gradients` have shape (person, draw, dimension). The change is measured by the sum over people of
    the squared derivative of their log-likelihood along the flow, plus the curvature of the prior.
    """
    center, sd = population[0].mean(axis=0), population[1]
    # The unknowns are the velocity at `center`, and its derivative.
    scores = np.concatenate([gradients, gradients * (deviates - center)], axis=2).reshape(-1, 2 * len(center))
    prior_curvature = np.concatenate([priors[1] ** -2, 1 + 2 * np.mean(sd**2, axis=0) / priors[2] ** 2])
    information = scores.T @ scores / deviates.shape[1] + np.diag(prior_curvature)
    speeds = np.hstack([coordinates[:, 0], coordinates[:, 1] * np.sqrt(sd).mean(axis=0) / 2])
    solutions = np.linalg.lstsq(information, speeds.T)[0].T
    velocity, derivative = np.hsplit(solutions / (solutions * speeds).sum(axis=1, keepdims=True), 2)
    return np.stack([velocity - derivative * center, derivative], axis=1)


def _choose_move_rates(tuning: Tuning) -> None:
    """Repeat each move in proportion to its need, and more often the shorter its steps are."""
    rates = np.minimum(BASE_MOVE_RATE / np.minimum(tuning.move_steps, 1.2) ** 2, MAX_MOVE_RATE) * tuning.move_needs
    # A flow and the direction that it was fitted to are alternatives. The one with the shorter step is used less.
    squared_steps = tuning.move_steps[-2 * FLOW_COUNT :].reshape(2, FLOW_COUNT) ** 2
    rates[-2 * FLOW_COUNT :] *= (squared_steps / squared_steps.max(axis=0)).ravel()
    tuning.move_rates = np.maximum(rates, MIN_MOVE_RATE)
