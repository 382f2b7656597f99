"""The default study in Firefox and WebKitGTK. Playwright cannot drive Debian's builds, so these use Selenium."""

import os
import shutil
import sysconfig
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

import pytest
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from pennylab.experiment import load_study
from pennylab.experiment.steps.quiz.questions import generate_questions
from pennylab.workflows import load_tables
from tests.support.servers import Process, wait_until

PENNY_COUNTS = [12, 1, 0, 7, 5, 10, 2, 13]


def start_firefox(stack):
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    driver_path = shutil.which("geckodriver", path=sysconfig.get_path("scripts")) or shutil.which("geckodriver")
    return webdriver.Firefox(options, webdriver.FirefoxService(driver_path))


def start_webkit(stack):
    display_server = Process(["Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-screen", 0, "1280x1024x24"])
    stack.callback(display_server.stop)
    environment = os.environ | {"DISPLAY": ":" + display_server.wait_for(r"(?m)^\d+$")[0]}
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(max(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"), env=environment))


@pytest.fixture(params=[start_firefox, start_webkit], ids=["firefox", "webkit"])
def driver(request):
    with ExitStack() as stack:
        yield stack.enter_context(request.param(stack))


def find_elements(parent, selector):
    return parent.find_elements(By.CSS_SELECTOR, selector)


def click_element(element):
    element.parent.execute_script("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", element)
    element.click()


def get_position(driver):
    """None until the screen accepts input. WebKit's driver fails a script that a navigation interrupts."""
    with suppress(WebDriverException):
        return driver.execute_script(
            "const form = document.querySelector('main:not(.arriving) form[data-position]:not([inert])');"
            "return form && !document.querySelector('#needs-script') ? form.dataset.position : null"
        )


def submit_screen(driver):
    position = get_position(driver)
    click_element(find_elements(driver, "button.primary")[0])
    wait_until(lambda: get_position(driver) not in (None, position), 60)


def fill_quiz(driver, study):
    """Compares the page with the quiz of each condition and role assignment, since the page holds no right answer."""
    page_text = driver.execute_script("return document.querySelector('form').textContent")
    casts = [{"YA": first, "YB": second, "X": "X"} for first, second in (("YA", "YB"), ("YB", "YA"))]
    quizzes = [generate_questions(study.get_context(cell, cast)) for cell in study.cells for cast in casts]
    questions = next(quiz for quiz in quizzes if all(q.ask in page_text and q.right in page_text for q in quiz))
    right_answers = {question.ask: question.right for question in questions}
    for fieldset in find_elements(driver, "fieldset"):
        right_answer = right_answers[find_elements(fieldset, "legend")[0].text.strip()]
        click_element(next(label for label in find_elements(fieldset, "label") if label.text.strip() == right_answer))


def fill_pennies(driver):
    fields = find_elements(driver, ".box input")
    for field, count in zip(fields, PENNY_COUNTS, strict=True):
        click_element(field)
        webdriver.ActionChains(driver).send_keys("5").perform()
        click_element(find_elements(driver, "h1")[0])
        click_element(field)  # selects the 5, so that typing replaces it
        webdriver.ActionChains(driver).send_keys(str(count)).perform()
        assert field.get_property("value") == str(count)


def fill_rating(driver, rng):
    click_element(find_elements(driver, ".track")[0])
    webdriver.ActionChains(driver).send_keys(rng.choice([Keys.HOME, Keys.END, Keys.RIGHT, Keys.LEFT])).perform()
    return int(find_elements(driver, "[name=rating]")[0].get_property("value"))


def test_the_default_study_is_stored_as_entered_through_back_and_reload(driver, study, start_server_without_fitting):
    driver.get(start_server_without_fitting(study).url)
    click_element(wait_until(lambda: find_elements(driver, "main:not(.arriving) #new:not([hidden]) button"))[0])
    wait_until(lambda: get_position(driver))
    driver.back()  # before any gesture on the study's page
    wait_until(lambda: get_position(driver), 60)
    study_url, ratings, rng = driver.current_url, [], Random(0)
    while find_elements(driver, "button.primary"):
        if find_elements(driver, "[name=q0]"):
            fill_quiz(driver, load_study(study))
        elif find_elements(driver, "penny-sheet"):
            fill_pennies(driver)
        elif find_elements(driver, "[name=rating]"):
            ratings.append(fill_rating(driver, rng))
        submit_screen(driver)
        if len(ratings) in (2, 4):
            position = get_position(driver)
            driver.back() if len(ratings) == 2 else driver.refresh()
            assert (driver.current_url, wait_until(lambda: get_position(driver), 60)) == (study_url, position)

    assert load_study(study).steps["debrief"].code in find_elements(driver, "main")[0].text
    tables = load_tables(study)
    assert tables["ratings"]["rating"].tolist() == ratings and len(set(ratings)) > 2
    assert tables["pennies"].sort_values("cell_position")["pennies"].tolist() == PENNY_COUNTS
