"""The form that creates the draft on Prolific."""

import re
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from ...experiment import InputError
from ..participant_service import ParticipantService
from ..recruiters.prolific_account import ProlificAccount
from ..recruiters.prolific_client import is_loopback_url, read_base_url
from ..recruiters.prolific_study import Draft, build_completion_codes, create_draft, delete_draft, read_local_status
from .prolific import MAX_PLACES, parse_count, render_prolific_page, use_account

DEVICES = {"desktop": "Computer", "tablet": "Tablet", "mobile": "Phone"}
MAX_MINUTES, MAX_NAME_LENGTH, MAX_DESCRIPTION_LENGTH = 600, 200, 5000


def add_routes(routes: Blueprint, service: ParticipantService, study_directory: Path) -> None:
    def render_form(account: ProlificAccount, error: str = "") -> str:
        with service.database.begin_read() as connection:
            local = read_local_status(connection, service.versions)
        defaults = {"name": local.study.settings.title, "places": local.needed_count or ""}
        return render_prolific_page(
            "prolific_draft",
            service,
            codes=build_completion_codes(local.study),
            projects=_list_projects(account),
            values=request.form if error else defaults,
            devices=DEVICES,
            selected_devices=request.form.getlist("devices") if error else DEVICES,
            error=error,
        )

    @routes.get("/dashboard/prolific-draft")
    def show_draft_form() -> str:
        with use_account(service) as account:
            return render_form(account)

    @routes.post("/dashboard/prolific-draft")
    def submit_draft() -> ResponseReturnValue:
        with use_account(service) as account:
            try:
                create_draft(account, _parse_draft())
            except InputError as error:
                return render_form(account, str(error)), 400
        return redirect("prolific", 303)

    @routes.post("/dashboard/prolific-delete-draft")
    def remove_draft() -> ResponseReturnValue:
        with use_account(service) as account:
            delete_draft(account)
        return redirect("prolific", 303)


def _list_projects(account: ProlificAccount) -> dict[str, str]:
    """Maps "workspace_id/project_id" to a label."""
    labels = {}
    for workspace in account.client.list_workspaces():
        if projects := account.client.list_projects(workspace.id):
            currency = account.client.get_balance(workspace.id).currency_code
            labels |= {f"{workspace.id}/{p.id}": f"{p.title} ({currency}), {workspace.title}" for p in projects}
    return labels


def _parse_draft() -> Draft:
    if not (project := re.fullmatch(r"([A-Za-z0-9-]{1,64})/([A-Za-z0-9-]{1,64})", request.form.get("project", ""))):
        raise InputError("Choose a project.")
    if not (devices := [device for device in DEVICES if device in request.form.getlist("devices")]):
        raise InputError("Choose at least one device.")
    return Draft(
        workspace_id=project[1],
        project_id=project[2],
        name=_parse_text("name", "title", MAX_NAME_LENGTH),
        description=_parse_text("description", "description", MAX_DESCRIPTION_LENGTH),
        study_url=_parse_study_url(request.form.get("url", "").strip()),
        total_places=parse_count("places", "The number of places", MAX_PLACES),
        minutes=parse_count("minutes", "The number of minutes", MAX_MINUTES),
        reward_cents=_parse_reward_cents(request.form.get("reward", "")),
        devices=devices,
    )


def _parse_text(name: str, label: str, max_length: int) -> str:
    if not 1 <= len(text := request.form.get(name, "").strip()) <= max_length:
        raise InputError(f"The {label} needs from 1 to {max_length:,} characters, and has {len(text):,}.")
    return text


def _parse_reward_cents(text: str) -> int:
    match = re.fullmatch(r"[£$]?\s*([0-9]{1,3}([.,][0-9]{1,2})?|[.,][0-9]{1,2})", text.strip())
    if not match or not (cents := int(100 * Decimal(match[1].replace(",", ".")))):
        raise InputError("The reward must be an amount such as 2.25, above 0 and below 1000.")
    return cents


def _parse_study_url(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.-]+(:[0-9]+)?(/[\w.~%/-]*)?", url):
        raise InputError("The study's address must look like https://example.org/, with no question mark.")
    is_public = urlsplit(url).scheme == "https" and not is_loopback_url(url)
    if not is_public and not (is_loopback_url(url) and is_loopback_url(read_base_url())):
        raise InputError(f"Participants need a public address that starts with https://, and {url} is not one.")
    if url.rstrip("/").endswith("/dashboard"):
        raise InputError("That is the dashboard's address. Leave out dashboard/ at its end.")
    return url.rstrip("/") + "/"
