"""The interface through which a task takes part in hierarchical fits.

`tasks/NAME/observation.py` defines a subclass of `ObservationModel`, and names it `OBSERVATION_MODEL`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..common.jit import Floats, Ints
from ..fitting.parameter_space import ParameterSpace
from ..models import Model, Parameter
from .base import Task, TaskFit

Values = Mapping[str, Floats]  # each parameter's values, with one entry per setting


@dataclass(frozen=True)
class Prior:
    """On the sampled scale: the population mean is Normal(`mean`, `sd`), and its SD is HalfNormal(`spread`).

    The sampled scale is the logarithm for a parameter with log spacing, and otherwise the log odds of its position
    between its bounds.
    """

    mean: float = 0.0
    sd: float = 1.5
    spread: float = 1.0


class ObservationModel(ABC):
    """The probability of one task's answers under one model.

    A unit is a participant or, where parameters vary by condition, a participant's trials in one condition. The column
    `participant` of `task_fit.answers` holds the unit's index, from 0. Methods evaluate several copies of all units in
    one call: entry `copy * unit_count + unit` of each array in `values` is that copy's value for that unit.

    Instances are pickled for Dask, and are called from several threads, so they must not change after `__init__`.

    Attributes
    ----------
    parameters
        Every parameter in `values`: the model's and the task's own. Those with `fixed` are not sampled.
    answers
        The rows that `simulate_responses` replicates. By default, those of `task_fit`.
    """

    response_column: ClassVar[str]  # of `answers`
    score_label: ClassVar[str]  # names the result of `score_responses` on an axis
    priors: ClassVar[Mapping[str, Prior]] = {}  # by parameter name, where the default of its spacing does not suit
    is_joinable: ClassVar[bool] = False  # whether it enters the joint fit, which shares the model's own parameters

    def __init__(self, task_fit: TaskFit, model: Model) -> None:
        self.answers = task_fit.answers
        self.unit_count = int(self.answers["participant"].max()) + 1
        self.parameters: Sequence[Parameter] = ()
        self._constraints = task_fit.options.constraints

    @abstractmethod
    def compute_log_likelihood(self, values: Values) -> Floats:
        """Return the log probability of each unit's answers, with one entry per setting."""

    @abstractmethod
    def simulate_responses(self, values: Values, rng: np.random.Generator) -> NDArray[Any]:
        """Return new values of `response_column`, with shape (copy, row of `answers`)."""

    @abstractmethod
    def label_questions(self) -> pd.Series:
        """Return a label for each row of `answers`. The predictive check compares the mean score of each label."""

    @abstractmethod
    def describe_likelihood(self) -> str:
        """Return the sentences of the methods text on this likelihood."""

    def score_responses(self, responses: NDArray[Any]) -> Floats:
        """Return a number for each response. The last axis of `responses` is the row of `answers`."""
        return responses.astype(float)

    def declare_parameters(self, space: ParameterSpace | None, *parameters: Parameter) -> None:
        """Set `parameters` to those of `space`, and then the task's own with the user's constraints applied."""
        constants = [Parameter(name, 0, 1, fixed=value) for name, value in space.fixed.items()] if space else []
        own = map(self._constraints.apply_to_parameter, parameters)
        self.parameters = [*(space.free if space else ()), *own, *constants]

    def index_settings(self, values: Values) -> Ints:
        """Return the setting of each answer, with shape (copy, row of `answers`), to index the arrays in `values`."""
        first_settings = np.arange(0, len(next(iter(values.values()))), self.unit_count)
        return first_settings[:, None] + self.answers["participant"].to_numpy(np.int64)

    def sum_by_setting(self, settings: Ints, log_probabilities: Floats) -> Floats:
        """Sum `log_probabilities` over the answers of each setting. `settings` is from `index_settings`."""
        return np.bincount(settings.ravel(), log_probabilities.ravel(), len(settings) * self.unit_count)


def find_observation_model(task: Task) -> type[ObservationModel] | None:
    """Return `OBSERVATION_MODEL` of the module `observation` in the package of `task`, or None without that module."""
    name = f"{type(task).__module__.rpartition('.')[0]}.observation"
    return import_module(name).OBSERVATION_MODEL if find_spec(name) else None
