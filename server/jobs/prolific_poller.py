"""Synchronizes with Prolific periodically, in a thread of its own. Without a token and a draft it sends nothing."""

import time
from contextlib import suppress
from datetime import timedelta
from typing import NoReturn

from ..error_log import log_failure
from ..recruiters.prolific_account import open_account, read_stored_study
from ..recruiters.prolific_client import DEFAULT_POLL_SECONDS, ProlificError, read_poll_seconds
from ..recruiters.prolific_replies import UNPUBLISHED
from ..recruiters.prolific_settlement import list_unsettled_batches
from ..recruiters.prolific_sync import synchronize_study
from ..recruiters.token_store import read_token
from ..storage.database import Database
from ..storage.schema import get_utc_now, prolific_studies
from ..storage.study_state import read_state
from ..storage.version_cache import StudyVersionCache

IDLE_INTERVAL_FACTOR = 6  # for a draft, or a completed study with no unsettled batch


def poll_prolific(database: Database) -> NoReturn:
    versions = StudyVersionCache()
    while True:
        start_time, poll_seconds = time.monotonic(), DEFAULT_POLL_SECONDS
        try:
            poll_seconds = read_poll_seconds()
            if _claim_synchronization(database, poll_seconds):
                with suppress(ProlificError), open_account(database, versions) as account:  # shown on the dashboard
                    synchronize_study(account)
        except Exception as error:
            log_failure("Reading from Prolific", error)
        # A delay of at least the duration limits a large study's requests to half of the wall time.
        time.sleep(max(poll_seconds / 4, time.monotonic() - start_time))


def _claim_synchronization(database: Database, poll_seconds: float) -> bool:
    """True for one replica in each interval, so that replicas do not multiply the request rate."""
    timestamp = get_utc_now()
    with database.begin_read() as connection:
        stored = read_stored_study(connection)
        if not stored or not read_token(read_state(connection).identity):
            return False
        is_idle = stored.status in (UNPUBLISHED, "COMPLETED") and not list_unsettled_batches(connection)
    delay = timedelta(seconds=poll_seconds * (IDLE_INTERVAL_FACTOR - 1) if is_idle else 0)
    if stored.next_sync_at + delay > timestamp:
        return False
    claim = prolific_studies.update().filter_by(next_sync_at=stored.next_sync_at)
    with database.begin_write(exclusive=False) as connection:
        return connection.execute(claim.values(next_sync_at=timestamp + timedelta(seconds=poll_seconds))).rowcount > 0
