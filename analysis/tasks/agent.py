"""A simulated participant's model and settings, from which each task generates responses."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

import numpy as np

from ...experiment import Network, Query
from ..common.jit import Floats
from ..data.conditions import Condition, split_level_name
from ..fitting.parameter_space import Constraints, find_parameter_name
from ..fitting.sample_likelihood import compute_log_likelihoods
from ..models import DEFAULT_RESPONSE_MODEL, Account, BoundModel, DistributionModel, Model, Parameter, ResponseModel
from ..models.bound_model import NETWORK_PARAMETERS, get_base_name


@dataclass(frozen=True)
class ResponseSetting:
    """A number that `--set` accepts, and that determines how beliefs become responses."""

    parameter: Parameter
    default: float
    fitted: Parameter  # the column of fits.csv that replaces it when participants are drawn from a pilot


RATING_NOISE = ResponseSetting(Parameter("rating_noise", 0, 100), 15, Parameter("residual_sd", 0, 1000))


class Agent:
    """A model with parameter values. Predictions are cached, because all bots of a run share one agent.

    `parameters` and `settings` apply where nothing else does. Instructed numbers replace those that are not in
    `explicit_names`, and `level_values`, with names such as `chain_length[pace=fast]`, replace both.
    """

    def __init__(
        self,
        model: Model,
        parameters: Mapping[str, float],
        settings: Mapping[str, Any],
        response_model: ResponseModel = DEFAULT_RESPONSE_MODEL,
        level_values: Mapping[str, float] | None = None,
        explicit_names: Collection[str] = (),
    ) -> None:
        self.model, self.parameters, self.settings = model, parameters, settings
        self.response_model, self.level_values, self.explicit_names = response_model, level_values or {}, explicit_names
        self.predict = cache(self._predict_response)
        self.compute_log_likelihood = cache(self._compute_log_likelihood)
        self.replace_model = cache(self._replace_model)
        self.select_condition = cache(self._select_condition)

    def __reduce__(self) -> tuple[Any, ...]:
        values = (self.parameters, self.settings, self.response_model, self.level_values, self.explicit_names)
        return Agent, (self.model, *values)

    def _select_condition(self, condition: Condition) -> "Agent":
        """Return the agent that answers the trials of `condition`."""
        by_level = {
            parts[0]: value
            for name, value in self.level_values.items()
            if (parts := split_level_name(name)) and condition.has_level(*parts[1:])
        }
        explicit_names = {*self.explicit_names, *by_level}
        values = {
            name: value for name, value in condition.instructed if not {name, get_base_name(name)} & explicit_names
        }
        if not (values := values | by_level):
            return self
        settings = {name: values.pop(name, value) for name, value in self.settings.items()}
        return Agent(self.model, {**self.parameters, **values}, settings, self.response_model)

    def _replace_model(self, model: Model) -> "Agent":
        """Return the agent that answers a task that its own model cannot. `model` gets its default values."""
        foreign_names = {parameter.name for parameter in self.model.parameters}
        values = {name: value for name, value in self.parameters.items() if name not in foreign_names}
        defaults = model.defaults if isinstance(model, Account) else {}
        return Agent(model, {**values, **defaults}, self.settings, self.response_model)

    def bind_network(self, network: Network) -> tuple[BoundModel, dict[str, float]]:
        """Return the model on `network`, and its parameter values. Raise InputError if one is invalid there."""
        # A name such as strength[A->E] applies only to the networks that have that link.
        values = {name: value for name, value in self.parameters.items() if find_parameter_name(name, network)}
        if isinstance(self.model, Account):
            values = {name: value for name, value in values.items() if get_base_name(name) not in NETWORK_PARAMETERS}
        return BoundModel.from_values(self.model, network, values, response_model=self.response_model)

    def add_rating_noise(self, rating: float, rng: Random) -> int:
        noise = rng.gauss(0, self.settings[RATING_NOISE.parameter.name])
        return int(clip_to_slider(np.array(rating + noise)))

    def _predict_response(self, network: Network, query: Query | None = None) -> Floats:
        """Each state's share; or the unscaled rating of `query`; or a DistributionModel's probability of each one."""
        model, values = self.bind_network(network)
        if query is None:
            return model.predict_shares(values)[:, 0]
        if isinstance(self.model, DistributionModel):
            return model.predict_rating_probabilities(values, [query])[0, :, 0]
        return model.predict_unscaled_ratings(values, [query])[0]

    def _compute_log_likelihood(self, network: Network, counts: tuple[int, ...]) -> float:
        own = {p.name: self.parameters[p.name] for p in self.model.parameters if p.name in self.parameters}
        return float(compute_log_likelihoods(self.model, network, np.array([counts], float), Constraints(fix=own))[0])


def clip_to_slider(ratings: Floats) -> Floats:
    """Round to the integers from 0 to 100. Noise and `scale` can both leave that range."""
    return ratings.clip(0, 100).round()
