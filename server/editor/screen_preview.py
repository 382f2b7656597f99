"""Selects and serves the participant's screen that stands beside the form. Nothing is stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from flask import Blueprint, Response, abort, jsonify
from flask.typing import ResponseReturnValue

from ...experiment import Study
from ...experiment.content.stimulus_context import StimulusContext
from ...experiment.steps.base import InvalidResponseError
from ...experiment.study.session_state import SessionState
from ..flask_base import HEADERS, build_image_response, read_body
from ..pages.renderer import build_screen_payload, build_timer_payload, render_study_page
from ..preview_sessions import PreviewSessions, create_preview_session
from ..storage.responses import Submission

FRAMED_POLICY = HEADERS["Content-Security-Policy"].replace("frame-ancestors 'none'", "frame-ancestors 'self'")


@dataclass
class Screen:
    url: str = ""  # empty if no screen matches
    step: str = ""
    index: int = 0
    count: int = 0
    factors: dict[str, list[str]] = field(default_factory=dict)
    levels: dict[str, str] = field(default_factory=dict)


def select_screen(study: Study, step_name: str, arguments: Mapping[str, str]) -> Screen:
    """Select a screen of `step_name`.

    In `arguments`, `level.FACTOR` chooses a level, and `screen` is an index or `KEY=VALUE` of the trial.
    """
    factors = study.between_factors | study.within_factors | {"item": list(study.items)}
    factors = {name: levels for name, levels in factors.items() if len(levels) > 1}
    chosen = {name: level for name in factors if (level := arguments.get(f"level.{name}", "")) in factors[name]}

    def get_levels(context: StimulusContext) -> dict[str, str]:
        return {name: level for name, level in context.levels_with_item.items() if name in factors and level}

    def is_match(name: str, levels: Mapping[str, str]) -> bool:
        return name == step_name and all(chosen.get(factor, level) == level for factor, level in levels.items())

    for cell_index, cell in enumerate(study.cells):
        if not is_match(step_name, cell):
            continue
        if not any(is_match(step.name, get_levels(context)) for step, context in study.iter_trial_settings(cell)):
            continue
        schedule = create_preview_session(study, cell_index).schedule
        matches = [
            (position, trial, levels)
            for position, trial in enumerate(schedule["trials"])
            if is_match(trial["step"], levels := get_levels(study.get_trial_context(schedule, trial)))
            and not trial.get("retry")
        ]
        key, _, value = arguments.get("screen", "0").partition("=")
        index = int(key) if key.isdecimal() else next((i for i, m in enumerate(matches) if m[1].get(key) == value), 0)
        position, _, levels = matches[index := min(index, len(matches) - 1)]
        url = f"p/{study.version}-{cell_index}-{position}"
        return Screen(url, step_name, index, len(matches), factors, chosen | dict(cell) | levels)
    return Screen(step=step_name, factors=factors, levels=chosen)


def add_screen_routes(routes: Blueprint, get_study: Callable[[], Study | None]) -> None:
    """In these URLs, `version` only gives each version of the study a draft of its own in the browser."""

    sessions = PreviewSessions()

    def get_state(cell: int, position: int) -> SessionState:
        return sessions.find_state(get_study() or abort(404), cell, position) or abort(404)

    @routes.get("/p/<version>-<int:cell>-<int:position>")
    def show_screen(version: str, cell: int, position: int) -> ResponseReturnValue:
        return render_study_page(get_state(cell, position)), {"Content-Security-Policy": FRAMED_POLICY}

    @routes.post("/p/<version>-<int:cell>-<int:position>")
    def submit_screen(version: str, cell: int, position: int) -> ResponseReturnValue:
        state = get_state(cell, position)
        try:
            state = sessions.submit_form(state, cell, read_body(Submission).form)
        except InvalidResponseError as error:
            return jsonify(error=str(error), field=error.field), 422
        return jsonify(**build_screen_payload(state), address=f"{version}-{cell}-{state.position}")

    @routes.post("/p/<version>-<int:cell>-<int:position>/timer")
    def start_timer(version: str, cell: int, position: int) -> Response:
        return jsonify(build_timer_payload(get_state(cell, position), elapsed_ms=0))

    @routes.get("/files/<version>/<name>")
    def serve_image(version: str, name: str) -> Response:
        return build_image_response(get_study() or abort(404), name)
