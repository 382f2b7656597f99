"""The sampler verdict, through `fit`. benchmarks/verdict.py measures its rates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from pennylab.analysis import fit
from tests.support.verdict_scenarios import (
    COMMON_CAUSE,
    COMMON_EFFECT,
    NORMATIVE_SCENARIOS,
    PAPER,
    Scenario,
    simulate_study,
)

# The verdict uses no fits, so these tests fix every parameter to save time.
NO_SEARCH = {"base_rate": 0.5, "strength": 0.5, "background": 0.3, "chain_length": 10}
SAMPLERS = Scenario("samplers", chain_length=18)
NORMATIVE_CASES = [
    pytest.param(task_name, replace(scenario, participant_count=min(scenario.participant_count, 500)), id=label)
    for task_name, scenarios in NORMATIVE_SCENARIOS.items()
    for scenario in scenarios
    if (label := f"{task_name}, {scenario.label}")
]


def compute_verdict(table, network=COMMON_EFFECT, **options):
    return fit(table, network, fix=NO_SEARCH, **options).sampler_tests.iloc[0]


def compute_markov_violations(ratings):
    by_query = ratings.pivot_table("rating", "participant", "query")
    return by_query["YA|YB=1"] + by_query["YB|YA=1"] - by_query["YA|YB=0"] - by_query["YB|YA=0"]


@pytest.mark.slow
@pytest.mark.parametrize(("task_name", "scenario"), NORMATIVE_CASES)
def test_normative_participants_are_not_called_samplers(task_name, scenario):
    verdicts = [compute_verdict(simulate_study(task_name, scenario, seed), scenario.network) for seed in range(3)]
    assert all(verdict["n"] > 0.9 * scenario.participant_count for verdict in verdicts)
    # At the nominal 2.5%, two of three studies are significant once in 500 scenarios.
    assert sum(verdict["outcome"] == "supported" for verdict in verdicts) <= (task_name == "ratings")


@pytest.mark.parametrize(
    ("task_name", "scenario"),
    [
        ("ratings", SAMPLERS),
        ("ratings", Scenario("common cause", COMMON_CAUSE, chain_length=10)),
        ("ratings", replace(SAMPLERS, spread=0, noise=0)),
        ("pennies", Scenario("short chains", chain_length=4)),
        ("pennies", Scenario("the paper's", participant_count=120, chain_length=10, parameters=PAPER)),
    ],
)
def test_samplers_are_recognised(task_name, scenario):
    for seed in range(3):
        verdict = compute_verdict(simulate_study(task_name, scenario, seed), scenario.network)
        assert verdict["outcome"] == "supported" and verdict["p"] < 0.05 and verdict["low"] > 0


@pytest.mark.parametrize(
    ("task_name", "scenario", "is_yes"),
    [
        ("ratings", SAMPLERS, True),
        ("ratings", Scenario("prevented", "YA->X, X-|YB", parameters={"YB": 0.8}), False),
        ("ratings", Scenario("unequal links", parameters={"YA->X": 0.9, "YB->X": 0.3}), False),
        ("pennies", Scenario("sharpened", slope=2.5), False),
    ],
)
@pytest.mark.slow
def test_the_first_screen_follows_the_first_row(task_name, scenario, is_yes):
    results = fit(simulate_study(task_name, scenario, 0), scenario.network)
    answer = results.answers.loc[results.answers["question"].str.contains("Does the sampler"), "answer"].item()
    assert answer.startswith("Yes") == is_yes == (results.sampler_tests["p"][0] < 0.05)


def test_on_a_common_effect_p_is_that_of_the_markov_violation():
    table = simulate_study("ratings", replace(SAMPLERS, participant_count=10), 0)
    verdict, expected = compute_verdict(table), stats.ttest_1samp(compute_markov_violations(table), 0)
    assert verdict[["t", "p"]].tolist() == approx([expected.statistic, expected.pvalue])
    assert compute_verdict(table, alpha=expected.pvalue * 1.0001)["critical"] == approx(verdict["observed"], rel=1e-3)
    assert compute_verdict(table, alpha=expected.pvalue / 2)["outcome"] == "unclear"
    assert compute_verdict(table.assign(rating=100 - table["rating"]))["p"] == 1


def test_the_reference_sampler_has_a_departure_of_1():
    table = simulate_study("ratings", Scenario("reference", COMMON_CAUSE, 300, chain_length=16, spread=0, noise=2), 0)
    assert compute_verdict(table, COMMON_CAUSE)["observed"] == approx(1, abs=0.06)


def test_sheets_that_sharpening_explains_are_ambiguous():
    for scenario in (SAMPLERS, Scenario("sharpened", slope=2)):
        verdict = compute_verdict(simulate_study("pennies", scenario, 0))
        assert verdict["outcome"] == "ambiguous" and verdict["p_without_alternative"] < 0.05 < verdict["p"]


@pytest.mark.parametrize("task_name", ["ratings", "pennies"])
@pytest.mark.parametrize("network", ["A->B", "A->B, A->C, B->C"])
def test_a_network_without_an_independence_is_untestable(task_name, network):
    verdict = compute_verdict(simulate_study(task_name, Scenario("", network, chain_length=4), 0), network)
    assert verdict["outcome"] == "untestable" and np.isnan(verdict["p"]) and "cannot separate" in verdict["reason"]


@pytest.mark.slow
def test_copies_of_one_noisy_participant_are_not_independent_evidence():
    outcomes = []
    for seed in range(8):
        one = simulate_study("ratings", Scenario("", participant_count=1), seed)
        outcomes.append(compute_verdict(pd.concat(one.assign(participant=copy) for copy in range(30)))["outcome"])
    assert "supported" not in outcomes


@pytest.mark.slow
def test_beliefs_that_differ_between_conditions_are_not_pooled():
    """Mixing two normative distributions makes the causes dependent."""
    low, high = (Scenario("", parameters={"base_rate": rate}) for rate in (0.15, 0.85))
    sheets = [
        simulate_study("pennies", each, 0).assign(story=name, sheet=name) for name, each in (("a", low), ("b", high))
    ]
    assert compute_verdict(pd.concat(sheets), by="story")["outcome"] == "unclear"
    rare, common = (simulate_study("ratings", each, 0).assign(story=name) for name, each in (("a", low), ("b", high)))
    unbalanced = pd.concat([rare[rare["query"] != "YA|YB=1"], common[common["query"] != "YA|YB=0"]])
    assert compute_verdict(unbalanced, by="story")["outcome"] == "unclear"


@pytest.mark.parametrize("id_offset", [0, 12])
def test_several_networks_get_one_test_with_one_score_per_participant(id_offset):
    first, second = (
        simulate_study("ratings", replace(SAMPLERS, network=network, participant_count=12), seed).assign(
            network=network
        )
        for seed, network in enumerate([COMMON_EFFECT, COMMON_CAUSE])
    )
    table = pd.concat([first, second.assign(participant=second["participant"] + id_offset)])
    tests = fit(table, fix=NO_SEARCH).sampler_tests
    assert tests["n"].tolist() == [12 + id_offset, 12, 12] and tests["network"][0] == ""
    assert tests["observed"][1:].min() < tests["observed"][0] < tests["observed"][1:].max()


def test_the_verdict_depends_on_no_seed_row_order_or_twins():
    table = simulate_study("ratings", SAMPLERS, 0)
    shuffled = compute_verdict(table.sample(frac=1, random_state=0), seed=3, twins=2)
    assert shuffled["p"] == approx(compute_verdict(table)["p"], rel=1e-9)
