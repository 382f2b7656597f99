"""What the operations on Prolific share: the client, the database, and the stored copy of the remote study."""

import json
from collections.abc import Generator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from ...experiment import InputError
from ..storage.database import Database
from ..storage.schema import marks, prolific_studies, prolific_submissions
from ..storage.study_state import read_state
from ..storage.version_cache import StudyVersionCache
from .prolific_client import ProlificClient
from .prolific_replies import RemoteStudy
from .token_store import parse_token, read_token


@dataclass(frozen=True)
class ProlificAccount:
    """No transaction may be open during a call of `client`, since that would block participants."""

    client: ProlificClient
    database: Database
    versions: StudyVersionCache

    def require_study(self) -> Row:
        with self.database.begin_read() as connection:
            if not (stored := read_stored_study(connection)):
                raise InputError("This study has no draft on Prolific yet.")
            return stored


@contextmanager
def open_account(
    database: Database, versions: StudyVersionCache, token: str | None = None
) -> Generator[ProlificAccount]:
    """The only constructor of a client. Raises InputError for simulated data, or without a given or stored token."""
    with database.begin_read() as connection:
        if connection.scalar(select(marks.c.simulated)):
            raise InputError("Simulated data never reaches Prolific.")
        identity = read_state(connection).identity
    if not (token := token or read_token(identity)):
        raise InputError("Prolific is not connected. Enter a token on the Prolific page.")
    with closing(ProlificClient(parse_token(token))) as client:
        yield ProlificAccount(client, database, versions)


def read_stored_study(connection: Connection) -> Row | None:
    return connection.execute(select(prolific_studies)).first()


def read_stored_submissions(connection: Connection) -> dict[int, Row]:
    return {row.participant: row for row in connection.execute(select(prolific_submissions))}


def build_study_columns(remote: RemoteStudy) -> dict[str, Any]:
    return {
        "status": remote.status,
        "total_places": remote.total_available_places,
        "taken_places": remote.places_taken,
        "reward_cents": remote.reward,
        "cost_cents": remote.total_cost,
        "codes": json.dumps(remote.codes),
    }
