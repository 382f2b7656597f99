import io
from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from pennylab.analysis import Model, Parameter, predict, response_distribution, run_chains
from pennylab.experiment import InputError, Network, Query
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.networks import (
    COLLIDER,
    FIGURE_2,
    compute_chain_joint,
    compute_transitions,
    compute_true_joint,
    generate_networks,
    list_start_states,
    probabilities,
    shared_parameters,
)


def predict_joint(network, model, **values):
    return predict(network, model, values)["probability"].to_numpy()


def compute_conditional(network, distribution, query):
    states = pd.DataFrame(network.states, columns=network.variables).assign(p=distribution)
    for name, value in query.given:
        states = states[states[name] == value]
    return states.p[states[query.target] == query.value].sum() / states.p.sum() if states.p.sum() else 0.5


@pytest.mark.slow
def test_predict_matches_every_reference_joint(cli, shared):
    reference = pd.read_csv(shared / "reference/joints.csv", dtype=str).fillna("")
    cases = reference.groupby(["network", "variables", "model", "base_rate", "strength", "background", "chain_length"])
    assert len(cases) == 105
    for (network, variables, model, *values), rows in cases:
        settings = ",".join(f"{k}={v}" for k, v in zip([*FIGURE_2, "chain_length"], values, strict=True) if v)
        out = cli("predict", "--network", network, "--model", model, "--set", settings, "--format", "csv").out
        actual = pd.read_csv(io.StringIO(out)).sort_values(variables.split())["probability"].tolist()
        assert actual == approx(rows.sort_values("state")["probability"].astype(float).tolist(), abs=1e-9, rel=0)


def test_figure_2_of_the_paper():
    expected = [0.2884, 0.0631, 0.0654, 0.1108, 0.0654, 0.1108, 0.0291, 0.2670]
    assert predict_joint(COLLIDER, "sampler", **FIGURE_2, chain_length=4) == approx(expected, abs=6e-5)


def test_predict_prints_queries_as_they_were_written(cli):
    settings = "base_rate=.5,strength=.5,background=0"
    out = cli(
        "predict",
        "--network",
        COLLIDER,
        "--set",
        settings,
        "--query",
        "X|YB=1,YA=1",
        "--query",
        "YA",
        "--format",
        "csv",
    ).out
    assert out == 'query,probability\n"X|YB=1,YA=1",0.75\nYA,0.5\n'


@pytest.mark.slow
@given(generate_networks(), shared_parameters, probabilities, probabilities, st.integers(1, 12))
def test_models_follow_their_definitions(network, values, own_strength, bias, length):
    values = values | {f"strength[{network.links[0]}]": own_strength}
    assert predict_joint(network, "normative", **values) == approx(compute_true_joint(network, values))
    chain = values | {"chain_length": length, "start_bias": bias}
    assert predict_joint(network, "sampler", **chain) == approx(compute_chain_joint(network, chain))
    queries = generate_standard_queries(network)[::5]
    conditional = predict(network, "sampler-conditional", chain, list(map(str, queries)))["probability"].tolist()
    assert conditional == approx(
        [compute_conditional(network, compute_chain_joint(network, chain, query.given), query) for query in queries]
    )
    mixed = 0.7 * compute_true_joint(network, values) + 0.3 * compute_chain_joint(network, chain | {"chain_length": 1})
    assert predict_joint(network, "prototype-mixture", **values, prototype_weight=0.3, start_bias=bias) == approx(mixed)


@pytest.mark.parametrize("length", [2, 2.4, 9, 300, 2000])
def test_poisson_length_mixes_integer_lengths(length):
    extra = np.arange(stats.poisson.ppf(0.999, length - 2) + 1)
    weights = stats.poisson.pmf(extra, length - 2)
    integer_joints = [
        predict_joint(COLLIDER, "sampler", **FIGURE_2, chain_length=2 + k) if w > 1e-14 else np.zeros(8)
        for k, w in zip(extra, weights, strict=True)
    ]
    assert predict_joint(COLLIDER, "sampler-poisson", **FIGURE_2, chain_length=length) == approx(
        weights @ integer_joints / weights.sum()
    )


@pytest.mark.parametrize("model", ["sampler", "sampler-poisson"])
def test_infinite_chain_length_equals_normative_model(model):
    assert predict_joint(COLLIDER, model, **FIGURE_2, chain_length=np.inf) == approx(
        predict_joint(COLLIDER, "normative", **FIGURE_2)
    )


@pytest.mark.parametrize("values", list(product((0, 0.5, 1), (0, 1), (0, 1))))
def test_impossible_states_give_no_nan_and_the_chain_still_agrees(values):
    values = dict(zip(FIGURE_2, values, strict=True)) | {"chain_length": 6}
    exact = predict_joint(COLLIDER, "sampler", **values)
    assert exact.min() >= 0 and exact.sum() == approx(1)
    assert sample_visit_shares(COLLIDER, values) == approx(exact, abs=0.015)


def test_graded_links_share_a_strength_which_by_default_follows_the_ordinary_one():
    network, queries = "A-strong->E, B-weak->E", ["E|A=1,B=0", "E|A=0,B=1"]
    values = {"base_rate": 0.5, "strength": 0.5, "background": 0}
    assert predict(network, "normative", values, queries)["probability"].tolist() == approx([0.875, 1 - 0.5 ** (1 / 3)])
    values |= {"strength[strong]": 0.9, "strength[B->E]": 0.1}
    assert predict(network, "normative", values, queries)["probability"].tolist() == approx([0.9, 0.1])


def test_a_condition_that_is_never_visited_is_answered_one_half():
    assert predict(COLLIDER, "sampler", FIGURE_2 | {"chain_length": 1}, "X|YA=1,YB=0")["probability"].tolist() == [0.5]


def sample_visit_shares(network, values):
    visits = run_chains(network, values, chains=20_000, seed=1).to_numpy()
    return np.bincount(visits @ (1 << np.arange(visits.shape[1]))[::-1], minlength=2 ** visits.shape[1]) / len(visits)


@pytest.mark.slow
@given(generate_networks(), shared_parameters, probabilities)
def test_the_stochastic_chain_has_the_exact_mean(network, values, bias):
    values = values | {"chain_length": 7, "start_bias": bias}
    assert sample_visit_shares(network, values) == approx(predict_joint(network, "sampler", **values), abs=0.015)


def test_the_stochastic_chain_is_seeded_and_runs_past_the_exact_limit():
    network, values = "->".join(f"V{n}" for n in range(200)), FIGURE_2 | {"chain_length": 500}
    first, repeated, other = (run_chains(network, values, chains=2, seed=seed) for seed in (1, 1, 2))
    assert first.shape == (1000, 200) and first.equals(repeated) and not first.equals(other)
    assert first.loc[0].diff().abs().sum(axis=1).max() == 1


@pytest.mark.parametrize("beta", [0, 1.5])
def test_bayesian_sampler_matches_path_enumeration(beta):
    network, values = Network.parse(COLLIDER), FIGURE_2 | {"chain_length": 4, "beta": beta}
    query, transition_matrix = (
        Query.parse("YA|X=1", network),
        compute_transitions(compute_true_joint(network, values), [1, 2, 4]),
    )
    enumerated = Counter()
    for path in product((0, 7), range(8), range(8), range(8)):
        inside = [state for state in path if state & 1]
        total = len(inside) + 2 * beta
        response = (sum(state >> 2 for state in inside) + beta) / total if total else 0.5
        enumerated[round(response, 12)] += 0.5 * transition_matrix[path[:-1], path[1:]].prod()
    table = response_distribution(network, values, str(query))
    assert dict(zip(table["response"], table["probability"], strict=True)) == approx(+enumerated)
    mean = predict(network, "bayesian-sampler", values, str(query))["probability"][0]
    assert mean == approx(sum(response * mass for response, mass in enumerated.items()))


def compute_mean_response(network, values, query, length):
    """Propagate the distribution over states and pairs of counts, and return the mean response at beta = 1."""
    transition_matrix = compute_transitions(
        compute_true_joint(network, values), [1 << bit for bit in range(len(network.variables))]
    )
    states = pd.DataFrame(network.states, columns=network.variables)
    inside = (states[list(dict(query.given))] == pd.Series(dict(query.given))).all(axis=1)
    masses = np.zeros((len(transition_matrix), length + 1, length + 1))
    for state, probability in list_start_states(network, 0.5):
        masses[network.states.index(state), 0, 0] = probability
    for _ in range(length):
        for state in np.flatnonzero(inside):
            masses[state] = np.roll(masses[state], 1, axis=int(states[query.target][state] != query.value))
        masses = np.tensordot(transition_matrix.T, masses, 1)
    hits, misses = np.indices(masses.shape[1:])
    return (masses * (hits + 1) / (hits + misses + 2)).sum()


@pytest.mark.slow
@given(
    generate_networks(4) | st.sampled_from([COLLIDER, "X->A, X->B, X->C"]).map(Network.parse),
    st.integers(1, 18),
    st.booleans(),
)
def test_bayesian_sampler_shares_chains_only_between_symmetric_queries(network, length, is_asymmetric):
    values = FIGURE_2 | {"strength": 0.6} | ({f"strength[{network.links[0]}]": 0.9} if is_asymmetric else {})
    queries = generate_standard_queries(network)[:12]
    expected = [
        np.dot([0.75, 0.25], [compute_mean_response(network, values, q, length + k) for k in (0, 1)]) for q in queries
    ]
    actual = predict(
        network, "bayesian-sampler", values | {"chain_length": length + 0.25, "beta": 1}, list(map(str, queries))
    )
    assert actual["probability"].tolist() == approx(expected)


@pytest.mark.parametrize(
    ("network", "model", "settings", "message"),
    [
        (COLLIDER, "sampeler", "", "Did you mean 'sampler'?"),
        (COLLIDER, "sampler", "", "needs a value for: chain_length"),
        (COLLIDER, "sampler", "chain_lenght=3", "Did you mean 'chain_length'?"),
        (COLLIDER, "sampler", "chain_length=0", "chain_length must lie between 1 and"),
        (COLLIDER, "sampler", "chain_length=nan", "chain_length must lie between 1 and"),
        (COLLIDER, "normative", "strength[X->YA]=.2", "not a link"),
        (COLLIDER, "normative", "base_rate[X]=.2", "roots have a base_rate"),
        (COLLIDER, "normative", "strength[YA->X]=0,5", "Decimals take a point"),
        ("->".join("ABCDEFGHIJKLM"), "normative", "", "13 variables. Exact models handle at most 12"),
        ("->".join("ABCDEFG"), "bayesian-sampler", "chain_length=3,beta=1", "at most 6 variables"),
    ],
)
def test_invalid_parameters_name_their_cause(cli, network, model, settings, message):
    query = Network.parse(network).variables[0]
    cli(
        "predict",
        "--network",
        network,
        "--model",
        model,
        "--set",
        f"base_rate=.5,strength=.5,background=.3,{settings}",
        "--query",
        query,
        fails=message,
    )


@pytest.mark.parametrize(
    ("parameter", "joint", "message"),
    [
        (Parameter("k", 0, 1), lambda world: world.normative, "already has a column 'k'"),
        (Parameter("w", 1, 0), lambda world: world.normative, "low first"),
        (Parameter("w", 0, 1), lambda world: world.normative.T, "gave the shape"),
        (Parameter("w", 0, 1), lambda world: 2 * world.normative, "sums to 2"),
    ],
)
def test_invalid_custom_model_is_rejected(parameter, joint, message):
    class Faulty(Model):
        name, parameters = "faulty", (parameter,)

        def joint(self, world, **_):
            return joint(world)

    with pytest.raises(InputError, match=message):
        predict(COLLIDER, Faulty, FIGURE_2 | {parameter.name: 0.5})


CONFLICTING_DIAMOND = "A->B, A->C, B->D, C-|D"


@pytest.mark.parametrize(
    ("model", "values"),
    [("sampler", {"chain_length": 1}), ("prototype-mixture", {"prototype_weight": 1})],
)
def test_start_is_uniform_where_no_state_satisfies_every_link(model, values):
    assert predict_joint(CONFLICTING_DIAMOND, model, **FIGURE_2, **values) == approx(np.full(16, 1 / 16))
    assert sorted(predict_joint("A->B, A->C, B-|D, C-|D", model, **FIGURE_2, **values)) == [0] * 14 + [0.5] * 2


def test_every_sampler_starts_uniformly_where_no_state_satisfies_every_link():
    network, values = Network.parse(CONFLICTING_DIAMOND), FIGURE_2 | {"chain_length": 3}
    assert sample_visit_shares(network, values) == approx(compute_chain_joint(network, values), abs=0.01)
    query = Query.parse("B|A=1,C=1", network)
    conditional = predict(network, "sampler-conditional", values, str(query))["probability"][0]
    assert conditional == approx(compute_conditional(network, compute_chain_joint(network, values, query.given), query))
    bayesian = predict(network, "bayesian-sampler", values | {"beta": 1}, str(query))["probability"][0]
    assert bayesian == approx(compute_mean_response(network, values, query, 3))


@pytest.mark.parametrize("length", [6, 12])
def test_one_inhibitory_link_in_a_diamond_removes_the_markov_violation(length):
    def compute_violation(network):
        values = FIGURE_2 | {"chain_length": length}
        return np.subtract(*predict(network, "sampler", values, ["B|A=1,C=1", "B|A=1,C=0"])["probability"])

    assert abs(compute_violation(CONFLICTING_DIAMOND)) < 0.03
    assert compute_violation("A->B, A->C, B->D, C->D") > 0.05


@given(generate_networks(), shared_parameters, st.floats(-2, 4))
def test_beta_q_weights_states_by_agreeing_pairs(network, values, agreement):
    relative_states = np.array(network.states) ^ network.prototypes[0]
    pair_counts = np.array([sum(a == b for a, b in combinations(state, 2)) for state in relative_states])
    weights = compute_true_joint(network, values) * np.exp(agreement * pair_counts / 2)
    assert predict_joint(network, "beta-q", **values, agreement=agreement) == approx(weights / weights.sum())


def test_shared_disabler_equals_a_network_with_a_hidden_enabler():
    explicit = predict("X&H->YA, X&H->YB", "normative", FIGURE_2 | {"base_rate[H]": 0.7})
    expected = explicit.groupby(["X", "YA", "YB"])["probability"].sum().tolist()
    assert predict_joint("X->YA, X->YB", "shared-disabler", **FIGURE_2, disabler_rate=0.3) == approx(expected)
