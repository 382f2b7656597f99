"""The rated-samples task. Its answers have the columns participant, sample, cases and rating."""

import math
from collections.abc import Iterator, Sequence
from random import Random

import pandas as pd

from ....experiment import Network
from ...fitting.model_fit import FitOptions, ModelFit
from ...presentation.bar_chart import build_bar_chart
from ...presentation.elements import Section
from ...statistics.panel import Panel
from ..agent import RATING_NOISE, Agent
from ..base import Task, TaskFit
from ..effects import MARKOV, Effect
from ..samples import build_sample_answers, build_sample_panel, compute_sample_phis
from .fitting import fit_sample_ratings
from .reader import READER

MAX_UNCORRELATED_PHI = 0.05
MARKOV_EFFECT = Effect(
    MARKOV.name,
    "Correlated less uncorrelated samples",
    test=MARKOV,
    sentence="They rated samples with a correlation that the network forbids {direction} "
    "than samples without one, by {}",
    reversed="No, they favoured the samples that obey it.",
)
Counts = tuple[int, ...]  # a sample's cases in each state


class LikelihoodTask(Task):
    reader = READER
    label = "rated samples"
    order = 30
    response_parameters = ("slope",)
    # Three ratings give no AIC, but Davis & Rehder (2017) estimate chain length from them.
    tolerated_flags = ("too_few_answers",)
    effects = (MARKOV_EFFECT,)
    figure_names = ("figure4_likelihood",)
    panel_figure = "Figure 4"
    response_settings = (RATING_NOISE,)

    def fit(self, network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
        return fit_sample_ratings(network, answers, options)

    def compute_effects(self, task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
        phi = compute_sample_phis(task_fit.answers, task_fit.network)
        means = answers.pivot_table("rating", "participant", "cases").reindex(columns=phi.index)
        positive, zero = means.loc[:, phi > MAX_UNCORRELATED_PHI], means.loc[:, phi.abs() <= MAX_UNCORRELATED_PHI]
        if not (positive.empty or zero.empty):
            yield MARKOV_EFFECT, positive.mean(axis=1) - zero.mean(axis=1)

    def build_fitted_answers(self, task_fit: TaskFit) -> pd.DataFrame:
        return build_sample_answers(task_fit, task_fit.answers["rating"], "rating")

    def build_panel(self, task_fit: TaskFit) -> Panel:
        return build_sample_panel(task_fit, task_fit.answers["rating"], "rating")

    def build_section(self, task_fit: TaskFit) -> Section:
        caption = "Figure 4. How likely each sample was rated, with 95% intervals, and each model's mean fit."
        figure = build_bar_chart(self.figure_names[0], caption, [self.build_panel(task_fit)], "Rating", top=100)
        return Section("Rated samples", figures=[figure])

    def describe_method(self, task_fits: Sequence[TaskFit]) -> Iterator[str]:
        yield "Ratings of samples were regressed on each sample's greatest log-likelihood, with a slope of 0 or more."

    def list_comparison_remarks(self, task_fit: TaskFit) -> Iterator[str]:
        if len(task_fit.drop_flagged().answers):
            yield (
                "The criteria for rated samples have no bootstrap. With so few samples they can favour the sampler "
                "for mere noise, so rely on the contrast among the effects."
            )

    def simulate_response(
        self, agent: Agent, network: Network, stimulus: tuple[Counts, Sequence[Counts]], rng: Random
    ) -> int:
        """Rate a sample among all samples: linear in log-likelihood, from 30 for the lowest to 70 for the highest."""
        sample, samples = stimulus
        scores = [agent.compute_log_likelihood(network, counts) for counts in samples]
        finite = [score for score in scores if math.isfinite(score)] or [0.0]
        low, high = min(finite), max(finite)
        centred = agent.compute_log_likelihood(network, sample) - (low + high) / 2
        return agent.add_rating_noise(50 + 40 * centred / max(high - low, 0.01), rng)


TASK = LikelihoodTask()
