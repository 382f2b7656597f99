"""The likelihood of probability judgments in a hierarchical fit."""

import numpy as np
import pandas as pd

from ....experiment import Query
from ...common.jit import Floats
from ...fitting.parameter_space import ParameterSpace
from ...models import DistributionModel, Model, find_response_model
from ...models.response_models import RESPONSE_SLOPE, SCALE, IdentityResponse, LogOddsResponse
from ..base import TaskFit
from ..observation import ObservationModel, Prior, Values
from ..rating_noise import MIDPOINT, NOISE, NOISE_PRIORS, RatingNoise
from .effects import get_contrasts


class RatingObservations(ObservationModel):
    """A `DistributionModel` has its own noise, which replaces the response model and the logistic noise."""

    response_column = "rating"
    score_label = "Rating"
    priors = NOISE_PRIORS | {RESPONSE_SLOPE.name: Prior(0, 0.5, 0.3), SCALE.name: Prior(-0.5, 0.75, 0.5)}
    is_joinable = True

    def __init__(self, task_fit: TaskFit, model: Model) -> None:
        super().__init__(task_fit, model)
        self.has_own_noise = isinstance(model, DistributionModel)
        response_model = task_fit.options.response_model
        if self.has_own_noise or not task_fit.options.is_response_model_chosen:
            response_model = find_response_model(IdentityResponse.name if self.has_own_noise else LogOddsResponse.name)
        space = ParameterSpace(model, task_fit.network, task_fit.options.constraints, response_model)
        self.model, self.response_model = space.model, response_model
        query_index, texts = pd.factorize(self.answers["query"], sort=True)
        self.queries = tuple(Query.parse(text, task_fit.network) for text in texts)
        self.query_types = self.answers["query"].map(get_contrasts(task_fit).type_by_query)
        unit_index, ratings = self.answers["participant"].to_numpy(np.int64), self.answers["rating"].to_numpy(float)
        self.noise = RatingNoise(unit_index, query_index, ratings)
        own = [p for p in self.noise.parameters if not (self.has_own_noise and p is NOISE)]
        self.declare_parameters(space, *([space.scale] if response_model.scale.fixed is None else []), *own)

    def compute_log_likelihood(self, values: Values) -> Floats:
        if not self.has_own_noise:
            return self.noise.compute_log_likelihood(self._predict_ratings(values), values)
        settings = self.index_settings(values)
        probabilities = self._predict_distributions(values, settings)
        in_bin = (probabilities * self.noise.compute_bin_weights()).sum(axis=-1)
        rate = self.noise.get_midpoint_rate(values)[settings]
        return self.sum_by_setting(settings, np.log((1 - rate) * in_bin + rate * (self.noise.ratings == MIDPOINT)))

    def simulate_responses(self, values: Values, rng: np.random.Generator) -> Floats:
        settings = self.index_settings(values)
        if not self.has_own_noise:
            return self.noise.simulate_ratings(self._predict_ratings(values), values, settings, rng)
        cumulative = self._predict_distributions(values, settings).cumsum(axis=-1)
        integers = (cumulative < rng.random((*settings.shape, 1))).sum(axis=-1)
        return self.noise.report_ratings(integers + rng.uniform(-0.5, 0.5, settings.shape), values, settings, rng)

    def label_questions(self) -> pd.Series:
        return self.query_types

    def describe_likelihood(self) -> str:
        if self.has_own_noise:
            return f"The model {self.model.model.name} gave the noise of its ratings itself."
        return (
            f"The expected rating followed from the model's probability by the response model "
            f"'{self.response_model.name}'. {self.noise.description}"
        )

    def _predict_ratings(self, values: Values) -> Floats:
        return self.response_model.predict_ratings(self.model.predict_answers(values, self.queries), values)

    def _predict_distributions(self, values: Values, settings: Floats) -> Floats:
        """Return the probability of each integer rating, with shape (copy, row, rating)."""
        return self.model.predict_rating_probabilities(values, self.queries)[self.noise.cell_index, :, settings]


OBSERVATION_MODEL = RatingObservations
