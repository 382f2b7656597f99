import shutil
from pathlib import Path

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from pennylab.experiment import InputError
from pennylab.server import create_app
from pennylab.server.storage import bootstrap
from pennylab.server.storage.database import Database
from pennylab.server.storage.schema import metadata
from pennylab.workflows import load_tables
from tests.support.http_client import HttpParticipant


@pytest.fixture
def populated(study, database):
    client = create_app(study, database).test_client()
    HttpParticipant(client)
    HttpParticipant(client).advance_until()
    HttpParticipant(client).advance_until('name="rating"').send({"rating": "7"})
    return load_tables(study, database=database)


@pytest.fixture
def add_future_migration(tmp_path, monkeypatch):
    def add_migration(upgrade):
        migrations_directory = shutil.copytree(Path(__file__).parents[2] / "migrations", tmp_path / "migrations")
        head = max(migrations_directory.glob("versions/*.py")).name.partition("_")[0]
        header = f"import sqlalchemy as sa\nfrom alembic import op\nrevision, down_revision = 'next', '{head}'\n"
        (migrations_directory / "versions/next.py").write_text(f"{header}def upgrade():\n    {upgrade}\n")
        monkeypatch.setattr(bootstrap, "MIGRATIONS", str(migrations_directory))

    return add_migration


def has_equal_tables(first, second):
    return first.keys() == second.keys() and all(first[name].equals(second[name]) for name in first)


def test_the_migrations_match_the_tables(study, database):
    with create_app(study, database).extensions["database"].begin_read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_sqlite_commits_are_durable(study):
    with create_app(study).extensions["database"].begin_write() as connection:
        pragmas = [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")]
    assert pragmas == ["wal", 2]
    assert (study / "data").stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_a_migration_follows_a_whole_backup_and_a_newer_database_is_refused(
    study, database, populated, add_future_migration, monkeypatch
):
    add_future_migration("with op.batch_alter_table('participants') as t: t.alter_column('bot', type_=sa.String(3000))")
    create_app(study, database)
    assert has_equal_tables(load_tables(study, database=database), populated)
    monkeypatch.undo()
    [backup] = study.glob("data/backup-real-*.sqlite")
    assert has_equal_tables(load_tables(study, database=f"sqlite:///{backup}"), populated)
    with pytest.raises(InputError, match="newer pennylab"):
        create_app(study, database)


@pytest.mark.slow
def test_a_migration_that_would_lose_rows_is_undone(study, database, populated, add_future_migration, monkeypatch):
    add_future_migration("op.execute('DELETE FROM answers WHERE position = 2')")
    with pytest.raises(InputError, match="would lose rows of answers"):
        create_app(study, database)
    monkeypatch.undo()
    assert has_equal_tables(load_tables(study, database=database), populated)


@pytest.mark.slow
def test_real_and_simulated_data_never_mix(cli, study, database, populated):
    cli("simulate", study, "-n", 1, "--database", database, fails="holds people's data")
    cli("simulate", study, "-n", 1)
    cli("fit", study, "--out", "out", fails="Add --simulated")
    cli(
        "serve",
        study,
        "--port",
        0,
        "--database",
        f"sqlite:///{study}/data/simulated.sqlite",
        fails="holds simulated data",
    )
    cli("export", study, "--database", database, "--out", "out")
    cli("export", study, "--simulated", "--out", "out", fails="never mix")
    cli("fit", "out", "--simulated", "--out", "results", fails="not as simulated")


def test_another_programs_database_is_left_alone(study, database):
    with Database(database).begin_write() as connection:
        connection.exec_driver_sql("CREATE TABLE theirs (id INTEGER)")
    with pytest.raises(InputError, match="another program's tables"):
        create_app(study, database)


@pytest.mark.slow
def test_only_people_who_finished_are_fitted(cli, study, database, populated):
    output = cli("fit", study, "--database", database, "--out", "out", "--no-report").out
    assert "Left out: 2 participants who did not complete the study" in output
    assert set(pd.read_csv("out/fits.csv")["participant"]) == {"p2"}
