"""Forced choices: the step, the bonus, the reader, the choice rule and the effects."""

import math
from collections import Counter
from random import Random

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit

from pennylab.analysis import fit, predict
from pennylab.experiment import InputError, load_study
from pennylab.server import create_app
from pennylab.workflows import load_tables
from tests.support.http_client import HttpParticipant
from tests.support.studies import edit_study, make_study

NETWORK = "A->E, B->E"
PARAMETERS = {"base_rate": 0.5, "strength": 0.6, "background": 0.2}
STUDY = """title: Pairs
network: A -> E, B -> E
numbers: {base_rate: 0.5, strength: 0.6, background: 0.2}
steps:
  - {kind: accuracy_bonus, amount: 3, currency: $}
  - kind: forced-choice
    show_intro: false
    shuffle: false
    repeats: 2
    pairs: [E|A=1 vs E|A=0, A|B=1 vs A|B=0, A|do(E=1) vs A|E=1]
  - {kind: debrief, text: Thanks.}
"""


@pytest.fixture
def pair_study(tmp_path):
    study_file = make_study(tmp_path / "s", "forced-choice") / "study.yaml"
    study_file.write_text(STUDY + "domains:" + study_file.read_text().partition("\ndomains:")[2])
    return study_file.parent


def build_answers(rows):
    return pd.DataFrame(rows, columns=["first_query", "second_query", "choice"]).assign(participant="p")


def test_choices_are_stored_by_situation_and_earn_the_bonus(pair_study):
    app = create_app(pair_study)
    participant, positions = HttpParticipant(app.test_client()), []
    assert "Each right choice" in participant.html and "points" not in participant.html
    participant.send({})
    for first_text, second_text in [
        ("Bare banks", "Grassy banks"),
        ("Many carp", "Few carp"),
        ("Set from", "Observed"),
    ] * 2:
        positions.append(1 if participant.html.index(first_text) < participant.html.index(second_text) else 2)
        participant.send({"comparison": "0" if positions[-1] == 1 else "2"})
    assert "Your bonus for accuracy is $1.00." in participant.html  # Only the first pair's true answer is "first".
    app.extensions["database"].close()
    table = load_tables(pair_study)["comparisons"]
    assert set(table["choice"]) == {"first"} and table["first_position"].tolist() == positions
    assert table.groupby("first_query")["first_position"].sum().tolist() == [3, 3, 3]


def test_the_standard_pairs_have_balanced_sides(pair_study):
    edit_study(pair_study, {"    repeats: 2\n    pairs": "    # pairs"})
    study = load_study(pair_study)
    for seed in range(5):
        trials = study.generate_schedule(study.cells[0], Random(seed))["trials"]
        assert Counter(trial["swapped"] for trial in trials if "pair" in trial) == {True: 8, False: 8}


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({" vs E|A=0": ""}, "two queries with 'vs' between them"),
        ({"vs E|A=0": "vs B|A=0"}, "must ask about the same event"),
        ({"vs E|A=0": "vs E|A=1"}, "must differ in a known value"),
        ({"repeats: 2": "allow_equal: false"}, "are equally likely, and allow_equal is false"),
    ],
)
def test_an_invalid_step_is_refused(pair_study, edits, message):
    edit_study(pair_study, edits)
    with pytest.raises(InputError, match=message):
        load_study(pair_study)


def test_the_fit_recovers_the_temperature_and_threshold():
    queries, rows = ["A|E=1,B=0", "A|E=1,B=1"], []
    difference = -np.diff(logit(predict(NETWORK, "normative", PARAMETERS, queries)["probability"])).item()
    for choice, count in {"first": 12, "equal": 5, "second": 3}.items():
        rows += [(*queries, choice)] * count
    [found] = fit(build_answers(rows), NETWORK, models="normative", fix=PARAMETERS).fits.to_dict("records")
    temperature, threshold = found["comparison_temperature"], found["comparison_threshold"]
    assert expit((np.array([1, -1]) * difference - threshold) / temperature) == approx([0.6, 0.15], abs=1e-4)
    assert found["loss"] == approx(-sum(count * math.log(count / 20) for count in (12, 5, 3)))

    binary = build_answers([row for row in rows if row[2] != "equal"])
    [found] = fit(binary, NETWORK, models="normative", fix=PARAMETERS).fits.to_dict("records")
    assert found["k"] == 1 and expit(difference / found["comparison_temperature"]) == approx(0.8, abs=1e-4)


@pytest.mark.parametrize(
    ("network", "first", "second", "expected"),
    [
        (NETWORK, "A|B=1", "A|B=0", {"markov": 50}),
        (NETWORK, "A|B=0", "A", {"markov": -50}),
        (NETWORK, "A=0|B=1", "A=0|B=0", {"markov": -50}),
        ("A->E, B-|E", "A|B=1", "A|B=0", {"markov": -50}),
        (NETWORK, "A|E=1,B=0", "A|E=1,B=1", {"explaining_away": 50}),
        (NETWORK, "A|E=1,B=1", "A|E=1", {"explaining_away": -50}),
        (NETWORK, "A|E=0,B=1", "A|E=0,B=0", {}),
        (NETWORK, "A|E=1,B=1", "A|E=0,B=0", {}),
    ],
)
def test_each_effect_has_its_sign(network, first, second, expected):
    answers = build_answers([(first, second, "first"), (first, second, "equal")])
    task_fit = fit(answers, network, models="normative", fix=PARAMETERS).groups[0].tasks["comparisons"]
    effects = task_fit.task.compute_effects(task_fit, task_fit.answers)
    assert {effect.name: values["p"] for effect, values in effects} == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"choice": "left"}, "column 'choice': a choice must be first, second or equal"),
        ({"equal_offered": "no"}, "the choice is equal, but equal_offered is false"),
        ({"second_query": "B|A=1"}, "column 'second_query': Both queries of a pair"),
    ],
)
def test_an_invalid_cell_is_located(changes, message):
    with pytest.raises(InputError, match=message):
        fit(build_answers([("A|B=1", "A|B=0", "equal")]).assign(**changes), NETWORK)
