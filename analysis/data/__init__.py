"""Converts files and DataFrames into validated tidy tables. The caller supplies a reader for each task."""

from .analysis_plan import AnalysisPlanRecord, read_analysis_plan
from .dataset import Dataset, get_natural_sort_key, index_participants
from .loader import LoadedData, load_data
from .networks import NetworkSpec
from .notes import Note, NoteKind
from .raw_table import ColumnMapping
from .sources import Source
from .task_reader import TaskReader

__all__ = [
    "AnalysisPlanRecord",
    "ColumnMapping",
    "Dataset",
    "LoadedData",
    "NetworkSpec",
    "Note",
    "NoteKind",
    "Source",
    "TaskReader",
    "get_natural_sort_key",
    "index_participants",
    "load_data",
    "read_analysis_plan",
]
