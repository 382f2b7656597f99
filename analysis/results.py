"""Fits every task in the data, and gives the results as tables, figures and files."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from html import escape

from ..experiment import InputError, format_suggestion
from .common.output_files import TABLES, OutputLayout, write_csv
from .common.text_format import format_count, format_list
from .data import ColumnMapping, NetworkSpec, Source, load_data, read_analysis_plan
from .data.variable_labels import find_participant_table
from .fitting.batches import Advance
from .fitting.executor import BatchExecutor
from .fitting.model_fit import FitOptions, require_integer
from .fitting.parameter_space import Constraints
from .hierarchical.results import HIERARCHICAL_FILES
from .inference.group_fit import fit_datasets
from .inference.hierarchical_fits import build_hierarchical_options, fit_groups_hierarchically
from .inference.settings import add_planned_values, resolve_settings
from .inference.study_analysis import StudyAnalysis
from .models import ModelLike, find_models, find_response_model
from .report.builder import FIGURE_NAMES, REPORT_FILES, write_report
from .report.study_text import describe_plan_status
from .result_tables import OUTPUT_TABLES, REPORT_TABLES, ResultTables
from .tasks.registry import (
    FIRST_FIT_COLUMNS,
    READERS,
    TASKS,
    list_fitted_parameters,
    select_models,
    select_planned_models,
    validate_parameter_names,
)

MAX_REPLICATES = 10_000
# `vary` may name these in a hierarchical fit, although the point fits lack them.
HIERARCHICAL_PARAMETERS = ("rating_noise", "midpoint_rate", "response_slope", "dispersion")


class Results(ResultTables):
    """The result of `fit`. Every table but `fits` is computed on first access. See docs/report.md."""

    def describe(self) -> list[str]:
        """Return sentences on how many participants were fitted, what was left out, and who was flagged."""
        fits = [fit for group in self._fitted_groups for task_fit in group.tasks.values() for fit in task_fit.fits]
        fitted = {participant for fit in fits for participant in fit.table.index}
        noun = "simulated participant" if self.simulated else "participant"
        if fitted:
            headline = f"Fitted {format_count(len(fitted), noun)}."
        else:
            headline = f"Read {format_count(self.study.participant_count, noun)}, but there is nothing to fit."
        return [headline, *self.notes, *map(str, self.study.count_flags()), *describe_plan_status(self.study)]

    @property
    def mean_parameters_caption(self) -> str:
        return (
            "Mean parameters (median chain length):" if "chain_length" in self.mean_parameters else "Mean parameters:"
        )

    def write(self, out: str | os.PathLike[str], *, report: bool = True, draws: bool = False) -> None:
        """Write fits.csv and phi.csv, in place of an earlier run's files.

        Parameters
        ----------
        out : path
            The output directory, which is created if necessary.
        report : bool, default True
            Also write report.html, figures/ and tables/.
        draws : bool, default False
            Also write the draws of the hierarchical fits, as draws.nc.

        Raises
        ------
        InputError
            If `out` has a file of the same name that is not from an earlier run.
        """
        output_directory = FIT_LAYOUT.prepare_directory(out)
        write_csv(self.fits, output_directory / FIT_LAYOUT.main_table)
        for name in OUTPUT_TABLES:
            write_csv(self._build_output_table(name), output_directory / f"{name}.csv")
        if self.hierarchical:
            self.hierarchical.write(output_directory, report=report, draws=draws)
        if report:
            write_report(self.study, lambda: self.first_screen, output_directory)
            for name in REPORT_TABLES:
                if len(table := getattr(self, name)):
                    write_csv(table, output_directory / TABLES / f"{name}.csv", digits=8)

    def __repr__(self) -> str:
        count = self.study.participant_count
        participants = format_count(count, "simulated participant" if self.simulated else "participant")
        tasks = format_list(dict.fromkeys(name for group in self.groups for name in group.tasks))
        return f"<Results: {participants}; {tasks}; {format_list(m.name for m in self.groups[0].options.models)}>"

    def _repr_html_(self) -> str:
        """Show only what is already fitted, so that displaying the results never starts the bootstrap."""
        blocks = [f"<p>{escape(sentence)}</p>" for sentence in self.describe()]
        if len(self.mean_parameters):
            blocks.append(f"<p>{self.mean_parameters_caption}</p>")
            blocks.append(self.mean_parameters.to_html(index=False, na_rep="", float_format="{:.3f}".format))
        attributes = ", ".join(
            f"<code>.{name}</code>" for name in ("answers", "figures", "fits", "phi", *REPORT_TABLES)
        )
        return "\n".join([*blocks, f"<p>See also {attributes}.</p>"])


FIT_LAYOUT = OutputLayout(
    "fits.csv",
    ",".join(FIRST_FIT_COLUMNS[:4]),
    [
        *(f"{name}.csv" for name in OUTPUT_TABLES),
        *(f"{TABLES}/{name}.csv" for name in REPORT_TABLES),
        *REPORT_FILES,
        *HIERARCHICAL_FILES,
    ],
    FIGURE_NAMES,
)


def fit(
    source: Source,
    network: NetworkSpec | None = None,
    *,
    models: ModelLike | Sequence[ModelLike] | None = None,
    average: bool = False,
    fix: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    free: Sequence[str] = (),
    columns: ColumnMapping | None = None,
    rating_scale: tuple[float, float] | None = None,
    shares_of: int | None = None,
    encoding: str | None = None,
    simulated: bool = False,
    response_model: str | None = None,
    instructed: bool = False,
    by: str | Sequence[str] | None = None,
    vary: Mapping[str, str] | None = None,
    hierarchical: bool | None = None,
    prior: Mapping[str, str] | None = None,
    max_iterations: int | None = None,
    alpha: float | None = None,
    smallest_effect: float | None = None,
    with_excluded: bool = False,
    pool_designs: bool = False,
    seed: int = 0,
    twins: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, int], Advance] = FitOptions.progress,
) -> Results:
    """Fit each model to each participant's answers in each task. See docs/fitting.md.

    Parameters
    ----------
    source : DataFrame, path, or a list or dict of them
        The answers: a data file, an export, or tables.
    network : str, Network or mapping, optional
        Such as "YA->X, YB->X", or a network for each label of the column `network`. Needed if the data name none.
    models : model or sequence of models, optional
        Each is a name, a .py file or a Model. By default, the analysis plan's, or else normative and sampler.
    average : bool, default False
        Fit each participant's mean rating for each type of query.
    fix : mapping, optional
        Parameters to hold at a value, in addition to those of the plan.
    bounds : mapping, optional
        Each parameter's (low, high).
    free : sequence of str, optional
        Parameters to fit that are fixed or shared by default, such as "strength[A->E]".
    columns : mapping, optional
        From pennylab's column names to the source's headings.
    rating_scale : (float, float), optional
        The ends of the scale, if they are not 0 and 100.
    shares_of : int, optional
        Read pennies as shares of a sheet of this many.
    encoding : str, optional
        The encoding of text files.
    simulated : bool, default False
        Mark the data as simulated.
    response_model : {"scale", "none", "log-odds"}, optional
        How a belief becomes a rating. By default, the plan's, or else "scale".
    instructed : bool, default False
        Hold parameters at the numbers that participants were told.
    by : str or sequence of str, optional
        The factors that define conditions, such as "pace,network". By default, the plan's.
    vary : mapping, optional
        For each parameter, the factor for whose levels it is fitted separately. By default, the plan's.
    hierarchical : bool, optional
        Also fit the models hierarchically. By default, as in the plan.
    prior : mapping, optional
        Priors of the hierarchical fit, by name. See docs/hierarchical.md.
    max_iterations : int, optional
        The iterations at which a hierarchical fit stops without having converged. By default, 400,000.
    alpha : float, optional
        The significance level. By default, the plan's, or else 0.05.
    smallest_effect : float, optional
        The smallest Markov violation of interest, in points out of 100. By default, the plan's.
    with_excluded : bool, default False
        Include excluded participants.
    pool_designs : bool, default False
        Analyse different designs together.
    seed : int, default 0
        Seeds the bootstrap, the held-out folds and the recovery simulation. The fits do not depend on it.
    twins : int, optional
        Null replicates per participant in the bootstrap. By default, it depends on the sample size.
    workers : int, optional
        The number of threads. By default, one for each core.
    scheduler : str, optional
        The address of a Dask scheduler.
    progress : callable, optional
        Takes a label and a total, and returns a function that takes the number just completed.

    Returns
    -------
    Results

    Raises
    ------
    InputError
        If the data cannot be read or hold no answers, or an argument is invalid.
    """
    require_integer("The seed", seed, 0)
    if twins is not None:
        require_integer("The number of twins", twins, 1, MAX_REPLICATES)
    plan = read_analysis_plan(source)
    if plan.primary_task and plan.primary_task not in TASKS:
        raise InputError(
            f"The plan's primary_task '{plan.primary_task}' is unknown. {format_suggestion(plan.primary_task, TASKS)}"
        )
    requested = [] if models is None else find_models(models)
    validate_parameter_names(requested)
    settings = resolve_settings(
        plan,
        alpha=alpha,
        smallest_effect=smallest_effect,
        response_model=response_model,
        by=by,
        vary=vary,
        hierarchical=hierarchical,
        instructed=instructed,
        prior=prior,
        with_excluded=with_excluded,
        pool_designs=pool_designs,
    )
    hierarchical_options = build_hierarchical_options(settings, max_iterations)
    constraints = Constraints(fix or {}, bounds or {}, [free] if isinstance(free, str) else free)
    loaded = load_data(
        source,
        READERS,
        network,
        columns=columns,
        rating_scale=rating_scale,
        shares_of=shares_of,
        encoding=encoding,
        simulated=simulated,
        by=",".join(settings.by) or None,
        factors=settings.vary.values(),
        with_excluded=with_excluded,
        pool_designs=pool_designs,
    )
    task_names = {name for data in loaded.datasets for name in data.tables}
    selected = select_models(requested, task_names) if requested else select_planned_models(plan.models, task_names)
    parameter_names = list_fitted_parameters(selected, task_names, find_response_model(settings.response_model))
    constraints = add_planned_values(constraints, plan, settings, parameter_names)
    settings = replace(settings, by=tuple(loaded.by), is_by_default=not settings.by, fix=constraints.fix)
    options = FitOptions(
        selected,
        constraints,
        average,
        BatchExecutor(workers, scheduler),
        progress,
        seed,
        twins,
        response_model=find_response_model(settings.response_model),
        is_response_model_chosen=bool(response_model or plan.response_model),
        alpha=settings.alpha,
        vary=settings.vary,
        instructed=settings.instructed,
    )
    groups = fit_datasets(loaded.datasets, options, HIERARCHICAL_PARAMETERS if settings.hierarchical else ())
    posteriors = fit_groups_hierarchically(groups, hierarchical_options)
    return Results(StudyAnalysis(groups, plan, loaded.notes, settings, posteriors, find_participant_table(source)))
