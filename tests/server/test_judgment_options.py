"""Deadlines, confidence ratings and labelled scales, through the participant routes and the exported tables."""

from contextlib import closing

import pytest

from pennylab.experiment import InputError, load_study
from pennylab.server import create_app
from pennylab.server.preview_app import create_preview_app
from pennylab.workflows import load_tables, simulate
from tests.support.http_client import HttpParticipant
from tests.support.server_clock import ServerClock
from tests.support.studies import PROLIFIC, append_settings, build_prolific_link, make_study

INSTRUCTION_STEPS = "  - kind: instructions\n  - kind: quiz\n    attempts: 3\n"
RATINGS_STEP = "  - kind: ratings\n    repeats: 1\n"
QUERIES = "queries: ['X|YA=1', 'X|YA=0', 'YA|X=1', 'YA|X=0']"
SAMPLES = "samples: {first: {none: 4, YA X: 4}, second: {YA: 4, X: 4}}"
OPTIONAL_COLUMNS = {"missed", "deadline_seconds", "confidence", "confidence_rt_ms", "scale_point"}
UNTIMED_OPTIONS = "confidence: true, scale: [Low, Middle, High]"


def write_study(study_directory, step):
    return make_study(study_directory, "inference", {INSTRUCTION_STEPS: "", RATINGS_STEP: f"  - {{{step}}}\n"})


class TimedParticipant(HttpParticipant):
    def start_timer(self, *keys):
        return self.client.post(f"{self.address}/timer", json={"position": self.position, "keys": keys or ["first"]})


@pytest.fixture
def open_ratings(tmp_path):
    """Returns a participant at the first judgment of a ratings step with `options`."""
    apps = []

    def open_step(options, database=None, query=""):
        write_study(tmp_path / "study", f"kind: ratings, {QUERIES}, {options}")
        if query:
            append_settings(tmp_path / "study", PROLIFIC)
        apps.append(create_app(tmp_path / "study", database))
        participant = TimedParticipant(apps[0].test_client(), query)
        participant.send({"consent": "1"})
        participant.send({})
        return participant

    yield open_step
    for app in apps:
        app.extensions["database"].close()


@pytest.mark.slow
def test_the_stimulus_is_withheld_until_the_timer_starts(open_ratings):
    participant = open_ratings("deadline: 4")
    assert "How likely" not in participant.html + participant.client.get(participant.address).text
    assert "How likely" in participant.start_timer().json["question"]
    page = participant.client.get(participant.address).text
    assert "How likely" not in page and "data-timer-started" in page


def test_another_page_gets_only_the_remaining_time(open_ratings, database, monkeypatch):
    clock, participant = ServerClock(monkeypatch), open_ratings("deadline: 4", database)
    clock.advance(3600)
    assert participant.start_timer().json["elapsed_ms"] == 0
    clock.advance(3)
    assert participant.start_timer("second").json["elapsed_ms"] == 3000
    assert participant.start_timer("first").json["elapsed_ms"] == 3000
    clock.advance(1)
    assert participant.start_timer("third").json == {"deadline_ms": 4000, "elapsed_ms": 4000, "question": None}
    participant.send({"missed": "1"})
    assert participant.start_timer("third").json["elapsed_ms"] == 0


def test_another_device_gets_only_the_remaining_time(open_ratings, monkeypatch):
    clock, link = ServerClock(monkeypatch), build_prolific_link(1)
    participant = open_ratings("deadline: 4", query=link)
    participant.start_timer()
    clock.advance(2.5)
    other_device = TimedParticipant(participant.client, link)
    assert other_device.address != participant.address
    assert other_device.start_timer("second").json["elapsed_ms"] == 2500


def test_a_lost_reply_costs_no_time(open_ratings, monkeypatch):
    clock, participant = ServerClock(monkeypatch), open_ratings("deadline: 4")
    participant.start_timer()
    clock.advance(60)
    assert participant.start_timer().json["elapsed_ms"] == 0
    clock.advance(1)
    assert participant.start_timer("second").json["elapsed_ms"] == 1000


def test_a_key_that_a_reload_took_over_cannot_restart_the_timer(open_ratings, monkeypatch):
    clock, participant = ServerClock(monkeypatch), open_ratings("deadline: 4")
    participant.start_timer("first")
    clock.advance(60)
    assert participant.start_timer("first", "reloaded").json["elapsed_ms"] == 0
    clock.advance(1)
    assert participant.start_timer("first", "retried").json["elapsed_ms"] == 1000


def test_invalid_timer_requests_are_refused(open_ratings):
    participant = open_ratings("confidence: true")
    assert "has no deadline" in participant.start_timer().json["error"]
    assert participant.start_timer("").status_code == 400
    participant.position += 1
    assert (participant.start_timer().status_code, participant.start_timer().json["position"]) == (409, 2)
    participant.address = "/p/unknown"
    assert participant.start_timer().status_code == 404


def test_only_the_response_time_decides_a_miss(open_ratings, tmp_path, monkeypatch):
    clock, participant = ServerClock(monkeypatch), open_ratings(f"deadline: 4, {UNTIMED_OPTIONS}")
    form = {"scale_point": "1", "confidence": "4", "confidence_rt_ms": "900"}
    participant.start_timer()
    clock.advance(600)
    participant.send(form, rt_ms=4000)
    participant.send(form, rt_ms=4001)
    assert participant.send(form, rt_ms=4001, position=participant.position - 1).status_code == 200
    participant.send({"missed": "1"}, rt_ms=10)
    ratings = load_tables(tmp_path / "study")["ratings"]
    assert ratings["missed"].tolist() == [False, True, True]
    assert ratings[["rt_ms", "deadline_seconds"]].to_numpy().tolist() == 3 * [[4000, 4]]
    answers = ratings[["rating", "scale_point", "confidence", "confidence_rt_ms"]]
    assert answers.iloc[0].tolist() == [50, 2, 5, 900] and answers.iloc[1:].isna().all(axis=None)


@pytest.mark.parametrize(
    ("options", "form"),
    [
        ("confidence: true", {"rating": "5"}),
        ("confidence: true", {"rating": "5", "confidence": "5"}),
        ("confidence: true", {"missed": "1"}),
        ("deadline: 4", {"rating": "5", "confidence": "1"}),
        ("deadline: 4", {"rating": "5", "missed": "1"}),
        ("scale: [Low, High]", {"rating": "5"}),
        ("scale: [Low, High]", {"scale_point": "2"}),
    ],
)
def test_invalid_answers_are_refused(open_ratings, options, form):
    assert open_ratings(options).send(form).status_code == 422


@pytest.mark.parametrize(
    ("options", "rt_ms", "ratings", "expected"),
    [
        ("deadline: 4", 1200, [10, 90, 30, 70], ""),
        ("deadline: 60", 1200, [10, 90, 30, 70], "speeding"),
        ("deadline: 4", 800, [10, 90, 30, 70], "speeding"),
        ("deadline: 4", 3000, [50, 50, None, None], ""),
        ("deadline: 4", 3000, [50, None, None, None], "timeouts"),
    ],
)
def test_flags_allow_for_the_deadline(open_ratings, tmp_path, options, rt_ms, ratings, expected):
    participant = open_ratings(options)
    for rating in ratings:
        participant.send({"missed": "1"} if rating is None else {"rating": str(rating)}, rt_ms=rt_ms)
    assert participant.ended
    assert load_tables(tmp_path / "study")["participants"]["flags"].fillna("").tolist() == [expected]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "table"),
    [
        (f"kind: ratings, {QUERIES}", "ratings"),
        (f"kind: likelihood, {SAMPLES}", "likelihood"),
        (f"kind: network-choice, {SAMPLES}", "choices"),
    ],
)
def test_every_judgment_step_has_the_options(tmp_path, step, table):
    plain, timed = (
        write_study(tmp_path / "plain", step),
        write_study(tmp_path / "timed", f"{step}, deadline: 12, {UNTIMED_OPTIONS}"),
    )
    simulate(plain, 1, "normative")
    simulate(timed, 15, "normative")
    assert not OPTIONAL_COLUMNS & set(load_tables(plain, simulated=True)[table])
    rows = load_tables(timed, simulated=True)[table]
    answered = rows[~rows["missed"].astype(bool)]
    assert len(answered) > 0.8 * len(rows)
    assert (answered["rating"] == 50 * (answered["scale_point"] - 1)).all()
    assert set(answered["confidence"]) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize(
    ("options", "message"),
    [("scale: [Low]", "from 2 to 11 labels"), ("scale: [Low, Low]", "'Low' twice"), ("deadline: 6000", "600")],
)
def test_invalid_options_are_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        load_study(write_study(tmp_path / "study", f"kind: ratings, {options}"))


@pytest.mark.slow
def test_the_design_hash_covers_the_options_but_not_the_labels(tmp_path):
    options = ["", ", deadline: 4", ", deadline: 5", ", confidence: true", ", scale: [A, B]", ", scale: [C, D]"]
    studies = [write_study(tmp_path / str(index), f"kind: ratings{text}") for index, text in enumerate(options)]
    *designs, relabelled = (load_study(study).design for study in studies)
    assert len(set(designs)) == len(designs) and relabelled == designs[-1]


def test_the_introduction_of_a_sample_step_precedes_the_timer(tmp_path):
    app = create_app(write_study(tmp_path / "study", f"kind: likelihood, {SAMPLES}, deadline: 30"))
    with closing(app.extensions["database"]):
        participant = TimedParticipant(app.test_client())
        participant.send({"consent": "1"})
        question = participant.start_timer().json["question"]
    assert "you will see several samples" in participant.html and "Researchers looked" not in participant.html
    assert "you will see several samples" not in question and "Researchers looked" in question


def test_the_preview_and_the_materials_show_timed_questions(tmp_path):
    study_directory = write_study(tmp_path / "study", f"kind: ratings, {QUERIES}, deadline: 4, {UNTIMED_OPTIONS}")
    client = create_preview_app(study_directory, "secret").test_client()
    assert "Middle" in client.post("/secret/p/0-2/timer", json={}).json["question"]
    assert client.post("/secret/p/0-99/timer", json={}).status_code == 404
    materials = client.get("/secret/p/materials").text
    assert all(text in materials for text in ("Middle", "4 s left", "Completely confident"))
