"""Every statistic of a study: each group's, and those that compare groups. It is the input of the report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..common.frames import concat_nonempty
from ..common.text_format import format_count
from ..data import AnalysisPlanRecord, Dataset, Note
from ..data.raw_table import RawTable
from ..data.variable_labels import read_variable_labels
from ..fitting.model_fit import FLAGS
from ..hierarchical.results import HierarchicalResults
from .condition_analysis import ConditionAnalysis
from .effects import build_difference_table
from .group_analysis import GroupAnalysis
from .group_fit import GroupFit
from .neglect import NeglectAnalysis, analyze_neglect
from .plan_departures import Departure, list_departures, list_plan_changes
from .settings import AnalysisSettings

MAX_REPORTED_NETWORKS = 4


@dataclass(frozen=True)
class FlagCount:
    """The number of a group's participants who have one flag in one task."""

    group_title: str
    task_label: str
    flag: str
    count: int
    in_means: bool  # whether their parameters still enter the means

    def __str__(self) -> str:
        scope = "the model comparison" if self.in_means else "the mean parameters and the model comparison"
        sentence = (
            f"Flagged {self.flag} in {self.task_label}, and left out of {scope}: "
            f"{format_count(self.count, 'participant')} who {FLAGS[self.flag]}."
        )
        return f"{self.group_title}: {sentence}" if self.group_title else sentence


@dataclass(frozen=True, eq=False)
class StudyAnalysis:
    groups: list[GroupFit]
    plan: AnalysisPlanRecord
    source_notes: list[Note]  # those that belong to no single group
    settings: AnalysisSettings
    hierarchical: HierarchicalResults | None = None
    participant_table: RawTable | None = None  # an export's, which says what the variables stood for

    @property
    def by(self) -> str | None:
        """The factors that define the conditions, joined by commas."""
        return ",".join(self.settings.by) or None

    @property
    def simulated(self) -> bool:
        return self.groups[0].data.simulated

    @property
    def participant_count(self) -> int:
        """A participant who saw several networks counts once."""
        return len({name for group in self.groups for name in group.data.participants})

    @property
    def has_several_designs(self) -> bool:
        return len({group.data.design for group in self.groups}) > 1

    @cached_property
    def analyses(self) -> list[GroupAnalysis]:
        return [
            GroupAnalysis(
                group,
                self.by,
                *self._get_group_names(index),
                alpha=self.settings.alpha,
                smallest_effect=self.settings.smallest_effect,
                posterior=self.hierarchical.groups[index] if self.hierarchical else None,
            )
            for index, group in enumerate(self.groups)
        ]

    @cached_property
    def pooled_analyses(self) -> list[GroupAnalysis]:
        """The fits across networks, one for each design that has them. They have no effects or verdicts."""
        groups = dict.fromkeys(group.pooled for group in self.groups if group.pooled)
        designs = (f", design {group.data.design}" if self.has_several_designs else "" for group in groups)
        return [
            GroupAnalysis(group, None, f"Fits across networks{design}", f"_pooled{number}", self.settings.alpha)
            for number, (group, design) in enumerate(zip(groups, designs, strict=True), 1)
        ]

    @property
    def all_analyses(self) -> list[GroupAnalysis]:
        return [*self.pooled_analyses, *self.analyses]

    @property
    def reported_analyses(self) -> list[GroupAnalysis]:
        """Those that get their own part of the report. Many networks that share their fits are only in the tables."""
        return [
            analysis
            for analysis in self.analyses
            if not (pooled := analysis.group.pooled)
            or len(pooled.networks) <= MAX_REPORTED_NETWORKS
            or analysis.group.has_fits
        ]

    @cached_property
    def conditions(self) -> ConditionAnalysis:
        return ConditionAnalysis(self.groups, self.settings.by)

    def _get_group_names(self, index: int) -> tuple[str, str]:
        """Return the group's title and file suffix."""
        data, number = self.groups[index].data, index + 1
        if len(self.groups) == 1:
            return "", ""
        if self.has_several_designs:
            return f"Group {number}, design {data.design or 'unstated'}", f"_group{number}"
        return f"Network {number} ({data.network})", f"_network{number}"

    @property
    def departures(self) -> list[Departure]:
        task_names = {name for group in self.groups for name in group.tasks}
        return list_departures(self.plan, self.settings, self.groups[0].options, task_names)

    @property
    def plan_changes(self) -> list[Departure]:
        return list_plan_changes(self.plan)

    def get_variable_labels(self, data: Dataset) -> dict[str, list[str]]:
        return read_variable_labels(self.participant_table, data.network, data.participants)

    def format_notes(self) -> list[str]:
        texts = list(map(str, self.source_notes))
        for analysis in self.analyses:
            prefix = f"{analysis.title}: " if analysis.title else ""
            texts += [f"{prefix}{note}" for note in analysis.group.data.notes]
        return texts

    def count_flags(self) -> Iterator[FlagCount]:
        for analysis in self.all_analyses:
            for task_fit in analysis.group.tasks.values():
                task = task_fit.task
                for flag, count in task_fit.count_flags().items():
                    yield FlagCount(analysis.title, task.label, flag, count, flag in task.tolerated_flags)

    def concat_tables(self, get_table: Callable[[GroupAnalysis], pd.DataFrame]) -> pd.DataFrame:
        """Concatenate one table of each group, with the columns that identify the group."""
        return concat_nonempty(analysis.group.add_labels(get_table(analysis)) for analysis in self.all_analyses)

    @cached_property
    def network_differences(self) -> pd.DataFrame:
        """The differences between conditions, where `by` distinguishes the networks of one design."""
        if self.has_several_designs or any(len(analysis.differences) for analysis in self.analyses):
            return pd.DataFrame()
        measures = self.concat_tables(lambda analysis: analysis.measures)
        return build_difference_table(measures).assign(simulated=self.simulated) if len(measures) else pd.DataFrame()

    @cached_property
    def neglect(self) -> NeglectAnalysis | None:
        return analyze_neglect(self.groups)
