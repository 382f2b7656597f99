"""Each task's own section."""

from functools import partial

from ...inference.group_analysis import GroupAnalysis
from ...presentation.elements import Section
from ...tasks.base import Task
from ...tasks.registry import TASKS
from ..section_types import GroupSection


def build_task_section(task: Task, analysis: GroupAnalysis) -> Section | None:
    task_fit = analysis.group.tasks.get(task.name)
    return task.build_section(task_fit) if task_fit else None


SECTIONS = [GroupSection(task.order, partial(build_task_section, task), task.figure_names) for task in TASKS.values()]
