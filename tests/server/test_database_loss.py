"""A served database that is deleted, moved or replaced, and the files that a stopped server leaves."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import psycopg
import pytest

from pennylab.server import backup, create_app
from pennylab.workflows import load_tables
from tests.support.servers import wait_until
from tests.support.studies import make_study

CONSENT = {"position": 0, "form": {"consent": "1"}, "rt_ms": 1}


def start_participant(client, number):
    return client.post("/start", json={"token": f"{number:032}"}).status_code


def send_consent(client, number):
    return client.post(f"/p/{number:032}", json=CONSENT).status_code


def store_one_answer(client):
    """Leaves participant 2 with an answer to send."""
    assert [start_participant(client, 1), send_consent(client, 1), start_participant(client, 2)] == [200] * 3


def count_answers(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        return connection.execute("SELECT count(*) FROM answers WHERE participant = 1").fetchone()[0]


def replace_file(data):
    shutil.copy(data / "real.sqlite", data / "other").replace(data / "real.sqlite")


FAULTS = {
    "directory deleted": shutil.rmtree,
    "directory renamed": lambda data: data.rename(data.with_name("old")),
    "directory replaced": lambda data: shutil.copytree(data.rename(data.with_name("old")), data),
    "study renamed": lambda data: data.parent.rename(data.parent.with_name("old")),
    "file deleted": lambda data: (data / "real.sqlite").unlink(),
    "file replaced": replace_file,
    "wal deleted": lambda data: (data / "real.sqlite-wal").unlink(),
    "shm deleted": lambda data: (data / "real.sqlite-shm").unlink(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_no_answer_is_acknowledged_after_a_file_is_lost(study, fault, caplog):
    client = create_app(study).test_client()
    os.utime(study / "data", (0, 0))  # an old mtime enables the guard's single-stat path
    store_one_answer(client)
    FAULTS[fault](study / "data")
    assert [send_consent(client, 2), start_participant(client, 3), client.get("/").status_code] == [503] * 3
    assert caplog.text.count("DATABASE LOST") == 1
    if fault == "wal deleted":
        assert count_answers(study / "data/real.sqlite") == 1


@pytest.mark.slow
def test_serving_resumes_when_the_directory_is_moved_back(study):
    store_one_answer(client := create_app(study).test_client())
    (study / "data").rename(study / "old")
    assert send_consent(client, 2) == 503
    (study / "old").rename(study / "data")
    assert send_consent(client, 2) == 200
    assert len(load_tables(study)["trials"]) == 2


def test_a_commit_takes_one_stat(study, monkeypatch):
    client = create_app(study).test_client()
    os.utime(study / "data", (0, 0))
    store_one_answer(client)
    paths, original_stat = [], Path.stat
    monkeypatch.setattr(Path, "stat", lambda path, **options: paths.append(path) or original_stat(path, **options))
    assert send_consent(client, 2) == 200
    assert paths == [study / "data"]


def test_a_recreated_postgresql_database_is_refused(study, cluster, tmp_path, caplog):
    url = cluster.create_database()
    store_one_answer(client := create_app(study, url).test_client())
    server_url, _, name = url.rpartition("/")
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
        connection.execute(f"CREATE DATABASE {name}")
    assert send_consent(client, 2) == 503
    create_app(make_study(tmp_path / "other"), url)
    assert [send_consent(client, 2), start_participant(client, 3)] == [503, 503]
    assert "DATABASE LOST" in caplog.text


def test_a_deleted_database_is_rescued_and_restore_waits_for_the_stop(study, start_server_without_fitting, cli):
    server = start_server_without_fitting(study)
    with httpx.Client(base_url=server.url, timeout=60) as client:
        store_one_answer(client)
        shutil.rmtree(study / "data")
        assert send_consent(client, 2) == 503
    server.wait_for("The deleted database was saved as")
    [rescued] = study.glob("data/backup-real-*.sqlite")
    cli("restore", study, rescued, fails="is being served")
    assert "DATABASE LOST" in server.stop()
    assert "Restored 2 participants" in cli("restore", study, rescued).out
    assert "p1" in set(load_tables(study)["trials"]["participant"])


@pytest.mark.parametrize("source", ["backup", "older copy"])
def test_no_answer_is_acknowledged_after_the_file_is_overwritten(study, start_server_without_fitting, source):
    create_app(study).extensions["database"].close()
    path = study / "data/real.sqlite"
    content = (backup(study) if source == "backup" else path).read_bytes()
    server = start_server_without_fitting(study)
    with httpx.Client(base_url=server.url, timeout=60) as client:
        store_one_answer(client)
        assert {start_participant(client, number) for number in range(3, 9)} == {200}
        wait_until(lambda: count_answers(path) and path.stat().st_size > len(content))
        assert send_consent(client, 3) == 200
        path.write_bytes(content)
        assert send_consent(client, 2) == 503
    server.wait_for("DATABASE LOST.*overwritten")


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_one_file_holds_everything_after_a_stop(study, start_server_without_fitting, signal_number):
    server = start_server_without_fitting(study)
    with httpx.Client(base_url=server.url, timeout=60) as client:
        store_one_answer(client)
    server.process.send_signal(signal_number)
    assert server.process.wait(60) == 0
    assert count_answers(study / "data/real.sqlite") == 1
    assert [path.name for path in study.glob("data/*.sqlite*")] == ["real.sqlite"]


def test_an_idle_server_moves_answers_out_of_the_wal_file(study, start_server_without_fitting):
    server = start_server_without_fitting(study)
    with httpx.Client(base_url=server.url, timeout=60) as client:
        store_one_answer(client)
    wait_until(lambda: count_answers(study / "data/real.sqlite"))
    server.kill_all()
    assert count_answers(study / "data/real.sqlite") == 1


def test_a_crashed_servers_wal_file_is_not_replayed_into_a_backup(study, start_server_without_fitting, cli):
    server = start_server_without_fitting(study)
    with httpx.Client(base_url=server.url, timeout=60) as client:
        backup_path = backup(study)
        store_one_answer(client)
    server.kill_all()
    original = (study / "data/real.sqlite").rename(study / "original.sqlite")
    shutil.copy(backup_path, study / "data/real.sqlite")
    cli("serve", study, "--port", 0, fails="may hold its latest answers")
    original.replace(study / "data/real.sqlite")
    assert len(load_tables(study)["trials"]) == 1


def test_a_wal_file_without_its_database_is_not_discarded(study, cli):
    store_one_answer(create_app(study).test_client())
    (study / "data/real.sqlite").rename(study / "moved.sqlite")
    cli("simulate", study, "-n", 1, "--database", f"sqlite:///{study}/data/real.sqlite", fails="may hold its latest")
    assert (study / "data/real.sqlite-wal").stat().st_size
