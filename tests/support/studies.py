"""Study directories for tests."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from pennylab.experiment import StudyError, load_study, new_study
from pennylab.experiment.table_schema import get_export_path

IMAGE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="80"><rect width="200" height="80" fill="green"/></svg>'
)
PROLIFIC = """recruiting:
  recruiter: prolific
  target: 2
  exits: {completed: DONE1, failed_quiz: QUIZ2, declined: NOTHANKS, full: FULL3}
  bonus: {completed: 4.25, failed_quiz: .5}"""


def make_study(study_directory, template="default", edits=None):
    """`edits` replaces text in study.yaml."""
    study_directory = Path(study_directory)
    if template == "every-step":
        study_directory.mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("every-step.yaml"), study_directory / "study.yaml")
        (study_directory / "welcome.md").write_text(
            "# Lawns\n\nAbout {cases} <b>and</b> {W}.\n\n![A lawn](<my lawn.svg>)\n"
        )
        (study_directory / "my lawn.svg").write_text(IMAGE)
    elif template in ("confounding", "every-feature"):
        study_directory.mkdir(parents=True)
        shutil.copy(Path(__file__).with_name(f"{template}.yaml"), study_directory / "study.yaml")
    else:
        new_study(study_directory, template)
    edit_study(study_directory, edits or {})
    return study_directory


def append_settings(study_directory, settings):
    """Adds top-level settings to study.yaml."""
    with (study_directory / "study.yaml").open("a", encoding="utf-8") as file:
        file.write(f"\n{settings}\n")
    return study_directory


def edit_study(study_directory, edits):
    text = (study_directory / "study.yaml").read_text("utf-8")
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new, 1)
    (study_directory / "study.yaml").write_text(text, "utf-8")


def assert_refused(study_directory, expected_line, expected_message):
    with pytest.raises(StudyError) as failure:
        load_study(study_directory)
    actual = [
        (Path(problem.file).read_text("utf-8").split("\n")[problem.line - 1].strip(), problem.message)
        for problem in failure.value.problems
    ]
    assert any(line.startswith(expected_line) and expected_message in message for line, message in actual), actual


def read_exported_table(output_directory, table):
    return pd.read_csv(output_directory / get_export_path(table))


def build_prolific_link(number):
    return f"?PROLIFIC_PID={number:024x}&STUDY_ID=s7&SESSION_ID=t{number}"
