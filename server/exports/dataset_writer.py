"""Writes an export as a directory or a zip file. It is staged first, and overwrites only with `replace`."""

import csv
import hashlib
import json
import os
from collections import Counter
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from ...experiment import InputError
from ...experiment.table_schema import escape_for_spreadsheet, get_export_path
from ..storage.quality_metrics import format_timestamp
from ..storage.schema import get_utc_now
from ..storage.temporary_files import create_temporary_directory
from .metadata import CODEBOOK_COLUMNS, build_codebook, write_codebook, write_psych_ds, write_studies
from .snapshot import Snapshot, open_snapshot
from .workbook import WorkbookWriter

MANIFEST, WORKBOOK = "manifest.json", "tables.xlsx"


def export(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    database: str | None = None,
    simulated: bool = False,
    workbook: bool = True,
    replace: bool = False,
) -> dict[str, int]:
    """Write a study's data set from one snapshot of its database.

    Parameters
    ----------
    folder : path-like
        The study directory.
    out : path-like
        The directory or .zip file to write.
    database : str, optional
        A SQLite or PostgreSQL URL. By default, the SQLite file in the study's data directory.
    simulated : bool
        Use the simulated data instead of the real data.
    workbook : bool
        Also write an Excel workbook, if every table fits in a worksheet.
    replace : bool
        Replace the unmodified files of an earlier export in `out`.

    Returns
    -------
    dict of str to int
        The row count of each table.

    Raises
    ------
    InputError
        If there are no data, or a file in `out` would be overwritten.
    """
    out = Path(out)
    is_zip = out.suffix.lower() == ".zip"
    with open_snapshot(folder, database, simulated) as data:
        if is_zip and out.exists():
            raise InputError(f"{out} exists already. Choose another --out.")
        replaceable_files = [] if is_zip else _find_replaceable_files(out, simulated, replace)
        (parent_directory := out.parent if is_zip else out).mkdir(mode=0o700, parents=True, exist_ok=True)
        with create_temporary_directory(parent_directory) as directory:
            staging_directory = directory / "export"
            row_counts = _write_export(staging_directory, data, workbook)
            if is_zip:
                _move_private_file(_create_zip(staging_directory), out)
            else:
                _move_files(staging_directory, out, replaceable_files)
    return row_counts


def _find_replaceable_files(out: Path, simulated: bool, replace: bool) -> list[Path]:
    """Returns the files that `replace` may delete: those in the manifest, if their checksums match."""
    if not (out / MANIFEST).exists():
        if conflicts := [name for name in ("data", "study", "codebook.csv", WORKBOOK) if (out / name).exists()]:
            raise InputError(f"{out} holds {conflicts[0]}, which is not from an export. Choose another --out.")
        return []
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
        checksums = {out / name: entry["sha256"] for name, entry in manifest["files"].items()}
        is_same_kind = manifest["simulated"] == simulated
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{out / MANIFEST} is not from an export. Choose another --out.") from None
    if not is_same_kind:
        raise InputError(f"{out} holds other data, and real and simulated data never mix. Choose another --out.")
    if not replace:
        raise InputError(f"{out} holds an earlier export. Add --replace, or choose another --out.")
    present = [file for file in _list_files(out) if file in checksums]
    if modified_files := [file for file in present if _compute_sha256(file) != checksums[file]]:
        raise InputError(
            f"{modified_files[0]} was changed after it was exported. Move it away, or choose another --out."
        )
    return [out / MANIFEST, *present]


def _write_export(directory: Path, data: Snapshot, workbook: bool) -> dict[str, int]:
    row_counts = _write_tables(directory, data, workbook)
    write_codebook(directory / "codebook.csv", data)
    write_psych_ds(directory / "dataset_description.json", data)
    write_studies(directory / "study", data)
    checksums = {
        file.relative_to(directory).as_posix(): {"sha256": _compute_sha256(file)} for file in _list_files(directory)
    }
    table_entries = {get_export_path(name): {"rows": count} for name, count in row_counts.items()}
    files = {name: table_entries.get(name, {}) | entry for name, entry in checksums.items()}
    manifest = {"simulated": data.simulated, "exported_at": format_timestamp(get_utc_now()), "files": files}
    (directory / MANIFEST).write_text(json.dumps(manifest, indent=2), "utf-8")
    return row_counts


def _write_tables(directory: Path, data: Snapshot, workbook: bool) -> dict[str, int]:
    """Write each table as CSV and, if `workbook` is set and the rows fit, as a sheet, in one pass over the data."""
    headers = {name: tuple(table.columns) for name, table in data.tables.items()}
    row_counts, writers = Counter(dict.fromkeys(headers, 0)), {}
    format_cell = lru_cache(maxsize=2**10, typed=True)(_format_cell)
    with ExitStack() as stack:
        for name, header in headers.items():
            (path := directory / get_export_path(name)).parent.mkdir(parents=True, exist_ok=True)
            writers[name] = csv.writer(stack.enter_context(path.open("w", encoding="utf-8", newline="")))
            writers[name].writerow(header)
        sheet_headers = {**headers, "codebook": CODEBOOK_COLUMNS}
        book = stack.enter_context(WorkbookWriter(sheet_headers, directory)) if workbook else None
        for name, row in data.iter_rows():
            values = tuple(map(row.get, headers[name]))
            writers[name].writerow(map(format_cell, values))
            row_counts[name] += 1
            if book:
                book.add_row(name, values)
        if book and book.is_within_limit:
            for entry in build_codebook(data):
                book.add_row("codebook", entry)
            book.save_workbook(directory / WORKBOOK)
    return dict(row_counts)


def _format_cell(value: object) -> object:
    """R, pandas and Excel all read TRUE and FALSE as booleans. R reads True and False as text."""
    return "TRUE" if value is True else "FALSE" if value is False else escape_for_spreadsheet(value)


def _move_private_file(source: Path, target: Path) -> None:
    source.chmod(0o600)
    source.replace(target)


def _move_files(staging_directory: Path, out: Path, replaceable_files: list[Path]) -> None:
    moves = {file: out / file.relative_to(staging_directory) for file in _list_files(staging_directory)}
    if conflicts := [path for path in moves.values() if path.exists() and path not in replaceable_files]:
        raise InputError(f"{conflicts[0]} is not from an export, and would be lost. Choose another --out.")
    # The manifest is deleted first and written last, so that an incomplete export has none.
    for file in replaceable_files:
        file.unlink()
        with suppress(OSError):
            file.parent.rmdir()
    for file in sorted(moves, key=lambda file: file == staging_directory / MANIFEST):
        for parent in reversed(file.relative_to(staging_directory).parents):
            (out / parent).mkdir(mode=0o700, exist_ok=True)
        _move_private_file(file, moves[file])


def _create_zip(directory: Path) -> Path:
    with ZipFile(path := directory.with_suffix(".zip"), "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for file in _list_files(directory):
            archive.write(file, file.relative_to(directory))
    return path


def _list_files(directory: Path) -> list[Path]:
    return sorted(path for path in directory.rglob("*") if path.is_file())


def _compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
