"""Finds the tables in a source: DataFrames, files, a directory of files, or a study's own named tables."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...experiment import InputError
from ...experiment.table_schema import PARTICIPANTS, VERSIONS, get_export_path
from .file_readers import (
    CONVERSION_ADVICE,
    JSON_SUFFIX,
    TEXT_SUFFIXES,
    WORKBOOK_SUFFIXES,
    FileOptions,
    read_file,
    require_supported_format,
)
from .notes import Note, NoteKind
from .raw_table import RawTable

TableSource = pd.DataFrame | str | os.PathLike[str]
Source = TableSource | Sequence[TableSource] | Mapping[str, pd.DataFrame]
MAX_LISTED_FILES = 5


def find_tables(
    source: Source, task_names: Sequence[str], options: FileOptions, notes: list[Note], label: str = "The table"
) -> Iterator[RawTable]:
    """Yield the tables that may hold answers. Those that the source names after a task have `task` set."""
    if isinstance(source, pd.DataFrame):
        yield RawTable.from_frame(source, label)
    elif not isinstance(source, Mapping | str | os.PathLike):
        for number, item in enumerate(source, 1):
            yield from find_tables(item, task_names, options, notes, f"Table {number}")
    elif named := [
        replace(table, task=task) for task in task_names for table in find_named_tables(source, task, options)
    ]:
        yield from named
    elif isinstance(source, Mapping):
        if PARTICIPANTS.name not in source:
            raise InputError(f"Name each table after its task: {', '.join(task_names)}.")
    elif not Path(source).is_dir():
        yield from read_file(Path(source), options, notes)
    elif not (Path(source) / get_export_path(PARTICIPANTS.name)).is_file():
        for file in _list_data_files(Path(source), notes):
            yield from read_file(file, options, notes)


def find_named_tables(source: Source, name: str, options: FileOptions) -> list[RawTable]:
    """Return the table called `name` from each export, or mapping of DataFrames, in `source` that has one."""
    if isinstance(source, pd.DataFrame):
        return []
    if isinstance(source, Mapping):
        return [RawTable.from_frame(source[name], f"The table {name}", keep_numbers=True)] if name in source else []
    if not isinstance(source, str | os.PathLike):
        return [table for item in source for table in find_named_tables(item, name, options)]
    file = Path(source) / get_export_path(name)
    return read_file(file, options, []) if file.is_file() else []


def find_version_tables(source: Source) -> list[RawTable]:
    return find_named_tables(source, VERSIONS.name, FileOptions(("version",)))


def read_declared_factors(source: Source) -> list[str]:
    """Return the factors that any version of the source's study declares, between participants and then within."""
    cells = [
        text
        for table in find_version_tables(source)
        for name in ("between_factors", "within_factors")
        if (column := table.find_column(name)) is not None
        for text in table.parse_text(column)
    ]
    return list(dict.fromkeys(name.strip() for text in cells for name in text.split(",") if name.strip()))


def _list_data_files(directory: Path, notes: list[Note]) -> list[Path]:
    # Excel and macOS leave hidden files of their own beside the data.
    files = sorted(file for file in directory.iterdir() if file.is_file() and not file.name.startswith((".", "~$")))
    readable = [file for file in files if file.suffix.lower() in TEXT_SUFFIXES | WORKBOOK_SUFFIXES]
    # A JSON file is data unless it is metadata, or a copy of the table with the same name.
    stems = {file.stem for file in readable}
    json_files = [file for file in files if file.suffix.lower() == JSON_SUFFIX and file.stem not in stems]
    readable += [file for file in json_files if not readable or b'"trial_type"' in _read_start(file)]
    if not readable:
        for file in files:
            require_supported_format(file)
        raise InputError(f"{directory} has no CSV, TSV, JSON or Excel files, and is not an export.")
    data_suffixes = {*CONVERSION_ADVICE, JSON_SUFFIX, ".txt", ".dat"}
    if skipped := [file.name for file in sorted(set(files) - set(readable)) if file.suffix.lower() in data_suffixes]:
        template = "Passed over: {count} in other formats, such as {names}."
        names = ", ".join(skipped[:MAX_LISTED_FILES])
        notes.append(Note(NoteKind.INPUT_SKIPPED, template, len(skipped), "file", values={"names": names}))
    return sorted(readable)


def _read_start(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(1_000_000)


def drop_remark_rows(table: RawTable, notes: list[Note]) -> RawTable:
    """A remark is a row whose only content is several words, a comment or a code fence in its first cell."""
    remarks = table.filter_rows(table.parse_text(0, lambda text: " " in text or text.startswith(("#", "```"))))
    for column in range(1, len(table.header)):
        remarks = remarks.filter_rows(remarks.parse_text(column, lambda text: not text))
    if len(rows := remarks.cells.index):
        template = "Passed over: {count} with only a remark, such as '{example}'."
        example = remarks.cells.iat[0, 0]
        notes.append(Note(NoteKind.INPUT_SKIPPED, template, len(rows), "row", values={"example": example}))
    return table.filter_rows(~table.cells.index.isin(rows))
