"""Creates a study directory from a template."""

import json
import os
import re
import secrets
from pathlib import Path

from ..config.study_directory import DATA_DIRECTORY, STUDY_FILE
from ..errors import InputError, format_suggestion
from .schema import build_json_schema

_TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
TEMPLATES = sorted(
    file.name.removesuffix(".yaml") for file in _TEMPLATE_DIRECTORY.iterdir() if file.name.endswith(".yaml")
)


def new_study(folder: str | os.PathLike[str], template: str = "default") -> Path:
    """Write study.yaml, any files that it names, its JSON Schema and a .gitignore.

    Parameters
    ----------
    folder : str or path-like
        The study directory, which is created if it does not exist.
    template : str
        The name of a template, as listed by `pennylab new --help`.

    Returns
    -------
    pathlib.Path
        The path of study.yaml.

    Raises
    ------
    InputError
        If `template` is unknown, or `folder` already contains a study.
    """
    folder = Path(folder)
    files = {STUDY_FILE: render_template(template), **read_template_files(template)}
    if (folder / STUDY_FILE).exists():
        raise InputError(f"{folder} already holds a study. Choose another folder.")
    for name in files:
        if (folder / name).exists():
            raise InputError(f"The template would replace {folder / name}. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {**files, "study.schema.json": json.dumps(build_json_schema(), indent=1)}.items():
        # A spreadsheet needs the byte order mark to read a CSV file as UTF-8.
        (folder / name).write_text(text, "utf-8-sig" if name.endswith(".csv") else "utf-8")
    with (folder / ".gitignore").open("a", encoding="utf-8") as gitignore:
        gitignore.write(f"\n{DATA_DIRECTORY}/\n")
    return folder / STUDY_FILE


def render_template(template: str) -> str:
    """Return the study.yaml of `template`, with a new completion code. Raises InputError if it is unknown."""
    if template not in TEMPLATES:
        raise InputError(f"There is no template '{template}'. {format_suggestion(template, TEMPLATES)}")
    text = re.sub(
        r"^#include (\S+)\n",
        lambda part: _read_template(f"parts/{part[1]}"),
        _read_template(template),
        flags=re.MULTILINE,
    )
    # A template's analysis section replaces the commented-out heading, so that uncommenting adds no duplicate key.
    text, heading, plan = text.partition("\nanalysis:\n")
    launch = _read_template("parts/launch")
    text += launch.replace("\n# analysis:\n", heading + plan) if plan else launch
    return text.replace("NEW_CODE", "".join(secrets.choice("ACDEFHJKLMNPRTUVWXY34679") for _ in range(8)))


def read_template_files(template: str) -> dict[str, str]:
    """Return the text of the other files of `template` by name. They lie in a directory named like the template."""
    return {path.name: path.read_text("utf-8") for path in sorted(_TEMPLATE_DIRECTORY.glob(f"{template}/*"))}


def _read_template(name: str) -> str:
    return _TEMPLATE_DIRECTORY.joinpath(f"{name}.yaml").read_text("utf-8")
