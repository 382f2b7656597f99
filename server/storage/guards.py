"""Detects that a served database was deleted, moved or replaced, so that no commit to it is acknowledged."""

import os
import sqlite3
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakSet

from sqlalchemy import Engine, event
from sqlalchemy.engine.interfaces import DBAPIConnection

# Each connection of a serving process holds this PostgreSQL advisory lock in shared mode.
SERVING_LOCK_KEY = 0x70656E6E7A
# A directory can change again without a new mtime until its mtime is this old. FAT has the coarsest resolution.
MTIME_RESOLUTION_SECONDS = 2
WAL_FORMAT_BYTES = b"\x02\x02"  # at offset 18 of the header of a file in WAL mode


class DatabaseLostError(Exception):
    """The database at the configured location is not the one that the process opened."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(
            f"DATABASE LOST: {name} {cause} while the study was served. No answer is accepted (status 503). "
            "Stop the server, put the database back or restore a backup, and start the server again."
        )


class _Header(NamedTuple):
    identity: bytes  # the fields that no commit changes: format, page size, journal mode and application ID
    generation: tuple[int, int]  # schema cookie and page count. Only VACUUM shrinks a file, and it raises the cookie


class SqliteGuard:
    """SQLite commits to open file descriptors without error after their files were unlinked or renamed."""

    def __init__(self, engine: Engine, path: Path) -> None:
        self.path, self._lock = path.absolute(), threading.RLock()
        if not path.exists():
            raise DatabaseLostError(str(path), "was deleted or moved")
        self._engine, self._directory = engine, path.resolve().parent
        # Keeps the -wal and -shm files in existence, and still reaches the data after the files are unlinked.
        self._connection = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
        self._connection.execute("PRAGMA fullfsync=ON")
        self._connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
        files = (self.path, *(Path(f"{path.resolve()}{suffix}") for suffix in ("-wal", "-shm")))
        self._inodes = {file: _get_inode(file) for file in files}
        self._wal_file, self._verified_signature = files[1], None
        self._descriptor: int | None = None
        self._header_lock = threading.Lock()  # not `_lock`, which is held during a checkpoint
        self._header, self._is_overwritten = _Header(b"", (0, 0)), False
        self.is_lost = False
        event.listen(engine, "do_connect", self._verify_before_connect)
        _open_guards.add(self)

    def check_storage(self) -> None:
        """Takes one stat and one read while no entry of the database's directory is created, deleted or renamed."""
        self._compare_header()
        try:
            status = self._directory.stat()
        except OSError:
            return self.verify_storage()
        signature = (status.st_dev, status.st_ino, status.st_mtime_ns)
        if self.is_lost or self._is_overwritten or signature != self._verified_signature:
            is_settled = time.time() - status.st_mtime > MTIME_RESOLUTION_SECONDS
            self.verify_storage()
            self._verified_signature = signature if is_settled else None

    def verify_storage(self) -> None:
        """Raises DatabaseLostError unless each path still refers to the file that was opened."""
        changed = [file for file, inode in self._inodes.items() if _get_inode(file) != inode]
        self._compare_header()
        self.is_lost = bool(changed) or self._is_overwritten
        if self._is_overwritten:
            raise DatabaseLostError(str(self.path), "was overwritten")
        if changed:
            # The -wal file may be unlinked, or may now lie beside another database, which would replay it.
            self._run_checkpoint("TRUNCATE")
            raise DatabaseLostError(str(changed[0]), "was deleted, moved or replaced")

    def watch_header(self) -> None:
        """Also detects a file that is overwritten in place. For a process that serves until it exits.

        The descriptor is never closed, since that would release the POSIX locks of the process's connections.
        """
        with self._header_lock:
            self._descriptor = os.open(self.path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
            self._header = self._read_header()

    def checkpoint_if_idle(self) -> None:
        """Copies the -wal file into the database file, which then holds everything even after SIGKILL."""
        with suppress(OSError):
            if not self.is_lost and time.time() - self._wal_file.stat().st_mtime > 1:
                self._run_checkpoint("PASSIVE")

    def is_unlinked(self) -> bool:
        """True if the data exist only in this process's open descriptors. Needs `watch_header`."""
        return self._descriptor is not None and not self._is_overwritten and not os.fstat(self._descriptor).st_nlink

    def copy_to(self, path: Path) -> None:
        with self._lock:
            self._connection.execute("VACUUM INTO ?", (str(path),))

    def close(self) -> None:
        _open_guards.discard(self)
        event.remove(self._engine, "do_connect", self._verify_before_connect)
        with suppress(DatabaseLostError):
            self.verify_storage()
        with self._lock:
            self._connection.close()

    def _verify_before_connect(self, *_arguments: object) -> None:
        self.verify_storage()  # a new connection would create an empty database at a missing path

    def _run_checkpoint(self, mode: str) -> None:
        with self._lock, suppress(sqlite3.Error):  # repeated at the next poll
            self._connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()

    def _compare_header(self) -> None:
        """Detects another database, or an older copy of this one, in the file."""
        if self._descriptor is None:
            return
        with self._header_lock:
            for _ in range(2):  # a read that overlaps a checkpoint's write can be torn
                header = self._read_header()
                if header.identity == self._header.identity and header.generation >= self._header.generation:
                    self._header = header
                    return
            self._is_overwritten = True

    def _read_header(self) -> _Header:
        assert self._descriptor is not None
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        header = os.read(self._descriptor, 72)
        return _Header(header[:20] + header[68:], (int.from_bytes(header[40:44]), int.from_bytes(header[28:32])))


class PostgresGuard:
    """Dropping a database ends its connections, so the identity is compared on each new connection."""

    def __init__(self, engine: Engine, name: str, identity: str) -> None:
        self._engine, self._name, self._identity = engine, name, identity
        self.is_lost = False
        engine.dispose()
        event.listen(engine, "connect", self._verify_connection)

    def check_storage(self) -> None:
        if self.is_lost:
            self.verify_storage()

    def verify_storage(self) -> None:
        """Raises DatabaseLostError unless the database has the expected identity."""
        with self._engine.connect() as connection:
            assert connection.connection.dbapi_connection
            self._verify_connection(connection.connection.dbapi_connection)

    def close(self) -> None:
        event.remove(self._engine, "connect", self._verify_connection)

    def _verify_connection(self, connection: DBAPIConnection, _record: object = None) -> None:
        cursor = connection.cursor()
        cursor.execute(f"SELECT pg_advisory_lock_shared({SERVING_LOCK_KEY}), to_regclass('state')")
        if has_tables := cursor.fetchall()[0][1]:
            cursor.execute("SELECT identity FROM state")
        self.is_lost = not has_tables or cursor.fetchall() != [(self._identity,)]
        if self.is_lost:
            cursor.execute("SELECT pg_advisory_unlock_all()")
        connection.rollback()
        if self.is_lost:
            raise DatabaseLostError(self._name, "was emptied or replaced")


_open_guards = WeakSet[SqliteGuard]()


def has_orphaned_wal(path: Path) -> bool:
    """True if a -wal file is beside a missing file or a backup, where SQLite would discard or wrongly replay it."""
    wal_file = Path(f"{path.resolve()}-wal")
    try:
        if not wal_file.stat().st_size:
            return False
    except OSError:
        return False
    if not path.exists():
        return True
    # Closing a descriptor of the file would release the POSIX locks of this process's connections to it.
    if any(guard.path.resolve() == path.resolve() for guard in list(_open_guards)):
        return False
    with path.open("rb") as file:
        return file.read(20)[18:] != WAL_FORMAT_BYTES


def _get_inode(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
