"""The trials of a simulated study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import InputError, Network, Query
from ...experiment.causal.graph_analysis import generate_standard_queries
from ..tasks.pennies.task import TASK as PENNIES
from ..tasks.ratings.task import TASK as RATINGS
from ..tasks.registry import SIMULATED_TASKS

SHEET = "sheet"  # the label that keeps one participant's penny sheets apart


@dataclass(frozen=True, order=True)
class Trial:
    stimulus: Any
    labels: tuple[tuple[str, str], ...] = ()  # its factors, `item` and `instructed`, as pairs of column and value


@dataclass(frozen=True)
class TrialSet:
    """One participant's trials: each task's name with its trials. A repeated trial is listed each time."""

    trials: tuple[tuple[str, tuple[Trial, ...]], ...]

    @staticmethod
    def from_mapping(trials: Mapping[str, Iterable[Trial]]) -> "TrialSet":
        return TrialSet(tuple((name, tuple(trials.get(name, ()))) for name in SIMULATED_TASKS))

    def number_sheets(self) -> "TrialSet":
        """Return a copy whose penny sheets have the label SHEET, since the verdict scores each sheet alone."""
        sheets = enumerate(self.get_trials(PENNIES.name))
        numbered = [replace(trial, labels=(*trial.labels, (SHEET, str(index)))) for index, trial in sheets]
        return TrialSet.from_mapping({**dict(self.trials), PENNIES.name: numbered})

    def get_trials(self, task_name: str) -> tuple[Trial, ...]:
        return dict(self.trials)[task_name]

    def get_stimuli(self, task_name: str) -> tuple[Any, ...]:
        return tuple(trial.stimulus for trial in self.get_trials(task_name))

    @property
    def queries(self) -> tuple[str, ...]:
        return self.get_stimuli(RATINGS.name)

    @property
    def sheets(self) -> tuple[int, ...]:
        return self.get_stimuli(PENNIES.name)


@dataclass(frozen=True)
class Design:
    """A network, and the trial sets in `forms`, which participants receive in rotation. Create one with `Design.of`."""

    network: Network
    forms: tuple[TrialSet, ...]
    # Designs with this flag have the same participants, and so the same number of forms, some of which may be empty.
    shares_participants: bool = False

    @staticmethod
    def of(network: str | Network, queries: Sequence[str] | None = None, sheets: Sequence[int] = (50,)) -> "Design":
        """Create a design in which every participant has the same trials.

        Parameters
        ----------
        network : str or Network
            Such as "YA->X, YB->X".
        queries : sequence of str, optional
            The queries to rate. By default, the network's standard queries.
        sheets : sequence of int, default (50,)
            The number of pennies on each sheet.

        Returns
        -------
        Design

        Raises
        ------
        InputError
            If the network or a query is invalid, there are no trials, or a sheet has fewer than 2 pennies.
        """
        network = Network.parse(network)
        network.require_enumerable()
        texts = [queries] if isinstance(queries, str) else queries
        parsed = generate_standard_queries(network) if texts is None else [Query.parse(text, network) for text in texts]
        if not (parsed or sheets) or any(count < 2 for count in sheets):
            raise InputError("A design needs some queries or some sheets, and a sheet needs at least 2 pennies.")
        trials = {RATINGS.name: [Trial(str(query)) for query in parsed], PENNIES.name: map(Trial, sheets)}
        return Design(network, (TrialSet.from_mapping(trials),))

    @property
    def tasks(self) -> list[str]:
        return [name for name in SIMULATED_TASKS if any(form.get_stimuli(name) for form in self.forms)]

    def list_trials(self) -> set[Trial]:
        return {trial for form in self.forms for _, trials in form.trials for trial in trials}

    def list_labels(self) -> set[tuple[str, str]]:
        """Return each pair of column and value that any trial has."""
        return {label for trial in self.list_trials() for label in trial.labels}

    def select_tasks(self, task_names: Sequence[str]) -> "Design":
        forms = (TrialSet.from_mapping({name: form.get_trials(name) for name in task_names}) for form in self.forms)
        return replace(self, forms=tuple(forms))

    def build_trial_tables(self, participant_count: int) -> dict[str, pd.DataFrame]:
        """Return `build_trials` for each task that any of these participants has."""
        return {name: table for name in self.tasks if len(table := self.build_trials(name, participant_count))}

    def build_trials(self, task_name: str, participant_count: int) -> pd.DataFrame:
        """Return a row for each trial of the task, with its participant, stimulus and labels."""
        forms = [form.number_sheets() for form in self.forms[:participant_count]]
        trials = sorted({trial for form in forms for trial in form.get_trials(task_name)})
        row_by_trial = {trial: row for row, trial in enumerate(trials)}
        by_form = [np.array([row_by_trial[trial] for trial in form.get_trials(task_name)], int) for form in forms]
        rows = [by_form[index % len(by_form)] for index in range(participant_count)]
        table = pd.DataFrame({"stimulus": trial.stimulus, **dict(trial.labels)} for trial in trials)
        participants = np.repeat(np.arange(participant_count), list(map(len, rows)))
        return table.take(np.concatenate(rows)).reset_index(drop=True).assign(participant=participants)
