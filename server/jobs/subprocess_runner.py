"""Runs CPU-intensive jobs in low-priority subprocesses, so that they do not delay participants' requests."""

import json
import os
import pkgutil
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from ...experiment import InputError

NICENESS_VARIABLE, DEFAULT_NICENESS = "PENNYLAB_JOB_NICENESS", 19
_children: set[subprocess.Popen[bytes]] = set()


def run_in_subprocess(function: str, timeout_seconds: float, /, **arguments: object) -> Any:
    """Calls "module:name". Arguments and result are JSON. Raises InputError with the cause of any failure."""
    read_niceness()
    command = [sys.executable, "-P", "-c", f"import {__name__} as runner; runner.main()"]
    with TemporaryFile() as output_file, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output_file) as child:
        assert child.stdin
        # Arguments go through the pipe: on the command line, other users could read the database password.
        child.stdin.write(json.dumps([function, arguments]).encode() + b"\n")
        child.stdin.flush()
        _children.add(child)
        try:
            child.wait(timeout_seconds)
        except subprocess.TimeoutExpired:
            raise InputError(f"Its process exceeded the timeout of {timeout_seconds:g} s, and was stopped.") from None
        finally:
            child.kill()
            _children.discard(child)
        output_file.seek(0)
        output = output_file.read()
    if not output:
        raise InputError(f"Its process was stopped (status {child.returncode}). The server may be short of memory.")
    if "error" in (reply := json.loads(output)):
        raise InputError(reply["error"])
    return reply["result"]


def read_niceness() -> int:
    """Returns the job processes' niceness. Raises InputError if the environment gives an invalid one."""
    value = os.environ.get(NICENESS_VARIABLE, "").strip() or str(DEFAULT_NICENESS)
    if value not in map(str, range(20)):
        raise InputError(f"{NICENESS_VARIABLE} must be an integer from 0 to 19, not {value!r}.")
    return int(value)


def kill_children() -> None:
    """Returns once no process of `run_in_subprocess` is left to read the database or write a temporary file."""
    for child in list(_children):
        child.kill()
        child.wait()


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(read_niceness())
    function, arguments = json.loads(sys.stdin.readline())
    # On Windows, importing NumPy hangs while a thread is blocked on standard input (numpy#24290).
    parent_pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as null_device:
        os.dup2(null_device.fileno(), sys.stdin.fileno())
    threading.Thread(target=_watch_parent, args=(parent_pipe,), daemon=True).start()
    output_file, sys.stdout = sys.stdout, sys.stderr
    try:
        json.dump({"result": pkgutil.resolve_name(function)(**arguments)}, output_file)
    except (InputError, OSError) as error:
        json.dump({"error": str(error)}, output_file)
    except Exception as error:
        json.dump({"error": f"{type(error).__name__}: {error}"}, output_file)
        raise


def _watch_parent(parent_pipe: int) -> None:
    os.read(parent_pipe, 1)  # returns when the parent's end of the pipe closes
    os._exit(1)
