"""Fixes a model's optional parameters for the participants whose queries cannot identify them."""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ...experiment import Query
from ..common.jit import Floats
from .batches import SufficientStatistics
from .initial_points import generate_kronecker_points
from .parameter_space import ParameterSpace, from_unit

FINITE_DIFFERENCE_STEP = 1e-5
RANK_TOLERANCE = 1e-13  # a squared derivative below this is rounding error


def fit_identified(
    fit: Callable[[ParameterSpace, SufficientStatistics, pd.Index], pd.DataFrame],
    space: ParameterSpace,
    tally: SufficientStatistics,
    queries: Sequence[Query],
    participants: pd.Index,
) -> pd.DataFrame:
    """Call `fit` for each group with the same unidentifiable parameters, which are NaN and are not counted in `k`."""
    optional = [parameter for parameter in space.free if parameter.optional]
    if not optional:
        return fit(space, tally, participants)
    patterns, pattern_of = np.unique(_find_unidentifiable(space, tally, queries), axis=0, return_inverse=True)
    tables = []
    for pattern_index, pattern in enumerate(patterns):
        fixed_values = {
            parameter.name: parameter.low
            for parameter, is_unidentifiable in zip(optional, pattern, strict=True)
            if is_unidentifiable
        }
        reduced_space, in_group = copy(space), pattern_of == pattern_index
        reduced_space.fixed, reduced_space.free = (
            space.fixed | fixed_values,
            [p for p in space.free if p.name not in fixed_values],
        )
        rows = in_group[tally.participant_index]
        columns = (None if c is None else c[rows] for c in (tally.mean, tally.within_cell_sse))
        group_tally = SufficientStatistics(
            np.cumsum(in_group)[tally.participant_index[rows]] - 1, tally.cell[rows], tally.count[rows], *columns
        )
        tables.append(
            fit(reduced_space, group_tally, participants[in_group]).assign(**dict.fromkeys(fixed_values, np.nan))
        )
    return pd.concat(tables).loc[participants]


def _find_unidentifiable(space: ParameterSpace, tally: SufficientStatistics, queries: Sequence[Query]) -> np.ndarray:
    """Return a mask with shape (participant, optional parameter): true if removing it keeps the Jacobian's rank."""
    jacobian = _compute_jacobian(space, queries)
    dimension = jacobian.shape[1]
    query_mask = csr_array(
        (np.ones(len(tally.cell)), (tally.participant_index, tally.cell)),
        (tally.participant_index[-1] + 1, len(queries)),
    )
    products = (query_mask @ (jacobian[:, :, None] * jacobian[:, None, :]).reshape(len(queries), -1)).reshape(
        -1, dimension, dimension
    )
    products /= np.bincount(tally.participant_index)[:, None, None]

    def compute_rank(columns: np.ndarray) -> np.ndarray:
        return np.linalg.matrix_rank(products * np.outer(columns, columns), tol=RANK_TOLERANCE, hermitian=True)

    full_rank = compute_rank(np.ones(dimension))
    return np.column_stack(
        [compute_rank(np.arange(dimension) != index) == full_rank for index, p in enumerate(space.free) if p.optional]
    )


def _compute_jacobian(space: ParameterSpace, queries: Sequence[Query]) -> Floats:
    """Return the derivative of each answer with respect to each free parameter and the scale, at a generic setting."""
    dimension = len(space.free)
    steps = FINITE_DIFFERENCE_STEP * np.hstack([np.eye(dimension), -np.eye(dimension)])
    units = 0.3 + 0.4 * generate_kronecker_points(dimension, 1).T + steps
    values = {parameter.name: from_unit(parameter, unit) for parameter, unit in zip(space.free, units, strict=True)}
    answers = space.model.predict_unscaled_ratings(space.fixed | values, queries)
    jacobian = (answers[:, :dimension] - answers[:, dimension:]) / (2 * FINITE_DIFFERENCE_STEP)
    return jacobian if space.scale.fixed is not None else np.column_stack([jacobian, answers.mean(axis=1)])
