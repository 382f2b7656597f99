"""Models of belief and of response, shared by prediction, fitting and simulation."""

from .base import Account, DistributionModel, Model, Parameter
from .bound_model import BoundModel
from .normative import Normative
from .parameterized_network import World
from .prototype_mixture import PrototypeMixture
from .registry import MODELS, ModelLike, find_model, find_models
from .response_models import DEFAULT_RESPONSE_MODEL, RESPONSE_MODELS, SCALE, ResponseModel, find_response_model
from .samplers import START_BIAS, Sampler

__all__ = [
    "DEFAULT_RESPONSE_MODEL",
    "MODELS",
    "RESPONSE_MODELS",
    "SCALE",
    "START_BIAS",
    "Account",
    "BoundModel",
    "DistributionModel",
    "Model",
    "ModelLike",
    "Normative",
    "Parameter",
    "PrototypeMixture",
    "ResponseModel",
    "Sampler",
    "World",
    "find_model",
    "find_models",
    "find_response_model",
]
