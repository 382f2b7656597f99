"""Reads the columns that describe a trial: its factor levels, item, instructed numbers, deadline and confidence."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any
from unicodedata import normalize

import pandas as pd

from ...experiment import InputError, Network, format_suggestion
from ..models.bound_model import NETWORK_PARAMETERS, get_base_name, normalize_parameter_name
from .cell_parsers import Cell, is_missing, parse_binary, parse_number
from .conditions import CONDITION, CONFIDENCE, INSTRUCTED, ITEM, MISSED, get_factor_column, parse_instructed
from .notes import Note, NoteKind
from .participant_metadata import ParticipantMetadata
from .raw_table import RawTable, normalize_name

MAX_CONDITIONS = 24
EMPTY_LEVEL = "(empty)"  # in the column `condition`. A factor's own column has "".


class FactorReader:
    """Reads the levels of `by` and `other_factors`. Levels that differ only in case, width or a final period are one.

    If `is_default`, `by` lists a study's declared factors, and those that cannot be compared are dropped.
    """

    def __init__(self, by: Sequence[str], other_factors: Iterable[str], *, is_default: bool) -> None:
        if len(set(map(normalize_name, by))) < len(by):
            raise InputError(f"by must name each factor once, got {', '.join(by)}.")
        self.by, self._is_default, self._other_factors = tuple(by), is_default, tuple(other_factors)
        self.factors = tuple(dict.fromkeys([*by, *self._other_factors]))
        self._spellings: dict[str, dict[str, str]] = {factor: {} for factor in (*self.factors, ITEM)}
        self._headings: list[str] = []

    def read_levels(self, table: RawTable, metadata: ParticipantMetadata) -> dict[str, pd.Series]:
        """Return each row's level of each factor that the source has, and its item, in lower case."""
        tables = [table, metadata.table] if metadata.table else [table]
        self._headings += [heading for candidate in tables for heading in candidate.source_header if heading]
        factors = [factor for factor in self.factors if any(candidate.has_columns(factor) for candidate in tables)]
        factors += [ITEM] if ITEM not in factors and table.has_columns(ITEM) else []
        return {
            get_factor_column(factor): metadata.lookup_column(table, factor, self._create_level_parser(factor), "")
            for factor in factors
        }

    def _create_level_parser(self, factor: str) -> Callable[[Cell], str]:
        spellings = self._spellings[factor]

        def parse_level(cell: Cell) -> str:
            text = str(cell)
            level = normalize("NFKC", text).casefold().removesuffix(".")
            spellings[level] = min(text, spellings.get(level, text))
            return level

        return parse_level

    def label_conditions(self, tables: Sequence[pd.DataFrame]) -> None:
        """Restore the levels' letter case in all answers, and add the column `condition`, in place."""
        for table in tables:
            for factor, spellings in self._spellings.items():
                if (column := get_factor_column(factor)) in table:
                    table[column] = table[column].map(spellings).fillna("")
        if self._is_default:
            self.by = tuple(factor for factor in self.by if len(_list_levels(tables, [factor]) - {("",)}) > 1)
            while len(_list_levels(tables, self.by)) > MAX_CONDITIONS:
                self.by = self.by[:-1]
        for factors in ([factor] for factor in (*self.by, *self._other_factors)):
            self._validate_levels(tables, factors)
        self._validate_levels(tables, self.by)
        for table in tables:
            columns = [table[name] for name in map(get_factor_column, self.by) if name in table]
            if self._is_default:
                columns = [column for column in columns if (column != "").any()]
            if columns := [column.replace("", EMPTY_LEVEL) for column in columns]:
                table[CONDITION] = columns[0].str.cat(columns[1:], sep=", ") if columns[1:] else columns[0]

    def _validate_levels(self, tables: Sequence[pd.DataFrame], factors: Sequence[str]) -> None:
        count, name = len(_list_levels(tables, factors)), ",".join(factors)
        if len(factors) == 1 and not count:
            if name in self._headings:
                raise InputError(f"The column '{name}' is not beside the answers, or --columns maps it elsewhere.")
            raise InputError(f"There is no column '{name}' to compare by. {format_suggestion(name, self._headings)}")
        if count > MAX_CONDITIONS:
            subject = f"The column '{name}' has" if len(factors) == 1 else f"The crossed factors '{name}' have"
            raise InputError(f"{subject} {count:,} values. --by and --vary take at most {MAX_CONDITIONS}.")


def _list_levels(tables: Sequence[pd.DataFrame], factors: Sequence[str]) -> set[tuple[str, ...]]:
    """Return the combinations of levels in the tables that have all of `factors`."""
    columns = list(map(get_factor_column, factors))
    parts = (table[columns].drop_duplicates() for table in tables if columns and set(columns) <= set(table))
    return {row for part in parts for row in part.itertuples(index=False, name=None)}


def read_trial_columns(table: RawTable, network: Network, notes: list[Note], *, is_long: bool) -> dict[str, pd.Series]:
    """Return the columns `instructed` and, if each row is one answer, `missed` and `confidence`, where present."""

    def parse_numbers(cell: Cell) -> str:
        entries = () if is_missing(cell) else parse_instructed(str(cell))
        values = {normalize_parameter_name(name, network): value for name, value in entries}
        if unknown := [name for name in values if get_base_name(name) not in NETWORK_PARAMETERS]:
            raise InputError(f"'{unknown[0]}' is not one of {', '.join(NETWORK_PARAMETERS)}.")
        return ",".join(f"{name}={value:.12g}" for name, value in sorted(values.items()))

    parsers: dict[str, Callable[[Cell], Any]] = {INSTRUCTED: parse_numbers}
    if is_long:
        parsers |= {MISSED: lambda cell: not is_missing(cell) and bool(parse_binary(cell)), CONFIDENCE: parse_number}
    columns = {}
    for name, parser in parsers.items():
        try:
            if (column := table.find_column(name)) is not None:
                columns[name] = table.parse_values(column, parser)
        except InputError as error:
            # An unread miss would be fitted as an answer. In a foreign file, the other names may mean something else.
            if name == MISSED or table.is_export or table.get_source_names(name):
                raise
            values = {"name": name, "error": str(error)}
            notes.append(Note(NoteKind.INFO, "The column '{name}' is not used. {error}", values=values))
    return columns


def drop_missed(answers: pd.DataFrame, task: str, notes: list[Note]) -> pd.DataFrame:
    """Remove the trials whose deadline was missed, and note their count in each condition."""
    if MISSED not in answers:
        return answers
    is_missed = answers[MISSED].eq(True)
    conditions = answers.loc[is_missed].get(CONDITION, pd.Series("", answers.index[is_missed]))
    for condition, count in conditions.fillna("").value_counts().sort_index().items():
        template = "Left out of {task}: {count}" + (" in the condition '{condition}'." if condition else ".")
        notes.append(Note(NoteKind.ANSWERS_MISSING, template, count, "missed deadline", task, {"condition": condition}))
    return answers[~is_missed].drop(columns=MISSED)
