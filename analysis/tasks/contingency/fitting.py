"""Least-squares fits to ratings of 2 x 2 tables."""

from functools import partial

import numpy as np
import pandas as pd

from ....experiment import Network
from ...common.jit import Floats, Ints
from ...data import index_participants
from ...fitting.batches import Advance, SufficientStatistics, optimize_participants
from ...fitting.condition_fit import fit_model
from ...fitting.condition_space import create_cell_predictor
from ...fitting.global_optimizer import OptimizerConfig, Predict
from ...fitting.model_fit import (
    CRITERIA,
    PERFECT_FIT,
    FitOptions,
    ModelFit,
    add_criteria,
    build_parameter_table,
    join_true_names,
)
from ...fitting.parameter_space import ParameterSpace
from ...models import SCALE, BoundModel
from .accounts import EXPONENT, RESPONSE_MODEL, compute_values, index_stimuli

# For a search of one exponent.
OPTIMIZER_CONFIG = OptimizerConfig(point_count=32, start_count=1, candidate_count=2, restart_count=0)


def fit_accounts(network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
    options, fits = options.with_response_model(RESPONSE_MODEL), []
    for account in options.models:
        advance = options.progress(f"{account.name}, contingency", answers["participant"].nunique())
        fits.append(fit_model(account, network, answers, options, partial(_fit_table, options, advance)))
    return fits


def _fit_table(
    options: FitOptions,
    advance: Advance,
    space: ParameterSpace,
    answers: pd.DataFrame,
    _networks: list[Network],
    context_index: Ints,
) -> pd.DataFrame:
    participants, participant_index = index_participants(answers)
    stimulus_index, stimuli = index_stimuli(answers)
    cells, ratings = context_index * len(stimuli) + stimulus_index, answers["rating"]
    create_predictor = partial(_create_predictor, compute_values(space.model.model, stimuli))
    optima = optimize_participants(
        space,
        SufficientStatistics.from_ratings(participant_index, cells, ratings.to_numpy(float)),
        partial(create_cell_predictor, space.model, create_predictor, len(stimuli)),
        OPTIMIZER_CONFIG if len(space.free) <= 1 else OptimizerConfig(),
        workers=options.workers,
        advance=advance,
    )
    n, is_flat = np.bincount(participant_index), ratings.groupby(participant_index).nunique().to_numpy() == 1
    table = build_parameter_table(space, optima, participants, scaled=True).assign(n=n, objective="squared_error")
    loss, k = table["loss"].to_numpy(), table["k"].to_numpy()
    add_criteria(table, n * np.log(np.maximum(loss / n, PERFECT_FIT)), k + 1)
    table["residual_sd"] = np.sqrt(loss / np.where(n > k, n - k, np.nan))
    table["flag"] = join_true_names({"flat": is_flat, "too_few_answers": n <= k}, len(table))
    table.loc[table["flag"] != "", list(CRITERIA)] = np.nan
    return table


def predict_ratings(fit: ModelFit, answers: pd.DataFrame) -> Floats:
    """Return the expected rating for each row of `answers`, which names a participant, a table and a direction."""
    stimulus_index, stimuli = index_stimuli(answers)
    account_values, predicted = compute_values(fit.model.model, stimuli)[stimulus_index], np.empty(len(answers))
    for local, rows in fit.iterate_contexts(answers):
        table = local.table.loc[answers["participant"].iloc[rows]]
        values = {name: table[name].to_numpy(float) for name in (SCALE.name, EXPONENT.name)}
        predicted[rows] = RESPONSE_MODEL.predict_ratings(account_values[rows], values)
    return predicted


def _create_predictor(account_values: Floats, _model: BoundModel, cells: Ints) -> Predict:
    return partial(RESPONSE_MODEL.transform_probabilities, account_values[cells, None])
