"""Drops the unopened links from an oTree export, and reshapes side-by-side rounds into rows."""

import re
from collections.abc import Collection
from dataclasses import replace

from ..cell_parsers import parse_binary
from ..notes import Note, NoteKind
from ..raw_table import RawTable, concat_tables, normalize_name

OTREE_ID = "participant.code"
_ROUND_HEADING = re.compile(r"(?P<prefix>(?P<app>\w+)\.\d+\.)(?P<field>(?:player|group|subsession)\.\w+)", re.I)
_PARTICIPANT_LEVEL_NAMES = ("participant", "exclusion", "network")


def is_otree(table: RawTable) -> bool:
    return OTREE_ID in map(normalize_name, table.header)


def adapt_otree(
    table: RawTable, factors: Collection[str], trial_columns: Collection[str], notes: list[Note]
) -> list[RawTable]:
    """Return a table with a row for each participant, and for each app with several rounds one with a row a round.

    `trial_columns` are the canonical names that have a value in each round, such as `rating`.
    """
    table = table.with_default_mapping("participant", OTREE_ID)
    for visited in table.match_heading("participant.visited")[:1]:
        is_unopened = table.parse_values(visited, parse_binary) == 0
        if is_unopened.any():
            template = "Passed over: {count} for oTree links that nobody opened."
            notes.append(Note(NoteKind.INPUT_SKIPPED, template, int(is_unopened.sum()), "row"))
        table = table.filter_rows(~is_unopened)
    if any(table.parse_values(column, parse_binary).any() for column in table.match_heading("participant._is_bot")):
        table = table.with_default_mapping("simulated", "participant._is_bot")
    return _split_rounds(table, factors, trial_columns, notes)


def _split_rounds(
    table: RawTable, factors: Collection[str], trial_columns: Collection[str], notes: list[Note]
) -> list[RawTable]:
    matches = {c: match for c, heading in enumerate(table.header) if (match := _ROUND_HEADING.fullmatch(heading))}
    prefixes = {match["prefix"] for match in matches.values()}
    repeated = {column: match for column, match in matches.items() if f"{match['app']}.2." in prefixes}
    shared = {column for column in range(len(table.header)) if column not in matches}
    shared |= {column for column in matches if normalize_name(table.header[column]) in map(normalize_name, factors)}
    unreshaped, source_names = set(), dict(table.source_names)
    # A column that the mapping names by its full heading, such as judge.2.player.guess, keeps that heading.
    for name, headings in table.source_names.items():
        for column in matches:
            if normalize_name(table.header[column]) not in map(normalize_name, headings):
                continue
            if name in _PARTICIPANT_LEVEL_NAMES:
                shared.add(column)
            elif column in repeated and name in trial_columns:
                source_names[name] = (repeated[column]["field"],)
                values = {"heading": table.header[column], "name": name}
                notes.append(Note(NoteKind.INFO, "'{heading}' is read as '{name}' in every round.", values=values))
            else:
                unreshaped.add(column)
    rounds: dict[str, dict[int, str]] = {}
    for column, match in repeated.items():
        if column not in shared | unreshaped:
            rounds.setdefault(match["prefix"], {})[column] = match["field"]
    table = replace(table, source_names=source_names)
    shared_headings = {column: table.header[column] for column in sorted(shared)}
    single = {c: heading for c, heading in enumerate(table.header) if c not in repeated or c in shared | unreshaped}
    round_tables = (_select_columns(table, shared_headings | fields, prefix) for prefix, fields in rounds.items())
    return [_select_columns(table, single, ""), *concat_tables(round_tables)]


def _select_columns(table: RawTable, headings: dict[int, str], round_prefix: str) -> RawTable:
    return replace(
        table,
        header=list(headings.values()),
        cells=table.cells[list(headings)].set_axis(range(len(headings)), axis=1),
        origins=table.origins.assign(round_prefix=round_prefix),
    )
