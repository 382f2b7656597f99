import re
import threading

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

from pennylab.experiment import load_study
from pennylab.experiment.content.wording import default_wording
from pennylab.server import create_app, export
from pennylab.workflows import load_tables
from tests.support.accessibility import assert_accessible
from tests.support.browser_client import DESKTOP, PHONE, BrowserParticipant
from tests.support.servers import set_file_size_limit
from tests.support.studies import IMAGE, edit_study, make_study, read_exported_table

ROLES = ("YA", "YB", "X")
TEMPLATES = ("default", "learning", "every-step")
BLOCK_STORAGE = """
for (const name of ["localStorage", "sessionStorage", "indexedDB"])
  Object.defineProperty(window, name, { get() { throw new DOMException("Blocked", "SecurityError"); } });
Object.defineProperty(document, "cookie", { get: () => "", set() {} });
"""


def assert_exported(participant, study, out):
    """Checks that each answer, identified only by the text on its screen, is exported under the right roles."""
    export(study, out)
    [cast] = read_exported_table(out, "participants").to_dict("records")
    assert cast["status"] == "completed"

    def get_phrase(role, value):
        return f"{cast[f'{role}_sense'] if int(value) else 'normal'} {cast[f'{role}_variable']}"

    pennies = read_exported_table(out, "pennies").sort_values("cell_position").to_dict("records")
    assert [(frozenset(get_phrase(r, row[r]) for r in ROLES), row["pennies"]) for row in pennies] == list(
        participant.sheet.items()
    )
    ratings = read_exported_table(out, "ratings")
    assert len(ratings) == 20 and (ratings["rt_ms"] > 0).all()
    assert participant.ratings == [
        (
            get_phrase(query.partition("|")[0], 1),
            frozenset(get_phrase(*term) for term in re.findall(r"(\w+)=(\d)", query)),
            rating,
        )
        for query, rating in zip(ratings["query"], ratings["rating"], strict=True)
    ]


def test_a_whole_study_with_a_missed_quiz_and_reloads_is_exported_by_role(
    study, start_server_without_fitting, new_page, tmp_path
):
    page = new_page(DESKTOP)
    participant = BrowserParticipant(page).start(start_server_without_fitting(study).url).advance_until("quiz")
    participant.answer(incorrect=True)
    expect(page.get_by_text("At least one of your answers was not right")).to_be_visible()
    assert_accessible(page)
    participant.advance_until("rating").answer()
    shown = page.locator(".facts").inner_text()
    participant.reload()
    assert page.locator(".facts").inner_text() == shown
    participant.advance_until("end")
    expect(page.get_by_text(load_study(study).steps["debrief"].code)).to_be_visible()
    assert_exported(participant, study, tmp_path / "out")
    assert read_exported_table(tmp_path / "out", "quiz").groupby("attempt")["correct"].mean().tolist() == [0, 1]
    assert read_exported_table(tmp_path / "out", "ratings")["reloads"].tolist() == [0, 1] + [0] * 18


@pytest.mark.parametrize(("input_method", "device"), [("touch", PHONE), ("keyboard", DESKTOP)])
def test_by_touch_alone_and_by_keyboard_alone_without_cookies_or_storage(
    study, start_server_without_fitting, new_page, tmp_path, input_method, device
):
    page = new_page(device)
    page.add_init_script(BLOCK_STORAGE)
    participant = (
        BrowserParticipant(page, input_method).start(start_server_without_fitting(study).url).advance_until("pennies")
    )
    participant.fill_pennies()
    participant.reload()
    with participant.expect_next_screen():
        participant.submit()
    assert_exported(participant.advance_until("end"), study, tmp_path / "out")
    assert page.context.cookies() == []


def test_with_the_network_cut_a_reply_lost_the_server_killed_and_the_disk_full(
    study, start_server_without_fitting, new_page, tmp_path
):
    page, server = new_page(), start_server_without_fitting(study)
    participant = BrowserParticipant(page, "touch").start(server.url).advance_until("rating")

    def drop_response(route):
        route.fetch()
        route.abort()

    def reload_then_recover():
        participant.reload()
        page.unroute("**/p/*")

    failures = [
        (
            lambda: page.context.set_offline(True),
            lambda: (page.wait_for_timeout(3000), page.context.set_offline(False)),
        ),
        (lambda: page.route("**/p/*", drop_response), lambda: page.unroute("**/p/*")),
        (
            lambda: page.route("**/p/*", lambda r: r.abort() if r.request.method == "POST" else r.continue_()),
            reload_then_recover,
        ),
        (
            lambda: page.route("**/p/*", lambda r: r.fulfill(body="<h1>Hotel login</h1>")),
            lambda: page.unroute("**/p/*"),
        ),
        (lambda: server.stop(kill=True), server.start),
        (
            lambda: set_file_size_limit(server.get_process_tree(), "0"),
            lambda: set_file_size_limit(server.get_process_tree(), "unlimited"),
        ),
    ]
    response_times = []
    for inject_failure, recover in failures:
        participant.fill_rating()
        inject_failure()
        with participant.expect_next_screen():
            participant.submit()
            response_times.append(
                page.evaluate("Object.values(history.state).find((draft) => draft?.unsent).unsent.rt_ms")
            )
            expect(page.get_by_text("Your answer is kept")).to_be_visible()
            recover()
    expect(page.get_by_text("Your answer is kept")).to_have_count(0)
    assert_exported(participant.advance_until("end"), study, tmp_path / "out")
    # rt_ms is measured at the click, and excludes the time spent on retries.
    assert read_exported_table(tmp_path / "out", "ratings")["rt_ms"][:6].tolist() == response_times


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
@pytest.mark.parametrize("template", TEMPLATES)
def test_every_step_kind_is_accessible_and_stored(tmp_path, start_server_without_fitting, new_page, template, device):
    study_directory, page, seen = make_study(tmp_path / "s", template), new_page(device), set()

    def check_screen(name):
        if name == "reading" or name not in (*seen, "reading-filled", "consent-filled"):
            seen.add(name)
            assert_accessible(page)

    BrowserParticipant(page, "touch" if device is PHONE else "mouse", check_screen).start(
        start_server_without_fitting(study_directory).url
    ).advance_until("end")
    check_screen("end")
    export(study_directory, out := tmp_path / "out")
    assert read_exported_table(out, "participants")["status"].tolist() == ["completed"]
    if template == "learning":
        assert read_exported_table(out, "likelihood")["sample"].value_counts().tolist() == [2, 2, 2]
        assert read_exported_table(out, "choices")["choice"].value_counts().tolist() == [3]
    if template == "every-step":
        assert read_exported_table(out, "questionnaire")["answer"].tolist() == ["no", "5", "34", '\'=1+1, "très" bien']
        assert read_exported_table(out, "attention")["passed"].tolist() == [True]


def test_a_first_visit_is_small_and_our_own_and_works_under_a_prefix(study, new_page):
    (study / "net.svg").write_text(IMAGE)
    edit_study(study, {"steps:": "diagrams:\n  - {image: net.svg, description: Our own diagram}\nsteps:"})
    server = make_server("127.0.0.1", 0, DispatcherMiddleware(NotFound(), {"/lab/a": create_app(study)}), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    page, responses, base = new_page(), [], f"http://127.0.0.1:{server.port}/lab/a/"
    page.on("response", lambda response: responses.append(response))
    BrowserParticipant(page, "touch").start(base).advance_until("quiz")
    server.shutdown()
    assert all(response.url.startswith(base) and response.ok for response in responses)
    assert any("/files/" in response.url for response in responses)
    assert sum({r.url + r.request.method: int(r.headers["content-length"]) for r in responses}.values()) < 100_000
    policy = responses[0].headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_every_word_can_be_replaced_and_right_to_left_works(tmp_path, start_server_without_fitting, new_page):
    study_directory = tmp_path / "s"
    study_directory.mkdir()
    replaced = {
        key: " ".join([f"نص{index}", *re.findall(r"{.*?}", text)])
        for index, (key, text) in enumerate(default_wording().items())
    }
    (study_directory / "ar.yaml").write_text("\n".join(f"{key}: {text}" for key, text in replaced.items()), "utf-8")
    (study_directory / "study.yaml").write_text(
        """
title: دراسة
language: ar
wording_file: ar.yaml
network: A -> X, B -> X
steps:
  - {kind: consent, text: موافقة}
  - kind: instructions
  - kind: example
  - kind: pennies
  - {kind: ratings, queries: [X|A=1, A|X=1], blocks: 2}
  - {kind: likelihood, samples: {a: {none: 3}, b: {A X: 3}}}
  - {kind: network-choice, samples: {a: {none: 3}}}
  - kind: debrief
domains:
  d: {variables: {A: مطر, B: ريح, X: برد}, mechanisms: {A -> X: سبب, B -> X: سبب}}
""",
        "utf-8",
    )
    page = new_page()

    def check_screen(_):
        assert not re.search(
            "[a-z]", re.sub(r"^\s*- [\w /]+|\[.*?\]", "", page.locator("body").aria_snapshot(), flags=re.M)
        )

    participant = (
        BrowserParticipant(page, "touch", check_screen)
        .start(start_server_without_fitting(study_directory).url)
        .advance_until("end")
    )
    expect(page.locator("html")).to_have_attribute("dir", "rtl")
    assert load_tables(study_directory)["ratings"]["rating"].tolist() == [rating for *_, rating in participant.ratings]


def test_the_report_is_accessible_on_a_phone(study, cli, new_page, tmp_path):
    cli("simulate", study, "-n", 5)
    cli("fit", study, "--simulated", "--out", "out", "--twins", 2)
    page = new_page()
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.evaluate("document.images.length >= 3 && [...document.images].every((image) => image.naturalWidth)")
    assert_accessible(page)
