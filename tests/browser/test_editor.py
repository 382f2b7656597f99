"""From an empty directory to paid participants, with no YAML."""

import re

import pytest
from playwright.sync_api import expect

from pennylab.experiment import load_study, new_study
from pennylab.server.editor.sections import SECTIONS
from tests.support.accessibility import assert_accessible
from tests.support.browser_client import DESKTOP, PHONE
from tests.support.fake_prolific import start_fake_prolific
from tests.support.prolific_walkthrough import run_study_from_draft_to_paid

JOB_TIMEOUT_MS = 400_000
IMAGE = b'<svg xmlns="http://www.w3.org/2000/svg" width="240" height="60"><circle r="30"/></svg>'


class EditorPage:
    def __init__(self, page, url):
        self.page, self.screen = page, page.frame_locator("#frames iframe:not(.loading)")
        page.goto(url)

    def wait_until_saved(self):
        expect(self.page.locator("#save-status")).to_have_text("Saved")
        expect(self.page.locator("body[data-busy], iframe.loading")).to_have_count(0)

    def check_accessibility(self):
        self.wait_until_saved()
        assert_accessible(self.page)

    def open_section(self, title):
        self.page.get_by_role("navigation").get_by_role("link", name=title).click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)

    def click_button(self, name, scope=None):
        (scope or self.page).get_by_role("button", name=name, exact=True).click()
        self.wait_until_saved()

    def get_field(self, label, scope=None):
        return (scope or self.page.get_by_role("main")).get_by_label(label, exact=True)

    def get_group(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def add_entry(self, noun, name, scope=None):
        self.get_field(f"Name of a new {noun}", scope).fill(name)
        self.page.keyboard.press("Enter")
        self.wait_until_saved()

    def expect_screen_text(self, text):
        expect(self.screen.locator("main")).to_contain_text(text)


def draw_network(editor):
    page = editor.page
    editor.open_section("Network")
    for name in ("aphids", "drought", "wilting"):
        editor.add_entry("variable", name)
    page.get_by_role("button", name="A aphids").drag_to(page.get_by_role("button", name="W wilting"))
    expect(editor.get_field("Type of the link from A to W")).to_be_visible()
    page.get_by_role("button", name="D drought").press("Enter")
    page.get_by_role("button", name="W wilting").press("Enter")
    editor.expect_screen_text("High drought can cause high wilting")


def write_materials(editor):
    page = editor.page
    editor.open_section("Materials")
    expect(page.get_by_role("link", name="Missing")).to_have_count(2)
    editor.check_accessibility()
    editor.get_field("Name of this domain").fill("tomatoes")
    editor.get_field("Introduction").press_sequentially("Field #7: a grower needs help.")
    editor.expect_screen_text("Field #7: a grower needs help.")
    page.locator("#f-domains-0").get_by_role("button", name="Add image").click()
    dialog = page.get_by_role("dialog")
    editor.get_field("Image", dialog).set_input_files(
        {"name": "my field.svg", "mimeType": "image/svg+xml", "buffer": IMAGE}
    )
    editor.get_field("What it shows", dialog).fill("A green field")
    editor.check_accessibility()
    editor.click_button("Add", dialog)
    expect(editor.screen.get_by_alt_text("A green field")).to_have_js_property("naturalWidth", 240)
    editor.get_field("One case is a…").fill("plant")
    editor.get_field("Several are…").fill("plants")
    for role, present, absent in (
        ("A", "aphids", "no aphids"),
        ("D", "dry soil", "moist soil"),
        ("W", "wilted leaves", "firm leaves"),
    ):
        editor.get_field("When present", editor.get_group(f"Variable {role}")).fill(present)
        editor.get_field("When absent", editor.get_group(f"Variable {role}")).fill(absent)
    editor.wait_until_saved()
    page.get_by_role("link", name="Missing").first.click()
    expect(editor.get_field("Why aphids can cause wilting")).to_be_focused()
    page.keyboard.insert_text("Aphids suck the sap from the stems.")
    editor.get_field("Why drought can cause wilting").fill("The roots find too little water.")
    editor.expect_screen_text("The roots find too little water.")
    expect(page.get_by_role("link", name="Written")).to_have_count(2)


def arrange_steps(editor):
    page = editor.page
    editor.open_section("Steps")
    editor.click_button("Add a step")
    editor.check_accessibility()
    page.get_by_role("dialog").get_by_role("button", name=re.compile("^Page ")).click()
    expect(editor.get_field("Text")).to_have_accessible_description("Fill this in.")
    editor.get_field("Text").fill("{advice}")
    editor.click_button("Move page up")
    page.get_by_role("link", name="Ratings").click()
    editor.click_button("Start from the standard ones")
    editor.get_field("Repeats").fill("0")
    expect(editor.get_field("Repeats")).to_have_accessible_description(re.compile("greater than or equal to 1"))
    editor.check_accessibility()
    editor.get_field("Repeats").fill("")


def add_factors(editor):
    editor.open_section("Conditions")
    for factor, levels in (("advice", ("slow", "fast")), ("diagram", ("shown", "hidden"))):
        editor.add_entry("factor", factor)
        for level in levels:
            editor.add_entry("level", level, editor.get_group(f"Factor {factor}"))
    for level, advice in (("slow", "Take your time."), ("fast", "Go with your first thought.")):
        (group := editor.get_group(f"Level {level}")).get_by_text("Change something here").click()
        editor.click_button("Words for a placeholder", group)
        editor.add_entry("placeholder", "advice", group)
        group.get_by_role("textbox", name="Placeholder advice", exact=True).fill(advice)
    (group := editor.get_group("Level hidden")).get_by_text("Change something here").click()
    editor.click_button("Settings of a step", group)
    editor.click_button("Ratings", group)
    editor.click_button("Show diagram", group)
    editor.get_field("Show diagram", group).uncheck()
    editor.check_accessibility()
    preview = editor.page.get_by_role("complementary", name="Preview")
    preview.get_by_role("combobox", name="Step").select_option("page")
    for level, advice in (("slow", "Take your time."), ("fast", "Go with your first thought.")):
        preview.get_by_role("combobox", name="Advice").select_option(level)
        editor.expect_screen_text(advice)


def plan_recruiting_and_analysis(editor):
    editor.open_section("Recruiting")
    editor.get_field("Participants come from").select_option("Prolific")
    editor.get_field("Completed", editor.get_group("Completion codes")).fill("TOMATO77")
    editor.get_field("Completed", editor.get_group("Bonuses")).fill("0.50")
    editor.open_section("Analysis plan")
    editor.get_field("Primary test").select_option("Markov violations")
    for factor in ("advice", "diagram"):
        editor.get_group("Factors to test").get_by_label(factor).check()
    editor.wait_until_saved()


def run_bots(editor):
    page = editor.page
    editor.open_section("Try it")
    expect(page.get_by_text("4 conditions between people")).to_be_visible()
    page.get_by_role("textbox", name="Bots").fill("12")
    page.get_by_role("button", name="Run bots").click()
    expect(page.locator("#job-bots").get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_text("questions tell the models apart")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    expect(page.get_by_role("row", name="A|D=1")).to_contain_text("Tells apart")
    expect(page.locator("#job-bots [role=status]")).to_contain_text(re.compile(r"\w"), timeout=JOB_TIMEOUT_MS)
    expect(page.locator("#job-bots [role=status]")).to_have_text("Finished.")
    editor.check_accessibility()
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Open the bots' report").click()
    popup.value.wait_for_load_state()
    assert "simulated" in popup.value.content().lower()


def test_a_new_two_factor_study_from_the_editor_to_paid(tmp_path, start_server, start_server_without_fitting, new_page):
    directory = tmp_path / "tomatoes"
    editor = EditorPage(new_page(DESKTOP), start_server("edit", directory).url)
    assert_accessible(editor.page)
    editor.click_button("Your own network")
    editor.get_field("Title of the study").fill("Why plants wilt")
    for stage in (draw_network, write_materials, arrange_steps, add_factors, plan_recruiting_and_analysis, run_bots):
        stage(editor)

    study = load_study(directory)
    assert study.settings.title == "Why plants wilt" and str(study.networks["default"]) == "A->W, D->W"
    assert study.declared_factors == {"advice": ["slow", "fast"], "diagram": ["shown", "hidden"]}
    assert list(study.steps) == ["consent", "instructions", "quiz", "page", "ratings", "debrief"]
    assert list(study.settings.domains) == ["tomatoes"] and study.settings.analysis.by == ["advice", "diagram"]
    assert study.settings.factors["diagram"].levels["hidden"].steps == {"ratings": {"show_diagram": False}}
    with start_fake_prolific(tmp_path) as fake:
        run_study_from_draft_to_paid(new_page(DESKTOP), start_server_without_fitting(directory).url, directory, fake)


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_every_section_is_accessible(tmp_path, start_server, new_page, device):
    new_study(tmp_path, "learning")
    editor = EditorPage(new_page(device), start_server("edit", tmp_path).url)
    for section in SECTIONS.values():
        editor.open_section(section.title)
        if section.title == "Steps":
            editor.page.get_by_role("link", name="Likelihood").click()
        editor.check_accessibility()
    if device is PHONE:
        editor.open_section("Network")
        editor.click_button("Preview")
        editor.expect_screen_text("How they are related")
        editor.check_accessibility()


def test_undo_and_outside_edits_reach_the_page(tmp_path, start_server, new_page):
    original = (path := new_study(tmp_path, "chain")).read_text()
    editor = EditorPage(new_page(DESKTOP), start_server("edit", tmp_path).url)
    title = editor.get_field("Title of the study")
    title.fill("Mine")
    editor.click_button("Undo")
    expect(title).to_have_value("Reasoning about causes")
    assert path.read_text() == original

    editor.open_section("Steps")
    editor.page.get_by_role("link", name="Quiz").drag_to(editor.page.get_by_role("link", name="Consent"))
    expect(editor.page.locator(".step").first).to_contain_text("Quiz")
    editor.click_button("Undo")
    editor.click_button("Remove ratings")
    assert "ratings" not in load_study(tmp_path).steps
    editor.click_button("Undo that")
    assert path.read_text() == original

    editor.open_section("Basics")
    title.focus()
    path.write_text(original.replace("Reasoning about causes", "Theirs"))
    expect(title).to_have_value("Theirs")

    editor.page.route("**/stamp", lambda route: route.abort())  # so that the page learns of this edit only by saving
    path.write_text(outside := original.replace("Reasoning about causes", "Theirs again"))
    title.fill("Mine again")
    expect(editor.page.get_by_label("What you typed")).to_have_value("Mine again")
    expect(title).to_have_value("Theirs again")
    assert path.read_text() == outside
