"""Tests two open predictions of Davis & Rehder (2017).

One belief should underlie a participant's ratings and pennies, and slower participants should have longer chains.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...experiment import Query
from ..models.parameterized_network import encode_outcomes
from ..statistics.hypothesis_tests import MIN_CORRELATION_SIZE, Estimate, compute_rank_correlation, t_test
from ..tasks.base import TaskFit
from ..tasks.effects import MARKOV
from ..tasks.pennies.sheets import count_pennies
from ..tasks.pennies.task import TASK as PENNIES
from ..tasks.ratings.task import TASK as RATINGS
from .effects import ALL_CONDITIONS
from .group_fit import GroupFit
from .model_comparison import SAMPLER

MIN_QUERIES = 3
CORRELATED_TASKS = (PENNIES.name, RATINGS.name)


@dataclass(frozen=True)
class CorrelationResult:
    name: str
    label: str
    sign: int  # the predicted direction
    estimate: Estimate
    points: pd.DataFrame  # a row for each participant; the column names are a figure's axis labels


def compute_correlations(group: GroupFit, measures: pd.DataFrame) -> Iterator[CorrelationResult]:
    """Yield each correlation that the data allow."""
    ratings, pennies = group.tasks.get(RATINGS.name), group.tasks.get(PENNIES.name)
    markov = measures[(measures["effect"] == MARKOV.name) & (measures["condition"] == ALL_CONDITIONS)]
    violations = {task: rows.set_index("participant")["value"] for task, rows in markov.groupby("task")}
    inverse_lengths = {
        name: 1 / task_fit.task.select_usable(sampler)["chain_length"].astype(float)
        for name, task_fit in group.tasks.items()
        if name in CORRELATED_TASKS and (sampler := task_fit.get_fit(SAMPLER))
    }
    variables = [(MARKOV.name, MARKOV.label, violations), ("inverse_length", "1/L", inverse_lengths)]
    if ratings and pennies:
        agreement = _correlate_sheets_with_ratings(pennies, ratings)
        estimate = t_test(agreement) if len(agreement) >= MIN_CORRELATION_SIZE else Estimate(len(agreement))
        points = agreement.to_frame("Correlation of a person's\nsheet with their ratings")
        yield CorrelationResult("sheet_and_ratings", "A person's sheet with their own ratings", 1, estimate, points)
    for name, label, values in variables:
        if set(CORRELATED_TASKS) <= values.keys():
            pair = {f"{label}, {task}": values[task] for task in CORRELATED_TASKS}
            yield _correlate_pair(f"{name}_across_tasks", f"{label} in pennies with that in ratings", 1, pair)
    if ratings and "time" in ratings.answers and ratings.answers["time"].notna().any():
        times = {"Median response time": ratings.answers.groupby("participant")["time"].median()}
        for name, label, values in reversed(variables):
            if RATINGS.name in values:
                pair = times | {f"{label}, ratings": values[RATINGS.name]}
                yield _correlate_pair(f"time_and_{name}", f"Response time with {label}", -1, pair)


def _correlate_pair(name: str, label: str, sign: int, pair: dict[str, pd.Series]) -> CorrelationResult:
    points = pd.DataFrame(pair).dropna().sort_index()
    return CorrelationResult(name, label, sign, compute_rank_correlation(points.iloc[:, 0], points.iloc[:, 1]), points)


def _correlate_sheets_with_ratings(pennies: TaskFit, ratings: TaskFit) -> pd.Series:
    """For each participant, the correlation over queries of their ratings with the answers that their sheet implies.

    Each query's group mean is subtracted from both, since any sheet predicts the pattern that all participants share.
    """
    network = pennies.network
    participants, counts = count_pennies(network, pennies.answers)
    rated = ratings.answers.pivot_table("rating", "participant", "query")
    # A sheet of pennies implies no answer to do() or member().
    queries = {text: Query.parse(str(text), network) for text in rated}
    rated = rated[[text for text, query in queries.items() if not (query.intervened or query.is_membership)]]
    codes = encode_outcomes(network, tuple(queries[text] for text in rated))
    with np.errstate(invalid="ignore", divide="ignore"):
        implied = pd.DataFrame(counts @ (codes == 2).T / (counts @ (codes > 0).T), participants, rated.columns)
    rated, implied = rated.align(implied, join="inner")
    complete = rated.notna() & implied.notna()
    first, second = (table.where(complete) - table.where(complete).mean() for table in (rated, implied))
    first, second = (table.sub(table.mean(axis=1), axis=0) for table in (first, second))
    norm = ((first**2).sum(axis=1) * (second**2).sum(axis=1)) ** 0.5
    return ((first * second).sum(axis=1) / norm.where(norm > 1e-9))[complete.sum(axis=1) >= MIN_QUERIES].dropna()
