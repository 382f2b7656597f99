"""Reads a participant's stored answers, and caches their quality metrics."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, select

from ...experiment.policies.quality_metrics import QualityMetrics, compute_quality_metrics
from ...experiment.study.row_builder import StoredResponse, build_participant_rows
from ...experiment.study.session_state import SessionState
from .schema import answers, participants, plans, reviews
from .version_cache import StudyVersionCache

_SELECT_ANSWERS = select(answers).where(answers.c.participant == bindparam("who")).order_by(answers.c.position)
_DELETE_METRICS = reviews.delete().where(reviews.c.participant == bindparam("who"))
_INSERT_METRICS = reviews.insert()
_JSON_FIELDS = ("flags", "missed", "seconds_by_step")


def parse_response_row(row: Any) -> StoredResponse:
    """Parse a row of the answers table."""
    _, position, record, rt, hidden, reloads, stored_at, signs, _ = row
    timing = {"rt_ms": rt, "hidden_ms": hidden, "reloads": reloads}
    return StoredResponse(position, json.loads(record), timing, format_timestamp(stored_at), signs)


def read_responses(connection: Connection, participant_id: int) -> list[StoredResponse]:
    return [parse_response_row(row) for row in connection.execute(_SELECT_ANSWERS, {"who": participant_id}).all()]


def update_quality_metrics(connection: Connection, participant_id: int, session_state: SessionState) -> QualityMetrics:
    metrics = compute_quality_metrics(
        build_participant_rows(
            session_state.study, session_state.schedule, {}, read_responses(connection, participant_id)
        )
    )
    row = asdict(metrics) | {name: json.dumps(getattr(metrics, name)) for name in _JSON_FIELDS}
    connection.execute(_DELETE_METRICS, {"who": participant_id})
    connection.execute(_INSERT_METRICS, {"participant": participant_id, **row})
    return metrics


def parse_quality_metrics(row: Any) -> QualityMetrics:
    """Parse the quality metrics from a row that includes the columns of the reviews table."""
    stored = {name: getattr(row, name) for name in QualityMetrics.__annotations__}
    return QualityMetrics(**stored | {name: json.loads(stored[name]) for name in _JSON_FIELDS})


def backfill_quality_metrics(connection: Connection) -> None:
    """Compute quality metrics where `step` is NULL. Migrations cannot parse studies, so they request it that way."""
    versions, query = StudyVersionCache(), select(participants, plans.c.plan).join(plans)
    for participant_id in connection.scalars(
        select(participants.c.id).join(plans).where(participants.c.step.is_(None))
    ).all():
        row = connection.execute(query.where(participants.c.id == participant_id)).one()
        session_state = SessionState(
            versions.get(connection, row.version), json.loads(row.plan), row.position, row.status
        )
        connection.execute(participants.update().filter_by(id=participant_id).values(step=session_state.furthest_step))
        update_quality_metrics(connection, participant_id, session_state)


def format_timestamp(timestamp: datetime) -> str:
    return f"{timestamp.isoformat(timespec='milliseconds')}Z"
