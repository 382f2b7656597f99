"""The participants who saw one network in one design, and their fits in every task."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from ...experiment import InputError, Network
from ..common.frames import concat_nonempty
from ..data import Dataset, Note, NoteKind
from ..data.conditions import INSTRUCTED, ITEM, NETWORK, get_factor_column
from ..fitting.model_fit import FitOptions
from ..fitting.parameter_space import Constraints, find_parameter_name
from ..models import Model, ResponseModel
from ..tasks.base import TaskFit, fit_task
from ..tasks.registry import GROUP_COLUMNS, TASKS
from ..tasks.repetitions import split_repetitions

POOLED_LABEL = "all"  # the `network` of fits across networks
MAX_UNFITTABLE_ANSWERS = 5  # the sampler's number of parameters
TasksByNetwork = Mapping[Network, Sequence[str]]  # the names of the tasks that have answers on each network


@dataclass(frozen=True, eq=False)
class GroupFit:
    data: Dataset
    options: FitOptions
    tasks: dict[str, TaskFit]  # those with answers, by name
    pooled: "GroupFit | None" = None  # the fits across this network and others, which their groups share
    networks: tuple[Network, ...] = ()  # set only in such a pooled group, whose answers have the column `network`
    is_single_agent: bool = False  # whether the whole source has one participant

    @cached_property
    def test_units(self) -> dict[str, TaskFit]:
        """`tasks`, with the units of a test as participants. For a single agent, those are its repetitions.

        A pooled group has none, because effects are defined on one network.
        """
        if self.networks:
            return {}
        return {name: split_repetitions(fit) if self.is_single_agent else fit for name, fit in self.tasks.items()}

    @property
    def is_tested_within_agent(self) -> bool:
        return any(units is not self.tasks[name] for name, units in self.test_units.items())

    @cached_property
    def excluded(self) -> dict[str, TaskFit]:
        """The excluded participants' fits. They are separate, so that they do not affect the pooled values."""
        tables = self.data.excluded.tables if self.data.excluded else {}
        return {
            name: self.tasks[name].fit_related(tables[name], "excluded people")
            if name in self.tasks
            else fit_task(task, self.data.network, tables[name], self.options)
            for name, task in TASKS.items()
            if name in tables
        }

    @property
    def has_fits(self) -> bool:
        return any(task_fit.fits for task_fit in self.tasks.values())

    @property
    def labels(self) -> dict[str, str | bool]:
        network = POOLED_LABEL if self.networks else str(self.data.network)
        return dict(zip(GROUP_COLUMNS, (network, self.data.design, self.data.simulated), strict=True))

    def add_labels(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(**self.labels)


def fit_datasets(datasets: Sequence[Dataset], options: FitOptions, other_names: Collection[str] = ()) -> list[GroupFit]:
    """Fit each dataset, and add each task's notes to it. The names in `options` may be as the user typed them.

    `other_names` are parameters that only another kind of fit has. Those that these fits lack are dropped from `vary`.
    """
    foreign_names = set(other_names) - {parameter.name for parameter in options.response_model.parameters}
    options = replace(
        options, vary={name: factor for name, factor in options.vary.items() if name not in foreign_names}
    )
    _validate_instructed(datasets, options)
    tasks_by_network = _list_tasks_by_network(datasets)
    options = normalize_option_names(options, tasks_by_network)
    by_design = {data.design: [other for other in datasets if other.design == data.design] for data in datasets}
    pooled = {design: fit_across_networks(members, options) for design, members in by_design.items()}
    participants = {name for data in datasets for part in (data, data.excluded) if part for name in part.participants}
    groups = []
    for data in datasets:
        if pooled[data.design]:
            constraints = options.constraints.select_applicable(data.network)
        else:
            constraints = options.constraints.normalize_names(
                data.network, _list_parameter_owners(tasks_by_network, options), options.response_model
            )
        group = fit_dataset(data, replace(options, constraints=constraints), pooled[data.design])
        group = replace(group, is_single_agent=len(participants) == 1)
        if group.is_tested_within_agent:
            template = (
                "There is one participant, so each test is across its repeated answers, or else across its items. "
                "The results hold for this participant alone."
            )
            data.notes.append(Note(NoteKind.INFO, template))
        for task_fit in group.tasks.values():
            data.notes.extend(task_fit.task.list_notes(task_fit))
            if (options.vary or options.instructed) and not task_fit.task.fits_conditions:
                template = "--vary and --instructed do not apply to the fits of {task}."
                data.notes.append(Note(NoteKind.INFO, template, task=task_fit.task.name))
        groups.append(group)
    return groups


def _validate_instructed(datasets: Sequence[Dataset], options: FitOptions) -> None:
    tables = [table for data in datasets for table in data.tables.values()]
    if options.instructed and not any(INSTRUCTED in table and table[INSTRUCTED].fillna("").any() for table in tables):
        raise InputError(
            "--instructed needs instructed numbers: `numbers` in the study, or a column 'instructed' with values such "
            'as "base_rate=0.2,strength[A->E]=0.9".'
        )


def _list_tasks_by_network(datasets: Sequence[Dataset]) -> TasksByNetwork:
    return {
        data.network: [name for other in datasets if other.network == data.network for name in other.tables]
        for data in datasets
    }


def normalize_option_names(options: FitOptions, tasks_by_network: TasksByNetwork) -> FitOptions:
    """Return `options` with canonical names in `vary`.

    Raise InputError if a constrained or varied parameter is on none of the networks, or is both fixed and varied.
    """
    owners = _list_parameter_owners(tasks_by_network, options)

    def normalize_name(name: str) -> str:
        networks = sorted(tasks_by_network, key=lambda network: not find_parameter_name(name, network))
        return Constraints(free=[name]).normalize_names(networks[0], owners, options.response_model).free[0]

    vary = {normalize_name(name): factor for name, factor in options.vary.items()}
    for name in (*options.constraints.fix, *options.constraints.bounds, *options.constraints.free):
        if normalize_name(name) in vary and name in options.constraints.fix:
            raise InputError(f"{name} is fixed, so it cannot also vary by level.")
    return replace(options, vary=vary)


def _list_parameter_owners(tasks_by_network: TasksByNetwork, options: FitOptions) -> list[Model | ResponseModel]:
    response_models = (TASKS[name].response_model for names in tasks_by_network.values() for name in names)
    return [*options.models, *filter(None, response_models)]


def fit_across_networks(datasets: Sequence[Dataset], options: FitOptions) -> GroupFit | None:
    """Give each participant one fit across networks, if some saw several and separate fits would not serve.

    That is so if there are items, if a parameter varies by level, or if one network has too few answers.
    """
    pooled = Dataset(datasets[0].network, datasets[0].simulated, datasets[0].design)
    for name in (name for name, task in TASKS.items() if task.pools_networks and len(datasets) > 1):
        answers = concat_nonempty(
            data.tables[name].assign(**{NETWORK: str(data.network)}) for data in datasets if name in data.tables
        )
        columns = answers.columns.intersection([ITEM, *map(get_factor_column, options.vary.values())])
        if len(answers) and (answers.groupby("participant")[NETWORK].nunique() > 1).any():
            has_too_few = answers.groupby(["participant", NETWORK]).size().median() <= MAX_UNFITTABLE_ANSWERS
            if len(columns) or has_too_few:
                pooled.add_table(name, answers)
    if not pooled.tables:
        return None
    return replace(fit_dataset(pooled, options), networks=tuple(data.network for data in datasets))


def fit_dataset(data: Dataset, options: FitOptions, pooled: GroupFit | None = None) -> GroupFit:
    """Fit each task in `data`. Those that `pooled` has fitted get no fits of their own."""
    tasks = {
        name: fit_task(
            task, data.network, answers, replace(options, models=()) if pooled and name in pooled.tasks else options
        )
        for name, task in TASKS.items()
        if (answers := data.tables.get(name)) is not None
    }
    return GroupFit(data, options, tasks, pooled)
