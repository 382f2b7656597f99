"""Answers a second beside oTree's, and beside the most that Flask allows. Run: python -m benchmarks.serving"""

import argparse
import math
import os
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import aiohttp
import numpy as np
import psutil

from benchmarks.servers import BareFlask, BenchmarkServer, OTree, Pennylab
from tests.support.load_generator import generate_load
from tests.support.servers import start_postgres

WARM_UP_SECONDS = 3


def measure_throughput(benchmark_server: BenchmarkServer, concurrency: int, seconds: float) -> dict[str, float]:
    """Timing starts once all clients have entered. Every answer that is sent during it is awaited."""
    server, entered_count, start, memory_samples = (
        benchmark_server.start_server(),
        0,
        math.inf,
        list[tuple[float, float]](),
    )

    def create_participant(http: aiohttp.ClientSession, number: int) -> object:
        participant = benchmark_server.create_client(http, number)
        start_session = participant.start_session

        async def start_and_count() -> None:
            nonlocal entered_count, start
            await start_session()
            if (entered_count := entered_count + 1) == concurrency:
                start = time.perf_counter() + WARM_UP_SECONDS

        participant.start_session = start_and_count
        return participant

    def should_stop() -> bool:
        if (is_finished := time.perf_counter() > start + seconds) and not memory_samples:
            memory_samples.extend(
                (_get_memory_megabytes(process), process.nice()) for process in server.get_process_tree()
            )
        return is_finished

    try:
        sent, latencies = np.array(generate_load(benchmark_server.url, create_participant, concurrency, should_stop)).T
    finally:
        server.kill_all()
    answered = sent + latencies
    # Each answer is weighted by the fraction of its latency inside the window, because replies come in bursts.
    seen = (np.minimum(answered, start + seconds) - np.maximum(sent, start)).clip(0)
    p50, p99 = 1000 * np.percentile(latencies[answered >= start], [50, 99])
    return {
        "rate": np.sum(seen / latencies) / seconds,
        "p50": p50,
        "p99": p99,
        "memory": sum(size for size, niceness in memory_samples if niceness <= os.nice(0)),
        "fitter": sum(size for size, niceness in memory_samples if niceness > os.nice(0)),
    }


def _get_memory_megabytes(process: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        return process.memory_full_info().pss / 1e6
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--at-once", type=int, nargs="+", default=[50, 500])
    parser.add_argument("--stored", type=int, nargs="+", default=[0, 100_000])
    parser.add_argument("--storage", nargs="+", choices=["SQLite", "PostgreSQL"], default=["SQLite", "PostgreSQL"])
    options = parser.parse_args()
    OTree.install_environment()
    print("| Database | Stored | At once | Server | Answers a second | Times oTree | p50, ms | p99, ms | MB |")
    print("|---" * 9 + "|")
    with start_postgres(waits="on") as cluster:
        for storage, stored in product(options.storage, options.stored):
            rates = {}
            for kind in (OTree, Pennylab, *([] if stored else [BareFlask])):
                with tempfile.TemporaryDirectory() as directory:
                    benchmark_server = kind(
                        Path(directory), cluster.create_database() if storage == "PostgreSQL" else None
                    )
                    benchmark_server.fill_database(stored)
                    for concurrency in options.at_once:
                        os.sync()
                        result = measure_throughput(benchmark_server, concurrency, options.seconds)
                        ratio = result["rate"] / rates.setdefault(concurrency, result["rate"])
                        memory = f"{result['memory']:.0f}"
                        if result["fitter"]:
                            memory += f" + {result['fitter']:.0f}"
                        latency = f"{result['p50']:,.0f} | {result['p99']:,.0f}"
                        figures = f"{result['rate']:,.0f} | {ratio:.1f} | {latency} | {memory}"
                        print(f"| {storage} | {stored:,} | {concurrency} | {kind.name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
