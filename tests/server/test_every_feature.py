"""A study with factors, items, deadlines, every task and an accuracy bonus, from its launch to a restore."""

import re
import shutil
from random import Random

import pandas as pd
import pytest
from sqlalchemy import select

from pennylab.server import backup, create_app, export, payments, restore
from pennylab.server.storage.schema import metadata, participants
from pennylab.workflows import load_tables
from tests.support.dashboard_client import DashboardClient
from tests.support.http_client import HttpParticipant
from tests.support.studies import PROLIFIC, append_settings, build_prolific_link, edit_study, make_study


@pytest.fixture
def prolific_study(tmp_path):
    study_directory = make_study(tmp_path / "every-feature", "every-feature")
    return append_settings(study_directory, PROLIFIC.replace("target: 2", "target: 8"))


def complete_participant(dashboard, number):
    """Returns the bonus in cents: 425, and the accuracy bonus that the debrief shows."""
    debrief = dashboard.start_participant(number).send_random_answers(Random(number)).html
    dashboard.fake.enter_code(number, "DONE1")
    return 425 + round(100 * float(debrief.partition("accuracy is £")[2][:4]))


def read_rows(database, participant_id):
    """The participant's rows in every table that refers to participants."""
    tables = [table for table in metadata.sorted_tables if "participant" in table.c]
    with database.begin_read() as connection:
        rows = {t.name: connection.execute(select(t).filter_by(participant=participant_id)).all() for t in tables}
        tombstone = connection.execute(select(participants).filter_by(id=participant_id)).one()._asdict()
    return {name for name in rows if rows[name]}, {name for name, value in tombstone.items() if value}


@pytest.mark.slow
def test_a_study_is_balanced_paid_exported_erased_and_restored(
    prolific_study, open_replica, fake_prolific, database, tmp_path, request
):
    dashboard = open_replica(database).publish_study()
    bonuses = {number: complete_participant(dashboard, number) for number in range(1, 8)}
    dashboard.start_participant(8).send_random_answers(Random(8), 'role="timer"')
    assert dashboard.read_counts() == {"usable": 7, "at_work": 1} and len(set(bonuses.values())) > 2
    for page in ("people", "person?id=1", "person?id=8", "payments", "prolific", "edits"):
        assert dashboard.get(page).status_code == 200
    assert re.search(r"reminder: shown [34] [01] 0 0 .* reminder: hidden [34] [01] 0 0 ", dashboard.read())
    assert f"Accuracy bonus {(bonuses[1] - 425) / 100:.2f}" in dashboard.read("person?id=1")
    edit_study(prolific_study, {"deadline: 600": "deadline: 60", "in the north": "up north"})
    assert "deadline Now 600 After 60 " in (preview := dashboard.read("edits")) and "up north" in preview
    edit_study(prolific_study, {"deadline: 60": "deadline: 600"})
    dashboard.load_edits()

    assert "Not yet marked as paid: their approval and their bonus." in dashboard.read("person?id=1")
    dashboard.pay_due("bonus")
    fake_prolific.apply_pending()
    dashboard.refresh_page()
    assert fake_prolific.get_bonuses() == {number: [cents] for number, cents in bonuses.items()}
    assert "Not yet marked as paid: their approval." in dashboard.read("person?id=1")

    export(prolific_study, out := tmp_path / "out", database=database)
    codebook = pd.read_csv(out / "codebook.csv").dropna().groupby("table")["column"].agg(list)
    tables = load_tables(prolific_study, database=database)
    assert {name: list(table) for name, table in tables.items()} == codebook.to_dict()
    assert not tables["participants"].duplicated(["reminder", "pace_order", "item_rotation"]).any()

    backup_path = backup(prolific_study, tmp_path / "backup.sqlite", database=database)
    dashboard.post_action("erase", id=1, name="p1")
    dashboard.refresh_page()
    expected_trace = {"tokens", "payment_items"}, {"id", "version", "design", "status", "started_at", "seen_at"}
    assert read_rows(dashboard.database, 1) == expected_trace
    tables = load_tables(prolific_study, database=database)

    shutil.rmtree(prolific_study / "data", ignore_errors=True)
    url = None if database.startswith("sqlite") else request.getfixturevalue("cluster").create_database()
    restore(prolific_study, backup_path, database=url)
    restored = open_replica(url)
    assert read_rows(restored.database, 1) == expected_trace
    for name, table in load_tables(prolific_study, database=url).items():
        pd.testing.assert_frame_equal(table, tables[name])
    assert payments(prolific_study, "bonus", database=url) == ""
    resumed = HttpParticipant(restored.client, build_prolific_link(8))
    assert "data-timer-started" in resumed.html and "DONE1" in resumed.send_random_answers(Random(8)).html
    assert "1 person" in restored.refresh_page() and restored.request_quote("bonus")


@pytest.mark.slow
def test_a_participants_page_shows_the_network_of_each_trial(tmp_path):
    client = create_app(study_directory := make_study(tmp_path / "items", "many-items")).test_client()
    HttpParticipant(client).advance_until()
    page = DashboardClient(client, study_directory).read("person?id=1")
    assert "A-strong->E" in page and "A-weak->E" in page and "orchard" in page and "simulated" not in page
