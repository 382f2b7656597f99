"""The ratings task. Its answers have the columns participant, query and rating, and optionally time."""

from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from ....experiment import Network, Query
from ...common.jit import Floats
from ...data.conditions import NETWORK
from ...fitting.model_fit import PERFECT_FIT, FitOptions, ModelFit
from ...models import SCALE, DistributionModel
from ...models.response_models import RESPONSE_SLOPE
from ...presentation.elements import Section
from ...statistics.panel import Panel
from ...statistics.verdict import Scores
from ..agent import RATING_NOISE, Agent, ResponseSetting, clip_to_slider
from ..base import BootstrapTask, NullSimulator, TaskFit
from ..effects import Effect
from . import scores, section
from .effects import EFFECTS, compute_effects
from .fitting import RESPONSE_FORMULAS, fit_ratings
from .null_replicates import RatingNullSimulator
from .reader import READER


class RatingsTask(BootstrapTask):
    reader = READER
    label = "ratings"
    order = 10
    trial_noun = "rating"
    response_parameters = (SCALE.name, RESPONSE_SLOPE.name)
    extra_columns = ("residual_sd",)
    fits_conditions = pools_networks = has_true_values = True
    effects = EFFECTS
    figure_names = section.FIGURE_NAMES
    panel_figure = "the figure of all judgments"
    response_settings = (ResponseSetting(SCALE, 100, SCALE), RATING_NOISE)
    needs_joint = False
    score_test = scores.SCORE_TEST
    verdict_assumption = scores.ASSUMPTION
    verdict_method = scores.METHOD

    def fit(self, network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
        return fit_ratings(network, answers, options)

    def build_value_table(self, network: Network, answers: pd.DataFrame) -> pd.DataFrame:
        return answers.assign(value=answers["rating"])

    def predict_values(self, fit: ModelFit, values: pd.DataFrame) -> Floats:
        return fit.predict_ratings(values)

    def compute_effects(self, task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
        return compute_effects(task_fit, answers)

    def compute_scores(self, network: Network, answers: pd.DataFrame) -> Scores:
        return scores.compute_scores(network, answers)

    def create_null_simulator(self, task_fit: TaskFit, normative: ModelFit) -> NullSimulator:
        return RatingNullSimulator(task_fit, normative)

    def build_panel(self, task_fit: TaskFit) -> Panel:
        return section.build_panel(task_fit)

    def build_section(self, task_fit: TaskFit) -> Section:
        return section.build_section(task_fit)

    def build_fitted_answers(self, task_fit: TaskFit) -> pd.DataFrame:
        ratings, columns = task_fit.answers, ["participant", "question", "answer"]
        table = ratings[["participant", "query", "rating"]].set_axis(columns, axis=1)
        if NETWORK in ratings:
            table["question"] += " in " + ratings[NETWORK]
        return table.assign(**{fit.name: fit.predict_ratings(ratings) for fit in task_fit.fits}).sort_values(columns)

    def describe_method(self, task_fits: Sequence[TaskFit]) -> Iterator[str]:
        options = task_fits[0].options
        level = "after averaging within each type of query" if options.average else "trial by trial"
        yield f"Ratings were fitted {level}, by least squares, as {RESPONSE_FORMULAS[options.response_model.name]}."
        if any(fit.answers["query"].str.startswith("member(").any() for fit in task_fits):
            yield "A case with k features and probability p had a category membership of p / (p + 0.5 ^ k)."
        for model in options.models:
            if isinstance(model, DistributionModel):
                yield f"The model {model.name} was instead fitted by likelihood, with no scale."

    def list_comparison_remarks(self, task_fit: TaskFit) -> Iterator[str]:
        if len({fit.table["objective"].iloc[0] for fit in task_fit.fits}) > 1:
            yield (
                "A model fitted by likelihood has its own account of response noise, which may explain part of its "
                "advantage. It is too slow to bootstrap."
            )

    def compute_likelihood_ratios(self, normative: ModelFit, other: ModelFit) -> tuple[Floats, Floats]:
        n = normative.table["n"].to_numpy(float)
        errors = [np.maximum(fit.table["loss"].to_numpy(float), PERFECT_FIT * n) for fit in (normative, other)]
        return n * np.log(errors[0] / errors[1]), n / errors[0] / 12

    def simulate_response(self, agent: Agent, network: Network, stimulus: Query, rng: Random) -> int:
        """Return the rating of the query `stimulus`."""
        expected = agent.predict(network, stimulus)
        if isinstance(agent.model, DistributionModel):
            return rng.choices(range(len(expected)), expected.tolist())[0]
        return agent.add_rating_noise(agent.settings[SCALE.name] * float(expected[0]), rng)

    def list_stimuli(self, step: Any, context: Any) -> list[Hashable]:
        return [str(query) for query in step.list_queries(context)] * step.repeats

    def draw_response_parameters(
        self, agent: Agent, count: int, spread: float, rng: np.random.Generator
    ) -> dict[str, Any]:
        noise = agent.settings[RATING_NOISE.parameter.name] * rng.lognormal(0, spread / 2, count)
        return {"residual_sd": noise, SCALE.name: agent.settings[SCALE.name]}

    def describe_settings(self, agent: Agent, pilot_columns: set[str]) -> tuple[dict[str, float], str]:
        has_own_noise = isinstance(agent.model, DistributionModel)
        return ({}, "") if has_own_noise else super().describe_settings(agent, pilot_columns)

    def simulate_answers(
        self, agent: Agent, truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator
    ) -> pd.DataFrame:
        return _simulate_ratings(truth, trials.rename(columns={"stimulus": "query"}), rng)

    def simulate_from_fits(self, task_fit: TaskFit, truth: ModelFit, rng: np.random.Generator) -> pd.DataFrame:
        originals = task_fit.answers[["participant", "query"]].rename(columns={"participant": "original"})
        trials = truth.table[["original"]].reset_index(names="participant").merge(originals)
        return _simulate_ratings(truth, trials.sort_values(["participant", "query"]), rng)


def _simulate_ratings(truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Add Gaussian noise with each participant's `residual_sd` to their predicted ratings.

    A `DistributionModel` has its own noise, so its ratings are drawn from its distribution instead.
    """
    if isinstance(truth.model.model, DistributionModel):
        return trials.assign(rating=_draw_ratings(truth, trials, rng))
    noise = truth.table["residual_sd"].loc[trials["participant"]].to_numpy() * rng.normal(size=len(trials))
    return trials.assign(rating=clip_to_slider(truth.predict_ratings(trials) + noise))


def _draw_ratings(truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator) -> Floats:
    participant_index = truth.table.index.get_indexer(pd.Index(trials["participant"]))
    query_index, texts = pd.factorize(trials["query"], sort=True)
    queries = [Query.parse(text, truth.model.network) for text in texts]
    uniforms, ratings = rng.random(len(trials)), np.full(len(trials), np.nan)
    for batch, values in truth.iterate_batches():
        rows = np.flatnonzero(np.isin(participant_index, batch))
        probabilities = truth.model.predict_rating_probabilities(values, queries)
        cumulative = probabilities[query_index[rows], :-1, np.searchsorted(batch, participant_index[rows])].cumsum(1)
        ratings[rows] = (cumulative < uniforms[rows, None]).sum(axis=1)
    return ratings


TASK = RatingsTask()
