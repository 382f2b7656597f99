"""Splits a task's answers into units: the trials of one participant that share all parameter values."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data import index_participants
from ..data.conditions import INSTRUCTED, get_factor_column, parse_instructed
from ..fitting.parameter_space import find_parameter_name
from ..models import Model
from ..models.bound_model import get_base_name, normalize_parameter_name
from ..tasks.base import TaskFit
from ..tasks.observation import ObservationModel


@dataclass(frozen=True, eq=False)
class TaskUnits:
    """One task's units under one model."""

    task_fit: TaskFit  # its answers have the unit's index as `participant`, and it has no point fits
    observation: ObservationModel
    participants: pd.Index  # of each unit
    levels: dict[str, pd.Series]  # by varied parameter: each unit's level
    constants: pd.DataFrame  # a row for each unit and a column for each instructed parameter, NaN where it is free


def build_units(task_fit: TaskFit, model: Model, observation_type: type[ObservationModel]) -> TaskUnits:
    answers, network, options = task_fit.answers, task_fit.network, task_fit.options
    vary = {
        found: column
        for name, factor in options.vary.items()
        if (column := get_factor_column(factor)) in answers and (found := find_parameter_name(name, network))
    }
    columns = list(dict.fromkeys(vary.values()))
    if options.instructed and INSTRUCTED in answers:
        columns.append(INSTRUCTED)
    participants, participant_index = index_participants(answers)
    keys = answers[columns].astype("string").fillna("").assign(participant=participant_index)
    unit_index = keys.groupby(["participant", *columns]).ngroup().to_numpy()
    units = keys.iloc[np.unique(unit_index, return_index=True)[1]].reset_index(drop=True)
    texts = units[INSTRUCTED] if INSTRUCTED in units else [""] * len(units)
    constants = pd.DataFrame([dict(parse_instructed(text)) for text in texts], index=units.index)
    constants = constants.rename(columns=lambda name: normalize_parameter_name(name, network))

    constraints = task_fit.options.constraints
    indexed_names = [name for name in (*vary, *constants.columns) if name != get_base_name(name)]
    unit_options = replace(task_fit.options, constraints=replace(constraints, free=[*constraints.free, *indexed_names]))
    # Sorted, so that no result depends on the order of the rows.
    unit_answers = answers.assign(participant=unit_index)
    order = ["participant", *unit_answers.columns.intersection(list(task_fit.task.reader.columns))]
    unit_answers = unit_answers.sort_values(order, ignore_index=True)
    unit_fit = replace(task_fit, answers=unit_answers, options=unit_options, fits=[])
    observation = observation_type(unit_fit, model)
    levels = {
        p.name: units[factor]
        for p in observation.parameters
        if (factor := vary.get(p.name) or vary.get(get_base_name(p.name)))
    }
    return TaskUnits(unit_fit, observation, participants[units["participant"].to_numpy()], levels, constants)
