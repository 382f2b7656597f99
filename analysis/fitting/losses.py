"""Squared-error and log losses, with their gradients and Gauss-Newton curvatures."""

import math
from dataclasses import dataclass

import numpy as np

from ..common.jit import Floats, Ints, compile_kernel, compile_subroutine

_BATCH_SIZE = 256
_LOG_LOSS_SCALE = 5.0  # a difference in log likelihood that is clearly significant


@dataclass(frozen=True)
class ObservedData:
    """Observed data, with one row per participant and one column per cell: a query, a state, or a query's rating.

    With `means` the loss is the squared error of scaled predictions. Without, it is -sum(count * ln p).
    """

    counts: Floats
    means: Floats | None = None
    within_cell_sse: Floats | None = None  # each participant's within-cell sum of squares
    scale_bounds: tuple[float, float] = (0.0, 0.0)

    def evaluate_loss(
        self, predictions: Floats, participants: Ints, step_sizes: Floats
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Return loss, gradient, curvature and best scale. The last axis matches `participants`.

        `predictions[:, 0]` is at the point itself, and `predictions[:, 1 + i]` after `step_sizes[i]`.
        """
        if self.means is None or self.within_cell_sse is None:
            return _compute_derivatives(
                predictions, participants, step_sizes, self.counts, self.counts, False, 0.0, 0.0
            )
        loss, *rest = _compute_derivatives(
            predictions, participants, step_sizes, self.counts, self.means, True, *self.scale_bounds
        )
        return loss + self.within_cell_sse[participants], *rest  # pyright: ignore[reportReturnType]

    def get_loss_scale(self, losses: Floats) -> Floats:
        """Return the size of a large difference from each of `losses`. A log loss has an arbitrary offset."""
        return np.full_like(losses, _LOG_LOSS_SCALE) if self.means is None else losses

    def prepare_grid(self, predictions: Floats) -> np.ndarray:
        """Convert `predictions` to the form that `compute_grid_losses` takes."""
        if self.means is None:
            return np.log(np.maximum(predictions, 1e-300)).astype(np.float32)
        return predictions.astype(np.float32)

    def compute_grid_losses(self, grid: np.ndarray, participants: slice) -> np.ndarray:
        """Return each participant's loss at each grid point, in single precision and up to a constant."""
        if self.means is None:
            return _compute_grid_log_losses(grid, self.counts[participants])
        return _compute_grid_squared_errors(
            grid, self.counts[participants], self.means[participants], *self.scale_bounds
        )


@compile_subroutine
def _solve_scale(cross: float, square: float, low: float, high: float) -> float:
    return min(max(cross / square if square > 0 else low, low), high)


@compile_kernel
def _compute_derivatives(
    predictions: Floats,
    participants: Ints,
    step_sizes: Floats,
    counts: Floats,
    means: Floats,
    squared: bool,
    low: float,
    high: float,
) -> tuple[Floats, Floats, Floats, Floats]:
    cell_count, variant_count, setting_count = predictions.shape
    dimension = variant_count - 1
    all_losses, all_scales = np.zeros(setting_count), np.empty(setting_count)
    all_gradients, all_curvatures = (
        np.zeros((dimension, setting_count)),
        np.zeros((dimension, dimension, setting_count)),
    )
    count, mean = np.empty((cell_count, _BATCH_SIZE)), np.empty((cell_count, _BATCH_SIZE))
    scale, jacobian = np.ones((variant_count, _BATCH_SIZE)), np.empty((dimension, _BATCH_SIZE))
    inverse_steps = np.empty((dimension, _BATCH_SIZE))
    first_order, second_order = np.empty(_BATCH_SIZE), np.empty(_BATCH_SIZE)
    for first in range(0, setting_count, _BATCH_SIZE):
        batch_size = min(_BATCH_SIZE, setting_count - first)
        loss = all_losses[first:]
        for batch_index in range(batch_size):
            participant = participants[first + batch_index]
            for cell in range(cell_count):
                count[cell, batch_index], mean[cell, batch_index] = counts[participant, cell], means[participant, cell]
            for i in range(dimension):
                inverse_steps[i, batch_index] = 1.0 / step_sizes[i, first + batch_index]
        # Each variant gets its own best scale, so the derivatives are those of the loss with the scale profiled out.
        for variant in range(variant_count if squared else 0):
            cross, square = first_order, second_order
            cross[:] = 0.0
            square[:] = 0.0
            for cell in range(cell_count):
                p = predictions[cell, variant, first:]
                for batch_index in range(batch_size):
                    cross[batch_index] += count[cell, batch_index] * p[batch_index] * mean[cell, batch_index]
                    square[batch_index] += count[cell, batch_index] * p[batch_index] * p[batch_index]
            for batch_index in range(batch_size):
                scale[variant, batch_index] = _solve_scale(cross[batch_index], square[batch_index], low, high)
        for cell in range(cell_count):
            p = predictions[cell, 0, first:]
            if squared:
                for batch_index in range(batch_size):
                    error = scale[0, batch_index] * p[batch_index] - mean[cell, batch_index]
                    loss[batch_index] += count[cell, batch_index] * error * error
                    first_order[batch_index], second_order[batch_index] = (
                        2 * count[cell, batch_index] * error,
                        2 * count[cell, batch_index],
                    )
            else:
                for batch_index in range(batch_size):
                    first_order[batch_index] = second_order[batch_index] = 0.0
                    if count[cell, batch_index] > 0:
                        loss[batch_index] -= count[cell, batch_index] * math.log(p[batch_index])
                        first_order[batch_index] = -count[cell, batch_index] / max(p[batch_index], 1e-150)
                        second_order[batch_index] = -first_order[batch_index] / max(p[batch_index], 1e-150)
            for i in range(dimension):
                perturbed, gradient = predictions[cell, 1 + i, first:], all_gradients[i, first:]
                for batch_index in range(batch_size):
                    change = scale[1 + i, batch_index] * perturbed[batch_index] - scale[0, batch_index] * p[batch_index]
                    jacobian[i, batch_index] = change * inverse_steps[i, batch_index]
                    gradient[batch_index] += first_order[batch_index] * jacobian[i, batch_index]
                for j in range(i + 1):
                    curvature = all_curvatures[i, j, first:]
                    for batch_index in range(batch_size):
                        curvature[batch_index] += (
                            second_order[batch_index] * jacobian[i, batch_index] * jacobian[j, batch_index]
                        )
        for batch_index in range(batch_size):
            all_scales[first + batch_index] = scale[0, batch_index]
    return all_losses, all_gradients, all_curvatures, all_scales


@compile_kernel
def _compute_grid_squared_errors(
    grid: np.ndarray, counts: Floats, means: Floats, low: float, high: float
) -> np.ndarray:
    point_count = grid.shape[1]
    losses = np.empty((len(counts), point_count), np.float32)
    cross, square = np.empty(point_count, np.float32), np.empty(point_count, np.float32)
    for participant in range(len(counts)):
        cross[:] = 0.0
        square[:] = 0.0
        for cell in range(len(grid)):
            count, total = (
                np.float32(counts[participant, cell]),
                np.float32(counts[participant, cell] * means[participant, cell]),
            )
            for point in range(point_count if count > 0 else 0):
                cross[point] += total * grid[cell, point]
                square[point] += count * grid[cell, point] * grid[cell, point]
        for point in range(point_count):
            scale = _solve_scale(cross[point], square[point], low, high)
            losses[participant, point] = scale * (scale * square[point] - 2 * cross[point])
    return losses


@compile_kernel
def _compute_grid_log_losses(grid: np.ndarray, counts: Floats) -> np.ndarray:
    losses = np.zeros((len(counts), grid.shape[1]), np.float32)
    for participant in range(len(counts)):
        for cell in range(len(grid)):
            count = np.float32(counts[participant, cell])
            for point in range(grid.shape[1] if count > 0 else 0):
                losses[participant, point] -= count * grid[cell, point]
    return losses
