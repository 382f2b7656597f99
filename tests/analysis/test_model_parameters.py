"""Which parameters a fit has, and predictions from a fitted row."""

import csv

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from pennylab.analysis import Model, Parameter, fit, predict
from pennylab.analysis.fitting.parameter_space import Constraints, ParameterSpace
from pennylab.analysis.models import MODELS, BoundModel
from pennylab.experiment import InputError, Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.networks import COLLIDER, FIGURE_2


class ConstantAnswer(Model):
    name, parameters = "constant", (Parameter("level", 0, 1),)

    def answers(self, world, queries, level):
        return np.tile(level, (len(queries), 1))


class UniformJoint(Model):
    name = "uniform"

    def joint(self, world):
        return np.full_like(world.normative, 1 / len(world.states))


class NoLinks(Model):
    name = "no-links"

    def joint(self, world):
        return world.disable_links(world.network.links).normative


class StrongLinksOnly(Model):
    name = "strong-links-only"

    def joint(self, world):
        return np.where(world.strength[0] > 0.9, world.normative, NoLinks().joint(world))


class RatingLapse(Model):
    name, parameters = "rating-lapse", (Parameter("lapse", 0, 1),)

    def joint(self, world, lapse):
        return world.normative

    def answers(self, world, queries, lapse):
        return (1 - lapse) * world.ask(world.normative, queries) + lapse / 2


def list_queries(network):
    return list(map(str, generate_standard_queries(Network.parse(network))))


def simulate_ratings(network, values, noise=0.0):
    rng = np.random.default_rng(0)
    expected = predict(network, "normative", values, list_queries(network))
    table = pd.DataFrame({"participant": ["a", "b"]}).merge(expected, how="cross")
    ratings = 100 * table.pop("probability") + rng.normal(0, noise, len(table))
    return table.assign(rating=ratings.clip(0, 100))


def list_free_names(model, network=COLLIDER, joint_only=False, **constraints):
    space = ParameterSpace(model, Network.parse(network), Constraints(**constraints), joint_only=joint_only)
    return [parameter.name for parameter in space.free]


def test_unused_network_parameters_are_not_fitted_or_counted():
    ratings = simulate_ratings(COLLIDER, FIGURE_2, noise=5)
    models = [ConstantAnswer, UniformJoint, NoLinks, "normative"]
    fits = fit(ratings, network=COLLIDER, models=models, fix={"scale": 100}).fits
    rows = fits[fits["participant"] == "a"].set_index("model")
    assert rows["k"].to_dict() == {"constant": 1, "uniform": 0, "no-links": 2, "normative": 3}
    assert rows.loc["constant", list(FIGURE_2)].isna().all()
    own_ratings = ratings.loc[ratings["participant"] == "a", "rating"]
    assert rows.loc["constant", "aic"] == approx(20 * np.log(own_ratings.var(ddof=0)) + 2 * (1 + 1))
    predicted = predict(COLLIDER, ConstantAnswer, rows.loc["constant"], "X")["probability"][0]
    assert predicted == approx(own_ratings.mean() / 100)


def test_parameter_that_matters_only_in_part_of_its_range_is_fitted():
    assert list_free_names(StrongLinksOnly()) == list(FIGURE_2)


def test_parameter_that_affects_only_answers_is_not_fitted_to_a_joint():
    assert list_free_names(RatingLapse()) == [*FIGURE_2, "lapse"]
    assert list_free_names(RatingLapse(), joint_only=True) == list(FIGURE_2)


def test_values_of_unused_parameters_are_accepted():
    values = FIGURE_2 | {"strength[YA->X]": 0.9, "level": 0.3}
    assert predict(COLLIDER, ConstantAnswer, values, "X")["probability"].tolist() == [0.3]


@pytest.mark.parametrize("model_class", MODELS.values())
def test_built_in_models_use_every_network_parameter(model_class):
    unregistered_class = type("Unregistered", (model_class,), {})
    assert set(FIGURE_2) <= set(BoundModel(unregistered_class(), Network.parse(COLLIDER)).parameters)


def test_prevented_variable_gets_its_own_background():
    network, values = "YA->X, X-|YB", {"base_rate": 0.5, "strength": 0.6, "background": 0.2, "background[YB]": 0.8}
    row = fit(simulate_ratings(network, values), network=network, models="normative").fits.iloc[0]
    assert row[list(values)].to_dict() == approx(values, abs=0.01)
    assert row["k"] == 5


@pytest.mark.parametrize(
    ("network", "constraints", "expected"),
    [
        ("YA->X, X-|YB", {"fix": {"background": 0.2}}, []),
        ("YA->X, X-|YB", {"fix": {"background[X]": 0.2}}, ["background[YB]"]),
        ("A->E, B-|E", {}, ["background"]),
        ("X-|A, X-|B", {}, ["background"]),
    ],
)
def test_background_is_separate_only_where_prevented_and_generated_variables_would_share_it(
    network, constraints, expected
):
    names = list_free_names(MODELS["normative"](), network, **constraints)
    assert [name for name in names if name.startswith("background")] == expected


def test_predict_reproduces_the_loss_of_each_fitted_row(tmp_path):
    ratings = simulate_ratings(COLLIDER, FIGURE_2, noise=5)
    fits = fit(ratings, network=COLLIDER, models=["normative", "sampler", "neglect"]).fits
    fits.to_csv(tmp_path / "fits.csv", index=False)
    text_rows = list(csv.DictReader((tmp_path / "fits.csv").read_text().splitlines()))
    assert len(text_rows) == 6
    for (_, row), text_row in zip(fits.iterrows(), text_rows, strict=True):
        observed = ratings.loc[ratings["participant"] == row["participant"], "rating"].to_numpy()
        for parameters in (row, text_row):
            predicted = predict(COLLIDER, row["model"], parameters, list_queries(COLLIDER))["probability"]
            assert ((row["scale"] * predicted - observed) ** 2).sum() == approx(row["loss"])
    with pytest.raises(InputError, match="must be one row"):
        predict(COLLIDER, "normative", fits)
    with pytest.raises(InputError, match="needs a value for: chain_length"):
        predict(COLLIDER, "sampler", fits[fits["model"] == "normative"].iloc[0])
