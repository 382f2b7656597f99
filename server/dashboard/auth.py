"""Authentication. The password has 128 random bits, so failed logins are not rate-limited and cause no lockout."""

import os
import re
import secrets
from contextlib import closing
from pathlib import Path

from flask import Blueprint, abort, g, redirect, request
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeTimedSerializer

from ..participant_service import ParticipantService
from ..storage.bootstrap import open_database
from ..storage.study_state import invalidate_logins, read_state, update_state
from .renderer import render_dashboard_page

LOGIN_SECONDS = 12 * 3600
# A relative URL with one path segment, so that a login never redirects out of the dashboard.
_PAGE = re.compile(r"[a-z][a-z.-]{0,40}(\?[\w=&.-]{1,200})?", re.ASCII)


def password(
    folder: str | os.PathLike[str], *, database: str | None = None, simulated: bool = False, new: bool = False
) -> str:
    """Return the dashboard's password.

    Parameters
    ----------
    folder : path
        The study directory.
    database : str, optional
        A database URL. By default, the SQLite file in the study directory.
    simulated : bool
        Whether to use the simulated database.
    new : bool
        Generate a new password first, and invalidate every login.

    Returns
    -------
    str
        The password.

    Raises
    ------
    InputError
        If the study has no database yet.
    """
    with closing(open_database(folder, database, simulated=simulated, create=False, writable=new)) as storage:
        if new:
            with storage.begin_write() as connection:
                update_state(connection, "Password replaced", password=secrets.token_hex(16))
                invalidate_logins(connection)
        with storage.begin_read() as connection:
            return read_state(connection).password


def add_routes(routes: Blueprint, service: ParticipantService, study_directory: Path) -> None:
    def render_login_page(*, wrong: bool = False) -> ResponseReturnValue:
        return render_dashboard_page("login", service, wrong=wrong, next_page=_get_next_page()), 401

    @routes.before_request
    def require_login() -> ResponseReturnValue | None:
        g.state = service.get_admission_status("").state
        # Browsers share cookies between ports, so the cookie name includes the study's identity.
        g.cookie, g.signer = f"pennylab-{g.state.identity[:8]}", URLSafeTimedSerializer(g.state.signing_key)
        if request.endpoint in ("dashboard.log_in", "dashboard.slash"):
            return None
        try:
            g.csrf = g.signer.loads(request.cookies.get(g.cookie, ""), max_age=LOGIN_SECONDS)
        except BadData:
            return render_login_page()
        # A tab from an earlier login has a stale token, and must still be able to log out.
        if request.endpoint == "dashboard.log_out" and request.headers.get("Sec-Fetch-Site") in (None, "same-origin"):
            return None
        if request.method == "POST" and not _compare_secrets(request.form.get("csrf", ""), g.csrf):
            abort(403, "This form is from an earlier login or from another site, so nothing was changed.")
        return None

    @routes.route("/dashboard/login", methods=["GET", "POST"])
    def log_in() -> ResponseReturnValue:
        if request.method != "POST":
            return render_login_page()
        if not _compare_secrets(request.form.get("password", "").strip(), g.state.password):
            return render_login_page(wrong=True)
        response = redirect(_get_next_page(), 303)
        response.set_cookie(
            g.cookie,
            g.signer.dumps(secrets.token_urlsafe()),
            max_age=LOGIN_SECONDS,
            path=None,  # the browser defaults it to the dashboard's path, including any proxy prefix
            secure=request.headers.get("X-Forwarded-Proto", request.scheme).startswith("https"),
            httponly=True,
            samesite="Lax",
        )
        return response

    @routes.post("/dashboard/logout")
    def log_out() -> ResponseReturnValue:
        with service.database.begin_write() as connection:
            invalidate_logins(connection)
        return redirect("./", 303)


def _get_next_page() -> str:
    """The page to open after the login: the one requested, which the login form carries as `next`."""
    if request.endpoint == "dashboard.log_in":
        page = request.form.get("next", "")
    else:
        page = request.full_path.removeprefix("/dashboard/").removesuffix("?") if request.method == "GET" else ""
    return page if _PAGE.fullmatch(page) else "./"


def _compare_secrets(actual: str, expected: str) -> bool:
    return secrets.compare_digest(actual.encode(errors="replace"), expected.encode())
