"""The maximised log-likelihood of samples of cases, on a grid of a model's own parameters."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ...experiment import Network
from ..common.jit import Floats
from ..models import Model
from .batches import Advance, SufficientStatistics
from .counts import fit_counts
from .executor import BatchExecutor
from .parameter_space import Constraints, ParameterSpace

MAX_CHAIN_LENGTH = 32
MIN_ANSWERS_FOR_AIC = 6


def compute_log_likelihoods(model: Model, network: Network, samples: Floats, constraints: Constraints) -> Floats:
    """One value for each row of `samples`. The multinomial coefficient makes different samples comparable."""
    sample, state = np.nonzero(samples)
    tally = SufficientStatistics(sample, state, samples[sample, state])
    optima = fit_counts(ParameterSpace(model, network, constraints, joint_only=True), tally, BatchExecutor(1))
    return gammaln(samples.sum(axis=1) + 1) - gammaln(samples + 1).sum(axis=1) - optima.loss


def build_parameter_grid(space: ParameterSpace, constraints: Constraints) -> pd.DataFrame:
    """A row for each setting of the model's own free parameters, which are per participant and not per sample."""
    own_names = {parameter.name for parameter in space.model.model.parameters}
    free = [parameter for parameter in space.free if parameter.name in own_names]
    axes = {p.name: np.linspace(p.low, p.high, 32 if len(free) == 1 else 7) for p in free}
    if length := space.chain_length:
        min_length = max(1, (length.limits or (length.low,))[0])
        low, high = constraints.bounds.get("chain_length", (min_length, MAX_CHAIN_LENGTH))
        axes["chain_length"] = np.unique(np.clip(np.arange(np.floor(low), np.ceil(high) + 1), low, high))
    return pd.DataFrame([dict(zip(axes, values, strict=True)) for values in product(*axes.values())])


def compute_grid_log_likelihoods(
    model: Model, network: Network, samples: Floats, grid: pd.DataFrame, constraints: Constraints, advance: Advance
) -> Floats:
    """A row for each row of `grid`, and a column for each sample."""
    scores = np.empty((len(grid), len(samples)))
    for row, values in enumerate(grid.to_numpy()):
        fixed = replace(constraints, fix={**constraints.fix, **dict(zip(grid.columns, values, strict=True))})
        scores[row] = compute_log_likelihoods(model, network, samples, fixed)
        advance(1)
    return scores


def find_grid_bounds(estimates: pd.DataFrame, grid: pd.DataFrame) -> dict[str, np.ndarray]:
    """By parameter, whether each participant's estimate is at an end of `grid`."""
    return {name: estimates[name].isin([grid[name].min(), grid[name].max()]).to_numpy() for name in grid.columns}
