"""Completes a study in a browser, using only what the pages show, and records its answers."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
SCROLL_INTO_VIEW = """element => {
    element.scrollIntoView({ block: "center" });
    return new Promise(requestAnimationFrame);
}"""
# Like Chrome's translation, it wraps every text node in two <font> elements, also those added later.
TRANSLATE_PAGE = """
function translate() {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    for (const node of nodes) {
        if (!node.data.trim() || node.parentElement.closest("font, svg, textarea, [translate=no]")) continue;
        const outer = document.createElement("font");
        node.replaceWith(outer);
        outer.appendChild(document.createElement("font")).append(node);
    }
}
addEventListener("DOMContentLoaded", () => {
    translate();
    new MutationObserver(translate).observe(document.body, { childList: true, subtree: true });
});
"""
# Holds the timer that ends click suppression, so that the tests do not depend on the machine's speed.
HOLD_CLICK_SUPPRESSION = """{
    const setTimeout = window.setTimeout;
    window.setTimeout = (callback, ms) =>
        (ms === 500 ? void (window.endSuppression = callback) : setTimeout(callback, ms));
}"""
PENNIES = (12, 1, 0, 7, 5, 10, 2, 13)


class BrowserParticipant:
    """`input_method` is mouse, touch or keyboard. `on_screen` is called with each new screen's name."""

    def __init__(self, page, input_method="mouse", on_screen=lambda name: None):
        self.page, self.input_method, self.on_screen = page, input_method, on_screen
        self.instruction_text, self.sheet, self.ratings = "", {}, []

    @property
    def screen(self):
        selectors = {
            "consent": "[name=consent]",
            "pennies": "penny-sheet",
            "ready": "[data-phase=ready]",
            "confidence": "[name=confidence]",
            "rating": ".facts ~ .question",
            "choice": ".theories",
            "likelihood": ".sample",
            "questionnaire": ".scale",
            "attention": "[name=answer]",
            "quiz": "[name=q0]",
            "reading": "button",
            "end": "h1",
        }
        return self.page.evaluate(
            "selectors => selectors.find(([, selector]) => document.querySelector(selector))[0]",
            list(selectors.items()),
        )

    def press_control(self, target, key="Enter", **click_options):
        if self.input_method == "keyboard":
            self.focus_by_tab(target)
            self.page.keyboard.press(key)
        else:
            (target.tap if self.input_method == "touch" else target.click)(**click_options)

    def focus_by_tab(self, target):
        for _ in range(80):
            if target.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")

    def choose_option(self, radios, index):
        if self.input_method != "keyboard":
            return self.press_control(radios.nth(index))
        self.press_control(radios.first, "Space")
        for _ in range(index):
            self.page.keyboard.press("ArrowDown")

    @contextmanager
    def expect_next_screen(self):
        position = self.page.locator("form").get_attribute("data-position")
        yield
        expect(self.page.locator("form")).not_to_have_attribute("data-position", position, timeout=30_000)

    def submit(self):
        self.press_control(self.page.locator("button.primary"))

    def start(self, url):
        self.page.goto(url)
        expect(self.page.locator("#needs-script")).to_have_count(0)
        self.on_screen("landing")
        self.press_control(self.page.locator("#new button"))
        self.wait_for_study()
        return self

    def wait_for_study(self):
        self.page.wait_for_url(re.compile("/p/"))
        expect(self.page.locator("#needs-script")).to_have_count(0)

    def reload(self):
        self.page.reload()
        self.wait_for_study()

    def advance_until(self, target_screen):
        while (screen := self.screen) != target_screen:
            assert screen != "end"
            self.answer()
        return self

    def answer(self, **fill_options):
        screen = self.screen
        self.on_screen(screen)
        getattr(self, f"fill_{screen}", lambda: None)(**fill_options)
        self.on_screen(f"{screen}-filled")
        if screen == "ready" or (screen != "confidence" and self._has_confidence_phase()):
            self.submit()
            expect(
                self.page.locator("[role=timer]" if screen == "ready" else "[data-phase=confidence]")
            ).to_be_visible()
            return
        with self.expect_next_screen():
            self.submit()

    def _has_confidence_phase(self):
        return self.page.locator("form:not(:has([data-phase])) [data-template=confidence]").count()

    def fill_confidence(self):
        self.choose_option(self.page.locator("[name=confidence]"), 3)

    def fill_reading(self):
        self.instruction_text += self.page.locator("form").inner_text().lower()

    def fill_quiz(self, incorrect=False):
        for question in self.page.locator("fieldset").all():
            options = [text.strip().lower() for text in question.locator("label").all_inner_texts()]
            correct_index = self._find_correct_option(question.locator("legend").inner_text().lower(), options)
            self.choose_option(question.locator("input"), (correct_index + incorrect) % len(options))

    def _find_correct_option(self, question_text, options):
        if match := re.search(r", can (.*) still cause (.*)\?", question_text):
            alone = match.expand(r"\n\1 can cause \2") in self.instruction_text
            return next(index for index, option in enumerate(options) if option.startswith("yes") == alone)
        taught = [
            index
            for index, option in enumerate(options)
            if all(part in self.instruction_text for part in option.split(" or "))
        ]
        taught = [index for index in taught if options[index] != "no"]
        return (
            taught[0] if taught else next(index for index, option in enumerate(options) if option.startswith("neither"))
        )

    def fill_pennies(self):
        boxes = self.page.locator(".box").all()
        for box, count in zip(boxes, PENNIES, strict=True):
            box.evaluate(SCROLL_INTO_VIEW)
            self.sheet[frozenset(text.lower() for text in box.locator(".value").all_inner_texts())] = count
        if self.input_method == "keyboard":
            for box, count in zip(boxes, PENNIES, strict=True):
                self.focus_by_tab(box.locator("input"))
                self.page.keyboard.type(str(count))
            return
        for handful in (1, 5):
            self.press_control(self.page.locator(f"[data-handful='{handful}']"))
            for box, count in zip(boxes, PENNIES, strict=True):
                for _ in range(count // 5 if handful == 5 else count % 5):
                    self.press_control(box.locator(".state"))

    def fill_rating(self):
        known = frozenset(text.lower() for text in self.page.locator(".known td").all_inner_texts())
        asked = ", ".join(self.page.locator(".asked td").all_inner_texts()).lower()
        self.ratings.append((asked, known, self.fill_likelihood()))

    def fill_likelihood(self):
        if (points := self.page.locator("[name=scale_point]")).count():
            self.choose_option(points, points.count() - 1)
            return 100
        rating = 37 * len(self.ratings) % 101
        if self.input_method == "keyboard":
            self.focus_by_tab(self.page.locator("[type=range]"))
            self.page.keyboard.type(str(rating))
        else:
            track = self.page.locator(".track")
            width = track.bounding_box()["width"]
            fraction = 1 - rating / 100 if self.page.locator("html[dir=rtl]").count() else rating / 100
            self.press_control(track, position={"x": 14 + (width - 28) * fraction, "y": 20})
        expect(self.page.locator("[name=rating]")).to_have_value(str(rating))
        return rating

    def fill_choice(self):
        self.choose_option(self.page.locator("[name=choice]"), 1)
        self.fill_likelihood()

    def fill_attention(self):
        self.choose_option(self.page.locator("[name=answer]"), 1)

    def fill_questionnaire(self):
        self.choose_option(self.page.locator("[name=q0]"), 1)
        self.choose_option(self.page.locator("[name=q1]"), 4)
        self.page.locator("[name=q2]").fill("34")
        self.page.locator("[name=q3]").fill('=1+1, "très" bien')
