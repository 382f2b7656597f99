"""Splits a power analysis into batches, runs them, and builds its tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace

import pandas as pd

from ..common.frames import concat_nonempty
from ..fitting.batches import Advance
from ..fitting.executor import BatchExecutor, Job, Result
from ..inference.study_analysis import MAX_REPORTED_NETWORKS
from ..tasks.registry import SIMULATED_TASKS
from . import aggregation
from .aggregation import SimulatedStudies
from .batch import ALL_NETWORKS, Batch, OutcomeKey, StudyOutcome, simulate_recovery, simulate_studies

PARTICIPANT_BATCH_SIZE = 1000


@dataclass(frozen=True)
class StudyRun:
    """`study_count` studies, each like `study`."""

    study: Batch
    study_count: int

    def split_into_batches(self) -> list[Batch]:
        """Each batch holds whole studies. The split depends only on their size, and not on the executor."""
        size = self.study.participant_count
        per_batch = max(1, PARTICIPANT_BATCH_SIZE // size)
        return [
            replace(
                self.study,
                participant_count=size * min(per_batch, self.study_count - first),
                seed=(*self.study.seed, 1 + first),
                first_participant=size * first,
            )
            for first in range(0, self.study_count, per_batch)
        ]


def map_jobs(
    executor: BatchExecutor, work: Callable[[Job], Result], jobs: Sequence[Job]
) -> AbstractContextManager[Iterator[Result]]:
    """Return the results as a context manager, which cancels the remaining jobs on exit."""

    def iterate_results() -> Generator[Result]:
        yield from executor.map(work, jobs)

    return closing(iterate_results())


def build_power_table(
    runs: Sequence[StudyRun], sizes: Sequence[int], alpha: float, executor: BatchExecutor, advance: Advance
) -> pd.DataFrame:
    """Return the rejection rates on each network, and over all networks for each task that several have."""
    tables, cohorts = [], defaultdict[SimulatedStudies, list[StudyOutcome]](list)
    network_counts = Counter[SimulatedStudies]()
    batches = [run.split_into_batches() for run in runs]
    with map_jobs(executor, simulate_studies, [batch for own in batches for batch in own]) as results:
        for run, own_batches in zip(runs, batches, strict=True):
            parts, cohort = defaultdict[OutcomeKey, list[StudyOutcome]](list), run.study.cohort
            for batch in own_batches:
                for key, outcome in next(results).items():
                    parts[key].append(outcome)
                advance(batch.participant_count)
            for (network, name), outcomes in parts.items():
                true_model = cohort.population.model.name
                studies = SimulatedStudies(SIMULATED_TASKS[name], true_model, run.study_count, tuple(sizes), alpha)
                if network == ALL_NETWORKS:
                    cohorts[studies].append(StudyOutcome.concat(outcomes))
                    network_counts[studies] += sum(name in design.tasks for design in cohort.designs)
                else:
                    tables.append(
                        _label_rows(studies.compute_rejection_rates([StudyOutcome.concat(outcomes)]), network)
                    )
    for studies, outcomes in cohorts.items():
        if network_counts[studies] > 1 or len(runs[0].study.cohort.designs) > MAX_REPORTED_NETWORKS:
            tables.append(_label_rows(studies.compute_rejection_rates(outcomes), ALL_NETWORKS))
    return concat_nonempty(tables)


def build_recovery_tables(
    batches: Sequence[Batch], true_model: str, executor: BatchExecutor, advance: Advance
) -> dict[str, pd.DataFrame]:
    """Return the tables `recovery`, `recovered` and `confusion`."""
    tables: dict[str, list[pd.DataFrame]] = {"recovery": [], "recovered": [], "confusion": []}
    with map_jobs(executor, simulate_recovery, batches) as results:
        for batch, outcomes in zip(batches, results, strict=True):
            advance(batch.participant_count)
            model = batch.cohort.population.model.name
            for (network, name), outcome in outcomes.items():
                tables["confusion"].append(_label_rows(aggregation.summarize_confusion(name, model, outcome), network))
                if model == true_model:
                    points = aggregation.pair_parameters(name, outcome)
                    tables["recovered"].append(_label_rows(points, network))
                    tables["recovery"].append(_label_rows(aggregation.summarize_recovery(points), network))
    return {name: concat_nonempty(parts) for name, parts in tables.items()}


def _label_rows(rows: Iterator[aggregation.Row] | pd.DataFrame, network: str) -> pd.DataFrame:
    return pd.DataFrame(rows).assign(network=network, simulated=True)
