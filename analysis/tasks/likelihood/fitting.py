"""Regresses ratings of samples on each model's log-likelihoods."""

import numpy as np
import pandas as pd

from ....experiment import Network
from ....experiment.causal.case_counts import parse_cases
from ...common.jit import Floats
from ...data import index_participants
from ...fitting.batches import SufficientStatistics
from ...fitting.model_fit import CRITERIA, PERFECT_FIT, FitOptions, ModelFit, add_criteria, join_true_names
from ...fitting.parameter_space import ParameterSpace
from ...fitting.sample_likelihood import (
    MIN_ANSWERS_FOR_AIC,
    build_parameter_grid,
    compute_grid_log_likelihoods,
    find_grid_bounds,
)


def fit_sample_ratings(network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
    participants, participant_index = index_participants(answers)
    sample_index, cases = pd.factorize(answers["cases"], sort=True)
    samples = np.array([parse_cases(text, network) for text in cases], dtype=float)
    tally = SufficientStatistics.from_ratings(participant_index, sample_index, answers["rating"].to_numpy(float))
    fits = []
    for model in (model for model in options.models if model.has_joint):
        space = ParameterSpace(model, network, options.constraints, joint_only=True)
        grid = build_parameter_grid(space, options.constraints)
        advance = options.progress(f"{model.name}, data likelihood", len(grid))
        scores = compute_grid_log_likelihoods(model, network, samples, grid, options.constraints, advance)
        table, predicted = _regress_ratings(tally, scores, grid)
        predicted = pd.DataFrame(
            {"participant": participants[tally.participant_index], "cases": cases[tally.cell], "rating": predicted}
        )
        fits.append(ModelFit(space.model, table.set_axis(participants), predicted))
    return fits


def _regress_ratings(tally: SufficientStatistics, scores: Floats, grid: pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
    """Regress each participant's ratings on `scores`, with a slope of 0 or more, and keep the best row of `grid`."""
    assert tally.mean is not None and tally.within_cell_sse is not None
    n = tally.sum_by_participant(tally.count)
    mean_rating = tally.sum_by_participant(tally.count * tally.mean) / n
    rating = tally.mean - mean_rating[tally.participant_index]
    total_squares = tally.sum_by_participant(tally.count * rating**2 + tally.within_cell_sse)
    loss, slope, best = np.full(len(n), np.inf), np.zeros(len(n)), np.zeros(len(n), int)
    predicted = np.full(len(rating), np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        for row, score in enumerate(scores[:, tally.cell]):
            score = score - (tally.sum_by_participant(tally.count * score) / n)[tally.participant_index]
            cross, square = (
                tally.sum_by_participant(tally.count * score * rating),
                tally.sum_by_participant(tally.count * score**2),
            )
            # Scores that differ only by the optimiser's tolerance carry no information.
            row_slope = np.where(square > 1e-8, np.maximum(cross / square, 0), 0)
            error = np.maximum(total_squares - row_slope * cross, 0)
            better = error < loss - 1e-9
            loss[better], slope[better], best[better] = error[better], row_slope[better], row
            predicted = np.where(
                better[tally.participant_index],
                mean_rating[tally.participant_index] + row_slope[tally.participant_index] * score,
                predicted,
            )

    table = grid.iloc[best].reset_index(drop=True)
    table.loc[slope == 0] = np.nan
    ends = find_grid_bounds(table, grid)
    k = 2 + len(grid.columns)
    table = table.assign(loss=np.where(np.isfinite(loss), loss, np.nan), slope=slope, n=n.astype(int), k=k)
    table = table.assign(objective="squared_error", at_bound=join_true_names(ends | {"slope": slope == 0}, len(n)))
    add_criteria(table, n * np.log(np.maximum(table["loss"].to_numpy() / n, PERFECT_FIT)), k + 1)
    flags = {
        "flat": total_squares < 1e-9,
        "too_few_answers": n < MIN_ANSWERS_FOR_AIC,
        "no_fit": ~np.isfinite(loss),
    }
    table["flag"] = join_true_names(flags, len(n))
    table.loc[table["flag"] != "", list(CRITERIA)] = np.nan
    return table, predicted
