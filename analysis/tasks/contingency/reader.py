"""Reads ratings of 2 x 2 tables."""

import re
from collections.abc import Collection
from functools import partial
from typing import get_args

import pandas as pd

from ....experiment import InputError, Network
from ....experiment.steps.contingency import DIRECTIONS, GENERATIVE, PREVENTIVE, Question
from ....experiment.steps.contingency.counts import Counts
from ...data.cell_parsers import GROUPED_NUMBER, Cell, parse_number
from ...data.rating_scale import parse_ratings, validate_ratings
from ...data.raw_table import RawTable
from ...data.rows import parse_participants, select_long_rows
from ...data.task_reader import ReadContext, TaskReader


class ContingencyReader(TaskReader):
    """Returns the columns `participant`, `table`, `direction`, `question` (or "") and `rating`."""

    name = "contingency"
    columns = (*Counts._fields, "direction", "question", "rating")
    item_column = "table"
    value_column = "rating"
    layout_description = "'effect_with_cause', 'cause_count', 'effect_without_cause', 'no_cause_count' and 'rating'"

    def has_long_layout(self, table: RawTable, network: Network) -> bool:
        return any(map(table.has_columns, Counts._fields))

    def read_answers(self, table: RawTable, context: ReadContext) -> pd.DataFrame:
        count_columns, rating_column = list(map(table.require_column, Counts._fields)), table.require_column("rating")
        table = select_long_rows(table, count_columns[0], rating_column, context.notes)
        counts = _parse_counts(table, count_columns)
        answers = pd.DataFrame({"participant": parse_participants(table), "table": counts.map(str), "question": ""})
        if (column := table.find_column("direction")) is None:
            answers["direction"] = counts.map(partial(_infer_direction, context.network))
        else:
            answers["direction"] = table.parse_text(column, partial(_parse_keyword, "direction", DIRECTIONS))
        if (column := table.find_column("question")) is not None:
            answers["question"] = table.parse_text(column, partial(_parse_keyword, "question", get_args(Question)))
        answers["rating"] = parse_ratings(table, rating_column, context.rating_scale)
        validate_ratings(table, [rating_column], answers, context.rating_scale)
        return answers


def _parse_counts(table: RawTable, columns: list[int]) -> pd.Series:
    rows = zip(*(table.parse_values(column, _parse_count).tolist() for column in columns), strict=True)
    counts = pd.Series([Counts(*row) for row in rows], table.cells.index, dtype=object)
    for row, each in counts.drop_duplicates().items():
        try:
            each.validate_ranges()
        except InputError as error:
            column = columns[Counts._fields.index(str(error).split()[0])]
            raise table.build_cell_error(row, column, str(error)) from None
    return counts


def _parse_count(cell: Cell) -> int:
    if isinstance(cell, str) and re.fullmatch(GROUPED_NUMBER, cell):
        raise InputError(f"'{cell}' could have a decimal or a thousands mark. Write a count with digits only.")
    if not (count := parse_number(cell)).is_integer():
        raise InputError(f"a count must be an integer, got '{cell}'.")
    return int(count)


def _parse_keyword(name: str, keywords: Collection[str], text: str) -> str:
    if text.lower() not in keywords:
        raise InputError(f"{name} must be {' or '.join(keywords)}, got '{text}'.")
    return text.lower()


def _infer_direction(network: Network, counts: Counts) -> str:
    """Follow the sign of delta P and, where that is 0, the network."""
    difference = counts.effect_with_cause * counts.no_cause_count - counts.effect_without_cause * counts.cause_count
    is_preventive = difference < 0 if difference else all(link.inhibits for link in network.links)
    return PREVENTIVE if is_preventive else GENERATIVE


READER = ContingencyReader()
