"""Executes jobs on local threads, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from .dask_executor import map_on_cluster

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class BatchExecutor:
    threads: int | None = None  # by default, one for each core
    scheduler: str | None = None

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Yield results in the order of `jobs`. Jobs are deterministic, so a cluster may retry them."""
        if self.scheduler:
            yield from map_on_cluster(self.scheduler, work, jobs)
            return
        pool = ThreadPoolExecutor(self.threads or os.cpu_count())
        try:
            yield from pool.map(work, jobs)
        finally:
            pool.shutdown(cancel_futures=True)
