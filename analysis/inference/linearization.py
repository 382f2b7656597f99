"""A model's expected answers near its fit, and their derivatives, for the tests between the levels of a factor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...experiment import Network
from ..common.jit import Floats, Ints
from ..data.conditions import INSTRUCTED, NETWORK, get_factor_column
from ..fitting.condition_space import ContextSpace, index_contexts
from ..fitting.model_fit import FitOptions
from ..fitting.parameter_space import from_unit, to_unit
from ..models import SCALE
from ..models.bound_model import get_base_name
from ..tasks.base import Task

# In the optimizer's unit interval: the step of a derivative, and the reference point's distance from a bound.
STEP, BOUND_MARGIN = 0.02, 0.05
# Other explanations are partialled out only if the weights keep this share of their norm.
MIN_SPECIFIC_SHARE = 0.1
MIN_NORM = 1e-4  # a parameter with a smaller derivative does not affect the answers


@dataclass(frozen=True)
class Linearization:
    """Each array has an entry for each question. Parameters are measured in the optimizer's unit interval."""

    estimate: float  # of the tested parameter
    expected: Floats
    direction: Floats  # the derivative with respect to the tested parameter
    others: dict[str, Floats]  # that with respect to each other free parameter
    # The pull toward the middle of the scale that guesses and clipped noise cause. A response parameter has none.
    guessing: list[Floats]

    def compute_weights(self, nuisance: Sequence[Floats], counts: Ints) -> Floats:
        """Return the part of `direction` that is orthogonal to `nuisance`, with a mean square of 1, or else NaN."""
        residual = target = self.direction * np.sqrt(counts)
        if nuisance:
            basis = np.column_stack(nuisance) * np.sqrt(counts)[:, None]
            basis /= np.maximum(np.linalg.norm(basis, axis=0), 1e-6)
            residual = target - basis @ np.linalg.lstsq(basis, target, rcond=1e-6)[0]
        if not (norm := np.linalg.norm(residual)) > max(MIN_SPECIFIC_SHARE * np.linalg.norm(target), MIN_NORM):
            return np.full(len(counts), np.nan)
        return residual / norm * np.sqrt(counts.sum() / counts.clip(1))

    def compute_specific_weights(self, counts: Ints) -> Floats:
        """Return the weights that are orthogonal to every other explanation."""
        return self.compute_weights([*self.guessing, *self.others.values()], counts)


def index_questions(task: Task, values: pd.DataFrame) -> Ints:
    """Number the distinct questions in a value table."""
    keys = [values[name].fillna("") for name in (NETWORK, *task.question_columns, INSTRUCTED) if name in values]
    return values.groupby(keys).ngroup().to_numpy().astype(np.int64)


def linearize_model(
    task: Task,
    network: Network,
    samples: Sequence[pd.DataFrame],
    values: pd.DataFrame,
    options: FitOptions,
    parameter: str,
) -> list[Linearization]:
    """Fit the only model of `options` to each of `samples`, as the answers of one participant.

    The questions are those of `values`, in the order of `index_questions`.
    """
    # Without the factors' columns, a parameter in `vary` is free and has one value.
    factor_columns = list(map(get_factor_column, options.vary.values()))
    first_rows = np.unique(index_questions(task, values), return_index=True)[1]
    questions = values.iloc[first_rows].drop(columns=factor_columns, errors="ignore")
    pooled = pd.concat([rows.assign(participant=index) for index, rows in enumerate(samples)], ignore_index=True)
    pooled = pooled.drop(columns=factor_columns, errors="ignore")
    (fit,) = task.fit(network, pooled, replace(options, fast_search=True))
    spaces = [
        ContextSpace(options.models[0], context, options, joint_only=task.needs_joint)
        for context in index_contexts(network, questions, options)[0]
    ]
    free = {each.name: each for space in spaces for each in space.free}
    if spaces[0].scale.fixed is None and SCALE.name in fit.table:
        free[SCALE.name] = spaces[0].scale
    # Each sample gets its reference point, and then a step up and a step down in each parameter.
    point_count, references = 1 + 2 * len(free), {}
    table = fit.table.iloc[np.arange(len(samples)).repeat(point_count)].reset_index(drop=True)
    for index, (name, each) in enumerate(free.items()):
        estimates = table[name].to_numpy(float).clip(each.low, each.high).reshape(len(samples), point_count)
        units = np.nan_to_num(to_unit(each, estimates)).clip(BOUND_MARGIN, 1 - BOUND_MARGIN)
        units[:, [1 + 2 * index, 2 + 2 * index]] += STEP, -STEP
        table[name], references[name] = from_unit(each, units.ravel()), units[:, 0]
    rows = questions.iloc[np.tile(np.arange(len(questions)), len(table))].reset_index(drop=True)
    rows = rows.assign(participant=np.arange(len(table)).repeat(len(questions)))
    predicted = task.predict_values(replace(fit, table=table), rows).reshape(len(samples), point_count, -1)
    own_names = [name for name in free if parameter in (name, get_base_name(name))]
    is_response_parameter = parameter in (*task.response_parameters, *task.noise_parameters)
    results = []
    for index, points in enumerate(np.nan_to_num(predicted)):
        others = dict(zip(free, (points[1::2] - points[2::2]) / (2 * STEP), strict=True))
        direction = sum((others.pop(name) for name in own_names), np.zeros(len(questions)))
        estimate = sum(references[name][index] for name in own_names) / max(len(own_names), 1)
        guessing = [] if is_response_parameter else [task.compute_guess_value(points[0]) - points[0]]
        results.append(Linearization(estimate, points[0], direction, others, guessing))
    return results
