"""The Edits page says what loading an edit will do."""

import pytest

from pennylab.server import create_app
from tests.support.dashboard_client import DashboardClient
from tests.support.http_client import HttpParticipant
from tests.support.studies import append_settings, edit_study, make_study


@pytest.mark.slow
def test_the_preview_names_each_setting_the_excluded_and_the_resulting_state(study, database):
    client = create_app(
        append_settings(study, "recruiting: {target: 2, bonus: {completed: 1.50}}"), database
    ).test_client()
    experimenter = DashboardClient(client, study, database)
    HttpParticipant(client).advance_until()
    HttpParticipant(client, rt_ms=60_000).advance_until()
    edit_study(append_settings(study, "analysis: {min_minutes: 3}"), {"1.50": "150"})
    page = experimenter.read("edits").replace("\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}", ">")
    assert "recruiting > bonus > completed Now 1.50 After 150" in page
    assert "analysis > min_minutes Now (none) After 3" in page
    assert "1 person now usable would be excluded. By rule: less than 3 min taken: p1" in page
    assert "Usable 2 1 Target 2 2 Still needed 0 1 The study is full open" in page
    assert "keep their counts" not in page and experimenter.read_counts() == {"usable": 2}
    experimenter.load_edits()
    assert experimenter.read_counts() == {"usable": 1, "excluded": 1}

    experimenter.post_action("target", target="9")
    edit_study(study, {"min_minutes: 3": "min_minutes: 0.1"})
    page = experimenter.read("edits")
    assert "1 person now excluded would become usable: p1" in page and "Usable 1 2 Target 9 9" in page
    edit_study(study, {"target: 2": "target: 1"})
    assert "Target 9 1 Still needed 8 0 The study is open full" in experimenter.read("edits")


def test_the_preview_shows_changed_files_as_text(tmp_path):
    study = make_study(tmp_path / "study", "every-step")
    experimenter = DashboardClient(create_app(study).test_client(), study)
    append_settings(study, "# A comment")
    assert "No setting changes" in experimenter.read("edits")
    page = study / "welcome.md"
    page.write_text(page.read_text().replace("# Lawns", "# <i>Gardens</i>"))
    assert "welcome.md Now # Lawns After # <i>Gardens</i>" in experimenter.read("edits")


@pytest.mark.slow
def test_the_preview_shows_changed_prose_and_exits(study):
    experimenter = DashboardClient(
        create_app(append_settings(study, "recruiting: {exits: {completed: OLD1}}")).test_client(), study
    )
    edit_study(study, {"OLD1": "NEW2", "how people reason": "how we reason"})
    page = experimenter.read("edits")
    assert "completed Now OLD1 After NEW2" in page and "After This is a study of how we reason" in page
