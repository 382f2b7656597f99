import re
import time
from datetime import datetime
from pathlib import Path

import pytest
from sqlalchemy import select

from pennylab.experiment import load_study
from pennylab.server import backup, create_app, export, password, payments
from pennylab.server.dashboard import auth
from pennylab.server.dashboard import participants as participant_pages
from pennylab.server.exports.snapshot import open_snapshot
from pennylab.server.storage.admin_operations import purge_erased_data
from pennylab.server.storage.schema import participants, recruits, results
from pennylab.workflows import load_tables
from tests.support.dashboard_client import DashboardClient
from tests.support.http_client import HttpParticipant
from tests.support.studies import PROLIFIC, append_settings, build_prolific_link, edit_study, make_study

PARTICIPANT_ROUTES = {
    "/",
    "/start",
    "/p/<token>",
    "/p/<token>/timer",
    "/files/<version>/<name>",
    "/static/<folder>/<path:name>",
}
QUESTIONS = """  - kind: attention
    ask: Pick two
    right: two
    options: [one, two]
  - kind: questionnaire
    questions: [{id: comment, ask: Anything else, type: text}]
  - kind: debrief"""


@pytest.fixture
def experimenter(app, study, database):
    return DashboardClient(app.test_client(), study, database)


def list_protected_routes(app):
    return [
        (method, re.sub("<.*>", "all", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods
        if rule.rule not in PARTICIPANT_ROUTES
    ]


@pytest.mark.slow
def test_every_route_but_the_participants_refuses_a_visitor(app, study, tables):
    HttpParticipant(app.test_client()).advance_until()
    before, routes = tables()["participants"], list_protected_routes(app)
    form = {"id": 1, "name": "p1", "reason": "x", "intake": "closed", "csrf": "", "password": ""}
    for cookie in ("", "forged.cookie.value"):
        client = app.test_client()
        client.set_cookie(DashboardClient(app.test_client(), study, app.extensions["database"].url).cookie, cookie)
        for method, url in routes:
            response = client.open(f"{url}?id=1", method=method, data=form, follow_redirects=True)
            assert response.status_code == 401 or (method == "OPTIONS" and not response.data), (method, url)
            assert "p1" not in response.text
    assert len(routes) > 35 and tables()["participants"].equals(before)


def test_every_change_needs_the_logins_own_form(app, experimenter, study, database):
    other = DashboardClient(app.test_client(), study, database)
    actions = [url.rpartition("/")[2] for method, url in list_protected_routes(app) if method == "POST"]
    for action in set(actions) - {"login", "logout"}:
        for csrf in ("", "é", other.csrf):
            experimenter.post_action(action, csrf=csrf, intake="closed", expect=403)
    assert len(actions) == 22 and "Open." in experimenter.read()


@pytest.mark.slow
def test_logins(study, tmp_path, cli, monkeypatch):
    app = create_app(study)
    secret, other_study = cli("password", study).out.strip(), make_study(tmp_path / "twin")
    create_app(other_study)
    create_app(study)
    assert len(secret) >= 32 and secret == password(study) != password(other_study)
    for _ in range(50):
        assert app.test_client().post("/dashboard/login", data={"password": "admin"}).status_code == 401
    experimenter = DashboardClient(app.test_client(), study)
    assert re.search("HttpOnly; SameSite=Lax$", experimenter.login.headers["Set-Cookie"])
    by_https = app.test_client().post(
        "/dashboard/login", data={"password": secret}, headers={"X-Forwarded-Proto": "https"}
    )
    assert "Secure" in by_https.headers["Set-Cookie"]
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda now=time.time(): now + auth.LOGIN_SECONDS + 5)  # noqa: B008
        assert experimenter.get().status_code == 401
    assert experimenter.get().status_code == 200
    experimenter.post_action("logout")
    assert experimenter.get().status_code == 401
    experimenter = DashboardClient(app.test_client(), study)
    assert cli("password", study, "--new").out.strip() != secret and experimenter.get().status_code == 401


@pytest.mark.slow
def test_the_overview_counts_what_happened(app, experimenter):
    client = app.test_client()
    HttpParticipant(client).send({"consent": "0"})
    HttpParticipant(client).fail_quiz()
    HttpParticipant(client).fail_quiz_attempt()
    HttpParticipant(client)
    for seconds in (2, 4, 9):
        HttpParticipant(client, rt_ms=1000 * seconds).advance_until()
    text = experimenter.read()
    assert experimenter.read_counts() == {"usable": 3, "at_work": 2, "failed_quiz": 1, "declined": 1}
    assert "consent 7 4 s instructions 5 8 s quiz 5 4 s example 3 4 s pennies 3 4 s ratings 3 84 s debrief 3" in text
    assert "median of 1.8 minutes , from 0.9 to 4.0" in text
    assert re.search(r"Ever missed by quiz: link YA->X Such as: What did you learn [^:]* 2 of 5 Conditions", text)
    rows = re.findall(r"-(?:pennies|ratings) ((?:\d+ ){11})", text)
    assert max(int(row.split()[0]) + int(row.split()[1]) for row in rows) == 1  # Only freed places are given twice.
    assert [sum(int(row.split()[column]) for row in rows) for column in range(11)] == [3, 2, 0, 0, 7, 5, 5, 3, 3, 3, 3]


@pytest.mark.slow
def test_flags_and_the_plans_rules(study, database, tables):
    edit_study(study, {"  - kind: debrief": QUESTIONS})
    client = create_app(study, database).test_client()
    experimenter = DashboardClient(client, study, database)

    def complete_study(participant, check="two"):
        participant.advance_until("Pick two").send(
            {"answer": re.search(rf'value="(\d)"[^<]*<span>{check}', participant.html)[1]}
        )
        assert participant.send({"q0": "<script>alert(1)</script>"}).json["ended"]

    complete_study(HttpParticipant(client))
    complete_study(HttpParticipant(client, rt_ms=900))
    flat = HttpParticipant(client).advance_until('name="rating"')
    while 'name="rating"' in flat.html:
        flat.send({"rating": "50"})
    complete_study(flat)
    complete_study(HttpParticipant(client), "one")
    complete_study(HttpParticipant(client, signs=["webdriver"]))
    complete_study(HttpParticipant(client, signs=None))
    flags = ["", "speeding", "flat", "failed_check", "automation", "automation"]
    assert tables()["participants"]["flags"].fillna("").tolist() == flags and experimenter.read_counts() == {
        "usable": 6
    }
    assert re.findall(r"\bp\d", experimenter.read("people?show=automation")) == ["p6", "p5"]
    assert "did not come from the study's page" in experimenter.read("person?id=6")
    assert (
        "&lt;script&gt;alert(1)" in experimenter.get("person?id=1").text
        and "<script>alert" not in experimenter.get("person?id=1").text
    )

    append_settings(study, "analysis: {exclude: [Speeding, flat], max_failed_checks: 0}")
    experimenter.load_edits()
    assert tables()["participants"]["usable"].tolist() == [True, False, False, False, True, True]
    assert tables()["versions"]["plan_changed"].tolist() == [False, True] and experimenter.read_counts() == {
        "usable": 3,
        "excluded": 3,
    }
    edit_study(study, {"[Speeding, flat], max_failed_checks: 0": "[flat]"})
    experimenter.load_edits()
    assert experimenter.read_counts() == {
        "usable": 5,
        "excluded": 1,
    } and "By rule: 4 or more ratings" in experimenter.read("person?id=3")


@pytest.mark.slow
def test_an_exclusion_needs_a_reason_and_can_be_undone(app, experimenter, tables):
    HttpParticipant(app.test_client()).advance_until()
    experimenter.post_action("target", target="1")
    experimenter.post_action("exclude", id=1, reason=" ", expect=400)
    experimenter.post_action("exclude", id=2, reason="nobody", expect=400)
    for _ in range(2):
        experimenter.post_action("exclude", id=1, reason="<b>a test run")
    assert "&lt;b&gt;a test run" in experimenter.get("person?id=1").text and "1 more needed" in experimenter.read()
    assert tables()["participants"]["exclusion"].tolist() == ["By the experimenter: other reason"]
    assert tables()["ratings"]["usable"].unique().tolist() == [False]
    for _ in range(2):
        experimenter.post_action("exclude", id=1, undo="")
    assert (
        experimenter.read_counts() == {"usable": 1}
        and "Full." in experimenter.read()
        and tables()["ratings"]["usable"].all()
    )


@pytest.mark.slow
def test_the_list_comes_a_page_at_a_time(app, experimenter, monkeypatch):
    monkeypatch.setattr(participant_pages, "PAGE_LENGTH", 2)
    for _ in range(3):
        HttpParticipant(app.test_client())
    assert re.findall(r"\bp\d|Earlier", experimenter.read("people")) == ["p3", "p2", "Earlier"]
    assert re.findall(r"\bp\d|Earlier", experimenter.read("people?before=2")) == ["p1"]
    assert experimenter.post_action("find", who=" P2 ").headers["Location"] == "person?id=2"
    for page in ("person?id=4", "person?id=-1", f"person?id={10**30}", "person", "people?show=x", "report"):
        assert experimenter.get(page).status_code == 404


@pytest.mark.slow
def test_erasure_overwrites_the_data_and_names_the_backups(study, database, tables, tmp_path, request):
    edit_study(
        append_settings(study, PROLIFIC),
        {"  - kind: debrief": "  - kind: questionnaire" + QUESTIONS.split("questionnaire")[1]},
    )
    app = create_app(study, database)
    client, storage = app.test_client(), app.extensions["database"]
    experimenter, withdrawn = (
        DashboardClient(client, study, database),
        HttpParticipant(client, build_prolific_link(0xFEEDBEEF)),
    )
    withdrawn.advance_until("Anything else").send({"q0": "my own secret"})
    HttpParticipant(client, build_prolific_link(2)).advance_until("Anything else").send({"q0": "another's words"})
    experimenter.post_action("exclude", id=1, reason="a private reason")
    backup_path = backup(study, tmp_path / "elsewhere/monday.sqlite", database=database)

    def find_stored_texts():
        files = Path(storage.name).parent.glob("test.sqlite*")
        if not storage.is_sqlite:
            with storage.begin_read() as connection:
                connection.exec_driver_sql("CHECKPOINT")
                number = connection.exec_driver_sql("SELECT oid FROM pg_database WHERE datname = current_database()")
                files = (request.getfixturevalue("cluster").folder / f"db/base/{number.scalar()}").iterdir()
        stored = b"".join(file.read_bytes() for file in files)
        return [text in stored for text in (b"my own secret", b"feedbeef", b"a private reason", b"another's words")]

    with storage.begin_write() as connection:
        connection.execute(results.update().values(report=b"my own secret", archive=b"my own secret", people=1))
    assert experimenter.get("report").status_code == 200
    assert all(find_stored_texts()) and "feedbeef" not in experimenter.get("person?id=1").text
    assert experimenter.post_action("find", who=f"{0xFEEDBEEF:024X}").headers["Location"] == "person?id=1"
    experimenter.post_action("erase", id=1, name="p2", expect=400)
    with open_snapshot(study, database, False):
        experimenter.post_action("erase", id=1, name="p1")
        assert "will be rewritten" in experimenter.read("person?id=1")
        assert experimenter.get("report").status_code == experimenter.get("results.zip").status_code == 404
    purge_erased_data(storage)
    assert find_stored_texts() == [False, False, False, True]
    assert "files are rewritten" in experimenter.read("person?id=1") and str(backup_path) in experimenter.read(
        "person?id=1"
    )
    assert {name for table in tables().values() for name in table.get("participant", [])} == {"p2"}
    assert "feedbeef" not in payments(study, database=database) and experimenter.read_counts() == {"usable": 1}
    assert client.get(withdrawn.address).status_code in (404, 410)
    assert tables()["versions"][["participants", "erased"]].to_numpy().tolist() == [[1, 1]]
    refusal = client.post(f"/start{build_prolific_link(0xFEEDBEEF)}", json={"token": withdrawn.token})
    assert refusal.status_code == 403 and "erased" in refusal.json["error"]
    assert "full" not in client.get(f"/{build_prolific_link(0xFEEDBEEF)}").text


@pytest.mark.slow
def test_an_erasure_leaves_no_hash_of_the_id_and_can_be_repeated(study, tmp_path):
    app = create_app(append_settings(study, "recruiting: {id_parameter: id}"))
    HttpParticipant(app.test_client(), "?id=47110")
    experimenter, backup_path = DashboardClient(app.test_client(), study), backup(study, tmp_path / "backup.sqlite")
    with app.extensions["database"].begin_read() as connection:
        stored_hash = connection.scalar(select(recruits.c.id_hash)).encode()
    for _ in range(2):
        experimenter.post_action("erase", id=1, name="p1")
    assert str(backup_path) in experimenter.read("person?id=1") and experimenter.read().count("p1 erased") == 1
    with app.extensions["database"].begin_read() as connection:
        assert connection.execute(select(recruits)).all() == []
    files = [file.read_bytes() for file in study.glob("data/*") if file.is_file()]
    assert files and not any(stored_hash in content for content in files)
    assert load_tables(study)["versions"][["participants", "erased"]].to_numpy().tolist() == [[0, 1]]


@pytest.mark.slow
def test_an_exclusion_publishes_its_category_and_never_its_note(study, tmp_path):
    client = create_app(study).test_client()
    experimenter = DashboardClient(client, study)
    HttpParticipant(client).advance_until()
    experimenter.post_action("exclude", id=1, category="5f3a-private", reason="note", expect=400)
    experimenter.post_action("exclude", id=1, category="inattentive", reason="5f3a-private")
    export(study, tmp_path / "export", workbook=False)
    content = b"".join(file.read_bytes() for file in (tmp_path / "export").rglob("*.*"))
    assert b"By the experimenter: inattentive" in content and b"5f3a-private" not in content
    experimenter.post_action("exclude", id=1, category="withdrew")
    assert experimenter.read_counts() == {"excluded": 1} and "Undo the exclusion" in experimenter.read("person?id=1")


def test_a_tab_from_an_earlier_login_can_log_out_and_another_site_cannot(study):
    client = create_app(study).test_client()
    old_tab, new_tab = DashboardClient(client, study), DashboardClient(client, study)
    assert client.post("/dashboard/logout", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    old_tab.post_action("logout")
    assert new_tab.get().status_code == 401


def test_a_login_returns_to_the_requested_page_and_never_leaves_the_dashboard(study):
    client = create_app(study).test_client()

    def log_in(next_page, secret):
        return client.post("/dashboard/login", data={"password": secret, "next": next_page})

    field = 'name="next" value="person?id=3"'
    assert field in client.get("/dashboard/person?id=3").text and field in log_in("person?id=3", "wrong").text
    assert log_in("person?id=3", password(study)).headers["Location"] == "person?id=3"
    for outside in ("//example.org", "https://example.org", "\\example.org", "../", "javascript:alert(1)", "a\nb"):
        assert log_in(outside, password(study)).headers["Location"] == "./"


@pytest.mark.slow
def test_people_are_filtered_by_idleness_and_design(study, database):
    app = create_app(study, database)
    experimenter, first_design = DashboardClient(app.test_client(), study, database), load_study(study).design
    for _ in range(2):
        HttpParticipant(app.test_client())
    with app.extensions["database"].begin_write() as connection:
        connection.execute(participants.update().filter_by(id=1).values(seen_at=datetime(2020, 1, 1)))
    edit_study(study, {"attempts: 3": "attempts: 4"})
    experimenter.load_edits()
    HttpParticipant(app.test_client())
    expected = {"show=idle": ["p1"], "show=at_work": ["p3", "p2"], f"show=at_work&design={first_design}": ["p2"]}
    assert {query: re.findall(r"\bp\d", experimenter.read(f"people?{query}")) for query in expected} == expected
    assert re.search(rf"p1 Idle: consent .* {first_design[:6]}", experimenter.read("people"))


def test_find_takes_any_spelling_and_never_mistakes_an_id_for_a_number(study):
    client = create_app(append_settings(study, "recruiting: {id_parameter: id}")).test_client()
    experimenter = DashboardClient(client, study)
    for recruiter_id in ("a" * 24, "47110"):
        HttpParticipant(client, f"?id={recruiter_id}")
    for text, number in {"2": 2, "#": None, f"{'A' * 24}@email.prolific.com": 1, "47110.": 2, "00001": None}.items():
        response = experimenter.post_action("find", who=text, expect=303 if number else 404)
        assert response.headers.get("Location") == (number and f"person?id={number}")
