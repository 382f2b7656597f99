"""The likelihood of predictions during learning in a hierarchical fit."""

from typing import Any, ClassVar

import pandas as pd
from numpy.typing import NDArray

from ...common.jit import Floats
from ..categorical import CategoricalObservations
from ..observation import Prior
from .accounts import TEMPERATURE


class PredictionObservations(CategoricalObservations):
    score_label = "Predicted present (%)"
    priors: ClassVar = {TEMPERATURE.name: Prior(0, 1.5, 1)}

    def label_questions(self) -> pd.Series:
        return self.answers["question"]

    def score_responses(self, responses: NDArray[Any]) -> Floats:
        return 100.0 * responses

    def describe_likelihood(self) -> str:
        return "Each prediction was a binary choice, with the probability of the point fits."


OBSERVATION_MODEL = PredictionObservations
