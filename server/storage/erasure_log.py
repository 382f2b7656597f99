"""A record of erasures outside the database, from which `restore` applies them again to an older backup.

It is written beside study.yaml, where it outlasts the loss of `data`, and in `data`, which is writable in a container
whose study directory is read-only. It holds no recruiter's ID, no answer, and nothing derived from either.
"""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from ...experiment import InputError
from ...experiment.config.study_directory import DATA_DIRECTORY
from ...experiment.table_schema import ERASED
from .participants import hash_token
from .schema import get_utc_now, participants, tokens
from .study_state import read_state

LOG_FILE = "erasures.log"
UNKNOWN_KEY = "-"
_HEADER = "# Keep this file: `pennylab restore` erases these again. Fields: database, participant number, time, key.\n"


class Erasure(NamedTuple):
    identity: str  # of the database
    participant: int
    erased_at: datetime
    key: str  # a hash of the random first token. After a restore, a number can be given to a second person


def record_erasure(connection: Connection, study_directory: Path, participant: int) -> None:
    """Call it before the participant's rows are deleted. Does nothing for an unknown or erased participant."""
    if key := _get_key(connection, participant):
        erasure = Erasure(read_state(connection).identity, participant, get_utc_now(), key)
        _append_to_logs({path: [erasure] for path in _get_log_paths(study_directory)})


def synchronize_logs(connection: Connection, study_directory: Path) -> None:
    """Adds the erasures that a log lacks, such as those made through a replica on another host."""
    identity = read_state(connection).identity
    erased = connection.execute(select(participants.c.id, participants.c.seen_at).filter_by(status=ERASED)).all()
    if not erased:
        return
    try:
        logs = {path: _read_log(path) for path in _get_log_paths(study_directory)}
    except (InputError, OSError) as error:
        logging.getLogger("pennylab").error("The erasure log was not updated: %s", error)
        return
    known = {erasure for log in logs.values() for erasure in log}
    recorded = {erasure.participant for erasure in known if erasure.identity == identity}
    known |= {Erasure(identity, number, time, UNKNOWN_KEY) for number, time in erased if number not in recorded}
    _append_to_logs({path: sorted(known - set(log)) for path, log in logs.items()})


def find_logs(study_directory: Path, backup_path: Path) -> list[Path]:
    """The logs of the study, of a renamed `data` directory inside it, and beside the backup."""
    paths = (study_directory / LOG_FILE, *study_directory.glob(f"*/{LOG_FILE}"), backup_path.with_name(LOG_FILE))
    return sorted({path.resolve() for path in paths if path.is_file()})


def find_erased_participants(connection: Connection, log_paths: Iterable[Path]) -> list[int]:
    """The participants of this database who are erased according to a log, and whose data it still holds."""
    identity, found = read_state(connection).identity, set[int]()
    for erasure in {erasure for path in log_paths for erasure in _read_log(path) if erasure.identity == identity}:
        if key := _get_key(connection, erasure.participant):
            start = connection.execute(select(participants.c.started_at).filter_by(id=erasure.participant)).scalar_one()
            if erasure.key == key or (erasure.key == UNKNOWN_KEY and start <= erasure.erased_at):
                found.add(erasure.participant)
    return sorted(found)


def _get_key(connection: Connection, participant: int) -> str | None:
    first_token = select(tokens.c.token_hash).filter_by(participant=participant, device=0)
    token_hash = connection.scalar(first_token.join(participants).where(participants.c.status != ERASED))
    return token_hash and hash_token(token_hash)[:16]


def _get_log_paths(study_directory: Path) -> list[Path]:
    return [study_directory / LOG_FILE, study_directory / DATA_DIRECTORY / LOG_FILE]


def _read_log(path: Path) -> list[Erasure]:
    erasures = []
    lines = path.read_text("utf-8-sig", errors="replace").splitlines() if path.exists() else []
    for line_number, line in enumerate(lines, 1):
        if line.strip() and not line.startswith("#"):
            try:
                identity, participant, time, key = line.split()
                erasures.append(Erasure(identity, int(participant), datetime.fromisoformat(time), key))
            except ValueError:
                raise InputError(
                    f"{path}, line {line_number}: expected a database, a participant number, a time and a key. "
                    "Correct or delete that line."
                ) from None
    return erasures


def _append_to_logs(additions: dict[Path, list[Erasure]]) -> None:
    errors = []
    for path, erasures in additions.items():
        try:
            if erasures:
                _append_to_log(path, erasures)
        except OSError as error:
            errors.append(str(error))
    if len(errors) == len(additions):
        logging.getLogger("pennylab").error(
            "No erasure log is writable, so `restore` cannot apply erasures again: %s", "; ".join(errors)
        )


def _append_to_log(path: Path, erasures: list[Erasure]) -> None:
    with suppress(FileExistsError):
        path.parent.mkdir(mode=0o700)
    lines = [f"{identity} {number} {time.isoformat()} {key}" for identity, number, time, key in erasures]
    with path.open("a+b") as file:
        is_empty = file.tell() == 0
        file.seek(max(file.tell() - 1, 0))
        prefix = _HEADER if is_empty else "" if file.read(1) == b"\n" else "\n"
        file.write((prefix + "\n".join(lines) + "\n").encode())
        file.flush()
        os.fsync(file.fileno())
