"""The free parameters of a fit, their bounds, and their mapping to the optimizer's unit cube."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...experiment import InputError, Network, format_suggestion
from ..common.jit import Floats
from ..models import DEFAULT_RESPONSE_MODEL, BoundModel, DistributionModel, Model, Parameter, ResponseModel
from ..models.bound_model import (
    NETWORK_PARAMETERS,
    get_base_name,
    list_indexed_parameter_names,
    normalize_parameter_name,
)

# The transform and its inverse for each value of `Parameter.spacing`.
_SPACINGS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "linear": (np.positive, np.positive),
    "log": (np.log, np.exp),
    "reciprocal": (np.reciprocal, np.reciprocal),
    # The offset of 0.05 keeps 0 and 1 finite, and keeps grid points from concentrating near them.
    "logit": (lambda p: np.log((p + 0.05) / (1.05 - p)), lambda z: 1.1 / (1 + np.exp(-z)) - 0.05),
}


@dataclass(frozen=True)
class Constraints:
    """The user's constraints, by base name (`strength`) or indexed name (`strength[A->E]`)."""

    fix: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    free: Sequence[str] = ()

    def normalize_names(
        self,
        network: Network,
        models: Sequence[Model | ResponseModel],
        response_model: ResponseModel = DEFAULT_RESPONSE_MODEL,
    ) -> "Constraints":
        """Return a validated copy with canonical parameter names."""
        fix = {normalize_parameter_name(name, network): value for name, value in self.fix.items()}
        bounds = {normalize_parameter_name(name, network): pair for name, pair in self.bounds.items()}
        free = [normalize_parameter_name(name, network) for name in self.free]
        known_names = [*NETWORK_PARAMETERS, *(p.name for model in (response_model, *models) for p in model.parameters)]
        for name in (*fix, *bounds, *free):
            if name not in (*known_names, *list_indexed_parameter_names(network)):
                raise InputError(
                    f"None of these models has a parameter '{name}'. {format_suggestion(name, known_names)}"
                )
            if name in fix and (name in bounds or name in free):
                raise InputError(f"{name} is fixed, so it cannot also be bounded or freed.")
        return Constraints(fix, bounds, free)

    def select_applicable(self, network: Network) -> "Constraints":
        """Return a copy with canonical names, and without those that index a variable or link that `network` lacks."""
        names = {name: find_parameter_name(name, network) for name in (*self.fix, *self.bounds, *self.free)}
        return Constraints(
            {found: value for name, value in self.fix.items() if (found := names[name])},
            {found: pair for name, pair in self.bounds.items() if (found := names[name])},
            [found for name in self.free if (found := names[name])],
        )

    def list_separate_names(self, network: Network) -> list[str]:
        """List the indexed names that these constraints give their own parameter."""
        constrained_names = {*self.fix, *self.bounds, *self.free}
        return [
            name
            for name in list_indexed_parameter_names(network)
            if name in constrained_names or get_base_name(name) in self.free
        ]

    def apply_to_parameter(self, parameter: Parameter) -> Parameter:
        """Return `parameter` with the fixed value or the bounds that these constraints give it."""
        name = parameter.name
        if name in self.fix:
            return replace(parameter, fixed=parameter.validate_value(float(self.fix[name])))
        if bounds := self.bounds.get(name) or self.bounds.get(get_base_name(name)):
            low, high = (parameter.validate_value(float(bound)) for bound in bounds)
            if not low < high < np.inf or (low <= 0 and parameter.spacing == "log"):
                raise InputError(f"{name} cannot be fitted from {low:g} to {high:g}. Give finite bounds, low first.")
            return replace(parameter, low=low, high=high, fixed=None)
        return replace(parameter, fixed=None) if name in self.free else parameter


class ParameterSpace:
    """The parameter space of one model on one network. See `BoundModel` for `response_model` and `joint_only`.

    Attributes
    ----------
    model
        The bound model.
    fixed
        The value of each fixed parameter, by name.
    free
        The parameters that the optimizer searches.
    chain_length
        The parameter `chain_length` if it is free, else None.
    scale
        The response model's multiplier, which the loss solves for.
    """

    def __init__(
        self,
        model: Model,
        network: Network,
        constraints: Constraints,
        response_model: ResponseModel = DEFAULT_RESPONSE_MODEL,
        *,
        joint_only: bool = False,
    ) -> None:
        validate_response_model(model, response_model)
        separate = constraints.list_separate_names(network)
        if "background" not in constraints.fix:
            separate += _list_prevented_backgrounds(network)
        self.model = BoundModel(model, network, separate, response_model, joint_only=joint_only)
        parameters = [constraints.apply_to_parameter(parameter) for parameter in self.model.parameters.values()]
        self.fixed = {p.name: p.fixed for p in parameters if p.fixed is not None}
        self.free = [p for p in parameters if p.fixed is None]
        self.chain_length = next((p for p in self.free if p.name == "chain_length"), None)
        self.scale = constraints.apply_to_parameter(response_model.scale)

    @property
    def scale_bounds(self) -> tuple[float, float]:
        scale = self.scale
        low, high = (scale.low, scale.high) if scale.fixed is None else (scale.fixed, scale.fixed)
        return float(low), float(high)


def find_parameter_name(name: str, network: Network) -> str | None:
    """Return the canonical form of `name`, or None if `network` lacks the variable, link or grade in its index."""
    try:
        name = normalize_parameter_name(name, network)
    except InputError:
        return None
    return name if name == get_base_name(name) or name in list_indexed_parameter_names(network) else None


def validate_response_model(model: Model, response_model: ResponseModel) -> None:
    """Raise InputError if `response_model` transforms probabilities, and `model` already predicts single ratings."""
    if isinstance(model, DistributionModel) and response_model.shape_parameters:
        raise InputError(
            f"{model.name} has its own distribution of ratings, so response_model must be 'scale' or 'none', "
            f"got '{response_model.name}'."
        )


def _list_prevented_backgrounds(network: Network) -> list[str]:
    """List `background[V]` for each V with only inhibitory causes, unless no effect has a generative cause.

    Such a background is the variable's maximum probability, and that of a generated effect is its minimum.
    """
    generated = {link.effect for link in network.links if not link.inhibits}
    if not generated:
        return []
    return [f"background[{link.effect}]" for link in network.links if link.effect not in generated]


def from_unit(parameter: Parameter, unit: Floats) -> Floats:
    """Map coordinates from 0 to 1 to values between the bounds of `parameter`."""
    transform, inverse = _SPACINGS[parameter.spacing]
    low, high = transform(np.array([parameter.low, parameter.high], dtype=float))
    return inverse(low + unit * (high - low)).clip(parameter.low, parameter.high)


def to_unit(parameter: Parameter, values: Floats) -> Floats:
    """Invert `from_unit`."""
    transform, _ = _SPACINGS[parameter.spacing]
    low, high = transform(np.array([parameter.low, parameter.high], dtype=float))
    return (transform(values) - low) / (high - low)
