"""Batched local optimization in the unit cube."""

import math
from collections.abc import Callable

import numpy as np

from ..common.jit import Floats, Ints, compile_kernel, compile_subroutine

# Maps the indices of the active starts and their points to loss, gradient and curvature. The last axis is the start.
Evaluate = Callable[[Ints, Floats], tuple[Floats, Floats, Floats]]
# Maps the iteration, and each start's point, loss and predicted decrease, to a mask of the starts that continue.
Prune = Callable[[int, Floats, Floats, Floats], np.ndarray]
MAX_STEP = 0.25


def minimize_locally(
    evaluate: Evaluate,
    starts: Floats,
    max_iterations: int,
    tolerance: float,
    *,
    secant: bool = False,
    order: Ints | None = None,
    prune: Prune | None = None,
) -> tuple[Floats, Floats]:
    """Return the best point that each row of `starts` reaches, and its loss.

    Steps are damped Gauss-Newton. With `secant`, the curvature is instead updated from every trial step (BFGS), which
    makes progress along a non-differentiable ridge where Gauss-Newton stalls. `evaluate` gets the starts in `order`.
    """
    start_count, dimension = starts.shape
    points, trials = starts.copy(), starts.copy()
    losses, damping = np.full(start_count, np.inf), np.full(start_count, 0.1 if secant else 1.0)
    gradients, curvatures = np.zeros((start_count, dimension)), np.zeros((start_count, dimension, dimension))
    active, decreases = np.arange(start_count) if order is None else order, np.zeros(start_count)
    for iteration in range(max_iterations):
        if not len(active):
            break
        evaluation = evaluate(active, trials[active])
        active = _update_points(
            active, *evaluation, points, trials, losses, gradients, curvatures, damping, decreases, tolerance, secant
        )
        if prune:
            active = active[prune(iteration, points, losses, decreases)[active]]
    return points, losses


@compile_kernel
def _update_points(
    active: Ints,
    new_losses: Floats,
    new_gradients: Floats,
    new_curvatures: Floats,
    points: Floats,
    trials: Floats,
    losses: Floats,
    gradients: Floats,
    curvatures: Floats,
    damping: Floats,
    decreases: Floats,
    tolerance: float,
    secant: bool,
) -> Ints:
    """Accept or reject each trial point, propose the next, and return the indices of the unconverged starts."""
    dimension = points.shape[1]
    step, gradient_change, curvature_step = np.empty(dimension), np.empty(dimension), np.empty(dimension)
    system, is_fixed = np.empty((dimension, dimension + 1)), np.empty(dimension, np.bool_)
    next_active, next_active_count = np.empty_like(active), 0
    for batch_index in range(len(active)):
        start = active[batch_index]
        is_first, is_improved = losses[start] == np.inf, new_losses[batch_index] < losses[start]
        if is_first and not is_improved:
            continue
        curvature_increased = False
        if not is_first:
            expected_decrease = model_curvature = observed_curvature = 0.0
            for i in range(dimension):
                step[i], gradient_change[i] = (
                    trials[start, i] - points[start, i],
                    new_gradients[i, batch_index] - gradients[start, i],
                )
            for i in range(dimension):
                curvature_step[i] = 0.0
                for j in range(dimension):
                    curvature_step[i] += curvatures[start, i, j] * step[j]
                expected_decrease -= step[i] * (gradients[start, i] + 0.5 * curvature_step[i])
                model_curvature += step[i] * curvature_step[i]
                observed_curvature += step[i] * gradient_change[i]
            if secant and model_curvature > 0 and new_losses[batch_index] < np.inf:
                curvature_increased = observed_curvature > model_curvature
                # Powell's damping keeps the curvature positive definite where the loss is not convex.
                blend = (
                    1.0
                    if observed_curvature >= 0.2 * model_curvature
                    else 0.8 * model_curvature / (model_curvature - observed_curvature)
                )
                observed_curvature = blend * observed_curvature + (1 - blend) * model_curvature
                for i in range(dimension):
                    gradient_change[i] = blend * gradient_change[i] + (1 - blend) * curvature_step[i]
                for i in range(dimension):
                    for j in range(dimension):
                        curvatures[start, i, j] += (
                            gradient_change[i] * gradient_change[j] / observed_curvature
                            - curvature_step[i] * curvature_step[j] / model_curvature
                        )
            gain_ratio = (losses[start] - new_losses[batch_index]) / expected_decrease
            if gain_ratio > 0.6:
                damping[start] *= 0.1
            elif not gain_ratio > 0.1:
                damping[start] = 2 * damping[start] + 1e-3 if curvature_increased else 8 * damping[start] + 0.5
        if is_improved:
            losses[start] = new_losses[batch_index]
            for i in range(dimension):
                points[start, i], gradients[start, i] = trials[start, i], new_gradients[i, batch_index]
                for j in range(i + 1 if is_first or not secant else 0):
                    curvatures[start, i, j] = curvatures[start, j, i] = new_curvatures[i, j, batch_index]
        loss_magnitude = abs(losses[start]) + 1e-6
        decreases[start] = decrease = _propose_step(
            start,
            points,
            gradients,
            curvatures,
            float(damping[start] + 1e-9) * float(loss_magnitude),
            step,
            system,
            is_fixed,
        )
        if decrease > tolerance * loss_magnitude:
            for i in range(dimension):
                trials[start, i] = min(max(points[start, i] + step[i], 0.0), 1.0)
            next_active[next_active_count] = start
            next_active_count += 1
    return next_active[:next_active_count]


@compile_subroutine
def _propose_step(
    start: int,
    points: Floats,
    gradients: Floats,
    curvatures: Floats,
    ridge: float,
    step: Floats,
    system: Floats,
    is_fixed: np.ndarray,
) -> float:
    """Fill `step` with a Newton step inside the unit cube, and return its first-order decrease in loss."""
    dimension = len(step)
    for i in range(dimension):
        is_fixed[i] = (points[start, i] <= 0 and gradients[start, i] > 0) or (
            points[start, i] >= 1 and gradients[start, i] < 0
        )
        step[i] = 0.0
    for _ in range(dimension):
        # Active set method: solve for the remaining step, advance to the first bound, and fix that coordinate.
        for i in range(dimension):
            system[i, dimension] = -gradients[start, i] - ridge * step[i]
            for j in range(dimension):
                system[i, dimension] -= curvatures[start, i, j] * step[j]
                system[i, j] = 0.0 if is_fixed[i] or is_fixed[j] else curvatures[start, i, j]
            system[i, i] += ridge
            if is_fixed[i]:
                system[i, dimension] = 0.0
        for i in range(dimension):
            system[i, i] = 1.0 / system[i, i]
            for row in range(i + 1, dimension):
                factor = system[row, i] * system[i, i]
                for j in range(i + 1, dimension + 1):
                    system[row, j] -= factor * system[i, j]
        step_fraction, bound_axis, bound_step = 1.0, -1, 0.0
        for i in range(dimension - 1, -1, -1):
            for j in range(i + 1, dimension):
                system[i, dimension] -= system[i, j] * system[j, dimension]
            system[i, dimension] *= system[i, i]
            limit = (
                min(MAX_STEP, 1 - points[start, i]) if system[i, dimension] > 0 else max(-MAX_STEP, -points[start, i])
            )
            if abs(system[i, dimension]) * step_fraction > abs(limit - step[i]):
                step_fraction, bound_axis, bound_step = abs((limit - step[i]) / system[i, dimension]), i, limit
        for i in range(dimension):
            step[i] += step_fraction * system[i, dimension]
        if bound_axis < 0:
            break
        is_fixed[bound_axis], step[bound_axis] = True, bound_step
    decrease = 0.0
    for i in range(dimension):
        decrease -= gradients[start, i] * step[i]
    return decrease if math.isfinite(decrease) else 0.0
