import json
import re
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import event

from pennylab.experiment import load_study
from pennylab.experiment.steps.base import InvalidResponseError
from pennylab.experiment.study.session_state import SessionState
from pennylab.server import create_app
from pennylab.workflows import load_tables, simulate
from tests.support.http_client import HttpParticipant
from tests.support.studies import IMAGE, edit_study, make_study


@pytest.mark.slow
def test_the_code_appears_only_after_the_last_answer(app, study, tables):
    code, participant = load_study(study).steps["debrief"].code, HttpParticipant(app.test_client())
    while not participant.ended:
        assert code not in participant.html
        participant.send(participant.build_default_form())
    assert code in participant.html and code in participant.client.get(participant.address).text
    stored = tables()
    assert stored["participants"]["status"].tolist() == ["completed"]
    assert (len(stored["ratings"]), stored["pennies"]["pennies"].sum()) == (20, 50)
    assert not any(secret in table.to_csv() for table in stored.values() for secret in (code, participant.token))
    assert participant.send({}).status_code == 409


def test_declining_ends_the_study(app, tables):
    participant = HttpParticipant(app.test_client())
    assert "chose not to take part" in participant.send({"consent": "0"}).json["html"]
    assert participant.send({}).status_code == 409
    assert tables()["participants"][["status", "usable"]].to_numpy().tolist() == [["declined", False]]


def test_quiz_attempts_are_limited_and_recorded(app, tables):
    participant = HttpParticipant(app.test_client())
    for _ in range(2):
        assert "Please read this again" in participant.fail_quiz_attempt().json["html"]
    assert "the study ends here" in participant.fail_quiz_attempt().json["html"]
    stored = tables()
    assert stored["participants"]["status"].tolist() == ["failed_quiz"]
    assert stored["quiz"].groupby("attempt")["correct"].sum().to_dict() == {1: 6, 2: 6, 3: 6}


@pytest.mark.slow
def test_a_refused_answer_changes_nothing(app, tables):
    participant = HttpParticipant(app.test_client()).advance_until('name="box0"')
    before, valid_form = tables()["trials"], {"box0": "50"}
    rejections = [
        (participant.send({"box0": "49"}), 422, "exactly 50"),
        (participant.send({"box0": "51", "box1": "-1"}), 422, "from 0 to 50"),
        (participant.send({"box0": "49.5", "box1": ".5"}), 422, "whole number"),
        (participant.send({"box0": "50", "box8": "0"}), 422, "could not be accepted"),
        (participant.send({"box0": 50}), 400, "form.box0"),
        (participant.send(valid_form, rt_ms=-1), 400, "rt_ms"),
        (participant.send(valid_form, rt_ms=10**30), 400, "rt_ms"),
        (participant.send(valid_form, position=participant.position + 1), 409, "not the trial"),
        (participant.send(valid_form, position=5), 409, "not the trial"),
        (participant.send({"box0": "5" * 600_000}), 413, "at most 512 KB"),
        (
            participant.client.post(participant.address, data="[" * 100_000, content_type="application/json"),
            400,
            "JSON",
        ),
        (participant.client.post(participant.address, data={"box0": "50"}), 415, "Send JSON"),
        (participant.client.post("/p/nobody", json={"position": 0, "form": {}, "rt_ms": 1}), 404, "check the address"),
    ]
    for response, status, message in rejections:
        assert (response.status_code, message in response.json["error"]) == (status, True), response.json
    assert tables()["trials"].equals(before)
    assert participant.send(valid_form).status_code == 200


def test_a_repeat_is_acknowledged_and_another_answer_never_overwrites(app, tables):
    participant = HttpParticipant(app.test_client()).advance_until('name="rating"')
    answered_position = participant.position
    participant.send({"rating": "30"})
    same, other = (participant.send({"rating": rating}, position=answered_position, rt_ms=5) for rating in ("30", "31"))
    assert [(r.status_code, r.json["position"]) for r in (same, other)] == [
        (200, answered_position + 1),
        (409, answered_position + 1),
    ]
    assert tables()["ratings"][["rating", "rt_ms"]].to_numpy().tolist() == [[30, 2400]]


@pytest.mark.slow
def test_racing_requests_store_one_participant_and_one_answer(app, tables):
    def post_concurrently(address, bodies):
        with ThreadPoolExecutor(8) as pool:
            return sorted(pool.map(lambda body: app.test_client().post(address, json=body).status_code, bodies))

    assert post_concurrently("/start", [{"token": "t" * 32}] * 8) == [200] * 8
    answers = [{"position": 0, "form": {"consent": str(n % 2)}, "rt_ms": 1} for n in range(8)]
    assert post_concurrently(f"/p/{'t' * 32}", answers) == [200] * 4 + [409] * 4
    assert [len(tables()[name]) for name in ("participants", "trials")] == [1, 1]


def test_get_and_head_write_nothing_and_set_no_cookie(app):
    participant, statements = HttpParticipant(app.test_client()), []
    event.listen(app.extensions["database"].engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    for address in ("/", "/start", participant.address, "/p/unknown"):
        for response in (participant.client.get(address), participant.client.head(address)):
            assert "Set-Cookie" not in response.headers and response.headers["Cache-Control"] == "no-store"
    assert {statement.split()[0] for statement in statements} - {"BEGIN"} == {"SELECT"}


@pytest.mark.slow
def test_participants_finish_the_version_that_they_began(app, study, database, tables):
    first_participant = HttpParticipant(app.test_client())
    edit_study(study, {"count: 50": "count: 10", "Reasoning about causes": "Second title"})
    first_participant.client = create_app(study, database).test_client()
    assert "Second title" in HttpParticipant(first_participant.client).html
    first_participant.advance_until()
    assert tables()["pennies"]["pennies"].sum() == 50


def test_bots_are_refused_by_a_real_server(app, tables):
    response = app.test_client().post("/start", json={"token": "t" * 32, "bot": "sampler"})
    assert response.status_code == 403 and tables()["participants"].empty


def test_only_named_images_are_served_and_text_stays_text(tmp_path):
    study_directory = make_study(tmp_path / "s", "every-step", {"title: Gardens": "title: <script>alert(1)</script>"})
    participant = HttpParticipant(create_app(study_directory).test_client())
    assert "<script>alert" not in participant.html
    participant.send({"consent": "1"})
    assert "About gardens &lt;b&gt;and&lt;/b&gt; a wet lawn." in participant.html
    address = re.search(r'src="\.\.(.+?)"', participant.html)[1]
    assert participant.client.get(address).text == IMAGE
    for name in ("study.yaml", "welcome.md", "..%2Fdata%2Freal.sqlite"):
        assert participant.client.get(f"{address.rpartition('/')[0]}/{name}").status_code == 404
    assert participant.client.get("/files/0000/x.png").status_code == 404


def test_a_failure_is_logged_without_the_token(app, caplog):
    participant = HttpParticipant(app.test_client())
    with app.extensions["database"].begin_write() as connection:
        connection.exec_driver_sql("ALTER TABLE answers RENAME TO gone")
    assert participant.send({"consent": "1"}).status_code == 503
    assert "answers" in caplog.text and participant.token not in caplog.text


@pytest.fixture(scope="module")
def session_states(tmp_path_factory):
    """A session state for every trial of three studies, which together use every step kind."""
    studies = [
        load_study(make_study(tmp_path_factory.mktemp("s") / "s", name))
        for name in ("every-step", "learning", "default")
    ]
    plans = [(study, study.generate_schedule(study.cells[0], Random(0))) for study in studies]
    return [SessionState(study, plan, position) for study, plan in plans for position in range(len(plan["trials"]))]


@pytest.mark.slow
@given(data=st.data())
def test_any_form_is_stored_as_plain_json_or_refused(session_states, data):
    names = st.sampled_from(["consent", "rating", "choice", "answer", "box0", "box1", "q0", "q1", "q2", "q3"])
    values = st.one_of(st.text(max_size=5), st.sampled_from(["0", "1", "50", "-1", "1e3", "nan", "٥", "²", "9" * 5000]))
    form = data.draw(st.dictionaries(names, values, max_size=3))
    for session_state in session_states:
        try:
            record = session_state.parse_response(form).record
        except InvalidResponseError as error:
            assert "{" not in str(error)
        else:
            assert json.loads(json.dumps(record, allow_nan=False)) == record


@pytest.mark.slow
def test_networks_can_be_a_factor_with_steps_of_their_own(tmp_path, cli):
    edits = {
        "network: YA -> X, YB -> X": "networks:\n  both: YA -> X, YB -> X\n  one: YA -> X, YB",
        "- kind: ratings": "- kind: ratings\n    only: {network: both}",
    }
    study_directory = make_study(tmp_path / "s", edits=edits)
    simulate(study_directory, 6)
    cli("fit", study_directory, "--simulated", "--out", "out", "--twins", 2)
    stored = load_tables(study_directory, simulated=True)
    assert stored["pennies"].groupby("network")["participant"].nunique().to_dict() == {
        "YA->X, YB": 3,
        "YA->X, YB->X": 3,
    }
    assert set(stored["ratings"]["network"]) == {"YA->X, YB->X"}
    assert len(list(tmp_path.glob("out/figures/figure5_pennies_network?.png"))) == 2


def test_variable_names_do_not_collide_with_wording_placeholders(tmp_path):
    (tmp_path / "study.yaml").write_text(
        "title: t\nnetwork: left -> over\nsteps: [{kind: pennies}, {kind: debrief}]\n"
        "senses: {one: {left: start, over: high}}\ndomains: {d: {variables: {left: a, over: b}, mechanisms: {}}}"
    )
    html = HttpParticipant(create_app(tmp_path).test_client()).html
    assert 'data-left="{left} left"' in html and 'data-over="{over} too many"' in html and "start a," in html
