"""Opening, pausing and closing the study, its target, and loading an edit."""

import re
from functools import partial
from pathlib import Path

from flask import Blueprint, abort, g, redirect, request
from flask.typing import ResponseReturnValue

from ...experiment import InputError, load_study
from ...experiment.policies.recruiting import MAX_TARGET
from ...experiment.table_schema import format_participant_name
from ..participant_service import ParticipantService
from ..storage.admin_operations import activate_version
from ..storage.study_state import CLOSED, OPEN, PAUSED, update_state
from .edit_preview import preview_edit
from .renderer import render_dashboard_page

_INTAKE_EVENTS = {OPEN: "Study opened", PAUSED: "Study paused", CLOSED: "Study closed"}


def add_routes(routes: Blueprint, service: ParticipantService, study_directory: Path) -> None:
    @routes.post("/dashboard/intake")
    def set_intake() -> ResponseReturnValue:
        requested = request.form.get("intake", "")
        with service.database.begin_write() as connection:
            update_state(connection, _INTAKE_EVENTS.get(requested) or abort(400), intake=requested)
        return redirect("./", 303)

    @routes.post("/dashboard/target")
    def set_target() -> ResponseReturnValue:
        text = request.form.get("target", "").strip()
        if text and not (re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= MAX_TARGET):
            raise InputError(f"The target is a whole number from 1 to {MAX_TARGET:,}, in digits alone, or empty.")
        with service.database.begin_write() as connection:
            event = f"Target set to {int(text)}" if text else "Target removed"
            update_state(connection, event, target=int(text) if text else None)
        return redirect("./", 303)

    @routes.get("/dashboard/edits")
    def show_edits() -> str:
        current = service.get_study(g.state.version)
        try:
            edited = load_study(study_directory)
        except InputError as error:
            return render_dashboard_page(
                "edits", service, current=current, edited=None, mistakes=str(error).splitlines()
            )
        with service.database.begin_read() as connection:
            preview = preview_edit(connection, g.state, current, edited)
        get_name = partial(format_participant_name, simulated=service.simulated)
        return render_dashboard_page(
            "edits", service, current=current, edited=edited, mistakes=[], preview=preview, get_name=get_name
        )

    @routes.post("/dashboard/edits")
    def load_edits() -> ResponseReturnValue:
        edited = load_study(study_directory)
        if edited.version != request.form.get("version"):
            raise InputError("The study's files have changed again, so nothing was loaded. Please look at them anew.")
        activate_version(service.database, edited)
        return redirect("./", 303)
