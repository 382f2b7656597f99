"""Markdown pages and wording files are edited in place, and with undo."""

import html

import pytest

from pennylab.experiment import load_study
from tests.support.editor_client import EditorClient
from tests.support.studies import append_settings, make_study

PAGE_PATH = ["steps", 1, "file", "content"]


@pytest.fixture
def editor(tmp_path):
    append_settings(study_directory := make_study(tmp_path / "study", "every-step"), "wording_file: words.yaml")
    (study_directory / "words.yaml").write_text("# German\nstart: Los  # short\n")
    (study_directory / "welcome.md").write_bytes(b"\xef\xbb\xbf# Lawns\r\n\r\n</textarea>\r\n")
    return EditorClient(study_directory)


def test_a_page_keeps_its_encoding_and_line_endings(editor):
    original = (path := editor.directory / "welcome.md").read_bytes()
    assert "\n# Lawns\n\n&lt;/textarea&gt;</textarea>" in editor.get_page("steps?entry=1")
    editor.send_edit("set_content", PAGE_PATH, "Größe\n\n{W}")
    assert path.read_bytes() == "\ufeffGröße\r\n\r\n{W}\r\n".encode()
    editor.send_edit("undo")
    assert path.read_bytes() == original


def test_a_page_saved_in_another_program_is_never_overwritten(editor):
    revision, path = editor.get_revision(), editor.directory / "welcome.md"
    path.write_text("Theirs")
    editor.send_edit("set_content", PAGE_PATH, "Mine", revision=revision, status=409)
    assert path.read_text() == "Theirs"


@pytest.mark.parametrize("name", ["study.yaml", "../outside.md", "missing.md", "latin.md"])
def test_only_a_readable_page_of_the_study_is_written(editor, name):
    for path in (editor.directory.parent / "outside.md", editor.directory / "latin.md"):
        path.write_bytes(b"\xe9")
    editor.send_edit("set_value", PAGE_PATH[:-1], name)
    editor.send_edit("set_content", PAGE_PATH, "Mine", status=422)


def test_a_phrase_is_changed_added_and_removed_and_its_error_is_at_its_field(editor):
    assert "Edit its phrases" in editor.get_page("basics")
    editor.send_edit("set_content", ["wording_file", "content", "start"], "Auf geht's: #1")
    page = editor.send_edit("set_content", ["wording_file", "content", "rating_question"], "Wie oft?")
    errors = page.partition('id="f-wording_file-content-rating_question--errors"')[2].partition("</div>")[0]
    assert "needs {asked}" in html.unescape(errors)
    editor.send_edit("set_content", ["wording_file", "content", "rating_question"], "")
    assert load_study(editor.directory).wording["start"] == "Auf geht's: #1"
    assert (editor.directory / "words.yaml").read_text().count("# ") == 2
