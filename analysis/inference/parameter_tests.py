"""Tests whether a parameter differs between the levels of a factor.

Individual estimates are bounded, so their bias depends on the number and the noise of the answers, and a test on them
rejects too often where the levels differ in either. This is a score test instead. Each answer's deviation from the mean
answer to its question is weighted by how that answer changes with the parameter, and the levels' mean scores are
compared. They have the same expectation whenever the levels have the same expected answers.

Levels that share no question are compared on one estimate for each level, from the answers of all its participants.
Its error comes from a jackknife.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ...experiment import Network
from ..common.frames import concat_nonempty
from ..common.jit import Floats, Ints
from ..data import get_natural_sort_key, index_participants
from ..data.conditions import ITEM, NETWORK, get_factor_column
from ..fitting.executor import BatchExecutor
from ..fitting.model_fit import FitOptions
from ..models import Model
from ..models.bound_model import get_base_name
from ..statistics.anova import FTest, Term, find_within_factors, generalize_over_items
from ..statistics.hypothesis_tests import run_hotelling_test, run_welch_anova
from ..tasks.base import Task
from ..tasks.repetitions import assign_repetition_numbers
from .linearization import index_questions, linearize_model

SCORES, ESTIMATES = "scores", "estimates"
JACKKNIFE_GROUP_COUNT = 20
SPECIFIC = "specific score"  # a column beside `value`


@dataclass(frozen=True)
class ParameterTest(FTest):
    """The test of one parameter. `difference` is the first level's mean score or estimate minus the last's.

    It is positive if the parameter is larger at the first level.
    """

    levels: tuple[str, ...] = ()
    difference: float = math.nan
    is_within: bool = False
    method: str = SCORES  # ESTIMATES where the levels share no question that depends on the parameter
    p_specific: float = math.nan  # the same test if all other parameters may differ too, to first order
    is_single_agent: bool = False  # whether `n` counts one participant's repetitions


def run_parameter_test(
    task: Task, model: Model, answers: Mapping[Network, pd.DataFrame], options: FitOptions, parameter: str, factor: str
) -> ParameterTest:
    """Test whether `parameter` of `model` differs between the levels of `factor`.

    Parameters
    ----------
    task : Task
        A task with `fits_conditions`.
    model : Model
        It is fitted to all participants' answers together: once, or at each level if they share no questions.
    answers : mapping
        The task's answers on each network, with the column of `factor`.
    options : FitOptions
        The constraints and the response model.
    parameter, factor : str
        The canonical name of the parameter, and the name of the factor.

    Returns
    -------
    ParameterTest
        Its two-sided `p` is NaN if the answers allow no test.
    """
    column = get_factor_column(factor)
    options = replace(options, models=[model], workers=BatchExecutor(1), progress=FitOptions.progress, average=False)
    options = replace(options.with_response_model(task.response_model), vary={**options.vary, parameter: factor})
    answers = {network: rows[rows[column].fillna("") != ""] for network, rows in answers.items() if column in rows}
    answers = {network: rows for network, rows in answers.items() if len(rows)}
    levels = tuple(sorted({level for rows in answers.values() for level in rows[column]}, key=get_natural_sort_key))
    if len(levels) < 2:
        return ParameterTest(0, levels=levels)
    table = concat_nonempty(
        _compute_scores(task, network, rows, options, parameter, column, len(levels))
        for network, rows in answers.items()
    )
    if table.empty:
        return _compare_estimates(task, answers, options, parameter, column, levels)
    repetitions = assign_repetition_numbers(task, table, (column, *task.question_columns))
    table = table if repetitions is None else table.assign(participant=repetitions)

    def compare_levels(rows: pd.DataFrame) -> FTest:
        return generalize_over_items(rows, ITEM if factor != ITEM else "", partial(_compare_levels, column))[column,]

    specific = table.assign(value=table[SPECIFIC]).dropna(subset="value")
    return ParameterTest(
        **vars(compare_levels(table)),
        levels=levels,
        difference=_compute_difference(table, column, levels),
        is_within=bool(find_within_factors(table, "participant", [column])),
        p_specific=compare_levels(specific).p if len(specific) else math.nan,
        is_single_agent=repetitions is not None,
    )


def _compute_difference(table: pd.DataFrame, column: str, levels: tuple[str, ...]) -> float:
    means = table.groupby([column, "participant"])["value"].mean().groupby(column).mean()
    return float(means[levels[0]] - means[levels[-1]])


def _compare_levels(column: str, table: pd.DataFrame, unit: str) -> dict[Term, FTest]:
    """Neither test assumes that the levels have equal variances."""
    means = table.groupby([unit, column])["value"].mean().unstack()
    if find_within_factors(table, unit, [column]):
        result = run_hotelling_test(means.to_numpy())
    else:
        result = run_welch_anova(list(means[means.count(axis=1) == 1].to_numpy().T))
    return {(column,): FTest(result.n, result.f, result.df1, result.df2, result.p)}


def _compute_scores(
    task: Task,
    network: Network,
    answers: pd.DataFrame,
    options: FitOptions,
    parameter: str,
    column: str,
    level_count: int,
) -> pd.DataFrame:
    """Return the answers to the questions of every level, with their scores as `value` and SPECIFIC."""
    values = task.build_value_table(network, answers)
    values = values[values.groupby(index_questions(task, values))[column].transform("nunique") == level_count]
    if values.empty:
        return values
    (local,) = linearize_model(task, network, [answers], values, options, parameter)
    counts = np.bincount(cell := index_questions(task, values))
    varied = [change for name, change in local.others.items() if {name, get_base_name(name)} & options.vary.keys()]
    candidates = (local.compute_weights(columns, counts) for columns in ([*local.guessing, *varied], varied, []))
    if (weights := next((weights for weights in candidates if np.isfinite(weights).all()), None)) is None:
        return values.iloc[:0]
    # A mean of few answers lies close to each of them, which this factor undoes.
    correction = np.sqrt(counts / (counts - 1))[cell]
    deviations = correction * (values["value"] - values["value"].groupby(cell).transform("mean"))
    scores = {"value": weights[cell] * deviations, SPECIFIC: local.compute_specific_weights(counts)[cell] * deviations}
    return values.assign(**scores, **{NETWORK: str(network)})


def _compare_estimates(
    task: Task,
    answers: Mapping[Network, pd.DataFrame],
    options: FitOptions,
    parameter: str,
    column: str,
    levels: tuple[str, ...],
) -> ParameterTest:
    """Compare the levels' jackknife pseudo-values. All other parameters may differ between the levels."""
    table = concat_nonempty(rows.assign(**{NETWORK: str(network)}) for network, rows in answers.items())
    repetitions = assign_repetition_numbers(task, table, (column,))
    table = table if repetitions is None else table.assign(participant=repetitions)
    is_within = bool(find_within_factors(table, "participant", [column]))
    level_counts = table.groupby("participant")[column].transform("nunique")
    table = table[level_counts == (len(levels) if is_within else 1)]
    parts = []
    for level_index, (level, rows) in enumerate(table.groupby(column)):
        group_index = index_participants(rows)[1] % JACKKNIFE_GROUP_COUNT
        by_network = (
            [np.ones(len(rows), bool)] if task.pools_networks else [rows[NETWORK] == n for n in rows[NETWORK].unique()]
        )
        estimates = np.mean(
            [
                _estimate_without_each_group(
                    task, rows[own], group_index[own], group_index.max() + 1, options, parameter
                )
                for own in by_network
            ],
            axis=0,
        )
        group_count = len(estimates) - 1
        units = np.arange(group_count) + (0 if is_within else level_index * JACKKNIFE_GROUP_COUNT)
        values = estimates[0] + (group_count - 1) * (estimates[1:].mean() - estimates[1:])
        parts.append(pd.DataFrame({"participant": units, column: level, "value": values}).dropna())
    if (pseudo_values := concat_nonempty(parts)).empty or pseudo_values[column].nunique() < len(levels):
        return ParameterTest(0, levels=levels, is_within=is_within, method=ESTIMATES)
    test = _compare_levels(column, pseudo_values, "participant")[column,]
    return ParameterTest(
        **vars(replace(test, n=table["participant"].nunique())),
        levels=levels,
        difference=_compute_difference(pseudo_values, column, levels),
        is_within=is_within,
        method=ESTIMATES,
        p_specific=test.p,
        is_single_agent=repetitions is not None,
    )


def _estimate_without_each_group(
    task: Task, answers: pd.DataFrame, group_index: Ints, group_count: int, options: FitOptions, parameter: str
) -> Floats:
    """Return the estimate from all `answers`, and then without each group. It is NaN if they do not identify it.

    Each is one Gauss-Newton step from a fit, so that it has no bounds.
    """
    if len(np.unique(group_index)) < 2:
        return np.full(1 + group_count, np.nan)
    network, left_out = Network.parse(answers[NETWORK].iloc[0]), range(-1, group_count)
    answers = answers.assign(participant=group_index)
    answers = answers if answers[NETWORK].nunique() > 1 else answers.drop(columns=NETWORK)
    values = task.build_value_table(network, answers)
    cell, estimates = index_questions(task, values), []
    samples = [answers[group_index != index] for index in left_out]
    for index, local in zip(left_out, linearize_model(task, network, samples, values, options, parameter), strict=True):
        is_kept = values["participant"].to_numpy() != index
        weights = local.compute_specific_weights(np.bincount(cell[is_kept], minlength=len(local.expected)))[
            cell[is_kept]
        ]
        residuals = values["value"].to_numpy()[is_kept] - local.expected[cell[is_kept]]
        estimates.append(local.estimate + weights @ residuals / (weights @ local.direction[cell[is_kept]]))
    return np.array(estimates)
