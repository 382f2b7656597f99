"""Injects faults into a served study under load."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from random import Random

from pennylab.server import export
from tests.support.answer_ledger import Ledger
from tests.support.load_generator import generate_load
from tests.support.servers import Postgres, ServerProcess, kill_processes, set_file_size_limit, wait_until
from tests.support.studies import make_study

CONCURRENCY = 40


class FaultInjector:
    """A served study, with one method for each fault. Each method recovers from its fault before it returns."""

    def __init__(self, directory: Path, cluster: Postgres | None, ledger: Ledger) -> None:
        make_study(directory, "every-feature")
        self.cluster, self.ledger, self.database = cluster, ledger, cluster and cluster.create_database()
        self.server = ServerProcess(
            "serve", directory, "--simulated", *(["--database", self.database] if cluster else [])
        )

    def kill_server(self) -> None:
        self.server.kill_all()
        self.server.start()

    def kill_fitter(self) -> None:
        kill_processes(wait_until(self.server.find_fit_processes))

    def restart_postgresql_abruptly(self) -> None:
        assert self.cluster
        self.cluster.stop_abruptly()
        self.cluster.start()

    def fill_disk(self) -> None:
        """The kernel refuses every write to a file, by whichever processes hold the database."""
        writers, waiting = (self.cluster or self.server).get_process_tree(), self.ledger.event_counts["503 replies"]
        set_file_size_limit(writers, "0")
        wait_until(lambda: self.ledger.event_counts["503 replies"] > waiting + CONCURRENCY)
        if self.cluster:  # which stops when it cannot write its log
            wait_until(lambda: not (self.cluster and self.cluster.get_process_tree()))
            self.cluster.start()
        else:
            set_file_size_limit(self.server.get_process_tree(), "unlimited")


def run_fault_injection(directory: Path, cluster: Postgres | None, answers: int, kills: int, seed: int) -> Ledger:
    """Writes the export to `directory`/export. Injects one of each other fault for every ten server kills."""
    rng, ledger = Random(seed), Ledger(seed)
    injector = FaultInjector(directory / "study", cluster, ledger)
    others = [injector.fill_disk, *([injector.restart_postgresql_abruptly] if cluster else [])] * -(-kills // 10)
    pending_faults: list[Callable[[], None]] = [
        *[injector.kill_server] * kills,
        *others,
        *[injector.kill_fitter] * -(-kills // 10),
    ]
    rng.shuffle(pending_faults)

    async def inject_faults() -> None:
        answers_per_fault = answers // (len(pending_faults) + 1)
        while pending_faults:
            # Until someone has finished, there is nothing to fit.
            answer_threshold = max(
                len(ledger.acknowledged) + answers_per_fault * rng.uniform(0.5, 1.5), 30 * CONCURRENCY
            )
            while len(ledger.acknowledged) < answer_threshold:
                await asyncio.sleep(0.02)
            await asyncio.to_thread(pending_faults[-1])
            ledger.event_counts[pending_faults.pop().__name__.replace("_", " ")] += 1

    try:
        generate_load(
            injector.server.url,
            ledger.create_client,
            CONCURRENCY,
            lambda: not pending_faults and len(ledger.acknowledged) >= answers,
            inject_faults,
        )
    finally:
        injector.server.stop(kill=True)
    export(directory / "study", directory / "export", database=injector.database, simulated=True, workbook=False)
    return ledger
