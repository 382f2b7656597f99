"""Takes a served study through the fake Prolific in Chromium, from the token to the last bonus."""

import re

import httpx
from playwright.sync_api import expect

from pennylab.server import password
from tests.support.accessibility import assert_accessible
from tests.support.fake_prolific import TOKEN
from tests.support.http_client import HttpParticipant


def complete_over_http(link):
    url, _, query = link.partition("?")
    with httpx.Client(base_url=url, timeout=60) as client:
        HttpParticipant(client, f"?{query}").advance_until()


def run_study_from_draft_to_paid(page, url, study_directory, fake, complete_study=complete_over_http, on_screen=None):
    """Two participants take part, and are approved and paid. The study needs a bonus for completing.

    `complete_study(link)` takes one participant to the end. `on_screen(name)` replaces the accessibility check.
    """

    def check_screen(name, text):
        expect(page.get_by_text(text).first).to_be_visible()
        assert TOKEN not in page.content()
        on_screen(name) if on_screen else assert_accessible(page)

    def click_control(name, role="button"):
        page.get_by_role(role, name=name).click()

    page.goto(f"{url}dashboard/")
    page.get_by_label("Password").fill(password(study_directory))
    click_control("Log in")
    page.get_by_role("navigation").get_by_role("link", name="Prolific").click()
    check_screen("connect", "Connect your Prolific account")
    assert fake.requests == []
    page.get_by_label("API token").fill(TOKEN)
    click_control("Connect")
    check_screen("connected", "Your account is connected")

    click_control("Set up the draft", "link")
    expect(page.get_by_label("The study's address")).to_have_value(url)
    values = {"Description": "Judge how likely things are.", "Places": "2", "Minutes": "15", "Reward": "2.25"}
    for label, value in values.items():
        page.get_by_label(label, exact=True).fill(value)
    check_screen("draft-form", "What participants see")
    click_control("Create the draft")
    check_screen("draft", "will cost £6.00")
    click_control("Review and publish", "link")
    check_screen("publish", "£9.00 an hour")
    assert fake.study["status"] == "UNPUBLISHED"
    click_control("Publish for £6.00")
    expect(page.get_by_text("Being published.")).to_be_visible()
    fake.apply_pending()

    for number, link in [(number, fake.start_submission(number)) for number in (1, 2)]:
        complete_study(link)
        fake.enter_code(number, fake.study["completion_codes"][0]["code"])
    click_control("Read again now")
    check_screen("due", "2 people finished both here and on Prolific")
    click_control("Review approvals")
    check_screen("approve", "Rewards for 2 people")
    click_control("Approve and pay £4.50")
    click_control("Review bonuses")
    check_screen("bonus", "Bonuses for 2 people")
    amount = page.locator(".receipt dd").first.inner_text()
    fake.inject_fault("/pay/", "lose_reply")
    click_control(re.compile("^Pay £"))
    check_screen("unknown", "It is not known whether Prolific received this")
    fake.apply_pending()
    expect(page.locator(".flag")).to_have_text(["Paid", "Approved"])  # by polling, with no click
    check_screen("paid", "No bonuses are due")

    assert fake.count_statuses() == {"APPROVED": 2} and fake.count_requests("/pay/") == 1
    [first], [second] = fake.get_bonuses().values()
    assert amount == f"£{(first + second) / 100:,.2f}"
