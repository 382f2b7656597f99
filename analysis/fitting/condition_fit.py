"""Fits in which a participant's trials differ in network, level or instructed numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...experiment import Network
from ..common.jit import Floats, Ints
from ..data import get_natural_sort_key, index_participants
from ..data.conditions import NETWORK, split_level_name
from ..models import Account, BoundModel, Model, Parameter, ResponseModel
from ..models.bound_model import NETWORK_PARAMETERS, get_base_name
from .condition_space import ConditionSpace, ContextSpace, index_contexts
from .model_fit import FitOptions, ModelFit
from .parameter_space import ParameterSpace, from_unit, to_unit

# Takes a space, the answers of the participants who share it, its contexts' networks, and each row's context index.
FitTable = Callable[[ParameterSpace, pd.DataFrame, list[Network], Ints], pd.DataFrame]


@dataclass(frozen=True)
class ConditionFit(ModelFit):
    """Predicts each row of the answers in its own context.

    `table` has a column for each level of a parameter in `options.vary`. The parameter's plain column, and that of an
    instructed number, holds the participant's mean over contexts.
    """

    options: FitOptions = field(kw_only=True)
    instructed_names: frozenset[str] = frozenset()  # the columns of `table` that are not estimates
    joint_only: bool = False
    context_names: tuple[str, ...] = ()  # the parameters of any context, of which `model` may lack some

    @property
    def parameter_names(self) -> list[str]:
        return list(dict.fromkeys([*self.model.parameters, *self.context_names]))

    def predict_ratings(self, answers: pd.DataFrame) -> Floats:
        return self._predict_rows(ModelFit.predict_ratings, answers)

    def predict_state_shares(self, answers: pd.DataFrame) -> Floats:
        return self._predict_rows(ModelFit.predict_state_shares, answers)

    def iterate_contexts(self, answers: pd.DataFrame) -> Iterator[tuple[ModelFit, Ints]]:
        contexts, context_index = index_contexts(self.model.network, answers, self.options)
        for index, context in enumerate(contexts):
            space = ContextSpace(self.model.model, context, self.options, joint_only=self.joint_only)
            rows = np.flatnonzero(context_index == index)
            table = self.table[self.table.index.isin(answers["participant"].iloc[rows])]
            # A level at which the participant has no fitted answers gets their mean over the other levels.
            values = {
                parameter.name: table[source].fillna(table[parameter.name])
                for parameter, source in space.sources.items()
                if source in table
            }
            yield ModelFit(space.model, table.assign(**space.fixed, **values)), rows

    def _predict_rows(self, predict: Callable[[ModelFit, pd.DataFrame], Floats], answers: pd.DataFrame) -> Floats:
        predicted = np.full(len(answers), np.nan)
        for fit, rows in self.iterate_contexts(answers):
            predicted[rows] = predict(fit, answers.iloc[rows])
        return predicted


def list_parameter_names(model: Model, response_model: ResponseModel) -> list[str]:
    """List the base name of each parameter that a fit of `model` can have."""
    own_names = [parameter.name for parameter in (*model.parameters, *response_model.parameters)]
    return own_names if isinstance(model, Account) else [*NETWORK_PARAMETERS, *own_names]


def _select_options(model: Model, options: FitOptions) -> FitOptions:
    """Return `options` without the entries of `vary`, and the instructed numbers, that `model` has no parameter for."""
    names = list_parameter_names(model, options.response_model)
    vary = {name: factor for name, factor in options.vary.items() if get_base_name(name) in names}
    return replace(options, vary=vary, instructed=options.instructed and not isinstance(model, Account))


def has_conditions(model: Model, answers: pd.DataFrame, options: FitOptions) -> bool:
    """Whether the parameters of `model`, or the network, can differ between the rows of `answers`."""
    options = _select_options(model, options)
    return NETWORK in answers or options.instructed or bool(options.vary)


def fit_model(
    model: Model,
    network: Network,
    answers: pd.DataFrame,
    options: FitOptions,
    fit_table: FitTable,
    *,
    joint_only: bool = False,
) -> ModelFit:
    """Fit `model` by `fit_table`: across contexts if it has conditions, and otherwise in one context."""
    if has_conditions(model, answers, options):
        return fit_conditions(model, network, answers, options, fit_table, joint_only=joint_only)
    space = options.create_space(model, network, joint_only=joint_only)
    return ModelFit(space.model, fit_table(space, answers, [network], np.zeros(len(answers), np.int64)))


def fit_conditions(
    model: Model,
    network: Network,
    answers: pd.DataFrame,
    options: FitOptions,
    fit_table: FitTable,
    *,
    joint_only: bool = False,
) -> ConditionFit:
    """Fit one set of parameters to all of each participant's contexts.

    Participants whose contexts use the same parameters are fitted together, so that `k` counts only those.
    """
    options = _select_options(model, options)
    contexts, context_index = index_contexts(network, answers, options)
    spaces = [ContextSpace(model, context, options, joint_only=joint_only) for context in contexts]
    participants, participant_index = index_participants(answers)
    is_seen = np.zeros((len(participants), len(contexts)), bool)
    is_seen[participant_index, context_index] = True
    parameters = {source: parameter for space in spaces for parameter, source in space.sources.items()}
    is_used = np.array([[name in space.sources.values() for name in parameters] for space in spaces], bool)
    patterns, pattern_index = np.unique(is_seen @ is_used, axis=0, return_inverse=True)
    tables = []
    for index in range(len(patterns)):
        rows = pattern_index[participant_index] == index
        seen, local_index = np.unique(context_index[rows], return_inverse=True)
        space = ConditionSpace([spaces[each] for each in seen])
        table = fit_table(space, answers[rows], [contexts[each].network for each in seen], local_index)
        table = _add_level_means(table, {p.name: parameters.get(p.name, p) for p in space.free})
        tables.append(table.assign(**{source: table[name] for source, name in space.aliases.items()}))
    table = pd.concat(tables).loc[participants]
    level_names = sorted(filter(split_level_name, table.columns), key=get_natural_sort_key)
    table = table[[*table.columns.drop(level_names), *level_names]]
    instructed = pd.DataFrame([space.instructed for space in spaces], index=range(len(spaces)))
    instructed_names = frozenset(map(str, instructed.columns)) - parameters.keys()
    for name in sorted(instructed_names):
        means = pd.Series(instructed[name].to_numpy()[context_index]).groupby(participant_index).mean()
        table[name] = means.round(12).set_axis(participants).fillna(table.get(get_base_name(name), np.nan))
    separate = [name for space in spaces for name in space.model.parameters]
    bound = BoundModel(model, network, separate, options.response_model, joint_only=joint_only)
    return ConditionFit(
        bound,
        table,
        options=options,
        instructed_names=instructed_names,
        joint_only=joint_only,
        context_names=tuple(separate),
    )


def _add_level_means(table: pd.DataFrame, parameters: dict[str, Parameter]) -> pd.DataFrame:
    """Add each parameter's mean over its levels, on the optimizer's scale: the harmonic mean for a chain length."""
    by_name: dict[str, list[str]] = {}
    for source in parameters:
        if (parts := split_level_name(source)) and parts[0] not in parameters:
            by_name.setdefault(parts[0], []).append(source)
    for name, sources in by_name.items():
        parameter = replace(parameters[sources[0]], name=name)
        table[name] = from_unit(parameter, to_unit(parameter, table[sources].to_numpy(float)).mean(axis=1)).round(12)
    return table
