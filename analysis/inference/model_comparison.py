"""Compares the models on one task: by information criteria, and by a bootstrap that calibrates them.

The bootstrap's baseline is the normative model as fitted, with its shared parameters and its response model. Normative
participants with other beliefs also exceed that baseline, so it decides nothing. The verdict is in `verdicts`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..common.jit import Floats
from ..common.text_format import format_count
from ..fitting.condition_fit import ConditionFit
from ..fitting.model_fit import CRITERIA, ModelFit
from ..models import DistributionModel, Normative, Sampler
from ..statistics.bootstrap import BootstrapTest, LikelihoodRatios, get_replicate_count
from ..statistics.hypothesis_tests import Estimate, t_test
from ..tasks.base import BootstrapTask, TaskFit

NORMATIVE, SAMPLER = Normative.name, Sampler.name
BOOTSTRAP_BASELINE = "restricted normative model, not the verdict"


class ModelComparison:
    def __init__(self, task_fit: TaskFit) -> None:
        self.task, self._task_fit = task_fit.task, task_fit

    @cached_property
    def task_fit(self) -> TaskFit:
        """All participants' fits, with the normative model first."""
        task_fit = self._task_fit
        fits = sorted(task_fit.fits, key=lambda fit: fit.name != NORMATIVE)
        return replace(task_fit, fits=fits)

    @cached_property
    def unflagged(self) -> TaskFit:
        return self.task_fit.drop_flagged()

    @property
    def participant_count(self) -> int:
        return len(self.unflagged.fits[0].table)

    @property
    def replicate_count(self) -> int:
        return max((ratios.null.shape[1] for ratios in self.ratios.values()), default=0)

    def get_scores(self, criterion: str = "aic") -> pd.DataFrame:
        """A row for each unflagged participant, and a column for each model."""
        return pd.DataFrame({fit.name: self.task.get_criterion(fit, criterion) for fit in self.unflagged.fits})

    @cached_property
    def replicated(self) -> TaskFit:
        """The participants who get null replicates."""
        return self.unflagged.sample_for_refits()

    @cached_property
    def ratios(self) -> dict[str, LikelihoodRatios]:
        """By model. A DistributionModel has none, because fitting its replicates would take hours."""
        task, (normative, *others) = self.task, self.replicated.fits
        others = [fit for fit in others if not isinstance(fit.model.model, DistributionModel)]
        if not (isinstance(task, BootstrapTask) and normative.name == NORMATIVE and others and self.participant_count):
            return {}
        # Null replicates have one condition, so they would be fitted with fewer parameters than the participants.
        if any(isinstance(fit, ConditionFit) for fit in self.unflagged.fits):
            return {}
        replicate_count = self.task_fit.options.twins or get_replicate_count(self.participant_count)
        null = simulate_null_ratios(self.replicated, others, replicate_count, self.unflagged.create_rng("twins"))
        ratios = {}
        for fit in others:
            observed, rounding = task.compute_likelihood_ratios(normative, fit)
            ratios[fit.name] = LikelihoodRatios(observed, null[fit.name], rounding)
        return ratios

    @cached_property
    def tests(self) -> dict[str, BootstrapTest]:
        return {model: ratios.run_test() for model, ratios in self.ratios.items()}

    @cached_property
    def advantages(self) -> pd.DataFrame:
        """Each participant's AIC under the first model, minus that under each other model."""
        scores = self.get_scores()
        return scores.iloc[:, 1:].rsub(scores.iloc[:, 0], axis=0)

    @cached_property
    def ranking(self) -> dict[str, Estimate]:
        """By model, from the lowest mean AIC: the paired test of its AIC minus the first model's."""
        scores = self.get_scores()
        names = list(map(str, scores.mean().sort_values(kind="stable").index))
        return {name: t_test(scores[name] - scores[names[0]]) for name in names}

    @cached_property
    def null_advantages(self) -> dict[str, Floats]:
        """By model, the AIC advantage over the normative model in each null replicate."""
        k = {fit.name: fit.table["k"].to_numpy()[:, None] for fit in self.replicated.fits}
        return {model: ratios.null - 2 * (k[model] - k[NORMATIVE]) for model, ratios in self.ratios.items()}

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each model. An advantage is over the first model, and positive where this one is better."""
        if not self.participant_count:
            return pd.DataFrame()
        scores, rows = {name: self.get_scores(name) for name in CRITERIA}, []
        for index, model in enumerate(map(str, scores["aic"])):
            row = {"task": self.task.name, "model": model, "n": self.participant_count}
            row |= {name: table[model].mean(skipna=False) for name, table in scores.items()}
            row["best_for"] = int((scores["aic"].idxmin(axis=1) == model).sum())
            if index:
                for name, table in scores.items():
                    row[f"{name}_advantage"] = (table.iloc[:, 0] - table[model]).mean(skipna=False)
                advantages = self.advantages[model]
                row |= {"median_aic_advantage": advantages.median(), "share_ahead": (advantages > 0).mean()}
            if model in self.ratios:
                null = self.null_advantages[model]
                row |= {"twins_aic_advantage": null.mean(), "twins_share_ahead": np.mean(null > 0)}
                row |= asdict(self.tests[model]) | {"n": self.participant_count, "baseline": BOOTSTRAP_BASELINE}
            rows.append(row)
        return pd.DataFrame(rows)


def describe_bootstrap(comparisons: Iterable[ModelComparison]) -> Iterator[str]:
    """Yield the methods text's sentence on the bootstrap, if any of `comparisons` has one."""
    if count := max((comparison.replicate_count for comparison in comparisons), default=0):
        yield (
            "To show what AIC advantage arises by chance, the models were also fitted to up to "
            f"{format_count(count, 'simulated normative twin')} of each person, with that person's trials, normative "
            "fit and size of errors. Twins follow the restricted normative model, so no conclusion rests on them."
        )


def simulate_null_ratios(
    task_fit: TaskFit, others: Sequence[ModelFit], replicate_count: int, rng: np.random.Generator
) -> dict[str, Floats]:
    """By model of `others`, the likelihood ratio of each null replicate, shaped (participant, replicate)."""
    task, normative = task_fit.task, task_fit.get_fit(NORMATIVE)
    assert isinstance(task, BootstrapTask) and normative
    replicates = task.create_null_simulator(task_fit, normative).simulate(replicate_count, rng)
    baseline, *fits = task_fit.fit_related(
        replicates, "bootstrap", [fit.model.model for fit in (normative, *others)]
    ).fits
    # A replicate that a model cannot fit has a ratio of 0.
    return {
        fit.name: np.nan_to_num(task.compute_likelihood_ratios(baseline, fit)[0]).reshape(-1, replicate_count)
        for fit in fits
    }
