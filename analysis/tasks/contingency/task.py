"""The contingency task. Its answers have the columns participant, table, direction, question and rating."""

from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from ....experiment import Network
from ....experiment.steps.contingency.counts import parse_counts
from ...common.jit import Floats
from ...data import Note, NoteKind
from ...fitting.model_fit import FitOptions, ModelFit
from ...models import SCALE
from ...presentation.elements import Section
from ...statistics.panel import Panel
from ..agent import RATING_NOISE, Agent, ResponseSetting, clip_to_slider
from ..base import SimulatedTask, TaskFit
from ..effects import Effect
from . import accounts, section
from .accounts import EXPONENT, RESPONSE_MODEL, Stimulus, compute_values
from .effects import BASE_RATE_EFFECT, SAMPLE_SIZE_EFFECT, compute_effects
from .fitting import fit_accounts, predict_ratings
from .reader import READER


class ContingencyTask(SimulatedTask):
    reader = READER
    label = "contingency ratings"
    order = 60
    trial_noun = "contingency rating"
    accounts = (accounts.CausalPower(), accounts.DeltaP(), accounts.CausalSupport())
    response_model = RESPONSE_MODEL
    response_parameters = (SCALE.name, EXPONENT.name)
    extra_columns = ("residual_sd",)
    response_settings = (ResponseSetting(SCALE, 100, SCALE), ResponseSetting(EXPONENT, 1, EXPONENT), RATING_NOISE)
    needs_joint = False
    fits_conditions = True
    effects = (BASE_RATE_EFFECT, SAMPLE_SIZE_EFFECT)
    figure_names = (section.FIGURE_NAME,)
    panel_figure = "the figure of contingency ratings"

    def fit(self, network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
        return fit_accounts(network, answers, options)

    @property
    def question_columns(self) -> Sequence[str]:
        return ["table", "direction"]

    def build_value_table(self, network: Network, answers: pd.DataFrame) -> pd.DataFrame:
        return answers.assign(value=answers["rating"])

    def predict_values(self, fit: ModelFit, values: pd.DataFrame) -> Floats:
        return predict_ratings(fit, values)

    def list_notes(self, task_fit: TaskFit) -> Iterator[Note]:
        if (task_fit.answers.groupby("participant")["question"].nunique() > 1).any():
            template = "Some people rated both strength and existence. One fit covers both kinds of their ratings."
            yield Note(NoteKind.INFO, template, task=self.name)

    def compute_effects(self, task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
        return compute_effects(answers)

    def build_fitted_answers(self, task_fit: TaskFit) -> pd.DataFrame:
        return section.build_ratings_table(task_fit).reset_index()

    def build_panel(self, task_fit: TaskFit) -> Panel:
        return section.build_panel(task_fit)

    def build_section(self, task_fit: TaskFit) -> Section:
        return section.build_section(task_fit)

    def describe_method(self, task_fits: Sequence[TaskFit]) -> Iterator[str]:
        yield f"Contingency ratings were fitted by least squares. {accounts.RESPONSE_FUNCTION}"

    def simulate_response(self, agent: Agent, network: Network, stimulus: Stimulus, rng: Random) -> int:
        expected = RESPONSE_MODEL.predict_ratings(compute_values(agent.model, [stimulus]), agent.settings)
        return agent.add_rating_noise(float(expected[0]), rng)

    def list_stimuli(self, step: Any, context: Any) -> list[Hashable]:
        direction = step.get_direction(context)
        return [(str(parse_counts(text)), direction, step.question) for text in step.tables] * step.repeats

    def draw_response_parameters(
        self, agent: Agent, count: int, spread: float, rng: np.random.Generator
    ) -> dict[str, Any]:
        noise, exponent = (
            agent.settings[parameter.name] * rng.lognormal(0, spread / 2, count)
            for parameter in (RATING_NOISE.parameter, EXPONENT)
        )
        return {"residual_sd": noise, EXPONENT.name: exponent, SCALE.name: agent.settings[SCALE.name]}

    def simulate_answers(
        self, agent: Agent, truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator
    ) -> pd.DataFrame:
        answers = pd.DataFrame(trials["stimulus"].tolist(), columns=["table", "direction", "question"])
        answers["participant"] = trials["participant"].to_numpy()
        noise = truth.table["residual_sd"].loc[answers["participant"]].to_numpy() * rng.normal(size=len(answers))
        return answers.assign(rating=clip_to_slider(predict_ratings(truth, answers) + noise))


TASK = ContingencyTask()
