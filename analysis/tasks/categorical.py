"""The base classes of tasks whose response is one of a few options. One formula serves the fits, bots and power."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ...experiment import Network
from ..common.jit import Floats, Ints
from ..data import index_participants
from ..fitting.batches import Advance, SufficientStatistics, optimize_participants
from ..fitting.condition_fit import fit_model
from ..fitting.condition_space import create_cell_predictor
from ..fitting.global_optimizer import OptimizerConfig, Predict
from ..fitting.model_fit import (
    CRITERIA,
    FAST_SEARCH,
    INTERVAL_COLUMNS,
    FitOptions,
    ModelFit,
    add_criteria,
    add_interval,
    build_parameter_table,
    join_true_names,
)
from ..fitting.parameter_space import ParameterSpace
from ..fitting.profile_intervals import CONFIDENCE
from ..models import BoundModel, Model, Parameter, ResponseModel
from ..models.bound_model import Values
from .agent import Agent
from .base import SimulatedTask, TaskFit
from .observation import ObservationModel

MIN_PROBABILITY = 1e-100  # keeps the loss and its gradient finite
PREDICTION_BATCH_SIZE = 64  # participants
STIMULUS_INDEX, OPTION_INDEX = "stimulus (index)", "option (index)"  # the suffix keeps them apart from factors' names


class ChoiceRule(ResponseModel):
    """Declares the parameters that turn any model's beliefs into choices. `predict_probabilities` applies them."""

    name = "choice"

    def __init__(self, *parameters: Parameter) -> None:
        self.shape_parameters = parameters


class CategoricalTask(SimulatedTask):
    """A task that is fitted by maximum likelihood, from the probability of each option for each stimulus."""

    response_model = ChoiceRule()
    needs_joint = False
    fits_conditions = True
    optimizer_config = OptimizerConfig()

    @abstractmethod
    def encode_answers(self, network: Network, answers: pd.DataFrame) -> tuple[pd.Series, Ints]:
        """Return each row's stimulus, which is hashable and sortable, and the index of its chosen option."""

    @abstractmethod
    def predict_probabilities(self, model: BoundModel, stimuli: Sequence[Any], values: Values) -> Floats:
        """Return an array with shape (stimulus, option, setting). An option that is not offered has 0."""

    def create_space(self, model: Model, network: Network, options: FitOptions) -> ParameterSpace:
        assert self.response_model
        return ParameterSpace(model, network, options.constraints, self.response_model)

    def fit(self, network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
        options, fits = options.with_response_model(self.response_model), []
        for model in options.models:
            advance = options.progress(f"{model.name}, {self.label}", answers["participant"].nunique())
            fits.append(fit_model(model, network, answers, options, partial(self._fit_table, options, advance)))
        return fits

    def _fit_table(
        self,
        options: FitOptions,
        advance: Advance,
        space: ParameterSpace,
        answers: pd.DataFrame,
        networks: list[Network],
        context_index: Ints,
    ) -> pd.DataFrame:
        participants, participant_index = index_participants(answers)
        keys, option_index = self.encode_answers(networks[0], answers)
        stimulus_index, stimuli = pd.factorize(keys, sort=True)
        option_count = int(option_index.max()) + 1
        cell_count = len(stimuli) * option_count
        cells = context_index * cell_count + stimulus_index * option_count + option_index
        create_predictor = partial(self._create_predictor, list(stimuli), option_count)
        optima = optimize_participants(
            space,
            SufficientStatistics.from_counts(participant_index, cells, np.ones(len(cells))),
            partial(create_cell_predictor, space.model, create_predictor, cell_count),
            FAST_SEARCH if options.fast_search else self.optimizer_config,
            workers=options.workers,
            advance=advance,
        )
        table = build_parameter_table(space, optima, participants, scaled=False)
        table["n"], table["objective"] = np.bincount(participant_index), "choice_likelihood"
        add_criteria(table, 2 * table["loss"].to_numpy(), table["k"].to_numpy())
        add_interval(table, space, optima, chdtri(1, 1 - CONFIDENCE) / 2)
        flags = {"too_few_answers": table["n"] <= table["k"], "no_fit": table["loss"].isna()}
        table["flag"] = join_true_names({name: mask.to_numpy() for name, mask in flags.items()}, len(table))
        table.loc[table["flag"] != "", table.columns.intersection([*CRITERIA, *INTERVAL_COLUMNS])] = np.nan
        return table

    def predict_options(self, fit: ModelFit, answers: pd.DataFrame) -> Floats:
        """Return the fitted probabilities, with shape (row of `answers`, option)."""
        participants, stimuli = answers["participant"], self.encode_answers(fit.model.network, answers)[0]
        parts = [
            pd.DataFrame(self._predict_rows(local, participants.iloc[rows], stimuli.iloc[rows]), rows)
            for local, rows in fit.iterate_contexts(answers)
        ]
        return pd.concat(parts).sort_index().fillna(0).to_numpy()

    @property
    def question_columns(self) -> Sequence[str]:
        return [STIMULUS_INDEX, OPTION_INDEX]

    def build_value_table(self, network: Network, answers: pd.DataFrame) -> pd.DataFrame:
        """Return a row for each trial and option, whose `value` is 100 if it was chosen and otherwise 0."""
        stimuli, chosen = self.encode_answers(network, answers)
        trials = answers.assign(**{STIMULUS_INDEX: pd.factorize(stimuli, sort=True)[0]})
        options = (
            trials.assign(value=100.0 * (chosen == index), **{OPTION_INDEX: index}) for index in np.unique(chosen)
        )
        return pd.concat(options, ignore_index=True)

    def predict_values(self, fit: ModelFit, values: pd.DataFrame) -> Floats:
        probabilities = pd.DataFrame(self.predict_options(fit, values))
        probabilities = probabilities.reindex(columns=range(values[OPTION_INDEX].max() + 1), fill_value=0).to_numpy()
        return 100 * probabilities[np.arange(len(values)), values[OPTION_INDEX]]

    def compute_guess_value(self, expected: Floats) -> float:
        return float(expected.mean())

    def draw_option(self, agent: Agent, network: Network, stimulus: Any, rng: Random) -> int:
        """Return the index of the option that a bot chooses."""
        model, values = agent.bind_network(network)
        probabilities = self.predict_probabilities(model, [stimulus], {**agent.settings, **values})[0, :, 0]
        return rng.choices(range(len(probabilities)), probabilities.tolist())[0]

    def draw_options(
        self, truth: ModelFit, participants: pd.Series, stimuli: pd.Series, rng: np.random.Generator
    ) -> Ints:
        """Return the index of a chosen option for each pair of a participant in `truth` and a stimulus."""
        return _draw_indices(self._predict_rows(truth, participants, stimuli), rng)

    def draw_response_parameters(
        self, agent: Agent, count: int, spread: float, rng: np.random.Generator
    ) -> dict[str, Any]:
        return {
            setting.fitted.name: agent.settings[setting.parameter.name] * rng.lognormal(0, spread / 2, count)
            for setting in self.response_settings
        }

    def _create_predictor(self, stimuli: list[Any], option_count: int, model: BoundModel, cells: Ints) -> Predict:
        stimulus_indices, rows = np.unique(cells // option_count, return_inverse=True)
        selected = tuple(stimuli[index] for index in stimulus_indices)
        return partial(self._predict_cells, model, selected, rows, cells % option_count)

    def _predict_cells(
        self, model: BoundModel, stimuli: Sequence[Any], rows: Ints, option_indices: Ints, values: Values
    ) -> Floats:
        return np.maximum(self.predict_probabilities(model, stimuli, values)[rows, option_indices], MIN_PROBABILITY)

    def _predict_rows(self, fit: ModelFit, participants: pd.Series, stimuli: pd.Series) -> Floats:
        """Evaluates each batch of participants on its own stimuli only, so that the cost is linear."""
        assert self.response_model
        parameters = (*fit.model.parameters.values(), *self.response_model.parameters)
        participant_index = fit.table.index.get_indexer(pd.Index(participants))
        parts = []
        for rows in participants.groupby(participant_index // PREDICTION_BATCH_SIZE).indices.values():
            table_rows, setting_index = np.unique(participant_index[rows], return_inverse=True)
            table = fit.table.iloc[table_rows]
            values = {p.name: np.full(len(table), table.get(p.name, p.fixed), dtype=float) for p in parameters}
            stimulus_index, selected = pd.factorize(stimuli.iloc[rows])
            probabilities = self.predict_probabilities(fit.model, tuple(selected), values)
            # A model with no parameter returns one setting.
            parts.append(pd.DataFrame(probabilities[stimulus_index, :, setting_index % probabilities.shape[2]], rows))
        return pd.concat(parts).sort_index().fillna(0).to_numpy()


class CategoricalObservations(ObservationModel):
    """The hierarchical likelihood of a `CategoricalTask`. The response is the index of the chosen option."""

    response_column = "option"

    def __init__(self, task_fit: TaskFit, model: Model, response_model: ResponseModel | None = None) -> None:
        super().__init__(task_fit, model)
        assert isinstance(task_fit.task, CategoricalTask)
        self.task, self.network = task_fit.task, task_fit.network
        space = self.task.create_space(model, self.network, task_fit.options)
        keys, self.option_index = self.task.encode_answers(self.network, self.answers)
        self.stimulus_index, stimuli = pd.factorize(keys, sort=True)
        self.model, self.stimuli = space.model, tuple(stimuli)
        self.answers = self.answers.assign(**{self.response_column: self.option_index})
        self.declare_parameters(space)

    def compute_log_likelihood(self, values: Values) -> Floats:
        settings = self.index_settings(values)
        probabilities = self.task.predict_probabilities(self.model, self.stimuli, values)
        chosen = probabilities[self.stimulus_index, self.option_index, settings]
        return self.sum_by_setting(settings, np.log(np.maximum(chosen, MIN_PROBABILITY)))

    def simulate_responses(self, values: Values, rng: np.random.Generator) -> Ints:
        probabilities = self.task.predict_probabilities(self.model, self.stimuli, values)
        return _draw_indices(probabilities[self.stimulus_index, :, self.index_settings(values)], rng)


def _draw_indices(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """Draw one index along the last axis."""
    cumulative = probabilities.cumsum(axis=-1)
    return (cumulative < cumulative[..., -1:] * rng.random((*cumulative.shape[:-1], 1))).sum(axis=-1)
