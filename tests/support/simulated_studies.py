"""Answers of many simulated participants, for the error rates of the first screen's tests."""

import numpy as np
import pandas as pd

from pennylab.analysis.simulation import Population
from pennylab.experiment import Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries

MODEL_PARAMETERS = {
    "normative": {},
    "sampler": {"chain_length": 6},
    "prototype-mixture": {"prototype_weight": 0.3},
    "beta-q": {"agreement": 0.8},
    "shared-disabler": {"disabler_rate": 0.3},
}


def simulate_answers(task, model, network, count, seed=0, **parameters):
    """Return the answers of `count` participants who differ by 0.5 in log odds, as the task's reader gives them."""
    network = Network.parse(network)
    stimuli = [50] if task == "pennies" else list(map(str, generate_standard_queries(network)))
    trials = pd.DataFrame({"participant": np.arange(count).repeat(len(stimuli)), "stimulus": stimuli * count})
    population = Population(model, MODEL_PARAMETERS[model] | parameters, spread=0.5)
    return population.simulate_answers(network, {task: trials}, count, np.random.default_rng(seed))[0][task]
