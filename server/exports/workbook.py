"""Streams the tables into an Excel workbook.

XlsxWriter writes the workbook with empty sheets, and the rows are inserted into each sheet's XML. Passing every cell
through XlsxWriter takes eight times as long as the rest of an export.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from xlsxwriter import Workbook

MAX_ROWS = 2**20 - 1  # Excel's limit, less the header
# The format spells a character that XML cannot hold as _xHHHH_, so text that already looks like that is escaped too.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class WorkbookWriter(ExitStack):
    """Buffers each sheet's rows in a temporary file in `directory`, until `save`."""

    def __init__(self, headers: Mapping[str, Sequence[str]], directory: Path) -> None:
        super().__init__()
        self._headers, self._row_counts = headers, Counter[str]()
        self._buffers = {name: self.enter_context(TemporaryFile(dir=directory)) for name in headers}  # noqa: SIM115
        self._format_cell = lru_cache(maxsize=2**10, typed=True)(_format_cell)
        self.is_within_limit = True

    def add_row(self, sheet: str, values: Iterable[object]) -> None:
        if self.is_within_limit:
            self._row_counts[sheet] = row_count = self._row_counts[sheet] + 1
            self._buffers[sheet].write(b"<row>%b</row>" % b"".join(map(self._format_cell, values)))
            self.is_within_limit = row_count <= MAX_ROWS

    def save_workbook(self, path: Path) -> None:
        sheets = {f"xl/worksheets/sheet{number}.xml": name for number, name in enumerate(self._headers, 1)}
        with ZipFile(self._build_empty_workbook()) as empty, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
            for member in empty.namelist():
                with book.open(member, "w") as target:
                    if member not in sheets:
                        target.write(empty.read(member))
                        continue
                    head, closing_tag, tail = empty.read(member).partition(b"</sheetData>")
                    # Readers trust the stated range of cells, which must end at the last row.
                    last_row = b"%d" % (self._row_counts[sheets[member]] + 1)
                    target.write(re.sub(rb'(<dimension ref="A1:[A-Z]+)1', rb"\g<1>" + last_row, head))
                    self._buffers[sheets[member]].seek(0)
                    copyfileobj(self._buffers[sheets[member]], target)
                    target.write(closing_tag + tail)

    def _build_empty_workbook(self) -> BytesIO:
        with Workbook(content := BytesIO(), {"in_memory": True}) as book:
            bold = book.add_format({"bold": True})
            for name, header in self._headers.items():
                sheet = book.add_worksheet(name)
                sheet.set_column(0, len(header) - 1, 16)
                sheet.freeze_panes(1, 0)
                for column, heading in enumerate(header):
                    sheet.write_string(0, column, heading, bold)
        return content


def _format_cell(value: object) -> bytes:
    """Text is an inline string, which is never evaluated. Cells have no reference, so an empty one is written too."""
    if isinstance(value, str):
        text = escape(_NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value))
        preserve = ' xml:space="preserve"' if text != text.strip() else ""
        return f'<c t="inlineStr"><is><t{preserve}>{text}</t></is></c>'.encode()
    if isinstance(value, bool):
        return b'<c t="b"><v>%d</v></c>' % value
    return f"<c><v>{value}</v></c>".encode() if isinstance(value, int | float) else b"<c/>"
