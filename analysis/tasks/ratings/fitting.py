"""Fits to probability judgments: by least squares, or by likelihood where a model gives a distribution."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, fdtri

from ....experiment import InputError, Network, Query
from ....experiment.causal.graph_analysis import group_equivalent_queries
from ...common.jit import Floats, Ints
from ...data import index_participants
from ...fitting.batches import SufficientStatistics, optimize_participants
from ...fitting.condition_fit import fit_conditions, has_conditions
from ...fitting.global_optimizer import Optima, OptimizerConfig, Predict
from ...fitting.identifiability import fit_identified
from ...fitting.model_fit import (
    CRITERIA,
    INTERVAL_COLUMNS,
    PERFECT_FIT,
    FitOptions,
    ModelFit,
    add_criteria,
    add_interval,
    build_parameter_table,
    get_default_optimizer_config,
    join_true_names,
)
from ...fitting.parameter_space import ParameterSpace
from ...fitting.profile_intervals import CONFIDENCE
from ...models import DistributionModel
from ...models.bayesian_sampler import RATING_COUNT
from ...models.bound_model import BoundModel, Values

# The exact distribution is far slower to compute than a joint, and its cost is cubic in the chain length.
DISTRIBUTION_EFFORT = OptimizerConfig(
    start_count=2,
    candidate_count=2,
    restart_count=0,
    fine_iterations=40,
    final_tolerance=1e-6,
    max_grid_length=24,
    prune_eagerly=True,
)
FAST_DISTRIBUTION_EFFORT = replace(
    DISTRIBUTION_EFFORT, start_count=1, coarse_iterations=4, final_tolerance=1e-4, precise_profile=False
)
Searcher = Callable[..., Optima]
# For the methods text, by the name of the response model.
RESPONSE_FORMULAS = {
    "scale": "a scale times the model's probability",
    "none": "the model's probability in percent",
    "log-odds": "the model's probability in percent, after its log odds were multiplied by a fitted slope",
}


def fit_ratings(network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
    """Fit each model of `options`. If `answers` has a column `network`, one fit covers all of its networks."""
    fits, ratings = [], None
    for model in options.models:
        if isinstance(model, DistributionModel) and options.average:
            raise InputError(f"{model.name} is fitted to single ratings, so it cannot be used with averaging.")
        advance = options.progress(f"{model.name}, ratings", answers["participant"].nunique())
        search = partial(optimize_participants, workers=options.workers, advance=advance)
        if has_conditions(model, answers, options):
            fit = fit_conditions(model, network, answers, options, partial(_fit_contexts, search, options))
        else:
            ratings = ratings or _Ratings.from_answers(answers, *_index_queries(network, answers, options))
            space = options.create_space(model, network)
            fit = ModelFit(space.model, _fit_table(search, options, space, ratings))
        if not isinstance(model, DistributionModel):
            _add_residual_sd(fit, answers, options)
        fits.append(fit)
    return fits


@dataclass(frozen=True)
class _Ratings:
    """Single ratings. `cell` indexes `queries`, which are in the form that the space's model takes."""

    participants: pd.Index
    participant_index: Ints
    cell: Ints
    queries: list[Any]
    rating: Floats

    @staticmethod
    def from_answers(answers: pd.DataFrame, cell: Ints, queries: list[Any]) -> "_Ratings":
        return _Ratings(*index_participants(answers), cell, queries, answers["rating"].to_numpy(float))

    @cached_property
    def tally(self) -> SufficientStatistics:
        return SufficientStatistics.from_ratings(self.participant_index, self.cell, self.rating)

    @cached_property
    def is_flat(self) -> np.ndarray:
        return (pd.Series(self.rating).groupby(self.participant_index).nunique() == 1).to_numpy()


def _index_queries(network: Network, answers: pd.DataFrame, options: FitOptions) -> tuple[Ints, list[Query]]:
    """Return each row's index into the distinct queries. With averaging, it is that of the query's type."""
    cell, texts = pd.factorize(answers["query"], sort=True)
    queries = [Query.parse(text, network) for text in texts]
    if options.average:
        if separate := options.constraints.select_applicable(network).list_separate_names(network):
            raise InputError(f"Averaging treats like variables as one, so it cannot be used with {separate[0]}.")
        if options.instructed or any("[" in name for name in options.vary):
            raise InputError("Averaging treats like variables as one, so single links and variables cannot differ.")
        types = group_equivalent_queries(network, queries)
        cell = np.array([queries.index(types[query]) for query in queries])[cell]
    return cell, queries


def _fit_contexts(
    search: Searcher,
    options: FitOptions,
    space: ParameterSpace,
    answers: pd.DataFrame,
    networks: list[Network],
    context_index: Ints,
) -> pd.DataFrame:
    cell, queries = np.empty(len(answers), np.int64), []
    for index, network in enumerate(networks):
        rows = context_index == index
        local_cell, local_queries = _index_queries(network, answers[rows], options)
        cell[rows] = len(queries) + local_cell
        queries += [(index, query) for query in local_queries]
    return _fit_table(search, options, space, _Ratings.from_answers(answers, cell, queries))


def _fit_table(search: Searcher, options: FitOptions, space: ParameterSpace, ratings: _Ratings) -> pd.DataFrame:
    if isinstance(space.model.model, DistributionModel):
        cell = ratings.cell * RATING_COUNT + np.rint(ratings.rating).astype(int)
        counts = SufficientStatistics.from_counts(ratings.participant_index, cell, np.ones(len(cell)))
        effort = _get_distribution_effort(space, options)
        table = _fit_likelihood(space, search, counts, ratings.queries, ratings.participants, effort)
    else:
        statistics = ratings.tally.collapse_to_means() if options.average else ratings.tally
        fit = partial(_fit_least_squares, search, ratings.queries, fast_search=options.fast_search)
        table = fit_identified(fit, space, statistics, ratings.queries, ratings.participants)
    has_too_few = (table["n"] <= table["k"]).to_numpy()
    flags = {
        "flat": ratings.is_flat,
        "too_few_answers": has_too_few,
        "perfect_fit": (table["loss"] < PERFECT_FIT * table["n"]).to_numpy(),
        "no_fit": table["loss"].isna().to_numpy(),
    }
    table["flag"] = join_true_names(flags, len(table))
    # Any model can fit these participants, so their criteria and intervals are uninformative.
    table.loc[ratings.is_flat | has_too_few, table.columns.intersection([*CRITERIA, *INTERVAL_COLUMNS])] = np.nan
    return table


def _add_residual_sd(fit: ModelFit, answers: pd.DataFrame, options: FitOptions) -> None:
    """Add the column `residual_sd`, which refers to single ratings, even if their means were fitted."""
    table, errors, counts = fit.table, fit.table["loss"], fit.table["n"]
    if options.average:
        squares = ((answers["rating"] - fit.predict_ratings(answers)) ** 2).groupby(answers["participant"])
        errors, counts = squares.sum(min_count=1), squares.size()
    degrees_of_freedom = counts - table["k"]
    table["residual_sd"] = np.sqrt(errors / degrees_of_freedom.where(degrees_of_freedom > 0))


def _fit_least_squares(
    search: Searcher,
    queries: list[Query],
    space: ParameterSpace,
    tally: SufficientStatistics,
    participants: pd.Index,
    *,
    fast_search: bool,
) -> pd.DataFrame:
    def create_predictor(cells: Ints) -> Predict:
        return partial(space.model.predict_unscaled_ratings, queries=tuple(queries[cell] for cell in cells))

    optima = search(space, tally, create_predictor, get_default_optimizer_config(space, fast_search=fast_search))
    table = build_parameter_table(space, optima, participants, scaled=True)
    n, k = tally.sum_by_participant(tally.count), table["k"].to_numpy()
    table["n"], table["objective"] = n.astype(int), "squared_error"
    error = np.maximum(table["loss"].to_numpy(), PERFECT_FIT * n)
    add_criteria(table, n * np.log(error / n), k + 1)
    degrees_of_freedom = np.maximum(n - k, 1)
    add_interval(table, space, optima, error * fdtri(1, degrees_of_freedom, CONFIDENCE) / degrees_of_freedom)
    return table


def _predict_rating_probabilities(
    model: BoundModel, queries: list[Query], query: Ints, rating: Ints, values: Values
) -> Floats:
    return model.predict_rating_probabilities(values, queries)[query, rating]


def _get_distribution_effort(space: ParameterSpace, options: FitOptions) -> OptimizerConfig:
    if not space.chain_length:  # there is a single grid, and no adjacent length to take starts from
        return OptimizerConfig(start_count=2, restart_count=1, fine_iterations=40)
    return FAST_DISTRIBUTION_EFFORT if options.fast_search else DISTRIBUTION_EFFORT


def _fit_likelihood(
    space: ParameterSpace,
    search: Searcher,
    tally: SufficientStatistics,
    queries: list[Query],
    participants: pd.Index,
    effort: OptimizerConfig,
) -> pd.DataFrame:
    def create_predictor(cells: Ints) -> Predict:
        query_indices, row = np.unique(cells // RATING_COUNT, return_inverse=True)
        return partial(
            _predict_rating_probabilities, space.model, [queries[q] for q in query_indices], row, cells % RATING_COUNT
        )

    optima = search(space, tally, create_predictor, effort, relative_cost=1000)
    table = build_parameter_table(space, optima, participants, scaled=False)
    n = tally.sum_by_participant(tally.count)
    table["n"], table["objective"] = n.astype(int), "rating_likelihood"
    # The least-squares criteria leave this constant out of a Gaussian likelihood, so these do too.
    add_criteria(table, 2 * table["loss"].to_numpy() - n * (1 + np.log(2 * np.pi)), table["k"].to_numpy())
    add_interval(table, space, optima, chdtri(1, 1 - CONFIDENCE) / 2)
    return table
