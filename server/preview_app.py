"""The experimenter's preview. It reloads the study for each request, and uses no database."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random

from flask import Blueprint, Flask, Response, abort, jsonify, redirect, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

from ..experiment import InputError, Study, load_study
from ..experiment.content.stimulus_context import ITEM
from ..experiment.steps.base import InvalidResponseError, Trial
from ..experiment.study.check_notes import list_notes
from ..experiment.study.session_state import SessionState
from .flask_base import build_image_response, create_base_app, read_body
from .pages.renderer import build_screen_payload, build_timer_payload, render_page, render_screen, render_study_page
from .preview_sessions import PreviewSessions, create_preview_session
from .storage.responses import Submission

MESSAGE_KEYS = (
    "review_notice",
    "resume_notice",
    "paused",
    "offline",
    "already_answered",
    "unknown_link",
    "unavailable",
)


def create_preview_app(study_directory: Path, secret: str) -> Flask:
    """Create the app. Every route is under /`secret`/, which denies access to other local users and other sites."""
    routes = Blueprint("preview", __name__, url_prefix=f"/{secret}")

    cached_study: Study | None = None
    sessions = PreviewSessions()

    def load_current_study() -> Study:
        """Return the same Study instance until its files change, because rendering uses it as a cache key."""
        nonlocal cached_study
        study = load_study(study_directory)
        cached_study = cached_study if cached_study and cached_study.version == study.version else study
        return cached_study

    @routes.get("/stamp")
    def get_revision() -> str:
        try:
            return load_current_study().version
        except InputError as error:
            return hashlib.sha256(str(error).encode()).hexdigest()

    @routes.get("/")
    def show_index() -> str:
        study = load_current_study()
        cell = {
            f: request.args[f] if request.args.get(f) in levels else levels[0] for f, levels in study.factors.items()
        }
        cell_index = study.cells.index(cell)
        steps: dict[str, str] = {}  # the address of each step's first screen in each round, by label
        for position, trial in enumerate(create_preview_session(study, cell_index).schedule["trials"]):
            if not trial.get("retry"):
                steps.setdefault(_format_step_label(trial), f"p/{cell_index}-{position}")
        return render_page(
            "preview_index.html",
            study,
            "./",
            cell=cell,
            steps=steps,
            notes=list(list_notes(study)),
            stamp=study.version,
        )

    @routes.get("/p/materials")
    def show_materials() -> str:
        study = load_current_study()
        screens = list(_render_distinct_screens(study))
        return render_page(
            "preview_materials.html",
            study,
            "../",
            screens=screens,
            messages=MESSAGE_KEYS,
            notes=list(list_notes(study)),
            stamp=study.version,
        )

    @routes.route("/p/<int:cell>-<int:position>", methods=["GET", "POST"])
    def handle_step(cell: int, position: int) -> ResponseReturnValue:
        study = load_current_study()
        if not (session_state := sessions.find_state(study, cell, position)):
            return redirect("../") if request.method == "GET" else abort(404)
        if request.method != "POST":
            return render_study_page(
                session_state,
                preview=_describe_conditions(study, [session_state.context.levels_with_item]),
                stamp=study.version,
            )
        next_state = sessions.submit_form(session_state, cell, read_body(Submission).form)
        return jsonify(**build_screen_payload(next_state), address=f"{cell}-{next_state.position}")

    @routes.post("/p/<int:cell>-<int:position>/timer")
    def start_timer(cell: int, position: int) -> Response:
        """The preview stores nothing, so every request starts the timer anew."""
        session_state = sessions.find_state(load_current_study(), cell, position) or abort(404)
        return jsonify(build_timer_payload(session_state, elapsed_ms=0))

    @routes.get("/files/<version>/<name>")
    def serve_image(version: str, name: str) -> Response:
        return build_image_response(load_current_study(), name)

    def show_issues(error: InputError) -> ResponseReturnValue:
        root = "../" * (request.path.count("/") - 2)
        return render_page(
            "preview_problems.html", None, root, problems=str(error).splitlines(), stamp=get_revision()
        ), 400

    app = create_base_app(routes, str(study_directory.resolve()))
    app.register_error_handler(InputError, show_issues)
    app.register_error_handler(InvalidResponseError, lambda error: (jsonify(error=str(error), field=error.field), 422))
    app.register_error_handler(HTTPException, lambda error: (jsonify(error=error.description), error.code))
    return app


def _format_step_label(trial: Trial) -> str:
    round_ = trial.get("round", {})
    details = [*([round_["item"]] if "item" in round_ else []), *round_.get("levels", {}).values()]
    return f"{trial['step']} ({', '.join(details)})" if details else trial["step"]


def _render_distinct_screens(study: Study) -> Iterator[tuple[str, Markup, str]]:
    """Yield the step name, the HTML and a description of the conditions for each distinct screen."""
    levels_by_html: dict[str, dict[Markup, list[Mapping[str, str]]]] = {name: {} for name in study.steps}
    for instance in (instance for session in study.iter_possible_instances() for instance in session):
        step, context = instance.step, instance.context
        trials = [trial for trial in instance.generate_trials(Random(0)) if not trial.get("retry")]
        for trial in step.select_preview_trials(trials):
            if "item" in instance.round:
                # Every item is numbered as the first of one session, so that equal screens are listed once.
                trial["round"] = instance.round | {"item_number": 1, "item_count": _count_items_per_person(study)}
            session_state = SessionState(study, {"cell": dict(context.cell), "cast": {}, "trials": [trial]})
            html = render_screen(session_state, printing=True)
            levels_by_html[step.name].setdefault(html, []).append(context.levels_with_item)
    for name, screens in levels_by_html.items():
        for html, levels in screens.items():
            # The materials page has its own h1.
            yield name, Markup(re.sub(r"<(/?)h1", r"<\1h2", str(html))), _describe_conditions(study, levels)


@lru_cache(maxsize=1)
def _count_items_per_person(study: Study) -> int:
    return max(instance.round.get("item_count", 0) for instance in study.list_instances(study.cells[0]))


def _describe_conditions(study: Study, conditions: Sequence[Mapping[str, str]]) -> str:
    """Name the levels and items in `conditions`, apart from the factors of which they include every level."""
    labels = []
    for factor, all_levels in (study.between_factors | study.within_factors | {ITEM: list(study.items)}).items():
        levels = list(dict.fromkeys(condition[factor] for condition in conditions if factor in condition))
        if 0 < len(levels) < len(all_levels):
            labels.append((f"{factor}: " if factor in study.declared_factors else "") + " or ".join(levels))
    return ", ".join(labels) or "every condition"
