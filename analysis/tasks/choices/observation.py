"""The likelihood of choices among networks in a hierarchical fit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....experiment.steps.network_choice import TAUGHT
from ...common.jit import Floats, Ints
from ...fitting.sample_likelihood import build_parameter_grid
from ...models import Model
from ..base import TaskFit
from ..observation import ObservationModel, Values
from ..sample_scores import SampleScores
from .fitting import TEMPERATURE, score_options
from .options import get_option_texts, resolve_options


class ChoiceObservations(ObservationModel):
    response_column = "choice"
    score_label = "Choices of the taught network (%)"

    def __init__(self, task_fit: TaskFit, model: Model) -> None:
        super().__init__(task_fit, model)
        network, options = task_fit.network, task_fit.options
        option_sets = resolve_options(network, self.answers) or {}
        keys = pd.MultiIndex.from_arrays([self.answers["cases"], get_option_texts(self.answers)])
        self.stimulus_index, distinct = keys.factorize()
        stimuli = [(cases, option_sets[text]) for cases, text in distinct]
        self.names = pd.Index(sorted({name for _, offered in stimuli for name in offered}))
        self.choice_index = self.names.get_indexer(pd.Index(self.answers["choice"]))
        space = options.create_space(model, network, joint_only=True)
        grid = build_parameter_grid(space, options.constraints)
        self.scores = SampleScores(space, grid, score_options(model, stimuli, self.names, grid, options))
        self.declare_parameters(None, *self.scores.parameters, replace(TEMPERATURE, spacing="log"))

    def compute_log_likelihood(self, values: Values) -> Floats:
        settings = self.index_settings(values)
        logits = self._compute_logits(values, settings)
        chosen = logits[:, np.arange(len(self.choice_index)), self.choice_index]
        return self.sum_by_setting(settings, chosen - np.log(np.exp(logits).sum(axis=-1)))

    def simulate_responses(self, values: Values, rng: np.random.Generator) -> NDArray[Any]:
        logits = self._compute_logits(values, self.index_settings(values))
        return self.names.to_numpy()[(logits + rng.gumbel(size=logits.shape)).argmax(axis=-1)]

    def score_responses(self, responses: NDArray[Any]) -> Floats:
        return 100.0 * (responses == TAUGHT)

    def label_questions(self) -> pd.Series:
        return self.answers["sample"]

    def describe_likelihood(self) -> str:
        return "A choice followed a softmax of the sample's greatest log-likelihoods under the networks offered."

    def _compute_logits(self, values: Values, settings: Ints) -> Floats:
        """Return an array with shape (copy, row, option), whose greatest value in each row is 0."""
        scores = self.scores.interpolate_scores(values)
        logits = (scores - scores.max(axis=-1, keepdims=True)) / values[TEMPERATURE.name][:, None, None]
        return logits[settings, self.stimulus_index]


OBSERVATION_MODEL = ChoiceObservations
