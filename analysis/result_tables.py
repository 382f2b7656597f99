"""The results of a study as tables and figures."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import pandas as pd

from .common.frames import concat_nonempty
from .fitting.model_fit import ModelFit
from .hierarchical.results import HierarchicalResults
from .inference.effect_tests import build_markov_table
from .inference.group_analysis import GroupAnalysis
from .inference.group_fit import GroupFit
from .inference.parameter_summary import select_estimates
from .inference.study_analysis import StudyAnalysis
from .inference.verdicts import build_sampler_test_table
from .models import SCALE
from .models.bound_model import NETWORK_PARAMETERS
from .report.builder import build_first_screen, build_sections
from .report.writer import SummaryBlock
from .tasks.base import Task
from .tasks.registry import (
    FIRST_FIT_COLUMNS,
    GROUP_COLUMNS,
    LAST_FIT_COLUMNS,
    TASKS,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTPUT_TABLES = {name: task for task in TASKS.values() for name in task.output_tables}
Table = TypeVar("Table")


class report_table_property(cached_property[Table]):
    """A cached property of `Results` that `write` saves as tables/NAME.csv."""


class ResultTables:
    """The tables and figures of `Results`."""

    def __init__(self, study: StudyAnalysis) -> None:
        self.study = study

    @property
    def groups(self) -> list[GroupFit]:
        return self.study.groups

    @property
    def _fitted_groups(self) -> list[GroupFit]:
        return [analysis.group for analysis in self.study.all_analyses]

    @property
    def simulated(self) -> bool:
        return self.study.simulated

    @property
    def hierarchical(self) -> HierarchicalResults | None:
        """The hierarchical fits, if they were requested. See docs/hierarchical.md."""
        return self.study.hierarchical

    @property
    def notes(self) -> list[str]:
        """What was left out, and why."""
        return self.study.format_notes()

    @cached_property
    def fits(self) -> pd.DataFrame:
        """One row for each participant, task and model."""
        return _build_fit_table(
            (group, task_fit.task, fit)
            for group in self._fitted_groups
            for task_fit in group.tasks.values()
            for fit in task_fit.fits
        )

    @cached_property
    def phi(self) -> pd.DataFrame:
        """One row for each participant who placed pennies."""
        return self._build_output_table("phi")

    @cached_property
    def mean_parameters(self) -> pd.DataFrame:
        """For each task and model, the number of unflagged fits, their mean parameters and median chain length."""
        fits = _build_fit_table(
            (group, task_fit.task, ModelFit(fit.model, task_fit.task.select_usable(fit)))
            for group in self._fitted_groups
            for task_fit in group.tasks.values()
            for fit in task_fit.fits
        )
        keys = [*(key for key in ("network", "design") if self.fits[key].nunique() > 1), "task", "model"]
        names = [*NETWORK_PARAMETERS, SCALE.name, "chain_length"]
        for task_fit in (task_fit for group in self._fitted_groups for task_fit in group.tasks.values()):
            names += [name for fit in task_fit.fits for name in select_estimates(task_fit.task, fit)]
        statistics = {name: "median" if name == "chain_length" else "mean" for name in names}
        grouped = fits.groupby(keys, sort=False)
        table = grouped.agg(statistics).dropna(axis=1, how="all").dropna(how="all")
        return table.assign(people=grouped.size().reindex(table.index)).reset_index()

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The report's first screen: each question, its answer in words, and the evidence."""
        no_group = {"network": "", "design": "", "simulated": self.simulated}
        return pd.DataFrame(
            {"question": found.question, "answer": found.answer, "evidence": found.evidence, **no_group, **block.labels}
            for block in self.first_screen
            for found in block.findings
        )

    @cached_property
    def first_screen(self) -> list[SummaryBlock]:
        """The findings of `answers`, by group."""
        return build_first_screen(self.study)

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """The report's figures as Matplotlib objects, by the stem of their file names."""
        parts = build_sections(self.study)
        return {f"{figure.name}{part.suffix}": figure.figure for part in parts for figure in part.figures}

    @report_table_property
    def measures(self) -> pd.DataFrame:
        """Each participant's effects."""
        return self.study.concat_tables(lambda analysis: analysis.measures)

    @report_table_property
    def effects(self) -> pd.DataFrame:
        """Each effect's mean, interval and test: overall and by condition, with and without exclusions."""
        return self.study.concat_tables(lambda analysis: analysis.effects)

    @report_table_property
    def differences(self) -> pd.DataFrame:
        """Whether each effect differs between the conditions of `by`."""
        within_groups = self.study.concat_tables(lambda analysis: analysis.differences)
        return concat_nonempty([within_groups, self.study.network_differences])

    @report_table_property
    def condition_tests(self) -> pd.DataFrame:
        """The main effects and interactions of the factors in `by`. See docs/conditions.md."""
        return self.study.conditions.tests

    @report_table_property
    def condition_means(self) -> pd.DataFrame:
        """Each measure's mean in each cell of the factors in `by`."""
        return self.study.conditions.means

    @report_table_property
    def parameter_tests(self) -> pd.DataFrame:
        """Whether each parameter in `vary` differs between the levels of its factor."""
        return self.study.conditions.parameter_tests

    @report_table_property
    def parameter_levels(self) -> pd.DataFrame:
        """The distribution of each parameter in `vary` at each level."""
        return self.study.conditions.parameter_levels

    @report_table_property
    def instructed_answers(self) -> pd.DataFrame:
        """The normative answers for the instructed numbers, beside the participants' means."""
        return self.study.conditions.instructed_answers

    @report_table_property
    def confidence(self) -> pd.DataFrame:
        """The mean confidence, overall and by condition."""
        return self.study.conditions.confidence

    @report_table_property
    def comparison(self) -> pd.DataFrame:
        """Each model's information criteria, and its bootstrap test against the normative model."""
        return self.study.concat_tables(lambda analysis: analysis.comparison)

    @report_table_property
    def sampler_tests(self) -> pd.DataFrame:
        """The sampler against the normative model: overall and by condition, with and without exclusions."""
        return build_sampler_test_table(self.study.analyses, self.study.plan.primary_task)

    @report_table_property
    def markov_tests(self) -> pd.DataFrame:
        """Each part of the Markov test: the mean, each contrast, differences between people, and equivalence."""
        return self.study.concat_tables(build_markov_table)

    @report_table_property
    def ranking(self) -> pd.DataFrame:
        """The models in order of their error on held-out answers."""
        return self.study.concat_tables(lambda each: concat_nonempty(a.ranking for a in each.assessments.values()))

    @report_table_property
    def absolute_fit(self) -> pd.DataFrame:
        """Whether each model reproduces the mean answers."""
        return self.study.concat_tables(lambda each: concat_nonempty(a.absolute_fit for a in each.assessments.values()))

    @report_table_property
    def recovery(self) -> pd.DataFrame:
        """How often AIC recognises a true sampler in this design."""
        return self.study.concat_tables(lambda analysis: analysis.recovery)

    @report_table_property
    def parameters(self) -> pd.DataFrame:
        """Each parameter's distribution across participants."""
        return self.study.concat_tables(lambda analysis: analysis.parameters)

    @report_table_property
    def links(self) -> pd.DataFrame:
        """Correlations between the tasks, and with response time."""
        return self.study.concat_tables(lambda analysis: analysis.links)

    @report_table_property
    def rival_fits(self) -> pd.DataFrame:
        """Like `fits`, for the rivals that only the ranking needed."""
        return _build_fit_table(
            (analysis.group, assessment.requested.task, fit)
            for analysis in self.study.all_analyses
            for name, assessment in analysis.assessments.items()
            for fit in assessment.task_fit.fits
            if not analysis.group.tasks[name].get_fit(fit.name)
        )

    @report_table_property
    def fitted_answers(self) -> pd.DataFrame:
        """Every answer, with a column for each model's fit to it."""
        return self.study.concat_tables(_build_fitted_answers)

    def _build_output_table(self, name: str) -> pd.DataFrame:
        task = OUTPUT_TABLES[name]
        tables = (
            group.add_labels(task.build_output_tables(group.tasks[task.name])[name])
            for group in self.groups
            if task.name in group.tasks
        )
        return concat_nonempty(tables).reindex(columns=[*task.output_tables[name], *GROUP_COLUMNS])


REPORT_TABLES = [name for name, attribute in vars(ResultTables).items() if isinstance(attribute, report_table_property)]


def _build_fit_table(fits: Iterable[tuple[GroupFit, Task, ModelFit]]) -> pd.DataFrame:
    table = concat_nonempty(
        group.add_labels(fit.table.reset_index()).assign(task=task.name, model=fit.name) for group, task, fit in fits
    )
    other_columns = [name for name in table if name not in (*FIRST_FIT_COLUMNS, *LAST_FIT_COLUMNS)]
    return table.reindex(columns=[*FIRST_FIT_COLUMNS, *other_columns, *LAST_FIT_COLUMNS])


def _build_fitted_answers(analysis: GroupAnalysis) -> pd.DataFrame:
    group = analysis.group
    task_fits = {name: fit for name, fit in group.tasks.items() if not (group.pooled and name in group.pooled.tasks)}
    tables = {name: task_fit.task.build_fitted_answers(task_fit) for name, task_fit in task_fits.items()}
    return pd.concat(tables, names=["task"]).reset_index("task") if tables else pd.DataFrame()
