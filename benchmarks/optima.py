"""Counts the fits that a far longer search improves on. Run: python -m benchmarks.optima"""

from unittest.mock import patch

from pennylab.analysis import fit
from pennylab.analysis.fitting.global_optimizer import OptimizerConfig
from pennylab.experiment import Network
from tests.support.synthetic_data import as_table, make_answers

NETWORKS = ("YA->X, YB->X", "X->YA, X->YB", "YA->X, X->YB", "A->B, A->C, B->D, C->D")
MODELS = ("normative", "sampler", "prototype-mixture")
PARTICIPANT_COUNT, SEED = 1000, 77
LONG = OptimizerConfig(
    point_count=2500, start_count=10, candidate_count=30, restart_count=60, coarse_iterations=20, fine_iterations=200
)

if __name__ == "__main__":
    excess = {model: [] for model in MODELS}
    for network in map(Network.parse, NETWORKS):
        tables = [
            as_table(network, task, make_answers(network, task, PARTICIPANT_COUNT, SEED))
            for task in ("ratings", "pennies")
        ]
        default = fit(tables, network, models=MODELS).fits
        with (
            patch("pennylab.analysis.tasks.ratings.fitting.get_default_optimizer_config", return_value=LONG),
            patch("pennylab.analysis.fitting.counts.get_default_optimizer_config", return_value=LONG),
        ):
            longer = fit(tables, network, models=MODELS).fits
        for model, rows in ((default["loss"] - longer["loss"]) / (longer["loss"] + 0.01)).groupby(default["model"]):
            excess[str(model)] += rows.tolist()
    print("| Model | Fits | More than 0.1% above | Worst |\n|---|---|---|---|")
    for model, values in excess.items():
        print(f"| `{model}` | {len(values):,} | {sum(value > 0.001 for value in values)} | {max(values):.1%} |")
