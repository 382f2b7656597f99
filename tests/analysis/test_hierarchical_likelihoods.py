"""The observation models of hierarchical fits: they are normalized, and they simulate what they evaluate."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import multinomial

from pennylab.analysis.hierarchical.scales import to_deviate, to_values
from pennylab.analysis.models import Parameter, find_model
from pennylab.analysis.tasks.pennies.sheet_distribution import (
    compute_sheet_log_probabilities,
    compute_sheet_terms,
    draw_sheets,
)
from pennylab.analysis.tasks.rating_noise import RatingNoise, find_rating_steps
from tests.support.hierarchical import QUERIES, build_design, build_population_model

SEEDED = settings(max_examples=25, deadline=None, derandomize=True)
SHEETS = np.array([sheet for sheet in product(range(13), repeat=4) if sum(sheet) == 12])


def compute_sheet_probabilities(shares, dispersion):
    dispersions = np.full(len(SHEETS), dispersion)
    terms = compute_sheet_terms(np.tile(shares, (len(SHEETS), 1)).T, SHEETS.sum(axis=1), dispersions)
    return np.exp(compute_sheet_log_probabilities(*terms, dispersions, SHEETS))


def draw_many_sheets(shares, total, dispersion):
    totals = np.full(20_000, total)
    terms = compute_sheet_terms(np.tile(shares, (len(totals), 1)).T, totals, np.full(len(totals), dispersion))
    return draw_sheets(*terms, totals, np.random.default_rng(0).random(terms[0].shape))


@SEEDED
@given(st.lists(st.sampled_from([0, 0.01, 0.3, 1, 5]), min_size=3, max_size=3), st.floats(0.03, 20))
def test_sheet_probabilities_sum_to_one(weights, dispersion):
    shares = np.array([1, *weights]) / (1 + sum(weights))
    assert compute_sheet_probabilities(shares, dispersion).sum() == approx(1, abs=1e-6)


def test_a_dispersion_of_one_is_the_multinomial():
    shares = np.array([0.5, 0.3, 0.15, 0.05])
    assert compute_sheet_probabilities(shares, 1.0) == approx(multinomial.pmf(SHEETS, 12, shares), rel=1e-6)


@pytest.mark.slow
def test_sheets_are_drawn_with_their_probabilities():
    shares = np.array([0.5, 0, 0.35, 0.15])
    frequencies = pd.DataFrame(draw_many_sheets(shares, 12, 0.4)).value_counts(normalize=True)
    frequencies = frequencies.reindex(pd.MultiIndex.from_arrays(SHEETS.T), fill_value=0)
    assert frequencies.to_numpy() == approx(compute_sheet_probabilities(shares, 0.4), abs=0.01)


@pytest.mark.parametrize("dispersion", [0.1, 0.4, 2.0])
def test_dispersion_scales_the_variance_and_keeps_the_mean(dispersion):
    shares = np.array([0.29, 0.06, 0.07, 0.11, 0.07, 0.11, 0.03, 0.26])
    sheets = draw_many_sheets(shares, 50, dispersion)
    assert sheets.mean(axis=0) == approx(50 * shares, abs=0.3)
    assert sheets.var(axis=0).sum() == approx(dispersion * (50 * shares * (1 - shares)).sum(), rel=0.12)


@SEEDED
@given(st.sampled_from([3, 4, 7, 11, 21, 101]), st.floats(-20, 300), st.floats(0.5, 100), st.floats(0, 1))
def test_ratings_are_drawn_with_probabilities_that_sum_to_one(point_count, expected, sd, midpoint_rate):
    grid = np.linspace(0, 100, point_count)
    units = np.arange(point_count)
    noise = RatingNoise(units, 0 * units, grid.round())
    values = {"rating_noise": np.full(point_count, sd), "midpoint_rate": np.full(point_count, midpoint_rate)}
    expected = np.full((1, point_count), expected)
    probabilities = np.exp(noise.compute_log_likelihood(expected, values))
    assert probabilities.sum() == approx(1)
    drawn = noise.simulate_ratings(
        expected, values, np.tile(units, (30_000 // point_count, 1)), np.random.default_rng(0)
    )
    assert np.isclose(drawn.reshape(-1, 1), grid).mean(axis=0) == approx(probabilities, abs=0.015)


def test_each_person_has_the_step_that_their_ratings_show():
    ratings = np.array([*range(10, 90, 10), *range(5, 45, 5), *range(31, 39), 20, 40], float)
    assert find_rating_steps(np.repeat(range(4), [8, 8, 8, 2]), ratings).tolist() == [10, 5, 1, 1]


@SEEDED
@given(st.sampled_from(["linear", "logit", "log", "reciprocal"]), st.floats(2.001, 63.9))
def test_the_sampled_scale_is_invertible_and_bounded(spacing, value):
    parameter = Parameter("x", 2, 64, spacing=spacing)
    values = to_values(parameter, np.array([to_deviate(parameter, value), -50, 50]))
    assert values[0] == approx(value) and sorted(values[1:]) == approx([2, 64])


def test_a_large_or_fractional_sheet_is_scaled_to_whole_pennies():
    answers = build_design("pennies", 2)
    answers["pennies"] *= np.repeat([1000, 0.5], 8) * np.tile([1.05, *[1] * 7], 2)
    counts = build_population_model("pennies", answers).components[0].observation.counts
    assert counts.sum(axis=1).tolist() == [200, 25] and counts[0, 0] == 33


@pytest.mark.slow
def test_a_distribution_model_gives_each_rounded_rating_its_probability():
    grid = np.arange(0.0, 101, 10)
    answers = pd.DataFrame({"participant": range(len(grid)), "query": QUERIES[0], "rating": grid})
    model = build_population_model("ratings", answers, model=find_model("bayesian-sampler"))
    (component,), deviates = model.components, np.zeros((len(model.terms), 150, len(grid)))
    probabilities = np.exp(model.compute_log_likelihood(deviates[:, :1]))[0]
    drawn = component.observation.simulate_responses(component.compute_values(deviates), np.random.default_rng(0))
    assert probabilities.sum() == approx(1)
    assert (drawn.reshape(-1, 1) == grid).mean(axis=0) == approx(probabilities, abs=0.04)
