"""Times the reading of data files, beside pandas with no checks. Run: python -m benchmarks.reading"""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from pennylab.analysis.data import load_data
from pennylab.analysis.tasks.ratings.reader import READER
from pennylab.experiment import Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries

NETWORK = Network.parse("YA->X, YB->X")
CASES = (("long CSV", 10_000), ("long CSV", 100_000), ("wide CSV", 10_000), ("wide Excel", 10_000), ("jsPsych", 10_000))


def write_files(directory: Path, layout: str, participant_count: int) -> None:
    queries, rng = [str(query) for query in generate_standard_queries(NETWORK)], np.random.default_rng(2027)
    ratings = pd.DataFrame(rng.integers(0, 101, (participant_count, len(queries))), columns=queries).rename_axis(
        "participant"
    )
    long = ratings.melt(var_name="query", value_name="rating", ignore_index=False).sort_index()
    long["rt"] = rng.integers(500, 20_000, len(long))
    if layout == "wide Excel":
        ratings.to_excel(directory / "data.xlsx")
    elif layout == "jsPsych":
        for participant, rows in long.rename(columns={"rating": "response"}).groupby("participant"):
            trials = rows.assign(trial_type="html-slider-response", trial_index=range(len(rows)))
            trials.to_csv(directory / f"{participant}.csv", index=False)
    else:
        (long if layout == "long CSV" else ratings).to_csv(directory / "data.csv")


if __name__ == "__main__":
    print("| Layout | People | Files | CPU seconds | Times as long as pandas |\n|---|---|---|---|---|")
    for layout, participant_count in CASES:
        with TemporaryDirectory() as directory:
            write_files(Path(directory), layout, participant_count)
            files, start_time = list(Path(directory).iterdir()), time.process_time()
            load_data(directory, [READER], NETWORK)
            loader_seconds = time.process_time() - start_time
            pd.concat(map(partial(pd.read_excel, engine="calamine") if "Excel" in layout else pd.read_csv, files))
            pandas_seconds = time.process_time() - start_time - loader_seconds
        ratio = loader_seconds / pandas_seconds
        print(f"| {layout} | {participant_count:,} | {len(files):,} | {loader_seconds:.1f} | {ratio:.1f} |", flush=True)
