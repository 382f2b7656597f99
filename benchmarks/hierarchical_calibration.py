"""Simulation-based calibration of hierarchical fits. Run: python -m benchmarks.hierarchical_calibration

Each data set's population is drawn from the prior, and is fitted with the sampler model and the task's default
likelihood. If the computation is right, the true values' ranks among the draws are uniform (Talts et al. 2018).
"""

import argparse
import os
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from scipy.stats import kstest

from pennylab.analysis.fitting.model_fit import FitOptions
from pennylab.analysis.hierarchical.runner import sample_posteriors
from tests.support.hierarchical import build_design, build_population_model, simulate_population


def rank_true_values(task: str, person_count: int, iteration_count: int, seed: int) -> dict[str, float]:
    """Return, for one simulated data set, the share of the draws that lie below each true value."""
    rng = np.random.default_rng([seed, 1])
    generator = build_population_model(task, build_design(task, person_count))
    prior_mean, prior_sd, spread = generator.priors
    mean, sd = rng.normal(prior_mean, prior_sd), abs(rng.normal(0, spread))
    answers, deviates = simulate_population(generator, mean, sd, rng)
    (posterior,) = sample_posteriors(
        [build_population_model(task, answers)], FitOptions([], seed=seed), iteration_count
    )
    ranks = {}
    for index, term in enumerate(posterior.model.terms):
        ranks[f"mean of {term.name}"] = np.mean(posterior.get_mean_draws(term) < mean[index])
        ranks[f"SD of {term.name}"] = np.mean(posterior.get_sd_draws(term) < sd[index])
        ranks[f"one person's {term.name}"] = np.mean(posterior.get_person_draws(term)[0] < deviates[index, 0])
    return ranks


def summarize_ranks(ranks: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({f"in {width}%": 100 * (abs(ranks - 0.5) <= width / 200).mean() for width in (50, 95)})
    return table.assign(uniformity_p=[kstest(column, "uniform").pvalue for _, column in ranks.items()]).sort_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", choices=["ratings", "pennies"], default="ratings")
    parser.add_argument("--data-sets", type=int, default=200)
    parser.add_argument("--people", type=int, default=8)
    parser.add_argument("--iterations", type=int, default=1000, help="after the warm-up; no fit is dropped")
    arguments = parser.parse_args()
    rows = []
    for seed in range(arguments.data_sets):
        rows.append(rank_true_values(arguments.task, arguments.people, arguments.iterations, seed))
        if len(rows) % 50 == 0 or len(rows) == arguments.data_sets:
            table = summarize_ranks(pd.DataFrame(rows))
            print(f"{arguments.task}: {len(rows)} data sets, {time.process_time():.0f} CPU s")
            print(table.round(3).to_string(), table.mean().iloc[:2].round(1).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
