"""Factors and items, from assignment to the dashboard, the preview and the export."""

import re
from pathlib import Path

import pandas as pd
import pytest

from pennylab.experiment import load_study
from pennylab.server import create_app, export
from pennylab.server.preview_app import create_preview_app
from tests.support.dashboard_client import DashboardClient
from tests.support.designs import write_design
from tests.support.http_client import HttpParticipant
from tests.support.studies import append_settings, make_study, read_exported_table

MIXED_DESIGN = """factors:
  story:
    levels: {dry: {numbers: {base_rate: {R: 10%}}}, wet: {numbers: {base_rate: {R: 80%}}}}
  size:
    varies: within
    repeat: [instructions, ratings]
    levels: {two: , one: {network: R -> W}}
items: {repeat: [instructions, ratings], file: items.csv, per_person: 2}
"""
TABLE = "item,R\na,dew\nb,mist\nc,hail\n=d,<b>snow</b>\n"


@pytest.fixture
def study(tmp_path):
    return write_design(tmp_path / "study", MIXED_DESIGN, table=TABLE)


@pytest.mark.slow
def test_a_mixed_design_is_balanced_exported_and_described(study, app, database, tmp_path):
    for _ in range(16):
        HttpParticipant(app.test_client()).advance_until()
    export(study, tmp_path / "out", database=database)
    ratings, participants = (read_exported_table(tmp_path / "out", name) for name in ("ratings", "participants"))
    assert ratings.groupby(["story", "size", "item"]).size().tolist() == [2] * 16
    assert set(ratings["item"]) == {"a", "b", "c", "'=d"}
    assert set(zip(ratings["size"], ratings["network"], strict=True)) == {("two", "R->W, S->W"), ("one", "R->W")}
    assert set(ratings["story"] + " " + ratings["instructed"]) == {"dry base_rate[R]=0.1", "wet base_rate[R]=0.8"}
    seen_orders = ratings.groupby("participant")["size"].agg(" > ".join)
    assert seen_orders.to_dict() == participants.set_index("participant")["size_order"].to_dict()
    assert participants["network"].isna().all() and "size" not in participants
    assert participants["R_variable"].isna().all() and set(participants["W_variable"]) == {"wetness"}
    codebook = pd.read_csv(tmp_path / "out/codebook.csv").set_index(["table", "column"])["meaning"]
    assert "within-person factor size: two, one" in codebook["ratings", "size"]
    assert read_exported_table(tmp_path / "out", "versions").loc[0, ["between_factors", "within_factors"]].tolist() == [
        "story",
        "size",
    ]
    [exported_study] = (tmp_path / "out/study").iterdir()
    assert load_study(exported_study).design == load_study(study).design
    assert (
        "story: dry, two > one, item_sample: 2, item_rotation: 1 1"
        in DashboardClient(app.test_client(), study, database).read()
    )


def test_a_participant_finishes_the_items_that_they_began(study):
    app = create_app(study)
    participant, dashboard = HttpParticipant(app.test_client()), DashboardClient(app.test_client(), study)
    (study / "items.csv").write_text(re.sub(r",(dew|mist|hail)", r",new \1", TABLE))
    assert "items › scenarios › a › variables › R › name" in dashboard.read("edits")
    dashboard.load_edits()
    text = participant.advance_until().instruction_text
    assert re.search("high (dew|mist|hail)", text) and "high new" not in text
    assert "high new" in HttpParticipant(app.test_client()).advance_until().instruction_text
    app.extensions["database"].close()


def test_the_preview_shows_every_item_at_every_level(study):
    client = create_preview_app(study, "secret").test_client()
    index = client.get("/secret/?story=wet&item_sample=1&item_rotation=2").text
    address = re.search(r'href="(p/[\d-]+)">ratings \(a, one\)', index)[1]
    assert "High dew" in client.get(f"/secret/{address}").text
    materials = client.get("/secret/p/materials").text
    for level, item in ((level, item) for level in ("one", "two") for item in "abc"):
        assert f"story: wet, size: {level}, {item}<" in materials
    assert "&lt;b&gt;snow" in materials and "<b>snow" not in materials


def test_a_study_without_factors_has_no_further_columns(tmp_path):
    app = create_app(write_design(tmp_path / "plain", ""))
    HttpParticipant(app.test_client()).advance_until()
    app.extensions["database"].close()
    export(tmp_path / "plain", tmp_path / "out")
    assert not {"item", "instructed"} & set(read_exported_table(tmp_path / "out", "ratings"))


@pytest.mark.slow
def test_the_examples_in_the_docs_are_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs/designs.md").read_text("utf-8")
    *fragments, whole_study = re.findall(r"^```yaml\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert whole_study == (make_study(tmp_path / "whole", "confounding") / "study.yaml").read_text("utf-8")
    for index, fragment in enumerate(fragments):
        study_directory = make_study(tmp_path / str(index), "inference", {"  - kind: quiz\n    attempts: 3\n": ""})
        (study_directory / "items.csv").write_text(re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1])
        design = load_study(study_directory).design
        assert load_study(append_settings(study_directory, fragment)).design != design
