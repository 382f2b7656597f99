import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from pennylab.analysis import t_test
from pennylab.analysis.statistics.hypothesis_tests import (
    compute_rank_correlation,
    estimate_proportion,
    find_significant_signs,
    run_hotelling_test,
    run_welch_anova,
)

RANDOM = st.integers(0, 2**32).map(np.random.default_rng)


def test_students_sleep_data_give_the_published_t():
    found = t_test([1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4])
    assert (found.mean, found.t, found.p) == approx((1.58, 4.06, 0.0028), abs=0.003)


@given(RANDOM, st.integers(2, 40))
def test_a_mean_is_tested_as_scipy_does_without_its_missing_values(rng, n):
    values = rng.normal(0.5, 2, n)
    actual, expected = t_test([*values, np.nan]), stats.ttest_1samp(values, 0)
    assert (actual.n, actual.t, actual.p, actual.low, actual.high) == approx(
        (n, *expected, *expected.confidence_interval())
    )
    assert actual.d == approx(values.mean() / values.std(ddof=1))


@given(RANDOM, st.lists(st.integers(2, 20), min_size=2, max_size=5))
def test_conditions_between_people_get_welchs_test(rng, sizes):
    samples = [rng.normal(index, 1 + index, size) for index, size in enumerate(sizes)]
    found = run_welch_anova(samples)
    assert (found.f, found.p) == approx(tuple(stats.f_oneway(*samples, equal_var=False)))
    if len(sizes) == 2:
        assert (found.low, found.high) == approx(stats.ttest_ind(*samples, equal_var=False).confidence_interval())


@given(RANDOM, st.integers(5, 30))
def test_conditions_within_people_get_the_paired_test_of_their_clearest_contrast(rng, n):
    table = rng.normal([0, 0.3, 1], [1, 2, 3], (n, 3))
    pair, expected = run_hotelling_test(table[:, :2]), stats.ttest_rel(table[:, 0], table[:, 1])
    assert (pair.p, pair.low, pair.high) == approx((expected.pvalue, *expected.confidence_interval()))
    # Hotelling's T² is the largest t² that any contrast gives.
    angles = np.linspace(0, np.pi, 2000)
    largest = (stats.ttest_1samp(np.diff(table) @ [np.cos(angles), np.sin(angles)], 0).statistic ** 2).max()
    assert run_hotelling_test(table).p == approx(stats.f.sf(largest * (n - 2) / (2 * (n - 1)), 2, n - 2), rel=0.01)


@given(RANDOM, st.integers(12, 40))
def test_a_rank_correlation_with_ties_is_spearmans(rng, n):
    first = pd.Series(rng.normal(size=n))
    second = (first + rng.normal(size=n)).round()
    found = compute_rank_correlation(first, second[1:][::-1])
    assert (found.mean, found.p) == approx(tuple(stats.spearmanr(first[1:], second[1:])))
    assert found.low < found.mean < found.high


@given(st.lists(st.booleans(), min_size=1, max_size=50))
def test_a_share_has_the_exact_interval(hits):
    found = estimate_proportion(hits)
    assert (found.low, found.high) == approx(tuple(stats.binomtest(sum(hits), len(hits)).proportion_ci()))


def test_what_cannot_be_tested_has_no_p():
    few, alike = pd.Series([1.0, 2, 3]), pd.Series([1.0] * 20)
    found = [t_test([]), t_test([1]), t_test(alike), run_welch_anova([few, alike]), run_hotelling_test(np.ones((9, 2)))]
    found += [compute_rank_correlation(few, few), compute_rank_correlation(alike, alike.cumsum())]
    assert all(np.isnan(result.p) for result in found)


@given(RANDOM)
def test_many_samples_are_tested_as_each_would_be_alone(rng):
    samples = np.where(rng.random((20, 5)) < 0.3, np.nan, rng.normal(rng.normal(0, 2, (20, 1)), 1, (20, 5)))
    samples[0] = 3
    expected = [np.sign(estimate.mean) if estimate.p < 0.05 else 0 for estimate in map(t_test, samples)]
    assert find_significant_signs(samples).tolist() == expected
