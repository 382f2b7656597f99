"""The interventions task. Its answers have a row for each test: see `InterventionsReader`."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from ....experiment import Network
from ....experiment.content.stimulus_context import StimulusContext
from ....experiment.steps.interventions import Interventions
from ....experiment.steps.interventions.problems import Intervention, Problem
from ...common.jit import Floats, Ints
from ...fitting.model_fit import ModelFit
from ...models import BoundModel
from ...models.bound_model import Values
from ...presentation.elements import Section
from ...statistics.panel import Panel
from ..agent import Agent
from ..base import TaskFit
from ..categorical import CategoricalTask
from ..effects import Effect
from ..fitted_means import average_by_question, pivot_panel
from .accounts import TEMPERATURE, InformationGain, MixedTesting, PositiveTesting, RandomTesting, Strategy
from .beliefs import find_best_options, get_prior, replay_tests
from .effects import ACCURACY_EFFECT, STRATEGY_EFFECT, compute_effects, get_option_values, select_chosen
from .reader import READER
from .section import FIGURE_NAMES, build_section
from .simulation import ProblemStimulus, simulate_problems


class InterventionsTask(CategoricalTask):
    reader = READER
    label = "interventions"
    trial_noun = "problem"
    order = 70
    accounts = (InformationGain(), PositiveTesting(), MixedTesting(), RandomTesting())
    noise_parameters = (TEMPERATURE.name,)
    effects = (STRATEGY_EFFECT, ACCURACY_EFFECT)
    unit = "percentage points"
    unit_suffix = " percentage points"
    figure_names = FIGURE_NAMES
    panel_figure = "the figure of most informative tests"

    def encode_answers(self, network: Network, answers: pd.DataFrame) -> tuple[pd.Series, Ints]:
        return answers["stimulus"], answers["option"].to_numpy(np.int64)

    def predict_probabilities(self, model: BoundModel, stimuli: Sequence[Any], values: Values) -> Floats:
        assert isinstance(model.model, Strategy)
        return model.model.predict_choices(tuple(stimuli), values)

    def compute_effects(self, task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
        return compute_effects(answers)

    def build_fitted_answers(self, task_fit: TaskFit) -> pd.DataFrame:
        """By problem, the percentage of tests that were the most informative, among those in which options differ."""
        answers, gains = task_fit.answers, get_option_values(task_fit.answers)[0]
        is_best = find_best_options(gains)
        fitted = {fit.name: (self.predict_options(fit, answers) * is_best).sum(axis=1) for fit in task_fit.fits}
        questions = answers["problem"].where(np.nanmin(gains, axis=1) < np.nanmax(gains, axis=1))
        return average_by_question(answers, questions, select_chosen(is_best, answers), fitted)

    def build_panel(self, task_fit: TaskFit) -> Panel:
        return pivot_panel(self.build_fitted_answers(task_fit), "Problem")

    def build_section(self, task_fit: TaskFit) -> Section:
        return build_section(task_fit, self.build_panel(task_fit))

    def describe_method(self, task_fits: Sequence[TaskFit]) -> Iterator[str]:
        yield (
            "Choices of an intervention were fitted by maximum likelihood. Its information gain was the expected fall "
            "in the entropy of an ideal learner who knew the numbers, began with equally probable candidates, and had "
            "seen the participant's outcomes. Its value as a positive test was the largest share of a still possible "
            "candidate's links that lay downstream. On each trial both were divided by their largest value. The log "
            "odds of two options were their difference in value, divided by test_temperature. The choices of a "
            "network were scored, and not fitted."
        )

    def simulate_response(
        self,
        agent: Agent,
        network: Network,
        stimulus: tuple[Problem, str, Sequence[tuple[str, int, int]], bool],
        rng: Random,
    ) -> Intervention | int:
        """Given a problem, `set_to` and the tests so far, return the next test, or a candidate's index if it is due."""
        problem, set_to, tests, is_choice = stimulus
        belief = replay_tests(get_prior(problem, set_to), tests)
        if is_choice:
            return rng.choice(belief.best_candidates)
        return belief.options[self.draw_option(agent, network, belief.stimulus, rng)]

    def list_stimuli(self, step: Interventions, context: StimulusContext) -> list[Hashable]:
        return [
            ProblemStimulus(name, step.build_problem(context, text), step.set_to, step.tests)
            for name, text in step.problems.items()
        ]

    def simulate_answers(
        self, agent: Agent, truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator
    ) -> pd.DataFrame:
        return simulate_problems(trials, partial(self.draw_options, truth, rng=rng), rng)


TASK = InterventionsTask()
