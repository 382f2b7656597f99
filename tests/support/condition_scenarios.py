"""Simulated studies with the factor `pace`, for tests and benchmarks of the test between levels."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pennylab.analysis.fitting.model_fit import FitOptions
from pennylab.analysis.inference.parameter_tests import run_parameter_test
from pennylab.analysis.models import Sampler
from pennylab.analysis.simulation import Population
from pennylab.analysis.tasks.registry import TASKS
from pennylab.experiment import Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.networks import COLLIDER

DIFFERENT_CHAINS = {"chain_length[pace=fast]": 4, "chain_length[pace=slow]": 16}
EQUAL_CHAINS = {"chain_length": 8}
FORK = "X->YA, X->YB"
STRONG_AND_WEAK = ("strength=0.9,background=0.1", "strength=0.3,background=0.1")


@dataclass(frozen=True)
class PaceScenario:
    """`miss_rate` and `guess_rate` are shares of the fast trials. Between participants, a third are in 'fast'."""

    parameters: dict = field(default_factory=dict)
    participant_count: int = 40
    network: str = COLLIDER
    task: str = "ratings"
    is_within: bool = True
    miss_rate: float = 0
    guess_rate: float = 0
    repeats: int = 1
    spread: float = 0.5
    response_model: str = "scale"
    slow_network: str | None = None  # in place of `network` at the level 'slow'
    instructed: tuple[str, str] | None = None  # the numbers at 'fast' and at 'slow'

    def simulate_answers(self, study_count=1, seed=0):
        """Return the answers of `study_count` studies, whose participants are numbered consecutively."""
        rng, count = np.random.default_rng(seed), self.participant_count * study_count
        population = Population("sampler", self.parameters, spread=self.spread, response_model=self.response_model)
        parts, levels_by_network = [], {self.network: ["fast", "slow"]}
        if self.slow_network:
            levels_by_network = {self.network: ["fast"], self.slow_network: ["slow"]}
        for text, levels in levels_by_network.items():
            network = Network.parse(text)
            stimuli = list(map(str, generate_standard_queries(network))) if self.task == "ratings" else [50]
            columns = {"participant": range(count), "pace": levels, "stimulus": stimuli * self.repeats}
            trials = pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)
            if not self.is_within:
                trials = trials[(trials["participant"] % 3 == 0) == (trials["pace"] == "fast")]
            if self.instructed:
                trials = trials.assign(instructed=np.where(trials["pace"] == "fast", *self.instructed))
            participant_seed = seed if self.slow_network else None
            answers = population.simulate_answers(network, {self.task: trials}, count, rng, participant_seed)[0]
            parts.append(answers[self.task].assign(network=text) if self.slow_network else answers[self.task])
        answers = pd.concat(parts, ignore_index=True)
        is_fast = answers["pace"] == "fast"
        if self.guess_rate:
            answers.loc[is_fast & (rng.random(len(answers)) < self.guess_rate), "rating"] = 50
        return answers[~(is_fast & (rng.random(len(answers)) < self.miss_rate))]

    def run_tests(self, study_count, seed=0):
        """Return the test of chain length in each of `study_count` studies."""
        answers, model, tests = self.simulate_answers(study_count, seed), Sampler(), []
        for _, rows in answers.groupby(answers["participant"] // self.participant_count):
            parts = rows.groupby("network") if self.slow_network else [(self.network, rows)]
            by_network = {Network.parse(text): part.drop(columns="network", errors="ignore") for text, part in parts}
            options = FitOptions([model])
            tests.append(run_parameter_test(TASKS[self.task], model, by_network, options, "chain_length", "pace"))
        return tests
