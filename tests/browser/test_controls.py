import pytest
from playwright.sync_api import expect

from pennylab.workflows import load_tables
from tests.support.accessibility import assert_accessible
from tests.support.browser_client import DESKTOP, PHONE, BrowserParticipant
from tests.support.studies import edit_study, make_study

INSTRUCTION_STEPS = "  - kind: instructions\n  - kind: quiz\n    attempts: 3\n"


@pytest.fixture
def open_screen(tmp_path, start_server_without_fitting, new_page):
    """Opens a study without its instructions, at `screen`."""

    def open_page(screen, device=DESKTOP):
        study_directory = make_study(
            tmp_path, "pennies" if screen == "pennies" else "inference", {INSTRUCTION_STEPS: ""}
        )
        participant = (
            BrowserParticipant(new_page(device))
            .start(start_server_without_fitting(study_directory).url)
            .advance_until(screen)
        )
        expect(participant.page.locator(".arriving")).to_have_count(0)
        return participant, participant.page

    return open_page


def get_counts(page):
    return [int(field.input_value() or 0) for field in page.locator(".box input").all()][:3]


def test_pennies_move_by_drag_click_keys_and_typing_with_undo(open_screen):
    participant, page = open_screen("pennies")
    boxes, remaining = page.locator(".box"), page.locator(".purse strong")
    page.locator("[data-handful='10']").click()
    page.locator(".purse").drag_to(boxes.nth(0))
    page.locator("[data-handful='1']").click()
    boxes.nth(0).locator("i").last.drag_to(boxes.nth(1))
    boxes.nth(0).locator("i").last.drag_to(page.locator(".purse"))
    assert get_counts(page) == [8, 1, 0]
    boxes.nth(1).locator("[data-add='1']").click()
    boxes.nth(0).locator("[data-add='-1']").click()
    for key in ("PageUp", "ArrowUp", "ArrowUp", "ArrowDown"):
        boxes.nth(2).locator("input").press(key)
    assert get_counts(page) == [7, 2, 6] and boxes.locator("i").count() == 15
    page.get_by_role("button", name="Undo").click()
    page.keyboard.press("Control+z")
    assert get_counts(page) == [7, 2, 6]
    participant.reload()
    expect(remaining).to_have_text("35 left")
    boxes.nth(2).locator("input").fill("45")
    expect(remaining).to_have_text("4 too many")
    participant.submit()
    expect(page.get_by_role("alert")).to_have_text("Please place exactly 50 pennies. You have placed 54.")
    assert_accessible(page)
    page.get_by_role("button", name="Undo").click()
    page.locator("[data-handful='10']").click()
    boxes.nth(1).locator(".state").click(click_count=5)
    assert get_counts(page) == [7, 37, 6]
    expect(remaining).to_have_text("All placed")


def swipe_between(page, start, end):
    touch = page.context.new_cdp_session(page)
    (x, y), (to_x, to_y) = ((box["x"] + 8, box["y"] + 8) for box in (start.bounding_box(), end.bounding_box()))
    for step in range(11):
        point = {"x": x + (to_x - x) * step / 10, "y": y + (to_y - y) * step / 10}
        touch.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_finger_drags_pennies_but_scrolling_moves_none_and_the_count_stays_in_view(open_screen):
    _, page = open_screen("pennies", PHONE)
    boxes = page.locator(".box")
    swipe_between(page, page.locator(".purse"), boxes.nth(1))
    assert get_counts(page) == [0, 1, 0]
    swipe_between(page, boxes.nth(1).locator("i"), boxes.nth(0).locator(".coins"))
    assert get_counts(page) == [0, 1, 0] and page.evaluate("scrollY") > 0
    for box in boxes.all():
        box.scroll_into_view_if_needed()
        expect(page.get_by_text("49 left")).to_be_in_viewport(ratio=1)


def test_the_slider_has_no_value_until_one_gesture_gives_it_any(open_screen, tmp_path):
    participant, page = open_screen("rating")
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "No answer yet")
    participant.submit()
    expect(page.get_by_role("alert")).to_have_text("Please answer this before you continue.")
    assert_accessible(page)
    page.locator("[name=rating]").fill("101")
    participant.submit()
    expect(page.get_by_role("alert")).to_have_text("Please enter a whole number from 0 to 100.")
    page.locator("[name=rating]").fill("")
    for gesture in (
        page.locator(".track").click,
        lambda: page.get_by_role("slider").press("Space"),
        lambda: page.get_by_role("slider").press("End"),
    ):
        gesture()
        with participant.expect_next_screen():
            participant.submit()
    assert load_tables(tmp_path)["ratings"]["rating"].tolist() == [50, 50, 100]


def test_time_with_the_tab_hidden_is_recorded_across_a_reload(open_screen, tmp_path):
    participant, page = open_screen("rating")
    set_hidden = """(hidden) => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    for hidden in (True, False):
        page.evaluate(set_hidden, hidden)
        page.wait_for_timeout(500)
    participant.reload()
    participant.answer()
    participant.answer()
    first, second = load_tables(tmp_path)["ratings"].itertuples()
    assert 490 <= first.hidden_ms <= first.rt_ms - 490 and second.hidden_ms == 0


def test_a_second_click_on_a_new_screen_leaves_the_focus_on_its_heading(study, start_server_without_fitting, new_page):
    page = new_page(DESKTOP)
    BrowserParticipant(page).start(start_server_without_fitting(study).url)
    page.evaluate("() => { window.setTimeout = () => 0 }")  # so the screen stays new, however slow the machine
    page.get_by_role("button", name="I agree").click()
    expect(heading := page.get_by_role("heading", name="The variables")).to_be_focused()
    page.mouse.down()
    page.mouse.up()
    assert heading.evaluate("heading => heading === document.activeElement")


def test_double_clicks_back_and_a_second_tab(study, start_server_without_fitting, new_page):
    page, url = new_page(DESKTOP), start_server_without_fitting(study).url
    participant = BrowserParticipant(page)
    page.goto(url)
    page.get_by_role("button", name="Start").dblclick()
    participant.wait_for_study()
    page.get_by_role("button", name="I agree").dblclick(delay=40)
    expect(page.get_by_role("heading", name="The variables")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="The variables")).to_be_visible()
    participant.advance_until("rating")

    second_tab = BrowserParticipant(page.context.new_page())
    second_tab.page.goto(url)
    second_tab.page.get_by_role("button", name="Go back to it").click()
    second_tab.wait_for_study()
    second_tab.page.locator("[name=rating]").fill("99")
    with second_tab.expect_next_screen():
        second_tab.submit()
    participant.answer()
    expect(page.get_by_role("alert")).to_contain_text("already answered")
    expect(page.get_by_role("heading")).to_have_text("Question 2 of 20")
    tables = load_tables(study)
    assert (len(tables["participants"]), tables["ratings"]["rating"].tolist()) == (1, [99])

    second_tab.page.goto(url)
    second_tab.page.get_by_role("button", name="I am someone else").click()
    second_tab.wait_for_study()
    assert second_tab.screen == "consent" and len(load_tables(study)["participants"]) == 2


def test_the_preview_opens_any_step_picks_up_edits_and_stores_nothing(study, start_server, new_page):
    page, server = new_page(DESKTOP), start_server("preview", study)
    assert page.request.get(f"http://127.0.0.1:{server.port}/p/0-0").status == 404
    page.goto(server.url)
    with page.expect_navigation():
        page.get_by_label("Domain").select_option("meteorology")
    assert_accessible(page)
    page.get_by_role("link", name="pennies", exact=True).click()
    expect(page.get_by_text("Imagine 50 weather systems")).to_be_visible()
    edit_study(study, {"count: 50": "cuont: 40"})
    expect(page.get_by_text("Did you mean 'count'?")).to_be_visible()
    edit_study(study, {"cuont": "count"})
    expect(page.get_by_text("40 left")).to_be_visible()
    page.locator(".box input").first.fill("40")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("heading", name="Judge how likely")).to_be_visible()

    page.goto(f"{server.url}p/materials")
    printed = page.locator("main").inner_text()
    written = [
        line.partition(": ")[2]
        for line in (study / "study.yaml").read_text().splitlines()
        if "high X:" in line or "low X:" in line
    ]
    assert len(written) == 18 and all(mechanism in printed for mechanism in written)
    assert all(part in printed for part in ("Taking part is voluntary", "Your completion code", "the study ends here"))
    expect(page.get_by_role("heading", level=2, name="Before you begin")).to_be_visible()
    assert_accessible(page)
    assert "<" not in printed and not (study / "data").exists()
