"""The text that participants read, in English and in translation."""

import html
import json
import re
import shutil
from pathlib import Path
from random import Random

import pytest

from pennylab.experiment import StudyError, default_wording, load_study, new_study
from pennylab.experiment.content.wording import read_default_wording_file
from pennylab.experiment.content.wording_fallbacks import SUPPLEMENT_OF, VARIANT_OF
from pennylab.experiment.study.scaffold import TEMPLATES
from pennylab.experiment.study.session_state import SessionState
from pennylab.server import create_app
from pennylab.server.pages.renderer import render_screen
from tests.support.http_client import HttpParticipant
from tests.support.learning_studies import NUMBERS, format_interventions_step, write_study
from tests.support.screens import render_screens
from tests.support.studies import append_settings, edit_study, make_study

GERMAN_STUDY = """
title: Wetter
language: de
network: A & B -> E, B -> C, E -| C
senses: {one: {A: high, B: low, C: high, E: low}}
steps:
  - kind: instructions
  - {kind: page, text: "Sie lesen über {E.object}."}
  - {kind: ratings, queries: [E=0|A=1]}
  - kind: debrief
wording:
  causes: "{cause} {cause.can} {effect.object} verursachen."
  prevents: "{cause} {cause.can} {effect.object} verhindern."
  together: "{first} mit {second.with}"
  rating_question: Wie wahrscheinlich hat {case.this} {asked.object}?
domains:
  weather:
    forms: {this: dieses Gebiet}
    mechanisms: {A & B -> E: x, B -> C: x, E -| C: x}
    variables:
      A:
        name: Ozonwerte
        values: {high: hohe Ozonwerte, normal: normale Ozonwerte}
        forms:
          can: können
          object: {high: hohe Ozonwerte, normal: normale Ozonwerte}
          with: {high: hohen Ozonwerten, normal: normalen Ozonwerten}
      B:
        name: Feuchte
        values: {low: niedrige Feuchte, normal: normale Feuchte}
        forms:
          can: kann
          object: {low: niedrige Feuchte, normal: normale Feuchte}
          with: {low: niedriger Feuchte, normal: normaler Feuchte}
      C:
        name: Regen
        present: starker Regen
        absent: kein Regen
        forms:
          can: kann
          object: {present: starken Regen, absent: keinen Regen}
          with: {present: starkem Regen, absent: keinem Regen}
      E:
        name: Druck
        values: {low: niedriger Druck, normal: normaler Druck}
        forms:
          can: kann
          object: {low: niedrigen Druck, normal: normalen Druck}
          with: {low: niedrigem Druck, normal: normalem Druck}
"""


@pytest.fixture
def visitor(study):
    return HttpParticipant(create_app(study).test_client())


@pytest.fixture
def german_study(tmp_path):
    (tmp_path / "study.yaml").write_text(GERMAN_STUDY, "utf-8")
    return tmp_path


def test_the_attempt_limit_is_stated_before_it_is_reached(visitor):
    assert "If you cannot pass the quiz, the study ends early" in visitor.html
    assert "You must pass it" in visitor.advance_until("The variables").html
    for _ in range(2):
        assert "still wrong on attempt 3, the study ends" in visitor.advance_until('name="q0"').html
        review = visitor.fail_quiz_attempt().json["html"]
        assert "before your next attempt" in review and "once more" not in review
    assert "This is your last attempt" in visitor.advance_until('name="q0"').html
    assert "try again" not in visitor.html
    assert "You passed" not in visitor.fail_quiz_attempt().json["html"]


def test_no_quiz_is_announced_in_a_study_without_one(study):
    edit_study(study, {"  - kind: quiz\n    attempts: 3\n": ""})
    instructions = render_screens(study)["instructions"]
    assert len(instructions) == 2 and not any("quiz" in screen for screen in instructions)


@pytest.mark.parametrize("miss_count", [0, 1, 2])
def test_a_pass_is_acknowledged_on_the_next_screen_only(visitor, miss_count):
    for _ in range(miss_count):
        assert "You passed" not in visitor.fail_quiz_attempt().json["html"]
    assert "You passed" not in visitor.advance_until('name="q0"').html
    visitor.send(visitor.build_default_form())
    assert "You passed" in visitor.html and "You passed" in visitor.client.get(visitor.address).text
    assert "You passed" not in visitor.send(visitor.build_default_form()).json["html"]


def test_the_question_about_one_cause_names_a_taught_value_and_has_plain_options(study):
    quiz = render_screens(study)["quiz"][0]
    question = "In economies with normal trade deficits, can high interest rates still cause high retirement savings?"
    assert re.search(re.escape(question) + r" (Yes\. No\.|No\. Yes\.)", quiz)


def test_the_first_screen_of_instructions_introduces_the_cases_and_the_marks(study):
    variables, links = render_screens(study)["instructions"][:2]
    assert "asked about different economies" in variables and "these economies" not in links
    assert "“high interest rates” have a dark bar" in variables


def test_each_sample_task_is_introduced_once(tmp_path):
    screens = render_screens(make_study(tmp_path, "learning"))
    assert ["you will see several samples" in screen for screen in screens["likelihood"]] == [True] + [False] * 5
    assert ["A theory is a diagram" in screen for screen in screens["network-choice"]] == [True, False, False]


@pytest.mark.parametrize(
    ("cell_index", "order"), [(0, ["unmentioned", "mentioned"]), (1, ["mentioned", "unmentioned"])]
)
def test_consecutive_ratings_steps_are_numbered_as_rounds(tmp_path, cell_index, order):
    screens = render_screens(make_study(tmp_path, "neglect"), cell_index)
    first, second = (screens[name][0] for name in order)
    assert "round 1 of 2" in first and "You will see" in first
    assert "round 2 of 2" in second and re.search(r"Next come \d+ more trees", second)


@pytest.mark.parametrize("template", TEMPLATES)
def test_no_template_shows_an_unfilled_placeholder(tmp_path, template):
    new_study(tmp_path, template)
    screens = render_screens(tmp_path, -1)
    assert "were made up" in screens["debrief"][0]
    assert not any("{" in screen for step_screens in screens.values() for screen in step_screens)


def test_verbs_and_inflections_agree_with_each_variable(german_study):
    screens = render_screens(german_study)
    links = screens["instructions"][1]
    assert "Hohe Ozonwerte mit niedriger Feuchte können niedrigen Druck verursachen." in links
    assert "Niedrige Feuchte kann starken Regen verursachen." in links
    assert "Niedriger Druck kann starken Regen verhindern." in links
    assert "Sie lesen über niedrigen Druck." in screens["page"][0]
    assert "Wie wahrscheinlich hat dieses Gebiet normalen Druck?" in screens["ratings"][1]


def test_forms_do_not_change_the_design(german_study):
    design = load_study(german_study).design
    edit_study(german_study, {"can: können": "can: könnten"})
    assert load_study(german_study).design == design


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("          can: können\n", "", "Another variable has the form 'can'"),
        ("{low: niedrigen Druck, ", "{high: hohen Druck, ", "'object' of E has no words for 'low'"),
        (", absent: keinen Regen", "", "'object' of C has no words for 'normal'"),
        ("can: können", "can: können\n          absent: x", "cannot be called 'absent'"),
        ("{cause.can}", "{cause.cann}", "Did you mean 'cause.can'?"),
        ("{case.this}", "{case.that}", "Did you mean 'case.this'?"),
    ],
)
def test_a_missing_or_misspelled_form_is_refused(german_study, old, new, expected):
    edit_study(german_study, {old: new})
    with pytest.raises(StudyError, match=re.escape(expected)):
        load_study(german_study)


def test_the_released_wording_file_passes_check_and_keeps_the_design(study):
    design = load_study(study).design
    shutil.copy(Path(__file__).with_name("released-wording.yaml"), study / "words.yaml")
    assert load_study(append_settings(study, "wording_file: words.yaml")).design == design
    quiz = render_screens(study)["quiz"][0]
    assert "without high trade deficits?" in quiz and "Yes, by itself." in quiz


def read_released_keys():
    released_text = Path(__file__).with_name("released-wording.yaml").read_text("utf-8")
    return set(re.findall(r"^(\w+):", released_text, re.MULTILINE))


def test_each_key_is_defined_once_and_fallbacks_lead_to_released_keys():
    fallbacks = VARIANT_OF | SUPPLEMENT_OF
    assert set(fallbacks.values()) <= read_released_keys() <= default_wording().keys() >= fallbacks.keys()
    assert re.findall(r"^(\w+):", read_default_wording_file(), re.MULTILINE) == list(default_wording())


def test_a_specific_error_falls_back_on_the_translated_general_error(study):
    question = "  - {kind: questionnaire, questions: [{id: age, type: number, ask: Alter, min: 1, max: 99}]}\n"
    edit_study(study, {"  - kind: instructions\n": question + "  - kind: instructions\n"})
    append_settings(study, "language: de\nwording:\n  number_needed: Bitte eine Zahl von {low} bis {high}.")
    visitor = HttpParticipant(create_app(study).test_client()).advance_until("Alter")
    assert visitor.send({"q0": "zehn"}).json["error"] == "Bitte eine Zahl von 1 bis 99."


def test_wording_with_the_released_placeholders_is_still_used(study):
    append_settings(
        study, "wording:\n  quiz_alone: Does {cause} give {effect} without {other}?\n  links_text: About these {cases}."
    )
    screens = render_screens(study)
    assert "give high retirement savings without high trade deficits?" in screens["quiz"][0]
    assert "About these economies." in screens["instructions"][1]


@pytest.mark.parametrize("template", ["default", "learning", "neglect"])
def test_a_translation_without_the_added_keys_gains_no_english(tmp_path, template):
    added_keys = default_wording().keys() - read_released_keys() - {"pennies_more", "pennies_unseen"}
    lines = [
        f"{key}: {' '.join([f'текст{index}', *re.findall('{.*?}', text)])}"
        for index, (key, text) in enumerate(default_wording().items())
        if key not in added_keys
    ]
    study_directory = append_settings(make_study(tmp_path, template), "language: ru\nwording_file: ru.yaml")
    (study_directory / "ru.yaml").write_text("\n".join(lines), "utf-8")
    text = " ".join(screen for screens in render_screens(study_directory).values() for screen in screens)
    fragments = [max(re.split("{.*?}", default_wording()[key]), key=len) for key in added_keys]
    assert "текст" in text and "{" not in text
    own_text = (study_directory / "study.yaml").read_text("utf-8")  # which is English, and has words such as "This "
    assert [each for each in fragments if len(each) > 3 and each in text and each not in own_text] == []


def test_an_english_study_with_its_own_wording_still_gets_added_sentences(study):
    append_settings(study, "wording:\n  quiz_attempt: Try {attempt} of {attempts}.")
    visitor = HttpParticipant(create_app(study).test_client()).advance_until('name="q0"')
    assert "Try 1 of 3." in visitor.html and "the study ends" in html.unescape(visitor.html)


def test_a_timed_step_explains_its_screen_before_the_first_timer(tmp_path):
    first, second = (
        text for text in render_screens(make_study(tmp_path, "time-pressure"))["ratings"] if "round" in text
    )
    assert "This could be either way" in first and "Tap it to answer" in first and "how confident" in first
    assert "either way" not in second


def test_a_single_question_is_introduced_in_the_singular(tmp_path):
    introduction, _ = render_screens(write_study(tmp_path, "{kind: ratings, queries: [C|A=1]}"))["ratings"]
    assert "one question" in introduction and "1 cases" not in introduction


def test_many_items_asks_about_the_alternative_last(tmp_path):
    study = load_study(make_study(tmp_path, "many-items"))
    queries = [
        trial["query"] for trial in study.generate_schedule(study.cells[0], Random(0))["trials"] if "query" in trial
    ]
    assert set(queries[::4] + queries[1::4]) == {"E|C=1", "C|E=1"}


def render_html(study_directory):
    study = load_study(study_directory)
    schedule = study.generate_schedule(study.cells[0], Random(0))
    states = (SessionState(study, schedule, position) for position in range(len(schedule["trials"])))
    return "".join(render_screen(state, printing=True) for state in states)


def test_a_diagram_s_accessible_name_has_the_numbers_that_it_shows(tmp_path):
    for settings, is_shown in ((NUMBERS, True), (NUMBERS.replace("}", ", show_in_diagram: false}"), False)):
        write_study(tmp_path, "{kind: page, text: Look., show_diagram: true}", settings=settings)
        [name] = re.findall(r'aria-label="([^"]*)"', render_html(tmp_path))
        assert re.findall(r"(\d+) out of 100", name) == (["50", "50", "20", "50", "50"] if is_shown else [])


def test_materials_and_wording_stay_text_in_the_newer_steps(tmp_path):
    steps = (
        "{kind: accuracy_bonus, amount: 1, currency: <x-a>, scored_steps: experience}",
        "{kind: experience, predict: C, cases: {A C: 1}}",
        format_interventions_step("feedback: true, deadline: 9, confidence: true"),
        "{kind: forced-choice, pairs: [A|do(C=1) vs A|C=1], title: <x-a>}",
        "{kind: contingency, link: A -> C, tables: [6/8 vs 2/8], scale: [<x-a>, b]}",
    )
    wording = {key: f'{text} "><x-a>' for key, text in default_wording().items()}
    write_study(tmp_path, *steps, settings=f"{NUMBERS}\nwording: {json.dumps(wording)}")
    edit_study(tmp_path, {"red, present: red on": """'"><x-a>', present: '"><x-a>'"""})
    page = render_html(tmp_path)
    assert "<x-a" not in page and page.count("&lt;x-a") > 100
