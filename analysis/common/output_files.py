"""Writes output files, under one overwrite policy for every analysis command."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ...experiment import InputError
from ...experiment.table_schema import escape_for_spreadsheet

FIGURES, TABLES = "figures", "tables"
IMAGE_FORMATS = ("png", "pdf", "svg")


@dataclass(frozen=True)
class OutputLayout:
    """The files that one command may write. Paths are relative to the output directory.

    A run deletes all such files of the previous run, so that none is mistaken for a new result. The previous run is
    recognised by the header of its main table. Without it, existing files are the user's, and the run is refused.
    """

    main_table: str
    header_prefix: str
    other_files: Sequence[str] = ()
    figure_names: Sequence[str] = ()  # in figures/, each with an optional group suffix

    def find_previous_files(self, output_directory: str | os.PathLike[str]) -> list[Path]:
        """Return the previous run's files, with the main table last. Raise InputError if they are not a run's."""
        directory = Path(output_directory)
        if directory.is_file():
            raise InputError(f"{directory} is a file. Name a directory to write to.")
        names, extensions = "|".join(map(re.escape, self.figure_names)), "|".join(("csv", *IMAGE_FORMATS))
        pattern = re.compile(rf"({names})(_network\d+|_group\d+)?\.({extensions})")
        figures = [path for path in sorted(directory.glob(f"{FIGURES}/*")) if pattern.fullmatch(path.name)]
        paths = [*figures, *(directory / name for name in (*self.other_files, self.main_table))]
        existing = [path for path in paths if path.exists()]
        if existing and not self._has_header(directory / self.main_table):
            raise InputError(
                f"{existing[-1]} is not from an earlier run of this command. Move it, or choose another directory."
            )
        return existing

    def prepare_directory(self, output_directory: str | os.PathLike[str]) -> Path:
        """Create the directory and delete the previous run's files. The caller writes the main table first."""
        for path in self.find_previous_files(output_directory):
            path.unlink()
        Path(output_directory).mkdir(parents=True, exist_ok=True)
        return Path(output_directory)

    def _has_header(self, path: Path) -> bool:
        if not path.is_file():
            return False
        expected = self.header_prefix.encode()
        with path.open("rb") as file:
            return file.read(len(expected)) == expected


def write_csv(table: pd.DataFrame, file: Path, digits: int = 12) -> None:
    safe = table.apply(_escape_column)
    safe.rename(columns=escape_for_spreadsheet).to_csv(file, index=False, float_format=f"%.{digits}g")  # pyright: ignore


def _escape_column(column: pd.Series) -> pd.Series:
    if is_numeric_dtype(column):
        return column
    # A categorical maps each distinct text once.
    return (column.astype("category") if column.dtype == "str" else column).map(escape_for_spreadsheet)
