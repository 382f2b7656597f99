import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser_client import PHONE

expect.set_options(timeout=20_000)
NO_NETWORK_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=NO_NETWORK_FLAGS)


@pytest.fixture
def new_page(browser):
    """Pages on which a script error or a breach of the content security policy fails the test."""
    contexts, errors = [], []

    def create_page(device=PHONE, **options):
        contexts.append(browser.new_context(**device, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        return page

    yield create_page
    for context in contexts:
        context.close()
    assert errors == []
