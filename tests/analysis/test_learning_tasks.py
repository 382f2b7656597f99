"""Information gain, the fits of interventions and predictions, and other people's files of both."""

import io
import math

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pennylab import InputError, fit
from pennylab.analysis import compute_information_gain

CHAIN, FORK = "A->B, B->C", "A->B, A->C"
NUMBERS = {"base_rate": 0, "strength": 0.8, "background": 0}
TESTS = f"""participant,problem,candidates,base_rate,strength,background,test,intervention,outcome,chosen_network
p1,first,"{CHAIN} vs {FORK}",0,0.8,0,1,B,"A=0,B=1,C=0",
p1,first,"{CHAIN} vs {FORK}",0,0.8,0,2,do(A=1),"A=1,B=0,C=1",
p1,first,"{CHAIN} vs {FORK}",0,0.8,0,3,C=1,"A=0,B=0,C=1",
p1,first,"{CHAIN} vs {FORK}",0,0.8,0,,,,"{FORK}"
p2,first,"{CHAIN} vs {FORK}",0,0.8,0,1,A,"A=1,B=1,C=1",
p2,first,"{CHAIN} vs {FORK}",0,0.8,0,2,A,"A=1,B=1,C=0",
p2,first,"{CHAIN} vs {FORK}",0,0.8,0,3,A,"A=1,B=1,C=1",
"""
PREDICTIONS = """participant,case_number,case,asked,prediction,feedback
p1,1,"A=1,E=1",E,0,yes
p1,2,"A=0,E=0",E,1,yes
p1,3,"A=1,E=0",E,1,no
p1,4,"A=1,E=1",E,1,yes
p1,5,"A=1,E=1",E,0,yes
"""


def read_table(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def fit_losses(table, network="A, B, C", **options):
    return fit(table, network=network, **options).fits.set_index(["participant", "model"])["loss"]


def test_information_gain_matches_the_reference(shared):
    reference = pd.read_csv(shared / "reference/information_gain.csv")
    assert len(reference) == 9
    for row in reference.to_dict("records"):
        table = compute_information_gain([row["network_1"], row["network_2"]], **{name: row[name] for name in NUMBERS})
        assert table.loc[row["intervention"], "bits"] == pytest.approx(row["bits"], abs=1e-6)


def test_values_follow_the_outcomes_so_far():
    before = compute_information_gain([CHAIN, FORK], **NUMBERS)
    assert before["link_share"].tolist() == [1, 0.5, 0]
    # C lights with probability .4, which settles the question. Otherwise the chain keeps a probability of 1/6.
    entropy = -(math.log2(1 / 6) / 6 + 5 * math.log2(5 / 6) / 6)
    assert before.loc["do(B=1)", "bits"] == pytest.approx(1 - 0.6 * entropy)
    after = compute_information_gain([CHAIN, FORK], **NUMBERS, tests=[("A", "A=1,B=0,C=1")])
    assert after["bits"].tolist() == pytest.approx([0, 0, 0]) and after["link_share"].tolist() == [1, 0, 0]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.permutations([CHAIN, FORK, "C->B, B->A", "A->C, B-|C"]), st.lists(st.floats(0, 1), min_size=3, max_size=3))
def test_information_gain_is_bounded_and_ignores_the_order_of_candidates(networks, values):
    numbers = dict(zip(NUMBERS, values, strict=True))
    gains = compute_information_gain(networks, **numbers, set_to="either")["bits"]
    assert len(gains) == 6 and gains.between(0, 2 + 1e-12).all()
    expected = compute_information_gain(sorted(networks), **numbers, set_to="either")["bits"]
    assert gains.tolist() == pytest.approx(expected.tolist(), abs=1e-12)


def test_the_loss_of_interventions_is_their_negative_log_likelihood():
    losses = fit_losses(read_table(TESTS), fix={"test_temperature": 1})
    # Before the third test the chain is ruled out, so B has no link downstream.
    total = math.e + math.exp(0.5) + 1
    expected = -math.log(math.exp(0.5) / total) - math.log(math.e / total) - math.log(1 / (math.e + 2))
    assert losses["p1", "positive-testing"] == pytest.approx(expected)
    assert losses["p2", "random-testing"] == pytest.approx(3 * math.log(3))
    shuffled = read_table(TESTS.replace("first", "First.", 1)).sample(frac=1, random_state=0)
    pd.testing.assert_series_equal(fit_losses(shuffled, fix={"test_temperature": 1}), losses)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("A=0,B=1,C=0", "A=1,B=1,C=0", "line 2, column 'outcome': no candidate can give this outcome"),
        ("A=0,B=1,C=0", "A=0,B=1", "line 2, column 'outcome': .* must give each variable"),
        ('"A=0,B=1,C=0"', "", "line 2, column 'outcome': it is empty"),
        (",2,do(A=1)", ",4,do(A=1)", "line 4, column 'test': expected test 2"),
        ("0,0.8,0,2", "0,0.7,0,2", "line 3, column 'strength': it changes within"),
        ("0,0.8,0,1", "0,80,0,1", "line 2, column 'strength': it must be a probability"),
        ("do(A=1)", "do(D=1)", "line 3, column 'intervention': 'D' is not a variable"),
        (f',"{FORK}"\n', ",none\n", "line 5, column 'chosen_network': it is not one of the candidates"),
        ("background,", "leak,", "'background'"),
    ],
)
def test_an_invalid_file_of_interventions_is_refused_with_its_location(tmp_path, old, new, message):
    (path := tmp_path / "tests.csv").write_text(TESTS.replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        fit(path, network="A, B, C")


def test_predictions_are_fitted_from_the_cases_seen_before_them():
    losses = fit_losses(read_table(PREDICTIONS).iloc[::-1], "A->E", fix={"prediction_temperature": 1})
    assert losses["p1", "cue-learning"] == pytest.approx(-math.log(1 / 2 * 1 / 2 * 2 / 3 * 2 / 3 * 1 / 4))
    assert losses["p1", "base-rate-learning"] == pytest.approx(-math.log(1 / 2 * 2 / 3 * 1 / 2 * 1 / 2 * 2 / 5))
    with pytest.raises(InputError, match="this number twice"):
        fit(read_table(PREDICTIONS.replace("p1,5", "p1,4")), network="A->E")
