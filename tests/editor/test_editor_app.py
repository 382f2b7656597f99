"""The editor's pages and edits, over HTTP."""

import html
import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pennylab.experiment import load_study
from pennylab.experiment.study.scaffold import TEMPLATES
from pennylab.server.editor.schema_nodes import get_step_nodes
from pennylab.server.editor.study_store import StudyStore
from tests.support.editor_client import FORM_SECTIONS, EditorClient

TEXT_FIELD = re.compile(r'<textarea[^>]*data-action="(\w+)" data-path="([^"]+)"[^>]*>\n(.*?)</textarea>', re.DOTALL)


@pytest.fixture
def editor(tmp_path):
    return EditorClient(tmp_path / "study", "default")


def list_errors(page, field_id):
    return re.findall('"error">(.*?)</p>', re.search(f'id="{field_id}--errors".*?</div>', page, re.DOTALL)[0])


@pytest.mark.slow
@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_survives_the_editor_unchanged(tmp_path, template):
    editor, read_files = EditorClient(tmp_path / "study"), StudyStore(tmp_path / "study").read_files
    assert f'data-argument="{template}"' in editor.get_page("basics")
    editor.send_edit("create_study", argument=template)
    original, fields = read_files(), []
    for url in editor.list_urls():
        page = editor.get_page(url)
        assert 'class="pill ready"' in page and 'class="error">' not in page
        if screen_url := re.search('data-src="(.*?)"', page)[1]:
            assert "<h1" in editor.get_page(screen_url)
        assert screen_url or url.startswith("steps")  # a step may be absent from the first condition
        fields += [
            (action, json.loads(html.unescape(path)), html.unescape(text))
            for action, path, text in TEXT_FIELD.findall(page)
        ]
    assert read_files() == original

    @settings(max_examples=4)
    @given(st.sampled_from(fields), st.text(max_size=12))
    def check_retyping_and_undo(field, typed_text):
        action, path, shown_text = field
        editor.send_edit(action, path, shown_text)
        assert read_files() == original
        editor.send_edit(action, path, typed_text)
        assert action == "set_cell" or (editor.read_value(*path) or "").removesuffix("\n") == typed_text.removesuffix(
            "\n"
        )
        editor.send_edit("undo")
        assert read_files() == original

    check_retyping_and_undo()


@pytest.mark.slow
@pytest.mark.parametrize("kind", get_step_nodes())
def test_every_setting_of_every_step_kind_has_a_field(tmp_path, kind):
    editor = EditorClient(tmp_path / "study", "chain")
    page = editor.send_edit("add_step", argument=kind, url="steps")
    index = int(re.search(r'data-next-url="[^"]*entry=(\d+)', page)[1])
    field_ids = [f"f-steps-{index}-{name}" for name in get_step_nodes()[kind].properties]
    page = editor.get_page(f"steps?entry={index}&open=" + "&open=".join(field_ids))
    assert [field_id for field_id in field_ids if f' id="{field_id}"' not in page] == []


def test_an_outside_edit_is_never_overwritten(editor):
    editor.send_edit("set_value", ["title"], "Mine")
    revision, stamp = editor.get_revision(), editor.get_page("stamp")
    editor.path.write_bytes(outside := editor.path.read_bytes().replace(b"Mine", b"Theirs"))
    assert editor.get_page("stamp") != stamp
    assert "Theirs" in editor.send_edit("set_value", ["language"], "de", revision=revision, status=409)
    editor.send_edit("undo", revision=revision, status=409)
    editor.send_edit("undo")
    assert editor.path.read_bytes() == outside


@pytest.mark.slow
def test_typing_in_one_field_is_one_undo_step_and_keeps_its_comment(editor):
    original = editor.path.read_bytes()
    for text in ("", "W", "We ask: is #1 true?"):
        editor.send_edit("clear_or_set_value", ["steps", 0, "text"], text, typing_id="1")
    edited = editor.path.read_bytes()
    assert b"# Replace this with" in edited and load_study(editor.directory).steps["consent"].text == text
    editor.send_edit("undo")
    assert editor.path.read_bytes() == original
    editor.send_edit("redo")
    assert editor.path.read_bytes() == edited


@pytest.mark.slow
def test_an_unfinished_study_is_saved_and_reopens_with_each_error_at_its_field(editor):
    editor.send_edit("clear_or_set_value", ["steps", 4, "count"], "many")
    editor.send_edit("clear_or_set_value", ["domains", "sociology", "mechanisms", "low YB -> low X"], "")
    reopened = EditorClient(editor.directory)
    page = html.unescape(reopened.get_page("steps?entry=4"))
    assert list_errors(page, "f-steps-4-count") == ["This should be a whole number, but is 'many'."]
    page = reopened.get_page("materials?entry=sociology")
    assert page.count(">Missing<") == 1 and page.count("low YB -&gt; low X is missing.") == 1


@pytest.mark.slow
def test_an_unfinished_step_blocks_no_preview(editor):
    def get_screen(url):
        return editor.get_page(re.search('data-src="(.*?)"', editor.get_page(url))[1])

    editor.send_edit("add_step", argument="questionnaire")
    editor.send_edit("add_entry", ["factors"], "pace")
    editor.send_edit("set_value", ["steps", 6, "questions", 0, "ask"], "How old are you?")
    editor.send_edit("set_value", ["steps", 0, "text"], "Do you agree?")
    assert "Do you agree?" in get_screen("steps?entry=0")
    editor.send_edit("remove_value", ["factors", "pace"])
    assert "How old are you?" in get_screen("steps?entry=6")


def test_a_broken_file_is_reported_and_left_alone(editor):
    editor.path.write_text("title: [\n")
    assert "cannot be read" in editor.get_page("steps")
    editor.send_edit("set_value", ["title"], "New", status=422)
    editor.send_edit("create_study", argument="default", status=422)
    assert editor.path.read_text() == "title: [\n"


@pytest.mark.slow
@pytest.mark.parametrize("template", ["neglect", "learning", "forced-choice", "interventions"])
def test_a_renamed_variable_is_renamed_everywhere(tmp_path, template):
    editor = EditorClient(tmp_path / "study", template)
    role = next(iter(load_study(editor.directory).networks.values())).variables[0]
    editor.send_edit("set_value", ["steps", 0, "text"], f"A text on {{{role}.name}}, {role}.")
    editor.send_edit("rename_variable", ["network"], "rain", argument=role)
    assert load_study(editor.directory).steps["consent"].text == f"A text on {{rain.name}}, {role}."


@pytest.mark.slow
def test_references_follow_a_renamed_or_removed_step_and_level(editor):
    editor.send_edit("clear_or_set_value", ["steps", 3, "only", "domain"], ["economics"])
    editor.send_edit("rename_entry", ["domains", "economics"], "money")
    editor.send_edit("clear_or_set_value", ["steps", 5, "id"], "judge")
    study = load_study(editor.directory)
    assert study.steps["example"].only == {"domain": ["money"]} and "pennies-judge" in study.orders
    editor.send_edit("remove_value", ["steps", 5])
    assert load_study(editor.directory).settings.counterbalance == []


def test_moving_or_removing_a_step_opens_no_other_step(editor):
    assert "step selected" not in editor.send_edit("remove_value", ["steps", 2], url="steps?entry=4")
    page = editor.send_edit("move_item", ["steps", 1], argument="0", url="steps?entry=1")
    assert 'id="f-steps-0" class="card step selected"' in page


@pytest.mark.slow
def test_mechanisms_follow_their_link_and_a_cycle_is_refused(editor):
    editor.send_edit("replace_link", ["network"], "YA-weak->X", argument="YA->X")
    assert "high YA -weak-> low X" in editor.read_value("domains", "economics", "mechanisms")
    assert "cycle" in editor.send_edit("add_link", ["network"], "YA", argument="X", status=422)
    editor.send_edit("remove_variable", ["network"], argument="YB")
    assert str(load_study(editor.directory).networks["default"]) == "YA-weak->X"


@pytest.mark.slow
def test_the_menus_of_a_query_write_any_kind_of_query(editor):
    path = ["steps", 5, "queries"]
    editor.send_edit("add_entry", path)
    editor.send_edit("set_query_term", [*path, 0], "do=0", argument="YB")
    editor.send_edit("set_query_term", [*path, 0], "ask=0", argument="YA")
    assert load_study(editor.directory).steps["ratings"].queries == ["X=1,YA=0|do(YB=0)"]


def test_typed_markup_stays_text(editor):
    editor.send_edit("set_value", ["title"], '</textarea><img src=x>"')
    editor.send_edit("rename_entry", ["domains", "economics"], '"><img src=x>')
    assert not any("<img src=x" in editor.get_page(url) for url in FORM_SECTIONS)


def test_uploads_stay_inside_the_study_and_replace_nothing(editor, tmp_path):
    def upload_file(name, content=b"image"):
        return editor.http.put("/secret/upload", query_string={"name": name}, data=content)

    assert upload_file("../../My map.PNG").json == upload_file("My map.png").json == {"path": "images/My_map.png"}
    assert upload_file("My map.png", b"other").json == {"path": "images/My_map-2.png"}
    assert upload_file("large.png", bytes(2_000_000)).status_code == 200
    assert "larger than 2 MB" in upload_file("large.png", bytes(2_000_001)).json["error"]
    assert upload_file("model.py").status_code == upload_file("empty.png", b"").status_code == 422
    shutil.rmtree(editor.directory / "images")
    (outside := tmp_path / "outside").mkdir()
    (editor.directory / "images").symlink_to(outside)
    assert "outside the study folder" in upload_file("map.png").json["error"] and not any(outside.iterdir())


def test_pages_need_the_secret_and_allow_no_inline_code(editor):
    assert editor.http.get("/other/basics").status_code == editor.http.get("/basics").status_code == 404
    policy = editor.http.get("/secret/basics").headers["Content-Security-Policy"]
    assert "script-src 'self';" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize(
    ("action", "path"),
    [
        ("set_value", []),
        ("set_value", ["steps", 99, "text"]),
        ("add_entry", ["title"]),
        ("move_item", ["title"]),
        ("other", []),
    ],
)
def test_an_edit_that_does_not_fit_the_study_is_refused(editor, action, path):
    original = editor.path.read_bytes()
    editor.send_edit(action, path, "text", status=422)
    assert editor.path.read_bytes() == original


def test_stated_probabilities_have_a_field_for_each_variable_and_link(tmp_path):
    editor = EditorClient(tmp_path / "study", "experience")
    editor.send_edit("clear_or_set_value", ["numbers", "strength", "YA->X"], "often")
    page = html.unescape(editor.get_page("network"))
    labels = re.findall(r'<label for="f-numbers-(?:base_rate|strength)-[^"]*">(.*?)</label>', page)
    assert labels == ["All variables", "the soil (YA)", "moths (YB)", "All links", "YA→X", "YB → X"]
    assert "a probability" in list_errors(page, "f-numbers-strength-YA_2d_3eX")[0]
    editor.send_edit("clear_or_set_value", ["numbers", "strength", "YA->X"], "")
    assert editor.read_value("numbers", "strength") == {"*": "50%"}


def test_the_steps_that_count_for_a_bonus_follow_a_renamed_step(tmp_path):
    editor = EditorClient(tmp_path / "study", "experience")
    editor.send_edit("set_value", ["steps", 4, "scored_steps"], ["ratings"])
    editor.send_edit("clear_or_set_value", ["steps", 4, "id"], "judge")
    assert editor.read_value("steps", 4, "scored_steps") == ["judge"]


@pytest.mark.parametrize(
    ("template", "url", "expected_text"),
    [
        ("interventions", "materials", "A workshop has mixed up"),
        ("contingency", "steps?entry=1&screen=table=20/32 vs 12/32", "<b>20</b>"),
    ],
)
def test_the_preview_shows_what_is_being_edited(tmp_path, template, url, expected_text):
    page = (editor := EditorClient(tmp_path / "study", template)).get_page(url)
    assert expected_text in editor.get_page(re.search('data-src="(.*?)"', page)[1])
    assert 'id="mechanisms"' not in page


def test_a_level_s_network_reuses_the_study_s_variables_and_materials(tmp_path):
    editor, path = (
        EditorClient(tmp_path / "study", "experience"),
        ["factors", "learning", "levels", "described", "network"],
    )
    assert "Copy the study's network" in editor.get_page("conditions?open=f-factors-0-levels-0-network")
    for name in ("Moths", "YA"):
        editor.send_edit("add_variable", path, name)
    page = editor.send_edit("add_link", path, "YB", argument="YA", url="materials")
    assert editor.read_value(*path) == "YA -> YB"
    assert list_errors(page, "f-domains-0-mechanisms-YA_20_2d_3e_20YB") == ["The mechanism of YA -> YB is missing."]
