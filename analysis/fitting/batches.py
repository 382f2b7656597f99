"""Splits participants into batches that share a design, and optimises the batches in parallel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from ..common.jit import Floats, Ints
from .executor import BatchExecutor
from .global_optimizer import GlobalOptimizer, Optima, OptimizerConfig, Predict
from .losses import ObservedData
from .parameter_space import ParameterSpace

Advance = Callable[[int], None]
PARTICIPANT_BATCH_SIZE = 500


@dataclass(frozen=True)
class SufficientStatistics:
    """Sufficient statistics for each participant and cell (a query or a state), sorted by both indices."""

    participant_index: Ints
    cell: Ints
    count: Floats
    mean: Floats | None = None
    within_cell_sse: Floats | None = None  # squared error around the mean

    @staticmethod
    def from_counts(person: Ints, cell: Ints, count: Floats) -> "SufficientStatistics":
        sums = pd.Series(count, dtype=float).groupby([person, cell]).sum()
        return SufficientStatistics(*_split_levels(sums.index), sums.to_numpy())

    @staticmethod
    def from_ratings(person: Ints, cell: Ints, rating: Floats) -> "SufficientStatistics":
        # Sorted, so that rounding does not depend on the order of the rows.
        order = np.lexsort((rating, cell, person))
        groups = pd.Series(rating[order]).groupby([person[order], cell[order]])
        count = groups.size().astype(float)
        scatter = groups.var(ddof=0) * count
        return SufficientStatistics(
            *_split_levels(count.index), count.to_numpy(), groups.mean().to_numpy(), scatter.to_numpy()
        )

    def collapse_to_means(self) -> "SufficientStatistics":
        """Treat each mean as a single rating."""
        return SufficientStatistics(
            self.participant_index, self.cell, np.ones_like(self.count), self.mean, np.zeros_like(self.count)
        )

    def slice_rows(self, rows: slice) -> "SufficientStatistics":
        """Return these rows, with participant indices that start at 0."""
        rest = (None if values is None else values[rows] for values in (self.mean, self.within_cell_sse))
        return SufficientStatistics(
            self.participant_index[rows] - self.participant_index[rows.start], self.cell[rows], self.count[rows], *rest
        )

    def sum_by_participant(self, values: Floats) -> Floats:
        return np.bincount(self.participant_index, values).astype(float)


def _split_levels(index: pd.Index) -> tuple[Ints, Ints]:
    return index.get_level_values(0).to_numpy(np.int64), index.get_level_values(1).to_numpy(np.int64)


def optimize_participants(
    space: ParameterSpace,
    tally: SufficientStatistics,
    predictor: Callable[[Ints], Predict],
    effort: OptimizerConfig,
    *,
    workers: BatchExecutor,
    advance: Advance = lambda _: None,
    relative_cost: int = 1,
) -> Optima:
    """`predictor` takes a batch's cells. A higher `relative_cost` makes batches smaller, so that progress shows."""
    state_count, all_cells = len(space.model.network.states), np.unique(tally.cell)
    max_cells = max(256, 8 * int(np.bincount(tally.participant_index).max())) * relative_cost

    @lru_cache(maxsize=4)
    def get_optimizer(cells: tuple[int, ...]) -> GlobalOptimizer:
        return GlobalOptimizer(space, predictor(np.array(cells)), max(state_count, len(cells)), effort)

    def create_job(rows: slice) -> tuple[GlobalOptimizer, Ints, SufficientStatistics]:
        # Batches with the same cells share one grid.
        cells = all_cells if len(all_cells) <= max_cells else np.unique(tally.cell[rows])
        return get_optimizer(tuple(cells)), cells, tally.slice_rows(rows)

    max_participants = max(1, min(PARTICIPANT_BATCH_SIZE, 64 * PARTICIPANT_BATCH_SIZE // (state_count * relative_cost)))
    parts = []
    for optima in workers.map(optimize_batch, map(create_job, _split_batches(tally, max_participants, max_cells))):
        parts.append(optima)
        advance(len(optima.loss))
    return Optima(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))


def optimize_batch(job: tuple[GlobalOptimizer, Ints, SufficientStatistics]) -> Optima:
    search, cells, tally = job
    column = np.searchsorted(cells, tally.cell)

    def build_dense_matrix(values: Floats) -> Floats:
        dense = np.zeros((tally.participant_index[-1] + 1, len(cells)))
        dense[tally.participant_index, column] = values
        return dense

    if tally.mean is None or tally.within_cell_sse is None:
        return search.run(ObservedData(build_dense_matrix(tally.count)))
    scatter = tally.sum_by_participant(tally.within_cell_sse)
    return search.run(
        ObservedData(
            build_dense_matrix(tally.count), build_dense_matrix(tally.mean), scatter, search.space.scale_bounds
        )
    )


def _split_batches(tally: SufficientStatistics, max_participants: int, max_cells: int) -> Iterator[slice]:
    """Every participant in a batch is evaluated on all of its cells, so a batch ends early where designs differ."""
    starts = np.searchsorted(tally.participant_index, np.arange(tally.participant_index[-1] + 2))
    first, participant_count = 0, len(starts) - 1
    while first < participant_count:
        size = min(max_participants, participant_count - first)
        while len(np.unique(tally.cell[starts[first] : starts[first + size]])) > max_cells:
            size = (size + 1) // 2
        yield slice(starts[first], starts[first + size])
        first += size
