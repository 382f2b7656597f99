"""The Prolific page: the token, the status of the study there, publishing, and more places."""

import json
from collections.abc import Generator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import BoundedSemaphore
from typing import Any

from flask import Blueprint, abort, g, redirect, request
from flask.typing import ResponseReturnValue

from ...experiment import InputError
from ...experiment.table_schema import format_participant_name
from ..participant_service import ParticipantService
from ..recruiters import prolific_study, token_store
from ..recruiters.prolific_account import ProlificAccount, open_account, read_stored_study
from ..recruiters.prolific_client import ProlificError
from ..recruiters.prolific_payments import find_due_payments
from ..recruiters.prolific_settlement import is_overdue
from ..recruiters.prolific_sync import find_mismatches, synchronize_study
from ..storage import ledger
from ..storage.study_state import record_event
from .renderer import is_number, parse_number, render_dashboard_page

MAX_PLACES = 100_000
_request_slots = BoundedSemaphore(3)  # leaves dashboard threads free while Prolific is slow


@contextmanager
def use_account(service: ParticipantService, token: str | None = None) -> Generator[ProlificAccount]:
    if not _request_slots.acquire(blocking=False):
        abort(503, "Earlier requests to Prolific are still running, so this one was not sent. Try again in a minute.")
    try:
        with open_account(service.database, service.versions, token) as account:
            yield account
    finally:
        _request_slots.release()


def show_result(account: ProlificAccount) -> ResponseReturnValue:
    """Redirects to the Prolific page after a fresh read, whose failure that page reports."""
    with suppress(ProlificError):
        synchronize_study(account)
    return redirect("prolific", 303)


def format_money(cents: int, currency: str) -> str:
    return f"{prolific_study.CURRENCY_SYMBOLS.get(currency, f'{currency} ')}{ledger.to_amount(cents):,}"


def render_prolific_page(name: str, service: ParticipantService, /, **variables: Any) -> str:
    with service.database.begin_read() as connection:
        stored = read_stored_study(connection)
    return render_dashboard_page(
        name,
        service,
        stored=stored,
        money=partial(format_money, currency=stored.currency if stored else ""),
        get_name=partial(format_participant_name, simulated=service.simulated),
        **variables,
    )


def parse_count(name: str, label: str, maximum: int) -> int:
    text = request.values.get(name, "").strip()
    if not (is_number(text) and 1 <= int(text) <= maximum):
        raise InputError(f"{label} must be a whole number from 1 to {maximum:,}.")
    return int(text)


def add_routes(routes: Blueprint, service: ParticipantService, study_directory: Path) -> None:
    @routes.get("/dashboard/prolific")
    def show_prolific() -> str:
        """Reads only the database, so it works while Prolific does not."""
        with service.database.begin_read() as connection:
            local = prolific_study.read_local_status(connection, service.versions)
            context: dict[str, Any] = {"local": local}
            if stored := read_stored_study(connection):
                all_batches = ledger.list_batches(connection)
                batches = [batch for batch in all_batches if batch.external_id]
                context |= {
                    "pending_batches": [batch for batch in all_batches if batch.status == ledger.PENDING],
                    "due": find_due_payments(connection, service.versions),
                    "batches": [batch for batch in batches if batch.status != ledger.DISCARDED],
                    "overdue_ids": {batch.id for batch in batches if is_overdue(batch, stored)},
                    "mismatches": find_mismatches(connection),
                    "missing_places": prolific_study.count_missing_places(stored, local.needed_count),
                    "missing_codes": prolific_study.find_missing_codes(local.study, json.loads(stored.codes)),
                }
        if service.simulated or not token_store.read_token(local.identity):
            return render_prolific_page("prolific_connect", service, local=local)
        is_from_environment = bool(token_store.get_environment_token())
        return render_prolific_page("prolific", service, is_from_environment=is_from_environment, **context)

    @routes.post("/dashboard/prolific-connect")
    def connect_account() -> ResponseReturnValue:
        try:
            token = token_store.parse_token(request.form.get("token", ""))
            with use_account(service, token) as account:
                account.client.verify_token()
            token_store.write_token(g.state.identity, token)
        except InputError as error:
            with service.database.begin_read() as connection:
                local = prolific_study.read_local_status(connection, service.versions)
            return render_prolific_page("prolific_connect", service, local=local, error=str(error)), 400
        with service.database.begin_write() as connection:
            record_event(connection, "Prolific connected")
        return redirect("prolific", 303)

    @routes.post("/dashboard/prolific-disconnect")
    def disconnect_account() -> ResponseReturnValue:
        token_store.delete_token(g.state.identity)
        with service.database.begin_write() as connection:
            record_event(connection, "Prolific disconnected")
        return redirect("prolific", 303)

    @routes.post("/dashboard/prolific-refresh")
    def refresh_status() -> ResponseReturnValue:
        with use_account(service) as account:
            return show_result(account)

    @routes.post("/dashboard/prolific-unmatched")
    def show_unmatched_submissions() -> str:
        with use_account(service) as account:
            submissions = synchronize_study(account)
        return render_prolific_page("prolific_unmatched", service, submissions=submissions)

    @routes.get("/dashboard/prolific-publish")
    def review_publication() -> str:
        with use_account(service) as account:
            stored = account.require_study()
            remote, balance = account.client.get_study(stored.study_id), account.client.get_balance(stored.workspace_id)
        return render_prolific_page("prolific_publish", service, remote=remote, balance=balance.available_balance)

    @routes.post("/dashboard/prolific-publish")
    def confirm_publication() -> ResponseReturnValue:
        with use_account(service) as account:
            prolific_study.publish_study(account, parse_number("cost", "cost"))
            return show_result(account)

    @routes.get("/dashboard/prolific-places")
    def review_places() -> str:
        added_count = parse_count("count", "The number of places", MAX_PLACES)
        with use_account(service) as account:
            stored = account.require_study()
            remote, balance = account.client.get_study(stored.study_id), account.client.get_balance(stored.workspace_id)
        cost_cents = round(added_count * remote.total_cost / max(remote.total_available_places, 1))
        context = {"added_count": added_count, "cost_cents": cost_cents, "balance": balance.available_balance}
        return render_prolific_page("prolific_places", service, remote=remote, **context)

    @routes.post("/dashboard/prolific-places")
    def confirm_places() -> ResponseReturnValue:
        with use_account(service) as account:
            prolific_study.raise_total_places(account, parse_count("total", "The number of places", 2 * MAX_PLACES))
            return show_result(account)
