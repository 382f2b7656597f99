"""Compares fits by each person's cross-validated log probability."""

import numpy as np
import pandas as pd

from ..common.jit import Floats
from ..statistics.hypothesis_tests import t_test
from .posterior import summarize_draws

MIN_ELPD_DIFFERENCE = 4  # a smaller difference has an unreliable standard error, and gives no verdict
SHARE_CHAIN_COUNT, SHARE_WARMUP, SHARE_DRAWS = 16, 100, 400


def compare_totals(elpd: pd.Series, reference: pd.Series) -> dict[str, float]:
    """Return the summed difference between two fits, its standard error across people, and the t test's p."""
    differences = elpd - reference
    standard_error = float(differences.std() * np.sqrt(len(differences)))
    return {"difference": float(differences.sum()), "difference_se": standard_error, "p": t_test(differences).p}


def draw_model_shares(elpd: Floats, rng: np.random.Generator) -> Floats:
    """Return posterior draws of the share of people whom each model describes, with shape (draw, model).

    `elpd` has shape (person, model). Each person follows one model, and the shares have a uniform prior. This is the
    random-effects model selection of Stephan et al. (2009), by Gibbs sampling.
    """
    likelihood = np.exp(elpd - elpd.max(axis=1, keepdims=True))
    shares, draws = rng.dirichlet(np.ones(elpd.shape[1]), SHARE_CHAIN_COUNT), []
    for _ in range(SHARE_WARMUP + SHARE_DRAWS):
        cumulative = (shares[:, None] * likelihood).cumsum(axis=2)
        thresholds = rng.random((*cumulative.shape[:2], 1)) * cumulative[..., -1:]
        counts = np.diff((cumulative >= thresholds).sum(axis=1), prepend=0)
        shares = rng.standard_gamma(1.0 + counts)
        shares /= shares.sum(axis=1, keepdims=True)
        draws.append(shares)
    return np.concatenate(draws[SHARE_WARMUP:])


def compare_models(elpd: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return a row for each column of `elpd`, best first, with its difference from the best and its share of people."""
    totals = elpd.sum().sort_values(ascending=False, kind="stable")
    shares = draw_model_shares(elpd[totals.index].to_numpy(), rng)
    table = pd.DataFrame(
        {"model": name, "elpd": total} | compare_totals(elpd[name], elpd[totals.index[0]])
        for name, total in totals.items()
    )
    summary = summarize_draws(shares, axis=0)
    return table.assign(
        share=summary["median"],
        share_low=summary["low"],
        share_high=summary["high"],
        probability_most_common=np.bincount(shares.argmax(axis=1), minlength=len(table)) / len(shares),
    )
