"""Bots of rival accounts are told apart in each template of judgments."""

import pandas as pd
import pytest

from pennylab.workflows import load_tables

pytestmark = pytest.mark.slow


@pytest.fixture
def fit_bots(cli, tmp_path):
    """Runs new, simulate and fit, and returns the output directory and what fit printed."""

    def run_commands(template, model, settings="", fit_options=("--no-report",), count=20):
        cli("new", model, "--template", template)
        cli("simulate", model, "-n", count, "--model", model, *(["--set", settings] if settings else []))
        printed = cli("fit", model, "--simulated", "--out", f"{model}-results", *fit_options).out
        return tmp_path / f"{model}-results", printed

    return run_commands


def get_mean_aic(output_directory):
    return pd.read_csv(output_directory / "fits.csv").groupby("model")["aic"].mean()


@pytest.mark.parametrize(("model", "rival"), [("normative", "doing-as-seeing"), ("doing-as-seeing", "normative")])
def test_see_do_separates_doing_from_seeing(fit_bots, model, rival):
    options = ("--models", f"{model},{rival}")
    output_directory, printed = fit_bots("see-do", model, "strength=.8,background=.1", options, count=8)
    aic = get_mean_aic(output_directory)
    assert aic[model] < aic[rival] - 5
    answer = "Yes." if model == "normative" else "No clear evidence."
    assert f"Did they tell setting a variable from observing it? {answer}" in printed


def test_categorization_separates_the_sampler_from_the_normative_model(fit_bots):
    aic = get_mean_aic(fit_bots("categorization", "sampler", "chain_length=4,rating_noise=8")[0])
    assert aic["sampler"] < aic["normative"] - 2
    aic = get_mean_aic(fit_bots("categorization", "normative", "rating_noise=8")[0])
    assert aic["normative"] < aic["sampler"]


@pytest.mark.parametrize("template", ["time-pressure", "see-do", "categorization"])
def test_a_template_is_fitted_with_no_other_option(fit_bots, template):
    output_directory, _ = fit_bots(template, "sampler", fit_options=(), count=6)
    assert (output_directory / "report.html").is_file() and get_mean_aic(output_directory).notna().all()


def test_time_pressure_detects_a_shorter_chain_despite_missed_deadlines(fit_bots, tmp_path):
    settings = "chain_length[pace=fast]=4,chain_length[pace=slow]=16"
    _, printed = fit_bots("time-pressure", "sampler", settings, (), count=12)
    assert "Does the chain length differ by pace? Yes, it is shorter in 'fast'" in printed
    miss_rates = load_tables(tmp_path / "sampler", simulated=True)["ratings"].groupby("pace")["missed"].mean()
    assert 0 < miss_rates["fast"] < 0.1 and miss_rates["slow"] < miss_rates["fast"]


def test_simulate_names_the_account_that_replaces_a_model(cli):
    cli("new", "s", "--template", "contingency")
    assert "there the bots followed causal-power" in cli("simulate", "s", "-n", 1, "--model", "sampler").out


@pytest.mark.parametrize("model", ["causal-power", "delta-p", "causal-support"])
def test_contingency_separates_the_three_accounts(fit_bots, model):
    aic = get_mean_aic(fit_bots("contingency", model, count=12)[0])
    assert aic[model] < aic.drop(model).min() - 2


@pytest.mark.parametrize(("model", "answer"), [("sampler", "Yes."), ("normative", "No clear evidence.")])
def test_forced_choice_separates_the_sampler_from_the_normative_model(fit_bots, model, answer):
    output_directory, printed = fit_bots("forced-choice", model, fit_options=(), count=16)
    assert get_mean_aic(output_directory).idxmin() == model
    assert f"Markov condition? {answer}" in printed
