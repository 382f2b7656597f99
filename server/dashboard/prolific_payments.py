"""Approvals and bonuses through Prolific's API, each after a confirmation that shows the total."""

from dataclasses import asdict
from pathlib import Path

from flask import Blueprint, abort, g, redirect, request
from flask.typing import ResponseReturnValue
from itsdangerous import BadData

from ...experiment import InputError
from ..participant_service import ParticipantService
from ..recruiters.prolific_payments import Quote, confirm_quote, request_quote, resolve_held_bonuses
from ..recruiters.prolific_settlement import release_batch
from ..recruiters.prolific_sync import synchronize_study
from ..storage import ledger
from .prolific import render_prolific_page, show_result, use_account
from .renderer import is_number, parse_number

QUOTE_SECONDS = 3600
_QUOTE_SALT = "prolific-quote"


def add_routes(routes: Blueprint, service: ParticipantService, study_directory: Path) -> None:
    @routes.post("/dashboard/prolific-review")
    def review_payment() -> str:
        if (kind := request.form.get("kind")) not in ledger.KINDS:
            abort(400, "kind must be approve or bonus.")
        with use_account(service) as account:
            quote = request_quote(account, kind)
        # The form carries the quote, so any replica can take the confirmation, and only for what was shown.
        signed_quote = g.signer.dumps(asdict(quote), salt=_QUOTE_SALT)
        return render_prolific_page("prolific_review", service, quote=quote, signed_quote=signed_quote)

    @routes.post("/dashboard/prolific-confirm")
    def confirm_payment() -> ResponseReturnValue:
        try:
            quote = Quote(**g.signer.loads(request.form.get("quote", ""), max_age=QUOTE_SECONDS, salt=_QUOTE_SALT))
        except BadData:
            raise InputError("This confirmation has expired, so nothing was sent. Please review it again.") from None
        with use_account(service) as account:
            confirm_quote(account, quote)
            return show_result(account)

    @routes.post("/dashboard/prolific-release")
    def release_unpaid_bonuses() -> ResponseReturnValue:
        with use_account(service) as account:
            synchronize_study(account)
        with service.database.begin_write() as connection:
            release_batch(connection, service.versions, parse_number("id", "payment list"))
        return redirect("prolific", 303)

    @routes.post("/dashboard/prolific-held")
    def resolve_held() -> ResponseReturnValue:
        if (answer := request.form.get("answer")) not in ("same", "unrelated"):
            abort(400, "answer must be same or unrelated.")
        participant_ids = {int(text) for text in request.form.get("participants", "").split() if is_number(text)}
        with use_account(service) as account:
            study_id = account.require_study().study_id
        with service.database.begin_write() as connection:
            resolve_held_bonuses(connection, service.versions, study_id, participant_ids, is_same=answer == "same")
        return redirect("prolific", 303)
