"""The child processes that run fits and exports."""

import os

import pytest

from pennylab.experiment import InputError
from pennylab.server.jobs.subprocess_runner import run_in_subprocess


def test_a_job_is_killed_at_its_timeout():
    with pytest.raises(InputError, match=r"timeout of 0\.5 s"):
        run_in_subprocess("signal:pause", 0.5)


@pytest.mark.slow
def test_standard_input_of_a_job_is_the_null_device():
    """On Windows, a thread that is blocked on standard input hangs the import of NumPy."""
    assert run_in_subprocess("sys:stdin.read", 60) == ""


@pytest.mark.slow
def test_the_environment_sets_the_niceness(monkeypatch):
    monkeypatch.setenv("PENNYLAB_JOB_NICENESS", "1")
    assert run_in_subprocess("os:getpriority", 60, which=os.PRIO_PROCESS, who=0) == min(os.nice(0) + 1, 19)
    monkeypatch.setenv("PENNYLAB_JOB_NICENESS", "low")
    with pytest.raises(InputError, match="PENNYLAB_JOB_NICENESS must be"):
        run_in_subprocess("os:getpid", 60)
