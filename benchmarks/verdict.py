"""How often the verdict is "Yes", for normative participants and for samplers. Run: python -m benchmarks.verdict"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np

from pennylab.analysis.statistics.hypothesis_tests import SIGNIFICANCE, Estimate, estimate_proportion
from pennylab.analysis.statistics.verdict import VerdictOutcome, run_verdict_test
from pennylab.analysis.tasks.registry import BOOTSTRAP_TASKS
from pennylab.experiment import Network
from tests.support.verdict_scenarios import NORMATIVE_SCENARIOS, SAMPLER_SCENARIOS, SIMULATORS, Scenario

PARTICIPANT_BATCH_SIZE = 10_000


def simulate_outcomes(task_name: str, scenario: Scenario, study_count: int) -> Iterator[VerdictOutcome]:
    """Yield each study's outcome, from the functions that `fit` calls. A batch of studies is scored at once."""
    task, size = BOOTSTRAP_TASKS[task_name], scenario.participant_count
    rng, batch_size = np.random.default_rng(list(scenario.label.encode())), max(1, PARTICIPANT_BATCH_SIZE // size)
    for first in range(0, study_count, batch_size):
        count = min(batch_size, study_count - first)
        answers = SIMULATORS[task_name](scenario, count * size, rng)
        scores = task.compute_scores(Network.parse(scenario.network), answers)
        for index in range(count):
            yield run_verdict_test(scores.select_rows(scores.participants // size == index), task.score_test).outcome


def measure_scenario(task_name: str, scenario: Scenario, study_count: int) -> Estimate:
    """Print the scenario's row, and return its rate of "Yes"."""
    outcomes = np.array(list(simulate_outcomes(task_name, scenario, study_count)))
    rate = estimate_proportion(outcomes == VerdictOutcome.SUPPORTED)
    ambiguous, untestable = (
        np.mean(outcomes == name) for name in (VerdictOutcome.AMBIGUOUS, VerdictOutcome.UNTESTABLE)
    )
    interval = f"{100 * rate.low:.1f}–{rate.high:.1%}"
    print(
        f"| {task_name} | {scenario.label} | {rate.mean:.1%} ({interval}) | {ambiguous:.0%} | {untestable:.0%} |",
        flush=True,
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="the number of studies of each scenario")
    study_count = parser.parse_args().studies
    header = '| Task | {} | "Yes" (95% CI) | Ambiguous | Untestable |\n|---|---|---|---|---|'
    print(header.format("Normative people"))
    rates = [measure_scenario(name, each, study_count) for name, row in NORMATIVE_SCENARIOS.items() for each in row]
    print("\n" + header.format("Samplers"))
    for task_name, scenarios in SAMPLER_SCENARIOS.items():
        for scenario in scenarios:
            measure_scenario(task_name, scenario, study_count)
    if any(rate.low > SIGNIFICANCE for rate in rates):
        sys.exit(f'A rate of false "Yes" is above {SIGNIFICANCE:.0%}.')


if __name__ == "__main__":
    main()
