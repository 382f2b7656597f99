"""Detects copied data, which would otherwise be fitted as repeated answers."""

import pandas as pd

from ...experiment import InputError
from .raw_table import RawTable
from .task_reader import TaskReader

# A participant's rows can all repeat by chance if they hold fewer distinct answers than this.
MIN_DISTINCT_ANSWERS = 4


def reject_copied_rows(table: RawTable, answers: pd.DataFrame, reader: TaskReader) -> None:
    """Refuse a file in which every row, or every row of one participant, occurs more than once."""
    if not table.is_file or not (is_repeated_row := table.cells.duplicated(keep=False)).any():
        return
    is_repeated = is_repeated_row.loc[answers.index].to_numpy()
    copied = answers[~answers["participant"].isin(answers.loc[~is_repeated, "participant"])]
    distinct_counts = copied.groupby("participant")[reader.value_column].nunique()
    is_whole_file = is_repeated.all() and distinct_counts.sum() > 1
    if len(suspects := distinct_counts.index[(distinct_counts >= MIN_DISTINCT_ANSWERS) | is_whole_file]):
        rows = table.cells.loc[copied.index[copied["participant"] == suspects[0]].unique()]
        raise table.build_cell_error(
            rows.index[rows.duplicated()][0],
            table.require_column("participant"),
            f"every row of participant '{suspects[0]}' occurs more than once, as if the data were pasted twice. "
            "Remove the copy or, if these are repeated answers, number them in a column 'trial'.",
        )


def reject_copied_sources(answers: pd.DataFrame, reader: TaskReader) -> None:
    """Refuse answers of one participant to one item in two sources: a copy, or two labs' participant 1."""
    if answers["source"].nunique() < 2:
        return
    key = ["participant", reader.item_column]
    distinct = answers[[*key, "source"]].drop_duplicates()
    if len(repeated := distinct[distinct.duplicated(key)]):
        first = repeated.iloc[0]
        source, other_source = distinct.loc[(distinct[key] == first[key]).all(axis=1), "source"].head(2)
        raise InputError(
            f"Participant '{first['participant']}' answers the same question in {source} and in {other_source}. Remove "
            "a copy, give different participants different IDs, or put one participant's repeated answers in one table."
        )
