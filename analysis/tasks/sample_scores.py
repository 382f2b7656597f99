"""The log-likelihoods of samples as a continuous function of a model's own parameters, for hierarchical fits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy  # scipy.interpolate is slow to import, and loads on first use

from ..common.jit import Floats
from ..fitting.parameter_space import ParameterSpace
from .observation import Values


class SampleScores:
    """Interpolates linearly in `scores`, whose first axis is the row of `grid` from `build_parameter_grid`.

    Attributes
    ----------
    parameters
        The model's own free parameters, with bounds that lie within the grid.
    """

    def __init__(self, space: ParameterSpace, grid: pd.DataFrame, scores: Floats) -> None:
        axes = {str(name): np.unique(column) for name, column in grid.items()}
        free = {parameter.name: parameter for parameter in space.free}
        self.parameters = [
            replace(free[name], low=max(free[name].low, axis[0]), high=min(free[name].high, axis[-1]))
            for name, axis in axes.items()
        ]
        self._first_scores = scores[0]
        table = scores.reshape(*map(len, axes.values()), *scores.shape[1:])
        self._interpolator = scipy.interpolate.RegularGridInterpolator(list(axes.values()), table) if axes else None

    def interpolate_scores(self, values: Values) -> Floats:
        """Return the scores, with the setting as the first axis."""
        if self._interpolator is None:
            return np.broadcast_to(self._first_scores, (len(next(iter(values.values()))), *self._first_scores.shape))
        return self._interpolator(np.column_stack([values[p.name].clip(p.low, p.high) for p in self.parameters]))
