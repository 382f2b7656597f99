"""The server's clock for trials with a deadline.

A page receives the stimulus only by starting the timer, and learns in the same reply how much time has elapsed. From
there it measures the time itself, so the latency of its answer does not count.
"""

from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, select

from .participants import Participant
from .responses import Count
from .schema import get_utc_now, participants

MAX_KEY_COUNT = 20
TimerKey = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class TimerRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    position: Count
    # The request's own key is last. Before it are those of earlier requests whose replies were never displayed.
    keys: Annotated[list[TimerKey], Field(min_length=1, max_length=MAX_KEY_COUNT)]


def start_timer(connection: Connection, participant: Participant, keys: list[str]) -> int:
    """Start or resume the timer of the participant's current trial, and return the elapsed milliseconds.

    The timer restarts if the stored key is in `keys`, which means that the reply to its request was not displayed. The
    stored key is that of the latest request, and None once a request has resumed the timer.
    """
    position, now = participant.session_state.position, get_utc_now()
    is_participant = participants.c.id == participant.id
    timer = connection.execute(
        select(participants.c.timer_position, participants.c.timer_started_at, participants.c.timer_key).where(
            is_participant
        )
    ).one()
    update = participants.update().where(is_participant)
    if timer.timer_position != position or timer.timer_key in keys:
        connection.execute(update.values(timer_position=position, timer_started_at=now, timer_key=keys[-1]))
        return 0
    connection.execute(update.values(timer_key=None))
    # At least 1, because 0 means a new timer, and another replica's clock may be behind.
    return max(1, (now - timer.timer_started_at) // timedelta(milliseconds=1))
