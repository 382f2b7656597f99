"""Multinomial maximum likelihood for counts over a network's states."""

from functools import partial

from ..common.jit import Floats, Ints
from ..models.bound_model import BoundModel, Values
from .batches import Advance, SufficientStatistics, optimize_participants
from .executor import BatchExecutor
from .global_optimizer import Optima, Predict
from .model_fit import get_default_optimizer_config
from .parameter_space import ParameterSpace


def fit_counts(
    space: ParameterSpace,
    tally: SufficientStatistics,
    workers: BatchExecutor,
    advance: Advance = lambda _: None,
    *,
    fast_search: bool = False,
) -> Optima:
    """Maximum likelihood for counts over the network's states."""

    def create_predictor(cells: Ints) -> Predict:
        # A slice copies nothing.
        return partial(_predict_states, space.model, slice(len(cells)) if cells[-1] == len(cells) - 1 else cells)

    effort = get_default_optimizer_config(space, counts=True, fast_search=fast_search)
    return optimize_participants(space, tally, create_predictor, effort, workers=workers, advance=advance)


def _predict_states(model: BoundModel, states: Ints | slice, values: Values) -> Floats:
    return model.predict_shares(values)[states]
