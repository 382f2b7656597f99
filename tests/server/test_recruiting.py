import html
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.analysis.models.registry import MODELS
from pennylab.experiment import load_study
from pennylab.experiment.policies.analysis_plan import MODEL_NAMES
from pennylab.experiment.policies.recruiting import Recruiting
from pennylab.server import create_app, payments, rate_limiter
from pennylab.server.participant_service import generate_token
from pennylab.workflows import load_tables, simulate
from tests.support.dashboard_client import DashboardClient
from tests.support.http_client import HttpParticipant
from tests.support.studies import PROLIFIC, append_settings, build_prolific_link, edit_study, make_study

SONA = "https://school.sona-systems.example/webstudy_credit.aspx?experiment_id=7&credit_token=abc123&survey_code="


@pytest.fixture
def study(study):
    return append_settings(study, PROLIFIC)


def get_exit_urls(page):
    return [html.unescape(url) for url in re.findall(r'class="button primary" href="(.+?)"', page)]


def post_start(client, query="", **options):
    return client.post(f"/start{query}", json={"token": generate_token()}, **options)


@pytest.mark.slow
def test_each_outcome_has_its_own_exit(app):
    client = app.test_client()
    declined = HttpParticipant(client, build_prolific_link(1))
    declined.send({"consent": "0"})
    failed = HttpParticipant(client, build_prolific_link(2)).fail_quiz()
    completed = [HttpParticipant(client, build_prolific_link(number)).advance_until() for number in (3, 4)]
    pages = [declined.html, failed.html, completed[0].html, client.get(f"/{build_prolific_link(5)}").text]
    codes = ["NOTHANKS", "QUIZ2", "DONE1", "FULL3"]
    assert list(map(get_exit_urls, pages)) == [[f"https://app.prolific.com/submissions/complete?cc={c}"] for c in codes]
    assert [[code for code in codes if code in page] for page in pages] == [[code] for code in codes]
    assert post_start(client, build_prolific_link(5)).json["turned_away"] == "full"


@pytest.mark.parametrize(
    ("settings", "link", "leads_to"),
    [
        (f"recruiter: SONA, exits: {{completed: '{SONA}XXXX'}}", "?id=4711", f"{SONA}4711"),
        (f"recruiter: sona, id_parameter: sc, exits: {{completed: '{SONA}{{id}}'}}", "?SC=0042", f"{SONA}0042"),
        (
            "recruiter: cloudresearch, exits: {completed: 'https://connect.example/done'}",
            "?participantId=AB12&assignmentId=x&projectId=y",
            "https://connect.example/done",
        ),
        (
            "id_parameter: who, exits: {completed: 'https://a.example/?u={id}'}",
            "?who=a%2Bb",
            "https://a.example/?u=a%2Bb",
        ),
    ],
)
def test_other_recruiters_are_presets_of_the_same_mechanism(tmp_path, settings, link, leads_to):
    client = create_app(append_settings(make_study(tmp_path), f"recruiting: {{{settings}}}")).test_client()
    assert (
        get_exit_urls(HttpParticipant(client, link).advance_until().html)
        == get_exit_urls(HttpParticipant(client, link).html)
        == [leads_to]
    )
    assert post_start(client).json["turned_away"] == "no_id"


@pytest.mark.slow
def test_a_returning_id_resumes_and_never_takes_part_twice(app, tables):
    first = HttpParticipant(app.test_client(), build_prolific_link(0xAB)).advance_until('name="rating"')
    second = HttpParticipant(app.test_client(), build_prolific_link(0xAB).upper())
    assert second.position == first.position
    second.advance_until()
    assert (
        HttpParticipant(app.test_client(), build_prolific_link(0xAB)).ended
        and "DONE1" in first.client.get(first.address).text
    )
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: HttpParticipant(app.test_client(), build_prolific_link(2)), range(8)))
    assert tables()["participants"]["status"].tolist() == ["completed", "in_progress"]


@pytest.mark.parametrize(
    ("settings", "parameter", "recruiter_id"),
    [
        ("recruiter: prolific, exits: {completed: A1}", "PROLIFIC_PID", "5f" * 12),
        (f"recruiter: sona, exits: {{completed: '{SONA}XXXX'}}", "id", "4711"),
        ("id_parameter: who", "who", "ann.b@example.org"),
    ],
)
def test_every_spelling_of_an_id_is_one_participant(tmp_path, settings, parameter, recruiter_id):
    client = create_app(append_settings(make_study(tmp_path), f"recruiting: {{{settings}}}")).test_client()
    for spelling in ("{}.", "{}", "{}@email.prolific.com", "{}@EMAIL.prolific.co.", " <{}>, ", "\u200b{}\xa0", "{})/"):
        assert post_start(client, "?" + urlencode({parameter: spelling.format(recruiter_id)})).status_code == 200
    assert [line.partition(",")[0] for line in payments(tmp_path).split()] == ["recruiter_id", recruiter_id]


def test_sona_can_credit_someone_who_fails_the_quiz(tmp_path):
    settings = f"recruiting: {{recruiter: sona, exits: {{completed: '{SONA}XXXX', failed_quiz: '{SONA}XXXX'}}}}"
    client = create_app(append_settings(make_study(tmp_path), settings)).test_client()
    assert get_exit_urls(HttpParticipant(client, "?id=4711").fail_quiz().html) == [f"{SONA}4711"]


def test_knowing_an_id_reveals_no_answer(app):
    participant, other_device = (HttpParticipant(app.test_client(), build_prolific_link(1)) for _ in range(2))
    answered = participant.advance_until('name="rating"').position
    participant.send({"rating": "37"})
    guesses = [other_device.send({"rating": str(guess)}, position=answered) for guess in (36, 37)]
    assert guesses[0].status_code == guesses[1].status_code == 409 and guesses[0].json == guesses[1].json
    assert participant.send({"rating": "37"}, position=answered).status_code == 200


@pytest.mark.parametrize(
    "written",
    ["{{%PROLIFIC_PID%}}", "%SURVEY_CODE%", "", " ", "XXXX", "null", "=1+1", "a" * 101, "test", "5" * 23, "5" * 25],
)
def test_an_unfilled_placeholder_is_not_an_id(study, written):
    client, query = create_app(study).test_client(), "?" + urlencode({"PROLIFIC_PID": written})
    assert "Your Prolific ID" in client.get(f"/{query}").text
    assert post_start(client, query).status_code == 403
    assert post_start(client, f"{query}&PROLIFIC_PID={'5' * 24}").status_code == 200


@given(query=st.text() | st.text().map("who={}".format))
def test_an_id_is_always_plain_text(query):
    parsed_id = Recruiting(id_parameter="who").parse_recruiter_id(query)
    assert parsed_id is None or re.fullmatch(r"[A-Za-z0-9][\w.@+-]*", parsed_id, re.ASCII)


def test_only_the_id_marks_a_duplicate(app, tables):
    client = app.test_client()
    for number in (1, 2):
        post_start(
            client, build_prolific_link(number), headers={"User-Agent": "the same", "X-Forwarded-For": "203.0.113.9"}
        )
    assert len(tables()["participants"]) == 2


@pytest.mark.slow
def test_those_who_have_begun_finish_a_paused_closed_or_full_study(app, study, database):
    client, experimenter = app.test_client(), DashboardClient(app.test_client(), study, database)
    participants = [HttpParticipant(client, build_prolific_link(number)) for number in range(3)]
    for participant, (intake, refusal) in zip(
        participants, [("paused", "paused"), ("closed", "full"), ("open", "full")], strict=True
    ):
        experimenter.post_action("intake", intake=intake)
        assert post_start(client, build_prolific_link(9)).json["turned_away"] == refusal
        assert f"The study is {refusal}" in client.get(f"/{build_prolific_link(9)}").text
        assert post_start(client, build_prolific_link(2)).status_code == 200
        assert "DONE1" in participant.advance_until().html
    experimenter.post_action("target", target="4")
    assert post_start(create_app(study, database).test_client(), build_prolific_link(9)).status_code == 200
    experimenter.post_action("target", target="1,000", expect=400)


def test_prolifics_rules_for_a_quiz(study, cli):
    edit_study(study, {"failed_quiz: QUIZ2, ": ""})
    participant = HttpParticipant(create_app(study).test_client(), build_prolific_link(1)).advance_until('name="q0"')
    assert re.search("Read the material again.*can cause.*</details>", participant.html, re.DOTALL)
    assert (participant.html.count("<h1"), participant.html.count("<button")) == (1, 1)
    assert "Please return the study on Prolific" in participant.fail_quiz().html
    edit_study(study, {"attempts: 3": "attempts: 1"})
    cli("check", study, fails="at least two attempts")


@pytest.mark.slow
def test_the_payment_list_is_apart_from_who_counts(app, study, database, cli):
    client = app.test_client()
    HttpParticipant(client, build_prolific_link(1)).advance_until()
    HttpParticipant(client, build_prolific_link(2)).fail_quiz()
    HttpParticipant(client, build_prolific_link(3))
    DashboardClient(client, study, database).post_action("exclude", id=1, reason="asleep")
    everyone, approve, bonus = (
        cli("payments", study, "--database", database, "--list", name).out for name in ("all", "approve", "bonus")
    )
    assert (approve, bonus) == (f"{1:024x}\n", f"{1:024x},4.25\n{2:024x},0.50\n")
    assert re.search(
        rf"SESSION_ID,approved,bonus_paid\n{1:024x},p1,completed,4.25,TRUE,.*,FALSE,s7,t1,FALSE,0.00\n", everyone
    )
    assert everyone.count("\n") == 4


@pytest.mark.slow
def test_bots_bring_ids_and_keep_to_the_plans_times(study):
    simulate(append_settings(study, "analysis: {min_minutes: 10, exclude: [speeding, automation]}"), 8, dropout=0.5)
    participants = load_tables(study, simulated=True)["participants"]
    assert set(participants["status"]) == {"completed", "in_progress"} and participants["exclusion"].isna().all()


def test_a_lecture_hall_gets_through_and_a_flood_does_not(tmp_path, monkeypatch):
    assert rate_limiter.STARTS_A_MINUTE >= 1000
    monkeypatch.setattr(rate_limiter, "STARTS_A_MINUTE", 3)
    client = create_app(make_study(tmp_path)).test_client()

    def get_status_codes(forwarded, peer="127.0.0.1"):
        options = ({"headers": {"X-Forwarded-For": forwarded.format(n)}} for n in range(4))
        return [post_start(client, environ_base={"REMOTE_ADDR": peer}, **one).status_code for one in options]

    assert get_status_codes("203.0.113.{}") == [200] * 4
    for flood in (["10.0.0.{}, 198.51.100.1"], ["2001:db8::{}"], ["198.51.100.2{}", "100.0.0.1"]):
        assert get_status_codes(*flood) == [200] * 3 + [429]
    monkeypatch.setattr(rate_limiter.time, "monotonic", lambda: float("inf"))
    assert post_start(client, headers={"X-Forwarded-For": "198.51.100.1"}).status_code == 200


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("recruiting: {recruiter: prolific}", "Add 'exits:'"),
        ("recruiting: {recruiter: prolific, exits: {completed: A1, declined: A1}}", "paid as if"),
        ("recruiting: {recruiter: sona, exits: {completed: CODE}}", "client-side completion address"),
        ("recruiting: {exits: {completed: 'javascript://%0Aalert(1)'}}", "starts with https://"),
        ("recruiting: {exits: {completed: 'https://a.example/{id}'}}", "Set 'id_parameter:'"),
        ("recruiting: {bonus: {completed: '£1,50'}}", "with a point and no currency"),
        ("analysis: {models: [sampeler]}", "sampler"),
        ("analysis: {models: [mine.py]}", "There is no model"),
        ("analysis: {primary_test: markov}", "primary_task"),
        ("analysis: {exclude: failed_check}", "no attention step"),
    ],
)
def test_mistakes_in_the_launch_settings_are_named_with_their_line(tmp_path, cli, settings, message):
    study_directory = append_settings(make_study(tmp_path / "s"), settings)
    line = len((study_directory / "study.yaml").read_text().splitlines())
    assert re.search(rf"study.yaml\D+{line}\b", cli("check", study_directory, fails=message).err)


def test_the_templates_launch_settings_work_once_uncommented(tmp_path):
    study_directory = make_study(tmp_path)
    text, _, launch = (study_directory / "study.yaml").read_text().partition("# recruiting:")
    (study_directory / "study.yaml").write_text(text + "recruiting:" + launch.replace("\n# ", "\n"))
    assert load_study(study_directory).settings.recruiting.target == 60


def test_a_plan_may_name_each_built_in_model():
    assert set(MODEL_NAMES) == set(MODELS)
