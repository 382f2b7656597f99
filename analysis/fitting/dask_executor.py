"""Runs jobs on an existing Dask cluster."""

import pickle
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from ...experiment import InputError

TIMEOUT_SECONDS = 10
MAX_PENDING_JOBS = 1000
VERSION_CHECKED_PACKAGES = ("pennylab", "numba", "numpy", "pandas", "scipy")


def map_on_cluster(address: str, work: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
    try:
        import cloudpickle
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'pennylab[cluster]'") from None
    try:
        client: Any = Client(address, timeout=TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Give the address that `dask scheduler` prints."
        ) from None
    with client:
        try:
            _require_workers(client, address)
            run_job, pending = _create_job_runner(), deque[Any]()
            for job in jobs:
                # As bytes, so that neither the scheduler nor a worker with another version unpickles it.
                pending.append(client.submit(run_job, cloudpickle.dumps((work, job)), pure=False))
                if len(pending) > MAX_PENDING_JOBS:
                    yield _wait_for_result(client, address, pending.popleft())
            while pending:
                yield _wait_for_result(client, address, pending.popleft())
        except KilledWorker:
            raise InputError("Each worker that took one job died. See their logs: they may need more memory.") from None
        except (CancelledError, OSError) as error:
            raise InputError(f"The connection to the scheduler at {address} was lost: {error}") from None


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=TIMEOUT_SECONDS)
    except TimeoutError:
        raise InputError(f"The scheduler has no workers. Start some with: dask worker {address}") from None
    expected = sysconfig.get_python_version()
    for worker, actual in client.run(sysconfig.get_python_version, on_error="ignore").items():
        if actual != expected:
            raise InputError(f"The worker {worker} has Python {actual}, and needs {expected}.")


def _wait_for_result(client: Any, address: str, future: Any) -> Any:
    while True:
        try:
            return future.result(timeout=TIMEOUT_SECONDS)
        except TimeoutError:
            if not client.nthreads():  # Dask itself has no timeout here.
                _require_workers(client, address)
        except ImportError as error:
            raise InputError(str(error)) from None


def _create_job_runner() -> Callable[[bytes], Any]:
    """A nested function is pickled by value, so the version check runs even on a worker that lacks pennylab."""
    expected = {package: version(package) for package in VERSION_CHECKED_PACKAGES}

    def run_job(job: bytes) -> Any:
        from distributed import get_worker

        for package, needed in expected.items():
            try:
                found = version(package)
            except PackageNotFoundError:
                found = "none"
            if found != needed:
                raise ImportError(f"The worker {get_worker().address} needs {package} {needed}, but has {found}.")
        work, argument = pickle.loads(job)
        return work(argument)

    return run_job
