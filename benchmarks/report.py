"""Times the report beside the fits that it describes. Run: python -m benchmarks.report"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

from pennylab.analysis import fit
from pennylab.experiment import Network
from tests.support.synthetic_data import as_table, make_answers

NETWORK, SEED = Network.parse("YA->X, YB->X"), 2027


def get_peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure_report(participant_count: int, directory: Path) -> str:
    source = directory / "ratings.csv"
    as_table(NETWORK, "ratings", make_answers(NETWORK, "ratings", participant_count, SEED)).to_csv(source, index=False)
    start_time = time.process_time()
    results = fit(source, NETWORK)
    results.write(directory / "fits", report=False)
    fit_seconds, fit_megabytes = time.process_time() - start_time, get_peak_megabytes()
    results.write(directory / "report")
    report_seconds = time.process_time() - start_time - fit_seconds
    times = f"{fit_seconds:.1f} | {report_seconds:.1f} | {report_seconds / fit_seconds:.0%}"
    return f"| {participant_count:,} | {times} | {fit_megabytes:,.0f} | {get_peak_megabytes():,.0f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[1000, 10_000, 100_000])
    print("| People | Reading and fits, CPU s | Report, CPU s | Report adds | Peak MB before it | Peak MB with it |")
    print("|---" * 6 + "|")
    for count in sorted(parser.parse_args().people):  # ascending, because the peak is that of the whole process
        with tempfile.TemporaryDirectory() as name:
            print(measure_report(count, Path(name)), flush=True)
