"""Ratings of 2 x 2 tables: the measures, the step, the reader and the fits."""

import math
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.integrate import dblquad

from pennylab.analysis import compute_causal_strength, fit, predict
from pennylab.experiment import InputError, load_study
from tests.support.screens import render_screens
from tests.support.studies import make_study

COUNT_COLUMNS = ["effect_with_cause", "cause_count", "effect_without_cause", "no_cause_count"]
TABLES = [(2, 8, 0, 8), (5, 8, 3, 8), (8, 8, 6, 8), (6, 8, 2, 8), (24, 32, 8, 32), (2, 8, 6, 8)]


def build_answers(ratings):
    return pd.DataFrame(TABLES, columns=COUNT_COLUMNS).assign(participant="p", rating=ratings)


def test_the_measures_match_the_reference(shared):
    reference = pd.read_csv(shared / "reference/causal_strength.csv")
    actual = pd.DataFrame(compute_causal_strength(*row) for row in reference[COUNT_COLUMNS].to_numpy().tolist())
    pd.testing.assert_frame_equal(actual, reference[actual.columns], atol=1e-6, rtol=0)


@pytest.mark.slow
@given(st.lists(st.integers(0, 5), min_size=4, max_size=4).filter(lambda c: c[0] + c[1] and c[2] + c[3]), st.booleans())
def test_support_equals_numerical_integration_for_unequal_groups(cells, prevents):
    def compute_likelihood(strength, base):
        p = base * (1 - strength) if prevents else base + strength - base * strength
        return p ** cells[0] * (1 - p) ** cells[1] * base ** cells[2] * (1 - base) ** cells[3]

    with_link, without_link = (
        dblquad(function, 0, 1, 0, 1)[0]
        for function in (compute_likelihood, lambda _, base: compute_likelihood(0, base))
    )
    counts = cells[0], sum(cells[:2]), cells[2], sum(cells[2:])
    actual = compute_causal_strength(*counts, "preventive" if prevents else "generative").causal_support
    assert actual == approx(math.log(with_link / without_link), abs=1e-6)


def test_a_fit_recovers_the_response_function_and_the_effects():
    powers = pd.Series([1 / 4, 2 / 5, 1, 2 / 3, 2 / 3, 2 / 3])
    results = fit(build_answers(90 * powers**2), "C->E")
    best = results.fits.sort_values("loss").iloc[0]
    assert (best["model"], best["k"]) == ("causal-power", 2)
    assert best[["scale", "rating_exponent"]].tolist() == approx([90, 2], rel=1e-4)
    task_fit = results.groups[0].tasks["contingency"]
    effects = {effect.name: values["p"] for effect, values in task_fit.task.compute_effects(task_fit, task_fit.answers)}
    assert effects == approx({"base_rate_effect": 90 - 90 / 16, "sample_size_effect": 0})
    fixed = fit(build_answers(90 * powers), "C->E", models="delta-p", fix={"rating_exponent": 1}).fits
    assert fixed[["model", "k", "rating_exponent"]].to_numpy().tolist() == [["delta-p", 1, 1]]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("effect_with_cause", 9, r"column 'effect_with_cause': .* from 0 to cause_count \(8\), got 9"),
        ("no_cause_count", 0, "column 'no_cause_count': no_cause_count must be an integer from 1"),
        ("cause_count", "1.000", "decimal or a thousands mark"),
        ("cause_count", "", "a count must be an integer"),
        ("direction", "up", "direction must be generative or preventive"),
    ],
)
def test_an_invalid_cell_is_located(column, value, message):
    with pytest.raises(InputError, match=message):
        fit(build_answers(range(30, 90, 10)).assign(**{column: value}), "C->E")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "test", "task"),
    [("contingency", "base_rate_effect", "contingency"), ("forced-choice", "markov", "comparisons")],
)
def test_a_plan_can_name_the_primary_test(cli, template, test, task):
    make_study("s", template, {"# analysis:": f"analysis: {{primary_test: {test}, models: normative}}"})
    cli("simulate", "s", "-n", 6)
    assert re.search(rf"Primary test, on {task}: [^?]+\?\s+Yes", cli("fit", "s", "--simulated", "--out", "out").out)


@pytest.mark.slow
def test_an_account_is_refused_outside_its_task():
    ratings = pd.DataFrame({"participant": "p", "query": ["E|C=1", "E|C=0"], "rating": [80, 30]})
    with pytest.raises(InputError, match="delta-p is an account of contingency ratings"):
        fit(ratings, "C->E", models="delta-p")
    with pytest.raises(InputError, match="account of one task"):
        predict("C->E", "delta-p", {}, ["E|C=1"])


def test_the_screen_shows_the_counts_and_follows_the_link(tmp_path):
    edits = {"network: C -> E": "network: C -| E", "question: strength": "shuffle: false"}
    screen = render_screens(make_study(tmp_path, "contingency", edits))["contingency"][2]
    assert "No flowers The spray 8 in all 5 3 No spray 8 in all 3 5" in screen
    assert "how strongly did the spray prevent flowers?" in screen


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"2/8 vs 0/8": "2/8"}, "Cannot read the table '2/8'"),
        ({"2/8 vs 0/8": "9/8 vs 0/8"}, "effect_with_cause must be an integer from 0"),
        ({"# analysis:": "analysis: {primary_test: markov}"}, "No step of the study has the test 'markov'"),
        ({"question: strength": "link: E -> C"}, "E ?-> ?C"),
    ],
)
def test_an_invalid_step_is_refused(tmp_path, edits, message):
    with pytest.raises(InputError, match=message):
        load_study(make_study(tmp_path, "contingency", edits))
