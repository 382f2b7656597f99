"""A second process, for work that holds the GIL: compiling kernels and saving figures.

Only commands start one. A spawned process imports the main module again, which would rerun a user's unguarded script.
"""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_executor: ContextVar[ProcessPoolExecutor | None] = ContextVar("helper_process", default=None)


@contextmanager
def use_helper_process() -> Generator[None]:
    """Within the block, `submit_job` uses a second process, which starts with the first job."""
    executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _initialize_process, gc.get_threshold())
    token = _executor.set(executor)
    try:
        yield
    finally:
        _executor.reset(token)
        executor.shutdown(wait=False, cancel_futures=True)


def has_helper_process() -> bool:
    return _executor.get() is not None


def submit_job(function: Callable[..., None], *arguments: Any) -> Future[None]:
    """Call `function` in the helper process. Without one, call it now and return a completed future."""
    if executor := _executor.get():
        return executor.submit(function, *arguments)
    future = Future[None]()
    future.set_result(function(*arguments))
    return future


def _initialize_process(*gc_threshold: int) -> None:
    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    gc.set_threshold(*gc_threshold)
    atexit.register(gc.freeze)  # the parent waits for this process to exit
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl+C
    threading.Thread(target=exit_with_parent, daemon=True).start()
