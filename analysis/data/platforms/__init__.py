"""Adapters for the exports of Qualtrics, jsPsych and oTree."""

from collections.abc import Collection

from ..notes import Note
from ..raw_table import RawTable
from .jspsych import JSPSYCH_INDEX, adapt_jspsych, is_jspsych, is_zero_based
from .otree import OTREE_ID, adapt_otree, is_otree
from .qualtrics import QUALTRICS_ID, adapt_qualtrics, drop_label_rows, is_legacy_qualtrics_header, is_qualtrics

__all__ = [
    "PLATFORM_HEADER_KEYS",
    "adapt_table",
    "is_jspsych",
    "is_legacy_qualtrics_header",
    "is_otree",
    "is_zero_based",
]

PLATFORM_HEADER_KEYS = (QUALTRICS_ID, OTREE_ID, JSPSYCH_INDEX)


def adapt_table(
    table: RawTable, factors: Collection[str], trial_columns: Collection[str], notes: list[Note]
) -> list[RawTable]:
    """Convert a foreign table into tables that each have one header row and a column of participants."""
    if is_otree(table):
        return adapt_otree(table, factors, trial_columns, notes)
    if is_jspsych(table):
        return [adapt_jspsych(table, notes)]
    if is_qualtrics(table):
        return [adapt_qualtrics(table, notes)]
    # A Qualtrics export whose own columns were deleted still has the extra header rows.
    return [drop_label_rows(table, table.require_column("participant"))]
