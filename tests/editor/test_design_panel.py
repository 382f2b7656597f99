"""The design panel: predictions, and the jobs that run in subprocesses."""

import html

import pytest
from pytest import approx

from pennylab.analysis import predict
from pennylab.experiment import load_study, new_study
from pennylab.server.editor.design_summary import JobOptions, summarize_design
from pennylab.workflows.editor_jobs import compute_predictions
from tests.support.editor_client import EditorClient
from tests.support.servers import wait_until

pytestmark = pytest.mark.slow


def start_job(editor, name, status=200, **options):
    options = {"participant_count": "10", "model": "sampler"} | options
    return editor.send_edit("start_job", argument=name, options=options, status=status)


def wait_for_job(editor):
    wait_until(lambda: ">Stop<" not in editor.get_page("design"), seconds=500)
    return html.unescape(editor.get_page("design"))


def test_predictions_use_the_stated_numbers_and_mark_the_queries_that_differ(tmp_path):
    editor = EditorClient(tmp_path, "inference")
    for name, value in {"base_rate": "0.3", "strength": "0.8", "background": "0.1"}.items():
        editor.send_edit("set_value", ["numbers", name], value)
    (table,) = compute_predictions(str(tmp_path), "")["tables"]
    rows = {row["query"]: row for row in table["rows"]}
    parameters = {"base_rate": 0.3, "strength": 0.8, "background": 0.1, "chain_length": 17.9}
    sampler = 100 * predict("YA->X, YB->X", "sampler", parameters, list(rows))["probability"]
    assert [row["values"][1] for row in rows.values()] == approx(list(sampler))
    assert rows["YA|YB=1"]["values"][0] == approx(30) and rows["YA|YB=1"]["is_diagnostic"]
    assert rows["YA|YB=1"]["text"] == "high interest rates, given high trade deficits"
    assert not rows["X|YA=1,YB=1"]["is_diagnostic"]


def test_the_power_analysis_can_be_stopped_and_run_to_its_report(tmp_path):
    new_study(directory := tmp_path / "study", "pennies")
    editor = EditorClient(directory)
    assert "The number of people should be" in start_job(editor, "power", 422, participant_count="many")
    start_job(editor, "power", participant_count="2000", study_count="5000")
    editor.send_edit("stop_job", argument="power")
    assert 'class="error">' not in wait_for_job(editor)
    assert editor.http.get("/secret/reports/power").status_code == 404
    start_job(editor, "power", study_count="10")
    assert "Open the power report" in wait_for_job(editor)
    assert "<h1" in editor.get_page("reports/power")
    editor.send_edit("set_value", ["title"], "Another title")
    assert "The study has changed since then." in editor.get_page("design")
    assert [path.name for path in tmp_path.iterdir()] == ["study"]
    assert [path.name for path in (directory / "data").iterdir()] == ["editor"]


def test_a_job_that_fails_says_why(tmp_path):
    editor = EditorClient(tmp_path, "learning")
    start_job(editor, "power")
    assert "A power analysis needs" in wait_for_job(editor)


def test_the_bots_and_the_plan_can_have_the_models_of_the_study_s_tasks(tmp_path):
    editor = EditorClient(tmp_path, "contingency")
    assert summarize_design(load_study(tmp_path)).bot_models == ["causal-power", "delta-p", "causal-support"]
    assert JobOptions(participant_count=2, model="delta-p").model == "delta-p"
    assert 'value="delta-p"' in (page := editor.get_page("analysis")) and "positive-testing" not in page
