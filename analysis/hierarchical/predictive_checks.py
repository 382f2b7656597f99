"""Posterior predictive checks: statistics of the answers beside the same statistics of replicated answers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..common.jit import Floats
from ..common.plotting import select_evenly
from .population_model import Component
from .posterior import QUANTILES, Posterior
from .units import TaskUnits

REPLICATE_COUNT = 200
ROWS_PER_BATCH = 200_000
MAX_HISTOGRAM_BINS = 21
MEANS, EFFECTS, DISTRIBUTION = "mean", "effect", "distribution"


def check_predictions(posterior: Posterior, rng: np.random.Generator) -> pd.DataFrame:
    """Return a row for each statistic of a fit to one task. In a fit across networks, labels start with their number.

    The columns are `check`, `label`, `observed`, the replicates' `median`, `low` and `high`, and `p`, the share of
    replicates above the observed value. Each replicate has the same people and trials, at one posterior draw.
    """
    tables = [_check_component(posterior, component, rng) for component in posterior.model.components]
    if len(tables) > 1:
        tables = [table.assign(label=f"{number}: " + table["label"]) for number, table in enumerate(tables, 1)]
    return posterior.add_labels(pd.concat(tables, ignore_index=True))


def _check_component(posterior: Posterior, component: Component, rng: np.random.Generator) -> pd.DataFrame:
    units, observation = component.units, component.observation
    responses = observation.answers[observation.response_column].to_numpy()[None]
    edges = _choose_bin_edges(observation.score_responses(responses))
    observed = _compute_statistics(units, responses, edges).iloc[0]
    dimension_count, *_, person_count = posterior.deviates.shape
    draws = posterior.deviates.reshape(dimension_count, -1, person_count)
    selected = select_evenly(draws.shape[1], REPLICATE_COUNT)
    batches = []
    for batch in np.array_split(selected, min(len(selected), 1 + len(selected) * responses.size // ROWS_PER_BATCH)):
        values = component.compute_values(draws[:, batch].astype(float))
        batches.append(_compute_statistics(units, observation.simulate_responses(values, rng), edges))
    replicated = pd.concat(batches).reindex(columns=observed.index)
    summary = {"observed": observed} | {name: replicated.quantile(quantile) for name, quantile in QUANTILES.items()}
    p = ((replicated > observed).sum() + (replicated == observed).sum() / 2) / replicated.count()
    table = pd.DataFrame(summary | {"p": p}).rename_axis(["check", "label"]).reset_index()
    is_empty_bin = (table["check"] == DISTRIBUTION) & (table["observed"] == 0) & (table["high"] == 0)
    return table[table["observed"].notna() & ~is_empty_bin].astype({"label": str})


def _choose_bin_edges(scores: Floats) -> Floats:
    """Return the edges of bins of an integer width, which are centred on its multiples."""
    low, high = np.floor(scores.min()), np.ceil(scores.max())
    width = max(np.ceil((high - low) / (MAX_HISTOGRAM_BINS - 1)), 1)
    return width * (np.arange(np.rint(low / width), np.rint(high / width) + 2) - 0.5)


def _compute_statistics(units: TaskUnits, responses: np.ndarray, edges: Floats) -> pd.DataFrame:
    """Return a row for each row of `responses`, and a column for each (check, label)."""
    scores = units.observation.score_responses(responses)
    means = pd.DataFrame(scores.T).groupby(units.observation.label_questions().to_numpy()).mean().T
    bins = np.digitize(scores, edges[1:-1])  # The outer bins also take every score beyond them.
    centers = (edges[:-1] + edges[1:]) / 2
    shares = pd.DataFrame({f"{center:g}": 100 * (bins == index).mean(axis=1) for index, center in enumerate(centers)})
    effects = pd.DataFrame(dict(_compute_mean_effects(units, responses)), index=means.index)
    return pd.concat({MEANS: means, EFFECTS: effects, DISTRIBUTION: shares}, axis=1)


def _compute_mean_effects(units: TaskUnits, responses: np.ndarray) -> Iterator[tuple[str, pd.Series]]:
    """Yield each of the task's effects by copy. All copies pass through the task at once, as separate participants."""
    answers, (copy_count, row_count) = units.observation.answers, responses.shape
    person_index, names = pd.factorize(units.participants)
    participants = np.arange(copy_count)[:, None] * len(names) + person_index[answers["participant"].to_numpy()]
    stacked = answers.iloc[np.tile(np.arange(row_count), copy_count)].reset_index(drop=True)
    stacked = stacked.assign(participant=participants.ravel(), **{units.observation.response_column: responses.ravel()})
    for effect, values in units.task_fit.task.compute_effects(units.task_fit, stacked):
        yield effect.label, values.groupby(values.index.to_numpy() // len(names)).mean()
