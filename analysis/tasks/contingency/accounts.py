"""The accounts of ratings from a 2 x 2 table, and the response function that they share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ....experiment.steps.contingency import PREVENTIVE
from ....experiment.steps.contingency.counts import Counts, parse_counts
from ...common.jit import Floats, Ints
from ...models import SCALE, Account, Model, Parameter, ResponseModel
from .measures import CausalStrength, compute_causal_strength

EXPONENT = Parameter("rating_exponent", 0.1, 10, limits=(0.001, 1000), spacing="log")
UNDEFINED_POWER = 0.5  # the mean of a uniform prior, which data at a ceiling do not change
RESPONSE_FUNCTION = (
    "The expected rating of a table was scale * value ^ rating_exponent. By account, the value was "
    "delta P in the direction asked about (or 0), causal power (0.5 where it is undefined), or the posterior "
    "probability of the link, from causal support and even prior odds."
)
Stimulus = tuple[Counts, str]  # with the direction


class StrengthAccount(Account):
    def compute_value(self, measures: CausalStrength, direction: str) -> float:
        """Return the believed strength or probability of the link, from 0 to 1."""
        raise NotImplementedError


class CausalPower(StrengthAccount):
    name = "causal-power"
    description = "the share of cases that the cause changed, of those that it could change"

    def compute_value(self, measures: CausalStrength, direction: str) -> float:
        return UNDEFINED_POWER if math.isnan(measures.causal_power) else measures.causal_power


class DeltaP(StrengthAccount):
    name = "delta-p"
    description = "the difference in the effect's rate with and without the cause"

    def compute_value(self, measures: CausalStrength, direction: str) -> float:
        return max(0.0, -measures.delta_p if direction == PREVENTIVE else measures.delta_p)


class CausalSupport(StrengthAccount):
    name = "causal-support"
    description = "the evidence that there is a link at all"

    def compute_value(self, measures: CausalStrength, direction: str) -> float:
        return float(expit(measures.causal_support))


class PowerFunction(ResponseModel):
    name = "power-function"
    scale = SCALE
    shape_parameters = (EXPONENT,)

    def transform_probabilities(self, probabilities: Floats, values: Mapping[str, Any]) -> Floats:
        return probabilities ** values[EXPONENT.name]


RESPONSE_MODEL = PowerFunction()


def index_stimuli(answers: pd.DataFrame) -> tuple[Ints, list[Stimulus]]:
    """Return each row's index into the distinct stimuli, which are sorted."""
    stimulus_index, keys = pd.MultiIndex.from_frame(answers[["table", "direction"]]).factorize(sort=True)
    return stimulus_index.astype(np.int64), [(parse_counts(text), direction) for text, direction in keys]


def compute_values(account: Model, stimuli: Sequence[Stimulus]) -> Floats:
    assert isinstance(account, StrengthAccount)
    return np.array([account.compute_value(compute_causal_strength(*counts, kind), kind) for counts, kind in stimuli])
