"""A model bound to one network and one response model, with named parameters."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...experiment import InputError, Network, Query, format_suggestion
from ...experiment.causal.graph_analysis import generate_standard_queries
from ...experiment.causal.network import GRADES
from ..common.jit import Floats
from .base import Account, DistributionModel, Model, Parameter
from .parameterized_network import World
from .query_reduction import evaluate_queries
from .registry import MODELS
from .response_models import DEFAULT_RESPONSE_MODEL, ResponseModel
from .response_models import SCALE as SCALE

NETWORK_PARAMETERS = ("base_rate", "strength", "background")
PROBABILITY = Parameter("", 0.001, 0.999, limits=(0, 1), spacing="logit")
# By default, a strong link equals three ordinary links, and a weak link a third of one: 1 - (1 - strength) ** exponent.
GRADED_STRENGTH_EXPONENTS = {f"strength[{grade}]": exponent for grade, exponent in zip(GRADES, (3, 1 / 3), strict=True)}
# Numbers of random settings in successive searches for unused parameters. Most parameters are cleared by the first.
PROBE_SETTING_COUNTS = (2, 256)
PROBE_TOLERANCE = 1e-12
Values = Mapping[str, Any]  # each a number, or an array with one entry per setting


def list_indexed_parameter_names(network: Network) -> list[str]:
    """List the indexed parameter name of each variable and then of each link, such as `strength[A->E]`.

    Links of one grade share a name, such as `strength[weak]`.
    """
    variables = [f"{'base_rate' if v in network.roots else 'background'}[{v}]" for v in network.variables]
    return [*variables, *(f"strength[{link.grade or link}]" for link in network.links)]


def get_base_name(name: str) -> str:
    """Return `name` without its index: `strength` for `strength[A->E]`."""
    return name.partition("[")[0]


def normalize_parameter_name(name: str, network: Network) -> str:
    """Return the canonical form of a parameter name, which results use."""
    match = re.fullmatch(r"\s*([\w-]+)\s*(?:\[(.+)\])?\s*", name)
    if not match:
        raise InputError(f"Cannot read the parameter '{name}'. Write it like strength or strength[A->E].")
    base_name = match[1].lower().replace("-", "_")
    if base_name not in NETWORK_PARAMETERS:
        return match[1].replace("-", "_") if match[2] is None else name
    if match[2] is None:
        return base_name
    if base_name == "strength":
        if (graded_name := f"strength[{match[2].strip().lower()}]") in GRADED_STRENGTH_EXPONENTS:
            return graded_name
        link = network.find_link(match[2])
        return f"strength[{link.grade or link}]"
    canonical_name = f"{base_name}[{network.find_variable(match[2].strip())}]"
    if canonical_name not in list_indexed_parameter_names(network):
        raise InputError(f"The network has no {canonical_name}: roots have a base_rate, other variables a background.")
    return canonical_name


class BoundModel:
    """Evaluates `model` on `network` from a mapping of parameter names to values.

    Parameters
    ----------
    model, network
        The model, and the network to evaluate it on.
    separate
        Indexed names, such as `strength[A->E]`, that get their own parameter. The others share their base name's.
    response_model
        Maps the model's probabilities to ratings and shares.
    joint_only
        True if only the joint will be evaluated, so that parameters that affect only `answers` are unused.

    Attributes
    ----------
    parameters
        The parameters by name: the network's, the model's, and the response model's shape parameters. Those that
        the model does not use are omitted.
    """

    def __init__(
        self,
        model: Model,
        network: Network,
        separate: Iterable[str] = (),
        response_model: ResponseModel = DEFAULT_RESPONSE_MODEL,
        *,
        joint_only: bool = False,
    ) -> None:
        self.model, self.network, self.response_model = model, network, response_model
        separate = {*separate, *GRADED_STRENGTH_EXPONENTS}
        indexed_names = [] if isinstance(model, Account) else list_indexed_parameter_names(network)
        self._source_names = [name if name in separate else get_base_name(name) for name in indexed_names]
        network_names = sorted(
            set(self._source_names), key=lambda name: (NETWORK_PARAMETERS.index(get_base_name(name)), name)
        )
        self.parameters = {name: replace(PROBABILITY, name=name) for name in network_names}
        self.parameters |= {parameter.name: parameter for parameter in model.parameters}
        self._unused_values: dict[str, float] = {}
        # Built-in models use every parameter.
        if type(model) not in MODELS.values() and not isinstance(model, Account):
            # A model's own parameter may affect only queries that the probe lacks, whereas the joint is complete.
            for name in self._find_unused_parameters(
                list(self.parameters) if joint_only else network_names, joint_only
            ):
                parameter = self.parameters.pop(name)
                self._unused_values[name] = (parameter.low + parameter.high) / 2
        self.parameters |= {parameter.name: parameter for parameter in response_model.shape_parameters}

    @classmethod
    def from_values(
        cls,
        model: Model,
        network: Network,
        values: Mapping[str, float],
        optional: Iterable[str] = (),
        response_model: ResponseModel = DEFAULT_RESPONSE_MODEL,
    ) -> tuple["BoundModel", dict[str, float]]:
        """Bind `model`, and validate the user's `values`. Parameters named in `optional` default to 0."""
        given = {normalize_parameter_name(name, network): value for name, value in values.items()}
        bound = cls(model, network, given, response_model)
        known_names = {*bound.parameters, *bound._unused_values, *NETWORK_PARAMETERS, *GRADED_STRENGTH_EXPONENTS}
        if unknown_names := [name for name in given if name not in known_names]:
            name = unknown_names[0]
            raise InputError(f"{model.name} has no parameter '{name}'. {format_suggestion(name, bound.parameters)}")
        defaults = dict.fromkeys(optional, 0.0)
        defaults |= {name: p.fixed for name, p in bound.parameters.items() if p.fixed is not None}
        if "strength" in given:
            failure_rate = 1 - replace(PROBABILITY, name="strength").validate_value(float(given["strength"]))
            defaults |= {name: 1 - failure_rate**exponent for name, exponent in GRADED_STRENGTH_EXPONENTS.items()}
        given = defaults | given
        if missing_names := [name for name in bound.parameters if name not in given]:
            raise InputError(f"{model.name} needs a value for: {', '.join(missing_names)}.")
        return bound, {name: p.validate_value(float(given[name])) for name, p in bound.parameters.items()}

    def unpack_values(self, values: Values) -> tuple[World, dict[str, Floats]]:
        """Broadcast `values` to one entry per setting, and split them into a `World` and the model's own."""
        setting_count = max((np.size(values[name]) for name in self.parameters), default=1)
        names = [*self._source_names, *(parameter.name for parameter in self.model.parameters)]
        rows = np.empty((len(names), setting_count))
        for row, name in zip(rows, names, strict=True):
            row[:] = self._unused_values[name] if name in self._unused_values else values[name]
        link_start, model_start = len(self.network.variables), len(self._source_names)
        world = World(self.network, rows[:link_start], rows[link_start:model_start])
        return world, dict(zip(names[model_start:], rows[model_start:], strict=True))

    def predict_joint(self, values: Values) -> Floats:
        """Return the believed probabilities, with shape (state, setting)."""
        if not self.model.has_joint:
            raise InputError(f"{self.model.name} answers queries, and has no distribution over states.")
        world, model_values = self.unpack_values(values)
        joint = self._validate_shape(self.model.joint(world, **model_values), len(self.network.states), world, "joint")
        if abs(joint[:, 0].sum() - 1) > 1e-6:
            raise InputError(f"{self.model.name}: the joint sums to {joint[:, 0].sum():g}, not to 1.")
        return joint

    def predict_answers(self, values: Values, queries: Sequence[Query]) -> Floats:
        """Return the believed probabilities, with shape (query, setting)."""
        if isinstance(self.model, Account):
            raise InputError(f"{self.model.name} is an account of one task, and answers no query on a network.")
        world, model_values = self.unpack_values(values)

        def answer_queries(world: World, queries: Sequence[Query]) -> Floats:
            answers = self.model.answers(world, queries, **model_values)
            return self._validate_shape(answers, len(queries), world, "answers")

        return evaluate_queries(self.model, world, queries, answer_queries)

    def predict_rating_probabilities(self, values: Values, queries: Sequence[Query]) -> Floats:
        """Return a distribution model's probabilities, with shape (query, rating, setting)."""
        assert isinstance(self.model, DistributionModel)
        world, model_values = self.unpack_values(values)
        return evaluate_queries(self.model, world, queries, partial(self.model.rating_probabilities, **model_values))

    def predict_unscaled_ratings(self, values: Values, queries: Sequence[Query]) -> Floats:
        """Return `answers` after the response model's transform. The least-squares loss applies `scale` to these."""
        return self.response_model.transform_probabilities(self.predict_answers(values, queries), values)

    def predict_shares(self, values: Values) -> Floats:
        """Return each state's expected share of the pennies under the response model, with shape (state, setting)."""
        return self.response_model.predict_shares(self.predict_joint(values), values)

    def _validate_shape(self, result: Floats, row_count: int, world: World, method_name: str) -> Floats:
        # Kernels do not check array bounds.
        expected = (row_count, world.base.shape[1])
        if np.shape(result) != expected:
            raise InputError(f"{self.model.name}: {method_name} gave the shape {np.shape(result)}, not {expected}.")
        return np.ascontiguousarray(result, dtype=float)

    def _find_unused_parameters(self, names: list[str], joint_only: bool) -> list[str]:
        """Return those of `names` that change no prediction when they are redrawn, at any of many random settings."""
        rng = np.random.default_rng(0)
        queries = [] if joint_only else _list_probe_queries(self.network)

        def predict_outputs(values: Values) -> Floats:
            outputs = [self.predict_joint(values)] if self.model.has_joint else []
            if queries and isinstance(self.model, DistributionModel):
                outputs.extend(self.predict_rating_probabilities(values, queries))
            elif queries:
                outputs.append(self.predict_answers(values, queries))
            return np.vstack(outputs)

        def draw_values(setting_count: int) -> dict[str, Floats]:
            return {name: rng.uniform(p.low, p.high, setting_count) for name, p in self.parameters.items()}

        for setting_count in PROBE_SETTING_COUNTS:
            if not names:
                break
            values, redrawn = draw_values(setting_count), draw_values(setting_count)
            baseline = predict_outputs(values)
            names = [
                name
                for name in names
                if np.allclose(predict_outputs(values | {name: redrawn[name]}), baseline, 0, PROBE_TOLERANCE)
            ]
        return names


def _list_probe_queries(network: Network) -> list[Query]:
    """List the standard queries, and each variable's marginal and its conditional on every other single variable."""
    conditions: list[dict[str, int]] = [{}, *({name: 1} for name in network.variables)]
    simple_queries = (
        Query.of(network, target, given) for target in network.variables for given in conditions if target not in given
    )
    return [*generate_standard_queries(network), *simple_queries]
