"""The Payments page: what is due, and the ledger's batches, which the page calls lists."""

from datetime import UTC, datetime
from pathlib import Path

from flask import Blueprint, Response, abort, redirect, request
from flask.typing import ResponseReturnValue

from ...experiment import InputError
from ...experiment.table_schema import format_participant_name
from ..exports.payment_list import format_batch, prepare_batches
from ..participant_service import ParticipantService
from ..recruiters.prolific_account import read_stored_study
from ..storage import ledger
from .renderer import parse_number, render_dashboard_page


def add_routes(routes: Blueprint, service: ParticipantService, study_directory: Path) -> None:
    @routes.get("/dashboard/payments")
    def show_payments() -> str:
        with service.database.begin_read() as connection:
            earnings = list(ledger.read_earnings(connection, service.versions))
            due = {kind: ledger.find_due_items(connection, earnings, kind) for kind in ledger.KINDS}
            held = ledger.find_due_items(connection, earnings, "bonus", held=True)
            batches, is_on_prolific = ledger.list_batches(connection), bool(read_stored_study(connection))
            pending = {
                b.id: format_batch(connection, service.versions, b.id) for b in batches if b.status == ledger.PENDING
            }
        unpayable = {
            earning.participant.id: format_participant_name(earning.participant.id, service.simulated)
            for earning in earnings
            if earning.participant.recruiter_id
            and not earning.payee
            and any(map(earning.is_eligible_for, ledger.KINDS))
        }
        context = {"due": due, "batches": batches, "pending": pending, "unpayable": unpayable}
        context |= {"is_on_prolific": is_on_prolific, "held_count": sum(map(len, held.values()))}
        return render_dashboard_page(
            "payments", service, **context, to_amount=ledger.to_amount, no_study_id=ledger.NO_STUDY_ID
        )

    @routes.post("/dashboard/prepare-list")
    def prepare_list() -> ResponseReturnValue:
        if (kind := request.form.get("kind")) not in ledger.KINDS:
            abort(400, "kind must be approve or bonus.")
        finished_before = _parse_time(request.form.get("finished_before", ""))
        with service.database.begin_write() as connection:
            created = prepare_batches(connection, service.versions, kind, request.form.get("study_id"), finished_before)
        if finished_before and not created:
            raise InputError(f"Nothing is due to anyone who finished before {finished_before:%Y-%m-%d %H:%M} UTC.")
        return redirect("payments", 303)

    @routes.post("/dashboard/mark-list")
    def mark_list() -> ResponseReturnValue:
        with service.database.begin_write() as connection:
            ledger.set_batch_status(connection, parse_number("id", "payment list"), request.form.get("status", ""))
        return redirect("payments", 303)

    @routes.get("/dashboard/list.csv")
    def download_list() -> Response:
        with service.database.begin_read() as connection:
            batch = ledger.get_batch(connection, parse_number("id", "payment list"))
            response = Response(format_batch(connection, service.versions, batch.id), mimetype="text/csv")
        name = f"{'simulated-' * service.simulated}list-{batch.id}-{batch.kind}-{batch.study_id}.csv"
        response.headers.set("Content-Disposition", "attachment", filename=name)
        return response


def _parse_time(text: str) -> datetime | None:
    """As a naive time in UTC, like those stored."""
    if not text:
        return None
    try:
        timestamp = datetime.fromisoformat(text)
        return timestamp.astimezone(UTC).replace(tzinfo=None) if timestamp.tzinfo else timestamp
    except (ValueError, OverflowError):
        raise InputError(f"finished_before must be a time such as 2027-01-31 14:00, not {text[:40]!r}.") from None
