"""Runs bots, the power analysis and model predictions in subprocesses, so that the server imports no analysis code."""

import json
import os
import signal
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...experiment import InputError
from ...experiment.config.study_directory import DATA_DIRECTORY
from ..jobs.subprocess_runner import run_in_subprocess
from .study_store import resolve_inside

JOB_FUNCTIONS = {"predictions": "compute_predictions", "bots": "run_bots", "power": "run_power_analysis"}
REPORT_FILES = {"bots": "report.html", "power": "power.html"}
PROGRESS_FILE = "progress.json"
TIMEOUT_SECONDS = 6 * 3600


@dataclass
class Job:
    directory: Path
    version: str  # of the study on which it runs
    options: dict[str, Any]
    state: str = "running"  # then "done", "failed" or "stopped"
    result: Any = None
    error: str = ""
    is_stop_requested: bool = False

    def read_progress(self) -> dict[str, Any]:
        """Return what the subprocess last reported: `label`, `completed`, `total` and `pid`."""
        with suppress(OSError, ValueError):
            return json.loads((self.directory / PROGRESS_FILE).read_bytes())
        return {"label": "Starting", "completed": 0, "total": 0}


class JobRunner:
    """At most one job of each name runs at a time. Its files are in data/editor/NAME, apart from all other data."""

    def __init__(self, study_directory: Path) -> None:
        self._study_directory = study_directory
        self.jobs: dict[str, Job] = {}

    def start_job(self, name: str, version: str, options: dict[str, Any]) -> None:
        if name in self.jobs and self.jobs[name].state == "running":
            return
        resolve_inside(self._study_directory, DATA_DIRECTORY).mkdir(mode=0o700, exist_ok=True)
        directory = resolve_inside(self._study_directory, f"{DATA_DIRECTORY}/editor/{name}")
        directory.mkdir(parents=True, exist_ok=True)
        (directory / PROGRESS_FILE).unlink(missing_ok=True)
        self.jobs[name] = job = Job(directory, version, options)
        threading.Thread(target=self._run_job, args=(JOB_FUNCTIONS[name], job), daemon=True).start()

    def stop_job(self, name: str) -> None:
        """A subprocess that has not yet reported its process ID is stopped by a later call of `get_stamp`."""
        if (job := self.jobs.get(name)) and job.state == "running":
            job.is_stop_requested = True
            with suppress(KeyError, ProcessLookupError):
                os.kill(job.read_progress()["pid"], signal.SIGTERM)

    def get_stamp(self) -> str:
        """Return a text that changes whenever a job advances or ends."""
        for name in [name for name, job in self.jobs.items() if job.is_stop_requested]:
            self.stop_job(name)
        return repr([(job.state, job.state == "running" and job.read_progress()) for job in self.jobs.values()])

    def _run_job(self, function: str, job: Job) -> None:
        directories = {"study_directory": str(self._study_directory.resolve()), "job_directory": str(job.directory)}
        try:
            job.result = run_in_subprocess(
                f"pennylab.workflows.editor_jobs:{function}", TIMEOUT_SECONDS, **directories, **job.options
            )
            job.state = "done"
        except (InputError, OSError) as error:
            job.error, job.state = str(error), "stopped" if job.is_stop_requested else "failed"
