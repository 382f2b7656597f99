"""The normative answers that follow from instructed numbers, beside the participants' answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...experiment.causal.case_counts import format_state
from ..common.jit import Floats
from ..data import get_natural_sort_key
from ..data.conditions import CONDITION, INSTRUCTED, ITEM, parse_instructed
from ..fitting.model_fit import ModelFit
from ..models import BoundModel, Normative
from ..statistics.hypothesis_tests import t_test
from ..tasks.base import TaskFit
from .group_fit import GroupFit

# An answer is determined if it is the same at this many random values of the numbers that were not instructed.
PROBE_COUNT, PROBE_TOLERANCE = 4, 1e-7
OWN_NUMBERS = "each person's own"  # as after drawn cases. The normative answer is then a mean over participants


def build_instructed_table(groups: Sequence[GroupFit]) -> pd.DataFrame:
    """Return a row for each condition, set of numbers and question whose normative answer they determine."""
    records: list[dict[str, object]] = []
    for group in groups:
        for task_fit in group.test_units.values():
            if task_fit.task.has_true_values and INSTRUCTED in task_fit.answers:
                records += _compare_answers(task_fit)
    records.sort(key=lambda record: get_natural_sort_key(str(record[CONDITION])))
    return pd.DataFrame(records)


def _compare_answers(task_fit: TaskFit) -> list[dict[str, object]]:
    task, network, records = task_fit.task, task_fit.network, []
    values = task.build_value_table(network, task_fit.answers)
    values = values.assign(**{name: values[name].fillna("") if name in values else "" for name in (CONDITION, ITEM)})
    values = values[values[INSTRUCTED].fillna("") != ""].reset_index(drop=True)
    values = values.assign(normative=_predict_normative(task_fit, values)).dropna(subset="normative")
    keys = [_label_numbers(values), CONDITION, task.reader.item_column]
    for (text, condition, question), cell in values.groupby(keys):
        means = cell.groupby("participant")[["value", "normative"]].mean()
        error, normative = t_test(means["value"] - means["normative"]), means["normative"].mean()
        label = question if isinstance(question, str) else format_state(network, network.states[int(str(question))])
        record = {"task": task.name, CONDITION: condition, "network": str(network), INSTRUCTED: text}
        record |= {"items": ", ".join(sorted(filter(None, cell[ITEM].unique()))), "question": label}
        record |= {"normative": normative, "n": error.n}
        record |= {name: getattr(error, name) + normative for name in ("mean", "low", "high")}
        records.append(record | {"t": error.t, "p": error.p})
    return records


def _predict_normative(task_fit: TaskFit, values: pd.DataFrame) -> Floats:
    """Return the normative answer for each row of `values`, or NaN where its numbers do not determine it."""
    task, question_column, rng = task_fit.task, task_fit.task.reader.item_column, np.random.default_rng(0)
    normative = np.full(len(values), np.nan)
    for text, rows in values.groupby(INSTRUCTED).indices.items():
        numbers = dict(parse_instructed(str(text)))
        model = BoundModel(Normative(), task_fit.network, numbers)
        table = pd.DataFrame({name: rng.uniform(0.1, 0.9, PROBE_COUNT) for name in model.parameters})
        question_index, questions = pd.factorize(values[question_column].iloc[rows])
        probes = pd.MultiIndex.from_product([table.index, questions], names=["participant", question_column])
        fit = ModelFit(model, table.assign(**numbers, loss=0.0))
        predicted = task.predict_values(fit, probes.to_frame(index=False)).reshape(PROBE_COUNT, -1)
        normative[rows] = np.where(np.ptp(predicted, axis=0) < PROBE_TOLERANCE, predicted[0], np.nan)[question_index]
    return normative


def _label_numbers(values: pd.DataFrame) -> pd.Series:
    """Return the column INSTRUCTED, with OWN_NUMBERS in each condition and item where most numbers are unshared."""
    cell = [values[CONDITION], values[ITEM]]
    sharing_counts = values.groupby([*cell, INSTRUCTED])["participant"].transform("nunique")
    has_several_participants = values.groupby(cell)["participant"].transform("nunique") > 1
    is_individual = has_several_participants & (sharing_counts.groupby(cell).transform("median") == 1)
    return values[INSTRUCTED].mask(is_individual, OWN_NUMBERS)
