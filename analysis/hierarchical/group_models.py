"""Decides which hierarchical models a group of participants gets, and who enters them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from ...experiment import InputError, Network, format_suggestion
from ..data import Note, NoteKind
from ..data.conditions import NETWORK
from ..fitting.parameter_space import find_parameter_name
from ..models.bound_model import get_base_name
from ..tasks.base import TaskFit
from ..tasks.observation import find_observation_model
from .population_model import PopulationModel
from .scales import PriorLike, parse_prior
from .units import TaskUnits, build_units

MIN_PARTICIPANTS = 2


def build_models(
    task_fits: Sequence[TaskFit], networks: Sequence[Network], priors: Mapping[str, PriorLike], notes: list[Note]
) -> list[PopulationModel]:
    """Return a model for each point fit in `task_fits`, and a joint one for each model that can share parameters.

    Answers with a column `network` are fitted across `networks`. What is left out is appended to `notes`.
    """
    numbers = {
        find_parameter_name(name, network) or name: parse_prior(name, prior)
        for network in networks
        for name, prior in priors.items()
    }
    models: list[PopulationModel] = []
    for task_fit in task_fits:
        if not (observation_type := find_observation_model(task_fit.task)):
            template = "There is no hierarchical fit of {task}."
            notes.append(Note(NoteKind.MODEL_SKIPPED, template, task=task_fit.task.name))
        elif parts := list(_split_networks(_select_answers(task_fit, notes), networks)):
            for model in (model for model in task_fit.options.models if task_fit.get_fit(model.name)):
                built = PopulationModel(model, [build_units(p, model, observation_type) for p in parts], numbers)
                if built.terms:
                    models.append(built)
                else:
                    template = "{model} has no free parameter, so it has no hierarchical fit."
                    notes.append(Note(NoteKind.MODEL_SKIPPED, template, values={"model": model.name}))
    for model in {each.model_name: each.model for each in models}.values():
        joinable: list[TaskUnits] = [
            each.components[0].units
            for each in models
            if each.model_name == model.name and not each.is_pooled and each.components[0].observation.is_joinable
        ]
        if len(joinable) > 1:
            joint = PopulationModel(model, joinable, numbers)
            has_shared_participants = len(joint.participants) < sum(units.participants.nunique() for units in joinable)
            if has_shared_participants and joint.own_names:
                models.append(joint)
    return models


def validate_prior_names(priors: Mapping[str, PriorLike], models: Sequence[PopulationModel]) -> None:
    """Raise InputError if none of `models` samples a parameter that `priors` names."""
    names = [
        name
        for model in models
        for term in model.terms
        for name in (term.parameter.name, get_base_name(term.parameter.name))
    ]
    networks = {component.units.task_fit.network for model in models for component in model.components}
    for name in priors if models else ():
        if not any(find_parameter_name(name, network) in names for network in networks):
            suggestion = format_suggestion(name, dict.fromkeys(names))
            raise InputError(f"No hierarchical fit samples '{name}', so it takes no prior. {suggestion}")


def _select_answers(task_fit: TaskFit, notes: list[Note]) -> TaskFit | None:
    """Drop the participants whose answers say nothing about the parameters. Return None if too few remain."""
    flags, name = pd.concat([fit.table["flag"] for fit in task_fit.fits]), task_fit.task.name
    # One rating throughout has no noise to estimate. With few answers it can be chance, so those people stay.
    is_flat = flags.str.contains("flat") & ~flags.str.contains("too_few_answers")
    if len(omitted := flags.index[is_flat | flags.str.contains("no_fit")].unique()):
        template = "Left out of the hierarchical fit of {task}: {count} flagged flat or no_fit."
        notes.append(Note(NoteKind.INFO, template, len(omitted), "participant", name))
    answers = task_fit.answers[~task_fit.answers["participant"].isin(omitted)]
    if answers["participant"].nunique() >= MIN_PARTICIPANTS:
        return replace(task_fit, answers=answers)
    template = "A hierarchical fit of {task} needs at least {count}."
    notes.append(Note(NoteKind.MODEL_SKIPPED, template, MIN_PARTICIPANTS, "participant", name))
    return None


def _split_networks(task_fit: TaskFit | None, networks: Sequence[Network]) -> Iterator[TaskFit]:
    if task_fit is None:
        return
    if NETWORK not in task_fit.answers:
        yield task_fit
        return
    for network in networks:
        if len(answers := task_fit.answers[task_fit.answers[NETWORK] == str(network)]):
            options = replace(task_fit.options, constraints=task_fit.options.constraints.select_applicable(network))
            yield replace(task_fit, network=network, answers=answers, options=options)
