"""Response models: the mapping from a believed probability to an expected rating or share of pennies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...experiment import InputError, format_suggestion
from ..common.jit import Floats
from .base import Parameter

MAX_RATING = 100.0
SCALE = Parameter("scale", 0, 300, limits=(0, 1e6))
RESPONSE_SLOPE = Parameter("response_slope", 0.2, 5, limits=(0.01, 100), spacing="log")


class ResponseModel:
    """Base class, in which a rating is `scale * transform_probabilities(p)`.

    In every method, the last axis of an array is the parameter setting, and `values` maps each parameter's name to a
    number or to an array with one entry per setting.

    Attributes
    ----------
    name
        The name that `find_response_model` accepts.
    scale
        The multiplier. Least squares solves for it in closed form, so the optimizer does not search it.
    shape_parameters
        The parameters of the transform, which the optimizer searches together with the model's.
    """

    name: str
    scale = Parameter("scale", 0, MAX_RATING, fixed=MAX_RATING)
    shape_parameters: Sequence[Parameter] = ()

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters that can be set or fitted."""
        if self.scale.fixed is None:
            return (*self.shape_parameters, self.scale)
        return tuple(self.shape_parameters)

    def transform_probabilities(self, probabilities: Floats, values: Mapping[str, Any]) -> Floats:
        """Return the expected ratings before `scale` is applied, from 0 to 1."""
        return probabilities

    def predict_ratings(self, probabilities: Floats, values: Mapping[str, Any]) -> Floats:
        """Return the expected rating for each believed probability."""
        scale = values[self.scale.name] if self.scale.fixed is None else self.scale.fixed
        return scale * self.transform_probabilities(probabilities, values)

    def predict_shares(self, joint: Floats, values: Mapping[str, Any]) -> Floats:
        """Return each state's expected share of the pennies. `joint` has one row per state."""
        return joint


class ScaleResponse(ResponseModel):
    """Ratings proportional to probability, without clipping, as in Davis & Rehder (2017)."""

    name = "scale"
    scale = SCALE


class IdentityResponse(ResponseModel):
    """Ratings equal to the probability in percent."""

    name = "none"


class LogOddsResponse(ResponseModel):
    """Multiplies log odds by `response_slope`, which compresses below 1 and sharpens above 1."""

    name = "log-odds"
    shape_parameters = (RESPONSE_SLOPE,)

    def transform_probabilities(self, probabilities: Floats, values: Mapping[str, Any]) -> Floats:
        # Equal to expit(slope * logit(p)), also at 0 and 1. SciPy's functions are not vectorized.
        with np.errstate(divide="ignore", over="ignore"):
            odds_against = np.maximum(1 - probabilities, 0) / np.maximum(probabilities, 0)
            return 1 / (1 + np.exp(values[RESPONSE_SLOPE.name] * np.log(odds_against)))

    def predict_shares(self, joint: Floats, values: Mapping[str, Any]) -> Floats:
        # Dividing by the maximum prevents underflow of every state at once.
        weights = (joint / joint.max(axis=0)) ** values[RESPONSE_SLOPE.name]
        return weights / weights.sum(axis=0)


RESPONSE_MODELS: dict[str, ResponseModel] = {
    model.name: model for model in (ScaleResponse(), IdentityResponse(), LogOddsResponse())
}
DEFAULT_RESPONSE_MODEL = RESPONSE_MODELS[ScaleResponse.name]


def find_response_model(name: str) -> ResponseModel:
    """Return the response model called `name`, in any letter case, or raise `InputError`."""
    if response_model := RESPONSE_MODELS.get(name.strip().lower()):
        return response_model
    raise InputError(f"There is no response model '{name}'. {format_suggestion(name, RESPONSE_MODELS)}")
