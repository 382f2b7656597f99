"""Compiled linear algebra for the sampler. The last axis is the person, so that the innermost loops vectorize.

`deviates` has shape (dimension, chain, person), and `population` has shape (2, chain, dimension): the mean and the
SD. `is_active` and `priors` are those of `sampler.Target`.
"""

import math

import numpy as np

from ..common.jit import Floats, compile_kernel

# Each residual is proposed from a Student t with the density (TAIL_WIDTH + x ** 2) ** -TAIL_EXPONENT. Each dimension
# needs its own heavy tail: where a parameter saturates, the posterior is as wide as the population on one side.
TAIL_EXPONENT, TAIL_WIDTH = 2.5, 2.8


@compile_kernel
def condition_on_population(precision: Floats, shift: Floats, population: Floats) -> tuple[Floats, Floats]:
    """Multiply each person's Gaussian surrogate likelihood by each chain's population distribution.

    Return the lower Cholesky factor L of the product's precision, with shape (chain, dimension, dimension, person)
    and the reciprocals of its diagonal on the diagonal, and L' times the product's mean, shaped like `deviates`.
    """
    mean, sd = population[0], population[1]
    chain_count, dimension_count = mean.shape
    person_count = shift.shape[1]
    factor = np.empty((chain_count, dimension_count, dimension_count, person_count))
    center = np.empty((dimension_count, chain_count, person_count))
    for chain in range(chain_count):
        lower = factor[chain]
        for row in range(dimension_count):
            prior_precision = 1.0 / sd[chain, row] ** 2
            for column in range(row + 1):
                for person in range(person_count):
                    lower[row, column, person] = precision[row, column, person]
                for inner in range(column):
                    for person in range(person_count):
                        lower[row, column, person] -= lower[row, inner, person] * lower[column, inner, person]
                if column < row:
                    for person in range(person_count):
                        lower[row, column, person] *= lower[column, column, person]
            for person in range(person_count):
                lower[row, row, person] = 1.0 / np.sqrt(lower[row, row, person] + prior_precision)
            prior_shift = mean[chain, row] * prior_precision
            for person in range(person_count):
                center[row, chain, person] = shift[row, person] + prior_shift
            for inner in range(row):
                for person in range(person_count):
                    center[row, chain, person] -= lower[row, inner, person] * center[inner, chain, person]
            for person in range(person_count):
                center[row, chain, person] *= lower[row, row, person]
    return factor, center


@compile_kernel
def whiten_deviates(factor: Floats, center: Floats, deviates: Floats, is_active: Floats) -> Floats:
    """Return residuals that are standard normal if the surrogate is exact, and 0 in inactive dimensions."""
    dimension_count, chain_count, person_count = deviates.shape
    residuals = np.empty_like(deviates)
    for chain in range(chain_count):
        for column in range(dimension_count):
            out = residuals[column, chain]
            for person in range(person_count):
                out[person] = deviates[column, chain, person] / factor[chain, column, column, person]
            for row in range(column + 1, dimension_count):
                for person in range(person_count):
                    out[person] += factor[chain, row, column, person] * deviates[row, chain, person]
            for person in range(person_count):
                out[person] = (out[person] - center[column, chain, person]) * is_active[column, person]
    return residuals


@compile_kernel
def color_residuals(factor: Floats, center: Floats, residuals: Floats) -> Floats:
    """Invert `whiten_deviates`."""
    dimension_count, chain_count, person_count = residuals.shape
    deviates = residuals + center
    for chain in range(chain_count):
        for column in range(dimension_count - 1, -1, -1):
            out = deviates[column, chain]
            for row in range(column + 1, dimension_count):
                for person in range(person_count):
                    out[person] -= factor[chain, row, column, person] * deviates[row, chain, person]
            for person in range(person_count):
                out[person] *= factor[chain, column, column, person]
    return deviates


@compile_kernel
def compute_log_weights(deviates: Floats, factor: Floats, population: Floats, is_active: Floats) -> Floats:
    """Return the log population density of `deviates` plus the log Jacobian of `color_residuals`, by chain and person.

    The constant of the normal density is omitted.
    """
    dimension_count, chain_count, person_count = deviates.shape
    weights = np.zeros((chain_count, person_count))
    for chain in range(chain_count):
        determinant = np.ones(person_count)
        for row in range(dimension_count):
            center, inverse_sd = population[0, chain, row], 1.0 / population[1, chain, row]
            for person in range(person_count):
                standardized = (deviates[row, chain, person] - center) * inverse_sd
                weights[chain, person] -= 0.5 * standardized * standardized * is_active[row, person]
                # The surrogate is 0 in an inactive dimension, where this factor is therefore 1.
                determinant[person] *= factor[chain, row, row, person] * inverse_sd
        for person in range(person_count):
            weights[chain, person] += np.log(determinant[person])
    return weights


@compile_kernel
def propose_residuals(
    residuals: Floats, is_active: Floats, steps: Floats, normals: Floats, gammas: Floats
) -> tuple[Floats, Floats]:
    """Return a Crank-Nicolson proposal that is reversible for independent Student t's, and its log Hastings correction.

    `steps` run from 0 (no change) to 1 (no persistence). `gammas` have the shape parameter `TAIL_EXPONENT`.
    """
    dimension_count, chain_count, person_count = residuals.shape
    proposal, ratios = np.empty_like(residuals), np.ones((chain_count, person_count))
    steps = np.minimum(steps, 1.0)
    persistence = np.sqrt(1.0 - steps * steps)
    for row in range(dimension_count):
        for chain in range(chain_count):
            for person in range(person_count):
                old = residuals[row, chain, person]
                scale = np.sqrt(0.5 * (TAIL_WIDTH + old * old) / gammas[row, chain, person]) * is_active[row, person]
                new = persistence[chain, person] * old + steps[chain, person] * scale * normals[row, chain, person]
                proposal[row, chain, person] = new
                ratios[chain, person] *= (TAIL_WIDTH + new * new) / (TAIL_WIDTH + old * old)
    return proposal, TAIL_EXPONENT * np.log(ratios)


@compile_kernel
def compute_log_prior(priors: Floats, population: Floats) -> Floats:
    """Return the log prior density, up to a constant, with shape (chain, dimension)."""
    return -0.5 * (((population[0] - priors[0]) / priors[1]) ** 2 + (population[1] / priors[2]) ** 2)


@compile_kernel
def propose_population(population: Floats, step: Floats, distances: Floats, priors: Floats) -> tuple[Floats, Floats]:
    """Add each chain's distance times `step` to the mean and to the square root of the SD. Return the new population,
    and the log ratio of the priors in those coordinates. `step` has shape (2, dimension).

    Where a square root would not be positive, the log ratio is -inf.
    """
    proposal, log_ratio = population.copy(), np.zeros(len(distances))
    for chain in range(len(distances)):
        for row in range(population.shape[2]):
            proposal[0, chain, row] += distances[chain] * step[0, row]
            root_ratio = 1.0 + distances[chain] * step[1, row] / math.sqrt(population[1, chain, row])
            if root_ratio > 0.0:
                proposal[1, chain, row] *= root_ratio * root_ratio
                log_ratio[chain] += np.log(root_ratio)
            else:
                log_ratio[chain] = -np.inf
    return proposal, log_ratio + (compute_log_prior(priors, proposal) - compute_log_prior(priors, population)).sum(1)


@compile_kernel
def draw_population(deviates: Floats, is_active: Floats, priors: Floats, population: Floats, variates: Floats) -> None:
    """Update the population's mean by a Gibbs step and its SD by a Metropolis step, in place, given `deviates`.

    The rows of `variates` are standard normal, gamma with the shape parameter (the number of active people) / 2, and
    standard exponential, each with shape (chain, dimension).
    """
    mean, sd = population[0], population[1]
    dimension_count, chain_count, person_count = deviates.shape
    for chain in range(chain_count):
        for row in range(dimension_count):
            count, total, squares, old_sd = 0.0, 0.0, 0.0, sd[chain, row]
            for person in range(person_count):
                count += is_active[row, person]
                total += is_active[row, person] * deviates[row, chain, person]
            precision = count / old_sd**2 + 1.0 / priors[1, row] ** 2
            center = (total / old_sd**2 + priors[0, row] / priors[1, row] ** 2) / precision
            mean[chain, row] = center + variates[0, chain, row] / math.sqrt(precision)
            for person in range(person_count):
                squares += is_active[row, person] * (deviates[row, chain, person] - mean[chain, row]) ** 2
            # The proposal is the conditional under the prior 1 / sd, so the ratio of the priors remains.
            new_sd = math.sqrt(0.5 * squares / variates[1, chain, row])
            log_ratio = np.log(new_sd / old_sd) - 0.5 * (new_sd**2 - old_sd**2) / priors[2, row] ** 2
            if log_ratio > -variates[2, chain, row]:
                sd[chain, row] = new_sd
