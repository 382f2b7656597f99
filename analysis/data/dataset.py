"""Validated answers from the participants who saw one network."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_integer_dtype

from ...experiment import Network
from .notes import Note


@dataclass
class Dataset:
    network: Network
    simulated: bool = False
    design: str = ""
    # By task name, with no empty table. The task's reader defines the columns; `condition` may be added to any table.
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    versions: dict[str, int] = field(default_factory=dict)  # the participant count of each version of the study
    excluded: "Dataset | None" = None  # the participants who completed the study, but are excluded

    @property
    def participants(self) -> set[str]:
        return {name for table in self.tables.values() for name in table["participant"].unique().tolist()}

    def add_table(self, task: str, table: pd.DataFrame) -> None:
        """Append the rows of `table` to the table of `task`."""
        if len(table):
            self.tables[task] = pd.concat([self.tables.get(task), table], ignore_index=True)


def index_participants(table: pd.DataFrame) -> tuple[pd.Index, NDArray[np.int64]]:
    """Return the participants in natural order, which is independent of row order, and each row's index into them."""
    names = table["participant"].unique()
    names = np.sort(names) if is_integer_dtype(names) else sorted(names, key=get_natural_sort_key)
    participants = pd.Index(names, name="participant")
    return participants, participants.get_indexer(pd.Index(table["participant"])).astype(np.int64)


def get_natural_sort_key(name: str) -> tuple[str, str]:
    """Return a key that sorts p2 before p10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name
