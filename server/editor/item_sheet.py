"""Edits a study's CSV table of items. Only the records that change are rewritten."""

import codecs
import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass

from ...experiment import InputError
from ...experiment.config.yaml_document import KeyPath
from ...experiment.content.stimulus_context import ITEM
from ...experiment.study.item_table import read_rows
from .actions import Edit

TABLE_PATH = ("items", "file")  # a cell's key path continues with its row's number and its column's index
_NEWLINE = re.compile(r"\r\n?|\n")


@dataclass
class ItemSheet:
    headings: list[str]
    rows: dict[int, list[str]]  # by the number that a spreadsheet shows. Each is at least as long as `headings`

    @property
    def name_column(self) -> int:
        return [heading.lower() for heading in self.headings].index(ITEM)

    @property
    def item_names(self) -> list[str]:
        return self.list_cells(ITEM)

    def list_cells(self, heading: str) -> list[str]:
        """Return the cells under the lower-case `heading`, or [] if there is no such column."""
        columns = [index for index, text in enumerate(self.headings) if text.lower() == heading]
        return [row[index] for index in columns[:1] for row in self.rows.values()]

    def get_row(self, key_path: KeyPath) -> list[str]:
        if len(key_path) < 3 or key_path[2] not in self.rows:
            raise InputError(f"path {list(key_path)} does not lead to a row of the table.")
        return self.rows[int(key_path[2])]


def read_sheet(name: str, content: bytes) -> ItemSheet:
    """Raises StudyError if `content` is not a table of items."""
    header, *rows = read_rows(name, content)
    padding = [""] * len(header.cells)
    return ItemSheet(header.cells, {row.number: row.cells + padding[len(row.cells) :] for row in rows})


def write_sheet(name: str, content: bytes, sheet: ItemSheet) -> bytes:
    """Return `content` with the cells of `sheet`. Rows with new numbers are appended."""
    old_sheet, old_rows = read_sheet(name, content), read_rows(name, content)
    text = content.decode("utf-8-sig")
    lines, newline = io.StringIO(text, newline="").readlines(), next(iter(_NEWLINE.findall(text)), "\n")

    def read_record(first_line: int, delimiter: str) -> tuple[list[str], int]:
        reader = csv.reader(lines[first_line - 1 :], delimiter=delimiter, skipinitialspace=True)
        return [cell.strip() for cell in next(reader)], reader.line_num

    def format_record(cells: list[str]) -> str:
        # The writer quotes only the line breaks that its own terminator contains.
        csv.writer(buffer := io.StringIO(), delimiter=delimiter, lineterminator="\r\n").writerow(cells)
        return buffer.getvalue().removesuffix("\r\n") + newline

    delimiter = next((d for d in ",;\t" if read_record(old_rows[0].line, d)[0] == old_sheet.headings), ",")
    for row in reversed(old_rows):
        is_header = row is old_rows[0]
        old_cells, cells = ((s.headings if is_header else s.rows.get(row.number)) for s in (old_sheet, sheet))
        if cells != old_cells:
            end = row.line - 1 + read_record(row.line, delimiter)[1]
            lines[row.line - 1 : end] = [format_record(cells)] if cells else []
    if added := [format_record(cells) for number, cells in sheet.rows.items() if number not in old_sheet.rows]:
        lines += added if lines[-1].endswith(("\r", "\n")) else [newline, *added]
    result = (codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b"") + "".join(lines).encode()
    read_sheet(name, result)
    return result


def set_cell(sheet: ItemSheet, edit: Edit) -> None:
    row = sheet.get_row(edit.path)
    if edit.path[-1] not in range(len(row)):
        raise InputError(f"path {list(edit.path)} does not lead to a cell of the table.")
    column = int(edit.path[-1])
    if column == sheet.name_column and edit.text != row[column]:
        _validate_item_name(sheet, edit.text)
    row[column] = edit.text


def add_row(sheet: ItemSheet, edit: Edit) -> KeyPath:
    _validate_item_name(sheet, edit.text)
    sheet.rows[number := max(sheet.rows, default=1) + 1] = [""] * len(sheet.headings)
    sheet.rows[number][sheet.name_column] = edit.text
    return (*TABLE_PATH, number)


def remove_row(sheet: ItemSheet, edit: Edit) -> None:
    sheet.get_row(edit.path)
    del sheet.rows[int(edit.path[2])]


def add_column(sheet: ItemSheet, edit: Edit) -> KeyPath | None:
    """Append a column headed `edit.text`. `edit.path` leads to the row whose new cell gets the focus, if any."""
    if not edit.text or edit.text.lower() in map(str.lower, sheet.headings):
        raise InputError("Each column needs a heading of its own.")
    column = len(sheet.headings)
    sheet.headings.append(edit.text)
    for row in sheet.rows.values():
        row.insert(column, "")
    return (*edit.path, column) if len(edit.path) == 3 and edit.path[2] in sheet.rows else None


def remove_column(sheet: ItemSheet, edit: Edit) -> None:
    """Remove the column whose index is `edit.argument`."""
    if edit.argument not in (str(index) for index in range(len(sheet.headings)) if index != sheet.name_column):
        raise InputError(f"argument must be the index of a column other than '{ITEM}', got {edit.argument!r}.")
    for cells in (sheet.headings, *sheet.rows.values()):
        del cells[int(edit.argument)]


def rename_sheet_role(sheet: ItemSheet, old_role: str, new_role: str) -> None:
    """Rename a variable in the headings, the networks, the queries and the placeholders."""
    word = re.compile(rf"\b{re.escape(old_role)}\b")
    placeholder = re.compile(rf"(?<=\{{){re.escape(old_role)}(?=[.}}])")
    patterns = [
        word if heading.lower().endswith(("network", ".queries", ".pairs")) else placeholder
        for heading in sheet.headings
    ]
    for row in sheet.rows.values():
        row[: len(patterns)] = [pattern.sub(new_role, cell) for pattern, cell in zip(patterns, row, strict=False)]
    sheet.headings = [word.sub(new_role, heading) for heading in sheet.headings]


def _validate_item_name(sheet: ItemSheet, name: str) -> None:
    if not name or name in sheet.item_names:
        raise InputError("Each item needs a name of its own.")


SHEET_ACTIONS: dict[str, Callable[[ItemSheet, Edit], KeyPath | None]] = {
    action.__name__: action for action in (set_cell, add_row, remove_row, add_column, remove_column)
}
