"""Ways in which the textbook comparison of the models goes wrong. Those on real ratings are in test_real_ratings."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from pennylab.analysis import fit
from tests.support.bots import simulate_bots
from tests.support.networks import COLLIDER


# Identical bots that round all give one sheet, which is within rounding error of a strongly sharpened normative one.
@pytest.mark.parametrize(("rule", "outcome"), [("round", "ambiguous"), ("jitter", "supported")])
def test_samplers_who_build_their_sheets_depart_from_normative_though_plain_aic_misses_them(rule, outcome):
    results = fit(simulate_bots("pennies", "sampler", 60, pennies=rule), COLLIDER, twins=4)
    assert results.fits.groupby("model")["aic"].mean().idxmin() == "normative"
    assert results.sampler_tests["outcome"][0] == outcome and results.sampler_tests["p_without_alternative"][0] < 0.001
    assert results.comparison["model"].tolist() == ["normative", "sampler"]
    assert results.comparison["aic_advantage"][1] > 0 and results.comparison["p"][1] < 0.001


@pytest.mark.parametrize("base_rate", [0.3, 0.534])
def test_a_rounding_error_that_all_bots_share_is_no_evidence(base_rate):
    results = fit(simulate_bots("pennies", "normative", 60, pennies="round", base_rate=base_rate), COLLIDER, twins=2)
    assert not results.answers["answer"][[0, 2]].str.startswith("Yes").any()


@pytest.mark.parametrize("task", ["ratings", "pennies"])
def test_the_markov_test_rejects_normative_bots_at_the_nominal_rate(task):
    results = fit(simulate_bots(task, "normative", 800), COLLIDER, models="normative")
    markov = results.measures.query("effect == 'markov'")["value"].to_numpy()
    rng = np.random.default_rng(0)
    studies = [rng.choice(800, 20, replace=False) for _ in range(1000)]
    assert 0.02 < np.mean(stats.ttest_1samp(markov[studies], 0, axis=1).pvalue < 0.05) < 0.08
    assert results.effects["p"][0] == approx(stats.ttest_1samp(markov, 0).pvalue)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["ratings", "pennies"])
def test_twins_have_the_aic_advantage_of_normative_bots(task):
    row = fit(simulate_bots(task, "normative", 300), COLLIDER).comparison.iloc[1]
    assert row["twins_aic_advantage"] == approx(row["aic_advantage"], abs=0.4)
    assert "not the verdict" in row["baseline"]


@pytest.mark.slow
def test_a_count_of_best_fits_misses_many_true_samplers_and_the_recovery_rate_says_how_many():
    results = fit(simulate_bots("ratings", "sampler", 60, chain_length=32, rating_noise=15), COLLIDER, twins=6)
    ahead, recovery = results.comparison["share_ahead"][1], results.recovery.set_index("chain_length")["recognised"]
    assert ahead < 0.5 and recovery[32] == approx(ahead, abs=0.15)
    assert recovery[4] > recovery[10] > recovery[32] > recovery[np.inf]


def test_three_rated_samples_give_no_aic_and_are_tested_across_people():
    cases = ["none: 1; YA: 3; YB: 3; YA YB: 1", "none: 2; YA: 2; YB: 2; YA YB: 2", "none: 3; YA: 1; YB: 1; YA YB: 3"]
    noise = np.random.default_rng(0).uniform(0, 100, (30, 3))
    table = pd.DataFrame({"participant": np.arange(30).repeat(3), "cases": cases * 30, "rating": noise.ravel()})
    results = fit(table, COLLIDER, bounds={"chain_length": (2, 4)})
    assert results.fits["aic"].isna().all() and results.comparison.empty
    assert results.effects["p"].item() == approx(stats.ttest_rel(noise[:, 2], noise[:, 1]).pvalue)
    assert results.answers["answer"][[0, 2]].tolist() == ["No clear evidence.", "These data cannot test it."]


def test_a_shortfall_that_mere_shrinking_gives_comes_second_and_is_called_model_dependent():
    table = simulate_bots("ratings", "normative", 40, strength=0.8, background=0.1, rating_noise=5)
    results = fit(table.assign(rating=25 + table["rating"] / 2), COLLIDER, models="normative")
    effects = results.effects.set_index("effect")
    assert effects.index.tolist() == ["markov", "explaining_away", "shortfall"] and effects["p"]["shortfall"] < 0.001
    assert results.answers["answer"][1] == f"By {effects['mean']['explaining_away']:.1f} points."


def test_a_sheet_that_a_short_chain_cannot_reach_enters_no_comparison():
    network = "A->X, B->X, C->X"
    short, far = (
        simulate_bots("pennies", "sampler", n, network=network, chain_length=length) for n, length in ((3, 2), (1, 64))
    )
    results = fit([short, far.assign(participant="far")], network, fix={"chain_length": 2}, twins=5)
    assert results.fits["flag"].tolist().count("no_fit") == 1
    assert results.comparison["n"].tolist() == [3] * 2 and np.isfinite(results.comparison["aic"]).all()


def test_bots_whose_scale_lifts_them_past_the_slider_answer_100():
    ratings = simulate_bots("ratings", "normative", 5, scale=300)["rating"]
    assert ratings.max() == 100 and (ratings == 100).mean() > 0.5
