"""An unparsed table that records the source location of each cell."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ...experiment import InputError, format_suggestion
from .cell_parsers import Cell, is_missing

# The option `columns`: from a canonical name to the source's name for it, or to several for a repeated query.
ColumnMapping = Mapping[str, str | Sequence[str]]
SourceNames = Mapping[str, tuple[str, ...]]

# Sentinels for cells that are absent from the file. Both are white space, so parsers receive them as "".
TRUNCATED, NOT_ASKED = "\x1f", "\x1e"
_OTREE_PREFIX = re.compile(
    r"^(?:(?:\w+\.\d+\.)?(?:player|group|subsession)\.|participant\.|session\.(?:config\.)?)(?!_)", re.IGNORECASE
)


def normalize_name(name: object) -> str:
    return re.sub(r"[\s_]+", " ", normalize("NFKC", str(name))).strip().lower()


def strip_otree_prefix(heading: str) -> str:
    """Reduce survey.1.player.age to age. Internal fields, such as participant._round_number, keep their prefix."""
    return _OTREE_PREFIX.sub("", heading)


@dataclass(frozen=True)
class RawTable:
    source: str
    header: list[str]
    cells: pd.DataFrame  # rows and columns are labelled with integers
    origins: pd.DataFrame  # by row label: `source`, `line` and, for oTree's rounds, the headings' `round_prefix`
    source_header: list[str]  # as in the source, before an adapter added or reshaped columns; messages use it
    row_unit: str = "line"
    is_file: bool = True
    task: str | None = None  # set if the source names the table after its task
    source_names: SourceNames = field(default_factory=dict)
    survey_headings: tuple[str, ...] = ()  # of the columns that an adapter unpacked from JSON cells

    @staticmethod
    def from_rows(source: str, header: list[str], rows: Any, lines: Any, row_unit: str) -> "RawTable":
        origins = pd.DataFrame({"source": source, "line": lines})
        return RawTable(source, header, pd.DataFrame(rows, dtype=object), origins, header, row_unit)

    @staticmethod
    def from_frame(frame: pd.DataFrame, source: str, *, keep_numbers: bool = False) -> "RawTable":
        """With `keep_numbers`, numeric and boolean columns are not converted to text."""
        if any(frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        if not len(frame.columns):
            raise InputError(f"{source} has no columns.")
        cells = {}
        for index, (_, values) in enumerate(frame.items()):
            # Lists and dicts are unhashable, so objects are converted to text before they are factorized.
            codes, distinct = pd.factorize(values.astype(str) if values.dtype == object else values)
            converted = distinct.tolist() if keep_numbers and is_numeric_dtype(values) else map(str, distinct)
            cells[index] = np.array([*converted, ""], dtype=object)[codes]
        header = [str(name).strip() for name in frame.columns]
        return replace(RawTable.from_rows(source, header, cells, range(len(frame)), "row"), is_file=False)

    @property
    def is_export(self) -> bool:
        """Whether pennylab wrote the table."""
        return self.has_columns("usable", "version", "design")

    @cached_property
    def _header_spellings(self) -> list[list[str]]:
        """The header, from its exact spelling to its most normalized."""
        stripped = map(strip_otree_prefix, self.header)
        return [self.header, list(map(normalize_name, self.header)), list(map(normalize_name, stripped))]

    def match_heading(self, heading: str) -> list[int]:
        """Return the columns that match `heading` most exactly. The column mapping is not applied."""
        normalized = normalize_name(heading)
        for spelling, header in zip((heading, normalized, normalized), self._header_spellings, strict=True):
            if spelling in header:
                return [column for column, candidate in enumerate(header) if candidate == spelling]
        return []

    def is_in_source(self, heading: str) -> bool:
        """Whether this table, or the source from which an adapter split it, has a column that matches `heading`."""
        return bool(self.match_heading(heading) or replace(self, header=self.source_header).match_heading(heading))

    @cached_property
    def mapped_columns(self) -> dict[int, str]:
        """The canonical name of each column that the column mapping names."""
        pairs = ((name, heading) for name, headings in self.source_names.items() for heading in headings)
        return {column: name for name, heading in pairs for column in self.match_heading(heading)}

    def get_source_names(self, name: str) -> tuple[str, ...]:
        normalized = normalize_name(name)
        return next((names for key, names in self.source_names.items() if normalize_name(key) == normalized), ())

    def get_canonical_heading(self, column: int) -> str:
        return strip_otree_prefix(self.mapped_columns.get(column, self.header[column]))

    def translate_code(self, code: str) -> str:
        """Return the query or state onto which the column mapping maps a cell's `code`, or else `code`."""
        for spell in (str, normalize_name):
            for name, codes in self.source_names.items():
                if spell(code) in map(spell, codes):
                    return name
        return code

    def find_column(self, name: str) -> int | None:
        """Return the index of the column with the canonical `name`. Raise InputError if several match."""
        if source_names := self.get_source_names(name):
            return self.find_heading(name, source_names[0])
        return self._select_single(name, [c for c in self.match_heading(name) if c not in self.mapped_columns])

    def find_heading(self, name: str, heading: str) -> int | None:
        """Like `find_column`, for one `heading` onto which `name` is mapped."""
        return self._select_single(name, self.match_heading(heading))

    def _select_single(self, name: str, columns: list[int]) -> int | None:
        if len(columns) < 2:
            return columns[0] if columns else None
        if len(headings := dict.fromkeys(self.header[column] for column in columns)) == 1:
            raise InputError(f"{self.source} has more than one column called '{next(iter(headings))}'. Rename one.")
        raise InputError(
            f"{self.source} has more than one column that could be '{name}': {', '.join(headings)}. "
            f"Select one with --columns {name}=HEADING."
        )

    def require_column(self, name: str) -> int:
        if (column := self.find_column(name)) is None:
            raise self.build_missing_column_error(name, (*self.get_source_names(name), name)[0])
        return column

    def build_missing_column_error(self, name: str, heading: str) -> InputError:
        advice = f"Name the column for '{name}' with --columns {name}=HEADING."
        if mapped := [self.mapped_columns[c] for c in self.match_heading(heading) if c in self.mapped_columns]:
            return InputError(f"In {self.source}, --columns maps the column '{heading}' onto '{mapped[0]}'. {advice}")
        if heading in self.source_header:
            return InputError(f"In {self.source}, the column '{heading}' is not in the answers' round. {advice}")
        suggestion = format_suggestion(heading, filter(None, [*self.source_header, *self.survey_headings]))
        return InputError(f"{self.source} has no column '{heading}'. {suggestion} {advice}")

    def has_columns(self, *names: str) -> bool:
        return all(self.find_column(name) is not None for name in names)

    def is_present_or_mapped(self, name: str) -> bool:
        """Also true if `name` is mapped onto an absent column, so that `require_column` reports it."""
        return self.has_columns(name) or bool(self.get_source_names(name))

    def filter_rows(self, mask: Any) -> "RawTable":
        mask = np.asarray(mask, dtype=bool)
        return self if mask.all() else replace(self, cells=self.cells.loc[mask])

    def with_columns(self, added: Mapping[str, pd.Series]) -> "RawTable":
        new = {len(self.header) + index: texts.astype(object) for index, texts in enumerate(added.values())}
        cells = pd.concat([self.cells, pd.DataFrame(new, self.cells.index)], axis=1)
        return replace(self, header=[*self.header, *added], cells=cells)

    def with_default_mapping(self, name: str, heading: str) -> "RawTable":
        if self.is_present_or_mapped(name):
            return self
        return replace(self, source_names={**self.source_names, name: (heading,)})

    def parse_values(self, column: int, parser: Callable[[Cell], Any]) -> pd.Series:
        """Apply `parser` once to each distinct cell of `column`. An error names the cell's first location."""
        codes, distinct = pd.factorize(self.cells[column].to_numpy())
        values = []
        for code, cell in enumerate(distinct):
            try:
                values.append(parser(" ".join(normalize("NFC", cell).split()) if isinstance(cell, str) else cell))
            except InputError as error:
                row = self.cells.index[int(np.argmax(codes == code))]
                raise self.build_cell_error(row, column, str(error)) from None
        return pd.Series(values).take(codes).set_axis(self.cells.index)

    def parse_text(self, column: int, parser: Callable[[str], Any] = str) -> pd.Series:
        """Like `parse_values`, for a `parser` that accepts only text."""
        return self.parse_values(column, str if parser is str else lambda cell: parser(str(cell)))

    def find_missing(self, column: int) -> pd.Series:
        """Return a mask of the rows whose cell in `column` is empty or a missing-value marker."""
        return self.parse_values(column, is_missing).astype(bool)

    def build_cell_error(self, row: Any, column: int, message: str) -> InputError:
        origin, heading = self.origins.loc[row], self.header[column]
        if heading not in self.source_header:
            heading = origin.get("round_prefix", "") + heading
        return InputError(f"{origin['source']}, {self.row_unit} {origin['line']}, column '{heading}': {message}")


def concat_tables(tables: Iterable[RawTable]) -> list[RawTable]:
    """Concatenate the tables that have the same headings in any order, such as one file for each participant."""
    groups: dict[tuple[object, ...], list[RawTable]] = {}
    for table in tables:
        groups.setdefault((table.task, table.row_unit, table.is_file, *sorted(table.header)), []).append(table)
    return [_concat_group(group) if len(group) > 1 else group[0] for group in groups.values()]


def _concat_group(tables: list[RawTable]) -> RawTable:
    first = tables[0]
    ranks = np.argsort(np.argsort(first.header, stable=True))
    cells = np.concatenate([t.cells.to_numpy()[:, np.argsort(t.header, stable=True)[ranks]] for t in tables])
    origins = np.concatenate([table.origins.to_numpy()[table.cells.index] for table in tables])
    return replace(
        first, cells=pd.DataFrame(cells, dtype=object), origins=pd.DataFrame(origins, columns=first.origins.columns)
    )
