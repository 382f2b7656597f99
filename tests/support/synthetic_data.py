"""Synthetic answers for benchmarks and tests: varied, noisy, and partly extreme."""

import numpy as np
import pandas as pd

from pennylab.experiment import Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.baseline import PlainSampler


def make_answers(network: Network, task: str, count: int, seed: int) -> np.ndarray:
    """Return a row per participant. Of every eight, one answers at random and one gives only extremes."""
    rng, model = np.random.default_rng(seed), PlainSampler(network, list(generate_standard_queries(network)))
    predict = model.answers if task == "ratings" else model.joint
    # Predictions are slow in plain NumPy, so people are drawn around a few hundred types.
    types = [
        predict(np.array([*rng.beta([1.5, 1.2, 1], [1.5, 1, 2]).clip(0.01, 0.99), np.exp(rng.uniform(0.7, 5))]))
        for _ in range(min(count, 400))
    ]
    truth, kind = np.array(types)[np.arange(count) % len(types)], np.arange(count)[:, None] % 8
    if task == "pennies":
        weights = np.where(
            kind == 0, rng.dirichlet(np.full(truth.shape[1], 0.3), count), truth ** (1 + 2 * (kind == 1))
        )
        return rng.multinomial(50, weights / weights.sum(axis=1, keepdims=True))
    noise = rng.normal(size=truth.shape) * rng.choice([3, 10, 20], (count, 1))
    ratings = truth * rng.uniform(80, 150, (count, 1)) + noise
    ratings = np.select([kind == 0, kind == 1], [rng.uniform(0, 100, truth.shape), 100 * (ratings > 50)], ratings)
    return ratings.clip(0, 100).round()


def as_table(network: Network, task: str, answers: np.ndarray) -> pd.DataFrame:
    row, cell = np.nonzero(answers if task == "pennies" else np.ones_like(answers))
    if task == "pennies":
        table = pd.DataFrame(np.array(network.states)[cell], columns=network.variables).assign(
            pennies=answers[row, cell]
        )
    else:
        table = pd.DataFrame(
            {"query": np.array(list(map(str, generate_standard_queries(network))))[cell], "rating": answers.ravel()}
        )
    return table.assign(participant=row)
