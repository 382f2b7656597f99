"""From recruitment to a data set, with the experimenter on the dashboard alone."""

import re
from zipfile import ZipFile

import httpx
import pandas as pd
from playwright.sync_api import expect

from pennylab.server import password
from pennylab.workflows import load_tables
from tests.support.accessibility import assert_accessible
from tests.support.browser_client import DESKTOP, PHONE, BrowserParticipant
from tests.support.http_client import HttpParticipant
from tests.support.studies import PROLIFIC, append_settings, build_prolific_link, edit_study, read_exported_table

FIT_TIMEOUT_MS = 240_000
SHORT_STUDY_EDITS = {
    "  - kind: ratings": "  - kind: ratings\n    queries: [X|YA=1, YA|X=1, 'YA|X=1,YB=1', YA|YB=1, YA|YB=0, X|YA=0]"
}


def test_a_paid_study_from_launch_to_data_set(study, start_server, new_page, tmp_path, cli):
    edit_study(
        append_settings(
            study, f"{PROLIFIC}\nanalysis: {{exclude: [flat], primary_test: markov, primary_task: ratings}}"
        ),
        SHORT_STUDY_EDITS,
    )
    url, dashboard_page = start_server("serve", study).url, new_page(DESKTOP)
    http_client = httpx.Client(base_url=url, timeout=60)

    def click_control(name, role="button"):
        dashboard_page.get_by_role(role, name=name, exact=True).click()

    def expect_text(text, **timeout_options):
        expect(dashboard_page.get_by_text(text).first).to_be_visible(**timeout_options)

    def expect_count(standing, count):
        expect(dashboard_page.locator(f"[data-count={standing}]")).to_have_text(str(count))

    def download_file(name):
        with dashboard_page.expect_download(timeout=FIT_TIMEOUT_MS) as started:
            click_control(name, "link")
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return path

    def download_and_extract(name):
        ZipFile(path := download_file(name)).extractall(path.with_suffix(""))
        return path.with_suffix("")

    def find_participant(number):
        click_control("People", "link")
        dashboard_page.get_by_label("Recruiter's ID").fill(f"{number:024x}")
        assert_accessible(dashboard_page)
        click_control("Find")

    dashboard_page.goto(f"{url}dashboard")
    assert_accessible(dashboard_page)
    dashboard_page.get_by_label("Password").fill(password(study))
    click_control("Log in")
    expect_text(f"{url}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}")
    dashboard_page.get_by_label("Target").fill("3")
    click_control("Set")
    expect_text("3 more needed")

    # One person begins on a phone, the study is paused, and she still finishes on another device.
    on_phone = BrowserParticipant(new_page(), "touch").start(url + build_prolific_link(1)).advance_until("quiz")
    expect_count("at_work", 1)
    click_control("Pause the study")
    expect_text("Paused.")
    latecomer = new_page()
    latecomer.goto(url + build_prolific_link(9))
    expect(latecomer.get_by_role("heading", name="The study is paused")).to_be_visible()
    participant = BrowserParticipant(new_page(DESKTOP))
    participant.instruction_text = on_phone.instruction_text
    participant.page.goto(url)
    participant.page.get_by_label("Prolific ID").fill(f"{1:024x}")
    assert_accessible(participant.page)
    participant.page.get_by_role("button", name="Continue").click()
    participant.page.get_by_role("button", name="Start").click()
    participant.wait_for_study()
    assert participant.screen == "quiz"
    participant.advance_until("end")
    expect(participant.page.get_by_role("link")).to_have_attribute("href", re.compile(r"prolific\.com.*cc=DONE1$"))
    assert_accessible(participant.page)
    expect_count("usable", 1)
    click_control("Open the study")

    # A typo is fixed in mid-study, and others come with every outcome.
    edit_study(study, {"how people reason": "how we reason"})
    click_control("Edits", "link")
    expect_text("The conditions keep their counts")
    assert_accessible(dashboard_page)
    click_control("Load the edited study")
    HttpParticipant(http_client, build_prolific_link(2)).send({"consent": "0"})
    HttpParticipant(http_client, build_prolific_link(3)).fail_quiz()
    flat = HttpParticipant(http_client, build_prolific_link(4))
    while not flat.ended:
        flat.send({"rating": "50"} if "rating" in flat.build_default_form() else flat.build_default_form())
    for number in (5, 6):
        HttpParticipant(http_client, build_prolific_link(number)).advance_until()
    expect_text("Full.")
    for standing, count in {"usable": 3, "excluded": 1, "declined": 1, "failed_quiz": 1}.items():
        expect_count(standing, count)
    latecomer.reload()
    expect(latecomer.get_by_text("FULL3")).to_be_visible()
    assert_accessible(latecomer)
    expect_text(re.compile("3 fitted at .* Up to date"), timeout=FIT_TIMEOUT_MS)
    for size in (PHONE, DESKTOP):
        dashboard_page.set_viewport_size(size["viewport"])
        assert_accessible(dashboard_page)

    # An exclusion frees a place, and so does an erasure.
    find_participant(1)
    expect_text("The browser says that a program controls it")
    dashboard_page.get_by_label("Reason").select_option("test or pilot run")
    dashboard_page.get_by_label("Private note").fill("Our own pilot")
    click_control("Exclude")
    expect_text("Private note: Our own pilot")
    assert_accessible(dashboard_page)
    find_participant(5)
    dashboard_page.get_by_text("Erase at their request").click()
    dashboard_page.get_by_label("Type p5").fill("p5")
    click_control("Erase for good")
    expect_text("Participant p5 is erased")
    click_control("Overview", "link")
    expect_text("2 more needed")
    for number in (7, 8):
        HttpParticipant(http_client, build_prolific_link(number)).advance_until()
    click_control("Close the study")
    expect_text(re.compile("3 fitted at .* Up to date"), timeout=FIT_TIMEOUT_MS)

    results, data = download_and_extract("Fits and figures (zip)"), download_and_extract("everything (zip)")
    cli("fit", data, "--out", "by-hand", "--no-report")
    fits = pd.read_csv(results / "fits.csv")
    assert set(fits["participant"]) == {"p6", "p7", "p8"} and fits.equals(pd.read_csv("by-hand/fits.csv"))
    participants = read_exported_table(data, "participants")
    assert participants["participant"].tolist() == ["p1", "p2", "p3", "p4", "p6", "p7", "p8"]
    assert participants["usable"].tolist() == [False] * 4 + [True] * 3
    assert (participants["version"].nunique(), participants["design"].nunique()) == (2, 1)
    bonuses = {1: "4.25", 3: "0.50", 4: "4.25", 6: "4.25", 7: "4.25", 8: "4.25"}
    click_control("Payments", "link")
    click_control("Prepare the bonus list")
    assert_accessible(dashboard_page)
    expected = [f"{number:024x},{amount}" for number, amount in bonuses.items()]
    assert download_file("Download list 1").read_text().split() == expected
    click_control("Mark as paid")
    expect_text("Bonuses paid so far: 21.75")
    assert_accessible(dashboard_page)
    click_control("Overview", "link")
    click_control("Read the report", "link")
    expect_text("Markov")
    assert dashboard_page.locator("img").first.evaluate("image => image.naturalWidth") > 0
    dashboard_page.go_back()
    click_control("Log out")
    expect(dashboard_page.get_by_label("Password")).to_be_visible()


def test_a_lab_runs_people_one_after_another_on_one_computer(study, start_server_without_fitting, new_page):
    page = new_page(DESKTOP)
    BrowserParticipant(page).start(
        start_server_without_fitting(append_settings(study, "recruiting: {recruiter: lab}")).url
    )
    for _ in range(2):
        page.get_by_role("button", name="I do not agree").click()
        page.get_by_role("button", name="Yes, leave the study").click()
        page.get_by_role("link", name="Start the next participant").click()
        expect(page.get_by_role("button", name="Go back to it")).to_be_hidden()
        page.get_by_role("button", name="Start", exact=True).click()
        BrowserParticipant(page).wait_for_study()
    assert load_tables(study)["participants"]["status"].tolist() == ["declined", "declined", "in_progress"]
