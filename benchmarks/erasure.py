"""Measures how long answers wait while people are erased from a large study. Run: python -m benchmarks.erasure"""

import argparse
import asyncio
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import httpx

from benchmarks.database_scaling import PENNYLAB, scale_database
from pennylab.experiment import new_study
from pennylab.server.storage.admin_operations import purge_erased_data
from pennylab.server.storage.database import Database
from pennylab.workflows import simulate
from tests.support.dashboard_client import DashboardClient
from tests.support.load_generator import Participant, generate_load
from tests.support.servers import ServerProcess, start_postgres

SEED_PARTICIPANT_COUNT, CONCURRENCY, ERASURE_COUNT = 100, 50, 3
INTERVAL_SECONDS, TIMEOUT_SECONDS = 4, 120


def measure_erasures(study_directory: Path, url: str, participant_count: int) -> Iterator[str]:
    simulate(study_directory, SEED_PARTICIPANT_COUNT, database=url)
    scale_database(url, PENNYLAB, participant_count // SEED_PARTICIPANT_COUNT)
    server = ServerProcess("serve", study_directory, "--simulated", "--no-fitting", "--database", url)
    start_times, deadline = list[float](), time.monotonic() + TIMEOUT_SECONDS

    async def erase_participants() -> None:
        nonlocal deadline
        await asyncio.sleep(ERASURE_COUNT * INTERVAL_SECONDS)
        for number in range(1, ERASURE_COUNT + 1):
            start_times.append(time.perf_counter())
            await asyncio.to_thread(dashboard.post_action, "erase", id=number, name=f"sim{number}")
            await asyncio.sleep(INTERVAL_SECONDS)
        deadline = 0

    try:
        with httpx.Client(base_url=server.url, timeout=TIMEOUT_SECONDS) as client:
            dashboard = DashboardClient(client, study_directory, url, simulated=True)
            answers = generate_load(
                server.url, Participant, CONCURRENCY, lambda: time.monotonic() > deadline, erase_participants
            )
    finally:
        server.stop()
    warm_time = start_times[0] - (ERASURE_COUNT - 1) * INTERVAL_SECONDS
    before = [latency for sent, latency in answers if warm_time < sent + latency < start_times[0]]
    during = [latency for sent, latency in answers if sent + latency >= start_times[0]]
    yield from (f"{1000 * max(before):,.0f}", f"{1000 * max(during):,.0f}", f"{len(during):,}")
    with closing(Database(url)) as database:
        start_time = time.perf_counter()
        purge_erased_data(database, can_defer=False)
        yield f"{time.perf_counter() - start_time:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--storage", nargs="+", choices=["SQLite", "PostgreSQL"], default=["SQLite", "PostgreSQL"])
    options = parser.parse_args()
    print("| Database | Longest wait before, ms | Longest wait during, ms | Answers during | Deferred rewrite, s |")
    print("|---|---|---|---|---|")
    with start_postgres() as cluster:
        for name in options.storage:
            with tempfile.TemporaryDirectory() as directory:
                new_study(study_directory := Path(directory) / "study")
                url = cluster.create_database() if name == "PostgreSQL" else f"sqlite:///{directory}/study.sqlite"
                print(f"| {name} |", end="")
                for figure in measure_erasures(study_directory, url, options.people):
                    print(f" {figure} |", end="", flush=True)
                print()


if __name__ == "__main__":
    main()
