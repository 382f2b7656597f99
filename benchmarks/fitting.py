"""Times sampler fits beside the plain baseline, on one core each. Run: python -m benchmarks.fitting"""

import argparse
import os
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from pennylab.analysis import fit
from pennylab.experiment import Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.baseline import PlainSampler
from tests.support.synthetic_data import as_table, make_answers

NETWORKS = {
    3: "YA->X, YB->X",
    5: "A->C, B->C, C->D, C->E",
    8: "A->C, B->C, C->E, D->E, E->F, E->G, G->H",
}
BASELINE_COUNTS = {3: 100, 5: 48, 8: 12}
TOLERANCE = 1.001


def measure_baseline(network: Network, task: str, answers: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the seconds per participant, and each participant's loss."""
    model, rng = PlainSampler(network, list(generate_standard_queries(network))), np.random.default_rng(0)
    start_time = time.process_time()
    losses = np.array([model.fit(task, row, rng) for row in answers])
    return (time.process_time() - start_time) / len(answers), losses


def compare_fits(size: int, task: str, counts: list[int], seed: int) -> None:
    network = Network.parse(NETWORKS[size])
    answers = make_answers(network, task, max(*counts, BASELINE_COUNTS[size]), seed)
    baseline_seconds, baseline_losses = measure_baseline(network, task, answers[: BASELINE_COUNTS[size]])
    fit(as_table(network, task, answers[:2]), network, models="sampler")  # loads the compiled code
    for count in counts:
        table = as_table(network, task, answers[:count])
        start_time = time.process_time()
        losses = fit(table, network, models="sampler", workers=1).fits["loss"].to_numpy()
        seconds = (time.process_time() - start_time) / count
        losses, expected = losses[: len(baseline_losses)], baseline_losses[:count]
        worse, better = (losses > TOLERANCE * expected + 1e-6).sum(), (expected > TOLERANCE * losses + 1e-6).sum()
        times = f"{baseline_seconds * 1e3:.0f} | {seconds * 1e3:.2f} | {baseline_seconds / seconds:.0f}"
        print(f"| {size} | {task} | {count:,} | {times} | {better} / {worse} of {len(expected)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variables", type=int, nargs="*", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--people", type=int, nargs="+", default=[48, 10_000])
    options = parser.parse_args()
    print("| Variables | Task | People | SciPy, ms each | Ours, ms each | Ratio | Ours better / worse by 0.1% |")
    print("|---|---|---|---|---|---|---|")
    for size in options.variables:
        for task in ("ratings", "pennies"):
            compare_fits(size, task, options.people, options.seed)
