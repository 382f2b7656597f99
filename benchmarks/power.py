"""Times a power analysis. Run: python -m benchmarks.power"""

import tempfile
import time

from benchmarks.fitting import measure_baseline
from pennylab import workflows
from pennylab.experiment import Network, new_study
from tests.support.synthetic_data import make_answers

NETWORK = Network.parse("YA->X, YB->X")
TASK_NAMES = ("ratings", "pennies")
STUDY_COUNT, PARTICIPANT_COUNT = 500, 60


def measure_power() -> None:
    baseline = sum(measure_baseline(NETWORK, task, make_answers(NETWORK, task, 30, 1))[0] for task in TASK_NAMES)
    with tempfile.TemporaryDirectory() as directory:
        new_study(study := f"{directory}/study")
        workflows.power(study, 2, studies=1)  # loads the compiled code
        start_time, cpu_seconds = time.perf_counter(), time.process_time()
        result = workflows.power(study, PARTICIPANT_COUNT, studies=STUDY_COUNT, workers=2)
        result.write(f"{directory}/out")
        seconds, cpu_seconds = time.perf_counter() - start_time, time.process_time() - cpu_seconds
    baseline_seconds = baseline * STUDY_COUNT * PARTICIPANT_COUNT
    print(
        f"{STUDY_COUNT} studies of {PARTICIPANT_COUNT}, both tasks: {seconds:.0f} s, and {cpu_seconds:.0f} CPU seconds."
    )
    print(
        f"Fitting the sampler to those people with SciPy takes {baseline_seconds / cpu_seconds:.0f} times the CPU time."
    )
    print(result.power.pivot_table("power", ["true_model", "task", "test"], "n").round(3).to_string())


if __name__ == "__main__":
    measure_power()
