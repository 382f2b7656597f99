"""The sampler and the cross-validation, against a linear Gaussian model whose posterior is known by quadrature."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import logsumexp, softmax
from scipy.stats import beta, norm

from pennylab.analysis.fitting.model_fit import FitOptions
from pennylab.analysis.hierarchical import runner
from pennylab.analysis.hierarchical.comparison import draw_model_shares
from pennylab.analysis.hierarchical.group import fit_models
from pennylab.analysis.hierarchical.posterior import load_array_stats
from pennylab.analysis.hierarchical.predictive_accuracy import run_cross_validation
from pennylab.analysis.hierarchical.prior_sensitivity import build_priors_table
from pennylab.analysis.hierarchical.runner import sample_posteriors
from pennylab.analysis.hierarchical.sampler import advance_chains, initialize_chains
from pennylab.analysis.hierarchical.warmup import create_tuning, list_windows, run_window
from tests.support.hierarchical import build_design, build_population_model

pytestmark = pytest.mark.slow
MEANS, SDS = np.meshgrid(np.linspace(-4, 4, 401), np.linspace(0.005, 3.995, 400), indexing="ij")


class LinearTarget:
    """Each active deviate is observed once. The dimensions are weakly, strongly and only partly observed."""

    priors = np.array([[0.0, 1.0, -1.0], [1.5, 1.0, 0.7], [1.0, 0.5, 0.8]])
    errors = np.array([1.5, 0.15, 0.5])
    is_active = np.array([[1.0] * 12, [1.0] * 12, [1.0, 0.0] * 6])
    observed = np.random.default_rng(1).normal([[0.5], [0.0], [-0.5]], [[1.5], [0.6], [1.0]], (3, 12))

    def compute_log_likelihood(self, deviates):
        standardized = (deviates - self.observed[:, None]) / self.errors[:, None, None]
        terms = -0.5 * standardized**2 - np.log(self.errors * np.sqrt(2 * np.pi))[:, None, None]
        return (terms * self.is_active[:, None]).sum(axis=0)

    def compute_grid(self, dimension):
        """Return the log posterior on the grid, and each person's part of it."""
        mean, sd, spread = self.priors[:, dimension]
        log_terms = norm.logpdf(self.observed[dimension][:, None, None], MEANS, np.hypot(SDS, self.errors[dimension]))
        log_terms *= self.is_active[dimension][:, None, None]
        return norm.logpdf(MEANS, mean, sd) + norm.logpdf(SDS, 0, spread) + log_terms.sum(axis=0), log_terms


@pytest.fixture(scope="module", params=["fitted flows", "scaling flows"])
def linear_fit(request):
    target = LinearTarget()
    chains = initialize_chains(target, 16, np.random.default_rng(0))
    tuning, draws = create_tuning(target), []
    for window in list_windows():
        run_window(target, tuning, chains, window)
    if request.param == "scaling flows":  # Fitted flows hardly rescale this target, so their Jacobian is near 1.
        tuning.flows[:] = [[[0.2, 0, 0], [0.6, 0, 0]], [[0, 0, 0.2], [0, 0.05, 0.5]]]
        tuning.move_steps[-2:], tuning.move_rates[-2:] = 1, 0.5
    for _ in range(800):
        advance_chains(target, tuning, chains, 4)
        draws.append(chains.population.copy())
    return target, tuning, np.stack(draws, axis=2)


@pytest.mark.parametrize("dimension", range(3))
def test_the_draws_have_the_exact_posterior_moments(linear_fit, dimension):
    target, _, population = linear_fit
    weights = softmax(target.compute_grid(dimension)[0])
    for draws, grid in zip(population[..., dimension], (MEANS, SDS), strict=True):
        mean = (weights * grid).sum()
        assert load_array_stats().ess(draws) > 2000
        assert draws.mean() == approx(mean, abs=4 * load_array_stats().mcse(draws))
        assert draws.std() == approx(np.sqrt((weights * (grid - mean) ** 2).sum()), rel=0.05)


def test_cross_validation_matches_exact_leave_one_out(linear_fit):
    target, tuning, population = linear_fit
    grids = map(target.compute_grid, range(3))
    expected = sum(logsumexp(total) - logsumexp(total - log_terms, axis=(1, 2)) for total, log_terms in grids)
    table = run_cross_validation(target, tuning, population.reshape(2, -1, 3)[:, ::8], np.random.default_rng(0))
    is_reliable = table["pareto_k"].to_numpy() < 0.5
    assert is_reliable.sum() >= 8
    assert table["elpd"].to_numpy()[is_reliable] == approx(expected[is_reliable], abs=0.1)
    assert table["elpd"].sum() == approx(expected.sum(), abs=0.6)


def test_model_shares_are_beta_distributed_when_each_person_is_certain():
    elpd = np.array([[0, -50.0]] * 15 + [[-50.0, 0]] * 5)
    shares = draw_model_shares(elpd, np.random.default_rng(0))[:, 0]
    assert np.quantile(shares, [0.025, 0.5, 0.975]) == approx(beta.ppf([0.025, 0.5, 0.975], 16, 6), abs=0.015)


def test_model_shares_stay_uniform_when_the_models_predict_alike():
    shares = draw_model_shares(np.zeros((10, 2)), np.random.default_rng(0))[:, 0]
    assert np.quantile(shares, [0.1, 0.5, 0.9]) == approx([0.1, 0.5, 0.9], abs=0.06)


def test_without_information_the_posterior_is_the_prior_and_depends_on_it(monkeypatch):
    monkeypatch.setattr(runner, "DRAWS_PER_ROUND", 250)  # The tolerances below are for 1,000 draws.
    model = build_model_with_likelihood(3, lambda deviates: np.zeros(deviates.shape[1:]))
    (posterior,) = sample_posteriors([model], FitOptions([]), 8000)
    table = pd.merge(posterior.population_table, build_priors_table(posterior))
    assert posterior.converged and posterior.iteration_count < 8000
    assert np.log(table[["low", "high"]].to_numpy()) == approx(
        np.log(table[["prior_low", "prior_high"]].to_numpy()), abs=0.4
    )
    assert table["sd"].to_numpy() == approx(norm.ppf(0.75) * table["prior_spread"].to_numpy(), rel=0.12)


def build_model_with_likelihood(person_count, compute_log_likelihood):
    """Return a model with five dimensions, of which the last is log dispersion."""
    model = build_population_model("pennies", build_design("pennies", person_count))
    model.compute_log_likelihood = compute_log_likelihood
    return model


def test_identical_people_on_a_curved_ridge_converge():
    noise = np.random.default_rng(0).normal(0, 0.2, (3, 1, 40))
    observed = np.array([0.3, 0.6, -0.8])[:, None, None] + noise

    def compute_log_likelihood(deviates):
        """The last dimension scales the first three, as `response_slope` does."""
        return -0.5 * (((deviates[:3] * np.exp(0.5 * deviates[4]) - observed) / 0.2) ** 2).sum(axis=0)

    (posterior,) = sample_posteriors([build_model_with_likelihood(40, compute_log_likelihood)], FitOptions([]), 8000)
    assert posterior.converged
    means = posterior.population[0].reshape(-1, 5)
    assert np.median(means[:, :3] * np.exp(0.5 * means[:, 4:]), axis=0) == approx(observed.mean(axis=(1, 2)), abs=0.03)


def test_chains_in_separate_modes_stop_early_and_name_the_parameter(monkeypatch):
    monkeypatch.setattr(runner, "MIN_ITERATIONS_FOR_PROJECTION", 1000)
    modes = np.array([-1.0, -1.0, 1.0, 1.0])[:, None]  # by chain
    model, notes = build_model_with_likelihood(6, lambda deviates: -50 * (deviates[1] - modes) ** 2), []
    (posterior,) = fit_models([model], FitOptions([]), 10_000, notes).posteriors.values()
    assert not posterior.converged and posterior.iteration_count == 1000
    assert "sample size of strength is" in notes[0].values["reason"]
    assert "far more than the limit of 10,000 iterations" in notes[0].values["reason"]


def test_stored_draws_are_thinned_to_a_bounded_count(monkeypatch):
    monkeypatch.setattr(runner, "MAX_STORED_DRAWS", 20)
    monkeypatch.setattr(runner, "DRAWS_PER_ROUND", 5)
    model = build_model_with_likelihood(3, lambda deviates: np.zeros(deviates.shape[1:]))
    (posterior,) = sample_posteriors([model], FitOptions([]), 640)
    assert posterior.iteration_count == 640
    assert posterior.population.shape[2] == posterior.deviates.shape[2] == 20
