"""Effective draws per CPU second, beside NumPyro's on the same model and data. Run: python -m benchmarks.hierarchical

NumPyro is installed in a virtual environment outside the repository. Each sampler runs in a process of its own, whose
whole CPU time counts: imports, compilation and warm-up too.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
# One thread, so that no idle worker thread adds to NumPyro's CPU time.
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["PJRT_NPROC"] = "1"

import numpy as np
import pandas as pd

from pennylab.analysis.data import load_data
from pennylab.analysis.fitting.model_fit import FitOptions
from pennylab.analysis.hierarchical.options import DEFAULT_MAX_ITERATIONS
from pennylab.analysis.hierarchical.population_model import PopulationModel
from pennylab.analysis.hierarchical.posterior import load_array_stats
from pennylab.analysis.hierarchical.runner import sample_posteriors
from pennylab.analysis.tasks.registry import READERS
from pennylab.experiment import Query
from tests.support.hierarchical import (
    NETWORK,
    WIDE_BOUNDS,
    GaussianRatings,
    build_design,
    build_population_model,
    simulate_population,
)

PARAMETERS = ("base_rate", "strength", "background", "chain_length", "response_slope", "rating_noise")
POPULATION = ([0.28, 0.6, -1.12, -3.14, -0.09, 2.69], [0.63, 0.58, 1.18, 2.1, 0.5, 0.31])  # like the real ratings'


def build_model(answers: pd.DataFrame) -> PopulationModel:
    return build_population_model("ratings", answers, GaussianRatings, bounds=WIDE_BOUNDS)


def create_environment(directory: Path) -> Path:
    """Return the interpreter of an environment with NumPyro, which is created unless it exists."""
    interpreter = directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not interpreter.exists():
        venv.create(directory, with_pip=True)
    subprocess.run([interpreter, "-m", "pip", "install", "--quiet", "numpyro"], check=True)
    return interpreter


def write_numpyro_input(answers: pd.DataFrame, file: Path) -> None:
    table = answers.pivot(index="query", columns="participant", values="rating")
    states = pd.DataFrame(NETWORK.states, columns=list(NETWORK.variables))
    queries = [Query.parse(text, NETWORK) for text in table.index]
    given = np.array([(states[list(dict(q.given))] == list(dict(q.given).values())).all(axis=1) for q in queries])
    event = np.array([states[query.target] == query.value for query in queries])
    np.savez(file, ratings=table.to_numpy(float), hits=1.0 * (given & event), misses=1.0 * (given & ~event))


def sample_with_pennylab(input_file: str, output_file: str) -> None:
    (posterior,) = sample_posteriors([build_model(pd.read_csv(input_file))], FitOptions([]), DEFAULT_MAX_ITERATIONS)
    remark = f"{posterior.iteration_count:,} iterations"
    np.savez(output_file, population=posterior.population, seconds=time.process_time(), remark=remark)


def summarize_run(name: str, file: Path) -> tuple[float, pd.DataFrame]:
    """Print a run's speed. Return it, and each population parameter's posterior mean with its Monte Carlo error."""
    run, stats = np.load(file), load_array_stats()
    draws = np.concatenate(run["population"].transpose(0, 3, 1, 2)).astype(float)
    ess, seconds = stats.ess(draws).min(), float(run["seconds"])
    rhat = f"{stats.rhat(draws).max():.3f}" if draws.shape[1] > 1 else "one chain"
    print(
        f"{name}: {seconds:.0f} CPU s, worst ESS {ess:.0f}, {ess / seconds:.2f} a second, R-hat {rhat}, {run['remark']}"
    )
    columns = {"mean": draws.mean(axis=(1, 2)), "sd": draws.std(axis=(1, 2)), "error": stats.mcse(draws)}
    return ess / seconds, pd.DataFrame(columns, [f"{kind} of {p}" for kind in ("mean", "SD") for p in PARAMETERS])


def compare_samplers(answers: pd.DataFrame, interpreter: Path, nuts_counts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        ratings, arrays, pennylab_draws, numpyro_draws = (
            Path(name, file) for file in ("a.csv", "a.npz", "pennylab.npz", "numpyro.npz")
        )
        answers.to_csv(ratings, index=False)
        write_numpyro_input(answers, arrays)
        script = Path(__file__).with_name("hierarchical_numpyro.py")
        subprocess.run([interpreter, script, arrays, numpyro_draws, *nuts_counts], check=True)
        their_speed, their_table = summarize_run("NumPyro", numpyro_draws)
        subprocess.run(
            [sys.executable, "-m", "benchmarks.hierarchical", "--sample", ratings, pennylab_draws], check=True
        )
        our_speed, our_table = summarize_run("pennylab", pennylab_draws)
    table = pd.concat({"pennylab": our_table, "NumPyro": their_table}, axis=1)
    table["difference", "z"] = (our_table["mean"] - their_table["mean"]) / np.hypot(
        our_table["error"], their_table["error"]
    )
    print(table.round(3).to_string(), f"Ratio of speeds: {our_speed / their_speed:.1f}\n", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", help="Rehder & Waldmann's ratings (columns s, type and y), in place of 48 bots")
    parser.add_argument("--people", type=int, nargs="+", default=[48, 500])
    parser.add_argument("--nuts", nargs=3, default=["2", "500", "1000"], metavar=("CHAINS", "WARMUP", "DRAWS"))
    parser.add_argument("--environment", type=Path, default=Path(tempfile.gettempdir(), "pennylab-numpyro"))
    parser.add_argument("--sample", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.sample:
        return sample_with_pennylab(*arguments.sample)
    interpreter = create_environment(arguments.environment)
    sample_posteriors([build_model(build_design("ratings", 2))], FitOptions([]), 500)  # fills Numba's cache
    for count in arguments.people:
        if arguments.ratings and count == 48:
            columns = {"participant": "s", "query": "type", "rating": "y"}
            answers = load_data(arguments.ratings, READERS, NETWORK, columns=columns).datasets[0].tables["ratings"]
            print(f"The real ratings of {answers['participant'].nunique()} people")
        else:
            model = build_model(build_design("ratings", count))
            answers = simulate_population(model, *POPULATION, np.random.default_rng(0))[0]
            print(f"Simulated ratings of {count} people")
        compare_samplers(answers, interpreter, arguments.nuts)


if __name__ == "__main__":
    main()
