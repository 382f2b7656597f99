"""The test of one effect, in one group or pooled over several networks."""

import math
from collections.abc import Sequence

import pandas as pd

from ..statistics.markov import ContrastScores, MarkovTest, run_markov_test
from ..tasks.base import Task
from ..tasks.effects import MARKOV, Effect
from .effects import ALL_CONDITIONS, ANALYSED, WITH_EXCLUDED, compute_measures
from .group_analysis import GroupAnalysis


def run_effect_test(
    analyses: Sequence[GroupAnalysis], task: Task, effect: Effect, sample: str = ANALYSED
) -> MarkovTest | None:
    """Return the test with one value per participant, or None if no group has that effect and sample.

    For an effect without `compute_contrast_scores`, it is the t test of the mean.
    """
    if sample == WITH_EXCLUDED and not any(task.name in analysis.group.excluded for analysis in analyses):
        return None
    parts = [scores for analysis in analyses if (scores := _compute_scores(analysis, task, effect, sample))]
    if not parts:
        return None
    points = analyses[0].smallest_effect if effect.test is MARKOV else None
    return run_markov_test(ContrastScores.pool(parts), task.resolution, points and points / effect.points_per_unit)


def build_markov_table(analysis: GroupAnalysis) -> pd.DataFrame:
    """A row for each part of each task's Markov test. `p` is corrected for all parts."""
    rows = []
    for task in (task_fit.task for task_fit in analysis.group.tasks.values()):
        effect = next((effect for effect in task.effects if effect.test is MARKOV), None)
        if not (effect and (test := run_effect_test([analysis], task, effect)) and test.mean.n):
            continue
        for part, estimate, p in [("mean", test.mean, test.mean_p), *test.contrasts]:
            values = {"n": estimate.n, "estimate": estimate.mean, "low": estimate.low, "high": estimate.high}
            rows.append({"task": task.name, "part": part.partition(" in ")[0], **values, "p": p})
        for part, estimate, p in (
            ("spread between people", test.spread, test.spread_p),
            ("below the smallest effect", math.nan, test.equivalence_p),
        ):
            if pd.notna(p):
                rows.append({"task": task.name, "part": part, "n": test.mean.n, "estimate": estimate, "p": p})
    return pd.DataFrame(rows)


def _compute_scores(analysis: GroupAnalysis, task: Task, effect: Effect, sample: str) -> ContrastScores | None:
    group, measures = analysis.group, analysis.measures
    task_fits = [group.test_units[task.name]] if task.name in group.test_units else []
    if sample == WITH_EXCLUDED and (excluded := group.excluded.get(task.name)):
        task_fits, measures = [*task_fits, excluded], pd.concat([measures, compute_measures([excluded])])
    is_effect = (measures["task"] == task.name) & (measures["effect"] == effect.name)
    if not len(rows := measures[is_effect & (measures["condition"] == ALL_CONDITIONS)]):
        return None
    if effect.compute_contrast_scores:
        answers = pd.concat([task_fit.answers for task_fit in task_fits], ignore_index=True)
        scores = effect.compute_contrast_scores(group.data.network, answers)
        # One agent's repetitions cannot show differences between participants.
        return ContrastScores(scores.means, scores.contrasts) if group.is_tested_within_agent else scores
    return ContrastScores(rows.set_index("participant")["value"])
