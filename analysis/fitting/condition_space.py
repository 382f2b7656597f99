"""The parameter space of one participant's trials in several contexts: networks, levels and instructed numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...experiment import Network
from ..common.jit import Floats, Ints
from ..data.conditions import NETWORK, Condition, format_level_name, iterate_conditions
from ..models import SCALE, BoundModel, Model, Parameter
from ..models.bound_model import NETWORK_PARAMETERS, Values, get_base_name
from ..models.response_models import MAX_RATING
from .global_optimizer import Predict
from .model_fit import FitOptions
from .parameter_space import Constraints, ParameterSpace, find_parameter_name


class Context(NamedTuple):
    network: Network
    condition: Condition


def index_contexts(network: Network, answers: pd.DataFrame, options: FitOptions) -> tuple[list[Context], Ints]:
    """Return the distinct contexts, and each row's index into them. A column `network` replaces `network`."""
    contexts, context_index = [], np.empty(len(answers), np.int64)
    by_network = answers.groupby(NETWORK).indices if NETWORK in answers else {network: np.arange(len(answers))}
    for text, rows in by_network.items():
        parsed = text if isinstance(text, Network) else Network.parse(str(text))
        factors = dict.fromkeys(options.vary.values())
        for condition, subset in iterate_conditions(answers.iloc[rows], factors, instructed=options.instructed):
            context_index[rows[subset]] = len(contexts)
            contexts.append(Context(parsed, condition))
    return contexts, context_index


class ContextSpace(ParameterSpace):
    """The parameter space in one context.

    Attributes
    ----------
    instructed
        The values in `fixed` that are instructed numbers. Constraints and `vary` take precedence over those.
    sources
        For each searched parameter, its name across contexts, such as `chain_length[pace=fast]`.
    """

    def __init__(self, model: Model, context: Context, options: FitOptions, *, joint_only: bool = False) -> None:
        network, levels = context.network, dict(context.condition.levels)
        constraints = options.constraints.select_applicable(network)
        vary = {found: factor for name, factor in options.vary.items() if (found := find_parameter_name(name, network))}
        explicit_names = {*constraints.fix, *constraints.bounds, *constraints.free, *vary}
        self.instructed = {
            name: value
            for name, value in context.condition.instructed
            if not {name, get_base_name(name)} & explicit_names
        }
        # Freeing a name such as `strength` would give each link its own parameter.
        free = [*constraints.free, *(name for name in vary if name not in NETWORK_PARAMETERS)]
        constraints = Constraints({**self.instructed, **constraints.fix}, constraints.bounds, free)
        super().__init__(model, network, constraints, options.response_model, joint_only=joint_only)
        self.sources: dict[Parameter, str] = {}
        for parameter in (*self.free, *([self.scale] if SCALE.name in vary and not joint_only else [])):
            name = parameter.name
            factor = vary.get(name) or vary.get(get_base_name(name), "")
            self.sources[parameter] = format_level_name(name, factor, levels[factor]) if factor in levels else name


class ConditionModel(BoundModel):
    """Evaluates a model in several contexts. In its methods, a query is a pair (context index, Query)."""

    def __init__(self, spaces: Sequence[ContextSpace], sources: Sequence[dict[str, str]]) -> None:
        first = max((space.model for space in spaces), key=lambda model: len(model.network.variables))
        vars(self).update(vars(first))
        self.parameters = {name: p for space in spaces for name, p in space.model.parameters.items()}
        self._spaces, self._sources = spaces, sources

    def _get_values(self, index: int, values: Values) -> dict[str, Any]:
        return self._spaces[index].fixed | {name: values[source] for name, source in self._sources[index].items()}

    def get_context_model(self, index: int) -> BoundModel:
        return self._spaces[index].model

    def predict_contexts(self, predictors: Mapping[int, Predict], order: Ints, values: Values) -> Floats:
        """Call each context's predictor with its values, concatenate the results, and take the rows in `order`."""
        parts = []
        for index, predict in predictors.items():
            part = predict(local := self._get_values(index, values))
            parts.append(part * local[SCALE.name] / MAX_RATING if SCALE.name in local else part)
        return _stack_predictions(parts, values)[order]

    def _predict_cells(self, predict: Callable[..., Floats], values: Values, cells: Sequence[Any]) -> Floats:
        by_context: dict[int, list[int]] = {}
        for row, (index, _) in enumerate(cells):
            by_context.setdefault(index, []).append(row)
        predictors: dict[int, Predict] = {
            index: partial(predict, self.get_context_model(index), queries=tuple(cells[row][1] for row in rows))
            for index, rows in by_context.items()
        }
        return self.predict_contexts(predictors, np.argsort(np.concatenate(list(by_context.values()))), values)

    def predict_unscaled_ratings(self, values: Values, queries: Sequence[Any]) -> Floats:
        return self._predict_cells(BoundModel.predict_unscaled_ratings, values, queries)

    def predict_rating_probabilities(self, values: Values, queries: Sequence[Any]) -> Floats:
        return self._predict_cells(BoundModel.predict_rating_probabilities, values, queries)

    def predict_shares(self, values: Values) -> Floats:
        """Return the shares of each context's states, one context after another."""
        parts = [space.model.predict_shares(self._get_values(i, values)) for i, space in enumerate(self._spaces)]
        return _stack_predictions(parts, values)


def create_cell_predictor(
    model: BoundModel, create_predictor: Callable[[BoundModel, Ints], Predict], cell_count: int, cells: Ints
) -> Predict:
    """Return the predictor of `cells`, each of which is a context's index * `cell_count` + a cell within it.

    `create_predictor` takes one context's model and cells. Any `model` but a `ConditionModel` has one context.
    """
    if not isinstance(model, ConditionModel):
        return create_predictor(model, cells)
    context_index, local_cells = np.divmod(cells, cell_count)
    predictors = {
        int(index): create_predictor(model.get_context_model(index), local_cells[context_index == index])
        for index in np.unique(context_index)
    }
    return partial(model.predict_contexts, predictors, np.argsort(np.argsort(context_index, kind="stable")))


def _stack_predictions(parts: list[Floats], values: Values) -> Floats:
    """Concatenate `parts`. That of a context without free parameters has one setting, which is repeated."""
    setting_count = max(map(np.size, values.values()), default=1)
    return np.concatenate([np.broadcast_to(part, (*part.shape[:-1], setting_count)) for part in parts])


class ConditionSpace(ParameterSpace):
    """The union of `spaces`, in which parameters of one name are shared.

    Attributes
    ----------
    aliases
        The parameters that have only one level here, by their name with that level. They are fitted under their plain
        name, so that a chain length keeps its profile interval.
    """

    def __init__(self, spaces: Sequence[ContextSpace]) -> None:
        names: dict[str, set[str]] = {}
        for space in spaces:
            for parameter, source in space.sources.items():
                names.setdefault(parameter.name, set()).add(source)
        self.aliases = {min(sources): name for name, sources in names.items() if len(sources) == 1}
        renamed = [{p: self.aliases.get(source, source) for p, source in space.sources.items()} for space in spaces]
        self.model = ConditionModel(spaces, [{p.name: source for p, source in each.items()} for each in renamed])
        self.free = list({source: replace(p, name=source) for each in renamed for p, source in each.items()}.values())
        self.fixed = {name: v for space in spaces for name, v in space.fixed.items() if name not in space.instructed}
        has_one_length = "chain_length" in self.aliases.values()
        self.chain_length = next((p for p in self.free if p.name == "chain_length" and has_one_length), None)
        self.scale = replace(SCALE, fixed=MAX_RATING) if SCALE.name in names else spaces[0].scale
