"""Multinomial fits to penny sheets, with the comparison corrected for their dispersion."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ....experiment import Network
from ...common.jit import Floats, Ints
from ...data import index_participants
from ...fitting.batches import Advance, SufficientStatistics
from ...fitting.condition_fit import fit_model
from ...fitting.counts import fit_counts
from ...fitting.global_optimizer import Optima
from ...fitting.model_fit import (
    INTERVAL_COLUMNS,
    FitOptions,
    ModelFit,
    add_criteria,
    add_interval,
    build_parameter_table,
)
from ...fitting.parameter_space import ParameterSpace
from ...fitting.profile_intervals import CONFIDENCE

_DEGREES_OF_FREEDOM = "degrees_of_freedom"  # a temporary column of the fits


def fit_pennies(network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
    placed, fits = answers[answers["pennies"] > 0], []
    # The optima are kept for the intervals, which need the dispersion of all fits.
    searches: list[list[tuple[ParameterSpace, Optima, pd.Index]]] = []
    for model in (model for model in options.models if model.has_joint):
        advance = options.progress(f"{model.name}, pennies", placed["participant"].nunique())
        searches.append([])
        fit_table = partial(_fit_table, options, advance, searches[-1])
        fits.append(fit_model(model, network, placed, options, fit_table, joint_only=True))
    tables = [fit.table for fit in fits]
    dispersion = options.pooled_values.get("dispersion") or _estimate_dispersion(tables, len(network.states))
    for table, parts in zip(tables, searches, strict=True):
        del table[_DEGREES_OF_FREEDOM]
        table["dispersion"], table["flag"] = dispersion, np.where(table["loss"].isna(), "no_fit", "")
        misfit, k = 2 * table["loss"].to_numpy(), table["k"].to_numpy()
        add_criteria(table, misfit, k)
        add_criteria(table, misfit / dispersion, k, prefix="q")
        for space, optima, participants in parts:
            part = table.loc[participants]
            add_interval(part, space, optima, np.array(dispersion * chdtri(1, 1 - CONFIDENCE) / 2))
            for name in part.columns.intersection(INTERVAL_COLUMNS):
                table.loc[participants, name] = part[name]
    return fits


def _fit_table(
    options: FitOptions,
    advance: Advance,
    searches: list[tuple[ParameterSpace, Optima, pd.Index]],
    space: ParameterSpace,
    placed: pd.DataFrame,
    networks: list[Network],
    context_index: Ints,
) -> pd.DataFrame:
    """Fit one multinomial for each context, and append the optima to `searches`."""
    participants, participant_index = index_participants(placed)
    state_count = len(networks[0].states)
    cell = context_index * state_count + placed["state"].to_numpy()
    tally = SufficientStatistics.from_counts(participant_index, cell, placed["pennies"].to_numpy(float))
    optima = fit_counts(space, tally, options.workers, advance, fast_search=options.fast_search)
    searches.append((space, optima, participants))
    totals = np.zeros((len(participants), len(networks)))
    indices = tally.participant_index, tally.cell // state_count
    np.add.at(totals, indices, tally.count)
    saturated = -tally.sum_by_participant(tally.count * np.log(tally.count / totals[indices]))
    deviance = 2 * np.maximum(optima.loss - saturated, 0)
    table = build_parameter_table(space, optima, participants, scaled=False)
    table["n"], table["objective"] = totals.sum(axis=1).round().astype(int), "multinomial"
    table["deviance"] = np.where(np.isfinite(deviance), deviance, np.nan)
    # A sheet cannot show more states than it has pennies.
    table[_DEGREES_OF_FREEDOM] = (np.minimum(state_count, totals) - 1).clip(0).sum(axis=1) - table["k"]
    return table


def compute_rounding_dispersion(totals: Floats, state_count: int) -> Floats:
    """The dispersion that rounding to whole pennies causes in an otherwise exact sheet."""
    return np.minimum(state_count, totals) / totals / 12


def _estimate_dispersion(tables: list[pd.DataFrame], state_count: int) -> float:
    """Pooled deviance per degree of freedom, under the model that minimises it. Multinomial draws give 1."""
    usable = (table[table["deviance"].notna() & (table[_DEGREES_OF_FREEDOM] > 0)] for table in tables)
    estimates = [table["deviance"].sum() / table[_DEGREES_OF_FREEDOM].sum() for table in usable if len(table)]
    floors = (compute_rounding_dispersion(table["n"].to_numpy(float), state_count).mean() for table in tables[:1])
    return float(max([min(estimates, default=1.0), *floors]))
