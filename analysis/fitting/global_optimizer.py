"""Global optimization of each participant's parameters.

The loss has several local minima, and is not differentiable at integer chain lengths. The other parameters are
therefore first fitted at each length of a grid, from several local minima of a shared set of points. The best
candidates are then refined with the length free. The losses on the length grid are also the profile for its interval.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..common.jit import Floats, Ints
from ..models import Parameter
from ..models.bound_model import Values
from .initial_points import build_grid, find_local_minima, generate_kronecker_points, select_distinct_minima
from .local_optimizer import Prune, minimize_locally
from .losses import ObservedData
from .parameter_space import ParameterSpace, from_unit, to_unit
from .pruning import prune_candidates, prune_profile, prune_restarts

Predict = Callable[[Values], Floats]
CHAIN_LENGTH_GRID = (1, 2, 2.4, 3, 4, 5, 6, 8, 11, 16, 24, 40, 64, 128, 256, 1024)
FINITE_DIFFERENCE_STEP = 1e-7
MIN_DISTANCE = 0.05  # points that are closer in the unit cube count as the same local minimum
RESTART_WIDTH = 0.6
SECONDARY_START_INTERVAL = 3  # grid lengths between two starts from a local minimum of one rank, other than the first
VALUE_BATCH_SIZE = 200_000  # keeps one call's predictions in the processor's cache


@dataclass(frozen=True)
class OptimizerConfig:
    point_count: int = 1024  # grid points per chain length
    start_count: int = 3  # local minima per chain length
    candidate_count: int = 4  # candidates that are refined with the length free
    restart_count: int = 8  # restarts near the best point
    coarse_iterations: int = 7
    fine_iterations: int = 60
    final_tolerance: float = 1e-10  # the relative decrease in loss at which the last local search stops
    max_grid_length: float = np.inf  # longer chains get no grid, and start from the best point at the previous length
    prune_eagerly: bool = False  # see `prune_candidates`
    precise_profile: bool = True  # only the interval needs it


class Optima(NamedTuple):
    """The best fits. The last axis of each array is the participant."""

    unit: Floats  # each free parameter's coordinate in the unit cube
    loss: Floats
    scale: Floats
    profile: Floats  # the minimum loss at each length of the grid


class GlobalOptimizer:
    def __init__(self, space: ParameterSpace, predict: Predict, width: int, effort: OptimizerConfig) -> None:
        """`width` is the number of values that the model computes per setting, which determines the batch size."""
        self.space, self.predict, self.config = space, predict, effort
        self.length = space.chain_length
        self.other_parameters = [p for p in space.free if p is not self.length]
        self.free = [*self.other_parameters, self.length] if self.length else self.other_parameters
        self.length_grid = build_chain_length_grid(self.length) if self.length else np.array([np.nan])
        self.gridded_length_count = max(1, int(np.sum(~(self.length_grid > effort.max_grid_length))))
        self.setting_batch_size = max(256, VALUE_BATCH_SIZE // width)
        self._grid: np.ndarray | None = None

    def run(self, observed: ObservedData) -> Optima:
        participant_count = len(observed.counts)
        points, losses = self._profile_chain_length(observed)
        best, loss = self._refine_candidates(observed, *self._select_candidates(points, losses))
        if self.config.restart_count and self.free:
            best, loss = self._restart_near_best(observed, best, loss)
        all_participants = np.arange(participant_count)
        best, loss = self._minimize_loss(
            observed, all_participants, best, None, self.config.fine_iterations, self.config.final_tolerance, True
        )
        predictions = self._compute_predictions(self._map_from_unit(best.T), None)[:, None, :]
        scale = observed.evaluate_loss(
            np.ascontiguousarray(predictions), all_participants, np.empty((0, participant_count))
        )[3]
        order = [self.free.index(parameter) for parameter in self.space.free]
        return Optima(best.T[order], loss, scale, losses.min(axis=2).T)

    def _find_initial_points(self, observed: ObservedData) -> tuple[Floats, np.ndarray]:
        """Return initial points with shape (participant, length, start, parameter), and a mask of the valid ones."""
        # Without a free chain length there is a single grid, which gets more points and starts.
        start_multiplier = 1 if self.length else 4
        points, neighbours = build_grid(len(self.other_parameters), self.config.point_count * (1 if self.length else 2))
        if self._grid is None:  # threads that race here compute the same grid
            by_length = (
                self._compute_predictions(self._map_from_unit(points.T), np.full(len(points), length))
                for length in self.length_grid[: self.gridded_length_count]
            )
            self._grid = np.hstack([observed.prepare_grid(predictions) for predictions in by_length])
        found = [
            find_local_minima(
                observed.compute_grid_losses(self._grid, slice(first, first + 16)).reshape(-1, len(points)),
                neighbours,
                self.config.start_count * start_multiplier,
            )
            for first in range(0, len(observed.counts), 16)
        ]
        chosen = np.concatenate(found).reshape(len(observed.counts), self.gridded_length_count, -1)
        padding = len(self.length_grid) - self.gridded_length_count
        chosen = np.pad(chosen, [(0, 0), (0, padding), (0, 0)], constant_values=-1)
        return points[chosen], chosen >= 0

    def _profile_chain_length(self, observed: ObservedData) -> tuple[Floats, Floats]:
        """Return the local minima with the chain length fixed at each value of `length_grid`, and their losses."""
        points, is_valid = self._find_initial_points(observed)
        losses = np.full(is_valid.shape, np.inf)

        def refine_points(chosen: np.ndarray, max_iterations: int, secant: bool = False) -> None:
            participants, length_index, _ = indices = np.nonzero(chosen)
            lengths = self.length_grid[length_index]
            prune = partial(prune_profile, observed, losses.min(axis=2), participants, length_index)
            points[indices], losses[indices] = self._minimize_loss(
                observed,
                participants,
                points[indices],
                lengths,
                max_iterations,
                1e-4,
                secant,
                prune if self.length else None,
            )

        if self.length and len(self.other_parameters) <= 3:
            # A local minimum persists over several lengths, and the next stage carries a good one to its neighbours.
            offsets = np.add.outer(np.arange(len(self.length_grid)), np.arange(is_valid.shape[2] - 1))
            is_valid[:, :, 1:] &= offsets % SECONDARY_START_INTERVAL == 0
        refine_points(is_valid, self.config.coarse_iterations * (1 if self.length else 3))
        for index in range(self.gridded_length_count, len(self.length_grid)):
            points[:, index, 0] = points[np.arange(len(points)), index - 1, losses[:, index - 1].argmin(axis=1)]
            is_continued = np.zeros_like(is_valid)
            is_continued[:, index, 0] = True
            refine_points(is_continued, self.config.coarse_iterations)
        if self.length:
            # A narrow minimum at one length often persists at adjacent lengths, where the grid may miss it.
            best_points = np.take_along_axis(points, losses.argmin(axis=2)[:, :, None, None], axis=2)
            adjacent_points = np.concatenate(
                [np.roll(best_points, 1, axis=1), np.roll(best_points, -1, axis=1)], axis=2
            )
            is_distinct = np.abs(adjacent_points - best_points).max(axis=3, initial=0) > 3 * MIN_DISTANCE
            is_distinct[:, 0, 0] = is_distinct[:, -1, 1] = False
            points = np.concatenate([points, adjacent_points], axis=2)
            losses = np.concatenate([losses, np.full(is_distinct.shape, np.inf)], axis=2)
            refine_points(np.concatenate([np.zeros_like(is_valid), is_distinct], axis=2), self.config.coarse_iterations)
        if self.length and self.config.precise_profile:
            # Lengths that may fall within the interval need a precise loss.
            is_best = np.arange(points.shape[2]) == losses.argmin(axis=2)[:, :, None]
            lowest = losses.min(axis=(1, 2), keepdims=True)
            refine_points(is_best & (losses < lowest + observed.get_loss_scale(lowest) / 2), 12, secant=True)
        return points, losses

    def _select_candidates(self, points: Floats, losses: Floats) -> tuple[Ints, Floats]:
        """Return participant indices and their best distinct points, with the length as the last coordinate."""
        participant_count, length_count, start_count, _ = points.shape
        if self.length:
            losses = np.where((self.length_grid <= self.length.high)[:, None], losses, np.inf)
            unit = np.clip(to_unit(self.length, self.length_grid), 0, 1)
            points = np.concatenate(
                [points, np.broadcast_to(unit[:, None, None], (participant_count, length_count, start_count, 1))], 3
            )
        points = points.reshape(participant_count, length_count * start_count, len(self.free))
        chosen = select_distinct_minima(
            points, losses.reshape(participant_count, -1), self.config.candidate_count, MIN_DISTANCE, 0.25
        )
        participants, point_index = np.nonzero(chosen)
        return participants, points[participants, point_index]

    def _refine_candidates(self, observed: ObservedData, participants: Ints, starts: Floats) -> tuple[Floats, Floats]:
        if self.length:
            # The loss is not differentiable at a grid length, so start on both sides of it.
            participants, starts = np.tile(participants, 2), np.tile(starts, (2, 1))
            starts[:, -1] += np.repeat([-1e-3, 1e-3], len(participants) // 2)
            in_bounds = (starts[:, -1] >= 0) & (starts[:, -1] <= 1)
            participants, starts = participants[in_bounds], starts[in_bounds]
        minima, losses = self._minimize_loss(
            observed,
            participants,
            starts,
            None,
            self.config.fine_iterations,
            1e-5,
            True,
            partial(prune_candidates, participants, self.config.prune_eagerly),
        )
        return _select_best_points(participants, minima, losses)

    def _restart_near_best(self, observed: ObservedData, best: Floats, loss: Floats) -> tuple[Floats, Floats]:
        """Restart around `best`, to find local minima that the grid is too coarse to resolve."""
        offsets = RESTART_WIDTH * (generate_kronecker_points(len(self.free), self.config.restart_count) - 0.5)
        all_participants = np.arange(len(best))
        restarts = [np.clip(best + offset, 0, 1) for offset in offsets]
        restarts += [np.where(axis, end, best) for axis in np.eye(len(self.free)) for end in (0.02, 0.98)]
        participants, starts = np.tile(all_participants, len(restarts)), np.concatenate(restarts)
        minima, losses = self._minimize_loss(
            observed,
            participants,
            starts,
            None,
            self.config.coarse_iterations,
            1e-4,
            prune=partial(prune_restarts, best[participants], loss[participants]),
        )
        return _select_best_points(np.r_[all_participants, participants], np.r_[best, minima], np.r_[loss, losses])

    def _minimize_loss(
        self,
        observed: ObservedData,
        participants: Ints,
        starts: Floats,
        lengths: Floats | None,
        max_iterations: int,
        tolerance: float,
        secant: bool = False,
        prune: Prune | None = None,
    ) -> tuple[Floats, Floats]:
        """Minimize locally from each start. With `lengths`, each start's chain length is fixed."""
        # A batch costs as much as its longest chain, so sort by length.
        if lengths is not None:
            sort_key = lengths
        elif self.length:
            sort_key = starts[:, -1]
        else:
            sort_key = participants
        order = np.argsort(sort_key, kind="stable")
        dimension = starts.shape[1]
        batch_size = max(16, self.setting_batch_size // (dimension + 1))

        def score_batch(active: Ints, points: Floats) -> tuple[Floats, ...]:
            step_sizes = np.ascontiguousarray(
                np.where(points.T > 1 - FINITE_DIFFERENCE_STEP, -FINITE_DIFFERENCE_STEP, FINITE_DIFFERENCE_STEP)
            )
            values = self._map_from_unit(np.stack([points.T, points.T + step_sizes], axis=1))
            variants = np.repeat(values[:, :1], dimension + 1, axis=1)
            variants[np.arange(dimension), np.arange(dimension) + 1] = values[:, 1]
            fixed_lengths = None if lengths is None else np.tile(lengths[active], dimension + 1)
            predictions = self._compute_predictions(
                variants.reshape(dimension, (dimension + 1) * len(active)), fixed_lengths
            )
            return observed.evaluate_loss(
                predictions.reshape(-1, dimension + 1, len(active)), participants[active], step_sizes
            )[:3]

        def evaluate_points(active: Ints, points: Floats) -> tuple[Floats, Floats, Floats]:
            parts = [
                score_batch(active[first : first + batch_size], points[first : first + batch_size])
                for first in range(0, len(active), batch_size)
            ]
            loss, gradient, curvature = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
            return loss, gradient, curvature

        return minimize_locally(
            evaluate_points, starts, max_iterations, tolerance, secant=secant, order=order, prune=prune
        )

    def _map_from_unit(self, unit: Floats) -> Floats:
        return np.array([from_unit(p, row) for p, row in zip(self.free, unit, strict=False)]).reshape(unit.shape)

    def _compute_predictions(self, free: Floats, lengths: Floats | None) -> Floats:
        values = self.space.fixed | {p.name: row for p, row in zip(self.free, free, strict=False)}
        if self.length and lengths is not None:
            values["chain_length"] = lengths
        predictions = self.predict(values)
        # Without free parameters, the model returns one column for any number of settings.
        return predictions if self.free else np.repeat(predictions, free.shape[1], axis=1)


def build_chain_length_grid(length: Parameter) -> Floats:
    """Return the chain lengths at which the loss is profiled. Infinity is included if `length` allows it."""
    values = [length.low, *(value for value in CHAIN_LENGTH_GRID if length.low < value < length.high), length.high]
    return np.array([*values, np.inf] if length.spacing == "reciprocal" else values, dtype=float)


def _select_best_points(participants: Ints, points: Floats, losses: Floats) -> tuple[Floats, Floats]:
    order = np.lexsort((losses, participants))
    first = order[np.searchsorted(participants[order], np.arange(participants.max() + 1))]
    return points[first], losses[first]
