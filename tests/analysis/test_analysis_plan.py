import pandas as pd
import pytest
from scipy import stats

from pennylab.analysis import fit
from pennylab.analysis.models import find_models
from pennylab.analysis.models.response_models import RESPONSE_MODELS
from pennylab.experiment import InputError, load_study, new_study
from pennylab.experiment.policies.analysis_plan import MODEL_NAMES, PARAMETER_LIMITS, PARAMETER_OWNERS, AnalysisPlan
from pennylab.workflows import fit_study, simulate
from tests.support.bots import simulate_bots
from tests.support.networks import COLLIDER


def attach_plan(ratings, **plan):
    columns = AnalysisPlan(**plan).to_version_columns({"ratings"})
    return {"ratings": ratings, "versions": pd.DataFrame([{"version": "v", "current": True, **columns}])}


def write_plan(directory, text):
    with (directory / "study.yaml").open("a", encoding="utf-8") as file:
        file.write(f"\nanalysis: {text}\n")


@pytest.mark.slow
def test_a_plan_reaches_the_fit_and_leaves_the_design_hash_alone(tmp_path):
    new_study(directory := tmp_path / "study")
    design = load_study(directory).design
    write_plan(directory, "{alpha: 0.01, smallest_effect: 5, response_model: none, fix: {base_rate: 0.5}, by: domain}")
    simulate(directory, 4)
    results = fit_study(directory, simulated=True)
    settings = results.study.settings
    assert load_study(directory).design == design and not results.study.departures
    assert (settings.alpha, settings.smallest_effect, settings.by) == (0.01, 5, ("domain",))
    ratings = results.fits.query("task == 'ratings'")
    assert set(ratings["base_rate"]) == {0.5} and set(ratings["scale"]) == {100}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{alpha: 5}", "alpha"),
        ("{fix: {strenght: 0.5}}", "Did you mean 'strength'"),
        ("{fix: {strength: 50}}", "from 0 to 1, got 50"),
        ("{fix: {chain_length: 4}, vary: {chain_length: domain}}", "cannot also vary"),
        ("{fix: {agreement: 1}}", "None of the plan's models"),
        ("{fix: {scale: 100}, response_model: none}", "None of the plan's models"),
        ("{primary_test: vary, primary_task: ratings}", "exactly one entry"),
        ("{prior: {chain_length: '4:30'}}", "hierarchical: true"),
    ],
)
def test_an_invalid_plan_is_refused(tmp_path, text, message):
    new_study(directory := tmp_path / "study")
    write_plan(directory, text)
    with pytest.raises(InputError, match=message):
        load_study(directory)


def test_the_plan_knows_the_parameters_of_every_built_in_model():
    for owner in (*find_models(MODEL_NAMES), *RESPONSE_MODELS.values()):
        for parameter in owner.parameters:
            assert owner.name in PARAMETER_OWNERS[parameter.name]
            low, high = PARAMETER_LIMITS[parameter.name]
            assert low <= parameter.low and parameter.high <= high


def test_the_plans_alpha_decides_and_each_departure_is_named():
    ratings = simulate_bots("ratings", "sampler", 8, chain_length=4)
    p = fit(ratings, COLLIDER, models="normative").markov_tests["p"][0]
    source = attach_plan(ratings, alpha=p / 2, models=["normative"], fix={"scale": 100})
    planned = fit(source, COLLIDER)
    assert planned.answers["answer"][0] == "No clear evidence." and len(planned.describe()) == 1
    departed = fit(source, COLLIDER, alpha=0.2, free=["scale"], average=True)
    assert departed.answers["answer"][0] == "Yes." and departed.fits["scale"].nunique() > 1
    assert departed.describe()[-1] == (
        f"This analysis departs from the plan: alpha is 0.2 (planned: {p / 2:g}); fix is not set (planned: scale=100); "
        "free is scale (planned: not set); average is on (planned: off)."
    )


def test_a_changed_plan_names_the_changed_setting():
    versions = {"version": ["a", "b"], "current": [False, True], "participants": [2, 1], "plan_changed": [False, True]}
    source = {
        "ratings": simulate_bots("ratings", "sampler", 3),
        "versions": pd.DataFrame(versions | {"alpha": [0.01, 0.1]}),
    }
    assert fit(source, COLLIDER).describe()[-1].endswith("participant began: alpha is now 0.1 (it was 0.01).")


def test_several_networks_get_one_primary_test():
    networks = [COLLIDER, "X->YA, X->YB"]
    first, second = (simulate_bots("ratings", "sampler", 6, network=each).assign(network=each) for each in networks)
    ratings = pd.concat([first, second.assign(participant=second["participant"] + 4)])
    results = fit(attach_plan(ratings, primary_test="markov", models=["normative"]))
    is_primary = results.answers["question"].str.startswith("Primary")
    assert is_primary[0] and is_primary.sum() == 1 and results.describe()[0] == "Fitted 10 participants."
    values = results.measures.query("effect == 'markov'").groupby("participant")["value"].mean()
    assert f"t(9) = {stats.ttest_1samp(values, 0).statistic:.2f}" in results.answers["evidence"][0]


@pytest.mark.parametrize("arguments", [{"alpha": 0}, {"alpha": 5}, {"smallest_effect": -1}, {"response_model": "x"}])
def test_an_invalid_setting_is_refused(arguments):
    with pytest.raises(InputError, match=next(iter(arguments)).replace("response_", "response ")):
        fit(simulate_bots("ratings", "normative", 1), COLLIDER, **arguments)


@pytest.mark.slow
def test_a_varied_parameter_can_be_the_primary_test():
    ratings = pd.concat(
        simulate_bots("ratings", "sampler", 10, seed=seed, chain_length=length, rating_noise=4).assign(pace=pace)
        for seed, (pace, length) in enumerate([("fast", 3), ("slow", 30)])
    )
    source = attach_plan(ratings, primary_test="vary", vary={"chain_length": "pace"}, models=["sampler"])
    answers = fit(source, COLLIDER).answers
    assert answers["question"][0].startswith("Primary test") and answers["answer"][0].startswith("Yes")
    assert (
        answers["question"].str.contains("pace").sum() - answers["question"].str.contains("answers differ").sum() == 1
    )
    assert fit(source, COLLIDER, vary={}).answers["answer"][0] == "These data cannot test it."
