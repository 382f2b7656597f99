"""Strategies for choosing an intervention. Each gives every option a value, which a softmax turns into a choice."""

from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from ...common.jit import Floats
from ...models import Account, Parameter
from ...models.bound_model import Values
from .beliefs import stack_stimuli

TEMPERATURE = Parameter("test_temperature", 0.02, 20, spacing="log")
WEIGHT = Parameter("information_weight", 0, 1)
DEFAULT_TEMPERATURE = 0.25


class Strategy(Account):
    parameters = (TEMPERATURE,)
    defaults: ClassVar = {TEMPERATURE.name: DEFAULT_TEMPERATURE}

    def get_weights(self, values: Values) -> tuple[Any, Any]:
        """Return the weights of information gain and of positive testing in the log odds of an option."""
        raise NotImplementedError

    def predict_choices(self, stimuli: tuple[str, ...], values: Values) -> Floats:
        """Return probabilities with shape (stimulus, option, setting), for values of `Belief.stimulus`."""
        (gains, link_shares, offsets), (gain_weight, share_weight) = _encode_stimuli(stimuli), self.get_weights(values)
        return softmax(gains * gain_weight + link_shares * share_weight + offsets, axis=1)


class InformationGain(Strategy):
    name = "information-gain"
    description = "choosing the test that is expected to tell most"

    def get_weights(self, values: Values) -> tuple[Any, Any]:
        return 1 / values[TEMPERATURE.name], 0


class PositiveTesting(Strategy):
    name = "positive-testing"
    description = "choosing the variable with the most links downstream"

    def get_weights(self, values: Values) -> tuple[Any, Any]:
        return 0, 1 / values[TEMPERATURE.name]


class MixedTesting(Strategy):
    name = "mixed-testing"
    description = "a weighted mean of information gain and positive testing"
    parameters = (WEIGHT, TEMPERATURE)
    defaults: ClassVar = {WEIGHT.name: 0.5, TEMPERATURE.name: DEFAULT_TEMPERATURE}

    def get_weights(self, values: Values) -> tuple[Any, Any]:
        weight, temperature = values[WEIGHT.name], values[TEMPERATURE.name]
        return weight / temperature, (1 - weight) / temperature


class RandomTesting(Strategy):
    name = "random-testing"
    description = "choosing any test with equal probability"
    parameters = ()
    defaults: ClassVar = {}

    def get_weights(self, values: Values) -> tuple[Any, Any]:
        return 0, 0


@lru_cache(maxsize=256)
def _encode_stimuli(stimuli: tuple[str, ...]) -> tuple[Floats, Floats, Floats]:
    """Return the normalised gains and link shares, and an offset that is -inf for an option that is absent."""
    gains, link_shares = stack_stimuli(stimuli)
    return _normalize_rows(gains), _normalize_rows(link_shares), np.where(np.isnan(gains), -np.inf, 0)[..., None]


def _normalize_rows(values: Floats) -> Floats:
    """Divide each row by its largest value, so that both strategies run from 0 to 1, and add an axis of settings."""
    largest = np.nanmax(values, axis=1, keepdims=True)
    return np.nan_to_num(values / np.where(largest > 0, largest, 1))[..., None]
