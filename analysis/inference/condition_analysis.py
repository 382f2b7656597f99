"""Every statistic that compares conditions. Those of one design are computed across all of its networks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import pandas as pd

from ..common.frames import concat_nonempty
from ..data import get_natural_sort_key
from ..data.conditions import CONDITION, CONFIDENCE, get_factor_column, split_level_name
from ..fitting.condition_fit import ConditionFit
from ..models.bound_model import get_base_name
from ..statistics.hypothesis_tests import t_test
from ..tasks.base import TaskFit
from ..tasks.registry import TASKS
from .condition_tests import build_mean_table, build_measures_table, build_test_table
from .group_fit import GroupFit
from .instructed_answers import build_instructed_table
from .parameter_tests import run_parameter_test


@dataclass(frozen=True, eq=False)
class ConditionAnalysis:
    """Each table is computed on first access, and ends with the columns `design` and `simulated`."""

    groups: Sequence[GroupFit]
    factors: Sequence[str]  # those of `by`

    def _concat_designs(self, build_table: Callable[[list[GroupFit]], pd.DataFrame]) -> pd.DataFrame:
        return concat_nonempty(
            build_table(groups).assign(design=design, simulated=groups[0].data.simulated)
            for design, groups in self._groups_by_design.items()
        )

    @cached_property
    def _groups_by_design(self) -> dict[str, list[GroupFit]]:
        designs = dict.fromkeys(group.data.design for group in self.groups)
        return {design: [group for group in self.groups if group.data.design == design] for design in designs}

    @cached_property
    def _measures(self) -> dict[str, pd.DataFrame]:
        return {design: build_measures_table(groups, self.factors) for design, groups in self._groups_by_design.items()}

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Each main effect and interaction on each measure."""
        return self._concat_designs(
            lambda groups: build_test_table(self._measures[groups[0].data.design], self.factors)
        )

    @cached_property
    def means(self) -> pd.DataFrame:
        """Each measure's mean in each cell of the factors."""
        return self._concat_designs(
            lambda groups: build_mean_table(self._measures[groups[0].data.design], self.factors)
        )

    @cached_property
    def instructed_answers(self) -> pd.DataFrame:
        """The answers that follow from the instructed numbers, beside the participants' means."""
        return self._concat_designs(build_instructed_table)

    @cached_property
    def confidence(self) -> pd.DataFrame:
        """The mean of the participants' mean confidence in each task: overall, and in each condition."""
        return self._concat_designs(lambda groups: pd.DataFrame(_summarize_confidence(groups)))

    @cached_property
    def parameter_tests(self) -> pd.DataFrame:
        """For each parameter in `vary`, and each task and model that has it, the test between its levels."""
        return self._concat_designs(lambda groups: pd.DataFrame(_iterate_parameter_tests(groups)))

    @cached_property
    def parameter_levels(self) -> pd.DataFrame:
        """The quartiles of the unflagged participants' estimates at each level."""
        return self._concat_designs(_summarize_levels)

    @cached_property
    def level_estimates(self) -> pd.DataFrame:
        """Each unflagged participant's estimate at each level."""
        return self._concat_designs(_build_level_estimates_table)


def _summarize_confidence(groups: Sequence[GroupFit]) -> Iterator[dict[str, object]]:
    for name in TASKS:
        answers = concat_nonempty(group.test_units[name].answers for group in groups if name in group.tasks)
        if CONFIDENCE in answers and len(answers := answers.dropna(subset=CONFIDENCE)):
            for condition, rows in [("", answers), *(answers.groupby(CONDITION) if CONDITION in answers else ())]:
                estimate = t_test(rows.groupby("participant")[CONFIDENCE].mean())
                statistics = {key: getattr(estimate, key) for key in ("n", "mean", "low", "high")}
                yield {"task": name, CONDITION: condition, **statistics}


def _iterate_task_fits(groups: Sequence[GroupFit]) -> Iterator[TaskFit]:
    for group in (*filter(None, [groups[0].pooled]), *groups):
        yield from group.tasks.values()


def _build_level_estimates_table(groups: Sequence[GroupFit]) -> pd.DataFrame:
    parts = []
    for task_fit in _iterate_task_fits(groups):
        for fit in (fit for fit in task_fit.fits if isinstance(fit, ConditionFit)):
            for name, values in task_fit.task.select_usable(fit).items():
                if split := split_level_name(str(name)):
                    labels = dict(zip(("parameter", "factor", "level"), split, strict=True))
                    estimates = values.dropna().astype(float).rename("value").reset_index()
                    parts.append(estimates.assign(task=task_fit.task.name, model=fit.name, **labels))
    return concat_nonempty(parts)


def _summarize_levels(groups: Sequence[GroupFit]) -> pd.DataFrame:
    if (estimates := _build_level_estimates_table(groups)).empty:
        return estimates
    grouped = estimates.groupby(["task", "model", "parameter", "factor", "level"], sort=False)["value"]
    quartiles = {"median": 0.5, "lower_quartile": 0.25, "upper_quartile": 0.75}
    table = pd.DataFrame({"n": grouped.size(), **{name: grouped.quantile(q) for name, q in quartiles.items()}})
    return table.reset_index().sort_values("level", key=lambda names: names.map(get_natural_sort_key), kind="stable")


def _iterate_parameter_tests(groups: Sequence[GroupFit]) -> Iterator[dict[str, object]]:
    options = (groups[0].pooled or groups[0]).options
    for parameter, factor in options.vary.items():
        for name, task in TASKS.items():
            answers = {group.data.network: group.data.tables[name] for group in groups if name in group.tasks}
            fits = [
                fit
                for task_fit in _iterate_task_fits(groups)
                for fit in task_fit.fits
                if task_fit.task is task and isinstance(fit, ConditionFit)
                if any(parameter in (column, get_base_name(column)) for column in fit.table.columns)
            ]
            if not any(table.get(get_factor_column(factor), pd.Series()).any() for table in answers.values()):
                continue
            if task.accounts:  # none of them is the default, so the one that fits best comes first
                fits.sort(key=lambda fit: fit.table["aic"].mean())
            for model in {fit.name: fit.model.model for fit in fits}.values():
                test = asdict(run_parameter_test(task, model, answers, options, parameter, factor))
                del test["epsilon"], test["partial_eta_squared"]
                levels = test.pop("levels")
                test |= {"first_level": levels[0], "last_level": levels[-1]}
                yield {"task": name, "model": model.name, "parameter": parameter, "factor": factor, **test}
