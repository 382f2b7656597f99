"""Fits by level, with instructed numbers, across networks and with each response model, and the test between levels."""

import numpy as np
import pandas as pd
import pytest

from pennylab.analysis import fit
from pennylab.analysis.simulation import Population
from pennylab.experiment import Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.condition_scenarios import DIFFERENT_CHAINS, EQUAL_CHAINS, FORK, STRONG_AND_WEAK, PaceScenario
from tests.support.networks import COLLIDER

NO_NOISE = {"rating_noise": 0}
VARY = {"chain_length": "pace"}


def simulate_exact(parameters, participant_count=2, **options):
    return PaceScenario(NO_NOISE | parameters, participant_count, spread=0, **options).simulate_answers()


def simulate_trials(network, parameters, **columns):
    """Return one noiseless sampler's ratings of the standard queries on `network`."""
    network = Network.parse(network)
    trials = pd.DataFrame({"participant": 0, "stimulus": map(str, generate_standard_queries(network)), **columns})
    population = Population("sampler", NO_NOISE | parameters)
    answers, _ = population.simulate_answers(network, {"ratings": trials}, 1, np.random.default_rng(0))
    return answers["ratings"].assign(network=str(network))


@pytest.mark.parametrize(
    ("name", "fast", "slow"),
    [("chain_length", 4, 16), ("strength", 0.7, 0.3), ("scale", 70, 100), ("strength[YA->X]", 0.8, 0.3)],
)
def test_a_parameter_is_recovered_at_each_level(name, fast, slow):
    expected = {f"{name}[pace=fast]": fast, f"{name}[pace=slow]": slow}
    results = fit(simulate_exact(expected), COLLIDER, models="sampler", vary={name: "pace"})
    row = results.fits.iloc[0]
    assert row[list(expected)].to_dict() == pytest.approx(expected, rel=0.15)
    assert row["base_rate"] == pytest.approx(0.534, abs=0.03)
    assert row["k"] == 6 + ("[" in name)
    assert (results.fitted_answers.eval("answer - sampler").abs() < 1).all()


def test_between_levels_keep_the_ordinary_fit_and_its_interval():
    answers = PaceScenario(DIFFERENT_CHAINS, 3, is_within=False).simulate_answers()
    ordinary, varied = (fit(answers, COLLIDER, models="sampler", vary=vary).fits for vary in (None, VARY))
    pd.testing.assert_frame_equal(varied[ordinary.columns], ordinary, rtol=1e-4)
    assert varied["chain_length[pace=fast]"].notna().tolist() == [True, False, False]


@pytest.mark.slow
@pytest.mark.parametrize("task", ["ratings", "pennies"])
def test_a_fit_by_level_is_at_least_as_good_as_the_shared_fit(task):
    answers = PaceScenario(DIFFERENT_CHAINS, 20, task=task, repeats=4).simulate_answers()
    if task == "pennies":
        answers = answers.assign(state=answers["state"].map("{:03b}".format), sheet=answers["pace"])
    shared, varied = (fit(answers, COLLIDER, models="sampler", vary=vary) for vary in (None, VARY))
    assert (varied.fits["loss"] <= shared.fits["loss"] * (1 + 1e-4)).all()
    test = varied.parameter_tests.iloc[0]
    assert (test["p"] < 0.01, test["difference"] < 0, test["is_within"]) == (True, True, True)


@pytest.mark.slow
@pytest.mark.parametrize("is_within", [True, False])
def test_more_noise_misses_and_guesses_at_one_level_are_no_difference_in_chain_length(is_within):
    parameters = EQUAL_CHAINS | {"rating_noise[pace=fast]": 30}
    tests = PaceScenario(parameters, 90, is_within=is_within, miss_rate=0.4, guess_rate=0.2).run_tests(30)
    assert sum(test.p < 0.05 for test in tests) <= 4
    assert 8 <= sum(test.difference > 0 for test in tests) <= 22


def test_instructed_numbers_are_held_for_each_condition():
    numbers = ("base_rate=0.2,strength[YA->X]=0.9", "base_rate=0.7,strength[YA->X]=0.2")
    answers = pd.concat(simulate_trials(COLLIDER, {"chain_length": 6}, instructed=text) for text in numbers)
    free, held = (fit(answers, models="sampler", instructed=flag).fits.iloc[0] for flag in (False, True))
    assert held[["chain_length", "strength", "background"]].tolist() == pytest.approx([6, 0.41, 0.328], rel=0.1)
    assert (held["k"], held["residual_sd"] < 0.5, free["residual_sd"] > 5) == (4, True, True)


@pytest.mark.slow
def test_items_on_many_networks_get_one_fit_and_one_report(tmp_path):
    networks = ["A->B,B->C", "A->C,B->C", "A->B,A->C", "A->B,A->C,B->C", "B->A,B->C", "C->A,B->A"]
    parts = (simulate_trials(network, {"chain_length": 6}, item=network)[1::5] for network in networks)
    results = fit(pd.concat(parts), models="sampler")
    (row,) = results.fits.to_dict("records")
    assert (row["network"], row["chain_length"]) == ("all", pytest.approx(6, rel=0.1))
    results.write(tmp_path)
    assert not list((tmp_path / "figures").glob("*_network*"))


@pytest.mark.slow
def test_levels_that_share_no_question_are_compared_by_their_estimates():
    answers = PaceScenario(DIFFERENT_CHAINS, 24, slow_network=FORK, repeats=3).simulate_answers()
    test = fit(answers, models="sampler", vary=VARY).parameter_tests.iloc[0]
    assert (test["method"], test["is_within"], test["n"]) == ("estimates", True, 24)
    assert test["difference"] < 0 and test["p"] < 0.01


@pytest.mark.slow
def test_other_instructed_numbers_at_one_level_are_no_difference_in_chain_length():
    tests = PaceScenario(EQUAL_CHAINS, 90, is_within=False, instructed=STRONG_AND_WEAK).run_tests(12)
    assert sum(test.p < 0.05 for test in tests) <= 2
    assert 2 <= sum(test.difference > 0 for test in tests) <= 10


def test_a_level_whose_questions_do_not_identify_the_parameter_has_no_test():
    answers = PaceScenario(DIFFERENT_CHAINS, 4, instructed=STRONG_AND_WEAK).simulate_answers()
    results = fit(answers[answers["query"].isin(["YA|X=1", "YA|X=0"])], COLLIDER, models="sampler", vary=VARY)
    assert results.parameter_tests["p"].isna().all()
    assert "do not separate it from the other parameters" in " ".join(results.answers["evidence"])


@pytest.mark.parametrize(
    ("response_model", "parameters", "k"), [("none", {}, 4), ("log-odds", {"response_slope": 0.6}, 5)]
)
def test_a_response_model_is_recovered_from_its_bots(response_model, parameters, k):
    expected = {"chain_length": 5, "strength": 0.7, **parameters}
    answers = simulate_exact(expected, response_model=response_model)
    row = fit(answers, COLLIDER, models="sampler", response_model=response_model).fits.iloc[0]
    assert row[list(expected)].to_dict() == pytest.approx(expected, rel=0.15)
    assert (row["k"], row["scale"]) == (k, 100)
