from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy import stats

from pennylab import workflows
from pennylab.analysis import Design, fit, power, predict
from pennylab.analysis.data.conditions import get_factor_column
from pennylab.analysis.fitting.model_fit import FitOptions
from pennylab.analysis.inference.effect_tests import run_effect_test
from pennylab.analysis.power_analysis import Trial, TrialSet
from pennylab.analysis.power_analysis.aggregation import SimulatedStudies
from pennylab.analysis.power_analysis.batch import Batch, Cohort, simulate_studies
from pennylab.analysis.simulation import Population
from pennylab.analysis.statistics.verdict import run_verdict_test
from pennylab.analysis.tasks.registry import TASKS
from pennylab.experiment import InputError
from tests.support.networks import COLLIDER, FIGURE_2
from tests.support.studies import append_settings, make_study

PENNIES = Design.of(COLLIDER, queries=[])
PILOT = pd.DataFrame([{"task": "pennies", "model": "sampler", **FIGURE_2, "chain_length": 3, "dispersion": 0.1}])


@pytest.mark.slow
def test_the_power_of_the_markov_test_is_that_of_a_noncentral_t():
    truth, queries = FIGURE_2 | {"chain_length": 10}, ["YA|YB=1", "YA|YB=0"]
    settings = truth | {"rating_noise": 12}
    found = power(Design.of(COLLIDER, queries, []), [8, 12], studies=150, parameters=settings, spread=0).power
    d = -100 * np.diff(predict(COLLIDER, "sampler", truth, queries)["probability"]).item() / (12 * 2**0.5)
    rates = found.query("true_model == 'sampler'").pivot(index="n", columns="test", values="power")
    assert rates["sampler over normative"].tolist() == rates["markov"].tolist()  # here, they test the same contrast
    for row in found.query("test == 'markov'").itertuples():
        effect, critical = d * row.n**0.5 * (row.true_model == "sampler"), stats.t.ppf(0.975, row.n - 1)
        assert row.low < 1 - np.diff(stats.nct.cdf([-critical, critical], row.n - 1, effect)).item() < row.high


@pytest.mark.slow
def test_the_command_simulates_the_studys_own_design(cli):
    make_study("s", "pennies", {"count: 50": "count: 200\n    repeats: 2"})
    options = ["-n", "3,10", "--studies", 10, "--pennies", "draw", "--set", "chain_length=4"]
    assert "sampler over normative" in cli("power", "s", *options, "--out", "out").out
    rates = pd.read_csv("out/power.csv").query("test == 'sampler over normative'").set_index(["true_model", "n"])
    assert rates["power"]["sampler", 10] == 1 and rates["power"]["normative", 10] < 0.5
    # 50 drawn pennies would leave three times this error.
    assert pd.read_csv("out/recovery.csv", index_col="parameter")["rmse"]["base_rate"] < 0.06
    confusion = pd.read_csv("out/confusion.csv").query("criterion == 'aic'")
    matrix = confusion.pivot(index="true_model", columns="best_model", values="share")
    assert matrix.sum(axis=1).tolist() == approx([1] * 3) and (matrix.idxmax(axis=1) == matrix.index).all()
    page = Path("out/power.html").read_text("utf-8")
    assert "2 penny sheets" in page and "Simulated data" in page and Path("out/figures/power.pdf").exists()


@pytest.mark.slow
def test_a_step_that_only_some_cells_see_is_answered_by_that_share_of_people(tmp_path):
    study = make_study(tmp_path, edits={"kind: ratings": "kind: ratings\n    only: {domain: economics}"})
    fit_counts = workflows.power(study, 6, studies=2).recovery.groupby("task")["n"].max()
    assert fit_counts.to_dict() == {"pennies": 12, "ratings": 4}


@pytest.mark.slow
def test_people_are_drawn_from_a_pilot_whatever_the_workers():
    first, again = (power(PENNIES, 5, studies=4, pilot=PILOT, workers=workers) for workers in (1, 3))
    for name in ("power", "recovered", "confusion"):
        assert_frame_equal(getattr(first, name), getattr(again, name), check_exact=True)
    assert first.recovery["true_mean"].tolist() == approx([*FIGURE_2.values(), 1 / 3])
    assert first.recovery["rmse"][0] < 0.08
    overruled = power(PENNIES, 5, studies=1, pilot=PILOT, parameters={"chain_length": 20}, spread=0)
    assert overruled.recovery["true_mean"][3] == approx(1 / 20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 1}, "size must be a whole number from 2"),
        ({"n": 5000, "studies": 5000}, "number of studies"),
        ({"spread": -1}, "spread must lie between"),
        ({"parameters": {"chain_lenght": 3}}, "Did you mean 'chain_length'"),
        ({"parameters": {"strength": 3}}, "strength must lie between"),
        ({"model": "neglect"}, "can only give ratings"),
        ({"pilot": "nowhere.csv"}, "Cannot read nowhere.csv"),
        ({"pilot": PILOT.drop(columns="task")}, "no column 'task'"),
        ({"pilot": PILOT.assign(model="normative")}, "no usable fit of sampler"),
        ({"pilot": PILOT.assign(strength="high")}, "row 1 of the fits, column 'strength'"),
    ],
)
def test_bad_settings_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        power(PENNIES, **options)


def test_a_study_with_nothing_to_simulate_is_refused(cli):
    cli("power", make_study("s", "learning"), fails="A power analysis needs ratings")
    cli("power", "s", "-n", "many", fails="whole numbers")


@pytest.mark.slow
def test_a_reversed_effect_gets_no_sample_size(tmp_path):
    design = Design.of(COLLIDER, ["YA|X=1,YB=0", "YA|X=1,YB=1"], [])
    result = power(design, [40, 120], studies=10, parameters={"chain_length": 4})
    rates = result.power.query("true_model == 'sampler' and n == 120").iloc[0]
    assert rates["d"] < -0.2 and rates["power"] == 0 and rates["opposite"] > 0.7
    result.write(tmp_path)
    page = (tmp_path / "power.html").read_text("utf-8")
    assert "the simulated effect is reversed" in page and f"d = {rates['d']:.2f}" in page


def test_bots_and_power_have_the_same_median_participant():
    result = power(PENNIES, 2, studies=1)
    assert str(result.populations[0]) == str(Population("sampler", {}))


PACE = "factors:\n  pace: {varies: %s, levels: [fast, slow]%s}"


def make_pace_study(study_directory, varies):
    return append_settings(
        make_study(study_directory, "inference"), PACE % (varies, ", repeat: [ratings]" if varies == "within" else "")
    )


@pytest.mark.slow
@pytest.mark.parametrize("varies", ["within", "between"])
def test_a_parameter_set_by_level_gets_the_power_of_its_contrast(cli, varies):
    make_pace_study("s", varies)
    options = ["-n", "29,30", "--studies", 4, "--spread", 0.1, "--set", "rating_noise=4", "--no-report"]
    cli("power", "s", *options, "--set", "chain_length[pace=fast]=3,chain_length[pace=slow]=32", "--out", "differ")
    cli("power", "s", *options, "--vary", "chain_length=pace", "--out", "equal")
    differ, equal = (
        pd.read_csv(f"{name}/power.csv").query("test == 'chain_length by pace' and n == 30")["power"].item()
        for name in ("differ", "equal")
    )
    assert differ == 1 and equal <= 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": {"chain_length[pace=fats]": 4}}, "Did you mean 'fast'"),
        ({"parameters": {"chain_length[speed=fast]": 4}}, "no factor 'speed'"),
        ({"vary": {"chain_length": "pase"}}, "Did you mean 'pace'"),
        ({"vary": {"chain_lenght": "pace"}}, "Did you mean 'chain_length'"),
        ({"alpha": 0.6}, "alpha must be"),
    ],
)
def test_an_unknown_factor_or_level_is_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        workflows.power(make_pace_study(tmp_path, "within"), **options)


def test_the_verdict_of_a_simulated_study_is_that_of_fit():
    design, size = Design.of("X->YA, X->YB", sheets=[]), 30
    population = Population("sampler", {"chain_length": 8}, spread=0.5)
    batch = Batch(Cohort([design], population), FitOptions([]), size, (1,))
    verdict = run_verdict_test(simulate_studies(batch)["", "ratings"].scores[0], TASKS["ratings"].score_test)
    trials = design.build_trial_tables(size)
    answers = population.simulate_answers(design.network, trials, size, np.random.default_rng((1,)))[0]["ratings"]
    assert fit(answers, design.network).sampler_tests["p"][0] == approx(verdict.p)


@pytest.mark.slow
def test_power_takes_the_plans_alpha_and_response_model(tmp_path):
    study = make_study(tmp_path, "inference")
    default = workflows.power(study, [11, 12], studies=6, parameters={"chain_length": 12})
    append_settings(study, "analysis: {alpha: 0.0001, response_model: log-odds}")
    planned = workflows.power(study, [11, 12], studies=6, parameters={"chain_length": 12, "response_slope": 1})
    rates = [
        each.power.query("test == 'sampler over normative' and n == 12")["power"].max() for each in (default, planned)
    ]
    assert planned.alpha == 0.0001 and rates[0] > 0.3 and rates[1] == 0
    assert "response_slope" in set(planned.recovery["parameter"])


@pytest.mark.slow
def test_several_networks_get_the_power_of_the_pooled_verdict(tmp_path):
    designs = [Design.of(network, sheets=[]) for network in (COLLIDER, "X->YA, X->YB")]
    result = power(designs, [8, 9], studies=20, parameters={"chain_length": 10})
    rates = result.power.query("true_model == 'sampler' and test == 'sampler over normative' and n == 9")
    assert rates["network"].tolist()[-1] == "" and rates["power"].iloc[-1] > rates["power"].iloc[:-1].mean()
    result.write(tmp_path)
    assert "All networks together" in (tmp_path / "power.html").read_text("utf-8")


@pytest.mark.slow
def test_a_rival_as_the_true_model_is_also_the_one_tested_in_normative_studies():
    rates = power(Design.of(COLLIDER, sheets=[]), [4], studies=2, model="beta-q").power
    assert set(rates.query("test == 'beta-q over normative'")["true_model"]) == {"beta-q", "normative"}


def test_bayesian_samplers_are_simulated_from_their_own_distribution():
    values, count = FIGURE_2 | {"chain_length": 3, "beta": 0, "noise": 0}, 2000
    design = Design.of(COLLIDER, ["YA|X=1"], [])
    answers, _ = Population("bayesian-sampler", values).simulate_answers(
        design.network, design.build_trial_tables(count), count, np.random.default_rng(0)
    )
    ratings = answers["ratings"]["rating"]
    assert set(ratings) <= {0, 33, 34, 50, 66, 67, 100}
    expected = 100 * predict(COLLIDER, "bayesian-sampler", values, "YA|X=1")["probability"][0]
    assert ratings.mean() == approx(expected, abs=4 * ratings.sem())


@pytest.mark.slow
def test_the_bayesian_sampler_is_fitted_only_for_recovery_by_default():
    result = power(Design.of(COLLIDER, sheets=[]), [3], studies=1, model="bayesian-sampler")
    assert set(result.power["true_model"]) == {"bayesian-sampler", "normative"}
    assert not result.power["test"].str.startswith("bayesian-sampler").any()
    assert {"beta", "noise", "1/chain_length"} <= set(result.recovery["parameter"])
    assert "bayesian-sampler" in set(result.confusion["best_model"])


def create_shared_designs():
    networks = (COLLIDER, "X->YA, X->YB")
    return [replace(Design.of(network, sheets=[]), shares_participants=True) for network in networks]


def test_the_pooled_markov_test_of_a_simulated_study_is_that_of_fit():
    size, cohort = 12, Cohort(create_shared_designs(), Population("sampler", {"chain_length": 8}, spread=0.5))
    outcome = simulate_studies(Batch(cohort, FitOptions([]), size, (1,)))["", "ratings"]
    datasets, truths = cohort.simulate_participants(size, np.random.default_rng((1,)))
    first, second = (by_task["ratings"].table for by_task in truths.values())
    assert_frame_equal(first, second)
    answers = pd.concat(data.tables["ratings"].assign(network=str(data.network)) for data in datasets)
    analyses = fit(answers, models="normative").study.analyses
    p = run_effect_test(analyses, TASKS["ratings"], TASKS["ratings"].get_effect("markov")).mean_p
    for alpha, expected in ((1.01 * p, 1), (0.99 * p, 0)):
        rows = SimulatedStudies(TASKS["ratings"], "sampler", 1, [size], alpha).compute_rejection_rates([outcome])
        assert next(row["power"] for row in rows if row["test"] == "markov") == expected


@pytest.mark.slow
def test_recovery_follows_the_plans_fix_and_each_levels_true_value(tmp_path):
    study = append_settings(make_pace_study(tmp_path, "within"), "analysis: {fix: {scale: 100}}")
    parameters = {"chain_length[pace=fast]": 4, "chain_length[pace=slow]": 16, "rating_noise": 1}
    result = workflows.power(study, [2, 3], studies=1, parameters=parameters, spread=0)
    recovery = result.recovery.set_index("parameter")
    lengths = recovery.loc[["1/chain_length[pace=fast]", "1/chain_length[pace=slow]"]]
    assert lengths["true_mean"].tolist() == approx([1 / 4, 1 / 16]) and (lengths["rmse"] < 0.02).all()
    assert not {"scale", "1/chain_length"} & set(recovery.index)
    assert not result.power.query("test == 'chain_length by pace'")["is_null"].any()


@pytest.mark.slow
def test_a_design_with_no_test_says_why_and_recovers_parameters_across_its_networks(cli):
    printed = cli("power", make_study("s", "many-items"), "-n", 2, "--studies", 1, "--out", "out").out
    assert "This design has no test" in printed and "has no test" in Path("out/power.html").read_text("utf-8")
    recovery = pd.read_csv("out/recovery.csv")
    assert {"strength[strong]", "strength[weak]"} <= set(recovery["parameter"]) and recovery["network"].isna().all()


def test_a_value_for_a_level_of_the_factor_network_reaches_its_participants():
    trial = Trial("YA|YB=1", ((get_factor_column("network"), "first"),))
    design = replace(PENNIES, forms=(TrialSet.from_mapping({"ratings": [trial]}),))
    population = Population("normative", {"base_rate[network=first]": 0.99, "rating_noise": 0})
    (data,), _ = Cohort([design], population).simulate_participants(1, np.random.default_rng(0))
    assert data.tables["ratings"]["rating"].item() == 99


@pytest.mark.slow
def test_a_small_study_has_each_level_of_a_factor_that_many_cells_share(tmp_path):
    factors = "factors:\n  pace: {levels: [fast, slow]}\n  room: {levels: [a, b, c, d, e]}"
    result = workflows.power(append_settings(make_study(tmp_path, "inference"), factors), [2], studies=1)
    trials = result.designs[0].build_trials("ratings", 4).drop_duplicates("participant")
    assert trials["pace"].value_counts().tolist() == [2, 2] and trials["room"].nunique() == 4
