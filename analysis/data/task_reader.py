"""The interface through which the loader reads one task's answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from ...experiment import Network
from .notes import Note, NoteKind
from .raw_table import RawTable


@dataclass(frozen=True)
class ReadContext:
    network: Network
    notes: list[Note]  # readers append to it
    rating_scale: tuple[float, float] | None = None  # None if the source's scale is not stated
    shares_of: int | None = None


class TaskReader(ABC):
    name: ClassVar[str]
    """The name of the task, and of its table in a study's export."""
    columns: ClassVar[tuple[str, ...]]
    """The canonical column names of the long layout, onto which `--columns` can map headings."""
    item_column: ClassVar[str]
    """The column of the result that identifies what was asked."""
    value_column: ClassVar[str]
    """The column of the result that holds the answer."""
    layout_description: ClassVar[str]
    """The columns that `has_long_layout` and `has_wide_layout` look for, for error messages."""

    @abstractmethod
    def has_long_layout(self, table: RawTable, network: Network) -> bool:
        """Whether a foreign table has a row for each of this task's answers."""

    def has_wide_layout(self, table: RawTable, network: Network) -> bool:
        """Whether a foreign table has a column for each item. It is called only if no task has a long layout."""
        return False

    @abstractmethod
    def read_answers(self, table: RawTable, context: ReadContext) -> pd.DataFrame:
        """Return a row for each answer, with the column `participant` and the label of its row in `table` as index."""

    def drop_missing(self, answers: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
        """Remove the missing answers from all that `read_answers` returned for one dataset, and note their count."""
        is_missing = answers[self.value_column].isna()
        if is_missing.any():
            template = "Left out of {task}: {count}."
            notes.append(Note(NoteKind.ANSWERS_MISSING, template, int(is_missing.sum()), "missing answer", self.name))
        return answers[~is_missing]
