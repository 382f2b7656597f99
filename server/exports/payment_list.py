"""Payment lists as CSV. They are the only place where recruiters' IDs leave the database."""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from io import StringIO
from typing import Literal

from sqlalchemy import Connection

from ...experiment import InputError
from ...experiment.table_schema import Row, escape_for_spreadsheet, format_participant_name
from ..storage import ledger
from ..storage.bootstrap import open_database
from ..storage.ledger import NO_STUDY_ID, PAID, Earning, Item, Kind, to_amount
from ..storage.quality_metrics import format_timestamp
from ..storage.version_cache import StudyVersionCache

Listing = Literal["all", "approve", "bonus"]
COLUMNS = ("recruiter_id", "participant", "status", "bonus", "excluded", "started_at", "last_seen_at", "simulated")
LEDGER_COLUMNS = ("approved", "bonus_paid")


def payments(
    folder: str | os.PathLike[str],
    listing: Listing = "all",
    *,
    database: str | None = None,
    simulated: bool = False,
    study_id: str | None = None,
) -> str:
    """Return a payment list as CSV. Nothing is recorded in the ledger.

    Parameters
    ----------
    folder : path
        The study directory.
    listing : {"all", "approve", "bonus"}
        "all" is every participant, with a header. "approve" is one ID per line, and "bonus" is `id,amount`. Those
        two have no header, and omit whatever is on a pending or paid list of the ledger. A bonus is also omitted
        while Prolific reports one for that participant that the ledger lacks.
    database : str, optional
        A database URL. By default, the SQLite file in the study directory.
    simulated : bool
        Whether to read the simulated database.
    study_id : str, optional
        Select one of the recruiter's studies, such as a Prolific STUDY_ID. "none" selects links that had none.

    Returns
    -------
    str
        The CSV text.

    Raises
    ------
    InputError
        If there are no data, if `study_id` is unknown, or if it is omitted while payments are due in several studies.
    """
    if listing not in ("all", *ledger.KINDS):
        raise InputError(f"listing must be 'all', 'approve' or 'bonus', not {listing!r}.")
    with (
        closing(open_database(folder, database, simulated=simulated, create=False)) as storage,
        storage.begin_read() as connection,
    ):
        earnings = list(ledger.read_earnings(connection, StudyVersionCache()))
        study_id = _validate_study_id(earnings, study_id)
        if listing == "all":
            selected = [earning for earning in earnings if study_id in (None, earning.study_id)]
            return _format_participants(list(_build_rows(connection, selected, simulated)))
        due = _select_study(ledger.find_due_items(connection, earnings, listing), study_id)
        items = (item for items in due.values() for item in items)
        return format_items(listing, sorted(items, key=lambda item: item.participant))


def prepare_batches(
    connection: Connection,
    versions: StudyVersionCache,
    kind: Kind,
    study_id: str | None,
    finished_before: datetime | None,
) -> list[int]:
    """Creates a pending batch of what is due for `study_id`, or one for each study if it is None. Returns their IDs."""
    earnings = list(ledger.read_earnings(connection, versions))
    study_id = _validate_study_id(earnings, study_id)
    due = ledger.find_due_items(connection, earnings, kind, finished_before)
    return [ledger.create_batch(connection, kind, key, items) for key, items in due.items() if study_id in (None, key)]


def format_batch(connection: Connection, versions: StudyVersionCache, batch_id: int) -> str:
    """The CSV of a pending batch. Any other is refused, since sending it to the recruiter could pay people twice."""
    batch = ledger.get_batch(connection, batch_id)
    if batch.status != ledger.PENDING:
        raise InputError(f"Payment list {batch_id} is marked {batch.status}. Only a pending list can be downloaded.")
    return format_items(batch.kind, ledger.read_batch_items(connection, versions, batch_id))


def format_items(kind: Kind, items: Iterable[Item]) -> str:
    # An ID starts with a letter or a digit, so it is never a formula.
    return _format_csv([item.payee, to_amount(item.cents)] if kind == "bonus" else [item.payee] for item in items)


def _validate_study_id(earnings: list[Earning], study_id: str | None) -> str | None:
    if study_id is None:
        return None
    known = sorted({earning.study_id for earning in earnings})
    if (normalized := study_id.strip().lower()) not in known:
        raise InputError(f"Nobody came with the study ID {study_id!r}. The study IDs are: {', '.join(known)}.")
    return normalized


def _select_study(due: dict[str, list[Item]], study_id: str | None) -> dict[str, list[Item]]:
    if study_id:
        return {study_id: due.get(study_id, [])}
    if len(due.keys() - {NO_STUDY_ID}) > 1:
        raise InputError(
            f"Payments are due in several of the recruiter's studies, and each needs its own list: {', '.join(due)}. "
            "Choose one with --study-id (study_id= in Python), or use the dashboard's Payments page."
        )
    return due


def _build_rows(connection: Connection, earnings: list[Earning], simulated: bool) -> Iterator[Row]:
    approved, paid = (ledger.sum_batched_cents(connection, kind, PAID) for kind in ledger.KINDS)
    for earning in earnings:
        participant = earning.participant
        identity = (earning.payee or participant.recruiter_id, format_participant_name(participant.id, simulated))
        outcome = (participant.status, to_amount(earning.cents), participant.exclusion is not None)
        values = (
            *identity,
            *outcome,
            format_timestamp(participant.started_at),
            format_timestamp(participant.seen_at),
            simulated,
        )
        values += (participant.id in approved, to_amount(paid.get(participant.id, 0)))
        yield {**earning.parameters, **dict(zip((*COLUMNS, *LEDGER_COLUMNS), values, strict=True))}


def _format_participants(rows: list[Row]) -> str:
    parameters = (name for participant in rows for name in participant if name not in LEDGER_COLUMNS)
    columns = dict.fromkeys((*COLUMNS, *parameters, *LEDGER_COLUMNS))
    return _format_csv(map(escape_for_spreadsheet, row) for row in (columns, *(map(row.get, columns) for row in rows)))


def _format_csv(rows: Iterable[Iterable[object]]) -> str:
    text = StringIO()
    cells = ([str(value).upper() if isinstance(value, bool) else value for value in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()
