"""Writes the manual's screenshots to docs/images. Usage: python -m docs.make_screenshots [NAME ...]"""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect, sync_playwright

import pennylab
from pennylab.server.preview_app import create_preview_session
from tests.support.servers import ServerProcess

DOCS = Path(__file__).parent
TIMEOUT_MS = 600_000  # the first fit compiles the models
PENNY_COUNTS = (7, 3, 11, 2, 0, 5, 4, 0)


@contextmanager
def run_server(*arguments: str | Path) -> Generator[str]:
    """Run a pennylab command that serves on a free loopback port, and yield its URL."""
    server = ServerProcess(*arguments)
    try:
        yield server.url
    finally:
        server.stop()


def save_screenshot(page: Page, name: str) -> None:
    page.screenshot(path=DOCS / "images" / f"{name}.png", animations="disabled")


@contextmanager
def open_trial(page: Page, study_directory: Path, template: str, step_name: str, pattern: str = "") -> Generator[None]:
    """Preview the first trial of `step_name`, in any condition of `template`, whose JSON matches `pattern`."""
    pennylab.new_study(study_directory, template)
    study = pennylab.load_study(study_directory)
    path = next(
        f"p/{cell_index}-{position}"
        for cell_index in range(len(study.cells))
        for position, trial in enumerate(create_preview_session(study, cell_index).schedule["trials"])
        if trial["step"] == step_name and re.search(pattern, json.dumps(trial))
    )
    with run_server("preview", study_directory) as url:
        page.goto(url + path)
        page.locator("aside.banner").evaluate("banner => banner.style.setProperty('display', 'none')")
        yield


def capture_pennies(page: Page, study_directory: Path, name: str) -> None:
    page.set_viewport_size({"width": 1200, "height": 770})
    with open_trial(page, study_directory, "default", "pennies"):
        for field, count in zip(page.locator("penny-sheet input").all(), PENNY_COUNTS, strict=True):
            field.fill(str(count))
            field.blur()
        save_screenshot(page, name)


def capture_template(step_name: str, pattern: str, page: Page, study_directory: Path, name: str) -> None:
    """Show one trial at a phone's width. `name` is "template-" and the template's name."""
    page.set_viewport_size({"width": 390, "height": 550})
    with open_trial(page, study_directory, name.removeprefix("template-"), step_name, pattern):
        page.locator("details").evaluate_all("elements => elements.forEach(element => element.open = false)")
        save_screenshot(page, name)


def capture_editor(page: Page, study_directory: Path, name: str) -> None:
    """Show the tutorial's study, whose file is the YAML example of editor.md."""
    study_file = re.findall(r"^```yaml\n(.*?)^```", (DOCS / "editor.md").read_text("utf-8"), re.DOTALL | re.MULTILINE)
    (study_directory / "study.yaml").write_text(study_file[0], "utf-8")
    with run_server("edit", study_directory) as url:
        page.goto(url)
        page.get_by_role("navigation").get_by_role("link", name="Network").click()
        expect(page.frame_locator("#frames iframe:not(.loading)").locator("main")).to_contain_text("can cause")
        expect(page.locator("body[data-busy], iframe.loading")).to_have_count(0)
        save_screenshot(page, name)


def capture_dashboard(page: Page, study_directory: Path, name: str) -> None:
    with pennylab.new_study(study_directory).open("a", encoding="utf-8") as study_file:
        study_file.write("recruiting: {target: 60}\n")
    pennylab.simulate(study_directory, 44, dropout=0.15, seed=1)
    with run_server("serve", study_directory, "--simulated") as url:
        page.goto(f"{url}dashboard/")
        page.get_by_label("Password").fill(pennylab.server.password(study_directory, simulated=True))
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("link", name="Read the report").wait_for()
        save_screenshot(page, name)


SCREENSHOTS: dict[str, Callable[[Page, Path, str], None]] = {
    "pennies": capture_pennies,
    "editor": capture_editor,
    "dashboard": capture_dashboard,
    "template-experience": partial(capture_template, "experience", "prediction"),
    "template-forced-choice": partial(capture_template, "forced-choice", "pair"),
    "template-see-do": partial(capture_template, "ratings", r"A.do.B=0"),
    "template-categorization": partial(capture_template, "membership", r"member\("),
    "template-contingency": partial(capture_template, "contingency", r"6\D+8\D+2\D+8"),
    "template-interventions": partial(capture_template, "interventions", '"test"'),
}


def capture_screenshots(names: list[str]) -> None:
    os.environ["PENNYLAB_JOB_NICENESS"] = "0"  # otherwise a busy machine starves the dashboard's fit
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in names:
            with TemporaryDirectory() as directory, browser.new_page(viewport={"width": 1280, "height": 800}) as page:
                page.set_default_timeout(TIMEOUT_MS)
                SCREENSHOTS[name](page, Path(directory), name)


if __name__ == "__main__":
    capture_screenshots(sys.argv[1:] or list(SCREENSHOTS))
