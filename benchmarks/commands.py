"""Times every command and dashboard page, on studies of several sizes. Run: python -m benchmarks.commands"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import psutil

from benchmarks.database_scaling import PENNYLAB, scale_database
from pennylab.experiment import new_study
from pennylab.workflows import simulate
from tests.support.dashboard_client import DashboardClient
from tests.support.servers import PENNYLAB as COMMAND
from tests.support.servers import ServerProcess

SEED_PARTICIPANT_COUNT = 100
COMMANDS = (
    "--help",
    "check study",
    "simulate study -n 100 --database sqlite:///bots.sqlite",
    "export study --out tables --no-workbook --simulated",
    "export study --out everything --simulated",
    "payments study --simulated",
    "backup study --out backup.sqlite --simulated",
    "restore study backup.sqlite --database sqlite:///restored.sqlite --simulated",
    "fit study --out results --simulated",
)
PAGES = ("", "people", "people?show=flat", "person?id=50", "edits")
ACTIONS = {"exclude": {"id": 7, "reason": "a test"}, "erase": {"id": 8, "name": "sim8"}}


def measure_command(command: str, directory: Path) -> str:
    start_time = time.perf_counter()
    process, peak = psutil.Popen([*COMMAND, *command.split()], cwd=directory, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    return "failed" if process.returncode else f"{time.perf_counter() - start_time:.1f} s, {peak / 1e6:,.0f} MB"


def measure_timings(directory: Path, participant_count: int, only: str) -> Iterator[tuple[str, str]]:
    new_study(study := directory / "study")
    simulate(study, SEED_PARTICIPANT_COUNT, dropout=0.2)
    scale_database(f"sqlite:///{study}/data/simulated.sqlite", PENNYLAB, participant_count // SEED_PARTICIPANT_COUNT)
    for command in (command for command in COMMANDS if command.startswith(only)):
        yield f"`{command}`", measure_command(command, directory)
    server = ServerProcess("serve", study, "--simulated", "--no-fitting")
    try:
        dashboard = DashboardClient(httpx.Client(base_url=server.url, timeout=600), study, simulated=True)
        for page in PAGES:
            times = sorted(dashboard.get(page).raise_for_status().elapsed.total_seconds() for _ in range(5))
            yield f"dashboard/{page}", f"{1000 * times[2]:,.0f} ms"
        for action, form in ACTIONS.items():
            yield (
                f"dashboard/{action}",
                f"{1000 * dashboard.post_action(action, **form).elapsed.total_seconds():,.0f} ms",
            )
    finally:
        server.kill_all()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--only", default="", help="the start of the commands to time")
    options, table = parser.parse_args(), dict[str, list[str]]()
    for participant_count in options.people:
        with tempfile.TemporaryDirectory() as directory:
            for name, figure in measure_timings(Path(directory), participant_count, options.only):
                table.setdefault(name, []).append(figure)
    print("| People |", " | ".join(f"{participant_count:,}" for participant_count in options.people), "|")
    print("|---" * (len(options.people) + 1) + "|")
    for name, figures in table.items():
        print(f"| {name} | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()
