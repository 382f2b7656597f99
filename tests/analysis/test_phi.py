import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from pennylab.analysis import fit, predict, t_test
from tests.support.networks import COLLIDER


@pytest.mark.slow
def test_phi_with_empty_margins(cli, shared):
    cli("fit", shared / "inputs/pennies.csv", "--network", COLLIDER, "--out", "out")
    expected = [[0.45325, 0.2, -0.03333], [1, 1, np.nan], [np.nan] * 3, [0.26505, 0, -0.115]]
    np.testing.assert_allclose(pd.read_csv("out/phi.csv").iloc[:, 1:4], expected, atol=1e-5)
    assert np.isfinite(pd.read_csv("out/fits.csv")[["loss", "aic", "bic"]]).all(axis=None)
    assert pd.read_csv("out/figures/figure6_phi.csv")["n"].tolist() == [3, 3, 2]


def test_phi_at_the_papers_penny_parameters():
    table = predict(
        COLLIDER, "sampler", {"base_rate": 0.534, "strength": 0.41, "background": 0.328, "chain_length": 10.1}
    )
    phi = fit(table.assign(participant="a", pennies=(table["probability"] * 1e6).round()), COLLIDER).phi
    assert phi.iloc[0, 1:4].tolist() == approx([0.30513, 0.11159, -0.01727], abs=2e-5)


def test_the_t_test_agrees_with_scipy():
    values = np.random.default_rng(0).normal(0.3, 1, 25)
    actual, expected = t_test([*values, np.nan]), stats.ttest_1samp(values, 0)
    assert [actual.n, actual.t, actual.p, actual.low, actual.high] == approx(
        [25, *expected, *expected.confidence_interval()]
    )
