"""Reads ratings of how likely a sample of cases is."""

import pandas as pd

from ....experiment import Network
from ...data.rating_scale import parse_ratings, validate_ratings
from ...data.raw_table import RawTable
from ...data.rows import parse_samples, select_long_rows
from ...data.task_reader import ReadContext, TaskReader


class LikelihoodReader(TaskReader):
    """Returns the columns `participant`, `sample`, `cases` and `rating`."""

    name = "likelihood"
    columns = ("sample", "cases", "rating")
    item_column = "sample"
    value_column = "rating"
    layout_description = "'cases' and 'rating'"

    def has_long_layout(self, table: RawTable, network: Network) -> bool:
        return table.has_columns("cases") and not table.has_columns("choice")

    def read_answers(self, table: RawTable, context: ReadContext) -> pd.DataFrame:
        cases_column, rating_column = table.require_column("cases"), table.require_column("rating")
        table = select_long_rows(table, cases_column, rating_column, context.notes)
        answers = parse_samples(table, context.network)
        answers["rating"] = parse_ratings(table, rating_column, context.rating_scale)
        validate_ratings(table, [rating_column], answers, context.rating_scale)
        return answers


READER = LikelihoodReader()
