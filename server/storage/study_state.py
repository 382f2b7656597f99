"""The study state that replicas share (one row), and the event log of the experimenter's actions."""

import secrets
from dataclasses import dataclass, fields

from sqlalchemy import Connection, select

from .schema import events, get_utc_now, state

OPEN, PAUSED, CLOSED = "open", "paused", "closed"


@dataclass(frozen=True, repr=False)
class StudyState:
    identity: str
    version: str
    intake: str
    target: int | None
    password: str
    signing_key: str
    changes: int
    erasures: int
    overwritten: int
    study_directory: str | None


_READ = select(*(state.c[field.name] for field in fields(StudyState)))


def read_state(connection: Connection) -> StudyState:
    return StudyState(**connection.execute(_READ).one()._asdict())


def update_state(connection: Connection, description: str, **values: object) -> None:
    connection.execute(state.update().values(values))
    record_event(connection, description)


def record_event(connection: Connection, description: str, backup: str | None = None) -> None:
    connection.execute(events.insert().values(at=get_utc_now(), what=description, backup=backup))


def invalidate_logins(connection: Connection) -> None:
    connection.execute(state.update().values(signing_key=secrets.token_hex(16)))
