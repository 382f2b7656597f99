"""Aggregates simulated participants' outcomes into rejection rates, parameter recovery and model confusion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..common.jit import Floats
from ..inference.model_comparison import NORMATIVE, SAMPLER
from ..models.bound_model import get_base_name
from ..simulation import Population
from ..statistics.hypothesis_tests import (
    compute_rank_correlation,
    estimate_proportion,
    find_significant_signs,
    t_test,
)
from ..statistics.markov import ContrastScores
from ..statistics.verdict import Scores, VerdictOutcome, run_verdict_test
from ..tasks.base import BootstrapTask, SimulatedTask
from ..tasks.registry import PRIMARY_TESTS
from .batch import Cohort, RecoveryOutcome, StudyOutcome
from .design import Design

Row = dict[str, object]
VERDICT_TEST = f"{SAMPLER} over {NORMATIVE}"
POWER_COLUMNS = ["true_model", "task", "test", "n", "studies", "power", "low", "high", "d", "opposite", "is_reversed"]
POWER_COLUMNS += ["ambiguous", "is_null", "network", "simulated"]


@dataclass(frozen=True, repr=False)
class PowerTables:
    """Each table also has the columns `network` and `simulated`."""

    power: pd.DataFrame  # how often each test rejects, at each size, for the model's participants and normative ones
    recovery: pd.DataFrame  # how well each parameter is recovered
    recovered: pd.DataFrame  # each participant's true and fitted parameters
    confusion: pd.DataFrame  # how often each model is the best fit to each model's participants
    cohorts: list[Cohort]  # with the true model's population
    seed: int
    alpha: float

    @property
    def designs(self) -> list[Design]:
        return [design for cohort in self.cohorts for design in cohort.designs]

    @property
    def populations(self) -> list[Population]:
        """The true model's, for each of `designs`."""
        return [cohort.population for cohort in self.cohorts for _ in cohort.designs]


def _is_null_true(true_model: str, test: str) -> bool:
    """Whether the null hypothesis of `test` holds for participants who follow `true_model`."""
    if true_model != NORMATIVE:
        return False
    return PRIMARY_TESTS[test].normative_is_null if test in PRIMARY_TESTS else test.endswith(f" over {NORMATIVE}")


@dataclass(frozen=True)
class SimulatedStudies:
    """One task of the studies of one true model. Consecutive participants form a study of the largest size.

    A smaller study is the first participants of a larger one.
    """

    task: SimulatedTask
    true_model: str
    study_count: int
    sizes: Sequence[int]
    alpha: float

    def compute_rejection_rates(self, cohorts: Sequence[StudyOutcome]) -> Iterator[Row]:
        """A study has `size` participants of each of `cohorts`."""
        for effect in self.task.effects:
            values = [outcome.effects[effect.name] for outcome in cohorts if effect.name in outcome.effects]
            if effect.test and values:
                contrasts = [each for outcome in cohorts for each in outcome.contrasts.get(effect.name, ())]
                studies = (
                    replace(self, alpha=self.alpha * ContrastScores.pool(contrasts).mean_share) if contrasts else self
                )
                yield from studies._compute_t_test_rates(effect.name, values, effect.sign, self.task.resolution)
        if scores := [Scores.concat(outcome.scores).sum_by_participant() for outcome in cohorts if outcome.scores]:
            yield from self._compute_verdict_rates(Scores.concat(scores))
        aic = max((outcome.aic for outcome in cohorts), key=len)  # at most one cohort is fitted across networks
        fitted = list(map(str, aic.columns))
        # Normative studies test the model that follows the normative one, which is the true model of the other studies.
        tested = fitted[1] if self.true_model == NORMATIVE and fitted else self.true_model
        for rival in fitted:
            if rival != tested and (test := f"{tested} over {rival}") != VERDICT_TEST:
                rows = self._compute_t_test_rates(test, [aic[rival] - aic[tested]])
                yield from (row | {"d": np.nan, "is_reversed": False} for row in rows)

    def _compute_verdict_rates(self, scores: Scores) -> Iterator[Row]:
        """Yield how often the verdict is "Yes"."""
        assert isinstance(self.task, BootstrapTask)
        if not len(scores.participants):
            return
        scores = scores.select_rows(np.argsort(scores.participants, kind="stable"))
        participants, first_participants = (
            scores.participants.astype(int),
            max(self.sizes) * np.arange(self.study_count),
        )
        for size in self.sizes:
            starts, ends = (np.searchsorted(participants, first_participants + offset) for offset in (0, size))
            studies = map(scores.select_rows, map(slice, starts, ends))
            outcomes = np.array([run_verdict_test(each, self.task.score_test, self.alpha).outcome for each in studies])
            signs = (outcomes == VerdictOutcome.SUPPORTED).astype(float)
            row = self.build_row(VERDICT_TEST, size, signs, is_null=_is_null_true(self.true_model, VERDICT_TEST))
            yield row | {"ambiguous": np.mean(outcomes == VerdictOutcome.AMBIGUOUS)}

    def _compute_t_test_rates(
        self, test: str, cohorts: Sequence[pd.Series], sign: int = 1, resolution: float = 0
    ) -> Iterator[Row]:
        """`sign` is the predicted direction of the values in `cohorts`, which are indexed by participant."""
        overall, is_null = t_test(pd.concat(cohorts), resolution), _is_null_true(self.true_model, test)
        is_reversed = overall.p < self.alpha and sign * overall.mean < 0 and not is_null
        index = range(self.study_count * max(self.sizes))
        by_study = [values.reindex(index).to_numpy(float).reshape(self.study_count, -1) for values in cohorts]
        for size in self.sizes:
            samples = np.hstack([values[:, :size] for values in by_study])
            signs = sign * find_significant_signs(samples, resolution, self.alpha)
            yield self.build_row(test, size, signs, is_null=is_null) | {"d": overall.d, "is_reversed": is_reversed}

    def build_row(self, test: str, size: int, signs: Floats, *, is_null: bool) -> Row:
        """`signs` has, for each study, 1 if significant as predicted, -1 if significant in reverse, or else 0."""
        rate = estimate_proportion(signs != 0 if is_null else signs > 0)
        row: Row = {"true_model": self.true_model, "task": self.task.name, "test": test, "n": size, "studies": rate.n}
        row |= {"power": rate.mean, "low": rate.low, "high": rate.high, "d": np.nan, "opposite": np.mean(signs < 0)}
        return row | {"is_reversed": False, "ambiguous": 0.0, "is_null": is_null}


def pair_parameters(task: str, outcome: RecoveryOutcome) -> pd.DataFrame:
    """True and fitted values: a row for each participant and parameter.

    Chain length is given as 1/L, since long chains are all alike.
    """
    tables = {"true": outcome.true, "fitted": outcome.fitted}
    table = pd.DataFrame({name: values.astype(float).T.stack() for name, values in tables.items()}).dropna()
    table = table.rename_axis(["parameter", "person"]).reset_index()
    lengths = table["parameter"].map(get_base_name) == "chain_length"
    table.loc[lengths, list(tables)] = 1 / table.loc[lengths, list(tables)]
    return table.assign(task=task, parameter=table["parameter"].mask(lengths, "1/" + table["parameter"]))


def summarize_recovery(points: pd.DataFrame) -> Iterator[Row]:
    for (task, parameter), rows in points.groupby(["task", "parameter"], sort=False):
        errors = rows["fitted"] - rows["true"]
        values = {
            "correlation": compute_rank_correlation(rows["true"], rows["fitted"]).mean,
            "true_mean": rows["true"].mean(),
        }
        values |= {"bias": errors.mean(), "rmse": (errors**2).mean() ** 0.5}
        yield {"task": task, "parameter": parameter, "n": len(rows), **values}


def summarize_confusion(task: str, true_model: str, outcome: RecoveryOutcome) -> Iterator[Row]:
    for name, scores in (("aic", outcome.aic.dropna()), ("bic", outcome.bic.dropna())):
        best = scores.idxmin(axis=1)
        for model in scores.columns if len(scores) else ():
            values = {"best_model": model, "n": len(best), "share": (best == model).mean()}
            yield {"task": task, "criterion": name, "true_model": true_model, **values}
