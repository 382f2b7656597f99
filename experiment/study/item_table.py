"""Reads a CSV table of items into the structure of `items: scenarios:`, and locates issues by row and column."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass

from ..config.yaml_document import Document, KeyPath, StudyError, ValidationIssue, YamlMapping, YamlSequence
from ..content.stimulus_context import ITEM
from ..errors import InputError
from .factor_schema import MAX_ITEMS
from .item_headings import ColumnPath, parse_heading

MAX_COLUMNS = 200
MAX_HEADER_CHARACTERS = 20_000
_ITEM_HEADING = re.compile(
    rf"""(?:^|(?P<before>[,;\t]))[ \xa0"]*+{ITEM}[ \xa0"]*+(?:$|(?P<after>[,;\t]))""", re.IGNORECASE | re.MULTILINE
)
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|N/A|DIV/0!|NUM!|ERROR!)|Err:\d+")


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    line: int  # greater than `number` after a cell with line breaks
    cells: list[str]

    def get_cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class ItemTable(Document):
    """Stored studies are read by this class too, so the data that it makes of a valid file must never change."""

    def __init__(self, file: str, content: bytes) -> None:
        super().__init__(file)
        self._header, *self._rows = read_rows(file, content)
        self._path_by_column: dict[int, ColumnPath] = {}
        self._row_by_item: dict[str, Row] = {}

    def list_networks(self) -> list[str]:
        """Return the cells of the column `network`."""
        indexes = [index for index, heading in enumerate(self._header.cells) if heading.lower() == "network"]
        return [row.get_cell(index) for row in self._rows for index in indexes]

    def build_data(
        self, variables: Collection[str], factors: Collection[str], list_settings: Collection[ColumnPath]
    ) -> None:
        """Fill `data`. `list_settings` has the paths of the steps' settings whose cells have one entry to a line."""
        self._parse_header(variables, factors)
        item_column = next(index for index, path in self._path_by_column.items() if path == (ITEM,))
        for row in self._rows:
            name = row.get_cell(item_column)
            if not name:
                self._add_issue(row, item_column, "The item has no name. Give it one.")
            elif (first := self._row_by_item.setdefault(name, row)) is not row:
                self._add_issue(row, item_column, f"Row {first.number} also has the item '{name}'. Rename one.")
            else:
                self._add_item(name, row, list_settings)
        if not self._rows:
            self._add_issue(self._header, None, "The table has no items. Add one row for each, below this row.")

    def create_issue(self, key_path: KeyPath, message: str) -> ValidationIssue:
        """Return an issue at the cell of `key_path`, which starts with an item's name, or else at its row."""
        row, path = self._row_by_item.get(str(key_path[0]), self._header) if key_path else self._header, key_path[1:]
        columns = (
            index
            for index, column_path in self._path_by_column.items()
            if len(path) >= min(2, len(column_path)) and all(a == b for a, b in zip(path, column_path, strict=False))
        )
        return self._locate_issue(row, next(columns, None), message)

    def _parse_header(self, variables: Collection[str], factors: Collection[str]) -> None:
        for index, heading in enumerate(self._header.cells):
            try:
                path = parse_heading(heading, variables, factors) if heading else ()
            except InputError as error:
                self._add_issue(self._header, index, str(error))
                continue
            if path in self._path_by_column.values():
                self._add_issue(self._header, index, "An earlier column has the same meaning. Remove one.")
            elif path:
                self._path_by_column[index] = path

    def _add_item(self, name: str, row: Row, list_settings: Collection[ColumnPath]) -> None:
        item = self.data.add_entry(name, YamlMapping(), row.line)
        for index, text in enumerate(row.cells):
            path = self._path_by_column.get(index)
            if text and not self._header.get_cell(index):
                self._add_issue(row, index, "This cell's column has no heading. Add one, or quote text with commas.")
            elif path and _SPREADSHEET_ERROR.fullmatch(text):
                self._add_issue(row, index, f"'{text}' is a spreadsheet's error. Type the cell's text again.")
            elif text and path and path != (ITEM,):
                parent = item
                for key in path[:-1]:
                    parent = parent[key] if key in parent else parent.add_entry(key, YamlMapping(), row.line)
                parent.add_entry(path[-1], _split_lines(text, row) if path in list_settings else text, row.line)
        for variable in item.get("variables", {}).values():
            if "name" not in variable and "present" in variable:
                variable.add_entry("name", variable["present"], row.line)

    def _add_issue(self, row: Row, column: int | None, message: str) -> None:
        self.problems.append(self._locate_issue(row, column, message))

    def _locate_issue(self, row: Row, column: int | None, message: str) -> ValidationIssue:
        location = f"Row {row.number}"
        if column is not None:
            heading = self._header.get_cell(column)
            location += f", column {_format_column_letters(column)}" + (f" ({heading[:60]})" if heading else "")
        return ValidationIssue(self.file, row.line, f"{location}: {message}")


def read_rows(file: str, content: bytes) -> list[Row]:
    """Return the rows that are not blank, starting with the header. The delimiter is the one next to `item`."""

    def build_error(line: int, message: str) -> StudyError:
        return StudyError([ValidationIssue(file, line, message)])

    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise build_error(line, "This is not UTF-8 text. In your spreadsheet, save it as 'CSV UTF-8'.") from None
    if "\0" in text:
        raise build_error(
            1, "This holds null characters, so it is not UTF-8 text. In your spreadsheet, save it as 'CSV UTF-8'."
        )
    text = io.StringIO(text, newline=None).read()
    missing_header = f"The first row should hold the columns' headings, and one of them should be '{ITEM}'."
    if not (heading := _ITEM_HEADING.search(text, 0, MAX_HEADER_CHARACTERS)):
        raise build_error(1, missing_header)
    header_line, delimiter = text.count("\n", 0, heading.start()) + 1, heading["after"] or heading["before"] or ","
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    number = line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if (len(rows) > MAX_ITEMS and any(cells)) or len(cells) > MAX_COLUMNS:
                raise build_error(line, f"The limit is {MAX_ITEMS} items and {MAX_COLUMNS} columns.")
            if line >= header_line and any(cells):
                rows.append(Row(number, line, cells))
            elif any(cells[1:]):  # only a title may precede the header
                raise build_error(line, missing_header)
            number, line = number + 1, reader.line_num + 1
    except csv.Error as error:
        raise build_error(line, f"Row {number} is not valid CSV ({error}). Check its quotation marks.") from None
    if not rows or ITEM not in map(str.lower, rows[0].cells):
        raise build_error(1, missing_header)
    return rows


def _split_lines(text: str, row: Row) -> YamlSequence:
    entries = YamlSequence(line.strip() for line in text.splitlines() if line.strip())
    entries.lines = dict.fromkeys(range(len(entries)), row.line)
    return entries


def _format_column_letters(index: int) -> str:
    """Return a spreadsheet's name for the 0-based column `index`: A to Z, then AA."""
    return (_format_column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
