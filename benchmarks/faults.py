"""Injects faults, and compares acknowledged answers with the export. Run: python -m benchmarks.faults"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.support.fault_injection import run_fault_injection
from tests.support.servers import start_postgres


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"answers": 100_000, "kills": 100, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--storage", nargs="+", choices=["SQLite", "PostgreSQL"], default=["SQLite", "PostgreSQL"])
    options, faults = vars(parser.parse_args()), 0
    with start_postgres() as cluster:
        for name in options.pop("storage"):
            storage = cluster if name == "PostgreSQL" else None
            with tempfile.TemporaryDirectory() as directory:
                start_time, ledger = time.monotonic(), run_fault_injection(Path(directory), storage, **options)
                discrepancies = ledger.find_discrepancies(Path(directory) / "export")
            print(f"{name}: {len(ledger.acknowledged):,} answers of {ledger.participant_count:,} people", end=" ")
            print(
                f"in {time.monotonic() - start_time:.0f} s\n  through {dict(ledger.event_counts)}\n  {discrepancies}",
                flush=True,
            )
            faults += sum(discrepancies.values())
    raise SystemExit(faults > 0)


if __name__ == "__main__":
    main()
