"""Copies a database of any format revision."""

import os
import sqlite3
from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, MetaData, select

from .database import Database, build_sqlite_url
from .temporary_files import create_temporary_directory


def copy_to_file(database: Database, path: Path) -> None:
    """Writes one snapshot of `database` to the SQLite file `path`, atomically."""
    with stage_backup(path) as temporary_path:
        if database.is_sqlite:
            with database.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(temporary_path),))
        else:
            with (
                closing(Database(build_sqlite_url(temporary_path))) as file,
                file.begin_write() as target,
                database.begin_read() as source,
            ):
                tables = _reflect_portable_tables(source)
                tables.create_all(target)
                copy_rows(tables, source, target)


@contextmanager
def stage_backup(path: Path) -> Generator[Path]:
    """Yields a temporary path for a SQLite file, which is then made private and durable, and renamed to `path`."""
    with create_temporary_directory(path.parent) as directory:
        yield (temporary_path := directory / path.name)
        with closing(sqlite3.connect(temporary_path)) as connection:
            connection.execute("PRAGMA application_id=0")  # distinguishes the copy from the served file
        temporary_path.chmod(0o600)
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        temporary_path.replace(path)


def copy_rows(tables: MetaData, source: Connection, target: Connection) -> None:
    for table in tables.sorted_tables:
        for rows in source.execute(select(table).execution_options(yield_per=1000)).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])


def _reflect_portable_tables(source: Connection) -> MetaData:
    metadata = MetaData()
    metadata.reflect(source)
    for column in (column for table in metadata.sorted_tables for column in table.columns):
        column.type, column.server_default = column.type.as_generic(), None
    return metadata
