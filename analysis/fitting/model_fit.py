"""One model's fits to one task, and the helpers that every task's fitting uses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np
import pandas as pd

from ...experiment import InputError, Network, Query
from ..common.jit import Floats, Ints
from ..models import DEFAULT_RESPONSE_MODEL, BoundModel, Model, ResponseModel
from .batches import PARTICIPANT_BATCH_SIZE, Advance
from .executor import BatchExecutor
from .global_optimizer import Optima, OptimizerConfig, build_chain_length_grid
from .parameter_space import Constraints, ParameterSpace, from_unit
from .profile_intervals import compute_profile_interval

AT_BOUND = 1e-4
PERFECT_FIT = 1e-6  # squared error for each rating
CRITERIA = ("aic", "aicc", "bic")
INTERVAL_COLUMNS = ("chain_length_low", "chain_length_high")
# Each flag, and its meaning.
FLAGS = {
    "flat": "gave one rating throughout",
    "too_few_answers": "gave too few answers for an AIC",
    "perfect_fit": "could be fitted perfectly",
    "no_fit": "gave answers that no setting within the bounds can give",
}
FAST_SEARCH = OptimizerConfig(
    point_count=256,
    start_count=1,
    candidate_count=2,
    restart_count=0,
    coarse_iterations=4,
    fine_iterations=30,
    precise_profile=False,
)


@dataclass(frozen=True)
class FitOptions:
    models: Sequence[Model]
    constraints: Constraints = field(default_factory=Constraints)
    average: bool = False
    workers: BatchExecutor = field(default_factory=BatchExecutor)
    # Takes a job's label and size, and returns a function that takes the number just completed.
    progress: Callable[[str, int], Advance] = lambda _label, _total: lambda _done: None
    seed: int = 0
    twins: int | None = None  # null replicates per participant; by default, it depends on the sample size
    pooled_values: Mapping[str, float] = field(default_factory=dict)  # reused from other fits; see Task.pooled_columns
    fast_search: bool = False  # a shorter search, for simulations and held-out folds
    response_model: ResponseModel = DEFAULT_RESPONSE_MODEL
    is_response_model_chosen: bool = False  # whether an argument or the analysis plan names it
    alpha: float = 0.05
    vary: Mapping[str, str] = field(default_factory=dict)  # by parameter, the factor for whose levels it is fitted
    instructed: bool = False  # whether parameters are held at the numbers in the answers' column `instructed`

    def with_response_model(self, response_model: ResponseModel | None) -> "FitOptions":
        """Return the options for a task that has `response_model` as its own, or has none."""
        return replace(self, response_model=response_model or self.response_model)

    def create_space(self, model: Model, network: Network, *, joint_only: bool = False) -> ParameterSpace:
        """Return the parameter space of `model` under these constraints and this response model."""
        return ParameterSpace(model, network, self.constraints, self.response_model, joint_only=joint_only)


def require_integer(description: str, value: object, low: int, high: int = 2**63 - 1) -> None:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise InputError(f"{description} must be a whole number from {low:,} to {high:,}, but is {value}.")


@dataclass(frozen=True)
class ModelFit:
    model: BoundModel
    table: pd.DataFrame  # indexed by participant
    predicted: pd.DataFrame | None = None  # fitted answers, if they do not follow from the table's parameters

    @property
    def name(self) -> str:
        return self.model.model.name

    @property
    def parameter_names(self) -> list[str]:
        return list(self.model.parameters)

    def iterate_batches(self) -> Iterator[tuple[Ints, dict[str, Floats]]]:
        """Yield the row indices of a batch of participants who have a fit, and their parameter arrays."""
        fitted = np.flatnonzero(self.table["loss"].notna())
        for first in range(0, len(fitted), PARTICIPANT_BATCH_SIZE):
            table = self.table.iloc[rows := fitted[first : first + PARTICIPANT_BATCH_SIZE]]
            parameters = self.model.parameters.values()
            yield (
                rows,
                {p.name: np.full(len(rows), table.get(p.name, p.fixed), dtype=float) for p in parameters},
            )

    def iterate_contexts(self, answers: pd.DataFrame) -> Iterator[tuple["ModelFit", Ints]]:
        """Yield each set of parameter values that applies to some of `answers`, and the indices of those rows."""
        yield self, np.arange(len(answers))

    def predict_joints(self) -> Floats:
        """Expected shares under the response model, with shape (participant, state)."""
        joints = np.full((len(self.table), len(self.model.network.states)), np.nan)
        for rows, values in self.iterate_batches():
            joints[rows] = self.model.predict_shares(values).T
        return joints

    def predict_state_shares(self, answers: pd.DataFrame) -> Floats:
        """The expected share for each row of `answers`, which names a participant and a state."""
        return self.predict_joints()[self.table.index.get_indexer(pd.Index(answers["participant"])), answers["state"]]

    def predict_ratings(self, answers: pd.DataFrame) -> Floats:
        """The fitted value for each row of `answers`, which names a participant and a query."""
        participant_index = self.table.index.get_indexer(pd.Index(answers["participant"]))
        query_index, texts = pd.factorize(answers["query"], sort=True)
        queries = [Query.parse(text, self.model.network) for text in texts]
        scale = np.full(len(self.table), self.table.get("scale", 100.0), dtype=float)
        order, predicted = np.argsort(participant_index, kind="stable"), np.full(len(participant_index), np.nan)
        starts = np.searchsorted(participant_index[order], np.arange(len(self.table) + 1))
        for batch, values in self.iterate_batches():
            rows = order[starts[batch[0]] : starts[batch[-1] + 1]]
            if len(rows := rows[np.isin(participant_index[rows], batch)]):
                query_indices, row = np.unique(query_index[rows], return_inverse=True)
                expected = self.model.predict_unscaled_ratings(values, [queries[index] for index in query_indices])
                predicted[rows] = (
                    expected[row, np.searchsorted(batch, participant_index[rows])] * scale[participant_index[rows]]
                )
        return predicted


def get_default_optimizer_config(
    space: ParameterSpace, *, counts: bool = False, fast_search: bool = False
) -> OptimizerConfig:
    """More parameters give more local minima. Counts, and the many ratings of a large network, give fewer."""
    if fast_search and not space.chain_length and len(space.free) == 4:  # such as the rivals of the sampler
        return OptimizerConfig()
    if len(space.free) - bool(space.chain_length) > 3:
        return OptimizerConfig(
            point_count=2048, start_count=12, candidate_count=16, restart_count=32, coarse_iterations=12
        )
    if fast_search and space.chain_length:
        return FAST_SEARCH
    if counts or len(space.model.network.variables) > 5:
        return OptimizerConfig(start_count=2, restart_count=2, coarse_iterations=6)
    return OptimizerConfig()


def build_parameter_table(
    space: ParameterSpace, optima: Optima, participants: pd.Index, *, scaled: bool
) -> pd.DataFrame:
    units = dict(zip(space.free, optima.unit, strict=True))
    # Rounded, so that a value at a bound equals the bound exactly.
    values = {parameter.name: from_unit(parameter, unit).round(12) for parameter, unit in units.items()}
    if scaled:
        values["scale"] = optima.scale
        if space.scale.fixed is None:
            units[space.scale] = (optima.scale - space.scale.low) / (space.scale.high - space.scale.low)
    set_by_user = {name: v for name, v in space.fixed.items() if v != space.model.parameters[name].fixed}
    table = pd.DataFrame({"loss": optima.loss, **set_by_user, **values}, index=participants)
    at_bound = {parameter.name: (unit < AT_BOUND) | (unit > 1 - AT_BOUND) for parameter, unit in units.items()}
    table["at_bound"] = join_true_names(at_bound, len(table))
    # An infinite loss means that no parameters within the bounds fit, as when a short chain cannot reach a state.
    table.loc[~np.isfinite(optima.loss)] = np.nan
    table["k"] = len(units)
    return table


def join_true_names(columns: dict[str, np.ndarray], rows: int) -> list[str]:
    """For each row, the names of the columns that are true, joined by semicolons."""
    return [";".join(name for name, column in columns.items() if column[row]) for row in range(rows)]


def add_criteria(table: pd.DataFrame, deviance: Floats, k: Floats | int, prefix: str = "") -> None:
    """`deviance` is -2 ln likelihood, up to a constant that the models share."""
    table[f"{prefix}aic"] = deviance + 2 * k
    degrees_of_freedom = table["n"] - k - 1
    table[f"{prefix}aicc"] = deviance + 2 * k + 2 * k * (k + 1) / degrees_of_freedom.where(degrees_of_freedom > 0)
    table[f"{prefix}bic"] = deviance + np.log(table["n"]) * k


def add_interval(table: pd.DataFrame, space: ParameterSpace, optima: Optima, allowance: Floats) -> None:
    if length := space.chain_length:
        table["chain_length_low"], table["chain_length_high"] = compute_profile_interval(
            build_chain_length_grid(length), optima.profile, table["chain_length"].to_numpy(), optima.loss, allowance
        )
