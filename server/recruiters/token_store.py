"""Stores Prolific's API token outside the database and the study directory, so that no copy of either contains it."""

import os
import re
from pathlib import Path
from tempfile import NamedTemporaryFile

from ...experiment import InputError

TOKEN_VARIABLE, DIRECTORY_VARIABLE = "PENNYLAB_PROLIFIC_TOKEN", "PENNYLAB_SECRETS_DIRECTORY"


def parse_token(text: str) -> str:
    """Return the token in pasted `text`. The InputError for an invalid one does not quote it."""
    if not (match := re.fullmatch(r"(?:Token\s+)?([\w.~+/=-]{16,500})", text.strip().strip("\"'"), re.ASCII)):
        raise InputError("That is not a Prolific API token. Copy the whole token, which has no spaces.")
    return match[1]


def get_environment_token() -> str | None:
    return os.environ.get(TOKEN_VARIABLE, "").strip() or None


def read_token(identity: str) -> str | None:
    """Return the unparsed token for the database with this `identity`. The environment's takes precedence."""
    try:
        return get_environment_token() or _get_token_path(identity).read_text("ascii", errors="replace")
    except (OSError, RuntimeError):  # RuntimeError: the user has no home directory
        return None


def write_token(identity: str, token: str) -> None:
    """Write `token` atomically, readable only by its owner."""
    try:
        path = _get_token_path(identity)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", encoding="ascii", dir=path.parent, delete=False) as file:
            file.write(token)
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"The token could not be saved ({error}). Set {DIRECTORY_VARIABLE} to a writable directory."
        ) from None


def delete_token(identity: str) -> None:
    _get_token_path(identity).unlink(missing_ok=True)


def _get_token_path(identity: str) -> Path:
    return Path(os.environ.get(DIRECTORY_VARIABLE) or Path.home() / ".pennylab") / f"prolific-{identity}.token"
