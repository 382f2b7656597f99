"""Backs up a study's database to one file, and restores it."""

import os
import secrets
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from ...experiment import InputError
from ...experiment.table_schema import ERASED, format_participant_name
from ..storage.admin_operations import erase_participant, purge_erased_data
from ..storage.bootstrap import generate_backup_path, is_backup, open_database
from ..storage.database import Database, build_sqlite_url
from ..storage.database_copy import copy_rows, copy_to_file
from ..storage.erasure_log import LOG_FILE, find_erased_participants, find_logs, synchronize_logs
from ..storage.locks import is_database_in_use, lock_study_directory
from ..storage.schema import metadata, participants, state
from ..storage.study_state import invalidate_logins, record_event
from ..storage.temporary_files import create_temporary_directory

_COUNT = select(func.count()).select_from(participants)


def backup(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    database: str | None = None,
    simulated: bool = False,
) -> Path:
    """Write one snapshot of a study's database as a SQLite file.

    Parameters
    ----------
    folder : path-like
        The study directory.
    out : path-like, optional
        The file to create. By default, a new file in the study's data directory.
    database : str, optional
        A SQLite or PostgreSQL URL. By default, the SQLite file in the study's data directory.
    simulated : bool
        Use the simulated data instead of the real data.

    Returns
    -------
    pathlib.Path
        The backup file.

    Raises
    ------
    InputError
        If `out` exists, or the database cannot be read.
    """
    with closing(open_database(folder, database, simulated=simulated, create=False)) as study_database:
        path = Path(out or generate_backup_path(Path(folder), simulated=simulated)).resolve()
        if path.exists():
            raise InputError(f"{path} exists already. Give --out the name of a new file.")
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            copy_to_file(study_database, path)
        except DBAPIError as error:
            raise InputError(f"Cannot back {study_database.name} up to {path}: {error.orig}") from None
        with study_database.begin_read() as connection:
            if study_database.read_only_reason or is_backup(connection):
                return path
        # The backup must succeed even if the database's disk is full and the event cannot be recorded.
        with suppress(DBAPIError), study_database.begin_write() as connection:
            record_event(connection, "Backup written", backup=str(path))
    return path


def restore(
    folder: str | os.PathLike[str],
    file: str | os.PathLike[str],
    *,
    database: str | None = None,
    simulated: bool = False,
    announce: Callable[[str], object] = print,
) -> int:
    """Copy a backup into a database that has no participants.

    Recorded erasures are applied again, and the dashboard's password is replaced.

    Parameters
    ----------
    folder : path-like
        The study directory.
    file : path-like
        The backup file, which is not modified.
    database : str, optional
        A SQLite or PostgreSQL URL. By default, the SQLite file in the study's data directory.
    simulated : bool
        Use the simulated data instead of the real data.
    announce : callable
        Called with each message about erasures, the password and payments.

    Returns
    -------
    int
        The number of restored participants, without the erased ones.

    Raises
    ------
    InputError
        If `file` is not a backup, the study is being served, or the database has participants.
    """
    folder, file = Path(folder), Path(file)
    if not file.is_file():
        raise InputError(f"There is no backup file {file}.")
    log_paths = find_logs(folder, file)
    with ExitStack() as stack:
        is_served = database is None and not stack.enter_context(lock_study_directory(folder, exclusive=True))
        # Erasures are applied to a copy, so the backup is unchanged and no erased row reaches the target.
        directory = stack.enter_context(create_temporary_directory())
        with closing(open_database(directory, build_sqlite_url(file), simulated=simulated, create=False)) as original:
            copy_to_file(original, directory / "copy.sqlite")
        copy = stack.enter_context(closing(Database(build_sqlite_url(directory / "copy.sqlite"))))
        with copy.begin_write() as connection:
            participant_ids = find_erased_participants(connection, log_paths)
            for participant_id in participant_ids:
                erase_participant(connection, participant_id, format_participant_name(participant_id, simulated))
        if is_served:
            raise _create_served_error(folder)
        study_database = stack.enter_context(closing(open_database(folder, database, simulated=simulated, create=True)))
        if is_database_in_use(study_database):
            raise _create_served_error(study_database.name)
        with copy.begin_read() as source, study_database.begin_write() as target:
            if existing_count := target.scalar(_COUNT):
                raise InputError(
                    f"{study_database.name} holds {existing_count} participants, who would be lost. "
                    "With the server stopped, rename its data folder, or give --database an empty database."
                )
            _replace_rows(source, target)
            target.execute(state.update().values(password=secrets.token_hex(16), study_directory=None))
            invalidate_logins(target)
            record_event(target, "Restored from a backup, with a new password", backup=str(file.resolve()))
            synchronize_logs(target, folder)
            restored_count = target.execute(_COUNT.where(participants.c.status != ERASED)).scalar_one()
        purge_erased_data(study_database, can_defer=False)
    announce(
        _describe_erasures(
            [format_participant_name(participant_id, simulated) for participant_id in participant_ids], log_paths
        )
    )
    option = " --simulated" if simulated else ""
    announce(f"The dashboard has a new password. Print it with: pennylab password {folder}{option}")
    announce("Payments that were marked as paid after this backup are listed as due again. Check before you pay.")
    return restored_count


def _create_served_error(name: object) -> InputError:
    return InputError(f"{name} is being served. Stop `pennylab serve` and `pennylab worker`, then restore.")


def _replace_rows(source: Connection, target: Connection) -> None:
    for table in reversed(metadata.sorted_tables):
        target.execute(table.delete())
    copy_rows(metadata, source, target)
    for table in metadata.sorted_tables if target.dialect.name == "postgresql" else ():
        if (column := table.autoincrement_column) is not None:
            target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column))))


def _describe_erasures(names: list[str], log_paths: list[Path]) -> str:
    if names:
        return f"Erased again, as {LOG_FILE} records: {', '.join(names)}. The backup file still holds their data."
    if log_paths:
        return f"Nobody in this backup has been erased since, according to {LOG_FILE}."
    return (
        f"No {LOG_FILE} was found in the study folder or beside the backup. "
        "If you erased anyone after this backup was written, erase them again."
    )
