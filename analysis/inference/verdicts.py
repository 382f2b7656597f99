"""The sampler verdict over several groups, and the table of all verdicts."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from ..common.frames import concat_nonempty
from ..statistics.verdict import Scores, Verdict, run_verdict_test
from ..tasks.registry import BOOTSTRAP_TASKS
from .effects import ALL_CONDITIONS, ANALYSED, WITH_EXCLUDED
from .group_analysis import GroupAnalysis, build_verdict_row


def pool_scores(analyses: Sequence[GroupAnalysis], task_name: str, sample: str = ANALYSED) -> Scores | None:
    """Return one score for each participant of any group, or None if no group has that task and sample."""
    keys = [(task_name, ALL_CONDITIONS, name) for name in (sample, ANALYSED)]
    if not any(keys[0] in analysis.verdict_scores for analysis in analyses):
        return None
    # A group without excluded participants has the analysed sample only.
    parts = [next(filter(None, map(analysis.verdict_scores.get, keys)), None) for analysis in analyses]
    return Scores.concat(list(filter(None, parts))).sum_by_participant()


def pool_verdict(analyses: Sequence[GroupAnalysis], task_name: str, sample: str = ANALYSED) -> Verdict | None:
    """Return the single test over all groups, or None if no group has that task and sample."""
    scores = pool_scores(analyses, task_name, sample)
    return scores and run_verdict_test(scores, BOOTSTRAP_TASKS[task_name].score_test, analyses[0].alpha)


def build_sampler_test_table(analyses: Sequence[GroupAnalysis], primary_task: str | None = None) -> pd.DataFrame:
    """Return every verdict. The first row is that of `primary_task`, or else of the first task, over all groups."""
    tables = [analysis.group.add_labels(analysis.sampler_tests) for analysis in analyses]
    if len(analyses) > 1:
        labels = {"network": "", "design": "", "simulated": analyses[0].group.data.simulated}
        tables.insert(0, pd.DataFrame(_list_pooled_rows(analyses)).assign(**labels))
    if not len(table := concat_nonempty(tables)):
        return table
    order = [primary_task, *BOOTSTRAP_TASKS]
    return table.sort_values("task", key=lambda names: names.map(order.index), kind="stable", ignore_index=True)


def _list_pooled_rows(analyses: Sequence[GroupAnalysis]) -> Iterator[dict[str, Any]]:
    for task_name in BOOTSTRAP_TASKS:
        for sample in (ANALYSED, WITH_EXCLUDED):
            if verdict := pool_verdict(analyses, task_name, sample):
                yield build_verdict_row((task_name, ALL_CONDITIONS, sample), verdict)
