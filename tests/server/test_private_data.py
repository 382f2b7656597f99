"""File modes, temporary files, erasure across a restore, and reading without writing."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest

from pennylab.server import backup, create_app, export, password, restore
from pennylab.server.storage import admin_operations
from pennylab.server.storage.temporary_files import create_temporary_directory
from pennylab.workflows import load_tables
from tests.support.dashboard_client import DashboardClient
from tests.support.http_client import HttpParticipant
from tests.support.servers import PENNYLAB, Process
from tests.support.studies import PROLIFIC, append_settings, build_prolific_link

FIXTURES = sorted(Path(__file__).with_name("formats").glob("*.sqlite"))
RECRUITER_ID = f"{2:024x}"


@pytest.fixture
def system_temporary_directory(tmp_path, monkeypatch):
    (directory := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(directory))
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    return directory


def enroll_participants(study, database, numbers):
    app = create_app(study, database)
    for number in numbers:
        HttpParticipant(app.test_client(), build_prolific_link(number))
    app.extensions["database"].close()


def erase_participant(study, database, number):
    app = create_app(study, database)
    DashboardClient(app.test_client(), study, database).post_action("erase", id=number, name=f"p{number}")
    app.extensions["database"].close()


def list_participants(study, database=None):
    return load_tables(study, database=database)["participants"]["participant"].tolist()


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.slow
def test_databases_backups_and_exports_are_private(study, tmp_path):
    previous_umask = os.umask(0)
    try:
        (data := study / "data").mkdir()
        (data / "backup-real-old.sqlite").touch()
        (data / "real.sqlite").touch()
        (output := tmp_path / "output").mkdir()
        apps = [create_app(study), create_app(study, f"sqlite:///{output}/external.sqlite")]
        for app in apps:
            HttpParticipant(app.test_client())
        backup(study, output / "backups/copy.sqlite")
        export(study, output / "export")
        export(study, output / "export.zip")
    finally:
        os.umask(previous_umask)
    paths = [data, *data.glob("*.sqlite*"), *output.rglob("*")]
    assert {"real.sqlite-wal", "external.sqlite-wal", "tables.xlsx"} <= {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("participant_count", [2, 4])
def test_erasure_leaves_nothing_in_postgresql_statistics(study, cluster, participant_count):
    append_settings(study, PROLIFIC.replace("target: 2", "target: 9"))
    enroll_participants(study, url := cluster.create_database(), range(2, 2 + participant_count))
    with psycopg.connect(url, autocommit=True) as connection:
        statistics = "SELECT string_agg(pg_stats::text, ' ') FROM pg_stats WHERE schemaname = 'public'"
        connection.execute("ANALYZE")
        assert RECRUITER_ID in connection.execute(statistics).fetchone()[0]
        for number in (2, 1):
            erase_participant(study, url, number)
        assert RECRUITER_ID not in connection.execute(statistics).fetchone()[0]
        connection.execute("CHECKPOINT")
        [path] = connection.execute("SELECT pg_relation_filepath('pg_statistic')").fetchone()
    assert RECRUITER_ID.encode() not in (cluster.folder / "db" / path).read_bytes()


def test_erasing_the_only_participant_empties_postgresql_statistics(study, cluster):
    app = create_app(study, url := cluster.create_database())
    HttpParticipant(app.test_client()).advance_until()
    app.extensions["database"].close()
    with psycopg.connect(url, autocommit=True) as connection:
        statistics = "SELECT coalesce(string_agg(pg_stats::text, ' '), '') FROM pg_stats WHERE tablename = 'answers'"
        connection.execute("ANALYZE")
        assert "rating" in connection.execute(statistics).fetchone()[0]
        erase_participant(study, url, 1)
        assert "rating" not in connection.execute(statistics).fetchone()[0]


@pytest.mark.slow
@pytest.mark.parametrize("kill", [False, True], ids=["SIGTERM", "SIGKILL"])
@pytest.mark.parametrize("command", ["export", "backup", "restore"])
def test_an_interrupted_command_leaves_no_temporary_file(study, tmp_path, system_temporary_directory, command, kill):
    create_app(study).extensions["database"].close()
    (output := tmp_path / "output").mkdir()
    arguments, module, function = {
        "export": (["--out", output / "data.zip"], "dataset_writer", "_create_zip"),
        "backup": (["--out", output / "copy.sqlite"], "backups", "copy_to_file.__globals__['os'].fsync"),
        "restore": ([backup(study)], "backups", "find_erased_participants"),
    }[command]
    script = (
        f"import signal, pennylab.cli, pennylab.server.exports.{module} as module\n"
        f"module.{function} = lambda *_: (print('paused', flush=True), signal.pause())\n"
        "pennylab.cli.main()"
    )
    process = Process([sys.executable, "-c", script, command, study, *arguments])
    process.wait_for("paused")
    create_app(study).extensions["database"].close()
    assert list(system_temporary_directory.iterdir()), "the directory of a running command must be kept"
    process.stop(kill=kill)
    if kill:
        create_app(study)
    assert [*system_temporary_directory.iterdir(), *output.iterdir()] == []


def test_a_temporary_directory_is_private(system_temporary_directory):
    with create_temporary_directory() as directory:
        assert directory.parent.stat().st_mode & 0o077 == 0
    assert not list(system_temporary_directory.iterdir())


@pytest.mark.slow
def test_restore_erases_again_and_replaces_the_password(study, database, tmp_path, cli):
    enroll_participants(append_settings(study, PROLIFIC), database, [1, 2])
    path, passwords = backup(study, tmp_path / "copy.sqlite", database=database), {password(study, database=database)}
    erase_participant(study, database, 2)
    passwords.add(password(study, database=database, new=True))
    shutil.rmtree(study / "data")
    output = cli("restore", study, path).out
    assert "records: p2." in output and "new password" in output and "Restored 1 participant." in output
    assert list_participants(study) == ["p1"] and password(study) not in passwords
    assert RECRUITER_ID.encode() not in b"".join([*read_files(study / "data").values()])
    assert RECRUITER_ID not in (study / "erasures.log").read_text()


@pytest.mark.slow
def test_a_reused_participant_number_is_not_erased(study, tmp_path):
    urls = [f"sqlite:///{tmp_path}/{index}.sqlite" for index in range(3)]
    enroll_participants(append_settings(study, PROLIFIC), urls[0], [1])
    early_backup = backup(study, database=urls[0])
    enroll_participants(study, urls[0], [2])
    late_backup = backup(study, database=urls[0])
    restore(study, early_backup, database=urls[1])
    enroll_participants(study, urls[1], [3])
    erase_participant(study, urls[1], 2)
    assert restore(study, late_backup, database=urls[2]) == 2


@pytest.mark.slow
def test_a_lost_erasure_log_is_reported_or_rebuilt(study, tmp_path, cli):
    enroll_participants(append_settings(study, PROLIFIC), None, [1, 2])
    path = backup(study, tmp_path / "copy.sqlite")
    erase_participant(study, None, 2)
    for log in list(study.rglob("erasures.log")):
        log.unlink()
    assert "erase them again" in cli("restore", study, path, "--database", "sqlite:///first.sqlite").out
    enroll_participants(study, None, [])
    assert "records: p2." in cli("restore", study, path, "--database", "sqlite:///second.sqlite").out


def test_restore_refuses_a_served_database(study, database, app, cli):
    assert app.test_client().get("/").status_code == 200
    cli("restore", study, backup(study, database=database), "--database", database, fails="is being served")


@pytest.mark.slow
@pytest.mark.parametrize("is_read_only", [False, True], ids=["writable", "read-only"])
@pytest.mark.parametrize("journal_mode", ["delete", "wal"])
@pytest.mark.parametrize("fixture", [FIXTURES[0], FIXTURES[-1]], ids=lambda path: path.stem)
def test_reading_a_file_writes_nothing(study, tmp_path, fixture, journal_mode, is_read_only):
    (directory := tmp_path / "archive #1").mkdir()
    path = shutil.copyfile(fixture, directory / "copy.sqlite")
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA journal_mode={journal_mode}")
    expected, url = read_files(directory), f"sqlite:///{path}"
    if is_read_only:
        path.chmod(0o400)
        directory.chmod(0o500)
        # Root ignores modes unless it drops this capability.
        prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        arguments = ["export", study, "--simulated", "--no-workbook", "--database", url, "--out", tmp_path / "out"]
        subprocess.run([*prefix, *PENNYLAB, *arguments], check=True)
        directory.chmod(0o700)
    else:
        export(study, tmp_path / "out", database=url, simulated=True, workbook=False)
        assert password(study, database=url, simulated=True)
    if journal_mode == "delete":
        backup(study, tmp_path / "second.sqlite", database=url, simulated=True)
    assert (tmp_path / "out/manifest.json").exists()
    assert read_files(directory) == expected and not (study / "data").exists()


def test_a_large_database_is_rewritten_only_when_nobody_is_taking_part(study, database, monkeypatch):
    monkeypatch.setattr(admin_operations, "MAX_LIVE_REWRITE_BYTES", 0)
    app = create_app(append_settings(study, PROLIFIC), database)
    client, storage = app.test_client(), app.extensions["database"]
    for number in (0xFEEDBEEF, 2):
        HttpParticipant(client, build_prolific_link(number))
    dashboard = DashboardClient(client, study, database)
    dashboard.post_action("erase", id=1, name="p1")
    assert "will be rewritten" in dashboard.read("person?id=1")
    if storage.is_sqlite:
        stored = b"".join(path.read_bytes() for path in Path(storage.name).parent.glob("test.sqlite*"))
        assert f"{2:024x}".encode() in stored and b"feedbeef" not in stored
    monkeypatch.setattr(admin_operations, "REWRITE_QUIET_PERIOD", timedelta(0))
    admin_operations.purge_erased_data(storage)
    assert "files are rewritten" in dashboard.read("person?id=1")
    storage.close()
