import re
import runpy
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from pennylab.analysis import fit
from pennylab.experiment import Network
from tests.support.networks import COLLIDER
from tests.support.synthetic_data import as_table, make_answers


def build_tables(network, participant_count):
    network = Network.parse(network)
    return [
        as_table(network, task, make_answers(network, task, participant_count, 1)) for task in ("ratings", "pennies")
    ]


@pytest.mark.slow
def test_figures_show_the_data_at_hand_and_the_report_stands_alone(tmp_path):
    ratings, pennies = build_tables(COLLIDER, 12)
    participants = pd.DataFrame(
        {"participant": range(12), "status": "completed", "exclusion": ["<i>cheat"] + [""] * 11}
    )
    plan = {
        "version": "v1",
        "current": True,
        "primary_test": "sampler",
        "primary_task": "pennies",
        "plan_changed": True,
    }
    source = {"ratings": ratings, "pennies": pennies, "participants": participants, "versions": pd.DataFrame([plan])}
    fit(source, COLLIDER, twins=3, seed=7).write(tmp_path)
    ratings, pennies = ratings.query("participant > 0"), pennies.query("participant > 0")
    mirrored = ratings[ratings["query"].isin(["YA|YB=1", "YB|YA=1"])]
    assert pd.read_csv(tmp_path / "figures/figure3_judgments.csv")["mean"][0] == approx(
        mirrored["rating"].mean(), abs=1e-3
    )
    sheet = pd.read_csv(tmp_path / "figures/figure5_pennies.csv")
    assert sheet["mean"][7] == approx(pennies.query("YA + YB + X == 3")["pennies"].sum() / 11, abs=1e-3)
    assert sheet["sampler"].sum() == approx(50, abs=1e-3)
    assert pd.read_csv(tmp_path / "figures/figure6_phi.csv")["normative"][1] == approx(0, abs=1e-9)
    html = (tmp_path / "report.html").read_text("utf-8")
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}
    assert "Simulated" not in html and "<script" not in html and "<i>" not in html
    top = [
        "plan was changed",
        "11 people, without 1 excluded",
        "Primary test, on pennies",
        "violate the Markov",
        "<img",
    ]
    assert sorted(top, key=html.index) == top
    assert "with the excluded people" in html and "That shortfall depends on the model" in html
    methods = (tmp_path / "tables/methods.txt").read_text("utf-8")
    assert all(words in methods for words in ("cheat: 1", "3 simulated normative twins", "random seed 7", "[2, 64]"))
    assert Counter(file.suffix for file in tmp_path.glob("figures/*")) == dict.fromkeys(
        [".csv", ".pdf", ".png", ".svg"], 14
    )
    each = pd.read_csv(tmp_path / "tables/fitted_answers.csv").query("task == 'ratings'")
    losses = pd.read_csv(tmp_path / "fits.csv").query("task == 'ratings' and model == 'sampler'")["loss"]
    assert ((each["answer"] - each["sampler"]) ** 2).sum() == approx(losses.sum())
    assert r"Model & QAIC & QAICc & QBIC" in (tmp_path / "tables/report.tex").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("network", "task", "participant_count"), [(COLLIDER, 0, 1), ("A->B", 1, 3), ("A-|C, B->C, C&D->E", 0, 3)]
)
def test_a_report_shows_no_nan(tmp_path, network, task, participant_count):
    fit(
        build_tables(network.replace("-|", "->").replace("&D", ", D"), participant_count)[task], network, twins=3
    ).write(tmp_path)
    text = re.sub(r'src="[^"]*"', "", (tmp_path / "report.html").read_text("utf-8"))
    assert not re.search(r"\b(nan|inf)\b", text)
    assert ("Markov condition? <strong>These data cannot test it" in text) == (
        participant_count == 1 or network == "A->B"
    )


@pytest.mark.slow
def test_users_text_stays_text_and_no_report_outlives_its_fits(cli):
    cases = {"<b>$x^$": "none: 3; YA YB: 3; YA: 1", "=cmd()": "none: 1; YA: 3; YB: 3"}
    table = pd.DataFrame({"participant": "=1+1", "sample": cases.keys(), "cases": cases.values(), "rating": [60, 30]})
    table.to_csv("l.csv")
    cli("fit", "l.csv", "--network", COLLIDER, "--out", "out", "--models", "normative", "--simulated")
    html = Path("out/report.html").read_text("utf-8")
    assert "<b>" not in html and "&lt;b&gt;" in html and "Simulated data" in html
    assert pd.read_csv("out/fits.csv")["participant"][0] == "'=1+1"
    assert "'=cmd()" in Path("out/figures/figure4_likelihood.csv").read_text()
    Path("out/figures/effects_of_mine.png").touch()
    cli("fit", "l.csv", "--network", COLLIDER, "--out", "out", "--models", "normative", "--no-report")
    assert sorted(file.name for file in Path("out").rglob("*.*")) == ["effects_of_mine.png", "fits.csv", "phi.csv"]


@pytest.mark.slow
def test_the_example_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = runpy.run_path(str(Path(__file__).parents[2] / "docs/example.py"))
    assert made["results"].answers["answer"][[0, 2]].tolist() == ["Yes.", "Yes."]
    calm_less_hurried = made["results"].differences.iloc[0]
    assert calm_less_hurried["difference"] < 0 and calm_less_hurried["p"] < 0.05
    assert made["plan"].power.query("true_model == 'sampler' and test == 'markov'")["power"].tolist()[-1] > 0.8
    assert all(pd.read_csv(file)["simulated"].all() for file in Path("example-results").rglob("*.csv"))
    assert all("Simulated data" in file.read_text("utf-8") for file in Path("example-results").rglob("*.svg"))
