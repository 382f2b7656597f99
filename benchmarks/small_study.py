"""Times `pennylab fit` on 48 people, with and without compiled code. Run: python -m benchmarks.small_study"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from pennylab.experiment import Network
from tests.support.servers import PENNYLAB
from tests.support.synthetic_data import as_table, make_answers

NETWORK, PARTICIPANT_COUNT, SEED, RUN_COUNT = Network.parse("YA->X, YB->X"), 48, 2027, 3


def measure_fit(directory: Path, environment: dict[str, str], *options: str) -> float:
    """Return the wall-clock seconds of one command."""
    command = [*PENNYLAB, "fit", "ratings.csv", "--network", str(NETWORK), "--out", "results", *options]
    start_time = time.perf_counter()
    subprocess.run(command, cwd=directory, env=os.environ | environment, capture_output=True, check=True)
    return time.perf_counter() - start_time


def measure_version(directory: Path, environment: dict[str, str]) -> str:
    table = as_table(NETWORK, "ratings", make_answers(NETWORK, "ratings", PARTICIPANT_COUNT, SEED))
    table.to_csv(directory / "ratings.csv", index=False)
    environment = environment | {"NUMBA_CACHE_DIR": str(directory / "cache")}
    first = measure_fit(directory, environment)
    with_report, without_report = (
        statistics.median(measure_fit(directory, environment, *options) for _ in range(RUN_COUNT))
        for options in ((), ("--no-report",))
    )
    return f"{with_report:.1f} | {without_report:.1f} | {first - with_report:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="a directory that holds another version's package pennylab")
    baseline = parser.parse_args().baseline
    versions = {"this one": {}} | ({"baseline": {"PYTHONPATH": str(baseline.absolute())}} if baseline else {})
    print("| Version | With the report, s | Without it, s | Added by compiling, s |\n|---|---|---|---|")
    for name, variables in versions.items():
        with tempfile.TemporaryDirectory() as temporary:
            print(f"| {name} | {measure_version(Path(temporary), variables)} |", flush=True)
