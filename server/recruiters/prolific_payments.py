"""Approves submissions and pays bonuses from the ledger, in two phases: a quote, and its confirmation.

A bonus batch is committed with the status unknown before its only pay request, so no crash or race can repeat that.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from ...experiment import InputError
from ..storage import ledger
from ..storage.ledger import DISCARDED, PAID, SENT, UNKNOWN, Item, Kind
from ..storage.schema import payment_batches, prolific_submissions
from ..storage.study_state import record_event
from ..storage.version_cache import StudyVersionCache
from .prolific_account import ProlificAccount, read_stored_submissions
from .prolific_client import ProlificError
from .prolific_replies import APPROVED, AWAITING_REVIEW
from .prolific_settlement import OBSERVED, list_unsettled_batches, resend_approvals
from .prolific_sync import synchronize_study

MAX_BATCH_SIZE = 1000  # Prolific's advice for one bulk request
_APPROVAL_EXTERNAL_ID = "bulk-approve"  # Prolific issues no ID for approvals


@dataclass(frozen=True)
class DuePayments:
    """What the ledger owes to participants who have a submission in the study on Prolific."""

    approve: list[Item]
    bonus: list[Item]
    already_approved: list[Item]  # on Prolific itself
    held: list[tuple[Item, int]]  # due bonuses, each with the cents that Prolific reports and the ledger does not

    def get_items(self, kind: Kind) -> list[Item]:
        return self.approve if kind == "approve" else self.bonus


@dataclass(frozen=True)
class Quote:
    kind: Kind
    external_id: str
    cents_by_participant: list[tuple[int, int]]
    amount_cents: int  # what the participants receive
    total_cents: int  # including fees and tax, for bonuses


def find_due_payments(connection: Connection, versions: StudyVersionCache) -> DuePayments:
    earnings, submissions = list(ledger.read_earnings(connection, versions)), read_stored_submissions(connection)

    def list_items(kind: Kind, *, held: bool = False) -> list[Item]:
        by_study = ledger.find_due_items(connection, earnings, kind, held=held)
        return [item for items in by_study.values() for item in items if item.participant in submissions]

    approvals, unrecorded = list_items("approve"), ledger.find_unrecorded_cents(connection)
    return DuePayments(
        approve=[item for item in approvals if submissions[item.participant].status == AWAITING_REVIEW],
        bonus=list_items("bonus"),
        already_approved=[item for item in approvals if submissions[item.participant].status == APPROVED],
        held=[(item, unrecorded[item.participant]) for item in list_items("bonus", held=True)],
    )


def request_quote(account: ProlificAccount, kind: Kind) -> Quote:
    """Prices what is due, after a fresh read. It moves no money and creates no batch."""
    synchronize_study(account)
    stored = account.require_study()
    with account.database.begin_read() as connection:
        items = find_due_payments(connection, account.versions).get_items(kind)[:MAX_BATCH_SIZE]
        _check_no_unknown_bonus(connection, kind)
    if not items:
        raise InputError("Nothing is due on Prolific at the moment.")
    cents_by_participant = [(item.participant, item.cents) for item in items]
    if kind == "approve":
        reward_cents = stored.reward_cents * len(items)
        return Quote(kind, _APPROVAL_EXTERNAL_ID, cents_by_participant, reward_cents, reward_cents)
    remote = account.client.set_up_bonuses(stored.study_id, {i.payee: ledger.to_amount(i.cents) for i in items})
    if remote.amount != (expected_cents := sum(item.cents for item in items)):
        raise InputError(
            f"Prolific would pay {ledger.to_amount(remote.amount)} in place of {ledger.to_amount(expected_cents)}, "
            "so nothing was paid."
        )
    return Quote(kind, remote.id, cents_by_participant, remote.amount, remote.total_amount)


def confirm_quote(account: ProlificAccount, quote: Quote) -> None:
    """Sends `quote` if all of it is still due. Raises InputError if nothing was paid, and not if that is unknown."""
    synchronize_study(account)
    study_id = account.require_study().study_id
    with account.database.begin_write() as connection:
        due = find_due_payments(connection, account.versions)
        due_items = {(item.participant, item.cents): item for item in due.get_items(quote.kind)}
        items = [
            item for participant, cents in quote.cents_by_participant if (item := due_items.get((participant, cents)))
        ]
        same_quote = select(payment_batches.c.id).filter_by(kind="bonus", external_id=quote.external_id)
        if len(items) < len(quote.cents_by_participant) or connection.scalar(same_quote):
            raise InputError("This was already sent, or what is due has changed. Nothing more was sent.")
        _check_no_unknown_bonus(connection, quote.kind)
        if due.already_approved:
            ledger.create_batch(connection, "approve", study_id, due.already_approved, PAID, OBSERVED)
        batch_id = ledger.create_batch(connection, quote.kind, study_id, items, UNKNOWN, quote.external_id)
    if quote.kind == "approve":
        with suppress(ProlificError):  # the next synchronization sends it
            resend_approvals(account, study_id)
        return
    try:
        account.client.pay_bonuses(quote.external_id)
    except ProlificError as error:
        if error.is_refused:
            with account.database.begin_write() as connection:
                ledger.transition_batch(connection, batch_id, UNKNOWN, DISCARDED)
            raise InputError(f"{error} Nothing was paid, and the bonuses are still due.") from None
    else:
        with account.database.begin_write() as connection:
            ledger.transition_batch(connection, batch_id, UNKNOWN, SENT)


def resolve_held_bonuses(
    connection: Connection, versions: StudyVersionCache, study_id: str, participant_ids: set[int], *, is_same: bool
) -> None:
    """Declares that what Prolific reports for `participant_ids` was the ledger's bonus (`is_same`), or unrelated."""
    held = [entry for entry in find_due_payments(connection, versions).held if entry[0].participant in participant_ids]
    if held and is_same:
        items = [replace(item, cents=min(item.cents, reported_cents)) for item, reported_cents in held]
        ledger.create_batch(connection, "bonus", study_id, items, PAID, OBSERVED)
    elif held:
        for item, reported_cents in held:
            update = prolific_submissions.update().filter_by(participant=item.participant)
            connection.execute(update.values(unrelated_cents=prolific_submissions.c.unrelated_cents + reported_cents))
        record_event(connection, "Earlier bonuses on Prolific declared unrelated")


def _check_no_unknown_bonus(connection: Connection, kind: Kind) -> None:
    """Prolific does not support concurrent pay requests, and one whose outcome is unknown may still be running."""
    for batch in list_unsettled_batches(connection):
        if kind == batch.kind == "bonus" and batch.status == UNKNOWN:
            raise InputError(f"No more bonuses can be sent until it is known whether Prolific paid list {batch.id}.")
