"""Connections and transactions."""

import sqlite3
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from threading import Lock

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from ...experiment import InputError
from .guards import PostgresGuard, SqliteGuard, has_orphaned_wal

BUSY_TIMEOUT_SECONDS = 30
PURGE_LOCK_TIMEOUT_MS = 250  # answers wait for as long as a purge does
WRITE_LOCK_KEY = 0x70656E6E79


class Database:
    def __init__(self, url: str) -> None:
        try:
            parsed_url = make_url(url)
        except (ArgumentError, ValueError):
            parsed_url = None
        if (
            not parsed_url
            or parsed_url.get_backend_name() not in ("sqlite", "postgres", "postgresql")
            or parsed_url.database in (None, "", ":memory:")
        ):
            raise InputError("A database URL looks like sqlite:///path/study.sqlite or postgresql://user@host/name.")
        self.is_sqlite = parsed_url.get_backend_name() == "sqlite"
        self.name = str(parsed_url.database) if self.is_sqlite else parsed_url.set(query={}).render_as_string()
        self.url = url
        self.guard: SqliteGuard | PostgresGuard | None = None
        self.read_only_reason: str | None = None  # if set, `begin_write` raises InputError with this message
        self.resources = ExitStack()  # released by `close`
        try:
            if self.is_sqlite:
                self.engine = create_engine(
                    parsed_url, hide_parameters=True, connect_args={"timeout": BUSY_TIMEOUT_SECONDS}
                )
                event.listen(self.engine, "connect", _prepare_sqlite)
            else:
                parsed_url = parsed_url.set(
                    drivername="postgresql+psycopg", query={"connect_timeout": "10", **parsed_url.query}
                )
                self.engine = create_engine(parsed_url, hide_parameters=True, pool_pre_ping=True)
        except ImportError:
            raise InputError("PostgreSQL needs its driver. Install it with: pip install 'psycopg[binary]'") from None
        # SQLite's busy handler polls with sleeps, so writer threads queue on this lock instead.
        self._writer_lock = Lock() if self.is_sqlite else nullcontext()

    def install_guard(self, identity: str) -> None:
        """Until `close`, transactions raise DatabaseLostError if the database is deleted, moved or replaced."""
        if self.is_sqlite:
            self.guard = SqliteGuard(self.engine, Path(self.name))
        else:
            self.guard = PostgresGuard(self.engine, self.name, identity)

    @contextmanager
    def begin_write(self, *, exclusive: bool = True) -> Generator[Connection]:
        """Yields a write transaction that is durable on exit. Non-exclusive transactions may run concurrently."""
        if self.read_only_reason:
            raise InputError(self.read_only_reason)
        if (guard := self.guard) and guard.is_lost:
            guard.verify_storage()
        with self._writer_lock, self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                lock = f"pg_advisory_xact_lock{'' if exclusive else '_shared'}({WRITE_LOCK_KEY})"
                # Overrides a server that is configured with synchronous_commit=off.
                connection.exec_driver_sql(f"SELECT {lock}, set_config('synchronous_commit', 'on', true)")
            yield connection
        if guard:
            guard.check_storage()  # after the commit, so that a file that is deleted during it is detected

    @contextmanager
    def begin_read(self) -> Generator[Connection]:
        """Yields a read transaction on one snapshot. It does not block writers."""
        if guard := self.guard:
            guard.check_storage()
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    def measure_size(self, connection: Connection) -> int:
        """Returns the size of the database in bytes."""
        sqlite_query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        query = sqlite_query if self.is_sqlite else "SELECT pg_database_size(current_database())"
        return connection.exec_driver_sql(query).scalar_one()

    def overwrite_deleted(self, tables: Iterable[str], *, rewrite: bool = True) -> bool:
        """Rewrites the files without the rows deleted from `tables`, which blocks writers. Returns whether it did.

        Without `rewrite`, it only truncates SQLite's -wal file, which holds the pages as they were before the deletion.
        """
        if not (rewrite or self.is_sqlite):
            return False
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.detach()  # its timeout settings must not return to the pool
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SET lock_timeout = {PURGE_LOCK_TIMEOUT_MS}")
                _rewrite_postgres_tables(connection, list(tables))
                return True
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()  # copies most pages without the lock
            with self._writer_lock:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={PURGE_LOCK_TIMEOUT_MS}")
                checkpoint_statement = "PRAGMA wal_checkpoint(TRUNCATE)"  # column 0 is 1 if it was blocked
                if connection.exec_driver_sql(checkpoint_statement).scalar() or not rewrite:
                    return False
                connection.exec_driver_sql("VACUUM")
                return not connection.exec_driver_sql(checkpoint_statement).scalar()

    def close(self) -> None:
        guard, self.guard = self.guard, None
        if guard:
            guard.close()
        self.engine.dispose()
        self.resources.close()


def _rewrite_postgres_tables(connection: Connection, tables: list[str]) -> None:
    """Also replaces the planner's statistics, which hold sampled values of each column."""
    for table in tables:
        # ANALYZE keeps the old statistics of an empty table. Setting a column's type deletes them, without a rewrite.
        clauses = connection.exec_driver_sql(
            "SELECT 'ALTER ' || quote_ident(attname) || ' TYPE ' || format_type(atttypid, atttypmod) "
            f"FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0 AND NOT attisdropped"
        ).scalars()
        connection.exec_driver_sql(f"ALTER TABLE {table} {', '.join(clauses)}")
    connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(tables)}")
    connection.exec_driver_sql("VACUUM FULL pg_catalog.pg_statistic")  # skipped unless the role owns the database


def checkpoint_file(path: Path) -> bool:
    """Moves every commit from the -wal file into `path`, if that exists. False if a reader prevented it."""
    if not path.exists() or has_orphaned_wal(path):
        return True
    with closing(sqlite3.connect(path, timeout=5)) as connection:
        connection.execute("PRAGMA fullfsync=ON")
        _, frame_count, copied_count = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return frame_count == copied_count


def build_sqlite_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # transactions issue BEGIN explicitly
    # fullfsync is what makes a commit durable on macOS.
    pragmas = ("synchronous=FULL", "fullfsync=ON", "foreign_keys=ON", "secure_delete=ON", f"journal_size_limit={2**26}")
    for pragma in pragmas:
        connection.execute(f"PRAGMA {pragma}")
