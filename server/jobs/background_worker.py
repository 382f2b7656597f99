"""Background jobs of a served study: refitting when the data change, purging erased data, and polling Prolific."""

import os
import shutil
import threading
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from sqlalchemy import Connection, func, select

from ...experiment import InputError
from ..error_log import log_failure
from ..storage.admin_operations import purge_erased_data
from ..storage.bootstrap import open_database
from ..storage.database import Database
from ..storage.locks import lock_study_directory
from ..storage.ownership import check_owner
from ..storage.schema import completions, get_utc_now, results
from ..storage.study_state import read_state
from ..storage.temporary_files import create_temporary_directory
from .monitor import Monitor, clean_up_after_stop, remove_temporary_files
from .prolific_poller import poll_prolific
from .subprocess_runner import run_in_subprocess

# Referenced by name, because the server package must not import the analysis package.
FIT_FUNCTION = "pennylab.workflows.auto_fit:run_auto_fit"
POLL_SECONDS, FIRST_RETRY_SECONDS = 1, 5
FIT_TIMEOUT_SECONDS = 6 * 3600
_RELEASE = version("pennylab")


def work(folder: str | os.PathLike[str], *, database: str | None = None, simulated: bool = False) -> NoReturn:
    """Keep the dashboard's report up to date until the process is interrupted, as `serve` does by default.

    Parameters
    ----------
    folder : path-like
        The study directory.
    database : str, optional
        A SQLite or PostgreSQL URL. By default, the SQLite file in the study's data directory.
    simulated : bool
        Use the simulated data instead of the real data.

    Raises
    ------
    InputError
        If the database cannot be opened or belongs to another study.
    """
    study_database = open_database(folder, database, simulated=simulated, create=True)
    with study_database.begin_read() as connection:
        check_owner(connection, study_database, Path(folder))
        identity = read_state(connection).identity
    remove_temporary_files(Path(folder))
    monitor = Monitor(Path(folder), study_database, identity, simulated)
    try:
        with lock_study_directory(Path(folder)):
            run_background_jobs(Path(folder), study_database, simulated, fitting=True)
    finally:
        monitor.stop_monitoring()
        study_database.close()
        clean_up_after_stop(Path(folder), study_database)


def run_background_jobs(study_directory: Path, database: Database, simulated: bool, *, fitting: bool) -> NoReturn:
    if not simulated:
        threading.Thread(target=poll_prolific, args=(database,), daemon=True).start()
    next_fit_time, retry_seconds = 0.0, FIRST_RETRY_SECONDS
    while True:
        try:
            purge_erased_data(database)
            if fitting and (start_time := time.monotonic()) >= next_fit_time:
                succeeded = _update_results(study_directory, database, simulated)
                # A delay equal to the fit's duration limits fitting to half of the wall time.
                delay_seconds = time.monotonic() - start_time + (0 if succeeded else retry_seconds)
                next_fit_time = time.monotonic() + delay_seconds
                retry_seconds = FIRST_RETRY_SECONDS if succeeded else min(2 * retry_seconds, 600)
        except Exception as error:
            log_failure("Automatic fitting", error)
        time.sleep(POLL_SECONDS)


def compute_data_fingerprint(connection: Connection) -> str | None:
    """Returns a fingerprint of the data that determine the fit, or None if no participant is usable."""
    usable = connection.scalar(select(func.sum(completions.c.count)))
    return f"{_RELEASE} {read_state(connection).changes} {usable}" if usable else None


def _update_results(study_directory: Path, database: Database, simulated: bool) -> bool:
    with database.begin_read() as connection:
        fingerprint, erasure_count = compute_data_fingerprint(connection), read_state(connection).erasures
        if fingerprint == connection.scalar(select(results.c.stamp)):
            return True
    try:
        values = (
            _run_fit_job(study_directory, database, simulated)
            if fingerprint
            else dict.fromkeys(("trouble", "people", "report", "archive"))
        )
        values |= {"stamp": fingerprint, "made_at": get_utc_now()}
    except InputError as error:
        values = {"trouble": f"The last fit failed, and will be tried again. {error}"}
    with database.begin_write(exclusive=False) as connection:
        # If a participant was erased during the fit, the results contain their data and are discarded.
        if read_state(connection).erasures == erasure_count:
            connection.execute(results.update().values(values))
    return "stamp" in values


def _run_fit_job(study_directory: Path, database: Database, simulated: bool) -> dict[str, Any]:
    with create_temporary_directory() as directory:
        output_directory = directory / "results"
        values = run_in_subprocess(
            FIT_FUNCTION,
            FIT_TIMEOUT_SECONDS,
            folder=str(study_directory),
            database=database.url,
            simulated=simulated,
            out=str(output_directory),
        )
        if values["people"] is None:  # `trouble` says why these data have no fit, which a retry would not change
            return values | {"report": None, "archive": None}
        archive = Path(shutil.make_archive(str(output_directory), "zip", output_directory))
        return values | {"report": (output_directory / "report.html").read_bytes(), "archive": archive.read_bytes()}
