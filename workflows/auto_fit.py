"""The automatic fit, which the server runs in a subprocess."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import pandas as pd

from ..analysis import fit
from ..analysis.data import Note, NoteKind
from ..experiment import InputError
from ..experiment.table_schema import PARTICIPANTS, VERSIONS
from .study_analysis import load_tables_for_fitting

# If more participants than this fail validation, the cause is assumed to be common to the study.
MAX_INVALID_PARTICIPANTS = 5
NOTHING_TO_FIT = "There is nothing to fit: no usable participant has answered a task that the models predict."
Tables = Mapping[str, pd.DataFrame]


def run_auto_fit(folder: str, database: str, simulated: bool, out: str) -> dict[str, Any]:
    """Writes what `pennylab fit` would, without the few participants, if any, whose answers fail validation.

    If the data allow no fit, `people` is None and `trouble` says why. Any exception but InputError propagates.
    """
    tables = load_tables_for_fitting(folder, database, simulated)
    task_tables = [table for name, table in tables.items() if name not in (PARTICIPANTS.name, VERSIONS.name)]
    respondents = {name for table in task_tables for name in table["participant"].unique()}
    usable = [name for name in tables[PARTICIPANTS.name].query("usable")["participant"] if name in respondents]
    if not usable:
        return {"people": None, "trouble": NOTHING_TO_FIT}
    try:
        return _write_results(tables, out, [])
    except InputError as error:
        failure = {"people": None, "trouble": f"These data cannot be fitted. {error}"}
    if not (invalid := _find_invalid_participants(tables, usable)):
        return failure
    messages = [
        f"{name} could not be fitted, and is left out of the report: {reason}" for name, reason in invalid.items()
    ]
    others = [name for name in tables[PARTICIPANTS.name]["participant"] if name not in invalid]
    return _write_results(_select_participants(tables, others), out, messages)


def _write_results(tables: Tables, output_directory: str, messages: list[str]) -> dict[str, Any]:
    results = fit(tables)
    participants = {name for group in results.groups if group.has_fits for name in group.data.participants}
    if not participants:
        return {"people": None, "trouble": NOTHING_TO_FIT}
    results.groups[0].data.notes.extend(
        Note(NoteKind.FIT_FAILED, "{text}", 1, values={"text": text}) for text in messages
    )
    results.write(output_directory)
    return {"people": len(participants), "trouble": "\n".join(messages) or None}


def _find_invalid_participants(tables: Tables, participants: list[str]) -> dict[str, str]:
    """The validation error of each participant whose rows make the others' unreadable. Empty if the cause is other."""
    suspects = dict(islice(_bisect_participants(tables, participants), MAX_INVALID_PARTICIPANTS + 1))
    others = [name for name in participants if name not in suspects]
    if len(suspects) > MAX_INVALID_PARTICIPANTS or not others or _get_input_error(tables, others):
        return {}
    return {name: error for name, error in suspects.items() if _get_input_error(tables, [*others, name])}


def _bisect_participants(tables: Tables, participants: list[str]) -> Iterator[tuple[str, str]]:
    """Bisect `participants`, and yield each participant whose rows fail validation alone, with the error."""
    for half in filter(None, (participants[: len(participants) // 2], participants[len(participants) // 2 :])):
        if error := _get_input_error(tables, half):
            yield from _bisect_participants(tables, half) if len(half) > 1 else [(half[0], error)]


def _get_input_error(tables: Tables, participants: list[str]) -> str | None:
    try:
        fit(_select_participants(tables, participants), by=(), vary={}, hierarchical=False)
    except InputError as error:
        return str(error)
    return None


def _select_participants(tables: Tables, participants: list[str]) -> dict[str, pd.DataFrame]:
    return {
        name: table[table["participant"].isin(participants)] if "participant" in table else table
        for name, table in tables.items()
    }
