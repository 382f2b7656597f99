"""What is known about each participant apart from their answers, such as their inclusion status."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

import pandas as pd

from ...experiment import InputError
from ...experiment.table_schema import COMPLETED
from .cell_parsers import Cell, parse_binary, parse_exclusion_reason
from .notes import Note, NoteKind
from .raw_table import RawTable

USABLE, EXCLUDED, INCOMPLETE, UNUSABLE = "usable", "excluded", "incomplete", "unusable"
MAX_LISTED_REASONS = 6
_NOTE_FORMS = {
    INCOMPLETE: (NoteKind.PARTICIPANTS_INCOMPLETE, "Left out: {count} who did not complete the study{reasons}."),
    EXCLUDED: (NoteKind.PARTICIPANTS_EXCLUDED, "Left out: {count} excluded{reasons}."),
    UNUSABLE: (NoteKind.PARTICIPANTS_UNUSABLE, "Left out: {count} not marked as usable{reasons}."),
}
_INCLUDED_NOTE_FORM = (NoteKind.EXCLUDED_INCLUDED, "Included on request: {count} marked as excluded{reasons}.")


class ParticipantMetadata:
    """Looks up a column in a task's own table, and then in the table of participants."""

    def __init__(self, participant_tables: list[RawTable]) -> None:
        if len(participant_tables) > 1:
            raise InputError("Two exports number their participants alike, so they cannot be fitted together.")
        self.table = participant_tables[0] if participant_tables else None
        self._known_ids: set[str] = set()
        self._omitted: dict[str, tuple[str, str]] = {}  # by participant, the inclusion status and its reason
        if self.table:
            self._record_statuses(self.table)

    def lookup_column(self, table: RawTable, name: str, parser: Callable[[Cell], Any], default: Any) -> pd.Series:
        """Return the value of the column `name` for each row of `table`, or `default` where there is none."""
        if (column := table.find_column(name)) is not None:
            return table.parse_values(column, parser)
        if self.table is None or (column := self.table.find_column(name)) is None:
            return pd.Series(default, table.cells.index)
        values = dict(zip(_get_ids(self.table), self.table.parse_values(column, parser), strict=True))
        return table.parse_text(table.require_column("participant"), lambda name: values.get(name, default))

    def get_inclusion_statuses(self, tables: list[RawTable]) -> list[pd.Series]:
        """Return each row's status. An exclusion on one of a participant's rows applies to all, in every table."""
        statuses = [self._record_statuses(table) for table in tables]
        excluded = {name for name, (status, _) in self._omitted.items() if status == EXCLUDED}
        if not excluded:
            return statuses
        return [
            status.mask(_get_ids(table).isin(excluded) & (status == USABLE), EXCLUDED)
            for table, status in zip(tables, statuses, strict=True)
        ]

    def _record_statuses(self, table: RawTable) -> pd.Series:
        is_usable = self.lookup_column(table, "usable", parse_binary, 1) == 1
        reasons = self.lookup_column(table, "exclusion", lambda cell: parse_exclusion_reason(str(cell)), "")
        # Other programs also have a column `status`, so it is read only beside a table of participants.
        progress = pd.Series(COMPLETED, table.cells.index)
        if self.table:
            progress = self.lookup_column(table, "status", str, COMPLETED)
        is_incomplete = (progress != COMPLETED) & ~is_usable
        statuses = pd.Series(USABLE, table.cells.index).case_when(
            [(is_incomplete, INCOMPLETE), (reasons != "", EXCLUDED), (~is_usable, UNUSABLE)]
        )
        ids = _get_ids(table)
        is_omitted = (statuses != USABLE).to_numpy()
        details = zip(statuses[is_omitted], reasons.mask(is_incomplete, progress)[is_omitted], strict=True)
        self._omitted |= zip(ids[is_omitted], details, strict=True)
        self._omitted.pop("", None)
        self._known_ids |= set(ids.unique().tolist()) - {""}
        return statuses

    def build_notes(self, analysed: set[str], *, with_excluded: bool) -> list[Note]:
        """Account once for every participant in the source who is not in `analysed`."""
        notes, accounted = [], set(analysed)
        for status, form in _NOTE_FORMS.items():
            is_included = with_excluded and status == EXCLUDED
            reasons = {
                name: reason
                for name, (other_status, reason) in self._omitted.items()
                if other_status == status and (name in analysed) == is_included
            }
            if reasons:
                kind, template = _INCLUDED_NOTE_FORM if is_included else form
                values = {"reasons": _format_reasons(reasons.values())}
                notes.append(Note(kind, template, len(reasons), "participant", values=values))
                accounted |= reasons.keys()
        if count := len(self._known_ids - accounted):
            template = "Left out: {count} with no answers to fit."
            notes.append(Note(NoteKind.PARTICIPANTS_WITHOUT_ANSWERS, template, count, "participant"))
        return notes


def _format_reasons(reasons: Collection[str]) -> str:
    counts = Counter(sorted(filter(None, reasons))).most_common()
    parts = [f"{reason.replace('_', ' ')}: {count:,}" for reason, count in counts[:MAX_LISTED_REASONS]]
    if len(counts) > MAX_LISTED_REASONS:
        parts.append("other reasons")
    return f" ({'; '.join(parts)})" if parts else ""


def _get_ids(table: RawTable) -> pd.Series:
    return table.parse_text(table.require_column("participant"))
