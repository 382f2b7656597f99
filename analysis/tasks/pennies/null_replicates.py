"""Null replicates of each participant's penny sheet."""

import numpy as np
import pandas as pd
from scipy.special import kl_div

from ....experiment.causal.graph_analysis import find_symmetric_variables
from ...common.jit import Floats
from ...fitting.model_fit import ModelFit
from ..base import NullSimulator, TaskFit
from ..null_replicates import FINITE_DIFFERENCE_STEP, ResidualModel, perturb_parameters
from .sheets import build_answers, count_pennies

# A count's variance is a power of its expected value: 0 for rounding, 1 for random draws, 2 for a share misjudged.
NOISE_POWERS = np.linspace(0, 2, 9)
MIN_EXPECTED_COUNT = 0.1


class PennyNullSimulator(NullSimulator):
    """Counts are fractional, since a participant's residuals already include their rounding error."""

    def __init__(self, task_fit: TaskFit, normative: ModelFit) -> None:
        self.network, options = task_fit.network, task_fit.options
        _, counts = count_pennies(self.network, task_fit.answers)
        states = pd.DataFrame(self.network.states, columns=self.network.variables)
        separate = options.constraints.list_separate_names(self.network)
        groups = [[name] for name in states] if separate else find_symmetric_variables(self.network)
        self.type_index = states.groupby([states[group].sum(axis=1) for group in groups]).ngroup().to_numpy()

        def sum_by_type(values: Floats) -> Floats:
            return pd.DataFrame(values.T).groupby(self.type_index).sum().to_numpy().T

        observed, type_sizes = sum_by_type(counts), np.bincount(self.type_index)
        joints = np.maximum(sum_by_type(normative.predict_joints()), 1e-12)
        space = options.create_space(normative.model.model, self.network)
        slopes = [
            (sum_by_type(perturbed.predict_joints()) - joints) / FINITE_DIFFERENCE_STEP / joints
            for perturbed in perturb_parameters(normative, space)
        ]
        slopes = np.stack([np.ones_like(joints), *slopes], axis=2)
        fitted = joints * observed.sum(axis=1, keepdims=True)
        level = np.maximum(fitted / type_sizes, MIN_EXPECTED_COUNT)
        candidates = (
            ResidualModel(observed, fitted, np.sqrt(type_sizes * level**power), slopes) for power in NOISE_POWERS
        )
        self.residuals = max(candidates, key=ResidualModel.compute_log_likelihood)
        self.split = (counts + 1e-9) / (observed + 1e-9 * type_sizes)[:, self.type_index]

    def simulate(self, replicate_count: int, rng: np.random.Generator) -> pd.DataFrame:
        type_counts = self.residuals.sample_residuals(np.inf, _compute_deviance, replicate_count, rng)
        counts = type_counts[:, self.type_index] * self.split[:, :, None]
        return build_answers(counts.transpose(0, 2, 1).reshape(-1, len(self.type_index)).round(6))


def _compute_deviance(counts: Floats, expected: Floats) -> Floats:
    """Extended quadratically below a count of 0, so that it is defined for any residual."""
    expected = np.maximum(expected, 1e-9)
    return (2 * kl_div(counts.clip(0), expected) + counts.clip(max=0) ** 2 / expected).sum(axis=1, keepdims=True)
