"""Edits of the templates after which a design would silently differ from what was typed."""

import pytest

from pennylab.experiment import load_study
from tests.support.studies import append_settings, assert_refused, make_study

FAST = "steps: {ratings: {deadline: 6}}"
RATINGS = "  - kind: ratings"
BONUS = "  - {kind: accuracy_bonus, amount: 50, currency: %s, rule: Linear, scored_steps: ratings}\n" + RATINGS


@pytest.mark.parametrize(
    ("template", "old", "new", "expected_line", "expected_message"),
    [
        ("time-pressure", "  slow:", "  Fast:", "Fast:", "one name in the data"),
        ("time-pressure", "factors:", "factors:\n  dose: {levels: [1, 1.0]}", "dose:", "one name in the data"),
        ("time-pressure", "factors:", "factors:\n  dose: {levels: [0,5, 2,7]}", "dose:", "'0' and '5' two entries"),
        ("time-pressure", FAST, "words: {advice: Hurry.}", "words:", "No text has {advice}"),
        ("time-pressure", FAST, "intro: Hurry.", "intro: Hurry", "no instructions are shown with pace=fast"),
        ("time-pressure", FAST, "mechanisms: {YA -> X: Mud.}", "mechanisms: {", "no instructions are shown"),
        ("time-pressure", FAST, "steps: {ratings: {show_intro: no, text: Hurry.}}", "steps: {", "hides the screen"),
        ("time-pressure", FAST, "steps:\n          ratings:\n            text: Trial #1", "text:", "not see '#1"),
        ("time-pressure", FAST, "steps: {ratings: {scale: [No, never, Yes]}}", "steps: {", "two entries"),
        ("many-items", "show_intro: false", "show_intro: false\n    title: Judge", "title: Judge", "hides the screen"),
        ("forced-choice", "- A|B=1 vs", "- A|B=1,E=? vs", "- A|B=1,E=?", "always lists them all"),
        ("experience", "attempts: 3", "ask_numbers: true", "ask_numbers:", "never shown"),
        ("experience", RATINGS, BONUS % "p", "- {kind: accuracy_bonus", "would pay 50 of those"),
        ("experience", RATINGS, BONUS % "$" + "\n    scale: [Low, High]", "- {kind: accuracy", "scale has labels"),
        ("interventions", "domains:", "numbers: {base_rate: 20%}\ndomains:", "- kind: interv", "would be 0%"),
    ],
)
def test_check_refuses_a_setting_that_would_mislead(tmp_path, template, old, new, expected_line, expected_message):
    assert_refused(make_study(tmp_path, template, {old: new}), expected_line, expected_message)


def test_items_whose_names_differ_only_in_case_are_refused(tmp_path):
    table = make_study(tmp_path, "many-items") / "items.csv"
    table.write_text(table.read_text("utf-8").replace("bakery,", "Orchard,", 1), "utf-8")
    assert_refused(tmp_path, "Orchard,", "one name in the data")


def test_a_text_that_only_one_level_hides_is_accepted(tmp_path):
    edits = {FAST: "steps: {ratings: {show_intro: no}}", RATINGS: f"{RATINGS}\n    text: Judge."}
    assert load_study(make_study(tmp_path, "time-pressure", edits)).steps["ratings"].text == "Judge."


def test_numbers_in_the_materials_can_be_asked_for(tmp_path):
    edits = {"attempts: 3": "ask_numbers: true", "of its fruit.": "of its fruit, in {YA.strength_on_X} of 100."}
    assert load_study(make_study(tmp_path, "experience", edits)).steps["quiz"].ask_numbers


def test_an_interventions_step_with_its_own_numbers_is_accepted(tmp_path):
    make_study(tmp_path, "interventions", {"tests: 3": "base_rate: 0\n    set_to: Either"})
    step = load_study(append_settings(tmp_path, "numbers: {base_rate: 20%}")).steps["interventions"]
    assert (step.base_rate, step.set_to) == (0, "either")


def test_options_are_case_insensitive_and_a_currency_code_is_set_apart(tmp_path):
    edits = {"sampling: matched": "sampling: Drawn", RATINGS: BONUS % "CHF"}
    study = load_study(make_study(tmp_path, "experience", edits))
    bonus = study.steps["accuracy_bonus"]
    assert (study.steps["experience"].sampling, bonus.rule, bonus.scored_steps) == ("drawn", "linear", ["ratings"])
    assert bonus.format_money(study.get_context(study.cells[0])) == "CHF\xa050.00"
