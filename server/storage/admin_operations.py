"""Administrative changes to a running study: the active version, exclusions and erasures."""

import logging
from datetime import timedelta

from sqlalchemy import Connection, Row, bindparam, select
from sqlalchemy.exc import OperationalError

from ...experiment import InputError, Study
from ...experiment.table_schema import COMPLETED, DEFAULT_EXCLUSION_CATEGORY, ERASED
from .assignment import count_usable_by_cell, recompute_completion_counts, serialize_cell, update_completion_count
from .database import Database
from .quality_metrics import parse_quality_metrics
from .schema import (
    answers,
    completions,
    files,
    get_utc_now,
    participants,
    plans,
    prolific_submissions,
    recruits,
    results,
    reviews,
    state,
)
from .schema import versions as stored_versions
from .study_state import read_state, update_state
from .version_cache import StudyVersionCache

_INCREMENT_CHANGES = {"changes": state.c.changes + 1}
MAX_LIVE_REWRITE_BYTES = 25_000_000  # takes about half a second
REWRITE_QUIET_PERIOD = timedelta(minutes=30)  # longer than anyone takes over one screen
_PERSONAL_TABLES = (answers, plans, reviews, recruits, prolific_submissions)


def activate_version(database: Database, study: Study) -> bool:
    """Activate `study` for new participants and apply its exclusion rules. Return False if it was already active."""
    with database.begin_write() as connection:
        current = read_state(connection)
        if current.version == study.version:
            return False
        before = StudyVersionCache().get(connection, current.version) if current.version else None
        _store_version(connection, study)
        values = {"version": study.version, "target": resolve_target(before, study, current.target)}
        update_state(connection, f"Version {study.version} put in force", **values, **_INCREMENT_CHANGES)
        if before and (changes := find_rule_changes(connection, before, study)):
            rows = [{"who": participant.id, "by_rule": by_rule} for participant, by_rule in changes]
            connection.execute(participants.update().where(participants.c.id == bindparam("who")), rows)
            recompute_completion_counts(connection)
    return True


def resolve_target(before: Study | None, after: Study, current_target: int | None) -> int | None:
    """Return the target once `after` is active. `current_target` is kept unless the file's target changed."""
    file_target = after.settings.recruiting.target
    return current_target if before and before.settings.recruiting.target == file_target else file_target


def find_rule_changes(connection: Connection, before: Study, after: Study) -> list[tuple[Row, str | None]]:
    """Each completed participant whose `by_rule` differs under the plan of `after`, with its new value."""
    if before.settings.analysis == after.settings.analysis:
        return []
    completed_query = select(participants, reviews).join(reviews).where(participants.c.status == COMPLETED)
    return [
        (participant, by_rule)
        for participant in connection.execute(completed_query.order_by(participants.c.id))
        if (by_rule := after.settings.analysis.get_exclusion_reason(parse_quality_metrics(participant)))
        != participant.by_rule
    ]


def set_exclusion(
    connection: Connection, participant_id: int, name: str, note: str | None, category: str = DEFAULT_EXCLUSION_CATEGORY
) -> None:
    """`category` is published and `note` is private. `note=None` undoes a manual exclusion, but not one by rule."""
    require_participant(connection, participant_id)
    values = {"exclusion_category": None} if note is None else {"exclusion_category": category, "holds_place": False}
    update_completion_count(connection, participant_id, -1)
    connection.execute(participants.update().filter_by(id=participant_id).values(by_hand=note, **values))
    update_completion_count(connection, participant_id, 1)
    # The reason is not logged, because an erasure does not delete events.
    update_state(
        connection, f"Exclusion of {name} undone" if note is None else f"{name} excluded", **_INCREMENT_CHANGES
    )


def erase_participant(connection: Connection, participant_id: int, name: str) -> None:
    """Delete a participant's data, idempotently, leaving a tombstone row. The caller must then purge the files."""
    if connection.scalar(select(participants.c.status).filter_by(id=participant_id)) == ERASED:
        return
    require_participant(connection, participant_id)
    update_completion_count(connection, participant_id, -1)
    for table in _PERSONAL_TABLES:
        connection.execute(table.delete().filter_by(participant=participant_id))
    cleared = dict.fromkeys(("step", "by_hand", "by_rule", "exclusion_category", "bot", "accuracy_cents"))
    cleared |= dict.fromkeys(("timer_position", "timer_started_at", "timer_key"))
    cleared |= dict.fromkeys(("started_at", "seen_at"), get_utc_now())
    tombstone = {"status": ERASED, "cell": "", "position": 0, "holds_place": False}
    connection.execute(participants.update().filter_by(id=participant_id).values(cleared | tombstone))
    connection.execute(results.update().values({column: None for column in results.c if not column.primary_key}))
    update_state(connection, f"{name} erased", erasures=state.c.erasures + 1, **_INCREMENT_CHANGES)


def purge_erased_data(database: Database, *, can_defer: bool = True) -> None:
    """Purge erased rows from the database files. The background job calls this until it has succeeded.

    An open reader prevents the rewrite. That of a large database would delay answers, so it is deferred while anyone
    is taking part.
    """
    with database.begin_read() as connection:
        before = read_state(connection)
        if before.overwritten == before.erasures:
            return
        is_recent = participants.c.seen_at >= get_utc_now() - REWRITE_QUIET_PERIOD
        active_participant = connection.scalar(
            select(participants.c.id).filter_by(holds_place=True).where(is_recent).limit(1)
        )
        defer = can_defer and active_participant and database.measure_size(connection) > MAX_LIVE_REWRITE_BYTES
    tables = [table.name for table in (*_PERSONAL_TABLES, participants, results)]
    try:
        is_purged = database.overwrite_deleted(tables, rewrite=not defer)
    except OperationalError as error:
        logging.getLogger("pennylab").warning("Erased data will be overwritten later: %s", error.orig)
        return
    if is_purged:
        with database.begin_write() as connection:
            connection.execute(state.update().values(overwritten=before.erasures))


def require_participant(connection: Connection, participant_id: int) -> Row:
    query = select(participants).where(participants.c.id == participant_id, participants.c.status != ERASED)
    if not (row := connection.execute(query).first()):
        raise InputError(f"There is no participant {participant_id}, or they have been erased.")
    return row


def _store_version(connection: Connection, study: Study) -> None:
    if not count_usable_by_cell(connection, study.design):
        zero_counts = [{"design": study.design, "cell": serialize_cell(cell), "count": 0} for cell in study.cells]
        connection.execute(completions.insert(), zero_counts)
    if not connection.scalar(select(stored_versions.c.version).filter_by(version=study.version)):
        connection.execute(
            stored_versions.insert().values(version=study.version, design=study.design, stored_at=get_utc_now())
        )
        rows = [{"version": study.version, "path": path, "content": content} for path, content in study.files.items()]
        connection.execute(files.insert(), rows)
