"""Watches the database of a serving process, and cleans up when that process starts and stops."""

import logging
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

from ...experiment.config.study_directory import DATA_DIRECTORY, STUDY_FILE
from ..error_log import log_failure
from ..storage.bootstrap import generate_backup_path
from ..storage.database import Database, checkpoint_file
from ..storage.database_copy import stage_backup
from ..storage.erasure_log import synchronize_logs
from ..storage.guards import DatabaseLostError, SqliteGuard
from ..storage.study_state import read_state
from ..storage.temporary_files import remove_stale_directories
from .subprocess_runner import kill_children

POLL_SECONDS = 1


class Monitor:
    """Polls in a thread of its own, so that a long fit does not delay it."""

    def __init__(self, study_directory: Path, database: Database, identity: str, simulated: bool) -> None:
        self._directory, self._database, self._simulated = study_directory.absolute(), database, simulated
        self._erasure_count, self._is_rescued = 0, False
        database.install_guard(identity)
        if isinstance(database.guard, SqliteGuard):
            database.guard.watch_header()
        with database.begin_read() as connection:
            if read_state(connection).identity != identity:
                raise DatabaseLostError(database.name, "was replaced")
        self._stopping, self._thread = threading.Event(), threading.Thread(target=self._poll_database, daemon=True)
        self._thread.start()

    def stop_monitoring(self) -> None:
        self._stopping.set()
        kill_children()
        self._thread.join(POLL_SECONDS)
        if self._database.is_sqlite:
            self._check_database()

    def _poll_database(self) -> None:
        while not self._stopping.wait(POLL_SECONDS):
            self._check_database()

    def _check_database(self) -> None:
        if not (guard := self._database.guard):
            return
        try:
            try:
                guard.verify_storage()
            except DatabaseLostError:
                if isinstance(guard, SqliteGuard) and guard.is_unlinked():
                    self._save_deleted_database(guard)
                raise
            if isinstance(guard, SqliteGuard):
                guard.checkpoint_if_idle()
            with self._database.begin_read() as connection:
                if (erasure_count := read_state(connection).erasures) != self._erasure_count:
                    synchronize_logs(connection, self._directory)
                    remove_temporary_files(self._directory)
                    self._erasure_count = erasure_count
        except Exception as error:
            log_failure("Checking the database", error)

    def _save_deleted_database(self, guard: SqliteGuard) -> None:
        """Writes a backup of a deleted file, whose content is freed when this process exits."""
        if not self._is_rescued and (self._directory / STUDY_FILE).exists():
            path = generate_backup_path(self._directory, simulated=self._simulated)
            with stage_backup(path) as part:
                guard.copy_to(part)
            self._is_rescued = True
            logging.getLogger("pennylab").error("The deleted database was saved as %s. `restore` accepts it.", path)


def remove_temporary_files(study_directory: Path) -> None:
    remove_stale_directories()
    with suppress(OSError):
        remove_stale_directories(study_directory / DATA_DIRECTORY)


def clean_up_after_stop(study_directory: Path, database: Database) -> None:
    """Leaves every answer in the one SQLite file, and no temporary file."""
    remove_temporary_files(study_directory)
    try:
        error_message = (
            None if not database.is_sqlite or checkpoint_file(Path(database.name)) else "another process reads it"
        )
    except sqlite3.Error as error:
        error_message = str(error)
    if error_message:
        logging.getLogger("pennylab").error(
            "%s may be incomplete without its -wal file (%s). Copy it with `pennylab backup`.",
            database.name,
            error_message,
        )
