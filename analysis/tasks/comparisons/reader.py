"""Reads choices between two situations."""

from functools import partial

import pandas as pd

from ....experiment import InputError, Network
from ....experiment.steps.forced_choice.pairs import EQUAL, FIRST, SECOND, format_pair, parse_pair
from ...data.cell_parsers import is_missing, parse_binary, parse_label
from ...data.header_parser import parse_query
from ...data.notes import Note, NoteKind
from ...data.raw_table import RawTable, normalize_name
from ...data.rows import parse_participants, select_long_rows
from ...data.task_reader import ReadContext, TaskReader

_CHOICES = {FIRST: FIRST, SECOND: SECOND, EQUAL: EQUAL, "equally likely": EQUAL, "same": EQUAL}


class ComparisonsReader(TaskReader):
    """Returns the columns `participant`, `pair`, `choice` and `equal_offered`."""

    name = "comparisons"
    columns = ("first_query", "second_query", "choice", "equal_offered")
    item_column = "pair"
    value_column = "choice"
    layout_description = "'first_query', 'second_query' and 'choice'"

    def has_long_layout(self, table: RawTable, network: Network) -> bool:
        return table.has_columns("first_query") or table.has_columns("second_query")

    def read_answers(self, table: RawTable, context: ReadContext) -> pd.DataFrame:
        first_column, second_column, choice_column = map(table.require_column, self.columns[:3])
        table = select_long_rows(table, first_column, choice_column, context.notes)
        choices = table.parse_text(choice_column, _parse_choice)
        if (column := table.find_column("equal_offered")) is None:
            is_offered = pd.Series(bool((choices == EQUAL).any()), choices.index)
            template = "With no column 'equal_offered', the fits assume that 'equally likely' was {offered} offered."
            values = {"offered": "always" if is_offered.any() else "never"}
            context.notes.append(Note(NoteKind.INFO, template, task=self.name, values=values))
        else:
            is_offered = table.parse_values(column, parse_binary).astype(bool)
        if len(invalid := choices.index[(choices == EQUAL) & ~is_offered]):
            raise table.build_cell_error(invalid[0], choice_column, "the choice is equal, but equal_offered is false.")
        pairs = _parse_pairs(table, first_column, second_column, context.network)
        return pd.DataFrame(
            {"participant": parse_participants(table), "pair": pairs, "choice": choices, "equal_offered": is_offered}
        )


def _parse_choice(text: str) -> str | None:
    if is_missing(text):
        return None
    if (choice := _CHOICES.get(normalize_name(text).rstrip("."))) is None:
        raise InputError(f"a choice must be first, second or equal, got '{text}'. Recode it by query, not by side.")
    return choice


def _parse_pairs(table: RawTable, first_column: int, second_column: int, network: Network) -> pd.Series:
    parse_cell = partial(_parse_query, table, network)
    texts = table.parse_text(first_column, parse_cell) + " vs " + table.parse_text(second_column, parse_cell)
    pairs = {}
    for row, text in texts.drop_duplicates().items():
        try:
            pairs[text] = format_pair(parse_pair(text, network))
        except InputError as error:
            raise table.build_cell_error(row, second_column, str(error)) from None
    return texts.map(pairs)


def _parse_query(table: RawTable, network: Network, text: str) -> str:
    return parse_query(table.translate_code(parse_label(text)), network)


READER = ComparisonsReader()
