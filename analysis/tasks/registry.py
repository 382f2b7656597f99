"""Every task, found by its package, and the lists that follow from the tasks' declarations."""

from collections.abc import Iterable, Sequence

from ...experiment import InputError
from ...experiment.policies.analysis_plan import DEFAULT_MODELS
from ..common.discovery import import_submodules
from ..fitting.condition_fit import list_parameter_names
from ..fitting.model_fit import CRITERIA, INTERVAL_COLUMNS
from ..models import Account, Model, ResponseModel, find_models
from ..models.registry import ACCOUNTS
from .base import BootstrapTask, SimulatedTask, Task

_tasks: list[Task] = [module.TASK for module in import_submodules(__package__ or "", "task")]
TASKS = {task.name: task for task in sorted(_tasks, key=lambda task: task.order)}
BOOTSTRAP_TASKS = {name: task for name, task in TASKS.items() if isinstance(task, BootstrapTask)}
SIMULATED_TASKS = {name: task for name, task in TASKS.items() if isinstance(task, SimulatedTask)}
ACCOUNTS.update({account.name: account for task in TASKS.values() for account in task.accounts})
READERS = [task.reader for task in TASKS.values()]
PRIMARY_TESTS = {test.name: test for task in TASKS.values() for test in task.primary_tests}
RESPONSE_SETTINGS = {setting.parameter.name: setting for task in TASKS.values() for setting in task.response_settings}

# fits.csv always starts and ends with these. The models' and tasks' other columns lie between them.
GROUP_COLUMNS = ("network", "design", "simulated")
FIRST_FIT_COLUMNS = ("participant", "task", "model", "loss", "aic", "bic")
FIRST_FIT_COLUMNS += ("base_rate", "strength", "background", "chain_length", "scale", "at_bound")
LAST_FIT_COLUMNS = ("n", "k", "objective", "flag", *GROUP_COLUMNS)
RESERVED_COLUMNS = {
    *FIRST_FIT_COLUMNS,
    *LAST_FIT_COLUMNS,
    *INTERVAL_COLUMNS,
    *(f"{prefix}{name}" for task in TASKS.values() for prefix in ("", task.criterion_prefix) for name in CRITERIA),
    *(name for task in TASKS.values() for name in (*task.response_parameters, *task.extra_columns)),
} - {"chain_length"}  # the only one that a model defines


def select_models(requested: Sequence[Model], task_names: Iterable[str]) -> list[Model]:
    """Return the models to fit: those of `requested` that a task accepts, and the defaults of a task that has none.

    Raises InputError if `requested` has an account whose task is not among `task_names`.
    """
    tasks = [task for name, task in TASKS.items() if name in set(task_names)]
    if all(isinstance(model, Account) for model in requested):
        requested = [*find_models(DEFAULT_MODELS), *requested]
    selected = [model for model in requested if any(task.supports_model(model) for task in tasks)]
    for task in (task for task in TASKS.values() if task.accounts):
        named = list(filter(task.supports_model, requested))
        if named and task not in tasks:
            raise InputError(f"{named[0].name} is an account of {task.label}, and these data have none.")
        if task in tasks and not named:
            selected += task.accounts
    return selected


def select_planned_models(names: Sequence[str], task_names: Iterable[str]) -> list[Model]:
    """Return the models to fit under a plan that lists `names`. An account of a task with no answers is skipped."""
    tasks = [TASKS[name] for name in task_names]
    planned = [model for model in find_models(names or DEFAULT_MODELS) if any(t.supports_model(model) for t in tasks)]
    return select_models(planned, [task.name for task in tasks])


def list_fitted_parameters(
    models: Sequence[Model], task_names: Iterable[str], response_model: ResponseModel
) -> set[str]:
    """List the base name of each parameter that any of `models` has in any of these tasks."""
    return {
        name
        for task in map(TASKS.__getitem__, task_names)
        for model in filter(task.supports_model, models)
        for name in list_parameter_names(model, task.response_model or response_model)
    }


def validate_parameter_names(models: Iterable[Model]) -> None:
    """Raise InputError if a model's parameter would share a column of fits.csv with another value."""
    for model in models:
        for parameter in model.parameters:
            if parameter.name in RESERVED_COLUMNS:
                raise InputError(
                    f"{model.name}: fits.csv already has a column '{parameter.name}'. Rename that parameter."
                )
