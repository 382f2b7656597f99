"""Runs a power analysis, and writes its results."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

from ...experiment import InputError, Network
from ..common.frames import concat_nonempty
from ..common.output_files import OutputLayout, write_csv
from ..common.text_format import format_count
from ..fitting.batches import Advance
from ..fitting.executor import BatchExecutor
from ..fitting.model_fit import FitOptions, require_integer
from ..fitting.parameter_space import Constraints
from ..inference.group_fit import normalize_option_names
from ..inference.model_comparison import NORMATIVE, SAMPLER
from ..inference.settings import AnalysisSettings
from ..models import (
    DEFAULT_RESPONSE_MODEL,
    Account,
    DistributionModel,
    Model,
    ModelLike,
    PrototypeMixture,
    find_model,
    find_models,
)
from ..report.writer import get_latex_path
from ..simulation import PennyRule, create_populations
from ..statistics.hypothesis_tests import SIGNIFICANCE
from ..tasks.registry import SIMULATED_TASKS, validate_parameter_names
from .aggregation import POWER_COLUMNS, PowerTables
from .batch import Batch, Cohort
from .design import Design
from .parameter_contrasts import ContrastBatch, build_contrast_table, resolve_contrasts
from .pilot import Pilot, read_pilot, select_pilot_fits
from .report import FIGURE_NAMES, PAGE, write_power_report
from .scheduling import StudyRun, build_power_table, build_recovery_tables

DEFAULT_SPREAD = 0.5
MAX_STUDY_SIZE, MAX_PARTICIPANTS = 10_000, 5_000_000
RECOVERY_PARTICIPANTS = 1000  # for each model
SLOW_RECOVERY_PARTICIPANTS = 100  # the same, for fits by level, across networks, or of a DistributionModel
NULL_STUDY_RATIO = 1 / 4  # normative studies for each study of the true model
SIZE_STEPS = (1 / 6, 1 / 3, 1 / 2, 2 / 3, 5 / 6, 1)
TABLE_FILES = {name: f"{name}.csv" for name in ("power", "recovery", "confusion")}
POWER_LAYOUT = OutputLayout(
    TABLE_FILES["power"],
    "true_model,task,test,",
    [PAGE, get_latex_path(PAGE), *list(TABLE_FILES.values())[1:]],
    FIGURE_NAMES,
)


class Power(PowerTables):
    """The result of `power`: the tables `power`, `recovery`, `recovered` and `confusion`. See docs/power.md."""

    def __repr__(self) -> str:
        studies = max(self.power["studies"], default=0)
        return f"<Power: {self.populations[0].model.name}, {format_count(len(self.designs), 'design')}, {studies=:d}>"

    def write(self, out: str | os.PathLike[str], *, report: bool = True) -> None:
        """Write power.csv, recovery.csv and confusion.csv, in place of an earlier run's files.

        Parameters
        ----------
        out : path
            The output directory, which is created if necessary.
        report : bool, default True
            Also write power.html and figures/.

        Raises
        ------
        InputError
            If `out` has a file of the same name that is not from an earlier run.
        """
        output_directory = POWER_LAYOUT.prepare_directory(out)
        for name, file in TABLE_FILES.items():
            write_csv(getattr(self, name), output_directory / file, digits=6)
        if report:
            write_power_report(self, output_directory)


def power(
    design: str | Network | Design | Sequence[Design],
    n: int | Sequence[int] = 60,
    *,
    studies: int = 500,
    model: ModelLike = SAMPLER,
    parameters: Mapping[str, float] | None = None,
    spread: float = DEFAULT_SPREAD,
    pennies: PennyRule = "jitter",
    pilot: Pilot | None = None,
    models: ModelLike | Sequence[ModelLike] | None = None,
    response_model: str = DEFAULT_RESPONSE_MODEL.name,
    fix: Mapping[str, float] | None = None,
    vary: Mapping[str, str] | None = None,
    alpha: float = SIGNIFICANCE,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, int], Advance] = FitOptions.progress,
) -> Power:
    """Simulate many studies whose participants follow `model`, and test each as the report would.

    Parameters
    ----------
    design : str, Network, Design or sequence of Design
        A network gets its standard queries and one sheet of 50 pennies.
    n : int or sequence of int, default 60
        Participants on each network: the sizes to try, or the largest of them.
    studies : int, default 500
        The number of studies to simulate.
    model : str, Model or subclass of Model, default "sampler"
        The true model: a name, a .py file or a class.
    parameters : mapping, optional
        The median participant's parameters, and response settings such as `rating_noise`. A name such as
        `chain_length[pace=fast]` gives the value at one level of a factor.
    spread : float, default 0.5
        The standard deviation between participants, in log odds or log chain length.
    pennies : {"jitter", "round", "draw"}, default "jitter"
        How expected counts become a sheet.
    pilot : DataFrame or path, optional
        Fits to draw the participants from: `Results.fits`, a fits.csv, or its directory.
    models : model or sequence of models, optional
        Further models to fit in every study.
    response_model : {"scale", "none", "log-odds"}, default "scale"
        How the participants turn beliefs into answers, and what the fits assume.
    fix : mapping, optional
        Parameters that the fits hold at a value. The simulated participants are not affected.
    vary : mapping, optional
        The factor between whose levels each parameter is tested. By default, those that `parameters` has by level.
    alpha : float, default 0.05
        The significance level of every test.
    seed : int, default 0
    workers : int, optional
        The number of threads. By default, one for each core.
    scheduler : str, optional
        The address of a Dask scheduler.
    progress : callable, optional
        Takes a label and a total, and returns a function that takes the number just completed.

    Returns
    -------
    Power
        Its table `power` is empty if the design allows no test.

    Raises
    ------
    InputError
        If an argument is invalid, or a model cannot answer the design.
    """
    if isinstance(design, str | Network):
        design = Design.of(design)
    designs = [design] if isinstance(design, Design) else list(design)
    sizes, true_model = _list_sizes(n, studies), find_model(model)
    require_integer("The seed", seed, 0)
    settings = AnalysisSettings(alpha)
    true_model, designs = select_tasks(true_model, designs)
    if any(_drop_unanswerable(each, true_model).tasks != each.tasks for each in designs):
        raise InputError(f"{true_model.name} has no distribution over states, so it can only give ratings.")
    tested, compared = select_compared_models(true_model, models)
    populations = create_populations(compared, parameters or {}, pennies, spread, response_model)
    true_population = next(each for each in populations if each.model.name == true_model.name)
    options = FitOptions(
        # A contrast is tested under the first model that has its parameter.
        sorted(compared, key=lambda each: (each.name != true_model.name, each.name != SAMPLER)),
        Constraints(fix or {}),
        response_model=true_population.response_model,
        alpha=settings.alpha,
    )
    options = replace(options, vary=resolve_contrasts(vary, true_population, designs, options))
    options = normalize_option_names(options, {design.network: design.tasks for design in designs})
    pilot_fits = None if pilot is None else read_pilot(pilot, true_model)
    has_slow_fits = bool(options.vary) or any(isinstance(each, DistributionModel) for each in compared)
    runs, recovery_batches = [], []
    for (cohort_index, members), (model_index, population) in product(
        enumerate(_group_designs(designs)), enumerate(populations)
    ):
        name, run_seed = population.model.name, (seed, cohort_index, model_index)
        population.validate_networks([each.network for each in designs])
        if pilot_fits is not None:
            networks = [design.network for design in members]
            fits = select_pilot_fits(pilot_fits, name, networks) or select_pilot_fits(
                pilot_fits, true_model.name, networks
            )
            population = population.with_pilot(fits, parameters or {})
        if name in (true_model.name, NORMATIVE):
            count = studies if name == true_model.name else math.ceil(studies * NULL_STUDY_RATIO)
            batch = Batch(Cohort(members, population), replace(options, models=tested), sizes[-1], run_seed)
            runs.append(StudyRun(batch, count))
        answerable = [_drop_unanswerable(design, population.model) for design in members]
        if answerable := [design for design in answerable if design.tasks]:
            limit = SLOW_RECOVERY_PARTICIPANTS if has_slow_fits or len(members) > 1 else RECOVERY_PARTICIPANTS
            cohort, count = Cohort(answerable, population), min(limit, studies * sizes[-1])
            recovery_batches.append(Batch(cohort, replace(options, models=compared), count, (*run_seed, 0)))

    total = sum(run.study_count for run in runs) * sizes[-1] + sum(
        batch.participant_count for batch in recovery_batches
    )
    executor, advance = BatchExecutor(workers, scheduler), progress("Simulated people", total)
    rates = build_power_table(runs, sizes, settings.alpha, executor, advance)
    tables = build_recovery_tables(recovery_batches, true_model.name, executor, advance)
    cohorts = [run.study.cohort for run in runs if run.study.cohort.population.model.name == true_model.name]
    if options.vary:
        run = ContrastBatch(cohorts, options, sizes, seed, range(studies))
        rates = concat_nonempty([rates, build_contrast_table(run, executor, progress("Tests between levels", studies))])
    return Power(rates.reindex(columns=POWER_COLUMNS), **tables, cohorts=cohorts, seed=seed, alpha=settings.alpha)


def _group_designs(designs: Sequence[Design]) -> list[list[Design]]:
    """Return the designs of each cohort. Those that share their participants come first."""
    shared = [design for design in designs if design.shares_participants]
    separate = [[design] for design in designs if not design.shares_participants]
    return [shared, *separate] if shared else separate


def select_tasks(model: Model, designs: Sequence[Design]) -> tuple[Model, list[Design]]:
    """Return the true model, and the designs with the tasks that accept it. If none does, an account replaces it."""
    tasks = [SIMULATED_TASKS[name] for design in designs for name in design.tasks]
    if not any(task.supports_model(model) for task in tasks):
        if isinstance(model, Account):
            raise InputError(f"{model.name} is an account of a task that this design lacks.")
        model = tasks[0].default_model
    selected = (design.select_tasks([task.name for task in tasks if task.supports_model(model)]) for design in designs)
    return model, [design for design in selected if design.tasks]


def _drop_unanswerable(design: Design, model: Model) -> Design:
    return design.select_tasks([n for n, task in SIMULATED_TASKS.items() if model.has_joint or not task.needs_joint])


def _list_sizes(n: int | Sequence[int], studies: int) -> list[int]:
    given = list(n) if isinstance(n, Iterable) else [n]
    for size in given or [None]:
        require_integer("A study's size", size, 2, MAX_STUDY_SIZE)
    sizes = sorted({max(2, round(given[0] * step)) for step in SIZE_STEPS} if len(given) == 1 else set(map(int, given)))
    require_integer("The number of studies of this size", studies, 1, MAX_PARTICIPANTS // sizes[-1])
    return sizes


def select_compared_models(
    true_model: Model, extra: ModelLike | Sequence[ModelLike] | None
) -> tuple[list[Model], list[Model]]:
    """Return the models fitted in every study, and those of the confusion matrix, which adds the default rivals."""
    requested = find_models(extra) if extra else []
    task = next(task for task in SIMULATED_TASKS.values() if task.supports_model(true_model))
    if foreign := [model.name for model in requested if not task.supports_model(model)]:
        raise InputError(f"{foreign[0]} and {true_model.name} are models of different tasks. Leave one out.")
    if task.accounts:
        accounts = list({model.name: model for model in (true_model, *(requested or task.accounts))}.values())
        return accounts, accounts
    pair = [find_model(NORMATIVE), find_model(SAMPLER) if true_model.name == NORMATIVE else true_model]
    tested = {model.name: model for model in (*pair, *requested)}
    compared = {name: find_model(name) for name in (NORMATIVE, SAMPLER, PrototypeMixture.name)} | tested
    validate_parameter_names(compared.values())
    if isinstance(true_model, DistributionModel) and true_model.name not in (model.name for model in requested):
        tested = {}  # every comparison by AIC involves it, and it is too slow to fit in every study by default
    # The verdict needs no fits, so they are made only where another model is compared by AIC.
    return list(tested.values()) if tested.keys() - {NORMATIVE, SAMPLER} else [], list(compared.values())
