"""The registry of built-in models, and the loader of custom model files."""

import runpy
from collections.abc import Sequence
from math import inf
from pathlib import Path

from ...experiment import InputError, format_suggestion
from .base import Account, Model
from .bayesian_sampler import BayesianSampler
from .beta_q import BetaQ
from .doing_as_seeing import DoingAsSeeing
from .neglect import Neglect
from .normative import Normative
from .prototype_mixture import PrototypeMixture
from .response_models import RESPONSE_SLOPE
from .samplers import ConditionalSampler, PoissonSampler, Sampler
from .shared_disabler import SharedDisabler

ModelLike = str | Model | type[Model]

MODELS: dict[str, type[Model]] = {
    model.name: model
    for model in (
        Normative,
        Sampler,
        PoissonSampler,
        ConditionalSampler,
        PrototypeMixture,
        BayesianSampler,
        Neglect,
        BetaQ,
        SharedDisabler,
        DoingAsSeeing,
    )
}
ACCOUNTS: dict[str, Account] = {}  # filled by the registry of tasks, which is a higher layer
RESERVED_NAMES = {
    "participant",
    "task",
    "model",
    "loss",
    "aic",
    "bic",
    "qaic",
    "qbic",
    "dispersion",
    "at_bound",
    "n",
    "k",
}
RESERVED_NAMES |= {"base_rate", "strength", "background", "scale", "slope", "objective", "flag", "network", "simulated"}
RESERVED_NAMES |= {RESPONSE_SLOPE.name}


def find_model(model: ModelLike) -> Model:
    """Return a validated instance for a built-in name, the path of a `.py` file, a class or an instance."""
    if isinstance(model, str):
        name = model.strip()
        if name.endswith(".py"):
            return find_model(_load_model_class(Path(name)))
        if name.lower() in ACCOUNTS:
            return ACCOUNTS[name.lower()]
        if name.lower() not in MODELS:
            raise InputError(f"There is no model '{name}'. {format_suggestion(name, [*MODELS, *ACCOUNTS])}")
        return MODELS[name.lower()]()
    found = model if isinstance(model, Model) else model()
    if not hasattr(found, "name"):
        raise InputError(f"The model {type(found).__name__} needs a name, such as: name = 'my-model'")
    for parameter in found.parameters:
        if parameter.name in RESERVED_NAMES:
            raise InputError(f"{found.name}: fits.csv already has a column '{parameter.name}'. Rename that parameter.")
        if not -inf < parameter.low < parameter.high < inf:
            raise InputError(
                f"{found.name}: {parameter.name} needs finite bounds, low first, "
                f"got {parameter.low:g} and {parameter.high:g}."
            )
    return found


def find_models(models: ModelLike | Sequence[ModelLike]) -> list[Model]:
    """Apply `find_model` to one model or to a sequence of models with distinct names."""
    requested = [models] if isinstance(models, str) or not isinstance(models, Sequence) else models
    found = [find_model(model) for model in requested]
    if not found or len({model.name for model in found}) < len(found):
        raise InputError("Name at least one model, and each only once.")
    return found


def _load_model_class(path: Path) -> type[Model]:
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    module = f"model_file_{path.stem}"
    models = [
        value
        for value in runpy.run_path(str(path), run_name=module).values()
        if isinstance(value, type) and issubclass(value, Model) and value.__module__ == module
    ]
    if len(models) != 1:
        raise InputError(f"{path} must define one subclass of Model, but defines {len(models)}.")
    return models[0]
