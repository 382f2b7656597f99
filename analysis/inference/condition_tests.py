"""Main effects and interactions of the factors in `by`, on effects, on each question's ratings and on confidence."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial

import pandas as pd

from ..common.frames import concat_nonempty
from ..data import get_natural_sort_key
from ..data.conditions import CONFIDENCE, ITEM, get_factor_column
from ..statistics.anova import find_within_factors, generalize_over_items, run_anova
from ..statistics.hypothesis_tests import t_test
from ..tasks.base import TaskFit
from ..tasks.repetitions import assign_repetition_numbers, split_participants
from .group_fit import GroupFit

EFFECT, QUESTION = "effect", "question"  # with CONFIDENCE, the kinds of measure
MEASURE_KEYS = ["task (key)", "kind (key)", "measure"]  # the suffix keeps them apart from factors' names
TEST_COLUMNS = ["measure", "term", "f", "df1", "df2", "p", "p_holm", "task", "kind", "varies", "n", "item_count"]
TEST_COLUMNS += ["epsilon", "partial_eta_squared"]


def build_measures_table(groups: Sequence[GroupFit], factors: Sequence[str]) -> pd.DataFrame:
    """Return the columns MEASURE_KEYS, `participant`, `item`, `value`, and each factor's, with "" for no level."""
    if not factors:
        return pd.DataFrame()
    columns = list(map(get_factor_column, factors))
    keys, parts = list(dict.fromkeys(["participant", *columns, ITEM])), []
    for group in groups:
        for task_fit in group.tasks.values():
            if (
                group.is_single_agent
                and (numbers := assign_repetition_numbers(task_fit.task, task_fit.answers)) is not None
            ):
                task_fit = split_participants(task_fit, numbers)
            for kind, table in _iterate_measures(task_fit, keys):
                parts.append(table.assign(**dict(zip(MEASURE_KEYS, (task_fit.task.name, kind), strict=False))))
    return concat_nonempty(parts)


def _iterate_measures(task_fit: TaskFit, keys: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    answers, reader = task_fit.answers, task_fit.task.reader
    labels = answers.reindex(columns=keys, fill_value="").fillna("")
    by_item = _compute_effects(task_fit, labels)
    yield from ((EFFECT, table) for table in by_item.values())
    if (labels[ITEM] != "").any():
        # An effect whose questions belong to different items has no value for a single item.
        across_items = _compute_effects(task_fit, labels.assign(**{ITEM: ""}))
        yield from ((EFFECT, table) for name, table in across_items.items() if name not in by_item)
    if reader.value_column == "rating":
        yield QUESTION, labels.assign(measure=answers[reader.item_column], value=answers["rating"])
    if CONFIDENCE in answers:
        yield CONFIDENCE, labels.assign(measure=CONFIDENCE, value=answers[CONFIDENCE].astype(float)).dropna()


def _compute_effects(task_fit: TaskFit, labels: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each effect's `value` for each distinct row of `labels`."""
    units = labels.groupby(list(labels), sort=False).ngroup()
    split, unit_labels = split_participants(task_fit, units), labels.set_axis(units)[~units.duplicated().to_numpy()]
    return {
        effect.name: unit_labels.loc[values.dropna().index].assign(measure=effect.name, value=values.dropna())
        for effect, values in task_fit.task.compute_effects(split, split.answers)
        if values.notna().any()
    }


def _iterate_designs(
    measures: pd.DataFrame, factors: Sequence[str]
) -> Iterator[tuple[dict[str, str], dict[str, str], pd.DataFrame]]:
    """Yield each measure's labels, its factors with several levels by their column, and its rows with such levels."""
    if measures.empty:
        return
    grouped = dict(list(measures.groupby(MEASURE_KEYS, sort=False)))
    tasks, kinds = list(dict.fromkeys(measures[MEASURE_KEYS[0]])), (EFFECT, CONFIDENCE, QUESTION)
    for key in sorted(grouped, key=lambda k: (tasks.index(k[0]), kinds.index(k[1]), k[2] if k[1] == QUESTION else "")):
        rows = grouped[key]
        columns = {get_factor_column(factor): factor for factor in factors}
        columns = {column: factor for column, factor in columns.items() if len(set(rows[column].unique()) - {""}) > 1}
        if columns:
            labels: dict[str, str] = dict(zip(("task", "kind", "measure"), map(str, key), strict=True))
            yield labels, columns, rows[(rows[list(columns)] != "").all(axis=1)]


def build_test_table(measures: pd.DataFrame, factors: Sequence[str]) -> pd.DataFrame:
    """Return a row for each measure and term. `p_holm` corrects each term's p values for the number of measures."""
    records = []
    for labels, columns, rows in _iterate_designs(measures, factors):
        within = set(find_within_factors(rows, "participant", list(columns)))
        tests = generalize_over_items(rows, "" if ITEM in columns else ITEM, partial(run_anova, factors=list(columns)))
        for term, test in tests.items():
            varies = "within" if within >= set(term) else "mixed" if within & set(term) else "between"
            records.append(
                {**labels, "term": ":".join(map(columns.__getitem__, term)), "varies": varies, **asdict(test)}
            )
    table = pd.DataFrame(records, columns=TEST_COLUMNS)
    if len(tested := table[table["p"].notna()]):
        from statsmodels.stats.multitest import multipletests

        table["p_holm"] = tested.groupby("term")["p"].transform(lambda p: multipletests(p, method="holm")[1])
    return table


def build_mean_table(measures: pd.DataFrame, factors: Sequence[str]) -> pd.DataFrame:
    """Return the mean of the participants' means for each measure and cell. The column of factor `a` is `level[a]`."""
    records = []
    for labels, columns, rows in _iterate_designs(measures, factors):
        cells = dict(list(rows.groupby(list(columns))))
        for levels in sorted(cells, key=lambda levels: list(map(get_natural_sort_key, map(str, levels)))):
            estimate = t_test(cells[levels].groupby("participant")["value"].mean())
            cell = dict.fromkeys(factors, "") | dict(zip(columns.values(), levels, strict=True))
            statistics = {name: getattr(estimate, name) for name in ("n", "mean", "low", "high")}
            records.append({**labels, **{get_level_column(name): cell[name] for name in factors}, **statistics})
    return pd.DataFrame(records)


def get_level_column(factor: str) -> str:
    return f"level[{factor}]"
