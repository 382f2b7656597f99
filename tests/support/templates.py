"""Finds a template for each step kind, and shortens templates."""

import json
from functools import cache
from pathlib import Path

import yaml

from pennylab.experiment.study.scaffold import TEMPLATES, render_template
from tests.support.studies import make_study

SHORT_SETTINGS = {"repeats": 1, "tests": 2, "count": 2, "sampling": "drawn"}
SHORT_LIST_NAMES = ("queries", "pairs", "tables", "problems")


@cache
def find_templates_by_kind():
    """Maps each step kind that a template has to the first such template, with the most tested first."""
    templates, every_step = {}, Path(__file__).with_name("every-step.yaml").read_text("utf-8")
    for name in ("default", "every-step", *TEMPLATES):
        for step in yaml.safe_load(every_step if name == "every-step" else render_template(name))["steps"]:
            templates.setdefault(step["kind"], name)
    return templates


def make_short_study(study_directory, template):
    """The template with no quiz, about two trials in each step, and every step in every condition."""
    study_file = make_study(study_directory, template) / "study.yaml"
    settings = yaml.safe_load(study_file.read_text("utf-8"))
    settings["steps"] = [step for step in settings["steps"] if step["kind"] != "quiz"]
    for step in settings["steps"]:
        step.pop("only", None)
        step |= {name: value for name, value in SHORT_SETTINGS.items() if name in step}
        for name in step.keys() & SHORT_LIST_NAMES:
            step[name] = dict(list(step[name].items())[:2]) if isinstance(step[name], dict) else step[name][:2]
    # Standard ratings are long, and other tests take their screens.
    settings["steps"] = [step for step in settings["steps"] if step != {"kind": "ratings"}]
    study_file.write_text(json.dumps(settings, indent=1).replace(": null", ": {}"), "utf-8")
    return study_directory
