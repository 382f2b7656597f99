"""Detects that a study is being served, so that `restore` does not replace its database."""

import os
import sqlite3
import sys
from collections.abc import Generator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from .database import Database
from .guards import SERVING_LOCK_KEY


@contextmanager
def lock_study_directory(directory: Path, *, exclusive: bool = False) -> Generator[bool]:
    """Yields False if another process holds a conflicting lock. Servers hold a shared one.

    The lock is on the study directory, so it outlasts a move of `data`. Windows cannot move open files, and needs none.
    """
    if sys.platform == "win32":
        yield True
        return
    import fcntl

    descriptor, is_acquired = os.open(directory, os.O_RDONLY), True
    try:
        with suppress(OSError):  # some network file systems cannot lock a directory
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
            except BlockingIOError:
                is_acquired = False
        yield is_acquired
    finally:
        os.close(descriptor)


def is_database_in_use(database: Database) -> bool:
    """True if a server or a worker is connected to `database`."""
    if not database.is_sqlite:
        with database.begin_read() as connection:
            return not connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({SERVING_LOCK_KEY})").scalar()
    database.engine.dispose()
    # In WAL mode, each open connection holds a shared lock on the file.
    with closing(sqlite3.connect(database.name, timeout=0, isolation_level=None)) as connection:
        try:
            connection.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False
