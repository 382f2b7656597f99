"""The hierarchical model: how each person's normal deviates determine the parameters of their units."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd
from scipy.linalg import helmert

from ..common.jit import Floats, Ints
from ..data import index_participants
from ..data.dataset import get_natural_sort_key
from ..models import Model, Parameter
from ..models.bound_model import get_base_name
from ..tasks.observation import ObservationModel, Prior
from .scales import build_prior, get_default_prior, to_values
from .units import TaskUnits


@dataclass(frozen=True, eq=False)
class Term:
    """A parameter in one condition. On the sampled scale it is the sum of `loadings` times a person's deviates."""

    name: str  # in a joint fit, a task's own parameters have its name in front, as in pennies.strength
    parameter: Parameter
    condition: str
    prior: Prior
    dimensions: slice
    loadings: Floats
    person_indices: Ints  # the indices of those who have this parameter in this condition

    @property
    def label(self) -> str:
        return f"{self.name} [{self.condition}]" if self.condition else self.name


@dataclass(frozen=True, eq=False)
class Component:
    """Maps the deviates to the values of one task's observation model."""

    units: TaskUnits
    person_index: Ints  # of each unit
    terms: dict[str, tuple[Parameter, slice, Floats | None]]  # loadings by dimension and unit; None if all are 1
    constants: dict[str, Floats]  # by unit, NaN where the parameter is sampled

    @property
    def observation(self) -> ObservationModel:
        return self.units.observation

    def compute_values(self, deviates: Floats) -> dict[str, Floats]:
        """Map deviates with shape (dimension, copy, person) to the `values` of the observation model."""
        copy_count, deviates = deviates.shape[1], deviates.take(self.person_index, axis=2)
        values = {}
        for name, (parameter, dimensions, loadings) in self.terms.items():
            sampled = deviates[dimensions] if loadings is None else (deviates[dimensions] * loadings[:, None]).sum(0)
            values[name] = to_values(parameter, sampled.ravel())
        for name, constants in self.constants.items():
            tiled = constants[None].repeat(copy_count, axis=0).ravel()
            values[name] = np.where(np.isnan(tiled), values[name], tiled) if name in values else tiled
        return values


class PopulationModel:
    """One model's posterior, given one task or several. Several tasks share the model's own parameters.

    A task has one entry in `tasks` for each of its networks, and those share all parameters.

    It implements `sampler.Target`. `priors` maps a parameter's name to the result of `parse_prior`.
    """

    def __init__(self, model: Model, tasks: Sequence[TaskUnits], priors: Mapping[str, Sequence[float]]) -> None:
        task_names = list(dict.fromkeys(units.task_fit.task.name for units in tasks))
        self.model, self.model_name, self.task_name = model, model.name, "+".join(task_names)
        self.is_joint, self.is_pooled = len(task_names) > 1, len(tasks) > len(task_names)
        everyone = np.concatenate([units.participants for units in tasks])
        self.participants = index_participants(pd.DataFrame({"participant": everyone}))[0]
        self.components = [
            Component(units, self.participants.get_indexer(units.participants), {}, _get_constants(units))
            for units in tasks
        ]
        shared_names = {parameter.name for parameter in model.parameters}
        users: dict[str, list[tuple[Parameter, Component]]] = {}
        for units, component in zip(tasks, self.components, strict=True):
            for parameter in units.observation.parameters:
                if np.isnan(component.constants.get(parameter.name, np.nan)).any():
                    is_prefixed = self.is_joint and parameter.name not in shared_names
                    name = f"{units.task_fit.task.name}.{parameter.name}" if is_prefixed else parameter.name
                    users.setdefault(name, []).append((parameter, component))
        self.own_names = [name for name in users if name in shared_names]  # the model's own sampled parameters
        self.terms: list[Term] = []
        self._dimension_priors: list[Prior] = []
        for name, entries in users.items():
            self._add_parameter(name, entries, priors)
        self.priors = np.ascontiguousarray(np.array([astuple(prior) for prior in self._dimension_priors]).T)
        self.is_active = np.zeros((len(self._dimension_priors), len(self.participants)))
        for term in self.terms:
            self.is_active[np.ix_(term.dimensions.start + np.flatnonzero(term.loadings), term.person_indices)] = 1

    def compute_log_likelihood(self, deviates: Floats) -> Floats:
        """Map deviates with shape (dimension, copy, person) to log-likelihoods with shape (copy, person)."""
        _, copy_count, person_count = deviates.shape
        first_settings = np.arange(0, copy_count * person_count, person_count)[:, None]
        total = np.zeros(copy_count * person_count)
        for component in self.components:
            by_unit = component.observation.compute_log_likelihood(component.compute_values(deviates))
            total += np.bincount((first_settings + component.person_index).ravel(), by_unit, len(total))
        return total.reshape(copy_count, person_count)

    def _add_parameter(
        self,
        name: str,
        users: Sequence[tuple[Parameter, Component]],
        priors: Mapping[str, Sequence[float]],
    ) -> None:
        """Add the dimensions and terms of one parameter, which each of `users` has."""
        parameter, first_component = users[0]
        prior = first_component.observation.priors.get(parameter.name) or get_default_prior(parameter)
        if numbers := priors.get(parameter.name) or priors.get(get_base_name(parameter.name)):
            prior = build_prior(parameter, numbers, prior)
        tables = [
            pd.DataFrame({"person": component.person_index, "level": component.units.levels.get(parameter.name, "")})
            .assign(constant=component.constants.get(parameter.name, np.nan))
            for _, component in users
        ]  # fmt: skip
        sampled = pd.concat(tables).query("constant.isna()")
        levels = pd.Index(sorted(sampled["level"].unique(), key=get_natural_sort_key))
        first = len(self._dimension_priors)
        dimensions = slice(first, first + len(levels))
        if sampled.groupby("person")["level"].nunique().max() > 1:
            # Within participants: a person's mean over the levels, and their orthonormal contrasts.
            coding = np.column_stack([np.ones(len(levels)), helmert(len(levels)).T])
            self._dimension_priors += [prior, *[Prior(0, prior.sd, prior.spread)] * (len(levels) - 1)]
        else:
            coding = np.eye(len(levels))
            self._dimension_priors += [prior] * len(levels)
        for level, loadings in zip(levels, coding, strict=True):
            person_indices = np.unique(sampled.loc[sampled["level"] == level, "person"])
            self.terms.append(Term(name, parameter, str(level), prior, dimensions, loadings, person_indices))
        for table, (_, component) in zip(tables, users, strict=True):
            by_unit = coding[levels.get_indexer(pd.Index(table["level"]))].T if len(levels) > 1 else None
            component.terms[parameter.name] = (parameter, dimensions, by_unit)


def _get_constants(units: TaskUnits) -> dict[str, Floats]:
    """Return each unit's value of the parameters that are fixed or instructed. A user's fixed value prevails."""
    constants = {}
    for parameter in units.observation.parameters:
        if parameter.fixed is not None:
            constants[parameter.name] = np.full(len(units.participants), float(parameter.fixed))
        elif names := [name for name in (parameter.name, get_base_name(parameter.name)) if name in units.constants]:
            constants[parameter.name] = units.constants[names[0]].fillna(units.constants[names[-1]]).to_numpy(float)
    return constants
