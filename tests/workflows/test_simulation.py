import shutil
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from pennylab.analysis import predict
from pennylab.experiment.study.scaffold import TEMPLATES
from pennylab.workflows import fit_study, load_tables, simulate
from tests.support.networks import COLLIDER, FIGURE_2
from tests.support.studies import edit_study, make_study

# The paper's figures, for each template that can test the Markov condition.
FIGURES = {"pennies": [2, 5, 6], "inference": [2, 3], "learning": [2, 4], "time-pressure": [2, 3]}
FIGURES |= {name: [2, 3, 5, 6] for name in ("default", "chain", "common-cause")}


@pytest.mark.slow
@pytest.mark.parametrize("template", [name for name in TEMPLATES if name != "neglect"])  # see test_neglect.py
def test_each_template_runs_through_simulate_and_fit(cli, template):
    cli("new", "s", "--template", template)
    cli("check", "s")
    cli("simulate", "s", "-n", 12, "--set", "chain_length=2.5,rating_noise=5")
    assert "12 simulated participants" in cli("fit", "s", "--simulated", "--out", "out").out
    drawn = sorted(int(file.name[6]) for file in Path("out/figures").glob("figure*.png"))
    report = Path("out/report.html").read_text("utf-8")
    assert "Simulated data." in report
    if template in FIGURES:
        assert drawn == FIGURES[template]
        assert "Markov condition? <strong>Yes.</strong>" in report
    assert all("Simulated data" in file.read_text() for file in Path("out/figures").glob("*.svg"))
    cli("export", "s", "--simulated", "--out", "export", "--no-workbook")
    cli("fit", "export", "--out", "again", "--no-report")
    assert Path("again/fits.csv").read_text() == Path("out/fits.csv").read_text()
    assert all(pd.read_csv(file)["simulated"].all() for file in Path("export/data").iterdir())


@pytest.mark.slow
def test_bots_answer_from_their_model_by_role(study):
    simulate(
        study, 4, "normative", FIGURE_2 | {"rating_noise": 0, "scale": 150, "strength[YA->X]": 0.9}, pennies="round"
    )
    tables, values = load_tables(study, simulated=True), FIGURE_2 | {"strength[YA->X]": 0.9}
    ratings = tables["ratings"].merge(predict(COLLIDER, "normative", values, tables["ratings"]["query"]))
    assert ratings["rating"].tolist() == approx((150 * ratings["probability"]).clip(upper=100).tolist(), abs=0.51)
    pennies = tables["pennies"].merge(predict(COLLIDER, "normative", values))
    assert pennies["pennies"].tolist() == approx((50 * pennies["probability"]).tolist(), abs=1)


def test_a_seed_gives_the_same_answers_over_http_and_a_second_run_adds_new_people(study, tmp_path, start_server, cli):
    study_copy = shutil.copytree(study, tmp_path / "study_copy")
    simulate(study, 3, seed=4)
    cli(
        "simulate",
        study_copy,
        "-n",
        3,
        "--seed",
        4,
        "--url",
        start_server("serve", study_copy, "--simulated", "--no-fitting").url,
    )
    first = load_tables(study, simulated=True)["ratings"]
    assert first.equals(load_tables(study_copy, simulated=True)["ratings"])
    assert first.groupby("participant")["query"].agg(tuple).nunique() == 3
    assert simulate(study, 3, seed=4) == 6
    by_query = load_tables(study, simulated=True)["ratings"].sort_values("query")
    assert by_query.groupby("participant")["rating"].agg(tuple).nunique() == 6
    assert simulate(study, 2, replace=True) == 2


def test_simulate_errors_name_their_cause(study, start_server, cli):
    server = start_server("serve", study)
    cli("simulate", study, "--set", "noise=5", fails="rating_noise")
    cli("simulate", study, "--url", server.url, fails="refuses bots")
    server.stop()
    cli("simulate", study, "--url", server.url, fails="Cannot reach")


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "low", "high"), [("round", 0, 0.1), ("jitter", 0.1, 0.5), ("draw", 0.8, 1.4)])
def test_dispersion_corrects_the_comparison_of_penny_fits(tmp_path, rule, low, high):
    folder = make_study(tmp_path, "pennies")
    simulate(folder, 40, parameters={"chain_length": 10.1, "penny_noise": 0.2}, pennies=rule)
    fits = fit_study(folder, simulated=True).fits
    assert low < fits["dispersion"][0] < high
    means = fits.groupby("model")[["aic", "qaic"]].mean()
    if rule != "draw":
        assert means["qaic"].idxmin() == "sampler"
    if rule == "round":
        assert means["aic"].idxmin() == "normative"


@pytest.mark.slow
def test_the_bayesian_sampler_is_recovered_from_repeated_ratings(tmp_path, cli):
    queries = "repeats: 20\n    queries: [X|YA=1, X|YA=0, YA|X=1, YA|YB=1, YA|YB=0]"
    folder = make_study(tmp_path / "s", "inference", {"repeats: 1": queries})
    truth = FIGURE_2 | {"chain_length": 6, "beta": 1, "noise": 4}
    simulate(folder, 2, "bayesian-sampler", truth)
    options = {"simulated": True, "models": ["bayesian-sampler", "normative"], "bounds": {"chain_length": (2, 16)}}
    results = fit_study(folder, **options)
    results.write(tmp_path / "out")
    fits, normative = results.fits[:2], results.fits[2:]
    # Chain length trades off against beta, so it is the interval that must hold the truth.
    assert (fits["chain_length_low"] <= 6).all() and (fits["chain_length_high"] >= 6).all()
    assert fits["noise"].mean() == approx(4, rel=0.3)
    alone = fit_study(folder, **options, fix={name: value for name, value in truth.items() if name != "chain_length"})
    assert alone.fits["chain_length"][:2].tolist() == approx([6, 6], rel=0.25)
    assert (fits["loss"] <= fit_study(folder, simulated=True, models="bayesian-sampler", fix=truth).fits["loss"]).all()
    assert fits["aic"].max() < normative["aic"].min()
    cli("new", "p")
    cli("simulate", "p", "--model", "bayesian-sampler", fails="can only give ratings")


@pytest.mark.slow
def test_repeats_blocks_and_penny_count_are_settings(study):
    edit_study(
        study,
        {"count: 50": "count: 30\n    repeats: 2", "kind: ratings": "kind: ratings\n    repeats: 2\n    blocks: 4"},
    )
    simulate(study, 1)
    tables = load_tables(study, simulated=True)
    assert tables["pennies"].groupby("trial")["pennies"].sum().tolist() == [30, 30]
    assert tables["ratings"].groupby("block").size().tolist() == [10] * 4
    assert tables["ratings"]["query"][:20].nunique() == 20
    assert fit_study(study, simulated=True, models="normative").fits["n"].tolist() == [40, 60]


@pytest.mark.slow
def test_chains_of_4_and_16_are_told_apart_from_new_to_the_report(cli, tmp_path):
    cli("new", "study", "--template", "time-pressure")
    cli("simulate", "study", "--set", "chain_length[pace=quick]=4", fails="no level 'quick'")
    cli("simulate", "study", "-n", 20, "--set", "chain_length[pace=fast]=4,chain_length[pace=slow]=16")
    output = " ".join(cli("fit", "study", "--simulated", "--models", "sampler", "--out", "results").out.split())
    assert "Yes, it is shorter in 'fast' than in 'slow'" in output
    assert "missed deadlines in the condition 'fast'" in output
    fits = pd.read_csv(tmp_path / "results/fits.csv")
    assert fits["chain_length[pace=fast]"].median() < 6 < 9 < fits["chain_length[pace=slow]"].median()


@pytest.mark.slow
def test_bots_use_the_instructed_numbers_and_the_report_gives_the_true_answers(tmp_path):
    study = make_study(tmp_path / "study", "confounding")
    simulate(study, 8, "normative", {"rating_noise": 0})
    results = fit_study(study, simulated=True, models="normative")
    answers = results.instructed_answers
    assert sorted(answers["normative"]) == pytest.approx([30, 30, 42.6, 63.69767])
    assert answers["mean"].tolist() == answers["normative"].round().tolist()
    results.write(tmp_path / "results")
    assert "63.7" in (tmp_path / "results/report.html").read_text("utf-8")
