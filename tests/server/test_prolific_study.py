"""The token, the draft, publishing, and following a study on the fake Prolific."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from pennylab.server import backup, export
from pennylab.server.storage.schema import participants, prolific_submissions
from tests.support.fake_prolific import FAULTS, IP_ADDRESS, TOKEN
from tests.support.http_client import HttpParticipant
from tests.support.prolific_dashboard import DRAFT_FORM, find_field
from tests.support.studies import build_prolific_link, edit_study


def read_all_files(*directories):
    return b"".join(path.read_bytes() for directory in directories for path in directory.rglob("*") if path.is_file())


def test_without_a_token_no_request_is_sent(open_replica, fake_prolific):
    dashboard = open_replica()
    HttpParticipant(dashboard.client, build_prolific_link(1)).advance_until()
    assert {dashboard.get(page).status_code for page in ("", "prolific", "payments")} == {200}
    for action in ("refresh", "draft", "publish", "unmatched", "delete-draft"):
        assert "not connected" in dashboard.post_form(action).text
    assert fake_prolific.requests == []


def test_simulated_data_never_reaches_prolific(open_replica, fake_prolific, monkeypatch):
    monkeypatch.setenv("PENNYLAB_PROLIFIC_TOKEN", TOKEN)
    dashboard = open_replica(simulated=True)
    for action in ("connect", "draft", "refresh", "review"):
        response = dashboard.post_form(action, token=TOKEN, kind="bonus", **DRAFT_FORM)
        assert response.status_code == 400 and "Simulated data never reaches Prolific" in response.text
    assert fake_prolific.requests == []


@pytest.mark.slow
def test_the_token_and_ip_addresses_are_never_stored_logged_or_shown(open_replica, prolific_study, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(1)
    dashboard.pay_due("bonus")
    backup(prolific_study)
    export(prolific_study, tmp_path / "export", workbook=False)
    pages = "".join(dashboard.get(page).text for page in ("", "prolific", "payments", "payments-all.csv"))
    content = read_all_files(prolific_study, tmp_path / "export") + (pages + caplog.text).encode()
    assert b"bulk-bonus-payments" in content and TOKEN.encode() not in content and IP_ADDRESS.encode() not in content
    [token_path] = (tmp_path / "secrets").iterdir()
    assert token_path.stat().st_mode & 0o077 == 0
    assert "Recruiting." in open_replica().read("prolific")
    dashboard.post_action("prolific-disconnect")
    assert not token_path.exists() and "is not connected" in dashboard.read()


@pytest.mark.parametrize(
    ("token", "message"), [("x" * 40, "does not accept the token"), ("two words\r\nX: 1", "not a Prolific API token")]
)
def test_an_invalid_token_is_neither_saved_nor_quoted(open_replica, tmp_path, token, message):
    page = open_replica().post_action("prolific-connect", 400, token=token).text
    assert message in page and token not in page and not (tmp_path / "secrets").exists()


def test_the_token_is_sent_only_over_https_or_loopback(open_replica, monkeypatch):
    monkeypatch.setenv("PENNYLAB_PROLIFIC_URL", "ftp:not-https")
    assert "must start with https://" in open_replica().post_action("prolific-connect", 400, token=TOKEN).text


def test_the_draft_has_the_link_and_an_action_for_each_code(open_replica, fake_prolific):
    open_replica().create_draft(reward=" £2,3 ")
    study = fake_prolific.study
    assert study["external_study_url"] == (
        "https://lab.example.org/short/"
        "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert (study["status"], study["reward"], study["total_available_places"]) == ("UNPUBLISHED", 230, 50)
    actions = {entry["code"]: entry["actions"][0]["action"] for entry in study["completion_codes"]}
    assert actions == {"DONE1": "MANUALLY_REVIEW", "NOTHANKS": "REQUEST_RETURN", "FULL3": "REQUEST_RETURN"}


def test_an_invalid_draft_is_refused_and_the_form_keeps_its_values(open_replica, fake_prolific):
    (dashboard := open_replica()).post_action("prolific-connect", token=f" Token {TOKEN}\n")
    for form, message in (
        ({"reward": "1,000"}, "reward must be"),
        ({"reward": "0"}, "reward must be"),
        ({"places": "²"}, "number of places"),
        ({"url": "http://lab.example.org/"}, "public address"),
        ({"url": "https://lab.example.org/?a=1"}, "no question mark"),
        ({"url": "https://lab.example.org/dashboard/"}, "Leave out dashboard/"),
        ({"devices": []}, "at least one device"),
        ({"project": "../x"}, "Choose a project"),
    ):
        page = dashboard.post_action("prolific-draft", 400, **DRAFT_FORM | form | {"description": "<b>Kept"}).text
        assert message in page and "&lt;b&gt;Kept" in page
    assert fake_prolific.studies == {}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_repeated_request_creates_one_draft_and_publishes_once(open_replica, fake_prolific, fault):
    (dashboard := open_replica()).post_action("prolific-connect", token=TOKEN)
    fake_prolific.inject_fault("POST .*/studies/$", fault)
    fake_prolific.inject_fault("/transition/", fault)
    for action, form in (("draft", DRAFT_FORM), ("publish", {"cost": 15000})):
        assert [dashboard.post_form(action, **form).status_code for _ in range(2)][1] == 303
    assert (fake_prolific.study["status"], fake_prolific.balance) == ("PUBLISHING", 1_000_000 - 15000)


def test_only_the_confirmed_cost_of_a_working_study_is_published(open_replica, fake_prolific, prolific_study):
    dashboard = open_replica().create_draft()
    assert "Total £150.00" in dashboard.read("prolific-publish")
    fake_prolific.study["reward"] = 300
    assert "cost on Prolific has changed" in dashboard.post_action("prolific-publish", 400, cost=15000).text
    dashboard.post_action("intake", intake="paused")
    assert "is paused" in dashboard.post_action("prolific-publish", 400, cost=20000).text
    dashboard.post_action("intake", intake="open")
    fake_prolific.balance = 5000
    assert "Add £150.00 to your workspace" in dashboard.read("prolific-publish")
    assert "Insufficient funds" in dashboard.post_action("prolific-publish", 400, cost=20000).text
    edit_study(prolific_study, {"DONE1": "DONE2"})
    dashboard.load_edits()
    assert "lacks the code DONE2" in dashboard.post_action("prolific-publish", 400, cost=20000).text
    assert fake_prolific.study["status"] == "UNPUBLISHED"
    dashboard.post_action("prolific-delete-draft")
    assert fake_prolific.studies == {} and "Set up the draft" in dashboard.read("prolific")


@pytest.mark.slow
@pytest.mark.parametrize("fault", [None, "lose_reply", "drop_request"])
def test_prolific_follows_the_intake(open_replica, fake_prolific, fault):
    dashboard = open_replica().publish_study()
    for intake, expected in (("paused", "PAUSED"), ("open", "ACTIVE"), ("closed", "COMPLETED")):
        dashboard.post_action("intake", intake=intake)
        fake_prolific.inject_fault("/transition/", fault)
        assert ("may be out of date" in dashboard.refresh_page()) == (fault == "drop_request")
        assert "may be out of date" not in dashboard.refresh_page() and fake_prolific.study["status"] == expected


def test_a_refused_transition_or_approval_blocks_no_bonus(open_replica, fake_prolific):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(1)
    dashboard.post_action("intake", intake="closed")
    fake_prolific.faults += [("/transition/", "bad_gateway"), ("/bulk-approve/", "bad_gateway")] * 20
    dashboard.pay_due("approve")
    dashboard.pay_due("bonus")
    fake_prolific.apply_pending()
    assert fake_prolific.get_bonuses() == {1: [425]} and "may not have reached Prolific" in dashboard.read()


def test_a_pause_made_on_prolific_is_not_undone(open_replica, fake_prolific):
    dashboard = open_replica().publish_study()
    fake_prolific.study["status"] = "PAUSED"
    assert "paused on Prolific itself" in dashboard.refresh_page() and fake_prolific.study["status"] == "PAUSED"


@pytest.mark.slow
def test_an_exclusion_resumes_a_full_study_and_offers_a_place(open_replica, fake_prolific):
    dashboard = open_replica().publish_study(places="2")
    dashboard.post_action("target", target="2")
    dashboard.complete_participants(1, 2)
    assert "short Add" not in dashboard.refresh_page() and fake_prolific.study["status"] == "PAUSED"
    dashboard.post_action("exclude", id=1, category="inattentive")
    assert "1 person short" in dashboard.refresh_page() and fake_prolific.study["status"] == "ACTIVE"
    review = dashboard.get("prolific-places?count=1")
    assert "Add for £3.00" in review.text and fake_prolific.study["total_available_places"] == 2
    for _ in range(2):
        dashboard.post_action("prolific-places", total=find_field(review, "total"))
    assert fake_prolific.study["total_available_places"] == 3 and "person short" not in dashboard.read("prolific")


def test_a_return_or_a_timeout_frees_its_slot(open_replica, fake_prolific, database):
    dashboard = open_replica(database).publish_study()
    for number, status in enumerate(("RETURNED", "ACTIVE", "TIMED-OUT"), 1):
        dashboard.start_participant(number)
        fake_prolific.get_submission(number)["status"] = status
    dashboard.refresh_page()
    with dashboard.database.begin_read() as connection:
        assert connection.scalars(select(participants.c.id).filter_by(holds_place=True)).all() == [2]


def test_mismatches_are_shown_both_ways_and_are_not_approved(open_replica, fake_prolific):
    dashboard = open_replica().publish_study()
    dashboard.start_participant(1).advance_until()
    fake_prolific.get_submission(1)["status"] = "TIMED-OUT"
    dashboard.start_participant(2)
    fake_prolific.start_submission(77)
    for number in (2, 77):
        fake_prolific.enter_code(number, "DONE1")
    dashboard.complete_participants(3)
    here_only, there_only = dashboard.refresh_page().split("Finished here, but not")[1].split("Finished on Prolific,")
    assert "p1 Completed Timed-out" in here_only and "p3" not in here_only + there_only
    assert "p2 In progress Awaiting review" in there_only and "1 person with no data here" in there_only
    assert f"{77:024x}" in dashboard.post_form("unmatched").text
    dashboard.pay_due("approve")
    fake_prolific.apply_pending()
    assert fake_prolific.count_statuses() == {"TIMED-OUT": 1, "AWAITING REVIEW": 2, "APPROVED": 1}


def test_an_erased_participant_is_not_stored_again(open_replica, fake_prolific, prolific_study):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(0xABCDEF, 2)
    dashboard.pay_due("bonus")
    dashboard.post_action("erase", id=1, name="p1")
    fake_prolific.apply_pending()
    assert "Bonuses paid £8.50" in dashboard.refresh_page()
    with dashboard.database.begin_read() as connection:
        assert connection.scalars(select(prolific_submissions.c.participant)).all() == [2]
    content, submission = read_all_files(prolific_study), fake_prolific.get_submission(0xABCDEF)
    assert submission["participant_id"].encode() not in content and submission["id"].encode() not in content


def test_participants_are_served_while_a_request_to_prolific_hangs(open_replica, fake_prolific):
    dashboard, is_hanging, is_released = open_replica().publish_study(), threading.Event(), threading.Event()
    dashboard.complete_participants(1)
    participant_client = dashboard.client.application.test_client()
    fake_prolific.inject_fault("/pay/", lambda: is_hanging.set() or (is_released.wait(60) and None))
    with ThreadPoolExecutor() as executor:
        payment = executor.submit(dashboard.pay_due, "bonus")
        assert is_hanging.wait(60)
        assert "DONE1" in HttpParticipant(participant_client, build_prolific_link(2)).advance_until().html
        assert not payment.done()
        is_released.set()
        payment.result()
