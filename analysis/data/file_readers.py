"""Extracts the table from a text or JSON file, or the tables from a workbook."""

import csv
import io
import json
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from python_calamine import CalamineError

from ...experiment import InputError
from .notes import Note, NoteKind
from .platforms import is_legacy_qualtrics_header
from .raw_table import TRUNCATED, RawTable, normalize_name, strip_otree_prefix

MAX_FILE_BYTES = 1_000_000_000
MAX_HEADER_ROW = 50
SEPARATORS = ",;\t| "
TEXT_SUFFIXES = {".csv", ".tsv"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
JSON_SUFFIX = ".json"
_WRITE_CSV_IN_R = 'write.csv({}, "data.csv", row.names = FALSE)'
# For each unsupported format, how to convert it.
CONVERSION_ADVICE = {
    **dict.fromkeys((".sav", ".zsav", ".por"), "In SPSS, choose File > Save As and the type CSV, with variable names"),
    **dict.fromkeys((".rdata", ".rda"), f"In R, load() it and run {_WRITE_CSV_IN_R.format('YOUR_DATA_FRAME')}"),
    ".rds": f"In R, run {_WRITE_CSV_IN_R.format('readRDS(FILE)')}",
    ".dta": "In Stata, run: export delimited using data.csv",
    ".mat": 'In MATLAB, load it and run writetable(YOUR_TABLE, "data.csv")',
    **dict.fromkeys((".parquet", ".feather", ".sas7bdat"), "Load it with pandas or R and write it as CSV"),
    **dict.fromkeys((".zip", ".gz"), "Extract it"),
    **dict.fromkeys((".numbers", ".omv", ".jasp", ".pdf"), "Export the data as CSV from the program that wrote it"),
}
Row = tuple[int, list[str]]  # a line number, and its cells


@dataclass(frozen=True)
class FileOptions:
    """The header is the first row that contains one of `header_keys`. The first key is the one that errors name."""

    header_keys: tuple[str, ...]
    encoding: str | None = None
    missing_header_advice: str = ""


def read_file(path: Path, options: FileOptions, notes: list[Note]) -> list[RawTable]:
    if not path.is_file():
        raise InputError(f"There is no file or directory {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
    require_supported_format(path)
    keys = set(map(normalize_name, options.header_keys))
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        tables = _read_workbook(path, keys, notes)
    elif path.suffix.lower() == JSON_SUFFIX:
        tables = [_read_json(path, _decode_file(path, options.encoding, notes))]
    else:
        tables = _read_delimited(path, _decode_file(path, options.encoding, notes), keys)
    if not tables:
        raise InputError(
            f"{path} has no header with a column '{options.header_keys[0]}' in its first {MAX_HEADER_ROW} lines. "
            f"{options.missing_header_advice}".strip()
        )
    return tables


def require_supported_format(path: Path) -> None:
    if advice := CONVERSION_ADVICE.get(path.suffix.lower()):
        raise InputError(f"{path} is a {path.suffix} file, which is not read. {advice}. Then fit the result.")


def _decode_file(path: Path, encoding: str | None, notes: list[Note]) -> str:
    advice = "State its encoding, as in --encoding shift_jis, cp1251 or cp1252, or save it as CSV (UTF-8)."
    if encoding:
        try:
            return path.read_bytes().decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise InputError(f"encoding must name a text encoding, such as shift_jis, got '{encoding}'.") from None
        except UnicodeError as error:
            raise InputError(f"{path} is not text in {encoding}: {error}. {advice}") from None
    decoded = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {advice}")
    text = str(decoded)
    if decoded.encoding == "cp1252" and not text.isascii():
        notes.append(Note(NoteKind.INFO, "Read as Windows-1252: {count}. --encoding states another.", 1, "file"))
    return text


def _read_workbook(path: Path, keys: Collection[str], notes: list[Note]) -> list[RawTable]:
    try:
        workbook = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="calamine")
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}. If it is text, rename it to .csv.") from None
    tables = []
    for name, worksheet in workbook.items():
        source, rows = f"{path} ({name})", list(enumerate(worksheet.to_numpy().tolist(), 1))
        if header := _find_header(rows, keys):
            line, headings = header
            tables.append(_build_table(source, headings, rows[line:], None))
        elif worksheet.size:
            template = "Passed over: {source}, which has no column of participants."
            notes.append(Note(NoteKind.INPUT_SKIPPED, template, values={"source": source}))
    return tables


def _read_json(path: Path, text: str) -> RawTable:
    """Read an array of objects, as jsPsych saves its trials. Nested values become JSON text, as in its CSV."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    records = document.get("trials") if isinstance(document, dict) else document
    if not (isinstance(records, list) and all(isinstance(record, dict) for record in records) and any(records)):
        raise InputError(f"{path} must hold an array with an object for each trial, as jsPsych saves it.")
    header = list(dict.fromkeys(name for record in records for name in record))
    rows = [[_format_json_value(record.get(name, "")) for name in header] for record in records]
    return RawTable.from_rows(str(path), header, rows, range(1, len(rows) + 1), "record")


def _format_json_value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _read_delimited(path: Path, text: str, keys: Collection[str]) -> list[RawTable]:
    stream = io.StringIO(text, newline="")
    csv.field_size_limit(MAX_FILE_BYTES)  # jsPsych stores whole pages and images in a cell.
    for separator in SEPARATORS:
        stream.seek(0)
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        if header := _find_header(((reader.line_num, row) for row in reader), keys):
            last_line, headings = header
            stream.seek(0)
            rows = _iterate_rows(path, islice(stream, last_line, None), separator, last_line)
            return [_build_table(str(path), headings, rows, separator)]
    return []


def _iterate_rows(path: Path, lines: Iterable[str], separator: str, line_offset: int) -> Iterator[Row]:
    # Without `strict`, an unclosed quote would consume all later rows.
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), line_offset + 1
    try:
        for row in reader:
            yield line, row
            line = line_offset + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: a quote is not closed at the end of its value ({error}).") from None


def _find_header(rows: Iterable[Row], keys: Collection[str]) -> Row | None:
    previous: Row = (0, [])
    for line, row in islice(rows, MAX_HEADER_ROW):
        headings = [cell.strip() for cell in row]
        if is_legacy_qualtrics_header(previous[1], headings):
            return previous
        spellings = {normalize_name(name) for heading in headings for name in (heading, strip_otree_prefix(heading))}
        if not spellings.isdisjoint(keys) and sum(map(bool, headings)) > 1:
            return line, headings
        previous = line, headings
    return None


def _build_table(source: str, header: list[str], rows: Iterable[Row], separator: str | None) -> RawTable:
    row_unit = "line" if separator else "row"
    width = max(index for index, heading in enumerate(header) if heading) + 1
    lines, flat_cells, overflow, section_starts = [], [], {}, [0]
    for line, row in rows:
        if row == header:
            section_starts.append(len(lines))
        elif "".join(row).strip():
            if len(row) > width:
                overflow[line] = row[width:]
            lines.append(line)
            # Most cells repeat, so interning keeps a large file small in memory.
            flat_cells += map(sys.intern, row[:width] + [TRUNCATED] * (width - len(row)))
    cells = np.array(flat_cells, dtype=object).reshape(len(lines), width)
    # Data that are appended to an earlier download of the same data repeat its header and all its rows.
    for previous, start in pairwise(section_starts):
        if start - previous > 1 and np.array_equal(cells[previous:start], cells[start : 2 * start - previous]):
            raise InputError(
                f"{source}, {row_unit} {lines[start]}: the header and the rows from {row_unit} {lines[previous]} "
                "are repeated here, as if the data were pasted twice. Remove the first copy."
            )
    if long_lines := [line for line, extra in overflow.items() if "".join(extra).strip()]:
        # R's write.table numbers the rows without a heading. With commas as separators, decimal commas look the same.
        has_row_numbers = (
            len({text for text in cells[:, 0] if text.isdigit()}) == len(lines) == len(overflow)
            and separator != ","
            and width == len(header)
            and all(len(extra) == 1 for extra in overflow.values())
        )
        if not has_row_numbers:
            advice = "A value that holds the separator, such as a query or a decimal comma, needs quotes around it."
            raise InputError(
                f"{source}, {row_unit} {long_lines[0]}: there are more values than the header's {width} columns. "
                + (advice if separator and width == len(header) else "Give each column a heading.")
            )
        cells = np.hstack([cells[:, 1:], np.array(list(overflow.values()), dtype=object)])
    return RawTable.from_rows(source, header[:width], cells, lines, row_unit)
