"""Reads ratings of conditional probability queries."""

import pandas as pd

from ....experiment import InputError, Network
from ...data.cell_parsers import GROUPED_NUMBER, Cell, parse_duration, parse_label
from ...data.header_parser import is_query_or_state, parse_header, parse_query
from ...data.notes import Note, NoteKind
from ...data.platforms import is_jspsych, is_otree
from ...data.rating_scale import parse_ratings, validate_ratings
from ...data.raw_table import RawTable
from ...data.rows import find_asked, parse_participants, select_long_rows, select_wide_rows
from ...data.task_reader import ReadContext, TaskReader


class RatingsReader(TaskReader):
    """Returns the columns `participant`, `query`, `rating` and, if the source has response times, `time`."""

    name = "ratings"
    columns = ("query", "rating", "rt")
    item_column = "query"
    value_column = "rating"
    layout_description = "'query' and 'rating', or columns named like YA|X=1"

    def has_long_layout(self, table: RawTable, network: Network) -> bool:
        return table.has_columns("query")

    def has_wide_layout(self, table: RawTable, network: Network) -> bool:
        return bool(parse_header(table, network).queries)

    def read_answers(self, table: RawTable, context: ReadContext) -> pd.DataFrame:
        wide_queries = {} if table.has_columns("query") else parse_header(table, context.network).queries
        if wide_queries:
            table, queries = select_wide_rows(table, wide_queries, context), wide_queries
        else:
            query_column, rating_column = table.require_column("query"), table.require_column("rating")
            table = select_long_rows(table, query_column, rating_column, context.notes)
            if is_jspsych(table):
                table = _drop_other_screens(table, query_column, rating_column, context)
            queries = {rating_column: _parse_queries(table, query_column, context.network)}
        shared = {"participant": parse_participants(table), **_parse_response_times(table, context.notes)}
        if wide_queries and not (is_jspsych(table) or is_otree(table) or table.has_columns("round_number")):
            _report_repeated_ids(shared["participant"], context.notes)
        frames = []
        for column, query in queries.items():
            ratings = parse_ratings(table, column, context.rating_scale)
            frames.append(pd.DataFrame({**shared, "query": query, "rating": ratings})[find_asked(table, column)])
        answers = pd.concat(frames)
        validate_ratings(table, queries, answers, context.rating_scale)
        return answers


def _parse_queries(table: RawTable, column: int, network: Network) -> pd.Series:
    def parse_cell(text: str) -> str:
        query = table.translate_code(parse_label(text))
        try:
            return parse_query(query, network)
        except InputError as error:
            if is_query_or_state(query, network):
                raise
            first, last = network.variables[0], network.variables[-1]
            raise InputError(
                f"{error} If '{text}' is a code, map each code onto its query: "
                f'--columns "{first}_{last}1={text}" makes it {first}|{last}=1.'
            ) from None

    return table.parse_text(column, parse_cell)


def _drop_other_screens(table: RawTable, query_column: int, rating_column: int, context: ReadContext) -> RawTable:
    """Drop jsPsych's screens whose name is not a query, if they have no response or other names are mapped."""
    names = table.parse_text(query_column)

    def is_query(name: str) -> bool:
        try:
            return bool(parse_query(table.translate_code(name), context.network))
        except InputError:
            return is_query_or_state(table.translate_code(name), context.network)

    is_skipped = ~names.isin([name for name in names.unique() if is_query(name)])
    if all(table.translate_code(name) == name for name in names.unique()):
        is_skipped &= table.find_missing(rating_column)
    if is_skipped.any():
        template = "Passed over: {count} for screens that are not queries ({names})."
        values = {"names": ", ".join(names[is_skipped].unique())}
        context.notes.append(Note(NoteKind.INPUT_SKIPPED, template, int(is_skipped.sum()), "row", values=values))
    return table.filter_rows(~is_skipped)


def _report_repeated_ids(participants: pd.Series, notes: list[Note]) -> None:
    if len(repeated := participants[participants.duplicated()].unique()):
        template = "Several rows were fitted as one participant's for {count}, such as '{example}'."
        notes.append(Note(NoteKind.INFO, template, len(repeated), "ID", values={"example": repeated[0]}))


def _parse_response_times(table: RawTable, notes: list[Note]) -> dict[str, pd.Series]:
    """Response times are only ranked, so their unit does not matter, and invalid ones do not stop the fit."""
    column = table.require_column("rt") if table.is_present_or_mapped("rt") else table.find_column("rt_ms")
    if column is None:
        return {}
    try:
        times = _parse_durations(table, column)
        if (hidden_column := table.find_column("hidden_ms")) is not None:
            times -= _parse_durations(table, hidden_column).fillna(0)
    except InputError as error:
        notes.append(Note(NoteKind.INFO, "Response times are not analysed. {error}", values={"error": str(error)}))
        return {}
    return {"time": times}


def _parse_durations(table: RawTable, column: int) -> pd.Series:
    texts = pd.Series([cell.strip() for cell in table.cells[column].unique() if isinstance(cell, str)], dtype=str)
    punctuated = texts[texts.str.contains("[.,]")]
    # 1,234.5 shows which mark is the thousands separator. 987 beside 1,234 does not.
    separator = "".join(punctuated.str.extract(r"([.,])\d{3}(?!\1)[.,]")[0].dropna().head(1))
    if len(punctuated) and punctuated.str.fullmatch(GROUPED_NUMBER).all() and texts.str.fullmatch(r"\d{3}").any():
        raise InputError(f"In '{table.header[column]}', {punctuated.iloc[0]} could have a decimal or a thousands mark.")

    def parse_cell(cell: Cell) -> float:
        return parse_duration(cell.replace(separator, "").replace(" ", "") if isinstance(cell, str) else cell)

    return table.parse_values(column, parse_cell).astype(float)


READER = RatingsReader()
