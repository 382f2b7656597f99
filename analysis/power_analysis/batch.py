"""One job of a power analysis: simulate new participants, and score or fit them as `fit` would."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...experiment import Network
from ..data import Dataset
from ..fitting.executor import BatchExecutor
from ..fitting.model_fit import FitOptions, ModelFit
from ..inference.group_fit import fit_across_networks, fit_dataset
from ..inference.study_analysis import MAX_REPORTED_NETWORKS
from ..models.bound_model import get_base_name
from ..simulation import Population
from ..statistics.markov import ContrastScores
from ..statistics.verdict import Scores
from ..tasks.base import TaskFit
from ..tasks.registry import BOOTSTRAP_TASKS, SIMULATED_TASKS
from .design import Design

ALL_NETWORKS = ""  # the `network` of a result that pools them
OutcomeKey = tuple[str, str]  # the network and the task's name


@dataclass(frozen=True)
class Cohort:
    """A population, and the designs that each of its participants answers."""

    designs: Sequence[Design]
    population: Population

    def simulate_participants(
        self, count: int, rng: np.random.Generator
    ) -> tuple[list[Dataset], dict[Network, dict[str, ModelFit]]]:
        """Return the answers on each network that has any, and the true parameters by network and task."""
        datasets, truths = [], {}
        participant_seed = int(rng.integers(2**63)) if len(self.designs) > 1 else None
        for design in self.designs:
            if trials := design.build_trial_tables(count):
                network = design.network
                answers, truths[network] = self.population.simulate_answers(
                    network, trials, count, rng, participant_seed
                )
                datasets.append(Dataset(network, simulated=True, tables=answers))
        return datasets, truths


@dataclass(frozen=True)
class Batch:
    cohort: Cohort
    options: FitOptions  # its `models` are fitted to every participant, and may be none
    participant_count: int
    seed: tuple[int, ...]
    first_participant: int = 0  # the index of its first participant among those of its run


@dataclass(frozen=True)
class StudyOutcome:
    """One task's inputs to the tests. Each table is indexed by participant, and may lack some."""

    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    aic: pd.DataFrame = field(default_factory=pd.DataFrame)
    scores: Sequence[Scores] = ()  # for the verdict; a participant may have rows in several
    # By effect, the parts of its test on each network, which determine the mean's share of alpha.
    contrasts: Mapping[str, Sequence[ContrastScores]] = field(default_factory=dict)

    @staticmethod
    def concat(parts: Sequence["StudyOutcome"]) -> "StudyOutcome":
        """Join batches or networks. A participant who is in several parts gets the mean of their values."""
        names = dict.fromkeys(name for part in parts for name in part.contrasts)
        return StudyOutcome(
            pd.concat([part.effects for part in parts]).groupby(level=0).mean(),
            pd.concat([part.aic for part in parts]).groupby(level=0).mean(),
            [scores for part in parts for scores in part.scores],
            {name: [each for part in parts for each in part.contrasts.get(name, ())] for name in names},
        )


@dataclass(frozen=True)
class RecoveryOutcome:
    """One task's fits. Each table is indexed by participant."""

    aic: pd.DataFrame
    bic: pd.DataFrame
    true: pd.DataFrame
    fitted: pd.DataFrame  # by the true model


def simulate_studies(batch: Batch) -> dict[OutcomeKey, StudyOutcome]:
    """Return each task's outcome over ALL_NETWORKS, and on each network unless there are too many to report."""
    datasets = batch.cohort.simulate_participants(batch.participant_count, np.random.default_rng(batch.seed))[0]
    outcomes = {
        (str(data.network), name): _score_answers(batch, name, data) for data in datasets for name in data.tables
    }
    pooled = {
        (ALL_NETWORKS, name): StudyOutcome.concat([outcome for key, outcome in outcomes.items() if key[1] == name])
        for name in dict.fromkeys(name for _, name in outcomes)
    }
    outcomes |= pooled
    for key, task_fit in _fit_models(batch, datasets).items():
        aic = _get_criteria(task_fit, "aic")
        outcomes[key] = replace(outcomes[key], aic=aic.set_axis(aic.index + batch.first_participant))
    return outcomes if len(batch.cohort.designs) <= MAX_REPORTED_NETWORKS else {key: outcomes[key] for key in pooled}


def _score_answers(batch: Batch, task_name: str, data: Dataset) -> StudyOutcome:
    """Without fits, the model-dependent effects are skipped."""
    task, network, answers = SIMULATED_TASKS[task_name], data.network, data.tables[task_name]
    answers = answers.assign(participant=answers["participant"] + batch.first_participant)
    values = list(task.compute_effects(TaskFit(task, network, answers, batch.options, []), answers))
    contrasts = {
        effect.name: [effect.compute_contrast_scores(network, answers)]
        for effect, _ in values
        if effect.compute_contrast_scores and not batch.first_participant
    }
    return StudyOutcome(
        pd.DataFrame({effect.name: series.astype(float) for effect, series in values}),
        scores=[BOOTSTRAP_TASKS[task_name].compute_scores(network, answers)] if task_name in BOOTSTRAP_TASKS else [],
        contrasts=contrasts,
    )


def simulate_recovery(batch: Batch) -> dict[OutcomeKey, RecoveryOutcome]:
    population, count = batch.cohort.population, batch.participant_count
    datasets, truths = batch.cohort.simulate_participants(count, np.random.default_rng(batch.seed))
    outcomes = {}
    for (network, name), task_fit in _fit_models(batch, datasets).items():
        fit = task_fit.drop_flagged().get_fit(population.model.name)
        assert fit
        by_condition = pd.concat(
            table
            for design in batch.cohort.designs
            if network in (ALL_NETWORKS, str(design.network)) and name in truths.get(design.network, ())
            for table in population.iterate_true_values(
                truths[design.network][name], design.build_trials(name, count), batch.options.vary
            )
        ).groupby(level=0)
        # An estimate has no true value if that differs between the participant's conditions, variables or links.
        true = by_condition.min().where(by_condition.min() == by_condition.max())
        split_names = {get_base_name(name) for name in true.columns if name not in fit.table}
        names = [*fit.model.parameters, *task_fit.task.response_parameters]
        parameters = [
            column
            for base_name in dict.fromkeys(map(get_base_name, names))
            for column in true.columns
            if get_base_name(column) == base_name and column in fit.table and column not in split_names
            if column not in batch.options.constraints.fix
        ]
        aic, bic = (_get_criteria(task_fit, criterion) for criterion in ("aic", "bic"))
        outcomes[network, name] = RecoveryOutcome(aic, bic, true[parameters], fit.table[parameters])
    return outcomes


def _fit_models(batch: Batch, datasets: Sequence[Dataset]) -> dict[OutcomeKey, TaskFit]:
    """Fit each network alone, or all together where `fit` would."""
    if not batch.options.models:
        return {}
    options = replace(batch.options, workers=BatchExecutor(1), fast_search=True)
    pooled = fit_across_networks(datasets, options)
    fits = {(ALL_NETWORKS, name): task_fit for name, task_fit in (pooled.tasks if pooled else {}).items()}
    for data in datasets:
        own_options = replace(options, constraints=options.constraints.select_applicable(data.network))
        for name, task_fit in fit_dataset(data, own_options, pooled).tasks.items():
            if task_fit.fits:
                fits[str(data.network), name] = task_fit
    return fits


def _get_criteria(task_fit: TaskFit, name: str) -> pd.DataFrame:
    """Return a row for each unflagged participant, and a column for each model."""
    return pd.DataFrame({fit.name: task_fit.task.get_criterion(fit, name) for fit in task_fit.drop_flagged().fits})
