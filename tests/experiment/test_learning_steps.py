"""The cases of the experience step, the outcomes of the interventions step, and the validation of both."""

import math
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pennylab.experiment import Network, StudyError, load_study
from pennylab.experiment.causal.estimation import estimate_probabilities
from pennylab.experiment.causal.exact_inference import compute_joint
from tests.support.learning_studies import NUMBERS, format_interventions_step, write_study

RATINGS = "{kind: ratings, show_intro: false, queries: [C|A=1]}"


def generate_trials(study_directory, seed=0):
    study = load_study(study_directory)
    return study.generate_schedule(study.cells[0], Random(seed))["trials"]


def list_states(trials):
    return [trial["state"] for trial in trials if trial.get("part") == "case"]


def test_matched_cases_have_the_exact_frequencies_in_a_random_order(tmp_path):
    write_study(tmp_path, "{kind: experience}", RATINGS)
    first, second = (generate_trials(tmp_path, seed) for seed in (0, 1))
    assert [list_states(first).count(index) for index in range(8)] == [8, 2, 4, 6, 4, 6, 2, 8]
    assert list_states(first) != list_states(second) and Counter(list_states(first)) == Counter(list_states(second))
    assert not any("experienced" in trial for trial in first)  # the estimates equal the study's numbers


def test_drawn_cases_give_each_person_numbers_of_their_own(tmp_path):
    write_study(tmp_path, "{kind: experience, sampling: drawn, count: 500}", RATINGS)
    first, second = (generate_trials(tmp_path, seed) for seed in (0, 1))
    numbers = first[-2]["experienced"]
    assert numbers["base_rate[A]"] == sum(index >= 4 for index in list_states(first)) / 500
    assert numbers["strength[A->C]"] == pytest.approx(0.5, abs=0.15)
    assert numbers != second[-2]["experienced"]


def test_listed_cases_are_pooled_across_steps_unless_their_outcome_is_hidden(tmp_path):
    steps = (
        "{kind: experience, id: first, shuffle: false, cases: {A C: 3, none: 4, A: 1}}",
        "{kind: experience, id: second, display: table, cases: {A: 2, none: 2}}",
        "{kind: experience, id: third, predict: C, feedback: false, cases: {A B C: 1, A C: 1}, shuffle: false}",
    )
    trials = generate_trials(write_study(tmp_path, *steps, RATINGS, settings=""))
    assert list_states(trials) == [5, 5, 5, 0, 0, 0, 0, 4]
    assert [trial["history"] for trial in trials if "history" in trial] == [[0, 0, 12, 3], [6, 3, 12, 3]]
    # B is never present, so the cases say nothing about its link.
    expected = {"base_rate[A]": 0.5, "base_rate[B]": 0, "background[C]": 0, "strength[A->C]": 0.5}
    assert trials[-2]["experienced"] == expected


def test_cases_inform_only_their_own_level(tmp_path):
    factor = """factors:
  source:
    varies: within
    order: fixed
    repeat: [experience, ratings]
    levels:
      rare: {steps: {experience: {cases: {A: 1, none: 3}}}}
      common: {steps: {experience: {cases: {A: 3, none: 1}}}}"""
    trials = generate_trials(write_study(tmp_path, "{kind: experience}", RATINGS, settings=factor))
    assert [trial["experienced"]["base_rate[A]"] for trial in trials if "query" in trial] == [0.25, 0.75]


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.sampled_from(["A->C, B->C", "A->B, B->C, A->C", "A->C, B-|C", "A&B->C, A->C"]), st.data())
def test_estimates_recover_the_numbers_from_their_exact_frequencies(text, data):
    network = Network.parse(text)
    numbers = {subject: data.draw(st.floats(0.1, 0.9)) for subject in (*network.variables, *network.links)}
    counts = {state: round(1e9 * p) for state, p in compute_joint(network, numbers).items()}
    assert estimate_probabilities(network, counts) == pytest.approx(numbers, abs=1e-3)


def test_outcomes_follow_the_true_network(tmp_path):
    problem = "A -> B, B -> C vs C -> B, A -> B"
    study = load_study(write_study(tmp_path, format_interventions_step("tests: 20, base_rate: 25%", problem)))
    outcomes = {True: Counter(), False: Counter()}
    for seed in range(100):
        for trial in study.generate_schedule(study.cells[0], Random(seed))["trials"][1:21]:
            is_chain = "B->C" in trial["candidates"].split(" vs ")[trial["true"]]
            outcomes[is_chain][trial["outcomes"]["do(B=1)"]] += 1
    # States are numbered in binary as ABC. Setting B leaves A at its base rate in both networks.
    for is_chain, c in ((True, 0.8), (False, 0.25)):
        expected = {0b010: 0.75 * (1 - c), 0b011: 0.75 * c, 0b110: 0.25 * (1 - c), 0b111: 0.25 * c}
        total = outcomes[is_chain].total()
        assert 700 < total < 1300
        shares = {state: count / total for state, count in outcomes[is_chain].items()}
        assert shares == pytest.approx(expected, abs=2 / math.sqrt(total))


@pytest.mark.parametrize(
    ("step", "numbers", "message"),
    [
        ("{kind: experience, count: 30}", NUMBERS, "cannot match the numbers exactly. Use a count of 20, 40"),
        ("{kind: experience}", "numbers: {strength: 50%}", r"lacks base_rate\[A\]"),
        ("{kind: experience, predict: D}", NUMBERS, "'D' is not a variable"),
        ("{kind: experience, predict: C, display: table}", NUMBERS, "predict needs 'display: one-at-a-time'"),
        ("{kind: experience, feedback: false}", NUMBERS, "feedback has no effect"),
        ("{kind: experience, shuffle: false}", NUMBERS, "needs 'cases:'"),
        ("{kind: experience, cases: {A: 2}, sampling: drawn}", "", "sampling has no effect"),
        ("{kind: experience, cases: {A: 501}}", "", "at most 500"),
        ("{kind: experience, cases: {A Z: 1}}", "", "'Z' is not a variable"),
        (format_interventions_step(problem="A -> B"), "", "from 2 to 6 networks"),
        (format_interventions_step(problem="A -> B vs a->b"), "", "one spelling|twice"),
        (format_interventions_step(problem="A -> B vs A -> D"), "", "'D' is not a variable"),
        (format_interventions_step(problem="A -> B vs A & B -> C"), "", "cannot have A&B->C"),
        (format_interventions_step("set_to: absent"), "", "No test can tell these networks apart"),
        (format_interventions_step("strength: 80"), "", "probability from 0 to 1"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(tmp_path, step, numbers, message):
    with pytest.raises(StudyError, match=message):
        load_study(write_study(tmp_path, step, settings=numbers))
