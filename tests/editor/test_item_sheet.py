"""The table of items is edited like the study file: in place, and with undo."""

import csv
import html
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.experiment import load_study
from pennylab.server.editor.item_sheet import read_sheet, write_sheet
from tests.support.editor_client import EditorClient

ROWS = [
    ["My items"],
    ["item", "intro", "case"],
    ["a", "Two\nlines", "x"],
    [],
    ["b", 'A "quote"; a, comma'],
    ["c", "", "é"],
]


@pytest.fixture
def editor(tmp_path):
    return EditorClient(tmp_path / "study", "many-items")


@pytest.mark.slow
@given(
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from([(3, 1), (3, 2), (5, 1), (6, 2)]),
    st.text(' ,;\t"\n=#aé', max_size=8).map(str.strip),
)
def test_a_typed_cell_reads_back_and_no_other_byte_changes(delimiter, newline, encoding, cell, text):
    def encode_rows(rows):
        csv.writer(buffer := io.StringIO(), delimiter=delimiter, lineterminator=newline).writerows(rows)
        return buffer.getvalue().encode(encoding)

    sheet, (number, column) = read_sheet("items.csv", content := encode_rows(ROWS)), cell
    assert write_sheet("items.csv", content, sheet) == content
    sheet.rows[number][column] = text
    result = write_sheet("items.csv", content, sheet)
    assert read_sheet("items.csv", result) == sheet
    assert result == encode_rows([sheet.rows[number] if index == number else row for index, row in enumerate(ROWS, 1)])


@pytest.mark.slow
def test_items_are_added_edited_and_removed_with_undo(editor):
    original = (table := editor.directory / "items.csv").read_bytes()
    editor.send_edit("set_cell", ["items", "file", 2, 3], "An orchard, again.")
    assert load_study(editor.directory).items["orchard"].intro == "An orchard, again."
    editor.send_edit("add_row", value="orchard", status=422)
    page = editor.send_edit("add_row", value="pond", url="materials")
    assert 'value="pond"' in page and 'class="error">' in page
    editor.send_edit("remove_row", ["items", "file", 14])
    assert len(load_study(editor.directory).items) == 12
    for _ in range(3):
        editor.send_edit("undo")
    assert table.read_bytes() == original


def test_an_error_in_a_cell_appears_at_its_field(editor):
    editor.send_edit("set_cell", ["items", "file", 3, 3], "#REF!")
    page = html.unescape(editor.get_page("materials?entry=items/file/3"))
    assert "spreadsheet's error" in page.partition('id="f-items-file-3-3--errors"')[2].partition("</div>")[0]
    assert "Materials › bakery › intro" in editor.get_page("design")


def test_a_table_saved_from_a_spreadsheet_is_never_overwritten(editor):
    revision, table = editor.get_revision(), editor.directory / "items.csv"
    table.write_bytes(outside := table.read_bytes().replace(b"orchard,", b"grove,"))
    editor.send_edit("set_cell", ["items", "file", 3, 3], "Text", revision=revision, status=409)
    assert table.read_bytes() == outside


def test_a_renamed_variable_is_renamed_in_the_table(editor):
    editor.send_edit("rename_variable", ["factors", "alternative", "levels", "weak", "network"], "other", argument="A")
    assert load_study(editor.directory).items["orchard"].variables["other"].present == "root fungus"


def test_a_column_is_added_filled_and_removed(editor):
    original = (table := editor.directory / "items.csv").read_bytes()
    for heading in ("", "Intro", "C.abuot"):
        editor.send_edit("add_column", value=heading, status=422)
    page = editor.send_edit("add_column", ["items", "file", 3], "C.about", url="materials")
    assert "#f-items-file-3-13" in page and ">C: definition</label>" in page
    editor.send_edit("set_cell", ["items", "file", 3, 13], "Yeast, a fungus.")
    assert load_study(editor.directory).items["bakery"].variables["C"].about == "Yeast, a fungus."
    editor.send_edit("remove_column", argument="0", status=422)
    editor.send_edit("remove_column", argument="13")
    assert table.read_bytes() == original


def test_a_step_can_be_limited_to_an_item_of_the_table_and_follows_its_name(editor):
    assert 'type="checkbox" value="bakery"' in editor.get_page("steps?entry=3&open=f-steps-3-only")
    editor.send_edit("clear_or_set_value", ["steps", 3, "only", "item"], ["bakery"])
    editor.send_edit("set_cell", ["items", "file", 3, 0], "bread")
    assert load_study(editor.directory).steps["ratings"].only == {"item": ["bread"]}
