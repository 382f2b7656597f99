"""The template many-items in Chromium."""

import csv
from collections import Counter

from playwright.sync_api import expect

from pennylab.server import export
from tests.support.accessibility import assert_accessible
from tests.support.browser_client import PHONE, BrowserParticipant
from tests.support.studies import make_study, read_exported_table


def test_many_items_on_a_phone_with_a_reload_and_a_lost_connection(tmp_path, start_server_without_fitting, new_page):
    study, page = make_study(tmp_path / "study", "many-items"), new_page(PHONE)
    participant = BrowserParticipant(page, "touch").start(start_server_without_fitting(study).url)
    participant.answer()
    participant.answer()
    scenarios = []
    for number in range(1, 13):
        expect(page.locator("h1")).to_have_text(f"Scenario {number} of 12")
        scenarios.append(page.locator("form").inner_text())
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if number == 2:
            assert_accessible(page)
            participant.reload()
            assert page.locator("form").inner_text() == scenarios[-1]
        participant.answer()
        if number == 3:
            participant.fill_rating()
            page.context.set_offline(True)
            with participant.expect_next_screen():
                participant.submit()
                expect(page.get_by_text("We cannot reach the study just now")).to_be_visible()
                page.context.set_offline(False)
        while participant.screen == "rating":
            participant.answer()
    expect(page.get_by_text("All of your answers are saved.")).to_be_visible()

    export(study, tmp_path / "out")
    ratings = read_exported_table(tmp_path / "out", "ratings")
    with (study / "items.csv").open(encoding="utf-8-sig") as file:
        items = {row["item"]: row for row in csv.DictReader(file)}
    assert Counter(ratings["alternative"]) == {"strong": 24, "weak": 24} and set(ratings["item"]) == items.keys()
    for index, (row, (asked, _, rating)) in enumerate(zip(ratings.itertuples(), participant.ratings, strict=True)):
        assert (asked, rating) == (items[row.item][f"{row.query[0]}.present"], row.rating)
        assert items[row.item][f"A -{row.alternative}-> E"] in scenarios[index // 4]
