import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy import stats

from pennylab.analysis import fit, predict
from pennylab.analysis.fitting.model_fit import FitOptions
from pennylab.analysis.inference.model_assessment import ModelAssessment
from pennylab.analysis.models import find_models
from pennylab.analysis.report.study_text import describe_network
from pennylab.analysis.statistics.markov import run_markov_test
from pennylab.analysis.tasks.base import fit_task
from pennylab.analysis.tasks.ratings.effects import MARKOV_EFFECT
from pennylab.analysis.tasks.registry import TASKS
from pennylab.experiment import Network
from tests.support.bots import simulate_bots
from tests.support.networks import COLLIDER
from tests.support.simulated_studies import simulate_answers

FORK = "X->YA, X->YB"


def get_finding(results, words):
    (row,) = results.answers[results.answers["question"].str.contains(words)].itertuples()
    return row


def add_violation(ratings, sizes):
    """Add `sizes[row]` to the difference that the other effect makes to a rating of an effect of FORK."""
    other_value = ratings["query"].str.extract(r"^Y.\|Y.=(.),X=.$")[0].astype(float)
    return ratings.assign(rating=(ratings["rating"] + sizes * (other_value - 0.5).fillna(0)).clip(0, 100))


@pytest.mark.parametrize(
    ("model", "parameters", "observed", "implied"),
    [("normative", {}, "lower", "same"), ("sampler", {"chain_length": 3}, "higher", "opposite")],
)
def test_the_normative_amount_of_explaining_away_states_its_direction(model, parameters, observed, implied):
    results = fit(simulate_answers("ratings", model, COLLIDER, 30, **parameters), COLLIDER, models="normative")
    text = " ".join(map(str, get_finding(results, "explain away")))
    assert re.search(rf"rated a cause {observed} by \d.* gives [\d.]+ in the {implied} direction\.", text)


def test_violations_that_are_opposite_between_contrasts_do_not_cancel():
    ratings = simulate_answers("ratings", "normative", FORK, 30, strength=0.3, background=0.35)
    results = fit(
        add_violation(ratings, np.where(ratings["query"].str.contains("X=1"), 24, -24)), FORK, models="normative"
    )
    assert get_finding(results, "Markov").answer == "Yes, in directions that differ between questions."
    assert sorted(results.markov_tests["estimate"][1:3]) == approx([-24, 24], abs=6)


def test_violations_that_are_opposite_between_people_do_not_cancel():
    ratings = simulate_answers("ratings", "normative", FORK, 40, strength=0.3, background=0.35, rating_noise=10)
    results = fit(
        add_violation(ratings, np.where(ratings["participant"] % 2, 24, -24)),
        FORK,
        models="normative",
        smallest_effect=20,
    )
    assert get_finding(results, "Markov").answer == "Yes, in directions that differ between people."
    assert results.markov_tests.set_index("part")["estimate"]["spread between people"] == approx(24, abs=4)


@pytest.mark.slow
def test_the_parts_of_the_markov_test_share_one_false_alarm_rate():
    answers = simulate_answers("ratings", "normative", FORK, 20 * 150)
    p_values = [
        run_markov_test(MARKOV_EFFECT.compute_contrast_scores(Network.parse(FORK), study)).p
        for _, study in answers.groupby(answers["participant"] // 20)
    ]
    assert stats.binomtest(int(np.sum(np.array(p_values) < 0.2)), 150, 0.2).pvalue > 0.05


@pytest.mark.slow
def test_a_smallest_effect_lets_the_markov_test_conclude_that_there_is_none():
    ratings = simulate_answers("ratings", "normative", COLLIDER, 60, rating_noise=8)
    wide, narrow = (fit(ratings, COLLIDER, models="normative", smallest_effect=size) for size in (5, 0.5))
    assert get_finding(wide, "Markov").answer == "No, not by as much as the smallest effect of interest."
    assert get_finding(narrow, "Markov").answer == "No clear evidence."
    values = wide.measures.query("effect == 'markov'")["value"]
    expected = max(
        stats.ttest_1samp(values, 5, alternative="less").pvalue,
        stats.ttest_1samp(values, -5, alternative="greater").pvalue,
    )
    assert wide.markov_tests["p"].iloc[-1] == approx(expected)


@pytest.mark.parametrize("network", ["A->E, B-|E", "A-|E, B-|E"])
def test_normative_people_explain_away_with_a_preventer(network):
    parameters = {"base_rate": 0.5, "strength": 0.8, "background": 0.5}
    ratings = simulate_bots("ratings", "normative", 1, network=network, rating_noise=0, **parameters)
    joint = predict(network, "normative", parameters)
    sheet = joint.assign(participant=0, pennies=(10_000 * joint.pop("probability")).round())
    effects = fit([ratings, sheet], network, models="normative").effects.set_index("effect")["mean"]
    in_ratings, in_pennies = effects["explaining_away"]
    assert in_ratings > 5 and in_pennies < -0.05
    assert effects["shortfall"].tolist() == approx([0, 0], abs=0.6)


def test_a_reversed_effect_is_worded_with_a_positive_number():
    ratings = simulate_answers("ratings", "beta-q", COLLIDER, 20, agreement=3, strength=0.3, rating_noise=5)
    found = get_finding(fit(ratings, COLLIDER, models="normative"), "explain away")
    assert found.answer == "They did the opposite." and "higher by" in found.evidence and "by -" not in found.evidence


@pytest.mark.slow
@pytest.mark.parametrize("task", ["ratings", "pennies"])
def test_the_true_model_ranks_first_and_fits_csv_keeps_the_papers_two(task):
    model, parameters = "shared-disabler", {"disabler_rate": 0.4, "strength": 0.9, "base_rate": 0.7, "background": 0.1}
    table = simulate_bots(task, model, 16, network=FORK, rating_noise=3, penny_noise=0.1, **parameters)
    results = fit(table, FORK)
    assert results.ranking["model"][0] == model and len(results.ranking) == 5
    assert set(results.fits["model"]) == {"normative", "sampler"} and results.rival_fits["model"].nunique() == 3
    found = get_finding(results, "Which model")
    assert found.answer.startswith(model) and "does not show" in found.evidence
    assert results.absolute_fit.set_index("model")["p"][model] > 0.05
    assert not results.answers["question"].str.contains("any model").any()


@pytest.mark.slow
def test_the_ranking_is_held_out_and_independent_of_row_order():
    ratings = simulate_answers("ratings", "normative", COLLIDER, 12)
    first, shuffled = (
        fit(table, COLLIDER, models=["normative", "beta-q"])
        for table in (ratings, ratings.sample(frac=1, random_state=0))
    )
    assert_frame_equal(first.ranking, shuffled.ranking)
    training_errors = (first.fits["loss"] / first.fits["n"]) ** 0.5
    assert first.ranking["error"].min() > 1.15 * training_errors.mean()


@pytest.mark.slow
def test_the_first_screen_says_when_no_model_reproduces_the_means():
    ratings = simulate_answers("ratings", "normative", COLLIDER, 20, rating_noise=8)
    ratings["rating"] = ratings["rating"].mask(ratings["query"] == "YA|X=1", 5 + ratings["participant"] % 3)
    found = get_finding(fit(ratings, COLLIDER, models=["normative", "beta-q"]), "any model")
    assert found.answer == "No." and "YA|X=1" in found.evidence


@pytest.mark.parametrize(
    ("network", "expected"),
    [
        ("A->E, B->E", "A and B each cause E"),
        ("A->B->C", "A causes B, and B causes C"),
        ("A&B->E, C-|E", "A and B together cause E, and C prevents E"),
    ],
)
def test_a_network_is_described_in_words(network, expected):
    assert describe_network(Network.parse(network)) == expected


def test_the_first_screen_says_what_the_variables_stood_for():
    participants = pd.DataFrame(
        {"participant": range(3), "YA_variable": "rain", "YB_variable": "wind", "X_variable": "delay"}
    )
    source = {"ratings": simulate_bots("ratings", "normative", 3), "participants": participants}
    assert "YA is rain, YB is wind and X is delay" in fit(source, COLLIDER, models="normative").first_screen[0].lead


@pytest.mark.slow
@pytest.mark.parametrize("task", ["ratings", "pennies"])
def test_a_large_sample_does_not_reject_the_true_model_but_rejects_a_wrong_one(task):
    answers = simulate_answers(task, "beta-q", COLLIDER, 300)
    options = FitOptions(find_models(["beta-q", "normative"]))
    table = ModelAssessment(fit_task(TASKS[task], Network.parse(COLLIDER), answers, options)).absolute_fit
    assert (table["p"] < 0.05).tolist() == [False, True]


@pytest.mark.slow
def test_each_rival_varies_by_level_if_the_chain_length_does():
    ratings = pd.concat(
        simulate_bots("ratings", "prototype-mixture", 4, prototype_weight=weight, rating_noise=2).assign(pace=pace)
        for pace, weight in [("fast", 0.6), ("slow", 0.05)]
    )
    assert fit(ratings, COLLIDER, vary={"chain_length": "pace"}).ranking["model"][0] == "prototype-mixture"
