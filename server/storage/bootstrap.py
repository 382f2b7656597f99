"""Locates a study's database, validates it, and migrates it to the current format."""

import logging
import os
import secrets
import shutil
import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, func, inspect, select, table
from sqlalchemy.exc import DBAPIError

from ...experiment import InputError
from ...experiment.config.study_directory import DATA_DIRECTORY
from .database import Database, build_sqlite_url
from .database_copy import copy_to_file
from .guards import has_orphaned_wal
from .ownership import check_owner
from .quality_metrics import backfill_quality_metrics
from .schema import get_utc_now, marks
from .temporary_files import create_temporary_directory

MIGRATIONS = "pennylab.migrations:"


def get_database_path(study_directory: Path, *, simulated: bool) -> Path:
    return study_directory.resolve() / DATA_DIRECTORY / ("simulated.sqlite" if simulated else "real.sqlite")


def generate_backup_path(study_directory: Path, *, simulated: bool) -> Path:
    return (
        create_data_directory(study_directory)
        / f"backup-{'simulated' if simulated else 'real'}-{get_utc_now():%Y%m%d-%H%M%S-%f}.sqlite"
    )


def open_database(
    study_directory: str | os.PathLike[str],
    url: str | None = None,
    *,
    simulated: bool,
    create: bool,
    writable: bool = False,
) -> Database:
    """The study's real or simulated database: at `url`, or else in its data folder. The caller closes it.

    Only with `create` or `writable` is an older format migrated in place. Otherwise a temporary copy is migrated.
    """
    study_directory = Path(study_directory)
    database = Database(url or build_sqlite_url(get_database_path(study_directory, simulated=simulated)))
    if database.is_sqlite:
        path = Path(database.name)
        if has_orphaned_wal(path):
            raise InputError(
                f"{path} was moved or replaced without {path.name}-wal, which may hold its latest answers. Put the "
                f"original file back, or move {path.name}-wal and {path.name}-shm to the directory where it is now."
            )
        if not (create or path.exists()):
            raise _create_no_data_error(study_directory, database, simulated)
        if create and (url is None or path.resolve().parent == (study_directory / DATA_DIRECTORY).resolve()):
            create_data_directory(study_directory)
        if create and not path.exists():
            _create_private_file(path)
        if not (create or writable or (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK))):
            database = _open_read_only(path)
    try:
        with database.begin_read() as connection:
            is_current = _is_current(connection, database, simulated)
            if not (create or inspect(connection).has_table(marks.name)):
                raise _create_no_data_error(study_directory, database, simulated)
            if is_current and url and not create and not is_backup(connection):
                check_owner(connection, database, study_directory)
        if create and database.is_sqlite:
            _prepare_file(database)
        if not is_current and (create or writable):
            _migrate_database(database, study_directory, simulated)
        elif not is_current:
            database = _migrate_copy(database, simulated)
    except BaseException as error:
        database.close()
        if isinstance(error, DBAPIError):
            raise InputError(f"Cannot open the database {database.name}: {error.orig}") from None
        raise
    database.engine.dispose()
    return database


def is_backup(connection: Connection) -> bool:
    """True for a SQLite file that is not in WAL mode, as every served one is."""
    return connection.dialect.name == "sqlite" and connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal"


def _create_private_file(path: Path) -> None:
    try:
        path.touch(mode=0o600)
    except OSError as error:
        raise InputError(f"Cannot open the database {path}: {error.strerror}") from None


def _prepare_file(database: Database) -> None:
    """Makes the file private, and sets WAL mode and the random application ID that SqliteGuard compares."""
    for suffix in ("", "-wal", "-shm"):
        _restrict_permissions(Path(f"{Path(database.name).resolve()}{suffix}"))
    with database.engine.connect() as connection:
        if not connection.exec_driver_sql("PRAGMA application_id").scalar():
            connection.exec_driver_sql(f"PRAGMA application_id={1 + secrets.randbelow(2**31 - 1)}")
        connection.exec_driver_sql("PRAGMA journal_mode=WAL").all()
        connection.exec_driver_sql("SELECT count(*) FROM sqlite_master").all()  # opens the -wal file
        connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()


def _open_read_only(path: Path) -> Database:
    """In WAL mode, even a reader creates -wal and -shm files, unless they exist or the file is opened as immutable."""
    source, resources = path.resolve(), ExitStack()
    has_wal, has_shm = (Path(f"{source}{suffix}").exists() for suffix in ("-wal", "-shm"))
    if has_wal and not has_shm:
        directory = resources.enter_context(create_temporary_directory())
        shutil.copyfile(f"{source}-wal", directory / f"{source.name}-wal")
        source = shutil.copyfile(source, directory / source.name)
    options = {"uri": "true", **({"mode": "ro"} if has_wal else {"immutable": "1"})}
    database = Database(URL.create("sqlite", database=source.as_uri(), query=options).render_as_string())
    database.name, database.read_only_reason, database.resources = str(path), f"{path} is read-only.", resources
    return database


def _migrate_copy(database: Database, simulated: bool) -> Database:
    with closing(database), ExitStack() as resources:
        path = resources.enter_context(create_temporary_directory()) / "copy.sqlite"
        copy_to_file(database, path)
        with closing(Database(build_sqlite_url(path))) as copy:
            copy.name = database.name
            _migrate_database(copy, None, simulated)
        copy.resources = resources.pop_all()
    copy.read_only_reason = f"{copy.name} has an older format. Run `pennylab serve` once to migrate it."
    return copy


def _create_no_data_error(study_directory: Path, database: Database, simulated: bool) -> InputError:
    if simulated:
        return InputError(
            f"There are no simulated data in {database.name}. Make some with: pennylab simulate {study_directory}"
        )
    advice = (
        " Add --simulated for the bots' data." if get_database_path(study_directory, simulated=True).exists() else ""
    )
    return InputError(f"Nobody has taken part yet: there are no data in {database.name}.{advice}")


def _is_current(connection: Connection, database: Database, simulated: bool) -> bool:
    revision = MigrationContext.configure(connection).get_current_revision()
    scripts = ScriptDirectory.from_config(_create_alembic_config(connection))
    if revision is None:
        if inspect(connection).get_table_names():
            raise InputError(f"{database.name} holds another program's tables. Give pennylab an empty database.")
        return False
    if revision not in {script.revision for script in scripts.walk_revisions()}:
        raise InputError(
            f"{database.name} was written by a newer pennylab, or by another program. It is left untouched."
        )
    if connection.scalar(select(marks.c.simulated)) != simulated:
        stored_kind, advice = (
            ("people's", "Bots need one of their own") if simulated else ("simulated", "Add --simulated")
        )
        raise InputError(f"{database.name} holds {stored_kind} data, and the two never mix. {advice}.")
    return revision == scripts.get_current_head()


def _migrate_database(database: Database, study_directory: Path | None, simulated: bool) -> None:
    """Migrates in one transaction. If `study_directory` is given, first writes a backup to its data directory."""
    if database.is_sqlite:
        with database.engine.connect() as connection:
            # Alembic's batch mode recreates tables. The pool returns this connection next, and is disposed afterwards.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
    with database.begin_write() as connection:
        if _is_current(connection, database, simulated):
            return
        if (counts_before := _count_rows(connection)) and study_directory:
            copy_to_file(database, path := generate_backup_path(study_directory, simulated=simulated))
            if "recruits" in counts_before:
                _delete_erased_id_hashes(path)
        command.upgrade(_create_alembic_config(connection), "head")
        if not counts_before:
            connection.execute(marks.insert().values(simulated=simulated))
        backfill_quality_metrics(connection)
        counts_after = _count_rows(connection)
        if reduced_tables := [name for name, count in counts_before.items() if counts_after.get(name, 0) < count]:
            raise InputError(
                f"Upgrading {database.name} would lose rows of {', '.join(reduced_tables)}, so it is left as it was."
            )


def _delete_erased_id_hashes(backup_path: Path) -> None:
    """Format 0002 kept the hash of an erased participant's recruiter ID, from which a short ID can be recovered."""
    with closing(sqlite3.connect(backup_path)) as connection:
        connection.executescript("DELETE FROM recruits WHERE participant IS NULL; VACUUM")


def _count_rows(connection: Connection) -> dict[str, int]:
    names = inspect(connection).get_table_names()
    return {name: connection.execute(select(func.count()).select_from(table(name))).scalar_one() for name in names}


def _create_alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", MIGRATIONS)
    return config


def create_data_directory(study_directory: Path) -> Path:
    data_directory = study_directory / DATA_DIRECTORY
    data_directory.mkdir(mode=0o700, exist_ok=True)
    if not (data_directory / ".gitignore").exists():
        (data_directory / ".gitignore").write_text("*\n")
    for path in (data_directory, *data_directory.glob("*.sqlite*")):
        _restrict_permissions(path)
    return data_directory


def _restrict_permissions(path: Path) -> None:
    with suppress(FileNotFoundError):
        if (mode := path.stat().st_mode) & 0o077:
            try:
                path.chmod(mode & 0o700)
            except PermissionError:
                logging.getLogger("pennylab").warning(
                    "Other users can access %s: only its owner can change that.", path
                )
