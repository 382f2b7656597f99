"""Interventions, joint events and membership queries, through `predict`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.analysis.models import MODELS, Model
from pennylab.analysis.models.prediction import predict, response_distribution
from pennylab.analysis.statistics.contrasts import Contrasts
from pennylab.analysis.tasks.ratings.interventions import compute_do_against_see
from pennylab.experiment import InputError, Network, Query
from pennylab.experiment.causal.alternative_causes import classify_direction
from pennylab.experiment.causal.graph_analysis import group_equivalent_queries

CHAIN = Network.parse("A->B, B->C")
DIAMOND = Network.parse("X->A, X->B, A->Z, B-|Z")
VALUES = {"base_rate": 0.4, "strength": 0.7, "background": 0.15}


def predict_queries(model, queries, network=CHAIN, **values):
    parameters = MODELS[model].parameters if isinstance(model, str) else ()
    defaults = {p.name: 5 if p.name == "chain_length" else 0.5 for p in parameters if p.name != "noise"}
    return predict(network, model, VALUES | defaults | values, queries)["probability"].to_numpy()


def test_predict_matches_the_reference_values(shared):
    reference = pd.read_csv(shared / "reference/interventions.csv")
    assert len(reference) == 15
    for (network, *values), rows in reference.groupby(["network", *VALUES]):
        predicted = predict(network, "normative", dict(zip(VALUES, values, strict=True)), list(rows["query"]))
        np.testing.assert_allclose(predicted["probability"], rows["probability"], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(a | DO (b = 0), c = 1)", "A|C=1,do(B=0)"),
        ("A given do(¬B) and C", "A|C=1,do(B=0)"),
        ("A|do(B=0) C=1", "A|C=1,do(B=0)"),
        ("A|C=1 do(B=0)", "A|C=1,do(B=0)"),
        ("A|do(B=0),do(C=1)", "A|do(C=1,B=0)"),
        ("A｜do（B=0）", "A|do(B=0)"),
        ("P(C & ¬A | B)", "A=0,C=1|B=1"),
        ("C=0, B=1, A=1", "A=1,B=1,C=0"),
        ("Member (B=0, A=1)", "member(A=1,B=0)"),
    ],
)
def test_spellings_have_one_canonical_form(text, expected):
    assert str(Query.parse(text, CHAIN)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("do(B=0)", "belongs after the bar"),
        ("A|do(A=1)", "names A twice"),
        ("A|B=1,do(B=0)", "names B twice"),
        ("A=1,A=0", "names A twice"),
        ("A|do(B=?)", "cannot take"),
        ("A|do(B=0", r"like 'A\|E=1,do\(B=0\)'"),
        ("A|do()", "Cannot read"),
        ("A|()", "Cannot read"),
        ("A|do(B=0),", "Cannot read"),
        ("A,B=1", "A needs a value"),
        ("member(A=1|B=1)", "takes only a case"),
    ],
)
def test_invalid_queries_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        Query.parse(text, CHAIN)


@given(st.permutations(DIAMOND.variables), st.lists(st.sampled_from(["{}=0", "{}=1", "{}=?", "do({}=0)", "do({}=1)"])))
def test_a_query_survives_formatting(names, patterns):
    query = Query.parse(f"{names[0]}=0,{names[1]}=1|{','.join(map(str.format, patterns, names[2:]))}", DIAMOND)
    assert Query.parse(str(query), DIAMOND) == query
    assert query.named == set(names[: 2 + len(patterns)])
    assert (query.without_mentions.event, query.without_mentions.intervened) == (query.event, query.intervened)


def test_symmetry_classes_separate_the_kinds_of_query():
    network = Network.parse("X->A, X->B")
    texts = ["X|A=1", "X|do(A=1)", "X=1,A=1", "member(X=1,A=1)", "X=1,A=0"]
    queries = [Query.parse(text.replace("A", name), network) for name in "AB" for text in texts]
    classes = group_equivalent_queries(network, queries)
    assert [classes[query] for query in queries] == 2 * queries[: len(texts)]


def test_an_intervention_on_an_effect_is_no_diagnosis():
    directions = [classify_direction(CHAIN, Query.parse(text, CHAIN)) for text in ("A|B=1", "A|do(B=1)", "C|do(B=1)")]
    assert directions == ["diagnosis", None, "prediction"]


@pytest.mark.parametrize("model", MODELS)
def test_only_the_rival_treats_doing_as_seeing(model):
    queries = ["A|do(B=0)", "A|B=0", "C|do(B=1)", "A|do(B=1)", "A=1,C=1|do(B=1)"]
    answers = predict_queries(model, queries)
    assert (abs(answers[0] - answers[1]) < 1e-6) == (model == "doing-as-seeing")
    np.testing.assert_allclose(answers, [predict_queries(model, query)[0] for query in queries], atol=1e-12)


@pytest.mark.parametrize("model", [name for name in MODELS if "sampler" in name] + ["prototype-mixture"])
def test_a_sampler_runs_on_the_free_variables(model):
    """Setting C leaves the network A->B, so a chain that wasted proposals on C would differ."""
    answers = predict_queries(model, ["A|B=1,do(C=0)", "A=1,B=0|do(C=1)"])
    np.testing.assert_allclose(answers, predict_queries(model, ["A|B=1", "A=1,B=0"], "A->B"), atol=1e-12)


def test_a_long_chain_is_normative_under_an_intervention():
    queries = ["Z|do(B=1)", "X|Z=1,do(A=1)"]
    answers = predict_queries("sampler", queries, DIAMOND, chain_length=100_000)
    np.testing.assert_allclose(answers, predict_queries("normative", queries, DIAMOND), atol=1e-3)


def test_the_response_distribution_applies_interventions():
    queries = ["A|do(B=0)", "A|B=0"]
    table = response_distribution(CHAIN, VALUES | {"chain_length": 5, "beta": 0.5}, queries)
    means = (table["response"] * table["probability"]).groupby(table["query"]).sum()
    np.testing.assert_allclose(means[queries], predict_queries("bayesian-sampler", queries))


def test_a_custom_model_receives_only_simple_queries():
    class Custom(Model):
        name = "custom"

        def answers(self, world, queries):
            assert all(query.is_simple for query in queries)
            return world.ask(world.normative, queries)

    queries = ["A|do(B=0)", "A|B=0", "member(A=1,B=1)", "A=1,C=0|do(B=1)"]
    np.testing.assert_allclose(predict_queries(Custom, queries), predict_queries("normative", queries))


def test_membership_compares_a_case_with_chance():
    answers = predict_queries("normative", ["member(A=1,B=1,C=1)", "member(A=1)"])
    np.testing.assert_allclose(answers, [0.22201 / (0.22201 + 1 / 8), 0.4 / (0.4 + 0.5)])
    with pytest.raises(InputError, match=r"cannot answer member\(A=1\)"):
        predict_queries("bayesian-sampler", "member(A=1)")


def test_do_against_see_is_signed_by_the_normative_difference():
    """Observing C is evidence for the confounder A, and setting C is not. The pair on the root A has no direction."""
    network = Network.parse("A->C, A->E, C->E")
    ratings = {"E|C=1": 90, "E|do(C=1)": 80, "E|C=0": 20, "E|do(C=0)": 50, "E|A=1": 0, "E|do(A=1)": 100}
    answers = pd.DataFrame({"participant": "p1", "query": list(ratings), "rating": list(ratings.values())})
    assert compute_do_against_see(network, answers).to_dict() == {"p1": 20}
    assert compute_do_against_see(network, answers.iloc[-2:]) is None


def test_only_simple_queries_form_a_markov_contrast():
    network = Network.parse("A->E, B->E")
    assert Contrasts(network, ["A|B=0", "A|B=1"]).markov
    for pattern in ("A|B={},do(E=1)", "A=1,E=1|B={}"):
        contrasts = Contrasts(network, map(pattern.format, (0, 1)))
        assert not contrasts.markov and not contrasts.explaining_away
