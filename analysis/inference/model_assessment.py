"""How well each model does on one task: whether it reproduces the mean answers, and how it predicts held-out ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..data.conditions import ITEM, NETWORK
from ..models import DistributionModel, Normative, Sampler, find_models
from ..statistics.hypothesis_tests import compute_excess_p, t_test
from ..tasks.base import TaskFit

RIVALS = ("prototype-mixture", "beta-q", "shared-disabler")
HELD_OUT_QUESTIONS, HELD_OUT_PARTICIPANTS = "questions", "people"
FOLD_COUNT = 5
MIN_QUESTIONS = 10  # per participant; with fewer, the remaining folds do not determine the parameters
FIT_BUDGET = 500  # fits per model, unless there are more participants than this; then each holds out one fold
MIN_PARTICIPANTS = 3
# Clipping, rounding and the bias of a nonlinear fit move a mean by up to this share of the scale for a true model.
TOLERANCE_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class ModelAssessment:
    requested: TaskFit  # the fits of `fits.csv`

    @cached_property
    def task_fit(self) -> TaskFit:
        """The requested fits, and those of RIVALS if both of the paper's models are among them.

        A large study is represented by a sample of its participants.
        """
        requested = self.requested.sample_for_refits()
        names = {fit.name for fit in requested.fits}
        if not ({Normative.name, Sampler.name} <= names and (missing := [n for n in RIVALS if n not in names])):
            return requested
        models = find_models(missing)
        if factor := requested.options.vary.get("chain_length"):
            # Each rival's own parameter varies too, or the sampler would win by that freedom alone.
            vary = {p.name: factor for model in models for p in model.parameters if p.fixed is None}
            requested = replace(requested, options=replace(requested.options, vary=vary | dict(requested.options.vary)))
        rivals = requested.fit_related(requested.answers, "rival", models)
        return replace(requested, fits=[*requested.fits, *rivals.fits])

    @cached_property
    def unflagged(self) -> TaskFit:
        return self.task_fit.drop_flagged()

    @property
    def model_names(self) -> list[str]:
        return [fit.name for fit in self.task_fit.fits]

    @property
    def has_enough_participants(self) -> bool:
        return len(self.unflagged.fits[0].table) >= MIN_PARTICIPANTS

    @cached_property
    def _fitted_answers(self) -> pd.DataFrame:
        """By participant and question, the mean answer and each model's fit, limited to the response scale."""
        task = self.requested.task
        table = task.build_fitted_answers(self.unflagged)
        table[self.model_names] = table[self.model_names].clip(0, task.max_response)
        return table.groupby(["participant", "question"])[["answer", *self.model_names]].mean()

    @cached_property
    def tolerance(self) -> float:
        """The error in a mean that does not count against a model, in the unit of the answers."""
        totals = self._fitted_answers["answer"].groupby("participant").sum()
        return TOLERANCE_SHARE * (self.requested.task.max_response or float(totals.mean()) / 2)

    @cached_property
    def absolute_fit(self) -> pd.DataFrame:
        """By model, the question with the clearest error, and the Bonferroni p that any exceeds `tolerance`."""
        if not self.has_enough_participants:
            return pd.DataFrame()
        table, rows = self._fitted_answers, []
        for model in self.model_names:
            errors = (table["answer"] - table[model]).groupby("question")
            tests = errors.agg(["count", "mean", "sem"]).query(f"count >= {MIN_PARTICIPANTS} and sem > 1e-9")
            if not len(tests):
                return pd.DataFrame()
            p_values = compute_excess_p(tests["mean"], tests["sem"], tests["count"], self.tolerance)
            question = tests.index[int(np.argmin(p_values))]
            means = table[table.index.get_level_values("question") == question].mean()
            rows.append(
                {"task": self.requested.task.name, "model": model, "n": len(self.unflagged.fits[0].table)}
                | {"questions": len(tests), "rms_error": math.sqrt((tests["mean"] ** 2).mean()), "question": question}
                | {"observed": means["answer"], "fitted": means[model], "tolerance": self.tolerance}
                | {"p": min(float(p_values.min()) * len(tests), 1.0)}
            )
        return pd.DataFrame(rows)

    @cached_property
    def held_out(self) -> str:
        """HELD_OUT_QUESTIONS if participants can be refitted to a part of their queries, else HELD_OUT_PEOPLE."""
        answers, fits = self.unflagged.answers, self.unflagged.fits
        if "query" not in answers or any(isinstance(fit.model.model, DistributionModel) for fit in fits):
            return HELD_OUT_PARTICIPANTS
        question_count = _index_questions(answers).groupby(answers["participant"]).nunique().median()
        return HELD_OUT_QUESTIONS if question_count >= MIN_QUESTIONS else HELD_OUT_PARTICIPANTS

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """By model from the best: the mean held-out error, and its excess over the best's, with a paired t test."""
        if len(self.model_names) < 2 or not self.has_enough_participants:
            return pd.DataFrame()
        is_by_question = self.held_out == HELD_OUT_QUESTIONS
        residuals = self._predict_questions() if is_by_question else self._predict_participants()
        errors = (residuals.dropna() ** 2).groupby("participant").mean() ** 0.5
        if len(errors) < MIN_PARTICIPANTS:
            return pd.DataFrame()
        order, rows = errors.mean().round(9).sort_values(kind="stable").index, []
        for rank, model in enumerate(order, 1):
            excess = t_test(errors[model] - errors[order[0]], 1e-4)
            rows.append(
                {"task": self.requested.task.name, "model": model, "rank": rank, "held_out": self.held_out}
                | {"n": len(errors), "error": errors[model].mean(), "excess": excess.mean}
                | {"low": excess.low, "high": excess.high, "p": excess.p}
            )
        return pd.DataFrame(rows)

    def _predict_participants(self) -> pd.DataFrame:
        """Return each model's residuals, where an answer is predicted by the mean fit to all other participants."""
        fitted = self._fitted_answers[self.model_names]
        by_question = fitted.groupby("question")
        other_counts = by_question.transform("count") - 1
        predicted = (by_question.transform("sum") - fitted) / other_counts.where(other_counts > 0)
        return predicted.rsub(self._fitted_answers["answer"], axis=0)

    def _predict_questions(self) -> pd.DataFrame:
        """Return each model's residuals, where a query is predicted by the fit to the participant's other folds."""
        task_fit = self.unflagged
        training, testing = _split_folds(task_fit.answers, task_fit.create_rng("folds"))
        models = [fit.model.model for fit in task_fit.fits]
        refitted = task_fit.fit_related(training, "held out", models, fast_search=True)
        residuals = {
            fit.name: testing["rating"].to_numpy() - fit.predict_ratings(testing).clip(0, task_fit.task.max_response)
            for fit in refitted.fits
        }
        return pd.DataFrame(residuals, pd.Index(testing["participant"] // FOLD_COUNT, name="participant"))


def _index_questions(answers: pd.DataFrame) -> pd.Series:
    """Number each row's question: its query, within its network and item."""
    return answers.groupby([name for name in (NETWORK, ITEM, "query") if name in answers], dropna=False).ngroup()


def _split_folds(answers: pd.DataFrame, rng: np.random.Generator) -> Sequence[pd.DataFrame]:
    """Return training and test answers, in which participant `index * FOLD_COUNT + fold` holds out that fold.

    Repeats of a question share a fold. The result does not depend on the order of the rows.
    """
    answers = answers.assign(participant=answers.groupby("participant").ngroup())
    answers = answers[_index_questions(answers).groupby(answers["participant"]).transform("nunique") >= FOLD_COUNT]
    answers = answers.sort_values(["participant", "query", "rating"], ignore_index=True)
    cells = answers.groupby(["participant", _index_questions(answers)]).ngroup().to_numpy()
    keys = pd.Series(rng.random(cells.max() + 1)[cells])
    folds = keys.groupby(answers["participant"]).rank(method="dense").astype(int) % FOLD_COUNT
    used_count = int(np.clip(FIT_BUDGET // answers["participant"].nunique(), 1, FOLD_COUNT))
    copies = [answers.assign(participant=answers["participant"] * FOLD_COUNT + fold) for fold in range(used_count)]
    return [
        pd.concat([copy[(folds == fold) == is_test] for fold, copy in enumerate(copies)], ignore_index=True)
        for is_test in (False, True)
    ]
