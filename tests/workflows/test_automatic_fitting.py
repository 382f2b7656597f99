"""The report that a served study keeps up to date."""

import re
import sqlite3
from contextlib import closing
from io import BytesIO
from zipfile import ZipFile

import httpx
import pandas as pd
import pytest
from pytest import fixture, raises
from sqlalchemy import select

from pennylab.analysis import fit
from pennylab.server import create_app
from pennylab.server.jobs import background_worker
from pennylab.server.storage.schema import results
from pennylab.workflows import auto_fit, simulate
from pennylab.workflows.auto_fit import run_auto_fit
from tests.support.dashboard_client import DashboardClient
from tests.support.servers import wait_until
from tests.support.studies import append_settings


@fixture
def client():
    with httpx.Client(timeout=120) as client:
        yield client


def test_a_failure_is_shown_and_a_restart_catches_up_with_the_plan(study, start_server, client):
    simulate(study, 3)
    server = start_server("serve", study, "--simulated")
    client.base_url = server.url
    dashboard = DashboardClient(client, study, simulated=True)
    wait_until(server.find_fit_processes)[0].kill()
    dashboard.wait_for("The last fit failed, and will be tried again. Its process was stopped")

    server.stop(kill=True)
    simulate(append_settings(study, "analysis: {models: [normative]}"), 1)
    server.start()
    assert "failed" not in dashboard.wait_for(r"4 fitted at .* Up to date").partition("Results and files")[2][:200]
    with ZipFile(BytesIO(dashboard.get("results.zip").content)) as archive:
        fits = pd.read_csv(archive.open("fits.csv"))
    assert set(fits["model"]) == {"normative"} and fits["simulated"].all()
    assert re.search("(?i)simulated", dashboard.read("report"))


@pytest.mark.slow
def test_one_odd_participant_does_not_block_the_others(study, tmp_path):
    simulate(study, 2)
    with closing(sqlite3.connect(study / "data/simulated.sqlite")) as database, database:
        database.execute(
            """UPDATE answers SET record = '{"rating":700}' WHERE participant = 2 AND record LIKE '{"rat%'"""
        )
    result = run_auto_fit(str(study), None, True, str(tmp_path / "out"))
    assert result["people"] == 1 and re.match("sim2 could not be fitted.*700", result["trouble"])
    assert set(pd.read_csv(tmp_path / "out/fits.csv")["participant"]) == {"sim1"}
    assert "sim2 could not be fitted" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_program_error_is_not_attributed_to_a_participant(study, tmp_path, monkeypatch):
    simulate(study, 2)

    def fit_unless_second_is_present(tables):
        if "sim2" in set(tables["participants"]["participant"]):
            raise MemoryError
        return fit(tables)

    monkeypatch.setattr(auto_fit, "fit", fit_unless_second_is_present)
    with raises(MemoryError):
        run_auto_fit(str(study), None, True, str(tmp_path / "out"))


@pytest.mark.slow
def test_a_study_with_nothing_to_fit_says_so_and_is_not_retried(study):
    text = (study / "study.yaml").read_text("utf-8")
    steps = "steps:\n  - {kind: consent, text: Do you agree}\n  - {kind: debrief, text: Thank you}\n"
    (study / "study.yaml").write_text(re.sub(r"(?ms)^steps:.*?^counterbalance:.*?\n", steps, text), "utf-8")
    simulate(study, 2)
    app = create_app(study, simulated=True)
    database = app.extensions["database"]
    assert background_worker._update_results(study, database, True)
    with database.begin_read() as connection:
        assert connection.scalar(select(results.c.stamp)) == background_worker.compute_data_fingerprint(connection)
    page = DashboardClient(app.test_client(), study, simulated=True).read()
    assert page.count("nothing to fit") == 1 and "tried again" not in page and "being made" not in page
