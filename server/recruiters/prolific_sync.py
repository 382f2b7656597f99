"""Reads the study and its submissions from Prolific, and makes Prolific follow the study's own state."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Row, bindparam, select

from ...experiment.policies.recruiting import normalize_id
from ...experiment.table_schema import COMPLETED, ERASED
from ..storage.schema import get_utc_now, participants, prolific_studies, prolific_submissions, recruits
from ..storage.study_state import CLOSED, OPEN, read_state, record_event
from .prolific_account import ProlificAccount, build_study_columns, read_stored_study, read_stored_submissions
from .prolific_client import ProlificError
from .prolific_replies import (
    ABANDONED_STATUSES,
    ACTIVE,
    FINISHED_STATUSES,
    IN_PROGRESS_STATUSES,
    PAUSED,
    UNPUBLISHED,
    RemoteStudy,
    Submission,
)
from .prolific_settlement import resend_approvals, settle_batches
from .prolific_study import read_local_status

# If a person has several submissions, the status that comes first here counts.
_STATUS_RANKS = {status: rank for rank, status in enumerate((*FINISHED_STATUSES, *IN_PROGRESS_STATUSES))}
_TRANSITION_EVENTS = {"STOP": "Stopped on Prolific", "PAUSE": "Paused on Prolific", "START": "Resumed on Prolific"}
_UPDATE_SUBMISSION = prolific_submissions.update().where(prolific_submissions.c.participant == bindparam("number"))
_RELEASE_SLOTS = (
    participants.update()
    .where(participants.c.holds_place == True)  # noqa: E712 - SQLite uses the index only for =
    .where(
        participants.c.id.in_(
            select(prolific_submissions.c.participant).where(prolific_submissions.c.status.in_(ABANDONED_STATUSES))
        )
    )
    .values(holds_place=False)
)


@dataclass(frozen=True)
class _Changes:
    inserts: list[dict[str, object]]
    updates: list[dict[str, object]]
    unmatched: list[Submission]
    erasure_count: int


def synchronize_study(account: ProlificAccount) -> list[Submission]:
    """Safe to run concurrently, and to interrupt anywhere.

    A ProlificError is stored for display. It is raised only if a read failed, so a refused change blocks no payment.
    Returns the finished submissions that match no participant. They are not stored, since some may be of erased people.
    """
    stored, started_at = account.require_study(), get_utc_now()
    try:
        remote, transition_error = _apply_admission(account, stored, account.client.get_study(stored.study_id))
        submissions = [] if remote.status == UNPUBLISHED else account.client.list_submissions(remote.id)
    except ProlificError as error:
        _store_error(account, error)
        raise
    unmatched = _store_snapshot(account, remote, submissions, started_at)
    try:
        resend_approvals(account, remote.id)
    except ProlificError as error:
        _store_error(account, error)
    if transition_error:
        _store_error(account, transition_error)
    return unmatched


def find_mismatches(connection: Connection) -> tuple[list[Row], list[Row]]:
    """Return the participants who finished only here, and those who finished only on Prolific."""
    query = select(participants.c.id, participants.c.status, prolific_submissions.c.status.label("remote_status"))
    query = query.outerjoin(prolific_submissions).where(participants.c.status != ERASED).order_by(participants.c.id)
    rows = [row for row in connection.execute(query) if (row.status == COMPLETED) != _is_finished(row.remote_status)]
    return [row for row in rows if row.status == COMPLETED], [row for row in rows if row.status != COMPLETED]


def _is_finished(remote_status: str | None) -> bool:
    return remote_status in FINISHED_STATUSES


def _store_error(account: ProlificAccount, error: ProlificError) -> None:
    message = re.sub(r"[A-Za-z0-9]{24}", "[ID]", str(error))  # an erasure does not reach this column
    with account.database.begin_write(exclusive=False) as connection:
        connection.execute(prolific_studies.update().values(error=message))


def _apply_admission(
    account: ProlificAccount, stored: Row, remote: RemoteStudy
) -> tuple[RemoteStudy, ProlificError | None]:
    """Return the study after any transition that is due, and the error of one that had no effect."""
    with account.database.begin_read() as connection:
        admission = read_local_status(connection, account.versions).admission
    if admission == CLOSED and remote.status in (ACTIVE, PAUSED):
        action = "STOP"
    elif admission != OPEN and remote.status == ACTIVE:
        action = "PAUSE"
        _set_auto_paused(account, True)  # before the request, whose reply may be lost
    elif admission == OPEN and remote.status == PAUSED and stored.is_auto_paused:
        action = "START"
    else:
        if stored.is_auto_paused and admission == OPEN and remote.status == ACTIVE:
            _set_auto_paused(account, False)
        return remote, None
    try:
        account.client.transition_study(remote.id, action)
    except ProlificError as error:
        if account.client.get_study(remote.id).status == remote.status:
            return remote, error
    with account.database.begin_write() as connection:
        connection.execute(prolific_studies.update().values(is_auto_paused=action == "PAUSE"))
        record_event(connection, _TRANSITION_EVENTS[action])
    return account.client.get_study(remote.id), None


def _set_auto_paused(account: ProlificAccount, is_auto_paused: bool) -> None:
    with account.database.begin_write(exclusive=False) as connection:
        connection.execute(prolific_studies.update().values(is_auto_paused=is_auto_paused))


def _store_snapshot(
    account: ProlificAccount, remote: RemoteStudy, submissions: list[Submission], started_at: datetime
) -> list[Submission]:
    # Computed outside the write transaction, which blocks participants, and again only after a concurrent change.
    with account.database.begin_read() as connection:
        before, changes = read_stored_study(connection), _compute_changes(connection, submissions)
    with account.database.begin_write() as connection:
        stored = read_stored_study(connection)
        if not (before and stored) or stored.study_id != remote.id or (stored.synced_at or started_at) > started_at:
            return changes.unmatched
        if stored.synced_at != before.synced_at or read_state(connection).erasures != changes.erasure_count:
            changes = _compute_changes(connection, submissions)
        for statement, rows in (
            (prolific_submissions.insert(), changes.inserts),
            (_UPDATE_SUBMISSION, changes.updates),
        ):
            if rows:
                connection.execute(statement, rows)
        connection.execute(_RELEASE_SLOTS)
        active_count = sum(submission.status in IN_PROGRESS_STATUSES for submission in submissions)
        columns = {"active_count": active_count, "unmatched_count": len(changes.unmatched), "error": None}
        connection.execute(
            prolific_studies.update().values(**columns, **build_study_columns(remote), synced_at=started_at)
        )
        settle_batches(connection, account.versions)
    return changes.unmatched


def _compute_changes(connection: Connection, submissions: list[Submission]) -> _Changes:
    by_payee = defaultdict[str, list[Submission]](list)
    for submission in sorted(submissions, key=lambda entry: _STATUS_RANKS.get(entry.status, len(_STATUS_RANKS))):
        by_payee[submission.participant_id.lower()].append(submission)
    stored, inserts, updates, matched = read_stored_submissions(connection), [], [], set[str]()
    query = select(recruits.c.participant, recruits.c.recruiter_id).where(recruits.c.participant.is_not(None))
    for participant, recruiter_id in connection.execute(query):
        if not (own := by_payee.get(payee := normalize_id(recruiter_id).lower())):
            continue
        matched.add(payee)
        values = {"status": own[0].status, "bonus_cents": sum(sum(entry.bonus_payments) for entry in own)}
        if not (row := stored.get(participant)):
            inserts.append({"participant": participant, "unrelated_cents": 0, **values})
        elif values != {"status": row.status, "bonus_cents": row.bonus_cents}:
            updates.append({"number": participant, **values})
    unmatched = [own[0] for payee, own in by_payee.items() if payee not in matched and _is_finished(own[0].status)]
    return _Changes(inserts, updates, unmatched, read_state(connection).erasures)
