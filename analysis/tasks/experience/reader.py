"""Reads the predictions that participants made while they saw cases, with what they had seen before each."""

from collections import defaultdict
from functools import partial
from typing import Any

import pandas as pd

from ....experiment import InputError, Network
from ....experiment.causal.case_counts import parse_state
from ....experiment.causal.network import State
from ....experiment.steps.experience.history import HISTORY_COLUMNS, CaseHistory
from ...data.cell_parsers import Cell, is_missing, parse_binary, parse_number
from ...data.conditions import ITEM
from ...data.raw_table import RawTable
from ...data.rows import parse_participants, select_long_rows
from ...data.task_reader import ReadContext, TaskReader

ANSWER_COLUMNS = ["participant", "case_number", "question", "value", "stimulus", "prediction"]


class ExperienceReader(TaskReader):
    """Returns ANSWER_COLUMNS for each prediction. `value` is the true one, and `stimulus` has HISTORY_COLUMNS."""

    name = "experience"
    columns = ("case_number", "case", "asked", "prediction", "feedback")
    item_column = "question"
    value_column = "prediction"
    layout_description = "'case', 'asked' and 'prediction'"

    def has_long_layout(self, table: RawTable, network: Network) -> bool:
        return table.has_columns("case", "prediction") and not table.has_columns("query", "rating")

    def read_answers(self, table: RawTable, context: ReadContext) -> pd.DataFrame:
        network, case_column = context.network, table.require_column("case")
        asked_column, prediction_column = table.require_column("asked"), table.require_column("prediction")
        table = select_long_rows(table, case_column, prediction_column, context.notes)
        rows = pd.DataFrame(
            {
                "participant": parse_participants(table),
                "state": table.parse_text(case_column, lambda text: parse_state(text, network)),
                "asked": table.parse_text(asked_column, lambda t: "" if is_missing(t) else network.find_variable(t)),
                "prediction": table.parse_values(prediction_column, _parse_optional_binary).astype(float),
            }
        )
        if len(unnamed := rows.index[rows["prediction"].notna() & (rows["asked"] == "")]):
            raise table.build_cell_error(unnamed[0], asked_column, "it is empty. Name the variable that was predicted.")
        if (column := _find_order_column(table)) is None:
            rows["case_number"] = rows.groupby("participant").cumcount() + 1
        else:
            rows["case_number"] = table.parse_values(column, _parse_count)
        is_asked = rows["asked"] != ""
        histories = _read_histories(table, is_asked) if table.is_export else _count_histories(table, rows, network)
        answers = [
            build_prediction_row(network, participant, number, state, asked, histories[label])
            for label, participant, state, asked, _, number in rows[is_asked].itertuples()
        ]
        return pd.DataFrame(answers, rows.index[is_asked], ANSWER_COLUMNS).assign(
            prediction=rows["prediction"][is_asked]
        )


def build_prediction_row(
    network: Network, participant: Any, case_number: int, state: State, asked: str, history: Any
) -> dict[str, Any]:
    """Return ANSWER_COLUMNS without `prediction`. `history` has the values of HISTORY_COLUMNS."""
    values = dict(zip(network.variables, state, strict=True))
    value = values.pop(asked)
    question = "|".join(filter(None, [asked, ",".join(map("{}={}".format, values, values.values()))]))
    stimulus = format_history(history)
    return dict(zip(ANSWER_COLUMNS, (participant, case_number, question, value, stimulus), strict=False))


def format_history(history: Any) -> str:
    return " ".join(map(str, history))


def _find_order_column(table: RawTable) -> int | None:
    return table.find_column("case_number" if table.has_columns("case_number") else "trial")


def _parse_optional_binary(cell: Cell) -> float:
    return float("nan") if is_missing(cell) else parse_binary(cell)


def _parse_count(cell: Cell) -> int:
    if not ((number := parse_number(cell)) >= 0 and number.is_integer()):
        raise InputError(f"it must be a whole number from 0, got '{cell}'.")
    return int(number)


def _read_histories(table: RawTable, is_asked: pd.Series) -> dict[Any, Any]:
    table = table.filter_rows(is_asked)
    columns = [table.parse_values(table.require_column(name), _parse_count) for name in HISTORY_COLUMNS]
    return dict(zip(table.cells.index, zip(*columns, strict=True), strict=True))


def _count_histories(table: RawTable, rows: pd.DataFrame, network: Network) -> dict[Any, Any]:
    """Count, by row label, the earlier cases of the same participant and item, except those with no feedback."""
    item_column, feedback_column = table.find_column(ITEM), table.find_column("feedback")
    rows = rows.assign(
        item="" if item_column is None else table.parse_text(item_column, str.casefold),
        is_seen=feedback_column is None or table.parse_values(feedback_column, _parse_optional_binary) != 0,
    )
    if (is_repeated := rows.duplicated(["participant", ITEM, "case_number"])).any():
        message = "the participant has this number twice. Number their cases throughout, or name each set in 'item'."
        raise table.build_cell_error(is_repeated.idxmax(), _find_order_column(table) or 0, message)
    histories, counts = defaultdict[Any, CaseHistory](partial(CaseHistory, network)), {}
    columns = ["participant", ITEM, "state", "asked", "is_seen"]
    for label, participant, item, state, asked, is_seen in rows.sort_values("case_number")[columns].itertuples():
        history = histories[participant, item]
        if asked:
            counts[label] = history.count_relevant(state, asked)
        history.add_cases([state] if is_seen else [])
    return counts


READER = ExperienceReader()
