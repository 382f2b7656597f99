"""An infinite hidden Markov model, truncated to its last few steps."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ...experiment import InputError, format_suggestion
from ..common.jit import Floats
from ..common.text_format import format_count
from ..models import Parameter
from .losses import PRICE, Loss, build_belief
from .ranking import Ranking, check_price

PAPER_PARAMETERS = {"stay": 0.9, "emission": 0.8}
STAY, EMISSION = Parameter("stay", 0.001, 0.999), Parameter("emission", 0, 1)
BINS = 1 << 12
CONVERGENCE_TOLERANCE = 1e-11  # bits gained by one more observation
NEGLIGIBLE_LOSS = 1e-6  # bits
MIN_NODES = 8


def frame_hmm(
    parameters: Mapping[str, float] | None = None,
    *,
    loss: str = "kl",
    exponent: float | None = None,
    price: float = PRICE,
) -> Ranking:
    """Rank the truncations of a hidden Markov model to N hidden states: the predicted one, and the N - 1 before it.

    Parameters
    ----------
    parameters : mapping, optional
        `stay` and `emission`. By default, the paper's 0.9 and 0.8.
    loss : {"kl", "sample", "luce", "maximise"}, default "kl"
    exponent : float, optional
        The exponent of the loss "luce".
    price : float, default 0.02
        The loss that one node is worth.

    Returns
    -------
    Ranking

    Raises
    ------
    InputError
        If a parameter, the loss or the price is invalid.
    """
    rule, price, values = Loss.from_name(loss, exponent), check_price(price), {**PAPER_PARAMETERS, **(parameters or {})}
    if unknown := values.keys() - PAPER_PARAMETERS.keys():
        name = min(unknown)
        raise InputError(
            f"The hidden Markov model has no parameter '{name}'. {format_suggestion(name, PAPER_PARAMETERS)}"
        )
    stay, emission = (parameter.validate_value(float(values[parameter.name])) for parameter in (STAY, EMISSION))
    # The uniform start is the stationary one, so a cut model's belief is the mean of the full model's, given what it
    # sees. It therefore loses what the full model gains over a uniform belief, minus its own gain.
    bits: list[float] = []
    gains: list[float] = []
    for probabilities, beliefs in _iterate_beliefs(stay, emission):
        posterior, uniform = build_belief(beliefs), np.full((2, 1), 0.5)
        bits.append(float(probabilities @ Loss()(posterior, uniform)))
        gains.append(bits[-1] if rule == Loss() else float(probabilities @ rule(posterior, uniform)))
        if len(bits) > MIN_NODES and bits[-1] - bits[-2] < CONVERGENCE_TOLERANCE:
            break
    row_count = max(MIN_NODES, 1 + int((bits[-1] - np.array(bits) > NEGLIGIBLE_LOSS).sum()))
    nodes = np.arange(1, row_count + 1)
    table = pd.DataFrame(
        {
            "submodel": [format_count(count, "node") for count in nodes.tolist()],
            "observations": nodes - 1,
            "loss": gains[-1] - np.array(gains[:row_count]),
            "cost": nodes,
        }
    )
    title = f"The next hidden state, with stay {stay:g} and emission {emission:g}"
    return Ranking.from_table(table, price, title=title, loss_label=rule.label, cost_label="nodes")


def _iterate_beliefs(stay: float, emission: float) -> Iterator[tuple[Floats, Floats]]:
    """After 0, 1, 2, ... observations, the probability of each belief that the next hidden state is 1."""
    probabilities, beliefs = np.ones(1), np.full(1, 0.5)
    likelihoods = np.array([[emission], [1 - emission]])
    while True:
        yield probabilities, beliefs
        on, off = (
            (probabilities * beliefs * likelihoods).ravel(),
            (probabilities * (1 - beliefs) * (1 - likelihoods)).ravel(),
        )
        probabilities, next_on = on + off, stay * on + (1 - stay) * off
        probabilities, next_on = probabilities[probabilities > 0], next_on[probabilities > 0]
        if len(probabilities) > BINS:
            # Histories double at each step, so those with nearly one belief are merged at their mean.
            beliefs = next_on / probabilities
            bins = ((beliefs - beliefs.min()) * ((BINS - 1) / (np.ptp(beliefs) or 1))).astype(int)
            probabilities, next_on = np.bincount(bins, probabilities), np.bincount(bins, next_on)
            probabilities, next_on = probabilities[probabilities > 0], next_on[probabilities > 0]
        beliefs = next_on / probabilities
