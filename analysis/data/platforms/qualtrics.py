"""Removes the extra header rows, previews and tests from a Qualtrics export."""

import re
from dataclasses import replace

import pandas as pd

from ....experiment import InputError
from ..cell_parsers import parse_binary
from ..notes import Note, NoteKind
from ..raw_table import RawTable, normalize_name

QUALTRICS_ID = "ResponseId"
_LEGACY_ID = "V1"
_IMPORT_ID_PREFIX = '{"ImportId"'  # starts each cell of the third header row
_ID_LABEL = re.compile(r"(response|antwort|beantwortungs?)[ -]?id", re.IGNORECASE)  # in the second header row
# The Status of previews, tests and spam, as a code or as a label in the account's language.
_TEST_STATUS = re.compile(
    r"1|2|8|9|12|17|40|.*(preview|test|spam|vorschau|aperçu|vista previa|prueba|anteprima|voorbeeld).*", re.IGNORECASE
)
_TEST_CHANNELS = ("preview", "test")  # DistributionChannel, which is not translated


def is_legacy_qualtrics_header(first_row: list[str], second_row: list[str]) -> bool:
    """The legacy export calls its own columns V1 to V10, and names them in a second header row."""
    return first_row[:1] == [_LEGACY_ID] and bool(second_row and _ID_LABEL.fullmatch(second_row[0]))


def is_qualtrics(table: RawTable) -> bool:
    return _is_legacy(table) or bool(table.match_heading(QUALTRICS_ID))


def _is_legacy(table: RawTable) -> bool:
    return is_legacy_qualtrics_header(table.header, table.cells.head(1).to_numpy().astype(str).ravel().tolist())


def adapt_qualtrics(table: RawTable, notes: list[Note]) -> RawTable:
    is_legacy = _is_legacy(table)
    id_column = 0 if is_legacy else table.match_heading(QUALTRICS_ID)[0]
    is_label_row = _find_label_rows(table, id_column)
    labels = table.cells[is_label_row].iloc[0].tolist() if is_label_row.any() else []
    table = _resolve_labels(table, labels).filter_rows(~is_label_row)
    table = table.with_default_mapping("participant", table.header[id_column])

    def find_own_column(name: str) -> int | None:
        if is_legacy:
            return labels.index(name) if name in labels else None
        return next(iter(table.match_heading(name)), None)

    is_test = pd.Series(False, table.cells.index)
    if (status := find_own_column("Status")) is not None:
        is_test |= table.parse_text(status, lambda text: bool(_TEST_STATUS.fullmatch(text))).astype(bool)
    if (channel := find_own_column("DistributionChannel")) is not None:
        is_test |= table.parse_text(channel, str.lower).isin(_TEST_CHANNELS)
    if is_test.any():
        template = "Passed over: {count} that Qualtrics marks as preview, test or spam."
        notes.append(Note(NoteKind.INPUT_SKIPPED, template, int(is_test.sum()), "row"))
    table = table.filter_rows(~is_test)
    if (finished := find_own_column("Finished")) is not None and not table.is_present_or_mapped("exclusion"):
        reasons = table.parse_values(finished, lambda cell: "" if parse_binary(cell) else "did not finish in Qualtrics")
        table = table.with_columns({"exclusion": reasons})
    return table


def drop_label_rows(table: RawTable, id_column: int) -> RawTable:
    return table.filter_rows(~_find_label_rows(table, id_column))


def _find_label_rows(table: RawTable, id_column: int) -> pd.Series:
    """Return a mask of the second and third header rows."""
    is_import_row = table.parse_text(id_column, lambda text: text.startswith(_IMPORT_ID_PREFIX)).astype(bool)
    has_id_label = table.parse_text(id_column, lambda text: bool(_ID_LABEL.fullmatch(text))).astype(bool)
    is_label_row = is_import_row | is_import_row.shift(-1, fill_value=False) | has_id_label
    if table.header[id_column] == QUALTRICS_ID:
        # In a workbook in any language, the label is the only cell above the IDs that is not of the form R_abc.
        is_id = table.parse_text(id_column, lambda text: text.startswith("R_")).astype(bool)
        if is_id.any() and is_id.iloc[1:].all():
            is_label_row |= ~is_id
    return is_label_row


def _resolve_labels(table: RawTable, labels: list[str]) -> RawTable:
    """Let the column mapping name a column by its label in the second header row."""

    def resolve_name(name: str) -> str:
        columns = [index for index, label in enumerate(labels) if normalize_name(label) == normalize_name(name)]
        if table.match_heading(name) or not columns:
            return name
        if len(columns) > 1:
            headings = ", ".join(table.header[column] for column in columns)
            raise InputError(f"In {table.source}, '{name}' labels the columns {headings}. Name one in --columns.")
        return table.header[columns[0]]

    return replace(table, source_names={key: tuple(map(resolve_name, v)) for key, v in table.source_names.items()})
