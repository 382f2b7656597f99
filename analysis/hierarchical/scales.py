"""The unbounded scale on which each parameter is sampled, and its prior there."""

import math
from collections.abc import Sequence

import numpy as np

from ...experiment import InputError
from ..common.jit import Floats
from ..models import Parameter
from ..models.bound_model import get_base_name
from ..tasks.observation import Prior

Z_95 = 1.959964  # a central 95% interval of a normal distribution spans this many SDs on each side
PriorLike = str | Sequence[float]


def to_values(parameter: Parameter, deviates: Floats) -> Floats:
    """Map the sampled scale to values within the bounds of `parameter`. It decreases only for reciprocal spacing."""
    low, high = parameter.low, parameter.high
    if parameter.spacing == "log":
        return np.minimum(np.maximum(np.exp(deviates), low), high)
    denominator = 1 + np.exp(-deviates)
    if parameter.spacing == "reciprocal":
        return 1 / (1 / high + (1 / low - 1 / high) / denominator)
    return low + (high - low) / denominator


def to_deviate(parameter: Parameter, value: float) -> float:
    """Invert `to_values` for a value strictly between the bounds."""
    low, high = parameter.low, parameter.high
    if parameter.spacing == "log":
        return math.log(value)
    if parameter.spacing == "reciprocal":
        low, high, value = 1 / high, 1 / low, 1 / value
    return math.log((value - low) / (high - value))


def get_default_prior(parameter: Parameter) -> Prior:
    if parameter.spacing == "log":
        low, high = math.log(parameter.low), math.log(parameter.high)
        return Prior((low + high) / 2, (high - low) / 4, (high - low) / 8)
    if parameter.spacing == "reciprocal":
        # For chain length, 2.3 to 59. A prior centred on 0 would end at 25, and pull long chains down.
        return Prior(-2, 2, 1.5)
    return Prior(-1) if get_base_name(parameter.name) == "background" else Prior()


def parse_prior(name: str, given: PriorLike) -> list[float]:
    """Return the numbers of "LOW:HIGH" or "LOW:HIGH:SPREAD", or of a sequence of them. Raise InputError if invalid."""
    try:
        numbers = list(map(float, given.split(":") if isinstance(given, str) else given))
    except (ValueError, TypeError):
        numbers = []
    if len(numbers) not in (2, 3) or not all(map(math.isfinite, numbers)) or numbers[0] >= numbers[1]:
        raise InputError(
            f"Cannot read the prior '{given}' of {name}. Write LOW:HIGH, the range in which the population's median "
            "lies with 95% probability, such as chain_length=4:30. A third number scales the spread between people."
        )
    if len(numbers) == 3 and not 0.001 <= numbers[2] <= 10:
        raise InputError(f"The spread in the prior of {name} must be from 0.001 to 10, got {numbers[2]:g}.")
    return numbers


def build_prior(parameter: Parameter, numbers: Sequence[float], default: Prior) -> Prior:
    """Return the prior for the result of `parse_prior`. Raise InputError if it is not within the bounds."""
    low, high, spread = (*numbers, default.spread)[:3]
    if not parameter.low < low < high < parameter.high:
        raise InputError(
            f"The prior of {parameter.name} must lie strictly between its bounds, {parameter.low:g} and "
            f"{parameter.high:g}, got {low:g} to {high:g}."
        )
    first, second = to_deviate(parameter, low), to_deviate(parameter, high)
    return Prior((first + second) / 2, abs(second - first) / (2 * Z_95), spread)
