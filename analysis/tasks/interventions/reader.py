"""Reads the tests that participants ran, and reconstructs what each could believe before it."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from ....experiment import InputError, Network
from ....experiment.causal.case_counts import parse_state
from ....experiment.content.numbers import PARAMETERS
from ....experiment.steps.interventions.problems import (
    SET_VALUES,
    Problem,
    format_candidates,
    format_intervention,
    parse_candidates,
    parse_intervention,
)
from ....experiment.steps.network_choice import parse_rival
from ...data import Note, NoteKind
from ...data.cell_parsers import Cell, is_missing, parse_number, split_percent_sign
from ...data.raw_table import RawTable
from ...data.rows import parse_names, parse_participants, select_long_rows
from ...data.task_reader import ReadContext, TaskReader
from .beliefs import Belief, get_prior, update_belief

Row = dict[str, Any]
ANSWER_COLUMNS = ["participant", "problem", "test", "intervention", "option", "stimulus", "offered"]
CHOICE_COLUMNS = ["candidate_count", "correct", "supported"]


class InterventionsReader(TaskReader):
    """Returns a row for each test, with ANSWER_COLUMNS. A problem's first test also has CHOICE_COLUMNS."""

    name = "interventions"
    columns = ("problem", "candidates", "test", "intervention", "outcome", *PARAMETERS, "set_to")
    columns += ("chosen_network", "true_network")
    item_column = "problem"
    value_column = "intervention"
    layout_description = "'candidates', 'intervention' and 'outcome'"

    def has_long_layout(self, table: RawTable, network: Network) -> bool:
        return table.has_columns("intervention", "outcome") and table.is_present_or_mapped("candidates")

    def read_answers(self, table: RawTable, context: ReadContext) -> pd.DataFrame:
        item_column, value_column = table.require_column("candidates"), table.require_column("intervention")
        table = select_long_rows(table, item_column, value_column, context.notes)
        answers = [
            answer
            for rows in _split_problems(_parse_cells(table, context))
            for answer in _replay_problem(table, context.network, rows)
        ]
        columns = ["label", *ANSWER_COLUMNS, *CHOICE_COLUMNS]
        frame = pd.DataFrame(answers, columns=columns).set_index("label").rename_axis(None)
        return frame.astype(dict.fromkeys(CHOICE_COLUMNS, float))


def build_test_row(participant: Any, problem: str, test: int, belief: Belief, option_index: int) -> Row:
    values = participant, problem, test, format_intervention(belief.options[option_index]), option_index
    return dict(zip(ANSWER_COLUMNS, (*values, belief.stimulus, belief.offered), strict=True))


def score_choice(belief: Belief, chosen_index: int | None, true_index: int | None) -> Row:
    """Return CHOICE_COLUMNS. `supported` is whether no candidate was more probable than the chosen one."""
    correct = math.nan if chosen_index is None or true_index is None else float(chosen_index == true_index)
    supported = math.nan if chosen_index is None else float(chosen_index in belief.best_candidates)
    return {"candidate_count": len(belief.posterior), "correct": correct, "supported": supported}


def _parse_cells(table: RawTable, context: ReadContext) -> pd.DataFrame:
    network = context.network

    def parse_column(name: str, parser: Callable[[str], Any], *, is_required: bool = False) -> pd.Series | None:
        """A missing cell is None. `none` is not missing, because it names the network with no links."""
        column = table.require_column(name) if is_required else table.find_column(name)
        if column is None:
            return None
        is_network = name.endswith("_network")
        return table.parse_text(
            column,
            lambda text: None if is_missing(text) and not (is_network and text.lower() == "none") else parser(text),
        )

    candidates = table.parse_text(
        table.require_column("candidates"), lambda text: format_candidates(parse_candidates(text, network))
    )
    problem_column = table.find_column("problem")
    rows = pd.DataFrame(
        {
            "participant": parse_participants(table),
            "candidates": candidates,
            "problem": candidates if problem_column is None else parse_names(table, problem_column),
            "intervention": parse_column("intervention", lambda t: parse_intervention(t, network), is_required=True),
            "outcome": parse_column("outcome", lambda text: parse_state(text, network), is_required=True),
            **{name: table.parse_values(table.require_column(name), _parse_probability) for name in PARAMETERS},
            **{name: parse_column(name, parse_number) for name in ("trial", "test")},
            **{
                name: parse_column(name, lambda t: parse_rival(network, t))
                for name in ("chosen_network", "true_network")
            },
        }
    )
    if (column := table.find_column("set_to")) is not None:
        return rows.assign(set_to=table.parse_text(column, _parse_set_to))
    used_values = {value for _, value in rows["intervention"].dropna()} or {1}
    set_to = next(name for name, values in SET_VALUES.items() if set(values) == used_values)
    template = "There is no column 'set_to', so the fits take it as '{set_to}', from the interventions that were made."
    context.notes.append(Note(NoteKind.INFO, template, task=InterventionsReader.name, values={"set_to": set_to}))
    return rows.assign(set_to=set_to)


def _parse_probability(cell: Cell) -> float:
    number, is_percentage = split_percent_sign(cell)
    if not 0 <= (probability := number / 100 if is_percentage else number) <= 1:
        raise InputError(f"it must be a probability from 0 to 1, such as 0.8 or 80%, got '{cell}'.")
    return probability


def _parse_set_to(text: str) -> str:
    if text.lower() not in SET_VALUES:
        raise InputError(f"it must be one of {', '.join(SET_VALUES)}, got '{text}'.")
    return text.lower()


def _split_problems(rows: pd.DataFrame) -> Iterator[list[Row]]:
    """Yield the rows of each participant's problems, in the order of `trial` and `test`, or else of the file."""
    rows = rows.astype({"trial": float, "test": float})
    keys = ["participant", "problem", "trial"]
    # If a problem comes twice with no `trial`, its tests have the same numbers, and only the file's order is usable.
    keys += [] if rows.dropna(subset="test").duplicated([*keys, "test"]).any() else ["test"]
    rows = rows.sort_values(keys, kind="stable").rename_axis("label").reset_index()
    current: list[Row] = []
    for row in rows.astype(object).where(rows.notna(), None).to_dict("records"):
        if current and (
            any(row[name] != current[-1][name] for name in ("participant", "problem"))
            or (row["intervention"] and (row["test"] == 1 or not current[-1]["intervention"]))
        ):
            yield current
            current = []
        current.append({str(name): value for name, value in row.items()})
    yield from [current] if current else []


def _replay_problem(table: RawTable, network: Network, rows: list[Row]) -> list[Row]:
    def build_error(row: Row, name: str, message: str) -> InputError:
        return table.build_cell_error(row["label"], table.require_column(name), message)

    first, answers, indices = rows[0], list[Row](), dict[str, int]()
    candidates = parse_candidates(first["candidates"], network)
    belief = get_prior(Problem(network, candidates, *(first[name] for name in PARAMETERS)), first["set_to"])
    for row in rows:
        for name in ("candidates", *PARAMETERS, "set_to"):
            if row[name] != first[name]:
                raise build_error(row, name, f"it changes within the problem '{row['problem']}'. Name each problem.")
        for name in (name for name in ("chosen_network", "true_network") if row[name]):
            if row[name] not in candidates:
                raise build_error(row, name, f"it is not one of the candidates, {row['candidates']}.")
            indices[name] = candidates.index(row[name])
        if not (row["intervention"] or row["outcome"] or row["test"]):
            continue
        if row["test"] not in (None, number := len(answers) + 1):
            raise build_error(row, "test", f"expected test {number} of '{row['problem']}', got {row['test']:g}.")
        if row["intervention"] not in belief.options:
            raise build_error(row, "intervention", f"expected one of {belief.offered}.")
        if not row["outcome"]:
            raise build_error(row, "outcome", "it is empty. Every test needs its outcome.")
        option_index = belief.options.index(row["intervention"])
        answers.append(build_test_row(row["participant"], row["problem"], number, belief, option_index))
        answers[-1]["label"] = row["label"]
        try:
            belief = update_belief(belief, option_index, network.states.index(row["outcome"]))
        except InputError as error:
            raise build_error(row, "outcome", str(error)) from None
    if answers:
        answers[0] |= score_choice(belief, indices.get("chosen_network"), indices.get("true_network"))
    return answers


READER = InterventionsReader()
