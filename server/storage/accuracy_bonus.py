"""Fixes a participant's accuracy bonus at completion, so that the ledger pays the amount that they were shown."""

from dataclasses import replace

from sqlalchemy import Connection

from ...experiment.steps.accuracy_bonus.scoring import compute_accuracy_cents
from ...experiment.study.session_state import SessionState
from ...experiment.table_schema import COMPLETED
from .quality_metrics import read_responses
from .schema import participants


def is_accuracy_bonus_due(session_state: SessionState) -> bool:
    return session_state.status == COMPLETED and "accuracy_bonus" in session_state.study.kinds


def store_accuracy_bonus(connection: Connection, participant_id: int, session_state: SessionState) -> SessionState:
    """Score the stored answers, and return `session_state` with `accuracy_cents`."""
    states = ((session_state.move_to(row.position), row.record) for row in read_responses(connection, participant_id))
    cents = compute_accuracy_cents((state.step, state.context, state.trial, record) for state, record in states)
    connection.execute(participants.update().filter_by(id=participant_id).values(accuracy_cents=cents))
    return replace(session_state, accuracy_cents=cents)
