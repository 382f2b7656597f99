"""Stores a batch of submissions in one transaction. The server tracks each position, and answers are append-only."""

import json
from collections import Counter
from collections.abc import Sequence
from copy import copy
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, bindparam, select

from ...experiment.policies.quality_metrics import BrowserSign, encode_signs
from ...experiment.steps.base import InvalidResponseError
from ...experiment.steps.judgment_step import MISSED_FORM, get_deadline_ms
from ...experiment.study.session_state import SessionState
from ...experiment.table_schema import COMPLETED
from .accuracy_bonus import is_accuracy_bonus_due, store_accuracy_bonus
from .assignment import serialize_cell
from .participants import Participant, find_by_tokens, get_recruiter_id, load_previous_record, serialize_json
from .quality_metrics import update_quality_metrics
from .schema import answers, completions, get_utc_now, participants
from .study_state import read_state
from .version_cache import StudyVersionCache

Count = Annotated[int, Field(ge=0, lt=2**31)]
Outcome = Literal["stored", "repeated", "conflict", "out_of_turn"]

_INSERT_ANSWER = answers.insert()
_UPDATE_PARTICIPANT = participants.update().where(participants.c.id == bindparam("participant_id"))
_INCREMENT_COMPLETIONS = (
    completions.update()
    .where(completions.c.design == bindparam("of_design"), completions.c.cell == bindparam("in_cell"))
    .values(count=completions.c.count + bindparam("increment"))
)


class Submission(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    position: Count
    form: dict[str, str]
    rt_ms: Count
    hidden_ms: Count = 0
    reloads: Count = 0
    signs: Annotated[list[BrowserSign], Field(max_length=5)] | None = None
    translated: bool = False


def store_answers(
    connection: Connection, versions: StudyVersionCache, submissions: Sequence[tuple[str, Submission]]
) -> list[tuple[Outcome, Participant] | InvalidResponseError | None]:
    """Returns the outcome of each (token, submission) pair, or None if its token is unknown."""
    found = find_by_tokens(connection, versions, (token for token, _ in submissions), lock=True)
    batch = _Batch(connection, versions)
    outcomes = [
        batch.add_submission(*found[token], submission) if token in found else None for token, submission in submissions
    ]
    batch.flush_changes()
    return outcomes


def _enforce_deadline(session_state: SessionState, submission: Submission) -> Submission:
    """Return a miss if `rt_ms` exceeds the trial's deadline. The arrival time does not matter: see `timers`."""
    deadline_ms = get_deadline_ms(session_state.step, session_state.trial)
    if deadline_ms is None or (submission.rt_ms <= deadline_ms and submission.form != MISSED_FORM):
        return submission
    hidden_ms = min(submission.hidden_ms, deadline_ms)
    return submission.model_copy(update={"form": MISSED_FORM, "rt_ms": deadline_ms, "hidden_ms": hidden_ms})


class _Batch:
    def __init__(self, connection: Connection, versions: StudyVersionCache) -> None:
        self.connection, self.versions, self.timestamp = connection, versions, get_utc_now()
        self.pending_rows: list[dict[str, Any]] = []
        self.advanced: dict[int, Participant] = {}
        self.ids_to_review: set[int] = set()

    def add_submission(
        self, participant: Participant, device: int, submission: Submission
    ) -> tuple[Outcome, Participant] | InvalidResponseError:
        session_state = participant.session_state
        if submission.position != session_state.position or session_state.ended:
            return self._classify_resubmission(participant, device, submission), copy(participant)
        submission = _enforce_deadline(session_state, submission)
        try:
            answer = session_state.parse_response(submission.form)
        except InvalidResponseError as error:
            return error
        self.pending_rows.append(
            {
                "participant": participant.id,
                "position": session_state.position,
                "record": serialize_json(answer.record),
                "rt_ms": submission.rt_ms,
                "hidden_ms": submission.hidden_ms,
                "reloads": submission.reloads,
                "stored_at": self.timestamp,
                "signs": encode_signs(submission.signs, submission.translated),
                "device": device,
            }
        )
        participant.session_state = session_state.apply_response(answer)
        if is_accuracy_bonus_due(participant.session_state):
            self._write_answers()
            participant.session_state = store_accuracy_bonus(self.connection, participant.id, participant.session_state)
        self.advanced[participant.id] = participant
        if participant.session_state.ended:
            participant.recruiter_id = get_recruiter_id(self.connection, participant.id)
        # Also after a failed quiz attempt, so that the dashboard shows a faulty question early.
        if participant.session_state.ended or answer.retry:
            self.ids_to_review.add(participant.id)
        return "stored", copy(participant)

    def flush_changes(self) -> None:
        self._write_answers()
        updates, usable = [], Counter[tuple[str, str]]()
        for participant_id, participant in self.advanced.items():
            session_state = participant.session_state
            update = {
                "position": session_state.position,
                "status": session_state.status,
                "step": session_state.furthest_step,
            }
            updates.append({"participant_id": participant_id, "seen_at": self.timestamp, **update})
            # Written only when it changes, which avoids an index update.
            if participant.holds_slot != (holds_slot := not (session_state.ended or participant.manually_excluded)):
                self.connection.execute(
                    _UPDATE_PARTICIPANT, {"participant_id": participant_id, "holds_place": holds_slot}
                )
            if participant_id in self.ids_to_review and self._review_participant(participant):
                usable[session_state.study.design, serialize_cell(session_state.schedule["cell"])] += 1
        if updates:
            self.connection.execute(_UPDATE_PARTICIPANT, updates)
        for (design, cell), increment in sorted(usable.items()):
            self.connection.execute(
                _INCREMENT_COMPLETIONS, {"of_design": design, "in_cell": cell, "increment": increment}
            )

    def _write_answers(self) -> None:
        if self.pending_rows:
            self.connection.execute(_INSERT_ANSWER, self.pending_rows)
            self.pending_rows = []

    def _review_participant(self, participant: Participant) -> bool:
        """Stores the participant's quality metrics and exclusion. Returns True for a usable completion."""
        metrics = update_quality_metrics(self.connection, participant.id, participant.session_state)
        if participant.session_state.status != COMPLETED:
            return False
        current_study = self.versions.get(self.connection, read_state(self.connection).version)
        if by_rule := current_study.settings.analysis.get_exclusion_reason(metrics):
            self.connection.execute(_UPDATE_PARTICIPANT, {"participant_id": participant.id, "by_rule": by_rule})
        return not (by_rule or participant.manually_excluded)

    def _classify_resubmission(self, participant: Participant, device: int, submission: Submission) -> Outcome:
        """Compares `submission` with the answer stored from the same `device`.

        Answers from other devices are ignored, or anyone with a recruiter ID could guess them from the status code.
        """
        self._write_answers()
        query = select(answers.c.record).filter_by(
            participant=participant.id, position=submission.position, device=device
        )
        if (stored := self.connection.scalar(query)) is None:
            return "out_of_turn"
        session_state = participant.session_state.move_to(submission.position)
        session_state = load_previous_record(self.connection, participant.id, session_state)
        try:
            answer = session_state.parse_response(_enforce_deadline(session_state, submission).form)
        except InvalidResponseError:
            return "conflict"
        return "repeated" if answer.record == json.loads(stored) else "conflict"
