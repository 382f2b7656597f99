"""The likelihood of forced choices in a hierarchical fit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....experiment.steps.forced_choice.pairs import OPTIONS
from ...common.jit import Floats
from ...models import Model, ResponseModel
from ..base import TaskFit
from ..categorical import CategoricalObservations
from ..observation import Prior
from .section import SCORES
from .task import CHOICE_RULE, TEMPERATURE, THRESHOLD, fix_unused_threshold


class ComparisonObservations(CategoricalObservations):
    score_label = "First chosen (%)"
    priors = dict.fromkeys((TEMPERATURE.name, THRESHOLD.name), Prior(-1, 1, 0.5))
    is_joinable = True

    def __init__(self, task_fit: TaskFit, model: Model, response_model: ResponseModel | None = None) -> None:
        super().__init__(replace(task_fit, options=fix_unused_threshold(task_fit.answers, task_fit.options)), model)

    def score_responses(self, responses: NDArray[Any]) -> Floats:
        return np.array([SCORES[option] for option in OPTIONS])[responses]

    def label_questions(self) -> pd.Series:
        return self.answers["pair"]

    def describe_likelihood(self) -> str:
        return CHOICE_RULE


OBSERVATION_MODEL = ComparisonObservations
