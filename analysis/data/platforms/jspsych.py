"""Identifies the participants in jsPsych's data, and unpacks the survey plugins' JSON."""

import json
import re
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from ....experiment import InputError
from ..notes import Note, NoteKind
from ..raw_table import NOT_ASKED, RawTable, normalize_name

JSPSYCH_INDEX = "trial_index"
# jsPsych 6 saves a survey in `responses` and a button in `button_pressed`. Later versions use `response` for all.
_RESPONSE_HEADINGS = ("response", "responses", "button_pressed")
_ZERO_BASED_PLUGIN = re.compile(r"likert|button-response")


def is_jspsych(table: RawTable) -> bool:
    return bool(table.match_heading("trial_type") and table.match_heading(JSPSYCH_INDEX))


def is_zero_based(table: RawTable, column: int) -> bool:
    """Whether `column` holds the index of the chosen option, as the Likert and button plugins save it."""
    heading = table.header[column]
    if not is_jspsych(table) or not (heading in table.survey_headings or heading.lower() in _RESPONSE_HEADINGS):
        return False
    plugins = table.cells.loc[~table.find_missing(column), table.match_heading("trial_type")[0]].unique()
    return any(_ZERO_BASED_PLUGIN.search(str(plugin)) for plugin in plugins)


def adapt_jspsych(table: RawTable, notes: list[Note]) -> RawTable:
    if not table.is_present_or_mapped("participant"):
        table = _derive_ids_from_filenames(table)
        notes.append(Note(NoteKind.INFO, "Each jsPsych file is taken as one participant, and named after it."))
    columns = [column for heading in _RESPONSE_HEADINGS for column in table.match_heading(heading)[:1]]
    for column in columns:
        table = _unpack_surveys(table, column)
    if not (unmapped := [column for column in columns if column not in table.mapped_columns]):
        return table
    # The rating is in the response column that is filled on most of the trials with a query.
    query = table.find_column("query")
    trials = table if query is None else table.filter_rows(~table.find_missing(query))
    rating = min(unmapped, key=lambda column: trials.find_missing(column).sum())
    return table.with_default_mapping("rating", table.header[rating])


def _derive_ids_from_filenames(table: RawTable) -> RawTable:
    files = table.origins.loc[table.cells.index, "source"]
    if pd.concat([files, table.cells[table.match_heading(JSPSYCH_INDEX)[0]]], axis=1).duplicated().any():
        raise InputError(
            f"{table.source} holds several runs of jsPsych, and has no column 'participant'. "
            "Name the column that identifies participants with --columns participant=HEADING."
        )
    return table.with_columns({"participant": files.map({file: PurePath(file).stem for file in files.unique()})})


def _unpack_surveys(table: RawTable, column: int) -> RawTable:
    """Add a column for each survey question. A page with one question also leaves its answer in `column`."""
    pages, rows = table.parse_text(column, _parse_survey_page).tolist(), table.cells.index
    headings = set(map(normalize_name, table.header))
    names = [name for name in dict.fromkeys(n for page in pages for n in page) if normalize_name(name) not in headings]
    table = table.with_columns({name: pd.Series([page.get(name, NOT_ASKED) for page in pages], rows) for name in names})
    cells = zip(pages, table.cells[column], strict=True)
    answers = [next(iter(page.values())) if len(page) == 1 else cell for page, cell in cells]
    table.cells[column] = pd.Series(answers, rows, dtype=object)
    return replace(table, survey_headings=(*table.survey_headings, *names))


def _parse_survey_page(text: str) -> dict[str, str]:
    try:
        page = json.loads(text) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        return {}  # free text that starts with a brace
    return {name: str(answer) for name, answer in page.items()}
