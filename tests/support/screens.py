"""Renders a study's screens as plain text."""

from collections import defaultdict
from random import Random

from pennylab.experiment import load_study
from pennylab.experiment.study.session_state import SessionState
from pennylab.server.pages.renderer import render_screen


def render_screens(study_directory, cell_index=0):
    """Returns the text of every screen in one condition, by step name, with roles unshuffled."""
    study = load_study(study_directory)
    plan = study.generate_schedule(study.cells[cell_index], Random(0))
    plan["cast"] = {role: role for role in plan["cast"]}
    screens = defaultdict(list)
    for position, trial in enumerate(plan["trials"]):
        screens[trial["step"]].append(render_screen(SessionState(study, plan, position)).striptags())
    return dict(screens)
