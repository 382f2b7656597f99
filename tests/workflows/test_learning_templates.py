"""Bots of rival accounts are told apart in the templates experience and interventions."""

import pandas as pd
import pytest

import pennylab
from tests.support.studies import make_study

pytestmark = pytest.mark.slow


def fit_bots(study_directory, model, parameters=None, count=12, **options):
    pennylab.simulate(study_directory, count, model, parameters, replace=True)
    return pennylab.fit_study(study_directory, simulated=True, **options)


def get_mean_aic(results):
    return results.fits.groupby("model")["aic"].mean()


@pytest.mark.parametrize(
    ("model", "answer"), [("information-gain", "Yes."), ("positive-testing", "No, they preferred the positive test.")]
)
def test_interventions_separates_information_gain_from_positive_testing(cli, tmp_path, model, answer):
    cli("new", "study", "--template", "interventions")
    cli("simulate", "study", "-n", 12, "--model", model)
    printed = cli("fit", "study", "--simulated", "--out", "results").out
    fits = pd.read_csv(tmp_path / "results/fits.csv")
    aic = fits.groupby("model")["aic"].mean()
    assert aic.idxmin() == model and aic.drop([model, "mixed-testing"]).min() > aic[model] + 5
    assert fits.loc[fits["model"] == model, "test_temperature"].median() == pytest.approx(0.25, abs=0.1)
    assert f"to the positive test? {answer}" in printed


def test_a_hierarchical_fit_recovers_the_weight_of_information(tmp_path):
    study_directory = make_study(tmp_path / "s", "interventions")
    options = {"models": "mixed-testing", "hierarchical": True}
    results = fit_bots(study_directory, "mixed-testing", {"information_weight": 0.7}, 20, **options)
    results.write(tmp_path / "results", report=False)
    weight = pd.read_csv(tmp_path / "results/population.csv").set_index("parameter").loc["information_weight"]
    assert 0.5 < weight["low"] < 0.7 < weight["high"] < 0.9


def test_experience_separates_the_accounts_of_predictions(tmp_path):
    study_directory = make_study(tmp_path / "s", "experience")
    for model, rival in (("cue-learning", "base-rate-learning"), ("base-rate-learning", "cue-learning")):
        aic = get_mean_aic(fit_bots(study_directory, model, models=["normative"]))
        assert aic[model] < aic[rival] - 3


def test_experience_separates_the_sampler_with_the_numbers_that_each_person_saw(tmp_path):
    study_directory = make_study(tmp_path / "s", "experience", {"sampling: matched": "sampling: drawn"})
    aic = get_mean_aic(fit_bots(study_directory, "sampler", {"chain_length": 4, "rating_noise": 5}, 6, instructed=True))
    assert aic["sampler"] < aic["normative"] - 5
    results = fit_bots(study_directory, "normative", {"rating_noise": 0}, 6, instructed=True, models=["normative"])
    # Only rounding remains, which holds only if bots and fits both use each person's own cases.
    assert (results.fits.query("task == 'ratings'")["loss"] < 20 * 0.25).all()
    compared = results.instructed_answers
    assert len(compared) == 40 and (compared["n"] == 3).all()
    assert compared["mean"].tolist() == pytest.approx(compared["normative"].tolist(), abs=0.5)
    instructed = pennylab.load_tables(study_directory, simulated=True)["ratings"].groupby("learning")["instructed"]
    assert instructed.nunique().to_dict() == {"described": 1, "experienced": 3}


@pytest.mark.parametrize(
    ("template", "model", "test"),
    [
        ("interventions", "information-gain", "information-gain over positive-testing"),
        ("experience", "cue-learning", "cue-learning over base-rate-learning"),
    ],
)
def test_power_compares_the_accounts(tmp_path, template, model, test):
    power = pennylab.power(make_study(tmp_path / "s", template), [20], model=model, studies=5)
    rows = power.power[(power.power["test"] == test) & (power.power["n"] == 20)]
    assert rows["power"].tolist() == [1]


@pytest.mark.parametrize("display", ["table", "one-at-a-time"])
def test_cases_with_no_prediction_are_exported_and_leave_only_the_ratings_to_fit(tmp_path, display):
    study_directory = make_study(tmp_path / "s", "experience", {"predict: X ": f"display: {display} "})
    assert set(fit_bots(study_directory, "normative", count=2, models=["normative"]).fits["task"]) == {"ratings"}
    cases = pennylab.load_tables(study_directory, simulated=True)["experience"]
    assert cases["case_number"].tolist() == list(range(1, 41)) and (cases["case"] == "YA=1,YB=1,X=1").sum() == 8
