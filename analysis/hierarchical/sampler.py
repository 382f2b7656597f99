"""A Markov chain for people's deviates and their normal population distribution. See docs/hierarchical.md.

Every update is an exact Metropolis-Hastings or Gibbs step. The surrogate affects only their efficiency.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import exprel

from ..common.jit import Floats
from . import kernels

IMPOSSIBLE = -1e100  # replaces a log-likelihood that is not finite, so that a chain can leave such a start
PERSON_ACCEPTANCE_RATE, POPULATION_ACCEPTANCE_RATE = 0.3, 0.5  # the targets of the adaptation
PERSON_STEP_JITTER = (0.4, 1.6)
FLOW_COUNT = 2
# Far from the surrogate's center, independent proposals are all rejected, and that person then pins the population.
LOCAL_STEP_PROBABILITY, LOCAL_STEP_RANGE = 0.2, (0.04, 0.25)


class Target(Protocol):
    """A posterior distribution to sample."""

    priors: Floats  # shape (3, dimension): the fields of `Prior`
    is_active: Floats  # shape (dimension, person): 1 where the person's answers depend on the dimension, else 0

    def compute_log_likelihood(self, deviates: Floats) -> Floats:
        """Map deviates with shape (dimension, copy, person) to log-likelihoods with shape (copy, person)."""
        ...


@dataclass
class Tuning:
    """The proposal distributions, which change during warm-up only."""

    # Each person's surrogate log-likelihood is shift'z - z'(precision)z / 2.
    precision: Floats  # (dimension, dimension, person)
    shift: Floats  # (dimension, person)
    person_steps: Floats  # (person,)
    # The moves of the population: `directions`, and then `flows`, which change the residuals that directions hold.
    directions: Floats  # (direction, 2, dimension): a step of the population's mean and of the square root of its SD
    flows: Floats  # (flow, 2, dimension): a and b of the velocity a + bz of every deviate z
    move_steps: Floats  # (move,)
    move_needs: Floats  # (move,): from 0, where the Gibbs step suffices, to 1
    move_rates: Floats  # (move,): the share of the iterations that include the move


@dataclass
class Chains:
    """The state of several chains, which advance together so that one call of the model serves them all."""

    deviates: Floats  # (dimension, chain, person)
    population: Floats  # (2, chain, dimension): mean and SD
    log_likelihood: Floats  # (chain, person)
    signs: Floats  # (move, chain): a chain keeps the sign of a move until a proposal is rejected
    rng: np.random.Generator
    iteration_count: int = 0


def evaluate_log_likelihood(target: Target, deviates: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.fmax(target.compute_log_likelihood(deviates), IMPOSSIBLE)


def initialize_chains(target: Target, chain_count: int, rng: np.random.Generator) -> Chains:
    """Start each chain at its own random population, so that R-hat can detect a dependence on the start."""
    prior_mean, prior_sd, spread = target.priors
    dimension_count, person_count = target.is_active.shape
    mean = prior_mean + prior_sd * rng.uniform(-0.5, 0.5, (chain_count, dimension_count))
    sd = spread * rng.uniform(0.5, 1.5, mean.shape)
    deviates = mean.T[..., None] + sd.T[..., None] * rng.normal(size=(dimension_count, chain_count, person_count))
    deviates = np.ascontiguousarray(deviates)
    signs = np.ones((2 * dimension_count + FLOW_COUNT, chain_count))
    return Chains(deviates, np.array([mean, sd]), evaluate_log_likelihood(target, deviates), signs, rng)


def advance_chains(
    target: Target, tuning: Tuning, chains: Chains, iteration_count: int, *, adaptation_rate: float = 0
) -> None:
    """Run `iteration_count` iterations in place. A positive `adaptation_rate` also changes the step sizes."""
    rng, is_active = chains.rng, target.is_active
    # Drawn for all iterations at once, because a call of the generator costs more than a few hundred variates.
    size = (iteration_count, *chains.population[0].shape)
    gammas = rng.standard_gamma(is_active.sum(axis=1) / 2, size)
    population_variates = np.stack([rng.standard_normal(size), gammas, rng.standard_exponential(size)], axis=1)
    size = (iteration_count, *chains.log_likelihood.shape)
    is_local = rng.random(size) < LOCAL_STEP_PROBABILITY
    step_factors = np.where(is_local, rng.uniform(*LOCAL_STEP_RANGE, size), rng.uniform(*PERSON_STEP_JITTER, size))
    person_variates = zip(step_factors, rng.standard_exponential(size), strict=True)
    schedule = _schedule_moves(tuning.move_rates, chains.iteration_count, iteration_count)
    chains.iteration_count += iteration_count
    size = (schedule.sum(), size[1])
    move_variates = zip(rng.uniform(0.5, 1.5, size), rng.standard_exponential(size), strict=True)
    for is_scheduled, variates in zip(schedule, population_variates, strict=True):
        residuals, weights, is_accepted = _move_deviates(target, tuning, chains, *next(person_variates))
        if adaptation_rate:
            change = np.exp(adaptation_rate * (is_accepted.mean(axis=0) - PERSON_ACCEPTANCE_RATE))
            tuning.person_steps = np.minimum(tuning.person_steps * change, 1 / PERSON_STEP_JITTER[0])
        for move in is_scheduled.nonzero()[0]:
            jitter, exponentials = next(move_variates)
            signs = chains.signs[move]
            distances = tuning.move_steps[move] * signs * jitter
            if move < len(tuning.directions):
                is_accepted = _move_along_direction(
                    target, tuning, chains, tuning.directions[move], distances, residuals, weights, exponentials
                )
            else:
                flow = tuning.flows[move - len(tuning.directions)]
                is_accepted = _move_along_flow(target, chains, flow, distances, exponentials)
            np.negative(signs, out=signs, where=~is_accepted)
            if adaptation_rate:
                change = np.exp(4 * adaptation_rate * (is_accepted.mean() - POPULATION_ACCEPTANCE_RATE))
                tuning.move_steps[move] *= change
        kernels.draw_population(chains.deviates, is_active, target.priors, chains.population, variates)


def _schedule_moves(rates: Floats, first_iteration: int, iteration_count: int) -> Floats:
    """Return whether each iteration includes each move, with shape (iteration, move). Moves recur evenly."""
    iterations = first_iteration + np.arange(iteration_count + 1)
    return np.diff(np.floor(iterations[:, None] * rates + np.arange(len(rates)) / len(rates)), axis=0) > 0


def _move_deviates(
    target: Target, tuning: Tuning, chains: Chains, jitter: Floats, exponentials: Floats
) -> tuple[Floats, Floats, Floats]:
    """Update each person's deviates given the population. Return their residuals, log weights, and acceptances."""
    population, is_active = chains.population, target.is_active
    factor, center = kernels.condition_on_population(tuning.precision, tuning.shift, population)
    residuals = kernels.whiten_deviates(factor, center, chains.deviates, is_active)
    weights = kernels.compute_log_weights(chains.deviates, factor, population, is_active)
    normals, steps = chains.rng.standard_normal(residuals.shape), tuning.person_steps * jitter
    gammas = chains.rng.standard_gamma(kernels.TAIL_EXPONENT, residuals.shape)
    proposal, correction = kernels.propose_residuals(residuals, is_active, steps, normals, gammas)
    deviates = kernels.color_residuals(factor, center, proposal)
    new_weights = kernels.compute_log_weights(deviates, factor, population, is_active)
    log_likelihood = evaluate_log_likelihood(target, deviates)
    # The likelihoods are subtracted first, since IMPOSSIBLE would absorb the other terms.
    is_accepted = (log_likelihood - chains.log_likelihood) + (new_weights - weights) + correction > -exponentials
    chains.deviates = np.where(is_accepted, deviates, chains.deviates)
    chains.log_likelihood = np.where(is_accepted, log_likelihood, chains.log_likelihood)
    return np.where(is_accepted, proposal, residuals), np.where(is_accepted, new_weights, weights), is_accepted


def _move_along_direction(
    target: Target,
    tuning: Tuning,
    chains: Chains,
    direction: Floats,
    distances: Floats,
    residuals: Floats,
    weights: Floats,
    exponentials: Floats,
) -> Floats:
    """Move the population with every person's residuals held, and update `weights`. Return which chains accepted.

    A deviate that the answers determine stays, as in a centred update. One that they leave open moves with the
    population, as in a non-centred update.
    """
    population, log_ratio = kernels.propose_population(chains.population, direction, distances, target.priors)
    factor, center = kernels.condition_on_population(tuning.precision, tuning.shift, population)
    deviates = kernels.color_residuals(factor, center, residuals)
    new_weights = kernels.compute_log_weights(deviates, factor, population, target.is_active)
    log_ratio += (new_weights - weights).sum(axis=1)
    is_accepted = _accept_population(target, chains, population, deviates, log_ratio + exponentials)
    np.copyto(weights, new_weights, where=is_accepted[:, None])
    return is_accepted


def _move_along_flow(target: Target, chains: Chains, flow: Floats, distances: Floats, exponentials: Floats) -> Floats:
    """Apply one affine map per dimension to the population and to every person. Return which chains accepted.

    Repeated steps trace a curve, along which parameters can compensate for each other's scale.
    """
    log_scale = distances[:, None] * flow[1]
    scale, offset = np.exp(log_scale), distances[:, None] * flow[0] * exprel(log_scale)
    population = chains.population * scale
    population[0] += offset
    deviates = np.ascontiguousarray(chains.deviates * scale.T[..., None] + offset.T[..., None])
    old_prior, new_prior = (kernels.compute_log_prior(target.priors, each) for each in (chains.population, population))
    # The Jacobian of the deviates cancels the change in their density. Those of the mean and of the SD remain.
    log_ratio = (new_prior - old_prior + 2 * log_scale).sum(axis=1)
    return _accept_population(target, chains, population, deviates, log_ratio + exponentials)


def _accept_population(target: Target, chains: Chains, population: Floats, deviates: Floats, margin: Floats) -> Floats:
    """Accept the proposal in each chain whose log-likelihood falls by less than `margin`. Return which accepted."""
    log_likelihood = evaluate_log_likelihood(target, deviates)
    is_accepted = (chains.log_likelihood - log_likelihood).sum(axis=1) < margin
    mask = is_accepted[:, None]
    np.copyto(chains.deviates, deviates, where=mask)
    np.copyto(chains.log_likelihood, log_likelihood, where=mask)
    np.copyto(chains.population, population, where=mask)
    return is_accepted
