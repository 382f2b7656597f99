"""Handles participants' requests, independently of the web framework."""

import secrets
from collections.abc import Sequence
from random import Random
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.exc import OperationalError

from ..experiment import Study
from ..experiment.steps.base import InvalidResponseError
from ..experiment.steps.judgment_step import get_deadline_ms
from .error_log import log_failure
from .pages.renderer import build_screen_payload, build_timer_payload
from .storage.database import Database
from .storage.enrollment import AdmissionStatus, enroll_participant, get_admission_status
from .storage.guards import DatabaseLostError
from .storage.participants import Participant, find_by_tokens, is_token_erased
from .storage.responses import Outcome, Submission, store_answers
from .storage.study_state import read_state
from .storage.timers import TimerRequest, start_timer
from .storage.version_cache import StudyVersionCache

Reply = tuple[int, dict[str, Any]]  # a status and its JSON
CONFLICT_MESSAGES = {
    "conflict": "This trial already has another answer, which stands.",
    "out_of_turn": "This is not the trial that the participant is at.",
}
REJECTION_MESSAGES = {"no_id": "The link lacks an ID.", "paused": "The study is paused.", "full": "The study is full."}


class StartRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    token: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{32}$")]
    bot: Annotated[str, Field(pattern=r"^[^\x00]+$", max_length=2000)] | None = None
    seed: int | None = None


def generate_token() -> str:
    return secrets.token_urlsafe(24)


class ParticipantService:
    def __init__(self, database: Database, simulated: bool) -> None:
        self.database, self.simulated, self.versions = database, simulated, StudyVersionCache()
        with database.begin_read() as connection:
            # Cached, so that error messages are available while the database is not.
            self.fallback_study = self.versions.get(connection, read_state(connection).version)

    def get_study(self, version: str) -> Study:
        with self.database.begin_read() as connection:
            return self.versions.get(connection, version)

    def get_admission_status(self, query: str) -> AdmissionStatus:
        with self.database.begin_read() as connection:
            admission_status = get_admission_status(connection, self.versions, query)
        self.fallback_study = admission_status.study
        return admission_status

    def find_participant(self, token: str) -> Participant | None:
        with self.database.begin_read() as connection:
            return find_by_tokens(connection, self.versions, [token]).get(token, [None])[0]

    def is_erased(self, token: str) -> bool:
        with self.database.begin_read() as connection:
            return is_token_erased(connection, token)

    def start_session(self, start_request: StartRequest, query: str, *, even_if_full: bool = False) -> Reply:
        """Enrols a participant. Idempotent: a repeated token returns the same participant."""
        if not self.simulated and (start_request.bot is not None or start_request.seed is not None):
            return 403, {"error": "This server collects real data, and refuses bots. Serve the study with --simulated."}
        with self.database.begin_write() as connection:
            if not (
                participant := find_by_tokens(connection, self.versions, [start_request.token]).get(
                    start_request.token, [None]
                )[0]
            ):
                if is_token_erased(connection, start_request.token):
                    return 403, {"error": self.fallback_study.wording["erased"]}
                admission_status = get_admission_status(connection, self.versions, query)
                if admission_status.refusal and not even_if_full:
                    return 403, {
                        "error": REJECTION_MESSAGES[admission_status.refusal],
                        "turned_away": admission_status.refusal,
                    }
                rng = Random(secrets.randbits(128) if start_request.seed is None else start_request.seed)
                participant = enroll_participant(
                    connection, self.versions, admission_status, start_request.token, start_request.bot, rng
                )
        return 200, {
            "address": f"p/{start_request.token}",
            **(_build_next_screen(participant) if participant.is_bot else {}),
        }

    def start_timer(self, token: str, timer_request: TimerRequest) -> Reply:
        """Starts or resumes the timer of the current trial, and replies with its stimulus unless it has expired."""
        with self.database.begin_write(exclusive=False) as connection:
            if not (found := find_by_tokens(connection, self.versions, [token], lock=True).get(token)):
                return self._build_reply(None)
            participant, session_state = found[0], found[0].session_state
            if timer_request.position != session_state.position or session_state.ended:
                return self._build_reply(("out_of_turn", participant))
            if get_deadline_ms(session_state.step, session_state.trial) is None:
                return 400, {"error": f"The trial at position {session_state.position} has no deadline."}
            elapsed_ms = start_timer(connection, participant, timer_request.keys)
        return 200, build_timer_payload(session_state, elapsed_ms)

    def submit_responses(self, submissions: Sequence[tuple[str, Submission]]) -> list[Reply]:
        """Stores all submissions in one transaction, and returns their replies after the commit."""
        try:
            with self.database.begin_write(exclusive=False) as connection:
                outcomes = store_answers(connection, self.versions, submissions)
            return [self._build_reply(outcome) for outcome in outcomes]
        except Exception as error:
            if len(submissions) > 1 and not isinstance(error, OperationalError | DatabaseLostError):
                # Retry each submission separately, so that one failure does not affect the others.
                return [reply for submission in submissions for reply in self.submit_responses([submission])]
            log_failure("Storing answers", error)
            return [(503, {"error": self.fallback_study.wording["unavailable"]})] * len(submissions)

    def _build_reply(self, outcome: tuple[Outcome, Participant] | InvalidResponseError | None) -> Reply:
        if outcome is None:
            return 404, {"error": self.fallback_study.wording["unknown_link"]}
        if isinstance(outcome, InvalidResponseError):
            return 422, {"error": str(outcome), "field": outcome.field}
        result, participant = outcome
        if result in CONFLICT_MESSAGES:
            return 409, {"error": CONFLICT_MESSAGES[result], **_build_next_screen(participant)}
        return 200, _build_next_screen(participant)


def _build_next_screen(participant: Participant) -> dict[str, Any]:
    session_state = participant.session_state
    payload = build_screen_payload(session_state, participant.recruiter_id)
    if participant.is_timer_started:
        payload["timer_started"] = True
    if not participant.is_bot:
        return payload
    # Bots do not parse HTML, so they also receive the screen's content as data.
    screen_data = {
        "version": session_state.study.version,
        "cell": session_state.schedule["cell"],
        "cast": session_state.schedule["cast"],
        "trial": session_state.trial,
        "number": participant.id,
    }
    return payload | {"shown": screen_data}
