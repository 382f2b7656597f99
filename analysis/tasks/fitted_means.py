"""Turns each answer's observed and fitted proportions into a task's fitted answers and its panel."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..data import get_natural_sort_key
from ..statistics.panel import Panel


def average_by_question(
    answers: pd.DataFrame, questions: pd.Series, observed: np.ndarray, fitted: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """Return the result of `Task.build_fitted_answers`, in percent. A row whose question is missing is left out."""
    table = 100 * pd.DataFrame({"answer": observed, **fitted}, answers.index, dtype=float)
    return table.groupby([answers["participant"], questions.rename("question")]).mean().reset_index()


def pivot_panel(fitted_answers: pd.DataFrame, axis_label: str) -> Panel:
    """Return the result of `average_by_question` with a bar for each question."""
    questions = sorted(fitted_answers["question"].unique(), key=get_natural_sort_key)
    indexed = fitted_answers.set_index(["participant", "question"])
    tables = {str(name): column.unstack().reindex(columns=questions) for name, column in indexed.items()}
    return Panel(tables.pop("answer"), tables, axis_label=axis_label)
