"""Nobody is paid twice or left out, through faults, kills, restores and two replicas."""

import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pennylab.server import backup, create_app, payments, restore
from pennylab.server.recruiters.prolific_client import ProlificClient
from pennylab.server.storage.database import Database
from tests.support.fake_prolific import FAULTS, start_fake_prolific
from tests.support.prolific_dashboard import SHORT_STUDY, ProlificDashboard, backdate_batches
from tests.support.servers import wait_until


def release_overdue_batches(dashboard):
    dashboard.post_action("prolific-refresh")
    for batch_id in re.findall(r'<button name="id" value="(\d+)"', dashboard.get("prolific").text):
        dashboard.post_action("prolific-release", id=batch_id)


def pay_remaining(dashboard, database):
    """What an experimenter does a day later."""
    dashboard.fake.faults.clear()
    dashboard.fake.apply_pending()
    backdate_batches(database)
    release_overdue_batches(dashboard)
    for kind in ("approve", "bonus"):
        if quote := dashboard.request_quote(kind):
            dashboard.post_action("prolific-confirm", quote=quote)
    dashboard.fake.apply_pending()
    return dashboard.refresh_page()


@pytest.mark.slow
def test_everyone_on_several_pages_is_approved_and_paid(open_replica, fake_prolific, prolific_study):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(*range(1, 23))
    dashboard.start_participant(23).send({"consent": "0"})
    fake_prolific.enter_code(23, "NOTHANKS")
    fake_prolific.inject_fault("GET .*/submissions/", "rate_limit")
    assert "Pay £124.80" in dashboard.post_form("review", kind="bonus").text and not fake_prolific.pending_effects
    assert "Bonuses paid £93.60" in pay_remaining(dashboard, dashboard.database)
    assert fake_prolific.get_bonuses() == {number: [425] for number in range(1, 23)} | {23: [10]}
    assert fake_prolific.count_statuses() == {"APPROVED": 22, "RETURNED": 1}
    assert payments(prolific_study, "bonus") == payments(prolific_study, "approve") == ""
    assert "follows what Prolific reports" in dashboard.post_action("mark-list", 400, id=2, status="pending").text


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_pay_request_is_never_repeated(open_replica, fake_prolific, prolific_study, fault):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(1)
    quote = dashboard.request_quote("bonus")
    fake_prolific.inject_fault("/pay/", fault)
    dashboard.post_action("prolific-confirm", 400 if fault == "rate_limit" else 303, quote=quote)
    dashboard.post_action("prolific-confirm", 400, quote=quote)
    assert ("It is not known" in dashboard.refresh_page()) == (fault != "rate_limit")
    if fault != "rate_limit":
        assert "may still be paying" in dashboard.post_action("prolific-release", 400, id=1).text
        assert payments(prolific_study, "bonus") == ""
    assert fake_prolific.count_requests("/pay/") == 1
    pay_remaining(dashboard, dashboard.database)
    assert fake_prolific.get_bonuses() == {1: [425]}


@pytest.mark.slow
def test_only_the_missing_part_of_a_batch_becomes_due_again(open_replica, fake_prolific):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(1, 2)
    dashboard.pay_due("bonus")
    fake_prolific.pending_effects.pop()
    assert "Bonuses paid £8.50" in pay_remaining(dashboard, dashboard.database)
    assert fake_prolific.get_bonuses() == {1: [425], 2: [425]}


def test_a_quote_pays_only_what_it_showed(open_replica, fake_prolific):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(1)
    quote = dashboard.request_quote("bonus")
    dashboard.complete_participants(2)
    assert "expired" in dashboard.post_action("prolific-confirm", 400, quote=quote[:-5]).text
    dashboard.post_action("prolific-confirm", quote=quote)
    quote = dashboard.request_quote("bonus")
    dashboard.post_action("prepare-list", kind="bonus")
    dashboard.post_action("prolific-confirm", 400, quote=quote)
    fake_prolific.apply_pending()
    assert fake_prolific.get_bonuses() == {1: [425]}


def test_a_quote_in_the_wrong_unit_is_refused(open_replica, fake_prolific):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(1)
    fake_prolific.amount_factor = 10_000
    assert "425.00 in place of 4.25" in dashboard.post_action("prolific-review", 400, kind="bonus").text


@pytest.mark.slow
def test_bonuses_paid_after_a_restored_backup_are_held(open_replica, fake_prolific, prolific_study, tmp_path):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(1, 2)
    backup_path = backup(prolific_study)
    pay_remaining(dashboard, dashboard.database)
    restore(prolific_study, backup_path, database=(url := f"sqlite:///{tmp_path}/restored.sqlite"))
    restored = open_replica(url)
    assert "p2 got £4.25 there" in restored.refresh_page() and not restored.request_quote("bonus")
    restored.post_action("prolific-held", participants="1 2", answer="same")
    assert "Bonuses paid £8.50" in pay_remaining(restored, restored.database)
    assert fake_prolific.get_bonuses() == {1: [425], 2: [425]}


def test_a_bonus_that_prolific_reports_is_on_no_manual_list(open_replica, fake_prolific, prolific_study):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(1, 2)
    fake_prolific.get_submission(1)["bonus_payments"].append(425)
    dashboard.refresh_page()
    assert payments(prolific_study, "bonus") == f"{2:024x},4.25\n"
    dashboard.post_action("prepare-list", kind="bonus")
    assert dashboard.get("list.csv?id=1").text == f"{2:024x},4.25\n"
    assert "already shows a bonus for 1 person" in dashboard.read("payments")
    assert "has bonuses for 1 person, and is not marked paid" in dashboard.read("prolific")
    dashboard.post_action("prolific-held", participants="1", answer="unrelated")
    assert payments(prolific_study, "bonus") == f"{1:024x},4.25\n"


@pytest.mark.parametrize(("answer", "expected"), [("unrelated", [100, 425]), ("same", [100, 325])])
def test_the_experimenter_decides_what_an_earlier_bonus_was(open_replica, fake_prolific, answer, expected):
    dashboard = open_replica().publish_study()
    dashboard.complete_participants(1)
    fake_prolific.get_submission(1)["bonus_payments"].append(100)
    assert not dashboard.request_quote("bonus")
    for _ in range(2):
        dashboard.post_action("prolific-held", participants="1", answer=answer)
    assert "Bonuses paid £4.25" in pay_remaining(dashboard, dashboard.database)
    assert fake_prolific.get_bonuses() == {1: expected}


class Killed(BaseException):
    """Unwinds a request without running any of its error handling."""


def confirm_until_killed(dashboard, quote, request_index, is_after_request):
    send_once, request_count = ProlificClient._send_once, 0

    def send_or_exit(*arguments, **options):
        nonlocal request_count
        if (request_count := request_count + 1) <= request_index:
            return send_once(*arguments, **options)
        if is_after_request:
            send_once(*arguments, **options)
        raise Killed

    with patch.object(ProlificClient, "_send_once", send_or_exit), suppress(Killed):
        dashboard.post_form("confirm", quote=quote)


FAULT = st.tuples(st.sampled_from(["/pay/", "/pay/", "approve", "bonus-payments/$", "GET"]), st.sampled_from(FAULTS))
ROUND = st.fixed_dictionaries(
    {
        "arrival_count": st.integers(0, 2),
        "kind": st.sampled_from(["bonus", "bonus", "approve"]),
        "faults": st.lists(FAULT, max_size=2),
        "ending": st.sampled_from(["confirm", "race", "replay"]) | st.tuples(st.integers(1, 3), st.booleans()),
        "delay": st.sampled_from(["none", "minutes", "hours"]),
    }
)


@pytest.mark.slow
def test_any_sequence_of_faults_pays_everyone_once(database, request):
    @settings(max_examples=16 if database.startswith("sqlite") else 6)
    @given(st.lists(ROUND, min_size=3, max_size=6))
    def run_rounds(rounds):
        with ExitStack() as stack:
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            fake = stack.enter_context(start_fake_prolific(directory, poll_seconds=0.01))
            (directory / "study.yaml").write_text(SHORT_STUDY)
            url = None if database.startswith("sqlite") else request.getfixturevalue("cluster").create_database()
            apps = [create_app(directory, url) for _ in range(2)]
            storage, _ = (stack.enter_context(closing(app.extensions["database"])) for app in apps)
            replicas = [ProlificDashboard(fake, app.test_client(), directory, url) for app in apps]
            replicas[0].publish_study().complete_participants(1)
            quotes = []
            for index, step in enumerate(rounds):
                first, second = replicas[index % 2], replicas[1 - index % 2]
                for _ in range(step["arrival_count"]):
                    second.complete_participants(len(fake.submissions) + 1)
                fake.faults += step["faults"]
                quotes.append(quote := first.request_quote(step["kind"]) or "")
                if step["ending"] == "race":
                    pair = [quote, second.request_quote(step["kind"]) or ""]
                    with ThreadPoolExecutor() as executor:
                        list(executor.map(lambda replica, own: replica.post_form("confirm", quote=own), replicas, pair))
                elif isinstance(step["ending"], tuple):
                    confirm_until_killed(second, quote, *step["ending"])
                else:
                    for earlier in reversed(quotes) if step["ending"] == "replay" else [quote]:
                        assert second.post_form("confirm", quote=earlier).status_code in (303, 400)
                if step["delay"] != "none":
                    fake.apply_pending()
                if step["delay"] == "hours":
                    fake.faults.clear()
                    backdate_batches(storage)
                    release_overdue_batches(first)
            count = len(fake.submissions)
            assert f"Bonuses paid £{4.25 * count:.2f}" in pay_remaining(replicas[1], storage)
            assert fake.get_bonuses() == {number: [425] for number in range(1, count + 1)}
            assert fake.count_statuses() == {"APPROVED": count}

    run_rounds()


def test_replicas_that_are_killed_while_paying(fake_prolific, prolific_study, database, start_server_without_fitting):
    fake = fake_prolific
    servers = [start_server_without_fitting(prolific_study, "--database", database) for _ in range(2)]
    clients = [httpx.Client(base_url=server.url, timeout=60) for server in servers]
    victim, survivor = (ProlificDashboard(fake, client, prolific_study, database) for client in clients)
    victim.publish_study()
    for number, fault in ((1, "lose_reply"), (2, "drop_request")):
        if number > 1:
            servers[0].start()
        survivor.complete_participants(number)
        fake.inject_fault("/pay/", lambda fault=fault: servers[0].kill_all() or fault)
        with pytest.raises(httpx.TransportError):
            victim.pay_due("bonus")
        assert "It is not known" in survivor.refresh_page() and not survivor.request_quote("bonus")
        wait_until(lambda: fake.apply_pending() or "Bonuses paid £4.25" in survivor.read("prolific"))  # by polling
    assert fake.get_bonuses() == {1: [425]} and fake.count_requests("/pay/") == 2
    with closing(Database(database)) as storage:
        assert "Bonuses paid £8.50" in pay_remaining(survivor, storage)
    assert fake.get_bonuses() == {1: [425], 2: [425]} and fake.count_statuses() == {"APPROVED": 2}
    survivor.post_action("intake", intake="paused")
    wait_until(lambda: fake.study["status"] == "PAUSED")
    assert "Traceback" not in servers[1].output
    for client in clients:
        client.close()
