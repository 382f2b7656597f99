"""Shared by the tasks that show samples of cases."""

import numpy as np
import pandas as pd

from ...experiment import Network
from ...experiment.causal.case_counts import parse_cases
from ..common.plotting import truncate_labels
from ..presentation.formatting import format_number
from ..statistics.panel import Panel
from ..statistics.phi import compute_phi_table
from .base import TaskFit

SAMPLE_AXIS_LABEL = "Sample, and its phi between variables that should be independent"


def compute_sample_phis(answers: pd.DataFrame, network: Network) -> pd.Series:
    """Each sample's phi between variables that should be independent, in ascending order."""
    cases = sorted(answers["cases"].unique())
    counts = np.array([parse_cases(text, network) for text in cases], dtype=float)
    return compute_phi_table(network, counts)["phi_independent"].set_axis(cases).sort_values(kind="stable")


def build_sample_panel(task_fit: TaskFit, observed: pd.Series, fitted_column: str | None = None) -> Panel:
    """A bar for each sample. `observed` has a value for each answer; `fitted_column` is in each fit's `predicted`."""
    labels = _label_samples(task_fit.answers, task_fit.network)

    def pivot_means(means: pd.Series) -> pd.DataFrame:
        return means.unstack().reindex(columns=list(labels)).rename(columns=labels)

    observed_means, fitted_means = _average_by_sample(task_fit, observed, fitted_column)
    fitted = {name: pivot_means(means) for name, means in fitted_means.items()}
    return Panel(pivot_means(observed_means), fitted, axis_label=SAMPLE_AXIS_LABEL)


def build_sample_answers(task_fit: TaskFit, observed: pd.Series, fitted_column: str) -> pd.DataFrame:
    """The result of `Task.build_fitted_answers`, with each participant's mean for each sample."""
    observed_means, fitted_means = _average_by_sample(task_fit, observed, fitted_column)
    table = pd.DataFrame({"answer": observed_means, **fitted_means})
    return table.rename_axis(["participant", "question"]).reset_index()


def _average_by_sample(
    task_fit: TaskFit, observed: pd.Series, fitted_column: str | None
) -> tuple[pd.Series, dict[str, pd.Series]]:
    keys = ["participant", "cases"]
    fitted = {
        fit.name: fit.predicted.groupby(keys)[fitted_column].mean()
        for fit in task_fit.fits
        if fitted_column and fit.predicted is not None
    }
    return task_fit.answers.assign(value=observed).groupby(keys)["value"].mean(), fitted


def _label_samples(answers: pd.DataFrame, network: Network) -> dict[str, str]:
    """From each sample's cases to its name and phi, in ascending order of phi."""
    phi = compute_sample_phis(answers, network)
    names = truncate_labels(answers.groupby("cases")["sample"].min()[phi.index].tolist(), 16)
    if len(set(names)) < len(names):
        names = [f"{index}. {name}" for index, name in enumerate(names, 1)]
    return {
        str(cases): name if np.isnan(value) else f"{name}\n({format_number(value, 2)})"
        for name, (cases, value) in zip(names, phi.items(), strict=True)
    }
