"""The distribution of the fitted parameters across participants."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..fitting.condition_fit import ConditionFit
from ..fitting.model_fit import INTERVAL_COLUMNS, ModelFit
from ..tasks.base import Task

NARROW_INTERVAL_RATIO = 4


@dataclass(frozen=True)
class LengthIntervals:
    """The profile intervals for chain length of one model in one task."""

    table: pd.DataFrame  # a row for each participant: the estimate, and the interval's low and high ends
    narrow_count: int  # high / low is below NARROW_INTERVAL_RATIO
    unbounded_count: int
    median_low: float
    median_high: float


def select_estimates(task: Task, fit: ModelFit, fixed: Collection[str] = ()) -> pd.DataFrame:
    """Each unflagged participant's fitted parameters."""
    table = task.select_usable(fit)
    if isinstance(fit, ConditionFit):
        fixed = {*fixed, *fit.instructed_names}
    if fit.model.response_model.scale.fixed is not None:
        fixed = {*fixed, fit.model.response_model.scale.name}
    names = [
        name
        for name in dict.fromkeys([*fit.parameter_names, *task.response_parameters])
        if name in table and name not in fixed
    ]
    return table[names].astype(float).dropna(axis=1, how="all")


def summarize_parameters(task: Task, fit: ModelFit, fixed: Collection[str]) -> Iterator[dict[str, object]]:
    for name, column in select_estimates(task, fit, fixed).items():
        values = column.dropna()
        fits = fit.table.loc[values.index]
        row = {"task": task.name, "model": fit.name, "parameter": name, "n": len(values)}
        row |= {"mean": values.mean(), "sd": values.std(), "median": values.median()}
        row |= {"lower_quartile": values.quantile(0.25), "upper_quartile": values.quantile(0.75)}
        row["at_bound"] = sum(name in names.split(";") for names in fits["at_bound"])
        if name == "chain_length":
            row["harmonic_mean"] = 1 / (1 / values).mean()
            if "chain_length_high" in fits:
                row["endless_interval"] = int(np.isinf(fits["chain_length_high"]).sum())
        yield row


def summarize_intervals(task: Task, fit: ModelFit) -> LengthIntervals | None:
    table = task.select_usable(fit).reindex(columns=["chain_length", *INTERVAL_COLUMNS]).astype(float).dropna()
    if table.empty:
        return None
    low, high = (table[name] for name in INTERVAL_COLUMNS)
    narrow_count = int((high < NARROW_INTERVAL_RATIO * low).sum())
    return LengthIntervals(table, narrow_count, int(np.isinf(high).sum()), low.median(), high.median())
