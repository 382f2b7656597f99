"""The likelihood of rated samples in a hierarchical fit."""

import numpy as np
import pandas as pd

from ....experiment.causal.case_counts import parse_cases
from ...common.jit import Floats
from ...fitting.sample_likelihood import build_parameter_grid, compute_grid_log_likelihoods
from ...models import Model, Parameter
from ..base import TaskFit
from ..observation import ObservationModel, Values
from ..rating_noise import NOISE_PRIORS, RatingNoise
from ..sample_scores import SampleScores

LEVEL = Parameter("mean_rating", 0, 100)
SLOPE = Parameter("sample_slope", 0.5, 100, spacing="log")  # in rating points per SD of the samples' log-likelihoods
MIN_SCORE_SD = 1e-4  # scores that differ only by the optimizer's tolerance carry no information


class SampleRatingObservations(ObservationModel):
    response_column = "rating"
    score_label = "Rating"
    priors = NOISE_PRIORS

    def __init__(self, task_fit: TaskFit, model: Model) -> None:
        super().__init__(task_fit, model)
        network, options = task_fit.network, task_fit.options
        sample_index, cases = pd.factorize(self.answers["cases"], sort=True)
        samples = np.array([parse_cases(text, network) for text in cases], dtype=float)
        space = options.create_space(model, network, joint_only=True)
        grid = build_parameter_grid(space, options.constraints)
        scores = compute_grid_log_likelihoods(model, network, samples, grid, options.constraints, lambda _: None)
        with np.errstate(invalid="ignore"):
            centered, sd = scores - scores.mean(axis=1, keepdims=True), scores.std(axis=1, keepdims=True)
            # Where a short chain cannot give some sample, the ratings are unrelated to the scores, as in point fits.
            self.scores = SampleScores(space, grid, np.where(sd > MIN_SCORE_SD, centered / sd, 0))
        unit_index, ratings = self.answers["participant"].to_numpy(np.int64), self.answers["rating"].to_numpy(float)
        self.noise = RatingNoise(unit_index, sample_index, ratings)
        self.declare_parameters(None, *self.scores.parameters, LEVEL, SLOPE, *self.noise.parameters)

    def compute_log_likelihood(self, values: Values) -> Floats:
        return self.noise.compute_log_likelihood(self._predict_ratings(values), values)

    def simulate_responses(self, values: Values, rng: np.random.Generator) -> Floats:
        return self.noise.simulate_ratings(self._predict_ratings(values), values, self.index_settings(values), rng)

    def label_questions(self) -> pd.Series:
        return self.answers["sample"]

    def describe_likelihood(self) -> str:
        return (
            "The expected rating of a sample rose linearly with its greatest log-likelihood, standardized across the "
            f"samples. {self.noise.description}"
        )

    def _predict_ratings(self, values: Values) -> Floats:
        return values[LEVEL.name] + values[SLOPE.name] * self.scores.interpolate_scores(values).T


OBSERVATION_MODEL = SampleRatingObservations
