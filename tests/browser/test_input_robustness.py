"""Double taps, page translation, zoom, several tabs, pasting and old browsers."""

import re

import pytest
from playwright.sync_api import expect

from pennylab.experiment.content.wording import default_wording
from pennylab.server.pages.assets import load_assets
from pennylab.workflows import load_tables
from tests.support.accessibility import assert_accessible
from tests.support.browser_client import DESKTOP, HOLD_CLICK_SUPPRESSION, PHONE, TRANSLATE_PAGE, BrowserParticipant

WORDING = default_wording()
STUDY = """
title: Gardens
network: A -> E, B -> E
steps:
  - {kind: consent, text: Take part if you like.}
%s
  - {kind: debrief, code: GREEN}
domains:
  garden:
    variables: {A: Religionsinteresse, B: Haushaltsdefizite, E: soziale Mobilität}
    mechanisms: {A -> E: It helps., B -> E: It helps too.}
"""
STEPS = {
    "pennies": "{kind: pennies}",
    "rating": "{kind: ratings, queries: [E|A=1]}",
    "choice": "{kind: network-choice, samples: {a: {none: 3}}}",
    "questionnaire": """{kind: questionnaire, questions: [
        {id: garden, type: choice, ask: "A garden?", options: [Large, Small]},
        {id: effort, type: scale, ask: "Effort?", optional: true},
        {id: age, type: number, ask: "Age?"},
        {id: remarks, type: text, ask: "Remarks?", optional: true}]}""",
}
REMOVE_APIS_AFTER_IOS_15_0 = """
delete SubmitEvent.prototype.submitter;
delete HTMLFormElement.prototype.requestSubmit;
delete HTMLElement.prototype.inert;
delete AbortSignal.timeout;
for (const name of ["SubmitEvent", "structuredClone", "BroadcastChannel", "HTMLDialogElement"]) delete window[name];
"""


@pytest.fixture
def serve_steps(tmp_path, start_server_without_fitting):
    def serve(*names):
        (tmp_path / "study.yaml").write_text(STUDY % "\n".join(f"  - {STEPS[name]}" for name in names), "utf-8")
        return start_server_without_fitting(tmp_path).url

    return serve


@pytest.fixture
def open_step(serve_steps, new_page):
    def open_page(name, device=PHONE, **options):
        participant = BrowserParticipant(new_page(device, **options)).start(serve_steps(name)).advance_until(name)
        expect(participant.page.locator(".arriving")).to_have_count(0)
        return participant, participant.page

    return open_page


def get_center(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def get_counts(page):
    return [field.input_value() for field in page.locator(".box input").all()][:3]


def get_button(page, key):
    return page.get_by_role("button", name=WORDING[key], exact=True)


def test_a_second_tap_activates_nothing_and_a_decline_needs_confirmation(serve_steps, new_page, tmp_path):
    page, held_routes = new_page(), []
    page.add_init_script(HOLD_CLICK_SUPPRESSION)

    def assert_tap_is_ignored_at_first(key):
        expect(button := get_button(page, key)).to_be_visible()
        page.touchscreen.tap(*get_center(button))
        page.evaluate("endSuppression()")
        button.tap(timeout=5000)

    page.goto(serve_steps("pennies"))
    page.route("**/start", lambda route: held_routes.append(route))
    with page.expect_request("**/start"):
        assert_tap_is_ignored_at_first("start")
    expect(get_button(page, "starting")).to_be_visible()
    [route] = held_routes
    route.continue_()
    BrowserParticipant(page).wait_for_study()
    assert_tap_is_ignored_at_first("consent_decline")
    assert_accessible(page)
    assert_tap_is_ignored_at_first("decline_cancel")
    assert_tap_is_ignored_at_first("consent_decline")
    assert load_tables(tmp_path)["participants"]["status"].tolist() == ["in_progress"]
    assert_tap_is_ignored_at_first("decline_confirm")
    expect(page.get_by_text(WORDING["declined"])).to_be_visible()
    assert load_tables(tmp_path)["participants"]["status"].tolist() == ["declined"]


def test_every_control_works_on_a_translated_page_and_the_export_says_so(serve_steps, new_page, tmp_path):
    page = new_page(DESKTOP)
    page.add_init_script(TRANSLATE_PAGE + 'Object.defineProperty(navigator, "webdriver", { value: false });')
    participant = BrowserParticipant(page).start(serve_steps(*STEPS))
    get_button(page, "consent_decline").locator("font font").click()
    get_button(page, "decline_cancel").locator("font font").click()
    participant.advance_until("pennies")
    page.locator("[data-handful='5'] font font").click()
    page.locator(".box .value font font").first.click()
    assert get_counts(page) == ["5", "", ""]
    page.locator("[data-undo] font font").click()
    assert get_counts(page) == ["", "", ""]
    participant.advance_until("end")
    assert page.locator(".completion strong").inner_html() == "GREEN"
    tables = load_tables(tmp_path)
    assert tables["trials"]["translated"].tolist() == [True] * 6
    assert tables["trials"]["signs"].isna().all() and "automation" not in str(tables["participants"]["flags"][0])


def test_a_sheet_is_not_sent_until_every_box_has_been_in_view(open_step, tmp_path):
    participant, page = open_step("pennies")
    page.locator(".box input").first.fill("50")
    expect(get_button(page, "pennies_more")).to_be_in_viewport(ratio=1)
    participant.submit()
    expect(page.get_by_text(WORDING["pennies_unseen"])).to_be_in_viewport(ratio=1)
    expect(page.locator(".box .state").last).to_be_in_viewport(ratio=1)
    expect(get_button(page, "pennies_more")).to_be_hidden()
    assert load_tables(tmp_path)["trials"]["kind"].tolist() == ["consent"]
    assert_accessible(page)
    with participant.expect_next_screen():
        participant.submit()


def test_undo_survives_a_reload_and_the_latest_draft_wins(open_step):
    participant, page = open_step("pennies", DESKTOP)
    for index, text in enumerate(("12", "7", "31")):
        page.locator(".box input").nth(index).press_sequentially(text)
    participant.reload()
    get_button(page, "pennies_undo").click()
    assert get_counts(page) == ["12", "7", ""]
    other = BrowserParticipant(page.context.new_page())
    other.page.goto(page.url)
    other.wait_for_study()
    other.page.locator(".box input").first.fill("3")
    participant.reload()
    assert get_counts(page) == ["3", "7", ""]


def test_a_draft_from_the_released_version_is_restored_and_sent(open_step, tmp_path):
    _, page = open_step("pennies")
    url = page.url
    page.goto(url.partition("/p/")[0] + "/missing")
    submission = {"position": 1, "form": {"box0": "50"}, "rt_ms": 4321, "hidden_ms": 0, "reloads": 0}
    draft = submission | {"unsent": submission | {"signs": []}}
    key = "pennylab draft /p/" + url.partition("/p/")[2]
    page.evaluate("([key, draft]) => localStorage.setItem(key, JSON.stringify(draft))", [key, draft])
    page.goto(url)
    expect(page.get_by_text("GREEN")).to_be_visible()
    assert load_tables(tmp_path)["trials"]["rt_ms"][1] == 4321


def test_start_in_a_landing_tab_that_was_opened_earlier_resumes(serve_steps, new_page, tmp_path):
    url, earlier = serve_steps("pennies"), BrowserParticipant(new_page())
    earlier.page.goto(url)
    expect(get_button(earlier.page, "start")).to_be_visible()
    BrowserParticipant(earlier.page.context.new_page()).start(url).advance_until("pennies")
    get_button(earlier.page, "start").click()
    earlier.wait_for_study()
    assert earlier.screen == "pennies" and len(load_tables(tmp_path)["participants"]) == 1


def test_back_on_the_first_screen_resumes_the_study(serve_steps, new_page):
    page = new_page()
    BrowserParticipant(page).start(serve_steps("pennies"))
    with page.expect_request("**/start"):
        page.evaluate("history.back()")
    expect(get_button(page, "consent_agree")).to_be_visible()


def test_enter_moves_to_the_next_question(open_step):
    _, page = open_step("questionnaire", DESKTOP)
    page.locator("[name=q2]").fill("34")
    page.locator("[name=q0]").first.check()
    page.keyboard.press("Enter")
    expect(page.locator("[name=q1]").first).to_be_focused()
    page.locator("[name=q2]").press("Enter")
    expect(page.locator("[name=q3]")).to_be_focused()


@pytest.mark.parametrize(("source", "expected"), [("clipboard", True), ("own text", False)])
def test_long_text_is_not_truncated_and_pasting_is_recorded(open_step, tmp_path, source, expected):
    participant, page = open_step("questionnaire", DESKTOP, permissions=["clipboard-write"])
    participant.fill_questionnaire()
    textarea = page.locator("textarea")
    textarea.fill("x" * 2001)
    participant.submit()
    expect(page.get_by_role("alert")).to_have_text(WORDING["text_over_limit"].format(length=2001, limit=2000))
    textarea.fill("y" * 750)
    textarea.press("Control+a")
    if source == "clipboard":
        page.evaluate("navigator.clipboard.writeText('z'.repeat(750))")
    else:
        textarea.press("Control+x")
    textarea.press("Control+v")
    participant.reload()
    with participant.expect_next_screen():
        participant.submit()
    tables = load_tables(tmp_path)
    assert len(tables["questionnaire"]["answer"].iloc[-1]) == 750
    assert ("pasted" in tables["trials"]["signs"][1]) == expected
    assert tables["trials"]["translated"].tolist() == [False, False]


def test_a_penny_count_that_is_not_whole_is_kept_and_explained(open_step):
    participant, page = open_step("pennies")
    field = page.locator(".box input").first
    for text in ("2.5", "2,5", "2 5", "-3"):
        field.clear()
        field.press_sequentially(text)
        expect(field).to_have_value(text)
        expect(page.locator(".purse strong")).to_have_text("50 left")
        participant.submit()
        expect(page.get_by_text(WORDING["pennies_whole"])).to_be_in_viewport(ratio=1)
    field.fill("1000")
    expect(page.locator(".purse strong")).to_have_text("950 too many")
    expect(page.get_by_text(WORDING["pennies_whole"])).to_have_count(0)


def test_the_error_of_a_tall_question_is_in_view_and_diagram_labels_are_whole(open_step):
    participant, page = open_step("choice", PHONE | {"viewport": {"width": 320, "height": 500}})
    participant.submit()
    expect(page.get_by_text(WORDING["choice_needed"])).to_be_in_viewport(ratio=1)
    diagram = page.locator(".diagram").first
    assert any("Religionsinteresse" in line for line in diagram.locator("text").all_text_contents())
    text_width = max(text.bounding_box()["width"] for text in diagram.locator("text").all())
    assert text_width < diagram.locator("rect").first.bounding_box()["width"]


def test_the_sheet_reflows_when_zoomed(open_step):
    _, page = open_step("pennies", DESKTOP)
    count_broken_words = """values => values.flatMap(({ firstChild: node }) =>
        [...node.data.matchAll(/\\S+/g)].filter(({ 0: word, index }) => {
            const range = new Range();
            range.setStart(node, index);
            range.setEnd(node, index + word.length);
            return range.getClientRects().length > 1;
        })).length"""
    get_sticky_height = """elements => Math.max(...elements.map(
        element => getComputedStyle(element).position === "sticky" ? element.offsetHeight : 0))"""
    # A 360 x 700 phone at 100%, 150% and 200%, and a 1280 x 800 desktop at 150%, 200% and 400%.
    for width, height in ((360, 700), (240, 467), (180, 350), (853, 533), (640, 400), (320, 200)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator(".box .value").evaluate_all(count_broken_words) == 0
        assert 0 < page.locator(".tray, .purse").evaluate_all(get_sticky_height) <= height / 5
        page.locator(".box").nth(3).scroll_into_view_if_needed()
        expect(page.get_by_text("50 left")).to_be_in_viewport()


def test_a_long_press_drags_a_penny_between_boxes(open_step):
    _, page = open_step("pennies")
    expect(page.get_by_text(WORDING["pennies_how_touch"])).to_be_visible()
    boxes, session = page.locator(".box"), page.context.new_cdp_session(page)
    boxes.nth(2).locator("input").fill("2")
    boxes.nth(1).evaluate("box => box.scrollIntoView({ block: 'center' })")
    (x, start_y), (_, end_y) = (get_center(boxes.nth(index).locator(".coins")) for index in (2, 0))
    scroll_y = page.evaluate("scrollY")
    session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": start_y}]})
    expect(page.locator(".drag-image")).to_be_visible()
    for step in range(1, 11):
        point = {"x": x, "y": start_y + (end_y - start_y) * step / 10}
        session.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(boxes.first.locator("input")).to_have_value("1")
    assert get_counts(page) == ["1", "", "1"] and page.evaluate("scrollY") == scroll_y


def test_the_study_works_without_the_apis_that_ios_15_0_lacks(serve_steps, new_page, tmp_path):
    page = new_page()
    page.add_init_script(REMOVE_APIS_AFTER_IOS_15_0)
    participant = BrowserParticipant(page, "touch").start(serve_steps(*STEPS)).advance_until("rating")
    with participant.expect_next_screen():
        page.get_by_role("slider").press("End")
        page.keyboard.press("Enter")
    participant.advance_until("end")
    assert load_tables(tmp_path)["ratings"]["rating"].tolist() == [100]


def test_assets_use_no_unguarded_feature_that_ios_15_0_lacks():
    css = re.sub(r"/\*.*?\*/", "", load_assets()["study.css"].decode(), flags=re.DOTALL)
    for pattern in (
        r"@supports[^{]*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}",
        r'content: ("[^"]*"); content: \1 / ""',
        r"-webkit-(appearance|user-select): (\w+); \1: \2",
    ):
        css = re.sub(pattern, "", css)
    assert ".value::before" in css
    unsupported = r':has\(|" / "|appearance:|user-select:|anywhere|\d[dsl]v[hw]|@container|@layer|color-mix|subgrid'
    assert re.findall(unsupported, css) == []
    scripts = "".join(content.decode() for name, content in load_assets().items() if name.endswith(".js"))
    unsupported = r"\.(?:at|findLast|toSorted|hasOwn|showModal|randomUUID|checkVisibility)\(|\(\?<[=!]"
    assert "customElements" in scripts and re.findall(unsupported, scripts) == []
