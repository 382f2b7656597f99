"""Runs the examples in the docs, and builds the site."""

import ast
import inspect
import pkgutil
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

import httpx
import pandas as pd
import pytest
from pytest import approx

import pennylab
from docs.make_reference import PAGE, build_reference
from pennylab.cli import app
from pennylab.experiment import load_study
from pennylab.experiment.study.scaffold import TEMPLATES
from pennylab.server import create_app
from tests.support.editor_client import EditorClient
from tests.support.http_client import HttpParticipant
from tests.support.studies import append_settings

ROOT = Path(__file__).parents[1]
API_NAMES = re.findall(r"^::: (\S+)", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE)
PACKAGES = ("analysis", "cli", "experiment", "server", "workflows")


def read_code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def build_tutorial_study(directory):
    """Makes the edits that the tutorial describes, with the texts of its tables."""
    editor, domain = EditorClient(directory), ["domains", "main"]
    editor.send_edit("create_study", argument="blank")
    editor.send_edit("set_value", ["title"], "Why plants wilt")
    for name in ("aphids", "drought", "wilting"):
        editor.send_edit("add_variable", ["network"], name)
    for name, text in {"case": "plant", "cases": "plants"}.items():
        editor.send_edit("set_value", [*domain, name], text)
    tutorial = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    for role, present, absent in re.findall(r"^\| (\w) \| (.*) \| (.*) \|$", tutorial, re.MULTILINE):
        editor.send_edit("set_value", [*domain, "variables", role, "present"], present)
        editor.send_edit("set_value", [*domain, "variables", role, "absent"], absent)
    for cause, effect, text in re.findall(r"^\| (\w) → (\w) \| (.*) \|$", tutorial, re.MULTILINE):
        editor.send_edit("add_link", ["network"], effect, argument=cause)
        editor.send_edit("set_value", [*domain, "mechanisms", f"{cause} -> {effect}"], text)
    for kind in ("example", "pennies"):
        editor.send_edit("add_step", argument=kind)
    editor.send_edit("set_value", ["steps", 5, "count"], "40")
    editor.send_edit("set_value", ["steps", 6, "code"], "TOMATO7")
    for step, group in {"ratings": "1", "example": "2", "pennies": "2"}.items():
        editor.send_edit("set_step_group", value=group, argument=step)


@pytest.mark.slow
def test_the_study_file_on_the_editor_page_has_the_design_of_the_tutorial(tmp_path):
    build_tutorial_study(tmp_path / "built")
    (tmp_path / "study.yaml").write_text(dict(read_code_blocks("editor.md"))["yaml"])
    assert load_study(tmp_path).design == load_study(tmp_path / "built").design


def test_the_tutorial(cli, start_server):
    for _, code in read_code_blocks("tutorial.md"):
        for _, command, *arguments in map(shlex.split, code.splitlines()):
            if command not in ("edit", "serve"):
                cli(command, *arguments)
                continue
            page = httpx.get(start_server(command, Path(*arguments).resolve()).url, follow_redirects=True, timeout=60)
            if command == "edit":
                assert "Your own network" in page.text
                build_tutorial_study(Path(*arguments))
            else:
                assert "Why plants wilt" in page.text
                participant = HttpParticipant(create_app("tomatoes").test_client()).advance_until()
                assert "TOMATO7" in participant.html
    assert pd.read_csv("trial-results/fits.csv")["participant"].nunique() == 30
    assert pd.read_csv("tables/data/task-pennies_data.csv")["pennies"].sum() == 40
    assert pd.read_csv("results/fits.csv")["simulated"].tolist() == [False] * 4


@pytest.mark.slow
def test_a_custom_model_is_predicted_simulated_fitted_and_reported(cli):
    for language, code in read_code_blocks("models.md"):
        if language == "python":
            Path("lapse.py").write_text(code)
        for line in code.splitlines() if language == "sh" else []:
            cli(*shlex.split(line)[1:])
    assert "lapse" in pd.read_csv("lapse-results/figures/figure5_pennies.csv")
    settings = "base_rate=.1,strength=.9,background=.1,lapse=1"
    assert cli("predict", "--network", "A->B", "--model", "lapse.py", "--set", settings).out.count("0.2500") == 4
    cli(
        "simulate",
        "lapses",
        "--replace",
        "-n",
        5,
        "--model",
        "lapse.py",
        "--set",
        "base_rate=.2,strength=.9,lapse=.3,rating_noise=0",
    )
    cli("fit", "lapses", "--simulated", "--models", "lapse.py", "--out", "exact", "--no-report")
    assert pd.read_csv("exact/fits.csv").query("task == 'ratings'")["lapse"].mean() == approx(0.3, abs=0.03)


@pytest.mark.slow
def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(read_code_blocks("python.md")[0][1])
    assert len(runpy.run_path("example.py")["results"].fits) == 80
    assert Path("pilot-results/report.html").exists()


@pytest.mark.slow
def test_the_launch_settings_and_the_export_load_as_shown(cli, study):
    for page in ("recruiting.md", "fitting.md"):
        append_settings(study, next(code for language, code in read_code_blocks(page) if language == "yaml"))
    cli("simulate", study, "-n", 6)
    cli("export", study, "--out", "OUT", "--simulated")
    Path("load.py").write_text(dict(read_code_blocks("export.md"))["python"])
    assert len(runpy.run_path("load.py")["means"]) == 20 * 3
    assert cli("payments", study, "--simulated", "--list", "bonus").out.count(",1.50\n") == 6


def test_the_reference_is_up_to_date():
    assert PAGE.read_text("utf-8") == build_reference(), "Run: make docs"


def test_every_command_and_template_is_documented(cli):
    python, studies = ((ROOT / "docs" / page).read_text("utf-8") for page in ("python.md", "studies.md"))
    assert all(f"`{command.callback.__name__}`" in python for command in app.registered_commands)
    assert all(f"`{name}`" in studies and name in cli("new", "--help").out for name in TEMPLATES)


def build_site(directory, appended_text=""):
    """Build a copy of the docs as `make docs` does, with `appended_text` at the end of the index page."""
    shutil.copytree(ROOT / "docs", directory / "docs")
    config = (ROOT / "mkdocs.yml").read_text("utf-8")
    (directory / "mkdocs.yml").write_text(config.replace("paths: [.]", f"paths: ['{ROOT}']"), "utf-8")
    with (directory / "docs/index.md").open("a", encoding="utf-8") as index:
        index.write(appended_text)
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    return subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def list_link_targets(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose)


@pytest.mark.slow
def test_the_site_has_no_broken_link_or_anchor(tmp_path):
    # The README and the other top-level pages are not in the site, so their links into it are checked from the index.
    targets = [target for page in ROOT.glob("*.md") for target in list_link_targets(page)]
    links = [f"\n[link]({target.removeprefix('docs/')})\n" for target in targets if target.startswith("docs/")]
    build = build_site(tmp_path, "".join(links))
    assert links and build.returncode == 0, build.stdout
    api_page = (tmp_path / "build/site/api.html").read_text("utf-8")
    assert [name for name in API_NAMES if f'id="{name}"' not in api_page] == []
    assert [page.name for page in tmp_path.glob("build/site/*.html") if r"\|" in page.read_text("utf-8")] == []


@pytest.mark.slow
@pytest.mark.parametrize("target", ["absent.md", "models.md#absent"])
def test_a_broken_link_or_anchor_fails_the_build(tmp_path, target):
    build = build_site(tmp_path, f"\n[link]({target})\n")
    assert build.returncode != 0 and re.search(r"index\.md:\d+", build.stdout)


def test_every_linked_file_and_image_exists():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    paths = [page.parent / target.partition("#")[0] for page in pages for target in list_link_targets(page)]
    assert paths and [path for path in paths if not path.exists()] == []


def test_every_page_is_in_the_navigation_and_the_index():
    names = {page.name for page in ROOT.glob("docs/*.md")}
    assert set(re.findall(r"[\w-]+\.md", (ROOT / "mkdocs.yml").read_text("utf-8"))) == names
    assert names - set(list_link_targets(ROOT / "docs/index.md")) == {"index.md"}


def test_the_api_reference_has_every_public_function():
    packages = (pennylab.analysis, pennylab.experiment, pennylab.server, pennylab.workflows)
    names = {
        f"{package.__name__.removeprefix('pennylab.')}.{name}"
        for package in packages
        for name in package.__all__
        if inspect.isfunction(getattr(package, name))
    }
    assert names - set(API_NAMES) == {"experiment.format_suggestion"}  # exported only for the other sub-packages


@pytest.mark.parametrize("name", API_NAMES)
def test_a_public_docstring_has_parameters_returns_and_raises(name):
    target = inspect.unwrap(pkgutil.resolve_name(f"pennylab.{name}"))
    docstring = inspect.getdoc(target)
    assert docstring
    if not inspect.isfunction(target):
        return
    signature = inspect.signature(target)
    expected = {"Parameters", "Raises"} if signature.parameters else set()
    expected |= set() if signature.return_annotation in (None, NoReturn) else {"Returns"}
    assert expected <= set(re.findall(r"^(\w+)\n-+$", docstring, re.MULTILINE))
    headings = " ".join(re.findall(r"^([\w*, ]+?)(?: :.*)?$", docstring, re.MULTILINE))
    assert set(signature.parameters) <= set(re.findall(r"\w+", headings))


@pytest.mark.slow
def test_troubleshooting_quotes_real_messages():
    modules = (ast.parse(path.read_text("utf-8")) for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    literals = (str(node.value) for module in modules for node in ast.walk(module) if isinstance(node, ast.Constant))
    messages = "\n".join([*literals, *pennylab.experiment.default_wording().values()])
    quotes = re.findall(r'^\| "(.*?)" \|', (ROOT / "docs/troubleshooting.md").read_text("utf-8"), re.MULTILINE)
    assert len(quotes) > 20 and [quote for quote in quotes if quote not in messages] == []
