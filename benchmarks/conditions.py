"""How often `--vary chain_length=pace` finds a difference. Run: python -m benchmarks.conditions"""

import argparse
from dataclasses import replace

from pennylab.analysis.statistics.hypothesis_tests import SIGNIFICANCE, estimate_proportion
from tests.support.condition_scenarios import DIFFERENT_CHAINS, EQUAL_CHAINS, FORK, STRONG_AND_WEAK, PaceScenario

EQUAL, DIFFERENT = PaceScenario(EQUAL_CHAINS), PaceScenario(DIFFERENT_CHAINS)
NOISY = PaceScenario(EQUAL_CHAINS | {"rating_noise[pace=fast]": 30}, miss_rate=0.4, guess_rate=0.2)
SCENARIOS = {
    "Equal chains": EQUAL,
    "Equal chains; fast has twice the noise, 40% misses and 20% guesses": NOISY,
    "The same, between people (14 fast, 28 slow)": replace(NOISY, is_within=False, participant_count=42),
    "The same, within one agent with 10 repetitions": replace(NOISY, participant_count=1, repeats=10),
    "Equal chains; strength .7 when fast and .41 when slow": PaceScenario(EQUAL_CHAINS | {"strength[pace=fast]": 0.7}),
    "Chains of 4 and 16": DIFFERENT,
    "Chains of 4 and 16, between people (14 fast, 28 slow)": replace(DIFFERENT, is_within=False, participant_count=42),
    "Equal chains; slow has a common cause": replace(EQUAL, slow_network=FORK),
    "The same, between people (20 fast, 40 slow), with chains of 18": PaceScenario(
        {}, 60, is_within=False, slow_network=FORK
    ),
    "Equal chains; instructed strengths of .9 and .3": replace(EQUAL, instructed=STRONG_AND_WEAK),
    "Chains of 4 and 16; slow has a common cause": replace(DIFFERENT, slow_network=FORK),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    study_count = parser.parse_args().studies
    print("| Bots | Significant | 95% interval | If other parameters may differ too |\n|---|---|---|---|")
    for label, scenario in SCENARIOS.items():
        tests = scenario.run_tests(study_count)
        rate = estimate_proportion([test.p < SIGNIFICANCE for test in tests])
        specific = estimate_proportion([test.p_specific < SIGNIFICANCE for test in tests])
        print(f"| {label} | {rate.mean:.1%} | {rate.low:.1%} to {rate.high:.1%} | {specific.mean:.1%} |", flush=True)


if __name__ == "__main__":
    main()
