"""Admission: enrolls a new participant, resumes a returning one, or refuses entry."""

import json
from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import Literal

from sqlalchemy import Connection, func, select

from ...experiment import Study
from ...experiment.policies.recruiting import FULL
from ...experiment.study.session_state import SessionState
from ...experiment.table_schema import IN_PROGRESS
from .assignment import assign_condition, count_needed, count_usable_by_cell, serialize_cell
from .participants import Participant, find_by_tokens, find_recruit, hash_recruiter_id, hash_token, serialize_json
from .schema import get_utc_now, participants, plans, recruits, tokens
from .study_state import CLOSED, PAUSED, StudyState, read_state
from .version_cache import StudyVersionCache

_INSERT_PARTICIPANT = participants.insert().returning(participants.c.id)
_INSERT_PLAN, _INSERT_TOKEN, _INSERT_RECRUIT = plans.insert(), tokens.insert(), recruits.insert()


@dataclass(frozen=True)
class AdmissionStatus:
    """The current admission status for a visitor whose URL has the query string `query`."""

    state: StudyState
    study: Study
    query: str
    usable_counts: Counter[str]
    recruiter_id: str | None
    participant: int | None  # set if recruiter_id is already stored

    @property
    def refusal(self) -> Literal["no_id", "paused", "full"] | None:
        if self.study.settings.recruiting.parameter and not self.recruiter_id:
            return "no_id"
        if self.participant:
            return None
        target = self.state.target
        is_target_met = (
            target and self.usable_counts.total() >= target
        )  # avoids a pass over all cells in the common case
        if self.state.intake == CLOSED or (is_target_met and count_needed(self.study, self.usable_counts, target) == 0):
            return FULL
        return "paused" if self.state.intake == PAUSED else None


def get_admission_status(connection: Connection, versions: StudyVersionCache, query: str) -> AdmissionStatus:
    state = read_state(connection)
    study = versions.get(connection, state.version)
    recruiting, usable_counts = study.settings.recruiting, count_usable_by_cell(connection, study.design)
    # Looked up before validation, since an earlier release or version may have stored an ID that is invalid now.
    raw_id = recruiting.get_raw_id(query)
    if raw_id and (recruit := find_recruit(connection, state.identity, raw_id)):
        return AdmissionStatus(state, study, query, usable_counts, recruit.recruiter_id, recruit.participant)
    return AdmissionStatus(state, study, query, usable_counts, recruiting.parse_recruiter_id(query), None)


def enroll_participant(
    connection: Connection,
    versions: StudyVersionCache,
    admission: AdmissionStatus,
    token: str,
    bot: str | None,
    rng: Random,
) -> Participant:
    """Attach `token` to the participant with this recruiter ID, or to a new one with a fresh condition and plan."""
    if admission.participant:
        device_count = connection.scalar(select(func.count()).where(tokens.c.participant == admission.participant))
        connection.execute(
            _INSERT_TOKEN,
            {"token_hash": hash_token(token), "participant": admission.participant, "device": device_count},
        )
        participant = find_by_tokens(connection, versions, [token])[token][0]
        _update_parameters(
            connection, participant, admission.study.settings.recruiting.extract_parameters(admission.query)
        )
        return participant
    study, timestamp = admission.study, get_utc_now()
    cell = assign_condition(connection, study, admission.usable_counts, admission.state.target, rng)
    session_state = SessionState(study, study.generate_schedule(cell, rng))
    row = {
        "version": study.version,
        "design": study.design,
        "cell": serialize_cell(cell),
        "status": session_state.status,
        "position": 0,
        "step": session_state.furthest_step,
        "holds_place": True,
        "started_at": timestamp,
        "seen_at": timestamp,
        "bot": bot,
    }
    participant_id = connection.execute(_INSERT_PARTICIPANT, row).scalar_one()
    connection.execute(_INSERT_PLAN, {"participant": participant_id, "plan": serialize_json(session_state.schedule)})
    connection.execute(_INSERT_TOKEN, {"token_hash": hash_token(token), "participant": participant_id, "device": 0})
    if admission.recruiter_id:
        recruit = {
            "id_hash": hash_recruiter_id(admission.state.identity, admission.recruiter_id),
            "recruiter_id": admission.recruiter_id,
        }
        parameters = serialize_json(study.settings.recruiting.extract_parameters(admission.query))
        connection.execute(_INSERT_RECRUIT, {**recruit, "participant": participant_id, "parameters": parameters})
    return Participant(participant_id, session_state, True, False, bot is not None)


def _update_parameters(connection: Connection, participant: Participant, parameters: dict[str, str]) -> None:
    """Store a resumed session's link `parameters`. Once the session has ended, only missing ones are added."""
    stored = json.loads(connection.scalar(select(recruits.c.parameters).filter_by(participant=participant.id)) or "{}")
    merged = stored | parameters if participant.session_state.status == IN_PROGRESS else parameters | stored
    if merged != stored:
        connection.execute(
            recruits.update().filter_by(participant=participant.id).values(parameters=serialize_json(merged))
        )
