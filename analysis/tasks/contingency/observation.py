"""The likelihood of contingency ratings in a hierarchical fit."""

import numpy as np
import pandas as pd

from ...common.jit import Floats
from ...models import SCALE, Model, ResponseModel
from ..base import TaskFit
from ..observation import ObservationModel, Prior, Values
from ..rating_noise import NOISE_PRIORS, RatingNoise
from .accounts import EXPONENT, RESPONSE_FUNCTION, RESPONSE_MODEL, compute_values, index_stimuli
from .section import label_stimuli


class ContingencyObservations(ObservationModel):
    response_column = "rating"
    score_label = "Rating"
    priors = NOISE_PRIORS | {EXPONENT.name: Prior(0, 0.75, 0.5), SCALE.name: Prior(-0.5, 0.75, 0.5)}

    def __init__(self, task_fit: TaskFit, model: Model, response_model: ResponseModel | None = None) -> None:
        super().__init__(task_fit, model)
        stimulus_index, stimuli = index_stimuli(self.answers)
        self.account_values = compute_values(model, stimuli)[:, None]
        unit_index, ratings = self.answers["participant"].to_numpy(np.int64), self.answers["rating"].to_numpy(float)
        self.noise = RatingNoise(unit_index, stimulus_index, ratings)
        self.declare_parameters(None, *RESPONSE_MODEL.parameters, *self.noise.parameters)

    def compute_log_likelihood(self, values: Values) -> Floats:
        return self.noise.compute_log_likelihood(RESPONSE_MODEL.predict_ratings(self.account_values, values), values)

    def simulate_responses(self, values: Values, rng: np.random.Generator) -> Floats:
        expected = RESPONSE_MODEL.predict_ratings(self.account_values, values)
        return self.noise.simulate_ratings(expected, values, self.index_settings(values), rng)

    def label_questions(self) -> pd.Series:
        return label_stimuli(self.answers)

    def describe_likelihood(self) -> str:
        return f"{RESPONSE_FUNCTION} {self.noise.description}"


OBSERVATION_MODEL = ContingencyObservations
