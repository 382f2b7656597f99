"""The likelihood of choices of an intervention in a hierarchical fit."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...common.jit import Floats
from ..categorical import CategoricalObservations
from ..observation import Prior
from .accounts import TEMPERATURE
from .beliefs import find_best_options
from .effects import get_option_values


class InterventionObservations(CategoricalObservations):
    score_label = "Most informative tests (%)"
    priors: ClassVar = {TEMPERATURE.name: Prior(-1, 1.5, 1)}

    def label_questions(self) -> pd.Series:
        return self.answers["problem"]

    def score_responses(self, responses: NDArray[Any]) -> Floats:
        is_best = find_best_options(get_option_values(self.answers)[0])
        return 100.0 * is_best[np.arange(len(is_best)), responses]

    def describe_likelihood(self) -> str:
        return "Each intervention was a categorical choice, with the probabilities of the point fits."


OBSERVATION_MODEL = InterventionObservations
