"""The settings that no template uses, and the newer steps under double taps, reloads, Back and translation."""

from playwright.sync_api import expect

from pennylab.experiment import load_study
from pennylab.workflows import load_tables
from tests.support.accessibility import assert_accessible
from tests.support.browser_client import HOLD_CLICK_SUPPRESSION, TRANSLATE_PAGE, BrowserParticipant
from tests.support.learning_studies import format_interventions_step, write_study

# Returns the timer's label after it was translated, and rendered again within the same second.
RENDER_TRANSLATED_TIMER = """async timer => {
    const { Countdown } = await import(document.querySelector("[href$='countdown.js']").href);
    const countdown = new Countdown(timer.cloneNode(true), { deadline_ms: 9000, elapsed_ms: 0 });
    const label = countdown.element.querySelector("[role=timer]");
    countdown.render(7900);
    label.textContent = "noch 8 s";
    countdown.render(7850);
    return label.textContent;
}"""


def test_a_test_an_early_stop_feedback_and_a_table_of_cases(tmp_path, start_server_without_fitting, new_page):
    step = format_interventions_step("set_to: either, can_stop: true, feedback: true, base_rate: 50%")
    write_study(tmp_path, step, "{kind: experience, display: table}")
    page = new_page()
    participant = BrowserParticipant(page, "keyboard").start(start_server_without_fitting(tmp_path).url)

    def submit_option(index=None):
        if index is not None:
            participant.choose_option(page.get_by_role("radio"), index)
        with participant.expect_next_screen():
            participant.submit()
        assert_accessible(page)

    submit_option()
    submit_option(3)
    expect(page.locator(".test-results .set")).to_contain_text("Blue off")
    expect(page.locator("h1:focus")).to_contain_text("Your last test gave:")
    outcome = page.locator(".test-results").inner_text()
    participant.reload()
    submit_option(6)
    assert page.locator(".test-results").inner_text() == outcome
    submit_option(1)
    expect(page.get_by_text("was the true one.")).to_be_visible()
    submit_option()
    assert page.locator(".tally b").all_inner_texts() == ["8", "2", "6", "4", "6", "4", "2", "8"]


def test_timed_samples_on_a_translated_page(tmp_path, start_server_without_fitting, new_page):
    settings = "samples: {a: {none: 3, A C: 2}, b: {C: 5}}, deadline: 500"
    write_study(tmp_path, f"{{kind: likelihood, {settings}}}", f"{{kind: network-choice, {settings}}}")
    page = new_page()
    page.add_init_script(TRANSLATE_PAGE)
    participant = BrowserParticipant(page, "touch").start(start_server_without_fitting(tmp_path).url)
    for screen, introduction in (("likelihood", "several samples"), ("choice", "several theories")):
        expect(page.locator("form")).to_contain_text(introduction)
        assert page.locator(".sample").count() == 0
        participant.answer()
        assert participant.screen == screen
        expect(page.locator("button.primary")).not_to_be_in_viewport()  # it would hide that the screen goes on
        assert page.locator(".timer").evaluate(RENDER_TRANSLATED_TIMER) == "noch 8 s"
        assert_accessible(page)
        for _ in range(3):  # this sample, and both phases of the next
            participant.answer()
    tables = load_tables(tmp_path)
    for step in load_study(tmp_path).settings.steps[:2]:
        assert (
            tables[step.table.name][["missed", "rating", "deadline_seconds"]].values.tolist() == [[False, 0, 500]] * 2
        )


def test_a_double_tap_a_reload_and_back_change_no_answer(tmp_path, start_server_without_fitting, new_page):
    steps = (
        "{kind: experience, predict: C, cases: {A C: 1}}",
        format_interventions_step("tests: 1"),
        "{kind: forced-choice, show_intro: false, shuffle: false, pairs: [C|A=1 vs C|A=0, C|B=1 vs C|B=0]}",
        "{kind: contingency, show_intro: false, link: A -> C, tables: [6/8 vs 2/8]}",
    )
    write_study(tmp_path, *steps)
    page = new_page()
    page.add_init_script(TRANSLATE_PAGE + HOLD_CLICK_SUPPRESSION)
    page.goto(start_server_without_fitting(tmp_path).url)
    participant, form = BrowserParticipant(page, "keyboard"), page.locator("form")
    expect(page.locator("#needs-script")).to_have_count(0)
    participant.press_control(page.locator("#new button"))
    participant.wait_for_study()
    while participant.screen != "end":
        position = form.get_attribute("data-position")
        page.evaluate("endSuppression()")
        if has_options := page.get_by_role("radio").count():
            page.locator(".option font font").first.tap()
        elif page.locator("rating-slider").count():
            page.locator("[name=rating]").fill("70")
        else:
            page.locator("h1").tap()
        page.go_back()
        participant.reload()
        page.evaluate("endSuppression()")
        expect(form).to_have_attribute("data-position", position)
        expect(page.locator(":checked")).to_have_count(int(bool(has_options)))
        if page.locator(".situations ~ details[open]").count():
            page.locator("summary").tap()
        (button := page.locator("button.primary")).scroll_into_view_if_needed()
        box = button.bounding_box()
        with participant.expect_next_screen():
            button.tap()
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(form).to_have_attribute("data-position", str(int(position) + 1))
        expect(page.locator("form[inert], :checked")).to_have_count(0)
        if "Question 2 of 2" in form.inner_text():
            expect(page.locator("details[open]")).to_have_count(0)
    tables = load_tables(tmp_path)
    assert tables["experience"]["prediction"].tolist() == [1] and tables["contingency"]["rating"].tolist() == [70]
    assert tables["interventions"]["intervention"].dropna().tolist() == ["do(A=1)"]
    assert (tables["comparisons"]["choice"] == "first").tolist() == (
        tables["comparisons"]["first_position"] == 1
    ).tolist()
