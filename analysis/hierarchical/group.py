"""Every hierarchical fit of one group of participants, and the tables that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..common.frames import concat_nonempty
from ..common.plotting import select_evenly
from ..data import Note, NoteKind
from ..fitting.model_fit import FitOptions
from .comparison import compare_models, compare_totals
from .population_model import PopulationModel
from .posterior import Posterior
from .predictive_accuracy import MAX_PARETO_K, POPULATION_DRAW_COUNT, run_cross_validation
from .predictive_checks import check_predictions
from .prior_sensitivity import build_priors_table
from .runner import create_rng, is_too_slow, sample_posteriors

Key = tuple[str, str]  # the names of a task, or of joined tasks such as "ratings+pennies", and of a model


@dataclass(frozen=True, eq=False)
class GroupPosterior:
    """Comparisons leave out the fits that have not converged."""

    posteriors: dict[Key, Posterior]
    options: FitOptions

    @property
    def separate_fits(self) -> dict[str, dict[str, Posterior]]:
        """The fits to a single task, by task and model."""
        fits: dict[str, dict[str, Posterior]] = {}
        for (task, model), posterior in self.posteriors.items():
            if not posterior.model.is_joint:
                fits.setdefault(task, {})[model] = posterior
        return fits

    @cached_property
    def population(self) -> pd.DataFrame:
        return concat_nonempty(posterior.population_table for posterior in self.posteriors.values())

    @cached_property
    def individuals(self) -> pd.DataFrame:
        return concat_nonempty(posterior.person_table for posterior in self.posteriors.values())

    @cached_property
    def effects(self) -> pd.DataFrame:
        return concat_nonempty(posterior.effect_table for posterior in self.posteriors.values())

    @cached_property
    def priors(self) -> pd.DataFrame:
        return concat_nonempty(map(build_priors_table, self.posteriors.values()))

    @cached_property
    def checks(self) -> pd.DataFrame:
        return concat_nonempty(
            check_predictions(posterior, create_rng(self.options.seed, posterior.model, "checks"))
            for posterior in self.posteriors.values()
            if not posterior.model.is_joint and not posterior.impossible
        )

    @cached_property
    def accuracy(self) -> dict[Key, pd.DataFrame]:
        """For each fit that has converged, the result of `cross_validate` by participant."""
        converged = {key: posterior for key, posterior in self.posteriors.items() if posterior.converged}
        jobs = []
        for posterior in converged.values():
            draws = posterior.population.reshape(2, -1, posterior.population.shape[-1])
            draws = draws[:, select_evenly(draws.shape[1], POPULATION_DRAW_COUNT)]
            jobs.append(
                (posterior.model, posterior.tuning, draws, create_rng(self.options.seed, posterior.model, "loo"))
            )
        advance, tables = self.options.progress("predictive accuracy", len(jobs)), {}
        for key, table in zip(converged, self.options.workers.map(_run_cross_validation, jobs), strict=True):
            tables[key] = table.set_axis(converged[key].model.participants)
            advance(1)
        return tables

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """For each single task in which at least two models have converged, the result of `compare_models`."""
        tables = []
        for task in self.separate_fits:
            fits = {model: table for (name, model), table in self.accuracy.items() if name == task}
            if len(fits) > 1:
                elpd = pd.DataFrame({model: table["elpd"] for model, table in fits.items()})
                table = compare_models(elpd, np.random.default_rng(self.options.seed))
                counts = [int((fits[model]["pareto_k"] > MAX_PARETO_K).sum()) for model in table["model"]]
                table.insert(0, "task", task)
                tables.append(table.assign(people=len(elpd), high_pareto_k=counts))
        return concat_nonempty(tables)

    @cached_property
    def joint_comparison(self) -> pd.DataFrame:
        """For each joint fit, its accuracy minus that of the same model's separate fits, if all have converged."""
        rows = []
        for (task, model), posterior in self.posteriors.items():
            keys = [(name, model) for name in (task, *task.split("+"))]
            if posterior.model.is_joint and all(key in self.accuracy for key in keys):
                joint, *parts = (self.accuracy[key]["elpd"] for key in keys)
                separate = pd.concat(parts, axis=1).sum(axis=1)
                totals = {"elpd_joint": joint.sum(), "elpd_separate": separate.sum(), "people": len(joint)}
                rows.append({"task": task, "model": model} | totals | compare_totals(joint, separate))
        return pd.DataFrame(rows)


def _run_cross_validation(arguments: tuple[Any, ...]) -> pd.DataFrame:
    return run_cross_validation(*arguments)


def fit_models(
    models: Sequence[PopulationModel], options: FitOptions, max_iterations: int, notes: list[Note]
) -> GroupPosterior:
    """Sample each of `models`, and append a note to `notes` for each fit that has not converged."""
    posteriors = sample_posteriors(models, options, max_iterations)
    notes.extend(_describe_failure(posterior, max_iterations) for posterior in posteriors if not posterior.converged)
    return GroupPosterior({(each.model.task_name, each.model.model_name): each for each in posteriors}, options)


def _describe_failure(posterior: Posterior, max_iterations: int) -> Note:
    diagnostics = posterior.diagnostics
    slowest = posterior.model.terms[diagnostics["ess"].fillna(0).to_numpy().argmin()].label
    reason = (
        f"after {posterior.iteration_count:,} iterations, R-hat is up to {diagnostics['rhat'].max():.3f}, and the "
        f"effective sample size of {slowest} is {diagnostics['ess'].min():.0f}. "
    )
    if is_too_slow(posterior, max_iterations):
        reason += (
            f"At that rate it would need far more than the limit of {max_iterations:,} iterations, so it was stopped. "
            "The answers may allow several quite different values, so hold some parameters constant with --fix"
        )
    else:
        reason += "Raise --max-iterations, or hold some parameters constant with --fix"
    if posterior.impossible:
        reason = f"it found no setting that can give the answers of participant {posterior.impossible[0]}"
    template = "The hierarchical fit of {model} to {tasks} has not converged, and gives no verdict: {reason}."
    values = {"model": posterior.model.model_name, "tasks": posterior.model.task_name, "reason": reason}
    return Note(NoteKind.INFO, template, values=values)
