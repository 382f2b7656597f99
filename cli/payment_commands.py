"""Commands that list payments and keep the payment ledger."""

from contextlib import closing
from datetime import datetime
from typing import Annotated, Literal

import typer
from typer import echo

from .options import DatabaseUrl, Simulated, StudyDirectory

StudyId = Annotated[str | None, typer.Option(help="Only this study of the recruiter's, such as a Prolific STUDY_ID.")]


def _declare_list_option(flag: str, help_text: str) -> typer.models.OptionInfo:
    return typer.Option(flag, metavar="NUMBER", min=1, max=2**31 - 1, help=help_text)


def payments(
    folder: StudyDirectory,
    listing: Annotated[
        Literal["all", "approve", "bonus"],
        typer.Option("--list", help="Everyone; the IDs still to approve; or id,amount for each bonus still due."),
    ] = "all",
    study_id: StudyId = None,
    database: DatabaseUrl = None,
    simulated: Simulated = False,
) -> None:
    """Print whom to pay, as CSV. It records nothing: `ledger` does."""
    from .. import server

    echo(server.payments(folder, listing, database=database, simulated=simulated, study_id=study_id), nl=False)
    if listing != "all":
        echo(f"This omits whatever is on a list of `pennylab ledger {folder}`. Record each payment there.", err=True)
    if listing == "bonus":
        echo("If Prolific is connected, it also omits the bonuses that the dashboard's Prolific page holds.", err=True)


def ledger(
    folder: StudyDirectory,
    prepare: Annotated[
        Literal["approve", "bonus"] | None, typer.Option(help="Put what is due on a new list for each study ID.")
    ] = None,
    study_id: StudyId = None,
    finished_before: Annotated[
        datetime | None, typer.Option(help="With --prepare: only those who finished before this time, in UTC.")
    ] = None,
    print_id: Annotated[int | None, _declare_list_option("--print", "Print this pending list as CSV.")] = None,
    paid_id: Annotated[int | None, _declare_list_option("--paid", "Mark this list paid.")] = None,
    unpaid_id: Annotated[int | None, _declare_list_option("--unpaid", "Make this paid list pending again.")] = None,
    discard_id: Annotated[int | None, _declare_list_option("--discard", "Make this list's amounts due again.")] = None,
    database: DatabaseUrl = None,
    simulated: Simulated = False,
) -> None:
    """Show the payment lists, prepare one, or mark one paid, so that nobody is paid twice."""
    from ..experiment import InputError
    from ..server.exports.payment_list import format_batch, prepare_batches
    from ..server.storage.bootstrap import open_database
    from ..server.storage.ledger import DISCARDED, PAID, PENDING, list_batches, set_batch_status, to_amount
    from ..server.storage.version_cache import StudyVersionCache

    transitions = {PAID: paid_id, PENDING: unpaid_id, DISCARDED: discard_id}
    if sum(map(bool, (prepare, print_id, *transitions.values()))) > 1:
        raise InputError("Give only one of --prepare, --print, --paid, --unpaid and --discard.")
    if (study_id or finished_before) and not prepare:
        raise InputError("--study-id and --finished-before need --prepare.")
    is_change = bool(prepare) or any(transitions.values())
    with (
        closing(open_database(folder, database, simulated=simulated, create=False, writable=is_change)) as storage,
        storage.begin_write() if is_change else storage.begin_read() as connection,
    ):
        if print_id:
            echo(format_batch(connection, StudyVersionCache(), print_id), nl=False)
            return
        if prepare and not prepare_batches(connection, StudyVersionCache(), prepare, study_id, finished_before):
            echo("Nothing is due, so no list was prepared.")
        for status, batch_id in transitions.items():
            if batch_id:
                set_batch_status(connection, batch_id, status)
        batches = list_batches(connection)
    for batch in batches:
        total = f", total {to_amount(batch.total_cents)}" if batch.kind == "bonus" else ""
        summary = f"{batch.status}, {batch.kind}, study ID {batch.study_id}, people {batch.item_count}{total}"
        echo(f"List {batch.id}: {summary}")
    if not batches:
        echo("There are no payment lists yet. Make one with --prepare bonus or --prepare approve.")


COMMANDS = (payments, ledger)
