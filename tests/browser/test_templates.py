"""Takes each template with a step kind that no other browser test has, by touch on a phone and by keyboard."""

import pytest

from pennylab.experiment import load_study
from pennylab.experiment.steps import KINDS
from pennylab.workflows import load_tables
from tests.browser.test_whole_studies import TEMPLATES as COVERED_TEMPLATES
from tests.support.accessibility import assert_accessible
from tests.support.browser_client import DESKTOP, PHONE, BrowserParticipant
from tests.support.studies import make_study
from tests.support.templates import find_templates_by_kind, make_short_study

TEMPLATES = sorted(set(find_templates_by_kind().values()) - set(COVERED_TEMPLATES))
# Screens with the same elements differ only in their text.
LIST_ELEMENTS = "[...new Set([...document.querySelectorAll('form *')].map(e => e.tagName + e.classList))].sort().join()"


def answer_screen(participant):
    """Chooses the last option of each question, and moves any slider."""
    page = participant.page
    for question in page.locator("fieldset:has([type=radio])").all():
        participant.choose_option(radios := question.locator("[type=radio]"), radios.count() - 1)
    if page.locator("rating-slider").count():
        participant.ratings.append(participant.fill_likelihood())
    with participant.expect_next_screen():
        participant.submit()


def test_the_browser_tests_cover_every_step_kind(tmp_path):
    studies = [load_study(make_study(tmp_path / name, name)) for name in (*TEMPLATES, *COVERED_TEMPLATES)]
    covered_elsewhere = {"accuracy_bonus"}  # by test_accuracy_bonus_screens.py
    assert {step.kind for study in studies for step in study.steps.values()} | covered_elsewhere == KINDS.keys()


@pytest.mark.parametrize(
    ("input_method", "device"), [("touch", PHONE), ("keyboard", DESKTOP)], ids=["phone", "desktop"]
)
@pytest.mark.parametrize("template", TEMPLATES)
def test_a_template_is_accessible_and_stored(
    tmp_path, start_server_without_fitting, new_page, template, input_method, device
):
    study_directory, page, layouts = make_short_study(tmp_path / "s", template), new_page(device), set()
    participant = BrowserParticipant(page, input_method).start(start_server_without_fitting(study_directory).url)
    while True:
        if (layout := page.evaluate(LIST_ELEMENTS)) not in layouts:
            layouts.add(layout)
            assert_accessible(page)
        if participant.screen == "end":
            break
        answer_screen(participant)
    tables = load_tables(study_directory)
    assert tables["participants"]["status"].tolist() == ["completed"]
    for step in load_study(study_directory).steps.values():
        if step.table:
            assert len(table := tables[step.table.name]) >= 2
            assert "rating" not in table or table["rating"].tolist() == participant.ratings
