from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from pennylab.analysis.fitting.global_optimizer import GlobalOptimizer, OptimizerConfig
from pennylab.analysis.fitting.losses import ObservedData
from pennylab.analysis.fitting.parameter_space import Constraints, ParameterSpace, from_unit
from pennylab.analysis.models import BoundModel, Normative, Sampler, find_response_model
from pennylab.experiment import InputError, Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.networks import COLLIDER

NETWORK = Network.parse(COLLIDER)
BELIEFS = {"base_rate": 0.4, "strength": 0.67, "background": 0.2}
slopes = st.floats(0.01, 100)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("scale", {"scale": 150}, [0, 30, 75, 150]),
        ("none", {}, [0, 20, 50, 100]),
        ("log-odds", {"response_slope": 2}, [0, 100 / 17, 50, 100]),
        (" Log-Odds", {"response_slope": 0.5}, [0, 100 / 3, 50, 100]),
    ],
)
def test_ratings_follow_their_definitions(name, values, expected):
    assert find_response_model(name).predict_ratings(np.array([0, 0.2, 0.5, 1]), values) == approx(expected)


@given(slopes, st.lists(st.floats(0, 1), min_size=2, max_size=20))
def test_log_odds_response_is_monotone_and_bounded(slope, probabilities):
    ratings = find_response_model("log-odds").predict_ratings(np.sort(probabilities), {"response_slope": slope})
    assert (np.diff([0, *ratings, 100]) >= -1e-9).all()


@given(slopes, st.floats(0, 1))
def test_log_odds_shares_of_two_states_equal_ratings(slope, probability):
    model, values = find_response_model("log-odds"), {"response_slope": slope}
    joint = np.array([[probability], [1 - probability]])
    assert 100 * model.predict_shares(joint, values)[0] == approx(model.predict_ratings(joint[0], values), abs=1e-6)


def optimize_parameters(space, predict, observed):
    optima = GlobalOptimizer(space, predict, observed.counts.shape[1], OptimizerConfig()).run(observed)
    return {p.name: from_unit(p, unit).item() for p, unit in zip(space.free, optima.unit, strict=True)}, optima


@pytest.mark.parametrize(("model", "model_values"), [(Normative(), {}), (Sampler(), {"chain_length": 6.5})])
@pytest.mark.parametrize(
    ("name", "shape_values", "scale"),
    [("scale", {}, 80), ("none", {}, 100), ("log-odds", {"response_slope": 1.6}, 100)],
)
def test_least_squares_recovers_any_model_with_any_response_model(model, model_values, name, shape_values, scale):
    response_model, queries = find_response_model(name), generate_standard_queries(NETWORK)
    expected = BELIEFS | model_values | shape_values
    bound, values = BoundModel.from_values(model, NETWORK, expected, response_model=response_model)
    ratings = response_model.predict_ratings(bound.predict_answers(values, queries), values | {"scale": scale}).T
    space = ParameterSpace(model, NETWORK, Constraints(), response_model)
    observed = ObservedData(np.ones_like(ratings), np.ascontiguousarray(ratings), np.zeros(1), space.scale_bounds)
    actual, optima = optimize_parameters(
        space, partial(space.model.predict_unscaled_ratings, queries=queries), observed
    )
    assert actual == approx(expected, rel=0.01)
    assert optima.scale == approx([scale], rel=0.01)


def test_multinomial_fit_recovers_the_response_slope():
    weights = BoundModel(Normative(), NETWORK).predict_joint(BELIEFS).T ** 0.6
    space = ParameterSpace(Normative(), NETWORK, Constraints(), find_response_model("log-odds"))
    actual, _ = optimize_parameters(space, space.model.predict_shares, ObservedData(50 * weights / weights.sum()))
    assert actual == approx(BELIEFS | {"response_slope": 0.6}, rel=0.01)


@pytest.mark.parametrize(("name", "parameter"), [("none", "scale"), ("log-odds", "scale"), ("scale", "response_slope")])
def test_constraint_on_another_response_models_parameter_is_rejected(name, parameter):
    with pytest.raises(InputError, match=f"has a parameter '{parameter}'"):
        Constraints(fix={parameter: 1}).normalize_names(NETWORK, [Normative()], find_response_model(name))


def test_unknown_response_model_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'log-odds'"):
        find_response_model("logodds")
