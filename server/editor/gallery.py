"""The templates that a new study can start from."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...experiment import Network, new_study
from ...experiment.study.scaffold import TEMPLATES, render_template
from .labels import get_option_label
from .study_outline import EMPTY_NETWORK, list_networks
from .study_source import get_value, read_data, write_data

BLANK = "blank"
_BLANK_BASE = "default"  # supplies the blank study's consent form and debrief
_FRAME_KINDS = (
    "consent",
    "instructions",
    "quiz",
    "example",
    "page",
    "debrief",
)  # in most templates, so not worth listing


@dataclass(frozen=True)
class Template:
    name: str
    title: str
    description: str
    network: Network
    tags: list[str]  # its kinds of task, and its factors


@cache
def list_templates() -> list[Template]:
    """A template's description is its first comment."""
    templates = []
    for name in sorted(TEMPLATES, key=lambda name: name != _BLANK_BASE):
        data = read_data((text := render_template(name)).encode())
        comment = re.match(r"(?:#(?! yaml-language-server).*\n)*", text)
        description = re.sub(r"^# ?", "", comment[0] if comment else "", flags=re.MULTILINE)
        kinds = dict.fromkeys(step["kind"] for step in get_value(data, ["steps"], []))
        network = next(iter(list_networks(data).values()), EMPTY_NETWORK)
        tags = [kind for kind in kinds if kind not in _FRAME_KINDS]
        tags += [f"factor: {factor}" for factor in get_value(data, ["factors"], {})]
        title = get_option_label("template", name)
        templates.append(Template(name, title, description, network, tags))
    return templates


def create_study(study_directory: Path, template: str) -> None:
    """Write a new study from `template`, or one with no variables for BLANK. Raises InputError if one exists."""
    path = new_study(study_directory, _BLANK_BASE if template == BLANK else template)
    if template == BLANK:
        steps = [s for s in read_data(path.read_bytes())["steps"] if s["kind"] not in ("example", "pennies")]
        data = {"title": "Reasoning about causes", "network": "", "steps": steps}
        data["domains"] = {"main": {"variables": {}, "mechanisms": {}}}
        path.write_bytes(write_data(b"# yaml-language-server: $schema=study.schema.json\ntitle: Study\n", data))
