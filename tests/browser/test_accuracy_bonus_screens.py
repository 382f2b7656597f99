"""The screens of the accuracy bonus, on a phone."""

from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser_client import BrowserParticipant
from tests.support.prolific_dashboard import SHORT_STUDY
from tests.support.studies import build_prolific_link


def test_the_rule_comes_first_and_the_amount_last(tmp_path, start_server_without_fitting, new_page):
    steps = """steps:
  - {kind: accuracy_bonus, amount: 1.50, currency: $}
  - {kind: ratings, show_intro: false, shuffle: false, queries: [B|A=0, B|A=1]}
  - {kind: debrief, text: Thank you.}
numbers: {base_rate: 0.5, strength: 0.4, background: 0}
"""
    (tmp_path / "study.yaml").write_text(SHORT_STUDY.partition("steps:")[0] + steps)
    page = new_page()
    participant = BrowserParticipant(page, "touch")
    participant.start(start_server_without_fitting(tmp_path).url + build_prolific_link(1))
    expect(page.get_by_text("You can earn up to $1.50 extra.")).to_be_visible()
    assert_accessible(page)
    participant.advance_until("end")
    assert [rating for *_, rating in participant.ratings] == [0, 37]  # the true answers are 0 and 40
    expect(page.get_by_text("Your bonus for accuracy is $1.50.")).to_be_visible()
    assert_accessible(page)
