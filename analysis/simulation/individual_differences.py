"""How simulated participants' parameters deviate from the median participant's."""

import numpy as np
from scipy.special import expit, logit

from ..common.jit import Floats
from ..fitting.model_fit import ModelFit
from ..models import BoundModel, Parameter
from ..models.bound_model import get_base_name
from ..tasks.agent import Agent
from ..tasks.registry import RESPONSE_SETTINGS

# Keeps the deviation of a value at a limit, such as a probability of 1, finite.
MAX_DEVIATION = 10.0


def shift_parameter(parameter: Parameter, median: float, shifts: Floats) -> Floats:
    """Lengths shift on a log scale, and other parameters in log odds within their range."""
    low, high = _get_range(parameter, median)
    if parameter.spacing in ("log", "reciprocal"):
        return np.maximum(median * np.exp(shifts), min(median, parameter.low)).clip(max=max(high, median))
    return low + (high - low) * expit(logit((median - low) / (high - low)) + shifts)


def _get_range(parameter: Parameter, median: float) -> tuple[float, float]:
    """A linear parameter's limits may be far wider than any fit's bounds, so those are used if they hold `median`."""
    if parameter.spacing == "linear" and parameter.low < median < parameter.high:
        return parameter.low, parameter.high
    return parameter.limits or (parameter.low, parameter.high)


def shift_participants(truth: ModelFit, source: Agent, target: Agent, *, is_pilot: bool) -> ModelFit:
    """Move the participants in `truth` from the median `source` to `target`. Each keeps their deviation from it.

    If `is_pilot`, the deviations are from the median of `truth`, and not from `source`.
    """
    network, table = truth.model.network, truth.table.copy()
    source_medians, (bound, medians) = source.bind_network(network)[1], target.bind_network(network)
    for name, parameter in bound.parameters.items():
        source_name = name if name in source_medians else get_base_name(name)
        if name in source_medians and medians[name] == source_medians[name]:
            continue
        values = truth.table[source_name].to_numpy(float)
        median = float(np.median(values)) if is_pilot else source_medians[source_name]
        table[name] = shift_parameter(parameter, medians[name], _compute_deviations(parameter, median, values))
    for name, setting in RESPONSE_SETTINGS.items():
        column, old_value, new_value = setting.fitted.name, source.settings[name], target.settings[name]
        if column in table and new_value != old_value:
            table[column] = table[column] * new_value / old_value if old_value else new_value
    separate = [*truth.model.parameters, *bound.parameters]
    return ModelFit(BoundModel(target.model, network, separate, target.response_model), table)


def _compute_deviations(parameter: Parameter, median: float, values: Floats) -> Floats:
    """Invert `shift_parameter`."""
    low, high = _get_range(parameter, median)
    with np.errstate(invalid="ignore", divide="ignore"):
        if parameter.spacing in ("log", "reciprocal"):
            deviations = np.log(values / median)
        else:
            deviations = logit((values - low) / (high - low)) - logit((median - low) / (high - low))
    return np.nan_to_num(deviations).clip(-MAX_DEVIATION, MAX_DEVIATION)
