"""Reads which network participants chose for a sample of cases."""

import numpy as np
import pandas as pd

from ....experiment import Network
from ...data.cell_parsers import is_missing
from ...data.rating_scale import parse_ratings
from ...data.raw_table import RawTable
from ...data.rows import parse_samples, select_long_rows
from ...data.task_reader import ReadContext, TaskReader


class ChoicesReader(TaskReader):
    """Returns the columns `participant`, `sample`, `cases`, `choice`, `rating` (or NaN) and `options` (JSON, or "")."""

    name = "choices"
    columns = ("sample", "cases", "choice", "rating")
    item_column = "sample"
    value_column = "choice"
    layout_description = "'cases' and 'choice'"

    def has_long_layout(self, table: RawTable, network: Network) -> bool:
        return table.has_columns("cases", "choice")

    def read_answers(self, table: RawTable, context: ReadContext) -> pd.DataFrame:
        cases_column, choice_column = table.require_column("cases"), table.require_column("choice")
        table = select_long_rows(table, cases_column, choice_column, context.notes)
        rating_column, options_column = table.find_column("rating"), table.find_column("options")
        return parse_samples(table, context.network).assign(
            choice=table.parse_text(choice_column, _parse_choice),
            rating=np.nan if rating_column is None else parse_ratings(table, rating_column, context.rating_scale),
            options="" if options_column is None else table.parse_text(options_column),
        )


def _parse_choice(text: str) -> str | None:
    # `none` is a missing-value marker elsewhere, but here it names the network with no links.
    return None if is_missing(text) and text.lower() != "none" else text


READER = ChoicesReader()
