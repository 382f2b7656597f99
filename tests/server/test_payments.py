"""The payment ledger, through the dashboard, the commands and `payments`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pennylab.experiment import InputError
from pennylab.server import create_app, payments
from pennylab.server.storage.schema import get_utc_now
from tests.support.dashboard_client import DashboardClient
from tests.support.http_client import HttpParticipant
from tests.support.studies import PROLIFIC, append_settings, edit_study

SHORT_STUDY = """title: t
network: A -> B
steps: [{kind: consent, text: Hello}, {kind: pennies}, {kind: debrief}]
domains: {d: {variables: {A: a, B: b}, mechanisms: {}}}
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.yaml").write_text(SHORT_STUDY)
    return append_settings(tmp_path, PROLIFIC.replace("target: 2", "target: 50"))


@pytest.fixture
def experimenter(app, study, database):
    return DashboardClient(app.test_client(), study, database)


def start_participant(app, number, study_id="s7"):
    return HttpParticipant(app.test_client(), f"?PROLIFIC_PID={number:024x}&STUDY_ID={study_id}")


def format_bonuses(*numbers, amount="4.25"):
    return "".join(f"{number:024x},{amount}\n" for number in numbers)


def test_a_list_is_marked_paid_exactly_as_downloaded(app, experimenter, study, database):
    late = start_participant(app, 1)
    start_participant(app, 2).advance_until()
    experimenter.post_action("prepare-list", kind="bonus", study_id="s7")
    downloaded = experimenter.get("list.csv?id=1").text
    late.advance_until()
    edit_study(study, {"4.25": "0.10"})
    experimenter.load_edits()
    start_participant(app, 3).advance_until()
    assert downloaded == experimenter.get("list.csv?id=1").text == format_bonuses(2)
    for _ in range(2):
        experimenter.post_action("mark-list", id=1, status="paid")
    assert payments(study, "bonus", database=database) == format_bonuses(1) + format_bonuses(3, amount="0.10")
    assert payments(study, "approve", database=database).count("\n") == 3
    assert "Bonuses for 2 people, 4.35 in all" in experimenter.read("payments")
    assert [line.rpartition(",")[2] for line in payments(study, database=database).split()[1:]] == [
        "0.00",
        "4.25",
        "0.00",
    ]
    assert experimenter.get("list.csv?id=1").status_code == 400


def test_concurrent_requests_put_each_bonus_on_one_list(app, experimenter, study, database):
    start_participant(app, 1).advance_until()
    tabs = [DashboardClient(app.test_client(), study, database) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda tab: tab.post_action("prepare-list", kind="bonus", study_id="s7"), tabs))
    assert [experimenter.get(f"list.csv?id={number}").status_code for number in (1, 2)] == [200, 400]


def test_a_discarded_list_is_due_again_and_can_never_be_marked_paid(app, experimenter, study, database):
    start_participant(app, 1).advance_until()
    experimenter.post_action("prepare-list", kind="bonus", study_id="s7")
    experimenter.post_action("mark-list", id=1, status="paid")
    experimenter.post_action("mark-list", id=1, status="discarded", expect=400)
    experimenter.post_action("mark-list", id=1, status="pending")
    assert payments(study, "bonus", database=database) == ""
    experimenter.post_action("mark-list", id=1, status="discarded")
    assert payments(study, "bonus", database=database) == format_bonuses(1)
    for status in ("paid", "pending", "unknown"):
        experimenter.post_action("mark-list", id=1, status=status, expect=400)


@pytest.mark.slow
def test_each_study_id_has_its_own_list(app, study, database, cli):
    for number, study_id in enumerate(["s7", "s8", "S7", ""], 1):
        start_participant(app, number, study_id).advance_until()
    with pytest.raises(InputError, match="its own list: s7, s8"):
        payments(study, "bonus", database=database)

    def run_command(command, *options, fails=None):
        return cli(command, study, "--database", database, *options, fails=fails).out

    assert run_command("payments", "--list", "bonus", "--study-id", "s7") == format_bonuses(1, 3)
    run_command("payments", "--study-id", "s9", fails="none, s7, s8")
    assert "List 1: pending, bonus, study ID s7, people 2, total 8.50" in run_command("ledger", "--prepare", "bonus")
    lists = [run_command("ledger", "--print", number) for number in (1, 2, 3)]
    assert lists == [format_bonuses(1, 3), format_bonuses(2), format_bonuses(4)]
    run_command("ledger", "--paid", 1)
    run_command("ledger", "--discard", 2)
    run_command("ledger", "--paid", 4, fails="no payment list 4")
    assert run_command("payments", "--list", "bonus") == format_bonuses(2)


def test_the_study_id_is_kept_with_other_parameters_and_updated_on_resuming(study):
    edit_study(study, {"  target: 50": "  keep_parameters: [wave]"})
    app = create_app(study)
    start_participant(app, 1, "first")
    start_participant(app, 1, "second").advance_until()
    start_participant(app, 1, "third")
    assert payments(study, "bonus", study_id="second") == format_bonuses(1)


@pytest.mark.slow
def test_payments_made_before_the_ledger_can_be_recorded(app, experimenter, study, database):
    start_participant(app, 1).advance_until()
    cutoff = get_utc_now().isoformat()
    start_participant(app, 2).advance_until()
    for invalid in ("yesterday", "2001-01-01"):
        experimenter.post_action("prepare-list", kind="approve", study_id="s7", finished_before=invalid, expect=400)
    experimenter.post_action("prepare-list", kind="approve", study_id="s7", finished_before=cutoff)
    assert experimenter.get("list.csv?id=1").text == f"{1:024x}\n"
    assert payments(study, "approve", database=database) == f"{2:024x}\n"


def test_an_erasure_removes_the_id_from_a_list_and_keeps_its_total(app, experimenter):
    for number in (1, 2):
        start_participant(app, number).advance_until()
    experimenter.post_action("prepare-list", kind="bonus", study_id="s7")
    experimenter.post_action("erase", id=1, name="p1")
    assert experimenter.get("list.csv?id=1").text == format_bonuses(2)
    page = experimenter.read("payments")
    assert "2 people, 8.50 in all" in page and "1 person on this list had their data erased" in page
