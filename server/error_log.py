"""Logs the failure of a request or a job."""

import logging
import time

from sqlalchemy.exc import OperationalError

from .storage.guards import DatabaseLostError

REPEAT_LOG_SECONDS = 10
_logged_at: dict[str, float] = {}


def log_failure(operation: str, error: Exception) -> None:
    """Logs `error` without the URL, which contains a token. Frequent database errors get no traceback."""
    if isinstance(error, DatabaseLostError):
        if time.monotonic() >= _logged_at.get(str(error), -REPEAT_LOG_SECONDS) + REPEAT_LOG_SECONDS:
            _logged_at[str(error)] = time.monotonic()
            logging.getLogger("pennylab").critical("%s", error)
    elif isinstance(error, OperationalError):
        logging.getLogger("pennylab").error("%s failed: %s", operation, error.orig)
    else:
        logging.getLogger("pennylab").error("%s failed", operation, exc_info=error)
