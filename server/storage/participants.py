"""Looks up participants by token or by recruiter ID."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

from pydantic_core import from_json
from sqlalchemy import Connection, Row, bindparam, select

from ...experiment.policies.recruiting import normalize_id
from ...experiment.study.session_state import SessionState
from ...experiment.table_schema import ERASED, IN_PROGRESS
from .schema import answers, participants, plans, recruits, tokens
from .version_cache import StudyVersionCache

_columns = participants.c
_SELECT_BY_TOKEN = (
    select(tokens.c.token_hash, tokens.c.device, _columns.id, _columns.version, _columns.position, _columns.status)
    .add_columns(_columns.holds_place, _columns.by_hand, _columns.bot, _columns.timer_position, plans.c.plan)
    .add_columns(_columns.accuracy_cents)
    .select_from(tokens.join(participants).join(plans))
    .where(tokens.c.token_hash.in_(bindparam("hashes", expanding=True)))
)
# Rows are locked in ID order, so that two replicas cannot deadlock.
_SELECT_BY_TOKEN_FOR_UPDATE = _SELECT_BY_TOKEN.order_by(_columns.id).with_for_update(of=participants)
_PREVIOUS_RECORD = (
    select(answers.c.record)
    .where(answers.c.participant == bindparam("who"), answers.c.position < bindparam("before"))
    .order_by(answers.c.position.desc())
    .limit(1)
)
_RECRUITER_ID = select(recruits.c.recruiter_id).where(recruits.c.participant == bindparam("who"))
_RECRUIT = select(recruits).where(recruits.c.id_hash == bindparam("id_hash"))
_STATUS = select(_columns.status).join(tokens).where(tokens.c.token_hash == bindparam("token_hash"))


@dataclass
class Participant:
    id: int
    session_state: SessionState
    holds_slot: bool
    manually_excluded: bool
    is_bot: bool
    recruiter_id: str | None = None  # loaded only once the session has ended, for the exit URL
    timer_position: int | None = None  # of the latest trial whose timer was started

    @property
    def is_timer_started(self) -> bool:
        return self.timer_position == self.session_state.position


def find_by_tokens(
    connection: Connection, versions: StudyVersionCache, requested_tokens: Iterable[str], *, lock: bool = False
) -> dict[str, tuple[Participant, int]]:
    """Map each known token to its participant and device index. One participant's tokens share one object."""
    by_hash, by_id, found = {hash_token(token): token for token in requested_tokens}, dict[int, Participant](), {}
    rows = connection.execute(
        _SELECT_BY_TOKEN_FOR_UPDATE if lock else _SELECT_BY_TOKEN, {"hashes": list(by_hash)}
    ).all()
    for row in rows:
        if row.id not in by_id:
            study, schedule = versions.get(connection, row.version), from_json(row.plan)
            session_state = SessionState(study, schedule, row.position, row.status, row.accuracy_cents)
            by_id[row.id] = Participant(
                row.id,
                load_previous_record(connection, row.id, session_state),
                holds_slot=row.holds_place,
                manually_excluded=row.by_hand is not None,
                is_bot=row.bot is not None,
                recruiter_id=None if row.status == IN_PROGRESS else get_recruiter_id(connection, row.id),
                timer_position=row.timer_position,
            )
        found[by_hash[row.token_hash]] = by_id[row.id], row.device
    return found


def load_previous_record(connection: Connection, participant_id: int, session_state: SessionState) -> SessionState:
    """Return `session_state` with `previous_record`, if its trial depends on that."""
    if not session_state.needs_previous_record:
        return session_state
    stored = connection.scalar(_PREVIOUS_RECORD, {"who": participant_id, "before": session_state.position})
    return replace(session_state, previous_record=stored and from_json(stored))


def find_recruit(connection: Connection, identity: str, raw_id: str) -> Row | None:
    """The row of `recruits` for an ID in any spelling. An exact match comes first: see migration 0003."""
    for spelling in dict.fromkeys((raw_id, normalize_id(raw_id))):
        if row := connection.execute(_RECRUIT, {"id_hash": hash_recruiter_id(identity, spelling)}).first():
            return row
    return None


def is_token_erased(connection: Connection, token: str) -> bool:
    return connection.scalar(_STATUS, {"token_hash": hash_token(token)}) == ERASED


def get_recruiter_id(connection: Connection, participant_id: int) -> str | None:
    return connection.scalar(_RECRUITER_ID, {"who": participant_id})


def hash_token(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def hash_recruiter_id(identity: str, recruiter_id: str) -> str:
    return hash_token(f"{identity} {recruiter_id.strip().lower()}")


def serialize_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
