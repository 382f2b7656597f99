"""A study's own tables, and the account of every participant in them."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.analysis.data import Note, NoteKind
from pennylab.experiment import InputError
from pennylab.experiment.table_schema import get_export_path
from tests.support.data_loading import format_notes, get_notes, get_penny_counts, get_ratings, load_source

COMMON = {"usable": True, "simulated": False, "network": "A->E", "version": "v", "design": "d"}
PARTICIPANT_ROWS = {
    "analysed": {"status": "completed", "usable": True, "exclusion": None},
    "unanswered": {"status": "completed", "usable": True, "exclusion": None},
    "empty": {"status": "completed", "usable": True, "exclusion": None},
    "excluded": {"status": "completed", "usable": False, "exclusion": "By rule: {speeding}"},
    "declined": {"status": "declined", "usable": False, "exclusion": None},
}


def build_tables(outcomes, erased_count=0):
    rows = [COMMON | PARTICIPANT_ROWS[outcome] | {"participant": f"p{i}"} for i, outcome in enumerate(outcomes)]
    pennies = [
        COMMON | {name: row[name] for name in ("participant", "usable")} | {"A": 1, "E": 0, "pennies": count}
        for row, outcome in zip(rows, outcomes, strict=True)
        if (count := {"analysed": 50, "excluded": 50, "empty": 0}.get(outcome)) is not None
    ]
    versions = pd.DataFrame({"version": ["u", "v"], "current": [False, True], "erased": [erased_count, 0]})
    return {"participants": pd.DataFrame(rows), "pennies": pd.DataFrame(pennies), "versions": versions}


@pytest.mark.slow
@given(st.lists(st.sampled_from(list(PARTICIPANT_ROWS)), max_size=8), st.integers(0, 3), st.booleans())
def test_the_notes_account_for_every_participant_once(other_outcomes, erased_count, with_excluded):
    outcomes = ["analysed", *other_outcomes]
    loaded = load_source(build_tables(outcomes, erased_count), with_excluded=with_excluded)
    counts = {note.kind: note.count for note in loaded.notes if note.kind.name.startswith("PARTICIPANTS_")}
    assert len(loaded.datasets[0].participants) + sum(counts.values()) == len(outcomes) + erased_count
    assert counts.get(NoteKind.PARTICIPANTS_ERASED, 0) == erased_count
    assert counts.get(NoteKind.PARTICIPANTS_WITHOUT_ANSWERS, 0) == outcomes.count("empty") + outcomes.count(
        "unanswered"
    )
    assert any(note.is_omission for note in get_notes(loaded)) == (bool(erased_count) or set(outcomes) != {"analysed"})
    assert ("{speeding}" in format_notes(loaded)) == ("excluded" in outcomes)


@pytest.mark.parametrize("booleans", [{True: "TRUE", False: "FALSE"}, {True: "True", False: "False"}])
def test_an_export_reads_as_the_typed_tables_in_either_spelling_of_booleans(tmp_path, booleans):
    tables = build_tables(["analysed", "excluded", "declined"], erased_count=2)
    (tmp_path / "data").mkdir()
    for name, table in tables.items():
        spelled = {column: table[column].map(booleans) for column in table.select_dtypes(bool)}
        table.assign(**spelled).to_csv(tmp_path / get_export_path(name), index=False)
    actual, expected = load_source(tmp_path), load_source(tables)
    assert get_penny_counts(actual) == get_penny_counts(expected) == {"p0": [0, 0, 50, 0]}
    assert actual.notes == expected.notes


def test_a_named_table_is_read_as_its_task_whatever_its_other_columns():
    row = COMMON | {"participant": "p1", "network": "query->choice", "variable.query": 1, "choice": 0, "pennies": 50}
    loaded = load_source({"pennies": pd.DataFrame([row | {"query": "x", "cases": "y"}])})
    assert list(loaded.datasets[0].tables) == ["pennies"]
    assert get_penny_counts(loaded) == {"p1": [0, 0, 50, 0]}


def test_typed_numbers_are_not_parsed_as_text_but_are_validated():
    table = pd.DataFrame(COMMON | {"participant": "p1", "query": ["A", "E"], "rating": [5, 7], "rt_ms": [1.234, 987]})
    loaded = load_source({"ratings": table.astype({"rt_ms": float})})
    assert get_ratings(loaded) == [("p1", "A", 5), ("p1", "E", 7)]
    assert loaded.datasets[0].tables["ratings"]["time"].tolist() == [1.234, 987]
    with pytest.raises(InputError, match="row 1, column 'rating': -99 is outside"):
        load_source({"ratings": table.assign(rating=[5, -99])})


def test_a_note_is_formatted_from_its_fields():
    note = Note(NoteKind.ANSWERS_MISSING, "{count} in {task} of {file}", 1200, "answer", "ratings", {"file": "{a}.csv"})
    assert str(note) == "1,200 answers in ratings of {a}.csv"
