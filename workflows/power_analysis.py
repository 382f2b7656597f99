"""The power of a study's own design."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from ..analysis.common.text_format import format_list
from ..analysis.data.conditions import CONDITION, INSTRUCTED, ITEM, get_factor_column, split_level_name
from ..analysis.models import DEFAULT_RESPONSE_MODEL, DistributionModel, Sampler, find_model, find_response_model
from ..analysis.models.bound_model import get_base_name
from ..analysis.power_analysis import Design, Power, Trial, TrialSet
from ..analysis.power_analysis import power as simulate_power
from ..analysis.power_analysis.runner import select_compared_models, select_tasks
from ..analysis.tasks.registry import SIMULATED_TASKS, list_fitted_parameters
from ..experiment import InputError, Network, Study, load_study
from ..experiment.content.numbers import format_instructed
from ..experiment.content.stimulus_context import Cell, StimulusContext
from ..experiment.policies.analysis_plan import AnalysisPlan

PLANNED_OPTIONS = ("alpha", "response_model")


def power(folder: str | os.PathLike[str], n: int | Sequence[int] = 60, **options: Any) -> Power:
    """Simulate a study's own design many times, and test each simulated study as the report would.

    Parameters
    ----------
    folder : path
        The study directory.
    n : int or sequence of int, default 60
        Participants on each network: the sizes to try, or the largest of them.
    **options
        Those of `pennylab.analysis.power`. The study's analysis plan gives the default `models`,
        `alpha`, `response_model`, `fix` and `vary`.

    Returns
    -------
    Power

    Raises
    ------
    InputError
        If the study is invalid or has no step that can be simulated, or an option is invalid.
    """
    study = load_study(folder)
    plan, options = study.settings.analysis, {name: value for name, value in options.items() if value is not None}
    options = {name: value for name in PLANNED_OPTIONS if (value := getattr(plan, name))} | options
    factors = {*study.declared_factors, *plan.by, *options.get("vary", plan.vary).values()}
    factors |= {parts[1] for parts in map(split_level_name, options.get("parameters", ())) if parts}
    if not (designs := [design for design in _build_designs(study, factors) if design.tasks]):
        labels = format_list((task.label for task in SIMULATED_TASKS.values()), "or")
        raise InputError(f"A power analysis needs {labels}, and this study has none.")
    return simulate_power(designs, n, **_add_planned_models(options, plan, designs))


def _add_planned_models(options: dict[str, Any], plan: AnalysisPlan, designs: Sequence[Design]) -> dict[str, Any]:
    """Add the plan's `models`, `vary` and `fix`, as far as they concern the tasks that the true model answers."""
    true_model, designs = select_tasks(find_model(options.get("model", Sampler)), designs)
    task_names = {name for design in designs for name in design.tasks}
    # A planned model that is too slow for thousands of fits is skipped.
    models = options.get("models") or [
        model
        for model in map(find_model, plan.models)
        if SIMULATED_TASKS[designs[0].tasks[0]].supports_model(model) and not isinstance(model, DistributionModel)
    ]
    response_model = find_response_model(options.get("response_model", DEFAULT_RESPONSE_MODEL.name))
    names = list_fitted_parameters(select_compared_models(true_model, models)[1], task_names, response_model)
    vary = options.get("vary", {name: factor for name, factor in plan.vary.items() if get_base_name(name) in names})
    fix = {name: value for name, value in plan.fix.items() if get_base_name(name) in names and name not in vary}
    return options | {"models": models, "vary": vary, "fix": fix | dict(options.get("fix", {}))}


def _build_designs(study: Study, factors: Collection[str]) -> list[Design]:
    """One design for each network, with a trial set for each cell whose participants it has."""
    forms = [_list_trial_sets(study, cell, factors) for cell in study.cells]
    shared_networks = {network for form in forms if len(form) > 1 for network in form}

    @cache
    def list_members(cohort: frozenset[Network]) -> list[int]:
        members = [index for index, form in enumerate(forms) if cohort & form.keys()]
        return [members[index] for index in _order_cells([study.cells[index] for index in members])]

    designs, no_trials = [], TrialSet.from_mapping({})
    for network in dict.fromkeys(study.networks.values()):
        members = list_members(frozenset(shared_networks if network in shared_networks else {network}))
        trial_sets = tuple(forms[index].get(network, no_trials) for index in members)
        designs.append(Design(network, trial_sets, network in shared_networks))
    return designs


def _list_trial_sets(study: Study, cell: Cell, factors: Collection[str]) -> dict[Network, TrialSet]:
    """Return the trials of a participant in `cell` on each network that they see."""
    trials = defaultdict[Network, dict[str, list[Trial]]](lambda: defaultdict(list))
    for step, context in study.iter_trial_settings(cell):
        if step.table and (task := SIMULATED_TASKS.get(step.table.name)):
            labels = _build_labels(study, context, factors)
            trials[context.network][task.name] += [Trial(each, labels) for each in task.list_stimuli(step, context)]
    return {
        network: TrialSet.from_mapping({name: sorted(by_task[name]) for name in by_task})
        for network, by_task in trials.items()
    } or {study.get_context(cell).network: TrialSet.from_mapping({})}


def _build_labels(study: Study, context: StimulusContext, factors: Collection[str]) -> tuple[tuple[str, str], ...]:
    """Return the columns that a trial in `context` would have in the answers that `fit` reads."""
    plan, levels = study.settings.analysis, context.levels
    labels = {get_factor_column(name): levels.get(name) for name in factors}
    labels |= {ITEM: context.item, INSTRUCTED: format_instructed(context.instructed)}
    labels[CONDITION] = ", ".join(levels.get(name, "") for name in plan.by)
    return tuple(sorted((column, value) for column, value in labels.items() if value))


def _order_cells(cells: Sequence[Cell]) -> list[int]:
    """Return the indices of `cells` in an order whose first few have each factor's levels in proportion."""
    totals, seen = Counter(level for cell in cells for level in cell.items()), Counter[tuple[str, str]]()
    remaining, order = dict(enumerate(cells)), []
    while remaining:
        order.append(
            min(remaining, key=lambda i: sum((seen[level] + 0.5) / totals[level] for level in cells[i].items()))
        )
        seen.update(remaining.pop(order[-1]).items())
    return order
