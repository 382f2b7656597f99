"""The forced-choice task. Its answers have the columns participant, pair, choice and equal_offered."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ....experiment import Network, Query
from ....experiment.steps.forced_choice.pairs import OPTIONS, format_pair, parse_pair
from ...common.jit import Floats, Ints
from ...fitting.global_optimizer import OptimizerConfig
from ...fitting.model_fit import FitOptions, ModelFit
from ...models import BoundModel, Parameter
from ...models.bound_model import Values
from ...presentation.elements import Section
from ...statistics.panel import Panel
from ..agent import Agent, ResponseSetting
from ..base import TaskFit
from ..categorical import CategoricalTask, ChoiceRule
from ..effects import Effect
from . import section
from .effects import EXPLAINING_AWAY_EFFECT, MARKOV_EFFECT, compute_effects
from .reader import READER

# Both are in log odds.
TEMPERATURE = Parameter("comparison_temperature", 0.05, 10, limits=(0.001, 1000), spacing="log")
THRESHOLD = Parameter("comparison_threshold", 0.01, 10, limits=(0, 1000), spacing="log")
MAX_LOG_ODDS = 14.0  # keeps a certain belief finite
CHOICE_RULE = (
    "With d the log odds of the event in one situation minus those in the other, that situation was chosen with "
    "probability logistic((d - threshold) / temperature), and the remainder went to 'equally likely'. Where that "
    "option was not offered, the threshold was 0."
)
Stimulus = tuple[str, bool]  # the pair, and whether "equally likely" is offered


class ComparisonsTask(CategoricalTask):
    reader = READER
    label = "forced choices"
    order = 50
    trial_noun = "forced choice"
    response_model = ChoiceRule(TEMPERATURE, THRESHOLD)
    response_parameters = (TEMPERATURE.name, THRESHOLD.name)
    response_settings = (ResponseSetting(TEMPERATURE, 0.2, TEMPERATURE), ResponseSetting(THRESHOLD, 0.2, THRESHOLD))
    # The likelihood has more local minima than that of ratings.
    optimizer_config = OptimizerConfig(
        point_count=2048, start_count=12, candidate_count=16, restart_count=32, coarse_iterations=12
    )
    effects = (MARKOV_EFFECT, EXPLAINING_AWAY_EFFECT)
    unit = "percentage points"
    unit_suffix = " percentage points"
    figure_names = (section.FIGURE_NAME,)
    panel_figure = "the figure of forced choices"

    def encode_answers(self, network: Network, answers: pd.DataFrame) -> tuple[pd.Series, Ints]:
        stimuli = pd.Series(list(zip(answers["pair"], answers["equal_offered"], strict=True)), answers.index)
        return stimuli, pd.Index(OPTIONS).get_indexer(pd.Index(answers["choice"])).astype(np.int64)

    def predict_probabilities(self, model: BoundModel, stimuli: Sequence[Stimulus], values: Values) -> Floats:
        queries, (first_rows, second_rows), is_offered = _index_queries(model.network, tuple(stimuli))
        log_odds = logit(model.predict_answers(values, queries).clip(0, 1)).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
        difference = (log_odds[first_rows] - log_odds[second_rows]) / values[TEMPERATURE.name]
        threshold = is_offered[:, None] * (values[THRESHOLD.name] / values[TEMPERATURE.name])
        first, second = expit(difference - threshold), expit(-difference - threshold)
        # Equal to 1 - first - second, without the cancellation.
        equal = expit(threshold - difference) * expit(threshold + difference) * -np.expm1(-2 * threshold)
        return np.stack([first, equal, second], axis=1)

    def fit(self, network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
        return super().fit(network, answers, fix_unused_threshold(answers, options))

    def compute_effects(self, task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
        return compute_effects(task_fit.network, answers)

    def build_fitted_answers(self, task_fit: TaskFit) -> pd.DataFrame:
        return section.build_scores_table(self, task_fit).reset_index()

    def build_panel(self, task_fit: TaskFit) -> Panel:
        return section.build_panel(self, task_fit)

    def build_section(self, task_fit: TaskFit) -> Section:
        return section.build_section(self, task_fit)

    def describe_method(self, task_fits: Sequence[TaskFit]) -> Iterator[str]:
        yield f"Forced choices were fitted by maximum likelihood. {CHOICE_RULE}"

    def list_comparison_remarks(self, task_fit: TaskFit) -> Iterator[str]:
        yield (
            "The criteria for forced choices have no bootstrap, so rely on the Markov violation among the effects. "
            "Choices show only which situation seems more likely, so one person's parameters are weakly identified."
        )

    def simulate_response(self, agent: Agent, network: Network, stimulus: Stimulus, rng: Random) -> str:
        return OPTIONS[self.draw_option(agent, network, stimulus, rng)]

    def list_stimuli(self, step: Any, context: Any) -> list[Hashable]:
        return [(format_pair(pair), step.allow_equal) for pair in step.list_pairs(context)] * step.repeats

    def simulate_answers(
        self, agent: Agent, truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator
    ) -> pd.DataFrame:
        choices = np.array(OPTIONS)[self.draw_options(truth, trials["participant"], trials["stimulus"], rng)]
        answers = pd.DataFrame(trials["stimulus"].tolist(), columns=["pair", "equal_offered"])
        return answers.assign(participant=trials["participant"].to_numpy(), choice=choices)


def fix_unused_threshold(answers: pd.DataFrame, options: FitOptions) -> FitOptions:
    """Return `options` with the threshold fixed at 0, if no trial offers "equally likely"."""
    if answers["equal_offered"].any():
        return options
    constraints = options.constraints
    return replace(options, constraints=replace(constraints, fix={**constraints.fix, THRESHOLD.name: 0}))


@lru_cache(maxsize=256)
def _index_queries(network: Network, stimuli: tuple[Stimulus, ...]) -> tuple[tuple[Query, ...], Ints, Floats]:
    """Return the distinct queries, the index of each pair's first and second, and whether it offers "equal"."""
    pairs = [parse_pair(text, network) for text, _ in stimuli]
    rows = {query: row for row, query in enumerate(sorted({query for pair in pairs for query in pair}))}
    indices = np.array([[rows[query] for query in pair] for pair in pairs]).T
    return tuple(rows), indices, np.array([is_offered for _, is_offered in stimuli], dtype=float)


TASK = ComparisonsTask()
