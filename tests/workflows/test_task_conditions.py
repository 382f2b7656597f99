"""Parameters by level, instructed numbers and analysis plans in the tasks other than ratings and pennies."""

import re

import pytest

import pennylab
from pennylab.analysis.report.methods_text import build_methods_text
from pennylab.experiment import InputError
from tests.support.studies import append_settings, make_study

PACE = "factors:\n  pace: {varies: within, levels: [fast, slow], repeat: [%s]}"


def make_paced_study(study_directory, template, plan="{}"):
    return append_settings(make_study(study_directory, template), f"{PACE % template}\nanalysis: {plan}")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "model", "parameter", "fast", "slow"),
    [
        ("forced-choice", "normative", "comparison_threshold", 0.1, 1.0),
        ("contingency", "delta-p", "rating_exponent", 0.5, 2.0),
        ("interventions", "mixed-testing", "information_weight", 0.1, 0.9),
    ],
)
def test_a_plan_names_an_account_and_tests_its_parameter_by_level(tmp_path, template, model, parameter, fast, slow):
    plan = f"{{models: [{model}], vary: {{{parameter}: pace}}, primary_test: vary}}"
    study = make_paced_study(tmp_path / "s", template, plan)
    values = {f"{parameter}[pace=fast]": fast, f"{parameter}[pace=slow]": slow}
    pennylab.simulate(study, 8, model, values)
    results = pennylab.fit_study(study, simulated=True)
    assert set(results.fits["model"]) == {model} and not results.study.departures
    medians = results.fits[list(values)].median()
    assert medians.iloc[0] < (fast * slow) ** 0.5 < medians.iloc[1]
    assert results.answers["answer"][0].startswith("Yes, it is lower in 'fast' than in 'slow'")
    power = pennylab.power(study, [7, 8], studies=1, model=model, parameters=values, spread=0).power
    assert power.query(f"test == '{parameter} by pace' and n == 8")["power"].item() == 1


@pytest.mark.slow
def test_forced_choices_hold_the_instructed_numbers(tmp_path):
    numbers = "numbers: {base_rate: 30%, strength: 80%, background: 10%}"
    study = append_settings(make_study(tmp_path / "s", "forced-choice"), numbers)
    pennylab.simulate(study, 2, "normative")
    fits = pennylab.fit_study(study, simulated=True, instructed=True, models="normative").fits
    assert set(fits["k"]) == {2} and set(fits["background[E]"].round(6)) == {0.1}


@pytest.mark.slow
def test_a_plan_that_names_only_accounts_keeps_the_default_models_of_ratings(tmp_path):
    study = make_study(tmp_path / "s", "experience", {"by: [learning]": "models: [cue-learning]"})
    pennylab.simulate(study, 2, "normative")
    results = pennylab.fit_study(study, simulated=True)
    assert set(results.fits["model"]) == {"normative", "sampler", "cue-learning"}
    assert "prediction_temperature" in results.mean_parameters


@pytest.mark.parametrize(
    ("template", "plan", "message"),
    [
        ("inference", "{models: [delta-p]}", "needs a step of the kind contingency"),
        ("contingency", "{models: [delta-q]}", "Did you mean 'delta-p'"),
        ("contingency", "{fix: {chain_length: 4}}", "None of the plan's models has chain_length"),
        ("interventions", "{models: [random-testing], fix: {information_weight: 1}}", "belongs to mixed-testing"),
        ("inference", "{fix: {comparison_threshold: 1}}", "belongs to a forced-choice step"),
    ],
)
def test_a_plan_cannot_name_what_its_tasks_lack(tmp_path, template, plan, message):
    study = append_settings(make_study(tmp_path / "s", template), f"analysis: {plan}")
    with pytest.raises(InputError, match=message):
        pennylab.load_study(study)


@pytest.mark.slow
def test_a_fit_across_networks_reports_each_networks_parameters_and_each_levels_mean(tmp_path):
    study = make_study(tmp_path / "s", "many-items")
    pennylab.simulate(study, 4, "normative", {"rating_noise": 2})
    results = pennylab.fit_study(study, simulated=True, models="normative")
    assert {"strength[strong]", "strength[weak]"} <= set(results.parameters["parameter"])
    assert re.search(
        r"the rating of E\|C=0 \(6\d\.\d in 'strong' and 3\d\.\d in 'weak'", results.answers["evidence"][0]
    )
    assert " ".join(build_methods_text(results.study)).count("We analysed") == 1


@pytest.mark.slow
def test_a_parameter_by_level_is_reported_under_the_account_that_fits_best(tmp_path):
    study = make_paced_study(tmp_path / "s", "contingency", "{vary: {scale: pace}}")
    pennylab.simulate(study, 3, "delta-p", {"scale[pace=fast]": 60, "rating_noise": 1})
    evidence = " ".join(pennylab.fit_study(study, simulated=True).answers["evidence"])
    assert re.search(r"under the model delta-p.* median estimate is (59|60|61)\.\d in 'fast'", evidence)
