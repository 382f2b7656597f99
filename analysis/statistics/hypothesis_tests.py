"""Means, differences, correlations and proportions across participants, with intervals and tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy  # scipy.stats is slow to import, so the tests that every report runs use scipy.special instead
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri, stdtr, stdtrit

from ..common.jit import Floats

SIGNIFICANCE = 0.05
_NO_SPREAD = 1e-12
MIN_CORRELATION_SIZE = 10  # below this, the t approximation for a rank correlation is poor


@dataclass(frozen=True)
class Estimate:
    """A mean over `n` participants, its 95% interval, and the two-sided test against zero. NaN where undefined."""

    n: int
    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan
    t: float = math.nan
    p: float = math.nan

    @property
    def d(self) -> float:
        """Cohen's d: the mean in standard deviations."""
        return self.t / math.sqrt(self.n or 1)


@dataclass(frozen=True)
class Difference:
    """Whether conditions differ. For two, also the first minus the second, with its 95% interval."""

    n: int
    f: float = math.nan
    df1: float = math.nan
    df2: float = math.nan
    p: float = math.nan
    difference: float = math.nan
    low: float = math.nan
    high: float = math.nan


def t_test(values: ArrayLike, resolution: float = 0) -> Estimate:
    """Test a mean against zero, with a two-sided one-sample t test.

    Parameters
    ----------
    values : array_like
        One value for each participant. Missing and infinite values are left out.
    resolution : float, default 0
        Values whose range is below this count as constant, and get no test.

    Returns
    -------
    Estimate
        `n`, `mean`, its 95% interval `low` and `high`, `t` and `p`. Each is NaN where it is undefined.

    Raises
    ------
    ValueError
        If `values` are not numbers.
    """
    sample = _drop_nonfinite(values)
    n = len(sample)
    if n < 2:
        return Estimate(n, *sample.tolist())
    mean = float(sample.mean())
    if not _is_testable(sample, resolution):
        return Estimate(n, mean, mean, mean)
    standard_error = float(_compute_standard_error(sample))
    t, margin = mean / standard_error, _compute_critical_t(n) * standard_error
    return Estimate(n, mean, mean - margin, mean + margin, t, _compute_two_sided_p(t, n - 1))


def find_significant_signs(samples: Floats, resolution: float = 0, alpha: float = SIGNIFICANCE) -> Floats:
    """For each row of `samples`, the sign of its mean where `t_test` is significant, and otherwise 0."""
    signs, is_finite = np.zeros(len(samples)), np.isfinite(samples)
    sizes = is_finite.sum(axis=1)
    # Rows with equally many finite values form one array, which is tested at once.
    for size in np.unique(sizes[sizes > 1]):
        rows = np.flatnonzero(sizes == size)
        values = samples[rows][is_finite[rows]].reshape(-1, size)
        if (testable := _is_testable(values, resolution)).any():
            t = values[testable].mean(axis=1) / _compute_standard_error(values[testable])
            signs[rows[testable]] = np.sign(t) * (np.abs(t) > _compute_critical_t(size, alpha))
    return signs


def compute_equivalence_p(estimate: Estimate, bound: float) -> float:
    """The p of two one-sided t tests that the mean lies between -`bound` and `bound`."""
    if estimate.n < 2:
        return 1.0
    standard_error = (estimate.high - estimate.mean) / _compute_critical_t(estimate.n)
    return float(stdtr(estimate.n - 1, (abs(estimate.mean) - bound) / max(standard_error, _NO_SPREAD)))


def compute_excess_p(means: pd.Series, standard_errors: pd.Series, counts: pd.Series, bound: float) -> Floats:
    """For each mean, the p of a t test that it lies outside the range from -`bound` to `bound`."""
    near, far = (stdtr(counts - 1, (shift - means.abs()) / standard_errors) for shift in (-bound, bound))
    return np.asarray(near + far)


def run_welch_anova(conditions: Sequence[ArrayLike]) -> Difference:
    """Welch's one-way test between participants, which for two conditions is his t test."""
    samples = [_drop_nonfinite(values) for values in conditions]
    sizes, k = np.array(list(map(len, samples))), len(samples)
    n = int(sizes.sum())
    if k < 2 or sizes.min() < 2 or min(sample.std() for sample in samples) < _NO_SPREAD:
        return Difference(n)
    if k == 2:
        result = scipy.stats.ttest_ind(samples[0], samples[1], equal_var=False)
        return _convert_t_result(n, samples[0].mean() - samples[1].mean(), result)
    f, p = scipy.stats.f_oneway(*samples, equal_var=False)
    # SciPy does not return the denominator's degrees of freedom.
    weights = sizes / np.array([sample.var(ddof=1) for sample in samples])
    df2 = (k**2 - 1) / (3 * float(((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum()))
    return Difference(n, float(f), k - 1, df2, float(p))


def run_hotelling_test(table: Floats) -> Difference:
    """Hotelling's test on a row for each participant and a column for each condition. For two, the paired t test."""
    table = table[np.isfinite(table).all(axis=1)]
    changes = table[:, :1] - table[:, 1:]
    n, k = changes.shape
    if n <= k or np.linalg.matrix_rank(covariance := np.atleast_2d(np.cov(changes.T)), tol=_NO_SPREAD) < k:
        return Difference(n)
    means = changes.mean(axis=0)
    if k == 1:
        return _convert_t_result(n, means[0], scipy.stats.ttest_rel(table[:, 0], table[:, 1]))
    f = float(n * means @ np.linalg.solve(covariance, means)) * (n - k) / (k * (n - 1))
    return Difference(n, f, k, n - k, float(scipy.stats.f.sf(f, k, n - k)))


def compute_rank_correlation(first: pd.Series, second: pd.Series) -> Estimate:
    """Spearman's, over complete pairs. The interval is Fisher's, with a variance of (1 + r²/2) / (n - 3)."""
    pairs = pd.concat([first, second], axis=1).dropna().to_numpy(float)
    if (n := len(pairs)) < MIN_CORRELATION_SIZE or not np.ptp(pairs, axis=0).all():
        return Estimate(n)
    r = float(np.clip(np.corrcoef(pd.DataFrame(pairs).rank().T)[0, 1], -1 + _NO_SPREAD, 1 - _NO_SPREAD))
    z, margin = math.atanh(r), float(-ndtri(SIGNIFICANCE / 2)) * math.sqrt((1 + r**2 / 2) / (n - 3))
    t = r * math.sqrt((n - 2) / (1 - r**2))
    return Estimate(n, r, math.tanh(z - margin), math.tanh(z + margin), t, _compute_two_sided_p(t, n - 2))


def estimate_proportion(successes: ArrayLike) -> Estimate:
    """The proportion that are true, with the exact (Clopper-Pearson) interval."""
    count, n = int(np.sum(successes)), np.size(successes)
    if not n:
        return Estimate(0)
    low = betaincinv(count, n - count + 1, SIGNIFICANCE / 2) if count else 0
    high = betaincinv(count + 1, n - count, 1 - SIGNIFICANCE / 2) if count < n else 1
    return Estimate(n, count / n, float(low), float(high))


def _drop_nonfinite(values: ArrayLike) -> Floats:
    sample = np.asarray(values, dtype=float)
    return sample[np.isfinite(sample)]


def _compute_standard_error(samples: Floats) -> Floats:
    return samples.std(ddof=1, axis=-1) / math.sqrt(samples.shape[-1])


def _compute_two_sided_p(t: float, degrees_of_freedom: int) -> float:
    return float(2 * stdtr(degrees_of_freedom, -abs(t)))


def _compute_critical_t(n: int, alpha: float = SIGNIFICANCE) -> float:
    return float(-stdtrit(n - 1, alpha / 2))


def _is_testable(samples: Floats, resolution: float) -> np.ndarray:
    return (_compute_standard_error(samples) >= _NO_SPREAD) & (np.ptp(samples, axis=-1) >= resolution)


def _convert_t_result(n: int, difference: float, result: Any) -> Difference:
    low, high = result.confidence_interval(1 - SIGNIFICANCE)
    return Difference(n, float(result.statistic**2), 1, *map(float, (result.df, result.pvalue, difference, low, high)))
