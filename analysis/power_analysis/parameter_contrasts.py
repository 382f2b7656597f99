"""The power of the test that a parameter differs between the levels of a factor, as `fit --vary` runs it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from ...experiment import InputError, Network, format_suggestion
from ..common.frames import concat_nonempty
from ..data.conditions import CONDITION, INSTRUCTED, Condition, get_factor_column, get_factor_name, parse_instructed
from ..fitting.batches import Advance
from ..fitting.executor import BatchExecutor
from ..fitting.model_fit import FitOptions
from ..inference.parameter_tests import run_parameter_test
from ..models import Model
from ..models.bound_model import get_base_name
from ..simulation import Population
from ..tasks.registry import SIMULATED_TASKS, list_fitted_parameters
from .aggregation import SimulatedStudies
from .batch import ALL_NETWORKS, Cohort
from .design import Design
from .scheduling import map_jobs

STUDY_BATCH_SIZE = 10


@dataclass(frozen=True)
class ContrastBatch:
    """Studies of all `cohorts` together. Each contrast in `options.vary` is tested under one of `options.models`."""

    cohorts: Sequence[Cohort]
    options: FitOptions
    sizes: Sequence[int]
    seed: int
    study_indices: range


def resolve_contrasts(
    vary: Mapping[str, str] | None, population: Population, designs: Sequence[Design], options: FitOptions
) -> dict[str, str]:
    """Return the factor of each parameter to test: those of `vary`, or else those that `population` has by level."""
    factors = _list_factor_levels(designs)
    population.validate_levels(factors)
    task_names = {name for design in designs for name in design.tasks}
    names = list_fitted_parameters(options.models, task_names, options.response_model)
    vary = {
        name.strip().replace("-", "_") if "[" not in name else name: factor for name, factor in (vary or {}).items()
    }
    for name, factor in vary.items():
        if get_base_name(name) not in names:
            raise InputError(f"No simulated model has a parameter '{name}'. {format_suggestion(name, sorted(names))}")
        if factor not in factors:
            raise InputError(
                f"Cannot vary {name}: the study has no factor '{factor}'. {format_suggestion(factor, factors)}"
            )
    return dict(vary or {name: factor for name, factor, _ in population.levels if get_base_name(name) in names})


def _find_owner(parameter: str, task_name: str, options: FitOptions) -> Model | None:
    """Return the first model that can be fitted with `parameter` by level in the task."""
    for model in options.models if SIMULATED_TASKS[task_name].fits_conditions else ():
        if get_base_name(parameter) in list_fitted_parameters([model], [task_name], options.response_model):
            return model
    return None


def _list_factor_levels(designs: Sequence[Design]) -> dict[str, list[str]]:
    factors: dict[str, list[str]] = {}
    for column, level in sorted({label for design in designs for label in design.list_labels()}):
        if column not in (INSTRUCTED, CONDITION):
            factors.setdefault(get_factor_name(column), []).append(level)
    return factors


def _has_equal_levels(run: ContrastBatch, parameter: str, factor: str) -> bool:
    """Whether the simulated participants have one value of `parameter` at all levels of `factor`."""
    distinct_values = set()
    for cohort in run.cohorts:
        for design in cohort.designs:
            for labels in map(dict, {trial.labels for trial in design.list_trials()}):
                if level := labels.get(get_factor_column(factor)):
                    condition = Condition(((factor, level),), parse_instructed(labels.get(INSTRUCTED, "")))
                    agent = cohort.population.agent.select_condition(condition)
                    values = {**agent.settings, **agent.bind_network(design.network)[1]}
                    distinct_values.add(
                        frozenset(v for name, v in values.items() if parameter in (name, get_base_name(name)))
                    )
    return len(distinct_values) == 1


def build_contrast_table(run: ContrastBatch, executor: BatchExecutor, advance: Advance) -> pd.DataFrame:
    """Return the rows of the power table for each contrast. A difference counts in either direction."""
    indices, nulls = run.study_indices, {name: _has_equal_levels(run, name, f) for name, f in run.options.vary.items()}
    if all(nulls.values()) and not run.cohorts[0].population.levels:
        run = replace(run, sizes=run.sizes[-1:])  # false positives have no curve, and each test takes a fit
    batches = [replace(run, study_indices=indices[first:][:STUDY_BATCH_SIZE]) for first in indices[::STUDY_BATCH_SIZE]]
    parts, rows = list[pd.DataFrame](), []
    with map_jobs(executor, _test_studies, batches) as results:
        for batch, part in zip(batches, results, strict=True):
            parts.append(part)
            advance(len(batch.study_indices))
    true_model, alpha = run.cohorts[0].population.model.name, run.options.alpha
    for _, by_test in pd.concat(parts).groupby(["task", "parameter"], sort=False):
        task_name, parameter = by_test[["task", "parameter"]].iloc[0]
        factor = run.options.vary[parameter]
        studies = SimulatedStudies(SIMULATED_TASKS[task_name], true_model, len(indices), run.sizes, alpha)
        for size in run.sizes:
            signs = (by_test.loc[by_test["n"] == size, "p"].to_numpy(float) < alpha).astype(float)
            rows.append(studies.build_row(f"{parameter} by {factor}", size, signs, is_null=nulls[parameter]))
    first, *others = (design.network for cohort in run.cohorts for design in cohort.designs)
    return pd.DataFrame(rows).assign(network=ALL_NETWORKS if others else str(first), simulated=True)


def _test_studies(batch: ContrastBatch) -> pd.DataFrame:
    rows, options, max_size = [], batch.options, max(batch.sizes)
    for study_index in batch.study_indices:
        tables = _simulate_study(batch, np.random.default_rng([batch.seed, study_index, *b"contrast"]))
        for (task_name, by_network), (name, factor) in product(tables.items(), options.vary.items()):
            task, column = SIMULATED_TASKS[task_name], get_factor_column(factor)
            by_network = {network: table for network, table in by_network.items() if column in table}
            model = _find_owner(name, task_name, options)
            if not (model and by_network) or concat_nonempty(by_network.values())[column].nunique() < 2:
                continue
            for size in batch.sizes:
                answers = {
                    network: table[table["participant"] % max_size < size] for network, table in by_network.items()
                }
                rows.append((task_name, name, size, run_parameter_test(task, model, answers, options, name, factor).p))
    return pd.DataFrame(rows, columns=["task", "parameter", "n", "p"])


def _simulate_study(batch: ContrastBatch, rng: np.random.Generator) -> dict[str, dict[Network, pd.DataFrame]]:
    """Return the answers by task and network. Each cohort has its own range of participants."""
    size, tables = max(batch.sizes), defaultdict[str, dict[Network, pd.DataFrame]](dict)
    for index, cohort in enumerate(batch.cohorts):
        for data in cohort.simulate_participants(size, rng)[0]:
            for name, table in data.tables.items():
                tables[name][data.network] = table.assign(participant=table["participant"] + index * size)
    return tables
