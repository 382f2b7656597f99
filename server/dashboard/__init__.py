"""The experimenter's pages. All routes share one path prefix, so their relative URLs work behind any proxy prefix."""

from pathlib import Path

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from ...experiment import InputError
from ..error_log import log_failure
from ..participant_service import ParticipantService
from . import (
    auth,
    downloads,
    overview,
    participants,
    payments,
    prolific,
    prolific_draft,
    prolific_payments,
    study_controls,
)
from .renderer import render_dashboard_page

_PAGE_MODULES = (
    auth,
    overview,
    participants,
    payments,
    study_controls,
    downloads,
    prolific,
    prolific_draft,
    prolific_payments,
)


def create_dashboard_blueprint(study_directory: Path, service: ParticipantService) -> Blueprint:
    routes = Blueprint("dashboard", __name__)
    routes.add_url_rule("/dashboard", "slash", lambda: redirect("dashboard/"))
    for module in _PAGE_MODULES:
        module.add_routes(routes, service, study_directory)

    @routes.errorhandler(Exception)
    def render_error(error: Exception) -> ResponseReturnValue:
        if isinstance(error, InputError):
            status, message = 400, str(error)
        elif isinstance(error, HTTPException):
            status, message = error.code or 500, error.description
        else:
            log_failure(f"{request.method} {request.endpoint}", error)
            status, message = 503, "The server could not do this. Its log says why. Please try again in a minute."
        is_from_prolific = request.path.startswith("/dashboard/prolific-")
        return render_dashboard_page("problem", service, message=message, is_from_prolific=is_from_prolific), status

    return routes
