"""Every statistic of one group. Each is computed on first access."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ..common.frames import concat_nonempty
from ..data import get_natural_sort_key
from ..hierarchical.group import GroupPosterior
from ..statistics.hypothesis_tests import SIGNIFICANCE
from ..statistics.verdict import Scores, Verdict, run_verdict_test
from ..tasks.registry import BOOTSTRAP_TASKS, SIMULATED_TASKS
from .correlations import CorrelationResult, compute_correlations
from .effects import (
    ALL_CONDITIONS,
    ANALYSED,
    WITH_EXCLUDED,
    build_difference_table,
    build_effect_table,
    compute_measures,
)
from .group_fit import GroupFit
from .model_assessment import ModelAssessment
from .model_comparison import NORMATIVE, SAMPLER, ModelComparison
from .model_recovery import build_recovery_table
from .parameter_summary import LengthIntervals, select_estimates, summarize_intervals, summarize_parameters

VerdictKey = tuple[str, str, str]  # task, condition and sample


@dataclass(frozen=True, eq=False)
class GroupAnalysis:
    group: GroupFit
    by: str | None = None  # the column that defines the conditions
    title: str = ""  # empty if this is the only group
    file_suffix: str = ""
    alpha: float = SIGNIFICANCE
    posterior: GroupPosterior | None = None  # the hierarchical fits, if they were requested
    smallest_effect: float | None = None  # the smallest Markov violation of interest, in points out of 100

    @cached_property
    def measures(self) -> pd.DataFrame:
        return compute_measures(self.group.test_units.values())

    @cached_property
    def effects(self) -> pd.DataFrame:
        samples = {ANALYSED: self.measures}
        if excluded := self.group.excluded:
            samples[WITH_EXCLUDED] = pd.concat([self.measures, compute_measures(excluded.values())])
        return build_effect_table(samples)

    @cached_property
    def differences(self) -> pd.DataFrame:
        return build_difference_table(self.measures)

    @cached_property
    def comparisons(self) -> dict[str, ModelComparison]:
        return {name: ModelComparison(task_fit) for name, task_fit in self.group.tasks.items() if task_fit.fits}

    @cached_property
    def assessments(self) -> dict[str, ModelAssessment]:
        task_fits = self.group.tasks.items()
        return {name: ModelAssessment(fit) for name, fit in task_fits if fit.fits and name in BOOTSTRAP_TASKS}

    @property
    def criterion_rankings(self) -> list[ModelComparison]:
        """The comparisons of the tasks whose models are ranked by AIC, since they have no held-out ranking."""
        return [
            comparison
            for name, comparison in self.comparisons.items()
            if name in SIMULATED_TASKS.keys() - BOOTSTRAP_TASKS.keys()
            if comparison.participant_count and len(comparison.task_fit.fits) > 1
        ]

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return concat_nonempty(comparison.table for comparison in self.comparisons.values())

    @cached_property
    def verdict_scores(self) -> dict[VerdictKey, Scores]:
        """The scores over all answers and within each condition. They need no fits."""
        if not {NORMATIVE, SAMPLER} <= {model.name for model in self.group.options.models}:
            return {}
        data, scores = self.group.data, {}
        for name in (name for name in BOOTSTRAP_TASKS if name in self.group.test_units):
            samples = {ANALYSED: self.group.test_units[name].answers}
            if data.excluded and name in data.excluded.tables:
                samples[WITH_EXCLUDED] = pd.concat([data.tables[name], data.excluded.tables[name]], ignore_index=True)
            for sample, answers in samples.items():
                subsets = [(ALL_CONDITIONS, answers), *(answers.groupby("condition") if "condition" in answers else ())]
                for condition, subset in subsets:
                    scores[name, str(condition), sample] = BOOTSTRAP_TASKS[name].compute_scores(data.network, subset)
        return scores

    def get_verdict(self, task_name: str, sample: str = ANALYSED, condition: str = ALL_CONDITIONS) -> Verdict | None:
        """The sampler against the normative model, or None if the task, the sample or either model is absent."""
        scores = self.verdict_scores.get((task_name, condition, sample))
        return scores and run_verdict_test(scores, BOOTSTRAP_TASKS[task_name].score_test, self.alpha)

    @cached_property
    def sampler_tests(self) -> pd.DataFrame:
        """The verdicts: overall and by condition, with and without exclusions."""
        order = list(BOOTSTRAP_TASKS)
        keys = sorted(self.verdict_scores, key=lambda key: (order.index(key[0]), get_natural_sort_key(key[1])))
        return pd.DataFrame(
            build_verdict_row((name, condition, sample), verdict)
            for name, condition, sample in keys
            if (verdict := self.get_verdict(name, sample, condition))
        )

    @cached_property
    def recovery(self) -> pd.DataFrame:
        return concat_nonempty(map(build_recovery_table, self.comparisons.values()))

    @cached_property
    def parameter_estimates(self) -> dict[str, dict[str, pd.DataFrame]]:
        """By task and model, each unflagged participant's free parameters."""
        fixed = self.group.options.constraints.fix
        return {
            name: {fit.name: select_estimates(comparison.task, fit, fixed) for fit in comparison.task_fit.fits}
            for name, comparison in self.comparisons.items()
        }

    @cached_property
    def parameters(self) -> pd.DataFrame:
        return pd.DataFrame(
            row
            for comparison in self.comparisons.values()
            for fit in comparison.task_fit.fits
            for row in summarize_parameters(comparison.task, fit, self.group.options.constraints.fix)
        )

    @cached_property
    def length_intervals(self) -> dict[str, LengthIntervals]:
        """Keyed by a label of the model and the task."""
        return {
            f"{fit.name}, {comparison.task.label}": intervals
            for comparison in self.comparisons.values()
            for fit in comparison.task_fit.fits
            if (intervals := summarize_intervals(comparison.task, fit))
        }

    @cached_property
    def correlations(self) -> dict[str, CorrelationResult]:
        return {result.name: result for result in compute_correlations(self.group, self.measures)}

    @cached_property
    def links(self) -> pd.DataFrame:
        rows = [{"link": name, **asdict(result.estimate)} for name, result in self.correlations.items()]
        return pd.DataFrame(rows).rename(columns={"mean": "correlation"})


def build_verdict_row(key: VerdictKey, verdict: Verdict) -> dict[str, Any]:
    """`expected` is the departure of normative participants."""
    labels = dict(zip(("task", "condition", "sample"), key, strict=True))
    return {**labels, **asdict(verdict), "outcome": str(verdict.outcome), "expected": 0.0}
