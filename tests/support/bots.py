"""Tables of answers from bots that follow a model, without a study or a database."""

from random import Random

import numpy as np

from pennylab.analysis.simulation import Population, Respondent
from pennylab.experiment import Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.networks import COLLIDER
from tests.support.synthetic_data import as_table

LOW_NOISE = {"rating_noise": 10, "penny_noise": 0.2}


def simulate_bots(task, model, count, *, pennies="jitter", network=COLLIDER, seed=0, **parameters):
    """By default, at the paper's penny parameters, and with low noise, so that small samples show the effects."""
    defaults = LOW_NOISE | ({"chain_length": 10.1} if "sampler" in model else {})
    network, bot = Network.parse(network), Respondent(Population(model, defaults | parameters, pennies), Random(seed))
    if task == "pennies":
        rows = [bot.simulate_response(task, network, 50) for _ in range(count)]
    else:
        rows = [
            [bot.simulate_response(task, network, q) for q in generate_standard_queries(network)] for _ in range(count)
        ]
    return as_table(network, task, np.array(rows))
