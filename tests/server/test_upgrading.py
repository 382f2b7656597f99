"""What an upgrade does with stored studies, and with the IDs, hashes and exclusion notes of format 0002."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pennylab.experiment import StudyError
from pennylab.experiment.study.loader import inspect_study
from pennylab.server import create_app, payments
from pennylab.server.storage.admin_operations import activate_version, purge_erased_data
from pennylab.server.storage.participants import hash_recruiter_id
from pennylab.workflows import load_tables
from tests.support.dashboard_client import DashboardClient
from tests.support.http_client import HttpParticipant
from tests.support.studies import PROLIFIC, append_settings, edit_study

FIRST_ID, SECOND_ID = "a" * 24, "b" * 24
ERASED_HASH = b"b4a799aeae10a4fbd424de985eaa62a1c3d070cb46895d430f974a44fa57e117"


@pytest.fixture
def upgrade(study, tmp_path):
    """Serves the 0002 fixture, with these IDs for its participants 11, 12 (both completed) and 13 (failed the quiz)."""

    def serve_with_ids(*recruiter_ids):
        path = shutil.copy(Path(__file__).with_name("formats") / "0002.sqlite", tmp_path / "old.sqlite")
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            [[identity]] = connection.execute("SELECT identity FROM state")
            connection.execute("UPDATE results SET report = '=a test run', people = 1")
            for number, text in enumerate(recruiter_ids, 11):
                statement = "UPDATE recruits SET id_hash = ?, recruiter_id = ? WHERE participant = ?"
                connection.execute(statement, (hash_recruiter_id(identity, text), text, number))
        options = {"database": f"sqlite:///{path}", "simulated": True}
        app = create_app(append_settings(study, PROLIFIC), **options)
        return app, DashboardClient(app.test_client(), study, **options), options

    return serve_with_ids


@pytest.mark.slow
def test_ids_stored_before_normalisation_are_recognised(upgrade, study):
    stored = [f"{FIRST_ID}.", f"{SECOND_ID}@email.prolific.com", "abc123"]
    app, _, options = upgrade(*stored)
    for spelling in (*stored, FIRST_ID, SECOND_ID.upper(), f"{SECOND_ID}."):
        assert HttpParticipant(app.test_client(), f"?PROLIFIC_PID={spelling}").ended
    assert payments(study, "bonus", **options) == f"{FIRST_ID},4.25\n{SECOND_ID},4.25\n"


@pytest.mark.slow
def test_two_spellings_of_one_id_keep_their_sessions_and_are_paid_once(upgrade, study):
    _, experimenter, options = upgrade(f"{FIRST_ID}.", FIRST_ID, "test")
    locations = [experimenter.post_action("find", who=text).headers["Location"] for text in (f"{FIRST_ID}.", FIRST_ID)]
    assert locations == ["person?id=11", "person?id=12"]
    assert payments(study, "bonus", **options) == f"{FIRST_ID},4.25\n"
    experimenter.post_action("prepare-list", kind="bonus", study_id="s7")
    assert payments(study, "bonus", **options) == ""
    assert "would refuse their ID: sim13" in experimenter.read("payments")


@pytest.mark.slow
def test_erased_hashes_are_destroyed_and_notes_become_private(upgrade, study, tmp_path):
    app, experimenter, options = upgrade()
    purge_erased_data(app.extensions["database"])
    content = b"".join(file.read_bytes() for file in tmp_path.glob("old.sqlite*"))
    assert b"=a test run" in content and ERASED_HASH not in content
    assert "Private note: =a test run" in experimenter.read("person?id=2")
    assert experimenter.get("report").status_code == 404
    tables = load_tables(study, **options)
    assert tables["participants"]["exclusion"][1] == "By the experimenter: other reason"
    assert tables["versions"]["erased"].sum() == 1


@pytest.mark.slow
def test_the_version_in_force_is_still_served_when_check_refuses_it(app, study, database, caplog):
    edit_study(study, {"title: Reasoning about causes": "title: Study #17"})
    with pytest.raises(StudyError):
        create_app(study, database)
    activate_version(app.extensions["database"], inspect_study(study)[0])  # as a release without this check did
    token = HttpParticipant(app.test_client()).token
    upgraded = create_app(study, database)
    assert "# starts a comment" in caplog.text
    assert HttpParticipant(upgraded.test_client(), token=token).advance_until(None).ended
    upgraded.extensions["database"].close()
    edit_study(study, {"#17": "#18"})
    with pytest.raises(StudyError):
        create_app(study, database)
