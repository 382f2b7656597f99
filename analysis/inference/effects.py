"""Each participant's effects, their means, and their differences between conditions."""

from collections.abc import Iterable
from dataclasses import asdict

import pandas as pd

from ..data import get_natural_sort_key
from ..statistics.hypothesis_tests import Estimate, run_hotelling_test, run_welch_anova
from ..tasks.base import TaskFit
from ..tasks.registry import TASKS

ALL_CONDITIONS = ""  # the `condition` of a row that covers all answers
ANALYSED, WITH_EXCLUDED = "analysed", "with excluded"
MEASURE_COLUMNS = ["participant", "task", "effect", "condition", "value"]


def compute_measures(task_fits: Iterable[TaskFit]) -> pd.DataFrame:
    """A row for each participant and effect, over all their answers and again within each condition."""
    parts = []
    for task_fit in task_fits:
        task, answers = task_fit.task, task_fit.answers
        subsets = {ALL_CONDITIONS: answers}
        if "condition" in answers:
            levels = sorted(answers["condition"].dropna().unique(), key=get_natural_sort_key)
            subsets |= {level: answers[answers["condition"] == level] for level in levels}
        for level, subset in subsets.items():
            for effect, values in task.compute_effects(task_fit, subset):
                keys = {"participant": values.index, "task": task.name, "effect": effect.name, "condition": level}
                parts.append(pd.DataFrame({**keys, "value": values.to_numpy(float)}))
    if not parts:
        return pd.DataFrame(columns=MEASURE_COLUMNS).astype({"value": float})
    return pd.concat(parts, ignore_index=True)


def build_effect_table(samples: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each effect's mean, interval and test, from the measures of each named sample."""
    keys, rows = ["task", "effect", "condition", "sample"], []
    for sample, measures in samples.items():
        for (task, effect, condition), values in measures.groupby(keys[:3], sort=False)["value"]:
            estimate = TASKS[str(task)].estimate_effect(values)
            row = dict(zip(keys, (task, effect, condition, sample), strict=True))
            rows.append({**row, **asdict(estimate), "d": estimate.d})
    order = [(task.name, effect.name) for task in TASKS.values() for effect in task.effects]
    rows.sort(key=lambda row: (order.index((row["task"], row["effect"])), get_natural_sort_key(row["condition"])))
    return pd.DataFrame(rows, columns=[*keys, *asdict(Estimate(0)), "d"])


def build_difference_table(measures: pd.DataFrame) -> pd.DataFrame:
    """Test each effect between conditions, on the larger set: participants in one condition, or those in all."""
    rows = []
    by_condition = measures[measures["condition"] != ALL_CONDITIONS]
    for (task, effect), part in by_condition.groupby(["task", "effect"], sort=False):
        table = part.dropna().pivot(index="participant", columns="condition", values="value")
        table = table[sorted(table.columns, key=get_natural_sort_key)]
        if len(table.columns) < 2:
            continue
        single_condition = table[table.count(axis=1) == 1]
        if len(single_condition) >= len(table.dropna()):
            table = single_condition.loc[:, single_condition.count() > 1]
            test, result = "between people", run_welch_anova(list(table.to_numpy().T))
        else:
            test, result = "within people", run_hotelling_test(table.to_numpy())
        conditions = (" − " if len(table.columns) == 2 else ", ").join(table.columns)
        rows.append({"task": task, "effect": effect, "conditions": conditions, "test": test, **asdict(result)})
    return pd.DataFrame(rows)
