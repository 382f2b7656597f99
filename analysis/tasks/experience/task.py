"""The task of predicting a variable while learning from cases. See `ExperienceReader` for its answers."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ....experiment import Network
from ....experiment.content.stimulus_context import StimulusContext
from ....experiment.steps.experience import Experience
from ...common.jit import Floats, Ints
from ...fitting.model_fit import ModelFit
from ...models import BoundModel
from ...models.bound_model import Values
from ...presentation.bar_chart import MAX_BARS, build_bar_chart
from ...presentation.elements import Section
from ...presentation.formatting import format_number
from ...statistics.panel import Panel
from ..agent import Agent
from ..base import TaskFit
from ..categorical import CategoricalTask
from ..effects import Effect
from ..fitted_means import average_by_question, pivot_panel
from .accounts import TEMPERATURE, BaseRateLearning, CueLearning, Learner
from .reader import ANSWER_COLUMNS, READER, build_prediction_row, format_history

ACCURACY_EFFECT = Effect("predictions_over_chance", "Correct predictions, above chance")
PREDICTION_FIGURE, LEARNING_FIGURE = "case_predictions", "learning_curve"
BLOCK_COUNT = 4


class ExperienceTask(CategoricalTask):
    reader = READER
    label = "predictions"
    trial_noun = "prediction"
    order = 75
    accounts = (CueLearning(), BaseRateLearning())
    noise_parameters = (TEMPERATURE.name,)
    effects = (ACCURACY_EFFECT,)
    unit = "percentage points"
    unit_suffix = " percentage points"
    figure_names = (PREDICTION_FIGURE, LEARNING_FIGURE)
    panel_figure = "the figure of predictions"

    def encode_answers(self, network: Network, answers: pd.DataFrame) -> tuple[pd.Series, Ints]:
        return answers["stimulus"], answers["prediction"].to_numpy(np.int64)

    def predict_probabilities(self, model: BoundModel, stimuli: Sequence[Any], values: Values) -> Floats:
        assert isinstance(model.model, Learner)
        log_odds = model.model.compute_log_odds(_stack_histories(tuple(stimuli)))[:, None] / values[TEMPERATURE.name]
        return np.stack([expit(-log_odds), expit(log_odds)], axis=1)

    def compute_effects(self, task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
        is_correct = answers["prediction"] == answers["value"]
        yield ACCURACY_EFFECT, 100 * is_correct.groupby(answers["participant"]).mean() - 50

    def build_fitted_answers(self, task_fit: TaskFit) -> pd.DataFrame:
        """By the case's other values, the percentage of predictions that the variable is present."""
        answers = task_fit.answers
        fitted = {fit.name: self.predict_options(fit, answers)[:, 1] for fit in task_fit.fits}
        return average_by_question(answers, answers["question"], answers["prediction"].to_numpy(), fitted)

    def build_panel(self, task_fit: TaskFit) -> Panel:
        return pivot_panel(self.build_fitted_answers(task_fit), "Predicted variable, given the others")

    def build_section(self, task_fit: TaskFit) -> Section:
        section, panel = Section("Predictions during learning"), self.build_panel(task_fit)
        caption = "How often people predicted that the variable is present, with 95% intervals, and each model's fit."
        caption += f" These are the first {MAX_BARS} kinds of case." if len(panel.observed.columns) > MAX_BARS else ""
        panel = panel.map_tables(
            lambda table: table.iloc[:, :MAX_BARS].rename(columns=lambda q: q.replace("|", " |\n"))
        )
        section.figures.append(build_bar_chart(PREDICTION_FIGURE, caption, [panel], "Predicted present (%)", top=100))
        caption = "Correct predictions as learning went on, with 95% intervals, and each model's fit. Chance is 50%."
        curve = self._build_learning_curve(task_fit)
        section.figures.append(build_bar_chart(LEARNING_FIGURE, caption, [curve], "Correct (%)", top=100))
        means = 100 * task_fit.answers.groupby("question")[["value", "prediction"]].mean()
        table = means.map(format_number).set_axis(["Present (%)", "Predicted present (%)"], axis=1)
        section.tables["The cases, and the predictions for them."] = table.rename_axis("Case").reset_index()
        return section

    def _build_learning_curve(self, task_fit: TaskFit) -> Panel:
        answers = task_fit.answers
        numbers, values = answers["case_number"], answers["value"].to_numpy(int)
        by_block = numbers.groupby((numbers - numbers.min()) * BLOCK_COUNT // (numbers.max() - numbers.min() + 1))
        blocks = by_block.transform("min").astype(str) + "–" + by_block.transform("max").astype(str)
        fitted = {fit.name: self.predict_options(fit, answers)[np.arange(len(values)), values] for fit in task_fit.fits}
        is_correct = answers["prediction"].to_numpy() == values
        return pivot_panel(average_by_question(answers, blocks, is_correct, fitted), "Cases")

    def describe_method(self, task_fits: Sequence[TaskFit]) -> Iterator[str]:
        yield (
            "Predictions during learning were fitted by maximum likelihood. After n relevant cases, in k of which the "
            "variable was present, the log odds of predicting it were ln((k + 1) / (n - k + 1)) divided by "
            "prediction_temperature, which is 1 for probability matching."
        )

    def simulate_response(self, agent: Agent, network: Network, stimulus: Sequence[int], rng: Random) -> int:
        """Given the values of HISTORY_COLUMNS, return the predicted value."""
        return self.draw_option(agent, network, format_history(stimulus), rng)

    def list_stimuli(self, step: Experience, context: StimulusContext) -> list[Hashable]:
        """Return the predictions in one random sequence of cases, as the arguments of `build_prediction_row`."""
        trials, asked = step.generate_trials(context, Random(0), []), step.get_asked_role(context)
        step.record_cases(context, trials, [])
        return [
            (trial["number"], context.network.states[trial["state"]], asked, tuple(trial["history"]))
            for trial in trials
            if "history" in trial
        ]

    def simulate_answers(
        self, agent: Agent, truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator
    ) -> pd.DataFrame:
        codes, stimuli = pd.factorize(trials["stimulus"])
        rows = pd.DataFrame([build_prediction_row(truth.model.network, None, *stimulus) for stimulus in stimuli])
        answers = rows.take(codes).reset_index(drop=True).assign(participant=trials["participant"].to_numpy())
        predictions = self.draw_options(truth, answers["participant"], answers["stimulus"], rng)
        return answers.assign(prediction=predictions)[ANSWER_COLUMNS]


@lru_cache(maxsize=256)
def _stack_histories(stimuli: tuple[str, ...]) -> Floats:
    return np.array([stimulus.split() for stimulus in stimuli], dtype=float)


TASK = ExperienceTask()
