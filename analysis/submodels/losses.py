"""Loss functions between a true and a believed distribution of a binary variable.

A belief is an array whose first axis holds the probabilities of absent and of present. Both are kept, since
subtracting from 1 would turn a tiny probability into 0, and its divergence into infinity.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, rel_entr

from ...experiment import InputError, format_suggestion
from ..common.jit import Floats

LABELS = {
    "kl": "KL divergence (bits)",
    "sample": "Utility lost with one sample",
    "luce": "Utility lost by Luce's rule",
    "maximise": "Utility lost by maximising",
}
PRICE = 0.02  # the loss that one unit of cost is worth: the paper's value for a node
LUCE_EXPONENT = 2.0
DIGITS = 12  # smaller differences are rounding error


@dataclass(frozen=True)
class Loss:
    """KL divergence, or utility lost under a choice rule, where a right guess earns 1 and a wrong one 0."""

    name: str = "kl"
    exponent: float = LUCE_EXPONENT

    @staticmethod
    def from_name(name: str, exponent: float | None = None) -> "Loss":
        name = name.strip().lower().replace("maximize", "maximise")
        if name not in LABELS:
            raise InputError(f"There is no loss '{name}'. {format_suggestion(name, LABELS)}")
        if exponent is None:
            return Loss(name)
        if name != "luce":
            raise InputError(f"Only the loss 'luce' has an exponent, and this is '{name}'.")
        if not 0 < exponent < math.inf:
            raise InputError(f"exponent must be a finite number above 0, got {exponent:g}.")
        return Loss(name, exponent)

    @property
    def label(self) -> str:
        return LABELS[self.name]

    def __call__(self, true: Floats, believed: Floats) -> Floats:
        if self.name == "kl":
            return rel_entr(true, believed).sum(axis=0) / math.log(2)
        return (true[1] - true[0]) * (self._compute_guess_rate(true) - self._compute_guess_rate(believed))

    def _compute_guess_rate(self, belief: Floats) -> Floats:
        absent, present = belief
        if self.name == "sample":
            return present
        if self.name == "maximise":
            return (1 + np.sign(np.round(present - absent, DIGITS))) / 2
        with np.errstate(divide="ignore"):
            return expit(self.exponent * (np.log(present) - np.log(absent)))


def build_belief(present: Floats) -> Floats:
    return np.stack([1 - present, present])
