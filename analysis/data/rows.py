"""Selects the rows that hold answers, and parses the columns that several tasks share."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from ...experiment import InputError, Network
from ...experiment.causal.case_counts import format_cases, parse_cases
from .cell_parsers import parse_label
from .header_parser import find_unread_headings, is_query_or_state
from .notes import Note, NoteKind
from .platforms import is_jspsych
from .raw_table import NOT_ASKED, TRUNCATED, RawTable, normalize_name
from .task_reader import ReadContext

SUMMARY_LABELS = {"average", "grand total", "mean", "median", "sd", "sum", "total", "totals"}
# A spreadsheet shows a long number in scientific notation, and keeps only its first 15 digits.
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?e\+\d+|[1-9]\d{13}[1-9]0{3,}", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|(?:REF|VALUE|NUM|DIV/0)!|#{2,})")


def parse_participants(table: RawTable) -> pd.Series:
    spellings: dict[str, str] = {}

    def parse_id(text: str) -> str:
        if text.casefold().rstrip(":") in SUMMARY_LABELS:
            raise InputError(f"'{text}' looks like a summary row, not a participant. Remove the row, or change the ID.")
        if _ROUNDED_ID.fullmatch(text) or _SPREADSHEET_ERROR.fullmatch(text):
            raise InputError(
                f"'{text}' is an ID that a spreadsheet such as Excel has rounded or replaced, so different "
                "participants may share it. Use the original file, or import this column as text."
            )
        if spellings.setdefault(parse_label(text).casefold(), text) != text:
            raise InputError(
                f"'{text}' and '{spellings[text.casefold()]}' differ only in letter case. "
                "Use one spelling if they are one participant, or change one ID."
            )
        return text

    return table.parse_text(table.require_column("participant"), parse_id)


def parse_samples(table: RawTable, network: Network) -> pd.DataFrame:
    """Return the columns `participant`, `sample` and `cases`. A sample with no name is named by its cases."""
    column = table.require_column("cases")
    samples = cases = table.parse_text(column, lambda text: format_cases(parse_cases(text, network), network))
    if (column := table.find_column("sample")) is not None:
        samples = parse_names(table, column)
    return pd.DataFrame({"participant": parse_participants(table), "sample": samples, "cases": cases})


def parse_names(table: RawTable, column: int) -> pd.Series:
    """Return the labels in `column`. The most frequent spelling of each replaces the others."""
    names = table.parse_text(column, parse_label)
    counts = names.value_counts().sort_index().sort_values(kind="stable")
    preferred = {normalize_name(name).rstrip("."): name for name in counts.index}
    return names.map({name: preferred[normalize_name(name).rstrip(".")] for name in counts.index})


def find_asked(table: RawTable, column: int) -> np.ndarray:
    """Return a mask of the rows on whose screen the question in `column` was shown."""
    return table.cells[column].to_numpy() != NOT_ASKED


def select_long_rows(table: RawTable, item_column: int, value_column: int, notes: list[Note]) -> RawTable:
    """Drop the rows with no item. If such a row has an answer, it is kept for its parser to refuse."""
    is_skipped = table.find_missing(item_column)
    # jsPsych writes a row for every screen, and a table of two tasks has rows for the other task.
    if not is_jspsych(table) and not table.has_columns("query", "cases"):
        is_skipped &= table.find_missing(value_column)
    if is_skipped.any():
        template, values = "Passed over: {count} with no '{heading}'.", {"heading": table.header[item_column]}
        notes.append(Note(NoteKind.INPUT_SKIPPED, template, int(is_skipped.sum()), "row", values=values))
    table = table.filter_rows(~is_skipped)
    parse_participants(table)  # Report a summary row as such, before its other cells fail to parse.
    return table


def select_wide_rows(table: RawTable, answer_columns: Collection[int], context: ReadContext) -> RawTable:
    """Drop the rows that are blank, or on which none of `answer_columns` was asked."""
    for name, headings in table.source_names.items():
        for heading in headings:
            if is_query_or_state(name, context.network):
                table.find_heading(name, heading)  # raises InputError if it is ambiguous
                if not table.is_in_source(heading):
                    raise table.build_missing_column_error(name, heading)
    if unread := find_unread_headings(table, context.network):
        template = "Not read, since they name no query or state: the columns {headings}."
        context.notes.append(Note(NoteKind.INPUT_SKIPPED, template, values={"headings": ", ".join(map(repr, unread))}))
    # In a truncated row, it is unknown which answer is the missing one.
    last_column = max(answer_columns)
    if len(truncated := table.cells.index[table.cells[last_column] == TRUNCATED]):
        message = "the row has fewer values than the header. Leave a missing answer empty."
        raise table.build_cell_error(truncated[0], last_column, message)
    anonymous = table.filter_rows(table.parse_text(table.require_column("participant"), lambda text: not text))
    blank_rows = anonymous.cells.index[np.all([anonymous.find_missing(column) for column in answer_columns], axis=0)]
    is_asked = np.any([find_asked(table, column) for column in answer_columns], axis=0)
    return table.filter_rows(is_asked & ~table.cells.index.isin(blank_rows))
