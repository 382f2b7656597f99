"""Reads the pennies that participants distributed over a network's states."""

import math
import re
from functools import partial
from numbers import Integral

import numpy as np
import pandas as pd

from ....experiment import InputError, Network
from ....experiment.table_schema import VARIABLE_PREFIX
from ...data.cell_parsers import GROUPED_NUMBER, Cell, parse_binary, split_percent_sign
from ...data.header_parser import match_state_digits, parse_header, parse_state
from ...data.notes import Note, NoteKind
from ...data.raw_table import RawTable
from ...data.rows import parse_participants, select_long_rows, select_wide_rows
from ...data.task_reader import ReadContext, TaskReader

MAX_PENNIES = 1_000_000
SHARE_ROUNDING_ERROR = 0.005  # of a share that is written with two decimals


class PenniesReader(TaskReader):
    """Returns the columns `participant`, `state` (its index) and `pennies`."""

    name = "pennies"
    columns = ("pennies", "state", "sheet")
    item_column = "state"
    value_column = "pennies"
    layout_description = "'pennies', or columns named like YA=1,YB=0,X=1"

    def has_long_layout(self, table: RawTable, network: Network) -> bool:
        # Beside ratings, a column `pennies` with no states is a bonus payment.
        return table.has_columns("pennies") and (
            not table.has_columns("query") or table.has_columns("state") or table.has_columns(*network.variables)
        )

    def has_wide_layout(self, table: RawTable, network: Network) -> bool:
        return bool(parse_header(table, network).states)

    def read_answers(self, table: RawTable, context: ReadContext) -> pd.DataFrame:
        shares_of = context.shares_of
        if shares_of is not None and not (isinstance(shares_of, Integral) and 1 <= shares_of <= MAX_PENNIES):
            raise InputError(f"shares_of must be an integer from 1 to {MAX_PENNIES}, got {shares_of}.")
        states = {} if table.has_columns("pennies") else parse_header(table, context.network).states
        if states:
            table = select_wide_rows(table, states, context)
            sheet_columns = ("sheet", "trial", "trial_index", "round_number")
            if absent_count := len(context.network.states) - len(set(states.values())):
                template = "There is no column for {states} of the states, so nobody has pennies there."
                context.notes.append(Note(NoteKind.INFO, template, values={"states": absent_count}))
            _report_digit_order([table.get_canonical_heading(column) for column in states], context)
        else:
            table, row_states = _select_long_rows(table, context)
            states = {table.require_column("pennies"): row_states}
            # Other programs may number each state's row as a trial.
            sheet_columns = ("sheet", "trial") if table.is_export else ("sheet",)
        sheet_key = {"participant": parse_participants(table)}
        for name in sheet_columns:
            if (column := table.find_column(name)) is not None:
                sheet_key[name] = table.parse_text(column)
        parser = _parse_count if shares_of is None else partial(_parse_share, shares_of)
        answers = pd.concat(
            pd.DataFrame({**sheet_key, "state": state, "column": column, "pennies": table.parse_values(column, parser)})
            for column, state in states.items()
        )
        _validate_sheets(table, answers, list(sheet_key), context)
        # In a wide table, each row is a sheet.
        keys = [answers.index] if len(states) > 1 else list(sheet_key)
        sheets = answers.groupby(keys, sort=False).ngroup().to_numpy()
        return answers[["participant", "state", "pennies"]].fillna({"pennies": 0}).assign(sheet=sheets)

    def drop_missing(self, answers: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
        is_empty = answers.groupby("participant")["pennies"].transform("sum") == 0
        if count := answers.loc[is_empty, "participant"].nunique():
            template = "Left out of {task}: {count} with no pennies."
            notes.append(Note(NoteKind.ANSWERS_MISSING, template, count, "sheet", self.name))
        return answers[~is_empty]


def _select_long_rows(table: RawTable, context: ReadContext) -> tuple[RawTable, pd.Series]:
    """Return the rows that hold a count, and each row's state index."""
    network, count_column = context.network, table.require_column("pennies")
    if table.is_present_or_mapped("state") and not any(map(table.has_columns, network.variables)):
        column = table.require_column("state")
        table = select_long_rows(table, column, count_column, context.notes)
        _report_digit_order([table.translate_code(str(cell)) for cell in table.cells[column].unique()], context)
        return table, table.parse_text(column, lambda text: parse_state(table.translate_code(text), network))
    # An export adds the prefix to a variable that has the name of one of its other columns.
    prefixed = {name: table.find_column(VARIABLE_PREFIX + name) for name in network.variables}
    columns = [table.require_column(name) if column is None else column for name, column in prefixed.items()]
    table = select_long_rows(table, columns[0], count_column, context.notes)
    states = pd.Series(0, table.cells.index)
    for column in columns:
        states = 2 * states + table.parse_values(column, parse_binary)
    return table, states


def _report_digit_order(state_names: list[str], context: ReadContext) -> None:
    if in_digits := [name for name in state_names if match_state_digits(name, context.network)]:
        template = "In states such as {example}, the digits were read as {variables}."
        values = {"example": max(in_digits), "variables": ", ".join(context.network.variables)}
        context.notes.append(Note(NoteKind.INFO, template, values=values))


def _parse_count(cell: Cell) -> float:
    if isinstance(cell, str) and re.fullmatch(GROUPED_NUMBER, cell):
        raise InputError(f"{cell} could have a decimal or a thousands mark. Write the count in digits alone.")
    count, is_percentage = split_percent_sign(cell)
    if is_percentage or not (math.isnan(count) or (0 <= count <= MAX_PENNIES and count.is_integer())):
        message = f"{cell} is not a whole number of pennies from 0 to {MAX_PENNIES}."
        if is_percentage or 0 < count < 1:
            message += " If these are shares, state how many pennies a sheet had, as in --shares-of 50."
        raise InputError(message)
    return count


def _parse_share(shares_of: int, cell: Cell) -> float:
    value, is_percentage = split_percent_sign(cell)
    share = value / 100 if is_percentage else value
    if share < 0 or share > 1:
        raise InputError(f"with shares_of, a share must be from 0 to 1, or from 0% to 100%, got {cell}.")
    return round(share * shares_of, 10)


def _validate_sheets(table: RawTable, answers: pd.DataFrame, sheet_key: list[str], context: ReadContext) -> None:
    def reject_first(mask: np.ndarray, template: str) -> None:
        if mask.any():
            index = int(mask.argmax())
            share = totals[index] / (context.shares_of or 1)
            message = template.format(total=totals[index], full=full_total, share=share)
            raise table.build_cell_error(answers.index[index], answers["column"].iloc[index], message)

    totals = answers.groupby(sheet_key)["pennies"].transform("sum").to_numpy(float).round(6)
    full_total = context.shares_of or totals.max(initial=0)
    # A participant's sheets are summed, but one sheet cannot count a state twice.
    reject_first(
        answers.duplicated([*sheet_key, "state"]).to_numpy(),
        "this participant already has a count for this state. Remove any copied rows, check that the network names "
        "every variable or, if they filled several sheets, number those in a column 'sheet'.",
    )
    if context.shares_of:
        tolerance = context.shares_of * min(SHARE_ROUNDING_ERROR * len(context.network.states), 0.1) + 1e-6
        is_incomplete = (totals > 0) & (abs(totals - full_total) > tolerance)
        reject_first(is_incomplete, "the shares of this sheet must sum to 1, got {share:g}.")
        return
    # An empty count is 0 if the other counts make a full sheet. A sheet with no counts is a missing sheet.
    reject_first(
        answers["pennies"].isna().to_numpy() & (totals > 0) & (totals < full_total),
        "the count is missing, and the rest of this sheet has {total:g} pennies, not {full:g}. "
        "Fill it in, with 0 for none.",
    )
    if len(sizes := np.unique(totals[totals > 0])) > 1:
        template = "The sheets hold from {low:g} to {high:g} pennies, and are fitted as they are."
        context.notes.append(Note(NoteKind.INFO, template, values={"low": sizes[0], "high": sizes[-1]}))


READER = PenniesReader()
