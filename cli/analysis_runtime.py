"""Process-wide settings for the commands that fit models."""

import atexit
import gc
import os
from collections.abc import Callable, Generator
from contextlib import contextmanager, nullcontext
from functools import cache

from .options import show_progress

# At the default of 700 allocations, collections over the imported libraries take a tenth of a small fit's time.
GC_THRESHOLD = 50_000


@contextmanager
def start_analysis(workers: int | None, *, report: bool) -> Generator[Callable[[str, int], Callable[[int], None]]]:
    """Yield a factory of progress callbacks. With several `workers`, a helper process shares compilation and figures.

    Call it before importing the analysis, so that the helper process starts in the meantime.
    """
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # skips the collections at interpreter shutdown

    from ..analysis.common.helper_process import submit_job, use_helper_process
    from ..analysis.common.plotting import import_pdf_backend

    is_parallel = (workers or os.cpu_count() or 1) > 1
    with use_helper_process() if is_parallel else nullcontext(), show_progress() as progress:
        if is_parallel and report:
            submit_job(import_pdf_backend)

        @cache
        def compile_once() -> None:
            from ..analysis.fitting.precompilation import precompile_kernels

            precompile_kernels(progress)

        def start_task(label: str, total: int) -> Callable[[int], None]:
            compile_once()  # the input has been validated by the time of the first task
            return progress(label, total)

        yield start_task
