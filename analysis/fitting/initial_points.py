"""Initial points for the optimizer: local minima on a grid of predictions that all participants share."""

from functools import lru_cache
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from ..common.jit import Floats, Ints, compile_kernel

LATTICE_COORDINATES = (0, 0.02, 0.5, 0.98, 1)


def generate_kronecker_points(dimension: int, count: int) -> Floats:
    """Return a Kronecker sequence in the unit cube. Importing SciPy's Sobol sequence takes longer than a fit."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (dimension + 1))
    return (0.5 + np.outer(np.arange(1, count + 1), ratio ** -np.arange(1.0, dimension + 1))) % 1


@lru_cache(maxsize=16)
def build_grid(dimension: int, count: int) -> tuple[Floats, Ints]:
    """Return about `count` points in the unit cube, and the indices of each one's nearest neighbours."""
    if dimension == 0:
        return np.empty((1, 0)), np.empty((1, 0), np.int64)
    points = generate_kronecker_points(dimension, count)
    # Many optima are at a bound or at 0.5, where the loss is not differentiable, so move nearby points onto those.
    points = np.interp(points, [0.05, 0.46, 0.54, 0.95], [0, 0.5, 0.5, 1])
    if len(LATTICE_COORDINATES) ** dimension <= count // 2:
        points = np.unique(np.vstack([points, list(product(LATTICE_COORDINATES, repeat=dimension))]), axis=0)
    neighbour_count = min(2 * dimension, len(points) - 1)
    return points, np.asarray(KDTree(points).query(points, neighbour_count + 1)[1], np.int64)


@compile_kernel
def find_local_minima(losses: np.ndarray, neighbours: Ints, max_count: int) -> Ints:
    """Return the indices of each row's `max_count` lowest local minima, in ascending loss and padded with -1."""
    found = np.empty((len(losses), max_count), np.int64)
    found_losses = np.empty(max_count, np.float32)
    for row in range(len(losses)):
        for rank in range(max_count):
            found[row, rank], found_losses[rank] = -1, np.inf
        for point in range(losses.shape[1]):
            loss = losses[row, point]
            if not loss < found_losses[max_count - 1]:
                continue
            min_loss = loss
            for index in range(neighbours.shape[1]):
                min_loss = min(min_loss, losses[row, neighbours[point, index]])
            if min_loss < loss:
                continue
            rank = max_count - 1
            while rank > 0 and loss < found_losses[rank - 1]:
                found_losses[rank], found[row, rank] = found_losses[rank - 1], found[row, rank - 1]
                rank -= 1
            found_losses[rank], found[row, rank] = loss, point
    return found


def select_distinct_minima(
    points: Floats, losses: Floats, max_count: int, min_distance: float, relative_tolerance: float
) -> np.ndarray:
    """Mask up to `max_count` best points per row, `min_distance` apart and within `relative_tolerance`."""
    chosen, rows = np.zeros(losses.shape, bool), np.arange(len(losses))
    limit, remaining_losses = losses.min(axis=1) * (1 + relative_tolerance), losses.copy()
    for _ in range(max_count):
        best = remaining_losses.argmin(axis=1)
        chosen[rows, best] |= ~(remaining_losses[rows, best] > limit)
        distances = np.abs(points - points[rows, best, None]).max(axis=2, initial=0)
        remaining_losses[distances < min_distance] = np.inf
    return chosen
