from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from pytest import approx

from pennylab.analysis import fit, predict
from pennylab.analysis.report.sections.neglect import build_neglect_section
from pennylab.analysis.submodels import frame
from pennylab.experiment import Network, Query, load_study
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from pennylab.experiment.steps.quiz.questions import generate_questions
from pennylab.server import create_app
from tests.support.http_client import HttpParticipant
from tests.support.networks import COLLIDER, generate_networks, shared_parameters
from tests.support.studies import make_study

NETWORK, VALUES = "C->E, A->E", {"base_rate": 0.4, "strength": 0.6, "background": 0.1}
WEIGHTS = {"neglect_prediction": 0.7, "neglect_diagnosis": 0.3}
ANCHORS = ["E|C=0,A=0", "E|C=0,A=1", "E|C=1,A=0", "E|C=1,A=1", "C|E=1,A=0", "C|E=1,A=1"]
PAIRS = ["E|C=1", "E|C=1,A=?", "C|E=1", "C|E=1,A=?"]


def answers(network, model, values, queries):
    return predict(network, model, values, queries)["probability"].to_numpy()


def build_exact_ratings(participant, queries, network=NETWORK):
    rating = 100 * answers(network, "neglect", VALUES | WEIGHTS, queries)
    return pd.DataFrame({"participant": participant, "query": queries, "rating": rating})


@pytest.mark.parametrize(
    ("network", "query", "submodel", "weight"),
    [
        (NETWORK, "E|C=1", "C->E", 0.7),
        (NETWORK, "E=0|C=0", "C->E", 0.7),
        (NETWORK, "C|E=1", "C->E", 0.3),
        (NETWORK, "E|C=1,A=?", "C->E, A", 0),
        (NETWORK, "C|E=1,A=1", "C->E, A", 0),
        ("C->E, A->E, B->E", "E|C=1,A=?", "C->E, A->E", 0.7),
        ("C->M, M->E, A->M, B->E", "E|C=1", "C->M, M->E", 0.7),
        ("C->E, A-|E", "E|C=1", "C->E", 0),
        ("C->E, C&A->E", "E|C=1", "C->E", 0),
        ("C->B, C->D, A->D", "B|D=1", "C->B, C->D", 0.3),
        ("Z->C, C->B, C->D, A->B", "B|C=1,D=1", "Z->C, C->B, C->D", 0.7),
    ],
)
def test_neglect_mixes_the_full_answer_with_the_submodels(network, query, submodel, weight):
    full, smaller = (answers(believed, "normative", VALUES, query) for believed in (network, submodel))
    assert full != approx(smaller)
    assert answers(network, "neglect", VALUES | WEIGHTS, query) == approx((1 - weight) * full + weight * smaller)


@given(generate_networks(), shared_parameters)
def test_mentioning_everything_leaves_nothing_to_neglect(network, values):
    queries = generate_standard_queries(network)[::3]
    mentioned = [Query.of(network, q.target, dict(q.given), 1, set(network.variables) - q.named) for q in queries]
    assert [Query.parse(str(query), network) for query in mentioned] == mentioned
    normative = answers(network, "normative", values, list(map(str, queries)))
    assert answers(network, "neglect", values | WEIGHTS, list(map(str, mentioned))) == approx(normative)


def test_a_weight_that_a_persons_queries_cannot_identify_is_neither_reported_nor_counted():
    designs = {
        "both": [*ANCHORS, *PAIRS],
        "diagnosis": [*ANCHORS, "C|E=1"],
        "neither": [*ANCHORS, "E|C=1,A=?", "C|E=0"],
        "prediction": [*ANCHORS, "E|C=1"],
        # Each weight moves an answer here, but so can the other parameters.
        "tangled": ["E|C=1", "C|E=1", "E|C=0"],
    }
    fits = fit(pd.concat(build_exact_ratings(*design) for design in designs.items()), NETWORK, models="neglect").fits
    assert fits["participant"].tolist() == list(designs) and fits["k"].tolist() == [6, 5, 4, 5, 4]
    expected = [[0.7, 0.3], [np.nan, 0.3], [np.nan, np.nan], [0.7, np.nan], [np.nan, np.nan]]
    assert fits[list(WEIGHTS)].to_numpy() == approx(np.array(expected), abs=0.001, nan_ok=True)
    assert not fits["at_bound"].str.contains("neglect").any()


def test_the_usual_twenty_trials_have_no_weight_for_prediction_and_no_section():
    queries = list(map(str, generate_standard_queries(Network.parse(COLLIDER))))
    results = fit(build_exact_ratings("p", queries, COLLIDER), COLLIDER, models="neglect", average=True)
    assert results.fits.loc[0, ["k", *WEIGHTS]].tolist() == approx([5, np.nan, 0.3], abs=0.001, nan_ok=True)
    assert build_neglect_section(results.study) is None


def test_the_section_recovers_the_weights_as_shares_and_agrees_with_frame():
    ratings = pd.concat(build_exact_ratings(name, [*ANCHORS, *PAIRS]) for name in "ab")
    results = fit(ratings, NETWORK, models="neglect")
    section = build_neglect_section(results.study)
    summary, _, losses = section.tables.values()
    assert summary["share"].tolist() == approx([0.7, 0.3], abs=0.001)
    for query, lost in zip(("E|C=1", "C|E=1"), losses["leak 0.05"], strict=False):
        table = frame(NETWORK, VALUES | {"background": 0.05}, query).table
        assert lost == approx(table.set_index("dropped")["loss"]["A"], abs=0.001)
    across = section.figures[1].numbers
    assert (across["prediction"] < across["diagnosis"]).iloc[[0, -1]].tolist() == [True, False]
    assert results.answers["answer"].str.endswith("at their fitted leak of 0.1.").sum() == 1


def test_the_section_separates_conditions_designs_and_the_excluded():
    def build_ratings(name, silent, **facts):
        ratings = {"E|C=1": silent, "E|C=1,A=?": 80}
        return pd.DataFrame({"participant": name, "query": list(ratings), "rating": list(ratings.values()), **facts})

    participants = [("a", 60, "first", "d1", ""), ("b", 70, "first", "d2", ""), ("c", 78, "second", "d1", "")]
    ratings = pd.concat(
        build_ratings(name, silent, order=order, version=design, design=design, exclusion=reason, usable=not reason)
        for name, silent, order, design, reason in [*participants, ("d", 80, "first", "d1", "slept")]
    )
    results = fit(ratings, NETWORK, models="normative", by="order")
    asked = results.answers.set_index("question")["evidence"]
    assert "by 11.0 (" in asked["Did they neglect alternative causes in prediction (design d1)?"]
    assert "by 10.0 (" in asked["Did they neglect alternative causes in prediction (design d2)?"]
    _, tests = build_neglect_section(results.study).tables.values()
    assert tests.set_index("people")["points"].to_dict() == {
        "A->E, C->E, d1": "11.0",
        "A->E, C->E, d2": "10.0",
        "level first (design d1)": "20.0",
        "level second (design d1)": "2.0",
        "all, with the excluded (design d1)": "7.3",
        "level first (design d2)": "10.0",
    }


@pytest.mark.slow
def test_bots_that_neglect_are_told_from_bots_that_do_not(cli):
    settings = "base_rate=.5,strength=.5,background=.1,rating_noise=5"
    gains, verdicts = {}, {}
    for model in ("neglect", "normative"):
        cli("new", model, "--template", "neglect")
        cli("simulate", model, "-n", 12, "--model", model, "--set", settings)
        cli("export", model, "--simulated", "--out", f"{model}-tables")
        results = fit(f"{model}-tables")  # with the models of the template's plan
        aic = results.fits.pivot(index="participant", columns="model", values="aic")
        gains[model] = (aic["normative"] - aic["neglect"]).mean()
        verdicts[model] = results.answers.query("question.str.startswith('Did they neglect')")["answer"].tolist()
    assert gains["neglect"] > 5 and gains["normative"] < 0
    assert verdicts == {"neglect": ["Yes."] * 3, "normative": ["No clear evidence."] * 3}

    assert "in prediction? Yes." in cli("fit", "neglect", "--simulated", "--models", "neglect", "--out", "out").out
    strong = pd.read_csv("out/fits.csv").dropna(subset="strength[strong]")
    assert strong[[*WEIGHTS, "strength[strong]"]].mean().tolist() == approx([0.8, 0.2, 0.875], abs=0.12)
    assert "alternative causes in prediction? <strong>Yes." in Path("out/report.html").read_text("utf-8")
    assert set(pd.read_csv("out/figures/neglect_account.csv")["condition"]) == {
        "strong alternative",
        "weak alternative",
    }


def test_only_the_screens_that_mention_the_alternative_show_it(tmp_path):
    folder = make_study(tmp_path, "neglect", {"  - kind: quiz\n    attempts: 3\n": ""})
    visitor, screens = HttpParticipant(create_app(folder).test_client()), []
    while not visitor.ended:
        if 'name="rating"' in visitor.html:
            screens.append(("fungus" in visitor.html, "may or may not have root fungus" in visitor.html))
        assert visitor.send(visitor.build_default_form()).status_code == 200
    assert sorted(screens) == [(False, False)] * 8 + [(True, False)] * 12 + [(True, True)] * 8


def test_the_templates_plan_takes_the_commented_launch_settings(tmp_path):
    edits = {"#   exclude:": "  exclude:", "# recruiting:": "recruiting:", "#   target:": "  target:"}
    settings = load_study(make_study(tmp_path, "neglect", edits)).settings
    assert (settings.analysis.models[-1], settings.analysis.exclude) == ("neglect", ["speeding", "flat"])
    assert settings.recruiting.target == 60


def test_the_quiz_asks_how_strong_the_alternative_is(tmp_path):
    study = load_study(make_study(tmp_path, "neglect"))
    for cell in study.cells:
        question = generate_questions(study.get_context(cell))[0]
        words = ["nearly always", "only sometimes"][:: 1 if cell["network"].startswith("strong") else -1]
        assert words[0] in question.right and any(words[1] in option for option in question.wrong)


def test_a_mention_is_refused_where_every_screen_shows_the_variable(cli, tmp_path):
    path = make_study(tmp_path / "s", "neglect") / "study.yaml"
    path.write_text(path.read_text("utf-8").replace("    show_unknown: false\n", ""), "utf-8")
    cli("check", "s", fails="Add 'show_unknown: false'")
