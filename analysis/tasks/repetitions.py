"""Splits participants into smaller units of analysis, such as one agent's repetitions or a participant's items."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..common.jit import Ints
from ..data.conditions import CONDITION, ITEM, NETWORK
from .base import Task, TaskFit

MIN_REPETITIONS = 3


def assign_repetition_numbers(task: Task, answers: pd.DataFrame, columns: tuple[str, ...] = ()) -> pd.Series | None:
    """If `answers` are those of one participant who repeated the questions, return each row's repetition from 1.

    Repetition k holds the kth answer to each question within each condition, item, network and value of `columns`.
    """
    if answers["participant"].nunique() != 1:
        return None
    keys = [name for name in dict.fromkeys((CONDITION, ITEM, NETWORK, *columns)) if name in answers]
    # The rows of one penny sheet are one answer.
    is_sheet = "sheet" in answers
    question = pd.Series(0, answers.index) if is_sheet else answers[task.reader.item_column]
    order = answers["sheet"] if is_sheet else pd.Series(np.arange(len(answers)), answers.index)
    numbers = order.groupby([question, *(answers[key] for key in keys)], dropna=False).rank("dense").astype(int)
    return numbers if numbers.max() >= MIN_REPETITIONS else None


def split_repetitions(task_fit: TaskFit) -> TaskFit:
    """Return a copy whose participants are the repetitions, or else the items, of its only participant.

    Return `task_fit` itself if it has several participants, or too few of either.
    """
    answers = task_fit.answers
    units = assign_repetition_numbers(task_fit.task, answers)
    if units is None and ITEM in answers and answers["participant"].nunique() == 1:
        units = answers[ITEM] if answers[ITEM].nunique() >= MIN_REPETITIONS else None
    if units is None:
        return task_fit
    return split_participants(task_fit, answers["participant"].astype(str) + " #" + units.astype(str))


def split_participants(task_fit: TaskFit, units: pd.Series | Ints) -> TaskFit:
    """Return a copy in which `units` names the participant of each answer. Each has the fits of its original."""
    answers = task_fit.answers.assign(participant=units)
    is_first = ~answers["participant"].duplicated()
    originals, index = task_fit.answers.loc[is_first, "participant"], pd.Index(answers.loc[is_first, "participant"])
    fits = [replace(fit, table=fit.table.reindex(originals).set_axis(index)) for fit in task_fit.fits]
    return replace(task_fit, answers=answers, fits=fits)
