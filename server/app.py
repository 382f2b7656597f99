"""The Flask application and its participant routes. GET and HEAD requests never write."""

import logging
import os
from contextlib import closing, suppress
from pathlib import Path

from flask import Blueprint, Flask, Response, abort, jsonify, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from ..experiment import InputError, Study, StudyError, load_study
from ..experiment.config.study_directory import DATA_DIRECTORY
from ..experiment.study.loader import inspect_study
from .dashboard import create_dashboard_blueprint
from .error_log import log_failure
from .flask_base import build_image_response, create_base_app, read_body
from .jobs.monitor import remove_temporary_files
from .pages.renderer import render_page, render_study_page
from .participant_service import ParticipantService, StartRequest, generate_token
from .rate_limiter import RateLimiter
from .storage.admin_operations import activate_version
from .storage.bootstrap import open_database
from .storage.database import Database
from .storage.erasure_log import synchronize_logs
from .storage.ownership import claim_database
from .storage.participants import hash_recruiter_id
from .storage.responses import Submission
from .storage.study_state import read_state
from .storage.timers import TimerRequest

MAX_QUERY_BYTES = 8192


def create_app(
    folder: str | os.PathLike[str], database: str | None = None, *, simulated: bool = False, same_study: bool = False
) -> Flask:
    """Create the WSGI application of a study and its dashboard. The database is created or migrated first.

    Parameters
    ----------
    folder : path-like
        The study directory.
    database : str, optional
        A SQLite or PostgreSQL URL. By default, the SQLite file in the study's data directory.
    simulated : bool
        Use the simulated data instead of the real data.
    same_study : bool
        Declare that `folder` is an edit of the study that the database holds.

    Returns
    -------
    flask.Flask
        The application. It runs no automatic fits: see `work`.

    Raises
    ------
    InputError
        If the study is invalid, or the database cannot be opened or belongs to another study.
    """
    study_database = initialize_database(folder, database, simulated, same_study=same_study)
    study_database.install_guard(read_identity(study_database))
    return build_flask_app(Path(folder), ParticipantService(study_database, simulated))


def initialize_database(
    study_directory: str | os.PathLike[str], url: str | None, simulated: bool, *, same_study: bool = False
) -> Database:
    """Opens, creates or migrates the database, and activates the version in `study_directory`."""
    directory = Path(study_directory)
    study = _load_study_to_serve(directory, url, simulated)
    remove_temporary_files(directory)
    with closing(open_database(study_directory, url, simulated=simulated, create=True)) as database:
        claim_database(database, directory, study, same_study=same_study)
        activate_version(database, study)
        with database.begin_read() as connection:
            synchronize_logs(connection, directory)
    return database


def _load_study_to_serve(directory: Path, url: str | None, simulated: bool) -> Study:
    """The version in force stays servable if later checks refuse it, so that an upgrade strands no participant."""
    try:
        return load_study(directory)
    except StudyError as error:
        study, _ = inspect_study(directory)
        if not (study and study.version == _read_active_version(directory, url, simulated)):
            raise
        message = "The study is served as before, but `pennylab check` now finds mistakes. Please correct them:\n%s"
        logging.getLogger("pennylab").warning(message, error)
        return study


def _read_active_version(directory: Path, url: str | None, simulated: bool) -> str | None:
    with (
        suppress(InputError),
        closing(open_database(directory, url, simulated=simulated, create=False)) as database,
        database.begin_read() as connection,
    ):
        return read_state(connection).version
    return None


def read_identity(database: Database) -> str:
    with database.begin_read() as connection:
        identity = read_state(connection).identity
    database.engine.dispose()  # a connection must not be inherited by a forked worker
    return identity


def build_flask_app(study_directory: Path, service: ParticipantService) -> Flask:
    routes, rate_limiter = Blueprint("participant", __name__), RateLimiter()

    @routes.get("/")
    def show_landing_page() -> str:
        admission_status = service.get_admission_status(_get_query_string())
        # The browser storage key differs by recruiter ID, and between studies that are served at one URL.
        key = hash_recruiter_id(admission_status.state.identity, admission_status.recruiter_id or "")[:16]
        return render_page(
            "landing.html",
            admission_status.study,
            "./",
            admission_status=admission_status,
            key=key,
            token=generate_token(),
            simulated=service.simulated,
        )

    @routes.post("/start")
    def start_session() -> ResponseReturnValue:
        start_request = read_body(StartRequest)
        if not (service.simulated and start_request.bot):
            rate_limiter.check_request(request)
        status, reply = service.start_session(start_request, _get_query_string())
        return jsonify(reply), status

    @routes.get("/p/<token>")
    def show_current_step(token: str) -> ResponseReturnValue:
        if not (participant := service.find_participant(token)):
            if service.is_erased(token):
                return render_page("problem.html", service.fallback_study, "../", problem="erased"), 404
            abort(404)
        return render_study_page(
            participant.session_state,
            participant.recruiter_id,
            simulated=service.simulated,
            timer_started=participant.is_timer_started,
        )

    @routes.post("/p/<token>")
    def submit_answer(token: str) -> ResponseReturnValue:
        [(status, reply)] = service.submit_responses([(token, read_body(Submission))])
        return jsonify(reply), status

    @routes.post("/p/<token>/timer")
    def start_timer(token: str) -> ResponseReturnValue:
        status, reply = service.start_timer(token, read_body(TimerRequest))
        return jsonify(reply), status

    @routes.get("/files/<version>/<name>")
    def get_study_image(version: str, name: str) -> Response:
        try:
            return build_image_response(service.get_study(version) if version.isalnum() else abort(404), name)
        except KeyError:
            abort(404)

    def handle_error(error: Exception) -> ResponseReturnValue:
        study = service.fallback_study
        if isinstance(error, HTTPException):
            status, message = error.code or 500, error.description
        else:
            log_failure(f"{request.method} {request.endpoint}", error)
            status, message = 503, study.wording["unavailable"]
        if request.method == "POST":
            return jsonify(error=message), status
        root = "../" * (request.path.count("/") - 1)
        return render_page(
            "problem.html", study, root, problem="unavailable" if status >= 500 else "unknown_link"
        ), status

    app = create_base_app(routes, str(study_directory.resolve() / DATA_DIRECTORY))
    app.register_blueprint(create_dashboard_blueprint(study_directory, service))
    app.register_error_handler(Exception, handle_error)
    app.extensions["database"] = service.database
    return app


def _get_query_string() -> str:
    if len(request.query_string) > MAX_QUERY_BYTES:
        abort(414, f"A link's query string may be at most {MAX_QUERY_BYTES:,} bytes.")
    return request.query_string.decode(errors="replace")
