"""Hierarchical fits through `fit` and the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray
from distributed import LocalCluster
from pandas.testing import assert_frame_equal
from pytest import approx

from pennylab.analysis import Model, Parameter, fit
from pennylab.analysis.data import load_data
from pennylab.analysis.fitting.model_fit import FitOptions
from pennylab.analysis.hierarchical import posterior, warmup
from pennylab.analysis.hierarchical.runner import sample_posteriors
from pennylab.analysis.report.sections.hierarchical_findings import NOT_CONVERGED, build_study_findings
from pennylab.analysis.simulation.population import Population
from pennylab.analysis.tasks.registry import READERS
from pennylab.experiment import InputError
from pennylab.workflows import fit_study, simulate
from tests.support.hierarchical import NETWORK, QUERIES, WIDE_BOUNDS, GaussianRatings, build_population_model

pytestmark = pytest.mark.slow
TRUTH = {"base_rate": 0.5, "strength": 0.6, "background": 0.2}
QUICK = {"hierarchical": True, "max_iterations": 500}


@pytest.fixture
def short_runs(monkeypatch):
    """Shortens the warm-up and relaxes the criteria, for tests that need only rough estimates."""
    monkeypatch.setattr(warmup, "WINDOW_LENGTHS", (60, 120, 240, 60))
    monkeypatch.setattr(posterior, "MAX_RHAT", 1.3)
    monkeypatch.setattr(posterior, "MIN_ESS", 10)


def simulate_ratings(count, parameters, levels=(), model="sampler", first=0, spread=0.2):
    trials = pd.DataFrame({"participant": range(count)}).merge(pd.Series(QUERIES, name="stimulus"), how="cross")
    if levels:
        trials = trials.merge(pd.Series(levels, name="pace"), how="cross")
    population = Population(model, TRUTH | {"rating_noise": 5} | parameters, spread=spread)
    answers = population.simulate_answers(NETWORK, {"ratings": trials}, count, np.random.default_rng(first))[0][
        "ratings"
    ]
    return answers.assign(participant=answers["participant"] + first)


def simulate_both_tasks(rating_lengths, penny_lengths):
    """Each person has their own chain length in each task."""
    ratings, sheets = [], []
    for person, (rating_length, penny_length) in enumerate(zip(rating_lengths, penny_lengths, strict=True)):
        ratings.append(simulate_ratings(1, {"chain_length": rating_length}, first=person, spread=0))
        population = Population("sampler", TRUTH | {"chain_length": penny_length}, pennies="round")
        trials = {"pennies": pd.DataFrame({"participant": [0], "stimulus": [100]})}
        sheet = population.simulate_answers(NETWORK, trials, 1, np.random.default_rng(person))[0]["pennies"]
        states = [",".join(map("{}={}".format, NETWORK.variables, NETWORK.states[state])) for state in sheet["state"]]
        sheets.append(sheet.assign(participant=person, state=states))
    return [pd.concat(ratings), pd.concat(sheets)]


def get_answers(results):
    return {finding.question: finding.answer for finding in build_study_findings(results.study)}


def test_the_real_ratings_give_the_posterior_that_numpyro_gives(shared):
    columns = {"participant": "s", "query": "type", "rating": "y"}
    answers = (
        load_data(shared / "data/rw17_collider_ce.csv", READERS, NETWORK, columns=columns).datasets[0].tables["ratings"]
    )
    model = build_population_model("ratings", answers, GaussianRatings, bounds=WIDE_BOUNDS)
    mean, sd = sample_posteriors([model], FitOptions([]), 4000)[0].population.reshape(2, -1, 6)
    assert (abs(mean.mean(axis=0) - [0.28, 0.6, -1.12, -3.14, -0.09, 2.69]) < 0.3 * mean.std(axis=0)).all()
    assert (abs(sd.mean(axis=0) - [0.63, 0.58, 1.18, 2.1, 0.5, 0.31]) < 0.3 * sd.std(axis=0)).all()
    assert mean.std(axis=0) == approx([0.14, 0.31, 0.29, 0.55, 0.17, 0.05], rel=0.2)


def test_the_command_writes_estimates_verdicts_figures_and_draws(cli, short_runs):
    simulate_ratings(16, {"chain_length": 5}).to_csv("ratings.csv", index=False)
    arguments = ["fit", "ratings.csv", "--network", NETWORK, "--simulated", "--out", "out"]
    output = cli(*arguments, "--hierarchical", "--prior", "chain_length=3:40", "--save-draws", "--twins", 2).out
    assert "Which model best predicts a new person's ratings? The model sampler." in output
    header = "task,model,parameter,condition,median,low,high,sd,rhat,ess,"
    assert Path("out/population.csv").read_text("utf-8").startswith(header)
    population = pd.read_csv("out/population.csv").set_index(["model", "parameter"]).loc["sampler"]
    assert 3.5 < population.loc["chain_length", "low"] < 5 < population.loc["chain_length", "high"] < 7
    assert population["simulated"].all()
    assert len(pd.read_csv("out/individuals.csv").query("parameter == 'chain_length'")) == 16
    priors = pd.read_csv("out/tables/hierarchical_priors.csv").set_index("parameter")
    assert priors.loc["chain_length", ["prior_low", "prior_high"]].tolist() == approx([3, 40])
    assert pd.read_csv("out/tables/hierarchical_comparison.csv")["share_low"][0] > 0.7
    markov = pd.read_csv("out/figures/hierarchical_checks_ratings.csv").query("label == 'Markov violation'")
    assert (markov["observed"] > markov["high"]).tolist() == [True, False]  # normative, sampler
    assert Path("out/figures/hierarchical_traces.png").exists()
    assert "leave-one-person-out" in Path("out/tables/methods.txt").read_text("utf-8")
    with xarray.open_datatree("out/draws.nc") as tree:
        draws = tree["ratings/sampler"].posterior
        median = float(draws["population_median"].sel(parameter="chain_length").median())
        assert median == approx(population.loc["chain_length", "median"], rel=1e-4) and draws.attrs["simulated"]
    cli(*arguments, "--no-report", "--models", "normative")
    assert sorted(path.name for path in Path("out").rglob("*.*")) == ["fits.csv", "phi.csv"]


@pytest.mark.parametrize("is_within", [True, False])
def test_bots_that_differ_by_condition_are_recovered(short_runs, is_within):
    lengths = {"chain_length[pace=fast]": 4, "chain_length[pace=slow]": 12}
    if is_within:
        answers = simulate_ratings(12, lengths, ["fast", "slow"])
    else:
        answers = pd.concat(
            [simulate_ratings(12, lengths, ["fast"]), simulate_ratings(12, lengths, ["slow"], first=12)]
        )
    vary = {"chain_length": "pace", "strength": "pace"}
    results = fit(
        answers, NETWORK, models="sampler", vary=vary, response_model="none", **QUICK | {"max_iterations": 2000}
    )
    rows = results.hierarchical.population.query("parameter == 'chain_length'")
    assert rows["condition"].tolist() == ["fast", "slow"]
    assert rows["median"].tolist() == approx([4, 12], rel=0.2)
    effects = results.hierarchical.effects.set_index("parameter")
    assert 4 < effects.loc["chain_length", "low"] < 8 < effects.loc["chain_length", "high"]
    assert effects.loc["strength", "low"] < 0 < effects.loc["strength", "high"]
    assert list(get_answers(results).values())[1:] == ["No clear evidence.", "Yes, it is higher in slow."]


@pytest.mark.parametrize(("step", "expected"), [(1, "Yes"), (-1, "No, ")])
def test_a_joint_fit_tells_whether_one_chain_length_serves_both_tasks(short_runs, step, expected):
    lengths = np.geomspace(2.5, 30, 14)
    tables = simulate_both_tasks(lengths, lengths[::step])
    results = fit(tables, NETWORK, models="sampler", fix=TRUTH, response_model="none", **QUICK)
    answer = get_answers(results)["Does one chain length explain the same person's ratings and pennies, by sampler?"]
    assert answer.startswith(expected), results.hierarchical.joint.iloc[0]
    assert results.hierarchical.population.query("task == 'pennies' and parameter == 'dispersion'")["high"].item() < 0.3


class Blend(Model):
    name = "blend"
    parameters = (Parameter("weight", 0, 1),)

    def joint(self, world, weight):
        return (1 - weight) * world.normative + weight * world.get_start_distribution(np.full(len(weight), 0.5))


def test_a_custom_model_has_the_same_draws_on_any_workers_and_in_any_row_order(short_runs):
    answers = simulate_ratings(6, {"prototype_weight": 0.3}, model="prototype-mixture")
    options = {"models": [Blend, "normative"], "fix": TRUTH, "response_model": "none", **QUICK}
    expected = fit(answers, NETWORK, workers=1, **options).hierarchical
    assert expected.population["median"][0] == approx(0.3, abs=0.08)
    shuffled = fit(answers.sample(frac=1, random_state=0), NETWORK, workers=3, **options).hierarchical
    assert_frame_equal(shuffled.individuals, expected.individuals, check_exact=True)
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, processes=False, **private) as cluster:
        remote = fit(answers, NETWORK, scheduler=cluster.scheduler_address, **options).hierarchical
        assert_frame_equal(remote.population, expected.population, check_exact=True)
        assert_frame_equal(remote.comparison, expected.comparison, check_exact=True)
    assert not fit(answers, NETWORK, seed=1, **options).hierarchical.population.equals(expected.population)


def test_a_fit_that_has_not_converged_gives_no_verdict(short_runs, monkeypatch):
    monkeypatch.setattr(posterior, "MIN_ESS", 400)
    flat = pd.DataFrame({"participant": 99, "query": QUERIES, "rating": 70})
    results = fit(pd.concat([simulate_ratings(4, {"chain_length": 4}), flat]), NETWORK, **QUICK)
    assert set(get_answers(results).values()) == {NOT_CONVERGED}
    assert not results.hierarchical.population["converged"].any() and results.hierarchical.comparison.empty
    assert "1 participant flagged flat" in results.notes[0] and "has not converged" in results.notes[1]


def test_instructed_numbers_are_held_in_a_fit_across_networks(short_runs):
    answers = pd.concat(
        simulate_ratings(5, {"chain_length": 4}).assign(network=network, item=network, instructed="base_rate=0.5")
        for network in (str(NETWORK), f"{NETWORK}, CA->CB")
    )
    results = fit(answers, models="sampler", instructed=True, **QUICK).hierarchical
    assert set(results.population["network"]) == {"all"} and "base_rate" not in set(results.population["parameter"])
    assert len(results.individuals) == 5 * len(results.population)
    assert set(results.checks["label"].str[:2]) == {"1:", "2:"}


def test_rated_samples_and_choices_are_fitted(cli, short_runs):
    cli("new", "study", "--template", "learning")
    simulate("study", 24, "sampler", {"chain_length": 3, "choice_temperature": 2, "rating_noise": 6})
    fitted = fit_study("study", simulated=True, models="sampler", **QUICK)
    results = fitted.hierarchical
    rows = results.population.query("task == 'likelihood'").set_index("parameter")
    assert rows.loc["rating_noise", "median"] == approx(6, rel=0.5) and rows.loc["chain_length", "high"] < 8
    # At the point estimates, the likelihood of the choices is the one that the point fit maximized.
    table = fitted.fits.query("task == 'choices'")
    (component,) = results.groups[0].posteriors["choices", "sampler"].model.components
    values = {name: table[name].to_numpy() for name in ("chain_length", "choice_temperature")}
    assert -component.observation.compute_log_likelihood(values) == approx(table["loss"].to_numpy(), abs=1e-6)
    means = results.checks.query("check == 'mean'")
    assert {"likelihood", "choices"} <= set(means["task"]) and means["p"].between(0.005, 0.995).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": {"chain_length": "normal(0,1)"}}, "Write LOW:HIGH"),
        ({"prior": {"chain_length": "30:4"}}, "Write LOW:HIGH"),
        ({"prior": {"chain_length": "4:30:0"}}, "spread in the prior of chain_length"),
        ({"prior": {"chain_length": "4:100"}}, "between its bounds, 2 and 64"),
        ({"prior": {"chain_lenght": "4:30"}}, "No hierarchical fit samples 'chain_lenght'.*chain_length"),
        ({"prior": {"chain_length": "4:30"}, "hierarchical": False}, "Add --hierarchical"),
        ({"max_iterations": 10}, "max_iterations must be"),
    ],
)
def test_invalid_options_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        fit(simulate_ratings(2, {}), NETWORK, **{"hierarchical": True} | options)
