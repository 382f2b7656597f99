"""The Prolific pages in Chromium, against the fake."""

from tests.support.accessibility import assert_accessible
from tests.support.browser_client import DESKTOP, PHONE
from tests.support.fake_prolific import start_fake_prolific
from tests.support.prolific_walkthrough import run_study_from_draft_to_paid
from tests.support.studies import PROLIFIC, append_settings


def test_a_study_goes_from_draft_to_paid(study, start_server_without_fitting, new_page, tmp_path):
    page = new_page(DESKTOP)

    def check_phone_layout(_name):
        page.set_viewport_size(PHONE["viewport"])
        assert_accessible(page)

    with start_fake_prolific(tmp_path) as fake:
        url = start_server_without_fitting(append_settings(study, PROLIFIC)).url
        run_study_from_draft_to_paid(page, url, study, fake, on_screen=check_phone_layout)
    assert fake.get_bonuses() == {1: [425], 2: [425]}
