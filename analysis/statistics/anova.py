"""Type III analysis of variance for any mix of between and within factors, with items as a random factor."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from ..common.jit import Floats

Term = tuple[str, ...]  # the factors of a main effect or an interaction
# An error sum of squares below this share of the total is rounding error.
MIN_ERROR_SHARE = 1e-20
MIN_ITEM_COUNT = 3


@dataclass(frozen=True)
class FTest:
    """An F test over `n` units. Its statistics are NaN where the data allow no test."""

    n: int
    f: float = math.nan
    df1: float = math.nan
    df2: float = math.nan
    p: float = math.nan
    epsilon: float = math.nan  # Greenhouse-Geisser's, by which df1 and df2 have been multiplied
    partial_eta_squared: float = math.nan
    item_count: int = 0  # above 0 if this is min F', which also generalises over items


def find_within_factors(table: pd.DataFrame, unit: str, factors: Sequence[str]) -> list[str]:
    """Return those of `factors` of which at least half of the units have several levels."""
    return [factor for factor in factors if (table.groupby(unit)[factor].nunique() > 1).mean() >= 0.5]


def run_anova(table: pd.DataFrame, unit: str, factors: Sequence[str]) -> dict[Term, FTest]:
    """Test every main effect and interaction on the units' cell means.

    Parameters
    ----------
    table : pandas.DataFrame
        The columns `value`, `unit` and `factors`.
    unit : str
        The column of the random factor, such as the participant. A unit is left out if it lacks a cell of the within
        factors, or is in several cells of the between factors.
    factors : sequence of str
        The fixed factors. `find_within_factors` determines which vary within units.

    Returns
    -------
    dict
        The test of each term, main effects first.
    """
    within = find_within_factors(table, unit, factors)
    between = [factor for factor in factors if factor not in within]
    levels = {factor: sorted(table[factor].unique()) for factor in factors}
    means = table.groupby([unit, *between, *within])["value"].mean()
    if within:
        cells = pd.MultiIndex.from_product([levels[factor] for factor in within])
        means = means.unstack(within).reindex(columns=cells if len(within) > 1 else levels[within[0]])
    means = pd.DataFrame(means)
    means = means[~means.index.get_level_values(unit).duplicated(keep=False)].dropna()
    codes = {
        factor: _build_contrasts(len(levels[factor]))[
            pd.Index(levels[factor]).get_indexer(means.index.get_level_values(factor))
        ]
        for factor in between
    }
    design = {term: _multiply_columns([codes[factor] for factor in term], len(means)) for term in _list_terms(between)}
    tests = {}
    for within_term in _list_terms(within):
        matrices = [
            _build_contrasts(count) if factor in within_term else np.full((count, 1), count**-0.5)
            for factor, count in ((factor, len(levels[factor])) for factor in within)
        ]
        scores = means.to_numpy(float) @ reduce(np.kron, matrices, np.ones((1, 1)))
        for between_term, test in _test_terms(scores, design, float((means.to_numpy(float) ** 2).sum())):
            tests[tuple(factor for factor in factors if factor in (*between_term, *within_term))] = test
    return {term: tests[term] for term in _list_terms(factors) if term}


def _list_terms(factors: Sequence[str]) -> list[Term]:
    return [term for size in range(len(factors) + 1) for term in combinations(factors, size)]


def _build_contrasts(level_count: int) -> Floats:
    """Return orthonormal contrasts that sum to zero, with shape (level, level - 1)."""
    return scipy.linalg.helmert(level_count).T


def _multiply_columns(codes: list[Floats], row_count: int) -> Floats:
    """Return the design columns of the interaction of `codes`, which for no factor is the intercept."""
    columns = np.ones((row_count, 1))
    for code in codes:
        columns = np.hstack([columns * code[:, [index]] for index in range(code.shape[1])])
    return columns


def _test_terms(scores: Floats, design: dict[Term, Floats], total: float) -> Iterator[tuple[Term, FTest]]:
    """Test each between term by dropping its columns. `scores` has a column for each contrast of one within term."""
    from statsmodels.regression.linear_model import OLS

    def compute_residuals(terms: list[Term]) -> Floats:
        if not terms:
            return scores
        return OLS(scores, np.hstack([design[term] for term in terms])).fit().resid.reshape(scores.shape)

    (n, contrast_count), matrix = scores.shape, np.hstack(list(design.values()))
    error_df = n - matrix.shape[1]
    is_estimable = error_df > 0 and np.linalg.matrix_rank(matrix) == matrix.shape[1]
    residuals = compute_residuals(list(design)) if is_estimable else np.zeros_like(scores)
    products = residuals.T @ residuals
    error = float(np.trace(products))
    for term, columns in design.items():
        if error <= MIN_ERROR_SHARE * total:
            yield term, FTest(n)
            continue
        effect = max(float((compute_residuals([other for other in design if other != term]) ** 2).sum()) - error, 0)
        epsilon = error**2 / (contrast_count * float((products**2).sum())) if contrast_count > 1 else 1.0
        f = effect / columns.shape[1] / (error / error_df)
        df1, df2 = (epsilon * contrast_count * df for df in (columns.shape[1], error_df))
        yield term, FTest(n, f, df1, df2, float(scipy.stats.f.sf(f, df1, df2)), epsilon, effect / (effect + error))


def generalize_over_items(
    table: pd.DataFrame, item: str, run_tests: Callable[[pd.DataFrame, str], dict[Term, FTest]]
) -> dict[Term, FTest]:
    """Return the tests by participant, each replaced by Clark's (1973) min F' where there is a test by item too.

    For a single participant, return the tests by item.
    """
    tests = run_tests(table, "participant")
    if item not in table or (with_item := table[table[item].fillna("") != ""])[item].nunique() < MIN_ITEM_COUNT:
        return tests
    by_item = run_tests(with_item, item)
    if table["participant"].nunique() == 1:
        return by_item
    return {term: _compute_min_f(test, by_item.get(term, FTest(0))) for term, test in tests.items()}


def _compute_min_f(by_participant: FTest, by_item: FTest) -> FTest:
    if math.isnan(by_participant.f) or math.isnan(by_item.f):
        return by_participant
    f1, f2 = max(by_participant.f, 1e-100), max(by_item.f, 1e-100)
    f, df1 = f1 * f2 / (f1 + f2), min(by_participant.df1, by_item.df1)
    df2 = (f1 + f2) ** 2 / (f1**2 / by_item.df2 + f2**2 / by_participant.df2)
    return replace(by_participant, f=f, df1=df1, df2=df2, p=float(scipy.stats.f.sf(f, df1, df2)), item_count=by_item.n)
