import re
from collections import Counter

import pytest
from hypothesis import given

from pennylab.experiment import InputError, Network, Query
from pennylab.experiment.causal.graph_analysis import (
    find_independences,
    find_relevant_subnetwork,
    generate_standard_queries,
    group_equivalent_queries,
)
from tests.support.networks import COLLIDER, generate_networks


@pytest.mark.parametrize("text", ["YB -> X; YA→X", " YA-->X,\nYB->X, ", "X, YB->X, YA->X"])
def test_spellings_of_one_network(text):
    assert Network.parse(text) == Network.parse(COLLIDER)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A->B, B->C, C->A", "cycle: A -> B -> C -> A"),
        ("A->A", "cycle: A -> A"),
        ("", "empty"),
        ("A=>B", "Cannot read 'A=>B'"),
        ("A->B C", "Cannot read 'A->B C'"),
        ("A->B&C", "& may only join the causes"),
        ("A->B, a->C", "both 'A' and 'a'"),
        ("A->B, A -> B", "twice"),
        ("A->B, A -weak-> B", "twice"),
        ("A-medium->B", "'A -weak-> B'"),
        ("pennies->B", "cannot be called 'pennies'"),
        (",".join(f"V{n}" for n in range(1001)), "limit is 1000"),
    ],
)
def test_invalid_network_error_names_its_cause(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Network.parse(text)


@pytest.mark.parametrize(
    ("text", "on"),
    [
        ("A->B, B->C", (1, 1, 1)),
        ("A-|B", (1, 0)),
        ("A->E, B-|E", (1, 0, 1)),
        ("A-|B, B-|C", (1, 0, 1)),
        ("A&B-|E", (1, 1, 0)),
        ("A->B, B->C, A-|C", (1, 1, 1)),
    ],
)
def test_prototypes(text, on):
    assert Network.parse(text).prototypes == (tuple(1 - value for value in on), on)


@given(generate_networks())
def test_networks_and_queries_round_trip(network):
    assert Network.parse(str(network)) == network
    assert Network.parse(", ".join(reversed(str(network).split(", ")))) == network
    assert [Query.parse(str(query), network) for query in generate_standard_queries(network)] == list(
        generate_standard_queries(network)
    )


@pytest.mark.parametrize(
    "text",
    [
        "YA|X=1,YB=0",
        "P(ya = 1 | YB = 0, x = 1)",
        " p(YA|yb=0 & X=1) ",
        "P(YA | X, ¬YB)",
        "Pr[YA given X and not YB]",
        "YA|X=1 YB=0",
        "YA | X = 1 and YB = 0",
        "YA|X=present;YB=False",
        "Ｐ（YA｜X＝1，YB＝0）",
    ],
)
def test_spellings_of_one_query(text):
    assert str(Query.parse(text, Network.parse(COLLIDER))) == "YA|X=1,YB=0"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("YC|X=1", "'YC' is not a variable"),
        ("YA|X=1,YB", "needs a value"),
        ("YA|YA=1", "twice"),
        ("YA|X=2", "0 or 1"),
        ("YA=?|X=1", "is asked about"),
        ("YA|X=1,X=?", "twice"),
    ],
)
def test_invalid_query_error_names_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        Query.parse(text, Network.parse(COLLIDER))


def test_the_standard_design_has_twenty_trials_of_eleven_types():
    network = Network.parse(COLLIDER)
    queries = generate_standard_queries(network)
    assert Counter(query.target for query in queries) == {"YA": 8, "YB": 8, "X": 4}
    assert len(set(group_equivalent_queries(network, queries).values())) == 11


def test_a_chain_has_no_symmetry_and_its_middle_screens_off_its_ends():
    network = Network.parse("A->B->C")
    assert len(set(group_equivalent_queries(network, generate_standard_queries(network)).values())) == 24
    assert list(find_independences(network)) == [("A", "C", ["B"])]


def test_a_grade_is_part_of_a_link_and_breaks_symmetry():
    network = Network.parse("A --Strong--> E, B -> E, C -weak-| E")
    assert str(network) == "A-strong->E, B->E, C-weak-|E" and Network.parse(str(network)) == network
    assert network.find_link("a -> e").grade == "strong"
    assert (
        len(set(group_equivalent_queries(network, [Query.parse(f"{name}|E=1", network) for name in "AB"]).values()))
        == 2
    )


def test_a_mention_makes_another_type_of_query():
    network = Network.parse(COLLIDER)
    queries = [Query.parse(text, network) for text in ("X|YA=1", "X|YB=1", "x|yb = ?, ya=1", "X|YB=1,YA=?")]
    assert str(queries[2]) == "X|YA=1,YB=?"
    assert [group_equivalent_queries(network, queries)[query] for query in queries] == [queries[0]] * 2 + [
        queries[2]
    ] * 2


@pytest.mark.parametrize(
    ("network", "known", "part"),
    [
        ("A->B, B->T, T->C", "B", "B->T"),
        ("T->E, A->E", "", "T"),
        ("T->E, A->E, E->F", "F", "T->E, A->E, E->F"),
        ("Z->A, A->E, T->E", "AE", "A->E, T->E"),
    ],
)
def test_relevant_subnetwork_omits_d_separated_and_barren_variables(network, known, part):
    assert Network.parse(str(find_relevant_subnetwork(Network.parse(network), ["T"], known))) == Network.parse(part)
