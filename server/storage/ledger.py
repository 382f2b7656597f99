"""The payment ledger: what each participant has earned, and which immutable batch covers it.

An amount is due until it is in a batch. A batch is pending until it is marked paid, or discarded, which makes its
amounts due again. A batch that goes through a recruiter's API is unknown from before the request, sent once that is
accepted, and paid once a read confirms it. Every change needs an exclusive transaction (`Database.begin_write`).
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from sqlalchemy import Connection, Row, func, select

from ...experiment import InputError
from ...experiment.table_schema import COMPLETED, ERASED
from .schema import EXCLUSION, get_utc_now, participants, payment_batches, payment_items, prolific_submissions, recruits
from .study_state import record_event
from .version_cache import StudyVersionCache

Kind = Literal["approve", "bonus"]
KINDS: tuple[Kind, ...] = ("approve", "bonus")
PENDING, PAID, DISCARDED = "pending", "paid", "discarded"
UNKNOWN, SENT = "unknown", "sent"
COVERING_STATUSES = (PENDING, UNKNOWN, SENT, PAID)
NO_STUDY_ID = "none"
_SOURCE_STATUS = {PAID: PENDING, DISCARDED: PENDING, PENDING: PAID}  # by the status that a transition leads to
_columns = participants.c
_PARTICIPANTS = (
    select(_columns.id, _columns.version, _columns.status, _columns.started_at, _columns.seen_at)
    .add_columns(_columns.accuracy_cents, EXCLUSION.label("exclusion"), recruits.c.recruiter_id, recruits.c.parameters)
    .outerjoin(recruits)
    .where(_columns.status != ERASED)
    .order_by(_columns.id)
)
_BATCHES = (
    select(payment_batches, func.count().label("item_count"), func.sum(payment_items.c.cents).label("total_cents"))
    .join(payment_items)
    .group_by(*payment_batches.c)
    .order_by(payment_batches.c.id.desc())
)


@dataclass(frozen=True)
class Earning:
    """What one participant has earned under the version that they began."""

    participant: Row  # of _PARTICIPANTS
    payee: str | None  # the normalised recruiter's ID; None if there is none or the recruiter would refuse it
    study_id: str
    parameters: dict[str, str]
    cents: int

    def is_eligible_for(self, kind: Kind) -> bool:
        return self.participant.status == COMPLETED if kind == "approve" else self.cents > 0


@dataclass(frozen=True)
class Item:
    participant: int
    payee: str
    cents: int


def read_earnings(
    connection: Connection, versions: StudyVersionCache, participant_id: int | None = None
) -> Iterator[Earning]:
    """Of everyone who is not erased, or only of `participant_id`."""
    query = _PARTICIPANTS if participant_id is None else _PARTICIPANTS.where(_columns.id == participant_id)
    for participant in connection.execute(query.execution_options(yield_per=2000)):
        recruiting = versions.get(connection, participant.version).settings.recruiting
        parameters = json.loads(participant.parameters or "{}")
        cents = int(100 * getattr(recruiting.bonus, participant.status, 0)) + (participant.accuracy_cents or 0)
        payee = recruiting.parse_id(participant.recruiter_id or "")
        yield Earning(participant, payee, recruiting.get_study_id(parameters) or NO_STUDY_ID, parameters, cents)


def sum_batched_cents(connection: Connection, kind: Kind, *statuses: str) -> dict[int, int]:
    """For each participant in a batch of this `kind` with one of `statuses`, their total in such batches."""
    totals = select(payment_items.c.participant, func.sum(payment_items.c.cents)).join(payment_batches)
    totals = totals.where(payment_batches.c.kind == kind, payment_batches.c.status.in_(statuses))
    return dict(connection.execute(totals.group_by(payment_items.c.participant)).all())


def list_unpaid_kinds(connection: Connection, versions: StudyVersionCache, participant_id: int) -> list[Kind]:
    """The payments that a participant with a recruiter's ID has earned, and that no paid batch covers in full."""
    unpaid: list[Kind] = []
    for earning in list(read_earnings(connection, versions, participant_id)):
        for kind in filter(earning.is_eligible_for, KINDS if earning.payee else ()):
            paid_cents = sum_batched_cents(connection, kind, PAID).get(participant_id)
            if paid_cents is None or (kind == "bonus" and paid_cents < earning.cents):
                unpaid.append(kind)
    return unpaid


def find_unrecorded_cents(connection: Connection) -> dict[int, int]:
    """By participant, the bonuses that Prolific reports and no batch covers. Their due bonuses are held."""
    covered, columns = sum_batched_cents(connection, "bonus", *COVERING_STATUSES), prolific_submissions.c
    reported = connection.execute(select(columns.participant, columns.bonus_cents - columns.unrelated_cents))
    differences = ((participant, cents - covered.get(participant, 0)) for participant, cents in reported)
    return {participant: cents for participant, cents in differences if cents > 0}


def find_due_items(
    connection: Connection,
    earnings: list[Earning],
    kind: Kind,
    finished_before: datetime | None = None,
    *,
    held: bool = False,
) -> dict[str, list[Item]]:
    """What no batch covers, other than a discarded one, by study ID. With `held`, only the held bonuses, and else none.

    Format 0002 could store two spellings of one ID as two participants. That payee gets the larger amount, once.
    """
    batched, covered = sum_batched_cents(connection, kind, *COVERING_STATUSES), Counter[str]()
    largest: dict[str, Earning] = {}
    for earning in earnings:
        if not (key := (earning.payee or "").lower()):
            continue
        if earning.participant.id in batched:
            covered[key] += batched[earning.participant.id]
        if earning.is_eligible_for(kind) and (key not in largest or earning.cents > largest[key].cents):
            largest[key] = earning
    due, unrecorded = defaultdict[str, list[Item]](list), find_unrecorded_cents(connection) if kind == "bonus" else {}
    for key, earning in largest.items():
        if (earning.participant.id in unrecorded) != held:
            continue
        cents = earning.cents - covered[key] if kind == "bonus" else 0
        is_due = cents > 0 if kind == "bonus" else key not in covered
        if is_due and (not finished_before or earning.participant.seen_at < finished_before):
            due[earning.study_id].append(Item(earning.participant.id, earning.payee or "", cents))
    return dict(due)


def create_batch(
    connection: Connection,
    kind: Kind,
    study_id: str,
    items: list[Item],
    status: str = PENDING,
    external_id: str | None = None,
) -> int:
    """Stores `items`, which `find_due_items` returned in this transaction, as a batch. Returns its ID.

    `external_id` marks a batch whose status follows the recruiter's API, and cannot be set manually.
    """
    batch_id, timestamp = (connection.scalar(select(func.max(payment_batches.c.id))) or 0) + 1, get_utc_now()
    batch = {"id": batch_id, "kind": kind, "study_id": study_id, "status": status, "external_id": external_id}
    connection.execute(payment_batches.insert().values(**batch, created_at=timestamp, updated_at=timestamp))
    rows = [{"batch": batch_id, "participant": item.participant, "cents": item.cents} for item in items]
    connection.execute(payment_items.insert(), rows)
    record_event(connection, f"Payment list {batch_id} prepared")
    return batch_id


def set_batch_status(connection: Connection, batch_id: int, status: str) -> None:
    """Idempotent. A discarded batch stays discarded, since a later batch may cover the same amounts."""
    batch = get_batch(connection, batch_id)
    if (current := batch.status) == status:
        return
    if batch.external_id:
        raise InputError(f"Payment list {batch_id} follows what Prolific reports, so it cannot be marked {status}.")
    if current != _SOURCE_STATUS.get(status):
        raise InputError(f"Payment list {batch_id} is marked {current}, so it cannot be marked {status}.")
    transition_batch(connection, batch_id, current, status)


def transition_batch(connection: Connection, batch_id: int, expected_status: str, status: str) -> None:
    """Sets `status` if the batch has `expected_status`, and otherwise does nothing."""
    update = payment_batches.update().filter_by(id=batch_id, status=expected_status)
    if connection.execute(update.values(status=status, updated_at=get_utc_now())).rowcount:
        record_event(connection, f"Payment list {batch_id} marked {status}")


def list_batches(connection: Connection) -> list[Row]:
    """Newest first, each with `item_count` and `total_cents`."""
    return list(connection.execute(_BATCHES))


def get_batch(connection: Connection, batch_id: int) -> Row:
    if not (batch := connection.execute(_BATCHES.where(payment_batches.c.id == batch_id)).first()):
        raise InputError(f"There is no payment list {batch_id}.")
    return batch


def read_batch_items(connection: Connection, versions: StudyVersionCache, batch_id: int) -> list[Item]:
    """The batch's items, except those of participants who have since been erased."""
    query = _PARTICIPANTS.add_columns(payment_items.c.cents).join(
        payment_items, payment_items.c.participant == _columns.id
    )
    return [
        Item(
            row.id,
            versions.get(connection, row.version).settings.recruiting.parse_id(row.recruiter_id) or "",
            row.cents,
        )
        for row in connection.execute(query.where(payment_items.c.batch == batch_id)).all()
    ]


def to_amount(cents: int) -> Decimal:
    """In currency units, with two decimals."""
    return Decimal(cents).scaleb(-2)
