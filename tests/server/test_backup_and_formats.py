"""Backups, and the databases of earlier releases."""

import shutil
import sqlite3
from contextlib import closing
from io import BytesIO
from pathlib import Path
from random import Random
from threading import Thread
from zipfile import ZipFile

import pandas as pd
import pytest
from alembic import command
from sqlalchemy import MetaData

from pennylab.experiment.table_schema import get_export_path
from pennylab.server import create_app, export, password, payments
from pennylab.server.storage.bootstrap import _create_alembic_config
from pennylab.server.storage.database import Database
from pennylab.server.storage.database_copy import copy_rows
from pennylab.workflows import load_tables
from tests.support.dashboard_client import DashboardClient
from tests.support.http_client import HttpParticipant
from tests.support.studies import PROLIFIC, append_settings, build_prolific_link, make_study

# Each NNNN.sqlite is a simulated study in that format, beside the tables that its release exported. Never edit them.
FORMATS = Path(__file__).with_name("formats")
UNFINISHED = "qsMq1wiKiIguuQEmgnKeNun8jrgjA9fe"  # in each, the token of someone among the ratings


def test_each_format_has_a_fixture():
    revisions = (Path(__file__).parents[2] / "migrations/versions").glob("*.py")
    assert {file.name[:4] for file in revisions} == {file.stem for file in FORMATS.glob("*.sqlite")}


@pytest.mark.slow
@pytest.mark.parametrize("fixture", sorted(FORMATS.glob("*.sqlite")), ids=lambda file: file.stem)
def test_an_earlier_format_opens_whole_and_its_people_carry_on(fixture, study, database, tmp_path):
    if database.startswith("sqlite"):
        shutil.copy(fixture, tmp_path / "test.sqlite")
    else:
        copy_in_its_own_format(fixture, database)
    export(study, tmp_path / "out", database=database, simulated=True, workbook=False)
    with ZipFile(fixture.with_name(f"{fixture.stem}-tables.zip")) as archive:
        for name in archive.namelist():
            expected = pd.read_csv(BytesIO(archive.read(name)), dtype=str).replace({"True": "TRUE", "False": "FALSE"})
            if (
                "exclusion" in expected and fixture.stem < "0003"
            ):  # the experimenter's note is private, and is exported as a category
                is_public = expected["exclusion"].isna() | expected["exclusion"].str.startswith("By rule")
                expected["exclusion"] = expected["exclusion"].where(is_public, "By the experimenter: other reason")
            exported = pd.read_csv(tmp_path / "out" / get_export_path(name[:-4]), dtype=str)
            pd.testing.assert_frame_equal(exported[expected.columns], expected)
    client = create_app(study, database, simulated=True).test_client()
    assert HttpParticipant(client, token=UNFINISHED).send({"rating": "5"}).status_code == 200
    assert "Participant sim1" in DashboardClient(client, study, database, simulated=True).read("person?id=1")
    HttpParticipant(client).advance_until()


@pytest.mark.parametrize("fixture", sorted(FORMATS.glob("*.sqlite")), ids=lambda file: file.stem)
def test_a_released_study_directory_opens_its_external_database(fixture, tmp_path):
    path, study_directory = shutil.copy(fixture, tmp_path / "external.sqlite"), tmp_path / "released"
    with closing(sqlite3.connect(path)) as connection:
        latest_version = "SELECT version FROM versions ORDER BY stored_at DESC LIMIT 1"
        for name, content in connection.execute(f"SELECT path, content FROM files WHERE version = ({latest_version})"):
            (study_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (study_directory / name).write_bytes(content)
    app = create_app(append_settings(study_directory, "# edited"), f"sqlite:///{path}", simulated=True)
    assert app.test_client().get("/").status_code == 200


@pytest.mark.slow
def test_the_timers_tests_and_ledger_of_format_0003_carry_on(study, tmp_path):
    options = {"database": f"sqlite:///{shutil.copy(FORMATS / '0003.sqlite', tmp_path)}", "simulated": True}
    study_id = "3a6e734fbe01a2167352bcb4"
    # The other bonuses of this study ID are paid, sent, of unknown outcome, or held.
    assert payments(study, "bonus", study_id=study_id, **options) == f"{107:024x},4.80\n"
    client = create_app(study, **options).test_client()
    timed, testing = (HttpParticipant(client, token=name.ljust(32, "0")) for name in ("timed", "testing"))
    assert "data-timer-started" in timed.html and timed.send({"missed": "1"}).status_code == 200
    assert 'class="test-results"' in testing.html
    for participant in (timed, testing):
        assert "Your bonus for accuracy" in participant.send_random_answers(Random(0)).html
    assert payments(study, "bonus", study_id=study_id, **options).count("\n") == 3


def copy_in_its_own_format(fixture, url):
    with (
        Database(f"sqlite:///file:{fixture}?immutable=1&uri=true").begin_read() as source,
        Database(url).begin_write() as target,
    ):
        command.upgrade(_create_alembic_config(target), fixture.stem)
        (tables := MetaData()).reflect(target)
        for table in reversed(tables.sorted_tables):
            target.execute(table.delete())
        copy_rows(tables, source, target)
        target.exec_driver_sql("SELECT setval(oid, 1000) FROM pg_class WHERE relkind = 'S'")


def test_a_live_study_is_backed_up_and_restored_on_either_database(study, database, tables, tmp_path, cli, cluster):
    app = create_app(append_settings(study, PROLIFIC.replace("target: 2", "target: 50")), database)
    HttpParticipant(app.test_client(), build_prolific_link(1)).advance_until()
    unfinished_participant = HttpParticipant(app.test_client(), build_prolific_link(2)).advance_until('name="rating"')
    traffic_thread = Thread(
        target=lambda: [HttpParticipant(app.test_client(), build_prolific_link(n)).advance_until() for n in range(3, 7)]
    )
    traffic_thread.start()
    cli("backup", study, "--database", database, "--out", "kept.sqlite")
    traffic_thread.join()
    cli("backup", study, "--database", database, "--out", "kept.sqlite", fails="exists already")
    app.extensions["database"].close()
    cli("restore", study, "kept.sqlite", "--database", database, fails="holds 6 participants, who would be lost")
    assert Path("kept.sqlite").stat().st_mode & 0o077 == 0
    before, live = Path("kept.sqlite").read_bytes(), tables()
    for target in (f"sqlite:///{tmp_path}/new.sqlite", cluster.create_database()):
        cli("restore", study, "kept.sqlite", "--database", target)
        restored = load_tables(study, database=target)
        answers = restored["trials"][["participant", "trial", "stored_at"]]
        assert len(answers.merge(live["trials"])) == len(answers) > 30
        assert restored["ratings"].query("participant == 'p1'").equals(live["ratings"].query("participant == 'p1'"))
        assert password(study, database=target) != password(study, database=database)
        client = create_app(study, target).test_client()
        assert HttpParticipant(client, build_prolific_link(2)).position == unfinished_participant.position
        assert "DONE1" in HttpParticipant(client, build_prolific_link(99)).advance_until().html
    assert Path("kept.sqlite").read_bytes() == before


@pytest.mark.slow
def test_what_is_not_a_backup_of_the_right_kind_is_refused(study, cli):
    Path("notes.txt").write_text("not a database, though long enough to have a header" * 9)
    cli("restore", study, "notes.txt", fails="notes.txt")
    cli("restore", study, "missing.sqlite", fails="missing.sqlite")
    cli("restore", study, FORMATS / "0001.sqlite", fails="holds simulated data")
    assert not (study / "data").exists()
    cli("restore", study, FORMATS / "0001.sqlite", "--simulated")
    assert len(load_tables(study, simulated=True)["ratings"]) > 0


@pytest.mark.slow
def test_a_database_from_a_newer_release_is_refused_untouched(tmp_path, cli):
    create_app(study_directory := make_study(tmp_path / "s")).extensions["database"].close()
    with closing(sqlite3.connect(file := study_directory / "data/real.sqlite", isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = {file.name: file.read_bytes()}
    for arguments in (["serve", "--port", 0], ["export", "--out", "out"], ["backup"], ["password"], ["worker"]):
        cli(*arguments, study_directory, fails="newer pennylab")
    assert {file.name: file.read_bytes() for file in study_directory.glob("data/*.sqlite*")} == before
