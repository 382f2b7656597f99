"""Timed judgments, confidence ratings, labelled scales and the newer kinds of query, in Chromium."""

import re
import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from pennylab.server import create_app
from pennylab.workflows import load_tables
from tests.support.accessibility import assert_accessible
from tests.support.browser_client import DESKTOP, PHONE, BrowserParticipant
from tests.support.server_clock import ServerClock
from tests.support.studies import make_study

INSTRUCTION_STEPS = "  - kind: instructions\n  - kind: quiz\n    attempts: 3\n"
# The page's clock also runs by itself, so a deadline must outlast the real duration of a test.
DEADLINE_SECONDS = 500
LONG_DEADLINES = {f"deadline: {seconds}}}": f"deadline: {DEADLINE_SECONDS}}}" for seconds in (6, 20)}
QUERY_LINE = re.compile(r"^ {6}- (\S+=\S+).*\n", re.MULTILINE)
SHOWN_QUERIES = {"A|B=0", "A|do(B=0)", "member(X=1,A=1,B=0)", "A=1,B=0|X=1"}  # one of each layout


class TimedSession:
    """A participant on a phone, and the clocks of their page and of the server."""

    def __init__(self, page, url, study_directory, server_clock):
        self.page, self.study_directory, self.server_clock = page, study_directory, server_clock
        page.context.clock.install()
        self.participant = BrowserParticipant(page, "touch").start(url).advance_until("ready")

    def advance_clocks(self, seconds):
        self.server_clock.advance(seconds)
        self.page.context.clock.fast_forward(1000 * seconds)

    def show_question(self):
        self.page.get_by_role("button", name="Show the question").tap()
        expect(self.page.get_by_role("timer")).to_be_visible()

    def submit_rating(self, rating):
        self.page.locator("[name=rating]").fill(str(rating))
        self.participant.submit()

    def read_ratings(self):
        return load_tables(self.study_directory)["ratings"]


def get_seconds_left(page):
    return int(re.match(r"\d+", page.get_by_role("timer").inner_text())[0])


@pytest.fixture
def serve_study():
    """Serves a study directory from this process, where a test controls the server's clock. Returns the URL."""
    servers = []

    def start_thread(study_directory):
        servers.append(server := make_server("127.0.0.1", 0, create_app(study_directory), threaded=True))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{server.port}/"

    yield start_thread
    for server in servers:
        with closing(server.app.extensions["database"]):
            server.shutdown()


@pytest.fixture
def open_session(tmp_path, new_page, serve_study, monkeypatch):
    def open_study(edits):
        study_directory = make_study(tmp_path / "study", "time-pressure", LONG_DEADLINES | edits)
        return TimedSession(new_page(), serve_study(study_directory), study_directory, ServerClock(monkeypatch))

    return open_study


@pytest.fixture
def session(open_session):
    return open_session({INSTRUCTION_STEPS: ""})


def test_time_pressure_with_a_miss_a_reload_and_a_lost_connection(open_session):
    session = open_session({"    confidence: true": "    queries: ['X|YA=1', 'YA|X=1,YB=0']\n    confidence: true"})
    page, participant = session.page, session.participant
    assert_accessible(page)

    session.show_question()
    assert_accessible(page)
    expect(page.get_by_role("button", name="Continue")).to_be_in_viewport(ratio=1)
    page.locator("[name=rating]").fill("11")
    session.advance_clocks(DEADLINE_SECONDS)
    expect(page.get_by_role("heading", name="Time is up")).to_be_focused()
    assert_accessible(page)
    participant.answer()
    session.advance_clocks(10 * DEADLINE_SECONDS)  # An absent participant misses nothing more.

    session.show_question()
    page.locator("[name=rating]").fill("22")
    session.advance_clocks(300)
    participant.reload()
    assert 100 < get_seconds_left(page) <= 200
    expect(page.locator("[name=rating]")).to_have_value("22")
    participant.submit()
    assert_accessible(page)
    session.advance_clocks(DEADLINE_SECONDS)
    participant.reload()
    participant.answer()

    participant.advance_until("ready")
    session.show_question()
    page.context.set_offline(True)
    session.submit_rating(33)
    participant.fill_confidence()
    with participant.expect_next_screen():
        participant.submit()
        expect(page.locator(".toast")).to_contain_text("Your answer is kept")
        session.advance_clocks(2 * DEADLINE_SECONDS)
        page.context.set_offline(False)

    participant.advance_until("end")
    ratings = session.read_ratings()
    assert ratings["missed"].tolist() == [True, False, False, False]
    assert ratings["rating"].fillna(-1).tolist()[:3] == [-1, 22, 33]
    assert ratings["confidence"].fillna(-1).tolist() == [-1, 4, 4, 4]
    assert 300_000 <= ratings["rt_ms"][1] < 400_000 and ratings["confidence_rt_ms"][1] >= 1000 * DEADLINE_SECONDS
    assert sorted(ratings["pace"]) == ["fast", "fast", "slow", "slow"]
    assert not load_tables(session.study_directory)["trials"]["translated"].any()


def test_a_second_tab_or_empty_storage_buys_no_time(session, new_page):
    earlier_tab = session.page.context.new_page()
    earlier_tab.goto(session.page.url)
    session.show_question()
    session.advance_clocks(300)
    earlier_tab.get_by_role("button", name="Show the question").tap()
    other_browser = new_page()
    other_browser.goto(session.page.url)
    assert all(100 < get_seconds_left(page) <= 200 for page in (earlier_tab, other_browser))
    session.advance_clocks(200)
    other_browser.reload()
    expect(other_browser.get_by_role("heading", name="Time is up")).to_be_visible()
    assert "How likely" not in other_browser.content()


def test_a_second_tab_does_not_turn_an_answer_into_a_miss(session):
    session.show_question()
    second_tab = session.page.context.new_page()
    second_tab.goto(session.page.url)
    expect(second_tab.get_by_role("timer")).to_be_visible()
    session.submit_rating(44)
    session.advance_clocks(DEADLINE_SECONDS)
    participant = BrowserParticipant(second_tab, "touch")
    expect(second_tab.locator("[name=confidence]").first).to_be_visible()
    participant.answer()
    assert session.read_ratings()["rating"].tolist() == [44]


def test_a_question_whose_reply_is_lost_keeps_its_full_time(session):
    def drop_reply(route):
        route.fetch()
        session.server_clock.advance(2 * DEADLINE_SECONDS)
        route.abort()

    session.page.route("**/timer", drop_reply, times=1)
    session.page.get_by_role("button", name="Show the question").tap()
    expect(session.page.get_by_role("alert")).to_contain_text("The clock has not started yet")
    session.advance_clocks(2 * DEADLINE_SECONDS)
    session.participant.reload()
    assert get_seconds_left(session.page) > DEADLINE_SECONDS - 100


def test_an_invalid_rating_is_refused_before_the_confidence_rating(session):
    session.show_question()
    session.submit_rating(250)
    expect(session.page.get_by_role("alert")).to_have_text("Please enter a whole number from 0 to 100.")
    session.advance_clocks(DEADLINE_SECONDS)
    expect(session.page.get_by_role("heading", name="Time is up")).to_be_visible()


def test_a_timed_scale_works_by_keyboard(tmp_path, start_server_without_fitting, new_page):
    step = "deadline: 600\n    confidence: true\n    scale: [Unlikely, Even, Likely]\n    queries: ['X|YA=1']"
    study_directory = make_study(tmp_path, "inference", {INSTRUCTION_STEPS: "", "repeats: 1": step})
    page = new_page(DESKTOP)
    participant = BrowserParticipant(page, "keyboard", lambda name: name == "rating" and assert_accessible(page))
    participant.start(start_server_without_fitting(study_directory).url).advance_until("end")
    assert load_tables(study_directory)["ratings"][["rating", "confidence"]].to_numpy().tolist() == [[100, 4]]


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
@pytest.mark.parametrize("template", ["see-do", "categorization"])
def test_templates_with_newer_queries(tmp_path, serve_study, new_page, template, device):
    study_directory, page = make_study(tmp_path, template, {"    repeats: 2\n": ""}), new_page(device)
    study_file = study_directory / "study.yaml"
    study_file.write_text(QUERY_LINE.sub(lambda line: line[0] * (line[1] in SHOWN_QUERIES), study_file.read_text()))
    set_values = []

    def check_screen(name):
        if name == "rating" or (name == "reading" and page.locator(".facts").count()):
            assert_accessible(page)
        if name == "rating":
            set_values.append(page.locator(".set .value").all_inner_texts())

    participant = BrowserParticipant(page, "touch" if device is PHONE else "mouse", check_screen)
    participant.start(serve_study(study_directory)).advance_until("rating")
    assert ("touches nothing else" in participant.instruction_text) == (template == "see-do")
    participant.advance_until("end")
    ratings = load_tables(study_directory)["ratings"]
    assert ratings["rating"].tolist() == [rating for *_, rating in participant.ratings]
    assert len(ratings) == 2
    assert set_values == [["Low pressure"] if "do(" in query else [] for query in ratings["query"]]
