"""Turns participants' schedules and answers into the rows of the tidy tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from ..content.numbers import format_instructed
from ..content.stimulus_context import StimulusContext
from ..policies.quality_metrics import decode_signs
from ..steps import KINDS
from ..steps.base import Record
from ..table_schema import (
    EACH_VARIABLE,
    PARTICIPANT_COLUMNS,
    PARTICIPANTS,
    TRIAL_COLUMNS,
    TRIALS,
    VARIABLE_PREFIX,
    VERSIONS,
    Row,
    TableSchema,
    is_usable,
)
from .design_columns import (
    INSTRUCTED,
    build_trial_columns,
    describe_participant_columns,
    describe_trial_columns,
    describe_version_columns,
)
from .experienced_numbers import EXPERIENCED
from .study import Study, TrialSchedule


@dataclass(frozen=True)
class StoredResponse:
    """One stored answer."""

    position: int
    record: Record
    timing: Mapping[str, object]
    stored_at: str
    signs: str | None


def build_table_schemas(studies: Iterable[Study]) -> dict[str, TableSchema]:
    """Return the schemas of the tables that `studies` produce, with per-variable columns expanded."""
    studies = list(studies)
    variables = dict.fromkeys(name for s in studies for network in s.networks.values() for name in network.variables)

    def add_columns(table: TableSchema, describe_columns: Callable[[Study], Mapping[str, str]]) -> TableSchema:
        added = {name: meaning for study in studies for name, meaning in describe_columns(study).items()}
        return replace(table, columns={**table.columns, **added})

    tables = [
        add_columns(PARTICIPANTS, describe_participant_columns),
        *(add_columns(table, describe_trial_columns) for table in (TRIALS, *_build_task_schemas(studies))),
        add_columns(VERSIONS, describe_version_columns),
    ]
    return {
        table.name: TableSchema(
            table.name,
            table.row,
            {
                get_variable_column(name)
                if column == EACH_VARIABLE
                else column.replace(EACH_VARIABLE, name): description
                for column, description in table.columns.items()
                for name in (variables if EACH_VARIABLE in column else [""])
            },
        )
        for table in tables
    }


def _build_task_schemas(studies: Iterable[Study]) -> list[TableSchema]:
    """Return the tables of the steps of `studies`, each with the optional columns that any level or version uses."""
    tables: dict[str, TableSchema] = {}
    for step in (step for study in studies for step in study.step_variants):
        if step.table:
            table = tables.get(step.table.name, step.table)
            tables[table.name] = replace(table, columns={**table.columns, **step.get_optional_columns()})
    return [build_task_schema(table) for table in tables.values()]


def list_fixed_columns(study: Study) -> set[str]:
    """Return the lower-case names of the columns that `study` has apart from those of its factors and items."""
    variables = {name for network in study.networks.values() for name in network.variables}
    tables = [PARTICIPANTS, TRIALS, *_build_task_schemas([study])]
    return {*get_reserved_columns()} | {
        column.replace(EACH_VARIABLE, name).lower()
        for table in tables
        for column in table.columns
        for name in variables
    }


def build_task_schema(table: TableSchema) -> TableSchema:
    return TableSchema(
        table.name, table.row, {"participant": "", **table.columns, **TRIAL_COLUMNS, **PARTICIPANT_COLUMNS}
    )


@cache
def get_reserved_columns() -> frozenset[str]:
    """The fixed column names, in lower case, that a variable's column would overwrite or be mistaken for."""
    tasks = [step.table for step in KINDS.values() if step.table]
    # The analysis recognises a table of ratings by its columns, and looks up participants' columns in every table.
    tables = [PARTICIPANTS, *(build_task_schema(t) for t in tasks if EACH_VARIABLE in t.columns or t.name == "ratings")]
    return frozenset(column.lower() for table in tables for column in table.columns if EACH_VARIABLE not in column)


def get_variable_column(variable: str) -> str:
    """The name of the column for `variable`. Only a stored study can have a variable with a reserved name."""
    return VARIABLE_PREFIX + variable if variable.lower() in get_reserved_columns() else variable


def build_participant_rows(
    study: Study, schedule: TrialSchedule, metadata: Row, answers: Sequence[StoredResponse]
) -> Iterator[tuple[str, Row]]:
    """Yield `(table name, row)` for one participant. `metadata` has the columns that do not derive from `schedule`."""
    cell = schedule["cell"]
    participant_columns: Row = {key: metadata.get(key) for key in ("participant", "simulated")}
    participant_columns |= {
        "usable": is_usable(metadata.get("status"), metadata.get("exclusion")),
    }
    participant_columns |= {"version": study.version, "design": study.design}
    materials = _describe_materials(study, schedule)
    yield PARTICIPANTS.name, {**metadata, **cell, **participant_columns, **materials, "network_name": cell["network"]}
    columns_by_context: dict[StimulusContext, Row] = {}
    for trial_number, answer in enumerate(answers, 1):
        trial = schedule["trials"][answer.position]
        step, context = study.get_trial_step(schedule, trial), study.get_trial_context(schedule, trial)
        if context not in columns_by_context:
            network = str(context.network) if study.contexts.has_network(context) else None
            columns_by_context[context] = (
                participant_columns | build_trial_columns(study, context) | {"network": network}
            )
        common_columns = {**columns_by_context[context], "step": step.name, "trial": trial_number, **answer.timing}
        if EXPERIENCED in trial:
            common_columns[INSTRUCTED] = format_instructed(trial[EXPERIENCED])
        yield (
            TRIALS.name,
            {**common_columns, "kind": step.kind, "stored_at": answer.stored_at, **decode_signs(answer.signs)},
        )
        if step.table:
            rows = step.build_rows(context, trial, answer.record)
            if EACH_VARIABLE in step.table.columns:
                columns = {name: get_variable_column(name) for name in context.network.variables}
                rows = [{columns.get(key, key): value for key, value in row.items()} for row in rows]
            yield from ((step.table.name, {**common_columns, **row}) for row in rows)


def _describe_materials(study: Study, schedule: TrialSchedule) -> Row:
    """Return the network and each role's variable and sense, with None for those that differ between rounds."""
    contexts = {study.get_context(schedule["cell"], schedule["cast"])}
    if study.rounds.blocks:
        trials = (trial for trial in schedule["trials"] if study.get_trial_step(schedule, trial).uses_materials)
        contexts = {study.get_trial_context(schedule, trial) for trial in trials}
    values_by_column = defaultdict[str, set[str | None]](set, network=set())
    for context in contexts:
        values_by_column["network"].add(str(context.network))
        for role in context.network.variables:
            variable = context.get_variable(role)
            values_by_column[f"{role}_variable"].add(variable.name)
            values_by_column[f"{role}_sense"].add(None if variable.present else context.get_sense(role))
    return {column: values.pop() if len(values) == 1 else None for column, values in values_by_column.items()}
