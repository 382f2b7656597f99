"""Determines the outcome of each batch that was sent to Prolific, from the submissions that were read afterwards."""

from datetime import timedelta

from sqlalchemy import Connection, Row, select

from ...experiment import InputError
from ..storage import ledger
from ..storage.ledger import DISCARDED, PAID, SENT, UNKNOWN, Item
from ..storage.schema import get_utc_now, payment_batches
from ..storage.version_cache import StudyVersionCache
from .prolific_account import ProlificAccount, read_stored_study, read_stored_submissions
from .prolific_replies import APPROVED, AWAITING_REVIEW

SETTLEMENT_TIMEOUT = timedelta(hours=1)  # Prolific documents that bonuses are paid within minutes
APPROVAL_RESEND_INTERVAL = timedelta(minutes=5)
OBSERVED = "observed"  # the external_id of a batch that records what was read, rather than sent
_UNSETTLED = select(payment_batches).where(payment_batches.c.status.in_((UNKNOWN, SENT))).order_by(payment_batches.c.id)


def list_unsettled_batches(connection: Connection) -> list[Row]:
    return list(connection.execute(_UNSETTLED))


def settle_batches(connection: Connection, versions: StudyVersionCache) -> None:
    for batch in list_unsettled_batches(connection):
        confirmed, outstanding = _partition_items(connection, versions, batch)
        if batch.kind == "approve" and outstanding and not _filter_awaiting_review(connection, outstanding):
            _close_partial_batch(connection, batch, confirmed)  # the others were returned or rejected meanwhile
        elif not outstanding and (confirmed or batch.status == SENT or batch.kind == "approve"):
            ledger.transition_batch(connection, batch.id, batch.status, PAID)
        elif confirmed and batch.kind == "bonus":
            ledger.transition_batch(connection, batch.id, UNKNOWN, SENT)


def resend_approvals(account: ProlificAccount, study_id: str) -> None:
    """Sends the confirmed approvals that have not taken effect. Prolific skips those that are already approved."""
    with account.database.begin_read() as connection:
        unsent = [
            (
                batch,
                _filter_awaiting_review(connection, ledger.read_batch_items(connection, account.versions, batch.id)),
            )
            for batch in list_unsettled_batches(connection)
            if batch.kind == "approve"
            and (batch.status == UNKNOWN or get_utc_now() - batch.updated_at > APPROVAL_RESEND_INTERVAL)
        ]
    for batch, items in unsent:
        if items:
            account.client.approve_participants(study_id, [item.payee for item in items])
            with account.database.begin_write() as connection:
                ledger.transition_batch(connection, batch.id, batch.status, SENT)


def is_overdue(batch: Row, stored: Row) -> bool:
    """True if the bonuses of `batch` were still unconfirmed in a read that began after the timeout."""
    is_unsettled_bonus = batch.kind == "bonus" and batch.status in (UNKNOWN, SENT)
    return is_unsettled_bonus and bool(stored.synced_at) and stored.synced_at - batch.created_at > SETTLEMENT_TIMEOUT


def release_batch(connection: Connection, versions: StudyVersionCache, batch_id: int) -> None:
    """Makes the bonuses of an overdue batch due again, except those that Prolific reports. Synchronize first."""
    batch, stored = ledger.get_batch(connection, batch_id), read_stored_study(connection)
    if batch.status not in (UNKNOWN, SENT):
        return
    if not (stored and is_overdue(batch, stored)):
        raise InputError(f"Prolific may still be paying list {batch_id}. Wait until an hour after it was sent.")
    _close_partial_batch(connection, batch, _partition_items(connection, versions, batch)[0])


def _close_partial_batch(connection: Connection, batch: Row, confirmed: list[Item]) -> None:
    ledger.transition_batch(connection, batch.id, batch.status, DISCARDED)
    if confirmed:
        ledger.create_batch(connection, batch.kind, batch.study_id, confirmed, PAID, OBSERVED)


def _partition_items(connection: Connection, versions: StudyVersionCache, batch: Row) -> tuple[list[Item], list[Item]]:
    """The items that Prolific confirms, and the others. Those of erased participants are in neither list."""
    submissions, paid = read_stored_submissions(connection), ledger.sum_batched_cents(connection, "bonus", PAID)
    confirmed, outstanding = [], []
    for item in ledger.read_batch_items(connection, versions, batch.id):
        submission = submissions[item.participant]
        received_cents = submission.bonus_cents - submission.unrelated_cents - paid.get(item.participant, 0)
        is_confirmed = received_cents >= item.cents if batch.kind == "bonus" else submission.status == APPROVED
        (confirmed if is_confirmed else outstanding).append(item)
    return confirmed, outstanding


def _filter_awaiting_review(connection: Connection, items: list[Item]) -> list[Item]:
    submissions = read_stored_submissions(connection)
    return [item for item in items if submissions[item.participant].status == AWAITING_REVIEW]
