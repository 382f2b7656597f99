"""The population of simulated participants, for bots and for power analyses."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import InputError, Network, format_suggestion
from ..common.jit import Ints
from ..common.text_format import format_list
from ..data.conditions import (
    INSTRUCTED,
    Condition,
    format_level_name,
    get_factor_name,
    iterate_conditions,
    split_level_name,
)
from ..fitting.model_fit import ModelFit
from ..fitting.parameter_space import find_parameter_name, validate_response_model
from ..models import (
    DEFAULT_RESPONSE_MODEL,
    SCALE,
    Account,
    BoundModel,
    Model,
    ModelLike,
    Parameter,
    ResponseModel,
    find_model,
    find_response_model,
)
from ..models.bound_model import NETWORK_PARAMETERS, get_base_name, normalize_parameter_name
from ..models.response_models import RESPONSE_MODELS
from ..tasks.agent import Agent
from ..tasks.pennies.sheets import RULE_SETTING, PennyRule, validate_penny_rule
from ..tasks.registry import RESPONSE_SETTINGS, SIMULATED_TASKS, TASKS
from .individual_differences import shift_parameter, shift_participants

SPREAD = Parameter("spread", 0, 5)
# From Davis & Rehder (2017): the sampler's mean network parameters for pennies, and its mean chain length for ratings.
DEFAULT_PARAMETERS = {"base_rate": 0.534, "strength": 0.41, "background": 0.328, "chain_length": 17.9}
# These are our own choices.
DEFAULT_PARAMETERS |= {"prototype_weight": 0.1, "beta": 1, "noise": 5, "agreement": 0.5, "disabler_rate": 0.2}
DEFAULT_PARAMETERS |= {"neglect_prediction": 0.8, "neglect_diagnosis": 0.2, "response_slope": 0.7}


class Population:
    """Participants who follow one model. `parameters` are the median participant's, with the response settings.

    `spread` is the standard deviation between participants, in log odds or log length. At 0 they differ only by noise.
    A name such as `chain_length[pace=fast]` in `parameters` gives the value at one level of a factor.
    """

    def __init__(
        self,
        model: ModelLike,
        parameters: Mapping[str, float],
        pennies: PennyRule = "jitter",
        spread: float = 0,
        response_model: str = DEFAULT_RESPONSE_MODEL.name,
    ) -> None:
        self.model, self.spread = find_model(model), SPREAD.validate_value(spread)
        self.response_model = find_response_model(response_model)
        validate_response_model(self.model, self.response_model)
        _validate_setting_names(parameters, [self.model], self.response_model, f"Bots that follow {self.model.name}")
        level_values = {name: value for name, value in parameters.items() if split_level_name(name)}
        given = {name: value for name, value in parameters.items() if name not in level_values}
        settings: dict[str, Any] = {
            name: setting.parameter.validate_value(given.pop(name, setting.default))
            for name, setting in RESPONSE_SETTINGS.items()
        }
        settings[RULE_SETTING] = validate_penny_rule(pennies)
        own_parameters = (*self.model.parameters, *self.response_model.shape_parameters)
        names = {*NETWORK_PARAMETERS, *(parameter.name for parameter in own_parameters)}
        defaults = {name: value for name, value in DEFAULT_PARAMETERS.items() if name in names}
        defaults |= self.model.defaults if isinstance(self.model, Account) else {}
        self.levels = _split_level_names(level_values)  # (parameter name, factor, level)
        for (name, _, _), value in zip(self.levels, level_values.values(), strict=True):
            if name in RESPONSE_SETTINGS:
                RESPONSE_SETTINGS[name].parameter.validate_value(value)
            elif name in names:
                defaults.setdefault(name, value)
        self.agent = Agent(self.model, defaults | given, settings, self.response_model, level_values, tuple(given))
        self.pilot: Mapping[str, pd.DataFrame] = {}  # by task: fits to draw participants from

    def __str__(self) -> str:
        values = {**self.agent.parameters, **self.agent.settings, **self.agent.level_values}
        rule = values.pop(RULE_SETTING)
        text = f"{self.model.name} {','.join(f'{name}={value:g}' for name, value in values.items())} pennies={rule}"
        is_default = self.response_model.name == DEFAULT_RESPONSE_MODEL.name
        return text if is_default else f"{text} response_model={self.response_model.name}"

    def validate_levels(self, factors: Mapping[str, Collection[str]]) -> None:
        """Raise InputError if a value is given for a level that is not in `factors`, the levels of each factor."""
        for name, factor, level in self.levels:
            if factor not in factors:
                problem = f"the study has no factor '{factor}'. {format_suggestion(factor, factors)}"
            elif level.casefold() not in map(str.casefold, factors[factor]):
                problem = f"{factor} has no level '{level}'. {format_suggestion(level, factors[factor])}"
            else:
                continue
            raise InputError(f"Cannot set {format_level_name(name, factor, level)}: {problem}")

    def validate_networks(self, networks: Sequence[Network]) -> None:
        """Raise InputError if a value is out of range, or is for a variable or link that none of `networks` has."""
        conditions = [Condition(), *(Condition(((factor, level),)) for _, factor, level in self.levels)]
        for agent in map(self.agent.select_condition, conditions):
            for network in networks:
                agent.bind_network(network)
            for name in agent.parameters:
                if not any(find_parameter_name(name, network) for network in networks):
                    normalize_parameter_name(name, networks[0])
                    raise InputError(f"No network of the study has a parameter '{name}'.")

    def with_pilot(self, pilot: Mapping[str, pd.DataFrame], overridden: Iterable[str]) -> "Population":
        """Return a copy that draws participants from `pilot`, except for the settings named in `overridden`."""
        columns = {RESPONSE_SETTINGS[name].fitted.name if name in RESPONSE_SETTINGS else name for name in overridden}
        population = copy(self)
        population.pilot = {
            task: table[[name for name in table if not {name, get_base_name(str(name))} & columns]]
            for task, table in pilot.items()
        }
        return population

    def describe_population(self, task_names: Iterable[str]) -> str:
        pilot_columns = {str(name) for table in self.pilot.values() for name in table}
        values = {name: value for name, value in self.agent.parameters.items() if name not in pilot_columns}
        if isinstance(self.model, Account):
            values = {name: value for name, value in values.items() if get_base_name(name) not in NETWORK_PARAMETERS}
        values |= self.agent.level_values
        is_default = self.response_model.name == DEFAULT_RESPONSE_MODEL.name
        remarks = [] if is_default else [f"Their response model is '{self.response_model.name}'."]
        for task_name in task_names:
            settings, remark = SIMULATED_TASKS[task_name].describe_settings(self.agent, pilot_columns)
            values |= settings
            remarks.append(remark)
        listed = format_list(f"{name} {value:g}" for name, value in values.items())
        if self.pilot:
            counts = format_list(f"{len(table):,} to {task}" for task, table in self.pilot.items())
            origin = f"and are drawn from the pilot's fits ({counts})" + (f", with {listed}" if listed else "")
        else:
            origin = f"with a spread of {self.spread:g} around {listed}"
        return " ".join(filter(None, [f"They follow {self.model.name}, {origin}.", *remarks]))

    def simulate_answers(
        self,
        network: Network,
        trials: Mapping[str, pd.DataFrame],
        count: int,
        rng: np.random.Generator,
        participant_seed: int | None = None,
    ) -> tuple[dict[str, pd.DataFrame], dict[str, ModelFit]]:
        """Return, by task, the answers of `count` participants to `trials`, and their true parameters.

        Each table of `trials` has the columns `participant` and `stimulus`. Any others, such as a factor's, `item`
        and `instructed`, are copied to the answers. The true parameters are those without `level_values`.
        Calls with one `participant_seed` simulate the same participants, on any network. By default they are new.
        """

        def get_rng(name: str) -> np.random.Generator:
            return rng if participant_seed is None else np.random.default_rng([participant_seed, *name.encode()])

        drawn = self._draw_participants(network, count, get_rng, trials)
        truths = {name: self._draw_from_pilot(name, drawn, get_rng(name)) if self.pilot else drawn for name in trials}
        answers = {
            name: pd.concat(self._simulate_conditions(name, truths[name], table, rng), ignore_index=True)
            for name, table in trials.items()
        }
        return answers, truths

    def iterate_true_values(
        self, truth: ModelFit, trials: pd.DataFrame, vary: Mapping[str, str]
    ) -> Iterator[pd.DataFrame]:
        """Yield the parameters of each condition's participants. Those in `vary` have their level in their name."""
        for condition, _, shifted, rows in self._iterate_conditions(truth, trials):
            unused = truth.model.parameters.keys() - shifted.model.parameters.keys()
            table = shifted.table.drop(columns=list(unused)).loc[trials["participant"].iloc[rows].unique()]
            levels = dict(condition.levels)
            yield table.rename(
                columns={
                    name: format_level_name(name, factor, levels[factor])
                    for name in map(str, table.columns)
                    if (factor := vary.get(name) or vary.get(get_base_name(name), "")) in levels
                }
            )

    def _iterate_conditions(
        self, truth: ModelFit, trials: pd.DataFrame
    ) -> Iterator[tuple[Condition, Agent, ModelFit, Ints]]:
        """Yield each condition of `trials`, with its median participant, its true parameters and its row indices."""
        labels = trials.drop(columns=["participant", "stimulus"])
        factors = [get_factor_name(str(name)) for name in labels if name != INSTRUCTED]
        for condition, rows in iterate_conditions(labels, factors, instructed=True):
            if (agent := self.agent.select_condition(condition)) is self.agent:
                yield condition, agent, truth, rows
            else:
                yield condition, agent, shift_participants(truth, self.agent, agent, is_pilot=bool(self.pilot)), rows

    def _simulate_conditions(
        self, task_name: str, truth: ModelFit, trials: pd.DataFrame, rng: np.random.Generator
    ) -> Iterator[pd.DataFrame]:
        for _, agent, shifted, rows in self._iterate_conditions(truth, trials):
            answers = SIMULATED_TASKS[task_name].simulate_answers(agent, shifted, trials.iloc[rows], rng)
            yield answers.assign(**trials.iloc[rows[0]].drop(["participant", "stimulus"]))

    def _draw_participants(
        self, network: Network, count: int, get_rng: Callable[[str], np.random.Generator], task_names: Iterable[str]
    ) -> ModelFit:
        bound, medians = self.agent.bind_network(network)
        columns: dict[str, Any] = {}
        for name, parameter in bound.parameters.items():
            spread = self.spread if parameter.fixed is None else 0
            columns[name] = shift_parameter(parameter, medians[name], spread * get_rng(name).normal(size=count))
        for name in task_names:
            columns |= SIMULATED_TASKS[name].draw_response_parameters(self.agent, count, self.spread, get_rng(name))
        return ModelFit(bound, pd.DataFrame(columns, pd.RangeIndex(count)).assign(loss=0.0))

    def _draw_from_pilot(self, task_name: str, fallback: ModelFit, rng: np.random.Generator) -> ModelFit:
        """A task that the pilot lacks uses another task's fits. Columns that those lack come from `fallback`."""
        fits = self.pilot.get(task_name, next(iter(self.pilot.values())))
        drawn = fits.iloc[rng.integers(len(fits), size=len(fallback.table))].reset_index(drop=True)
        separate = [*drawn.columns, *fallback.model.parameters]
        bound = BoundModel(self.model, fallback.model.network, separate, self.response_model)
        return ModelFit(bound, drawn.combine_first(fallback.table))


class Respondent:
    """One bot: the population's median participant, with its own random stream."""

    def __init__(self, population: Population, random: Random) -> None:
        self.agent, self.rng = population.agent, random
        self.condition = Condition()  # that of the current trial

    def simulate_response(self, task: str, network: Network, stimulus: Any) -> Any:
        agent = self.agent.select_condition(self.condition)
        if not TASKS[task].supports_model(agent.model):
            agent = agent.replace_model(TASKS[task].default_model)
        return TASKS[task].simulate_response(agent, network, stimulus, self.rng)


def create_populations(
    models: Sequence[Model],
    parameters: Mapping[str, float],
    pennies: PennyRule,
    spread: float,
    response_model: str = DEFAULT_RESPONSE_MODEL.name,
) -> list[Population]:
    """Return a population for each model. A parameter that only some models have goes to those alone."""
    _validate_setting_names(parameters, models, find_response_model(response_model), "The simulated people")
    model_parameters = {parameter.name for model in models for parameter in model.parameters}
    populations = []
    for model in models:
        foreign = model_parameters - {parameter.name for parameter in model.parameters}
        applicable = {name: value for name, value in parameters.items() if get_base_name(name) not in foreign}
        populations.append(Population(model, applicable, pennies, spread, response_model))
    return populations


def _split_level_names(names: Iterable[str]) -> list[tuple[str, str, str]]:
    """Return the parts of each name. A parameter with values for two factors would be ambiguous where both apply."""
    levels = [parts for name in names if (parts := split_level_name(name))]
    factors: dict[str, str] = {}
    for name, factor, _ in levels:
        if factors.setdefault(name, factor) != factor:
            raise InputError(f"{name} can differ by one factor only, got {factors[name]} and {factor}.")
    return levels


def _validate_setting_names(
    names: Iterable[str], models: Sequence[Model], response_model: ResponseModel, subject: str
) -> None:
    own = sorted({parameter.name for model in models for parameter in model.parameters})
    settings = [name for name in RESPONSE_SETTINGS if name != SCALE.name]
    known = [*NETWORK_PARAMETERS, *own, *(parameter.name for parameter in response_model.parameters), *settings]
    for name in names:
        owners = [m.name for m in RESPONSE_MODELS.values() if get_base_name(name) in (p.name for p in m.parameters)]
        if owners and get_base_name(name) not in known:
            raise InputError(f"{name} needs --response-model {owners[0]}, but it is '{response_model.name}'.")
        if get_base_name(name) not in known:
            raise InputError(f"{subject} have no setting '{name}'. {format_suggestion(name, known)}")
