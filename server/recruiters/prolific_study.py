"""Creates, publishes and extends the study on Prolific."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row

from ...experiment import InputError, Study
from ...experiment.steps.accuracy_bonus import AccuracyBonus
from ...experiment.table_schema import COMPLETED
from ..storage.assignment import count_needed, count_usable_by_cell
from ..storage.schema import get_utc_now, prolific_studies
from ..storage.study_state import OPEN, read_state, record_event
from ..storage.version_cache import StudyVersionCache
from .prolific_account import ProlificAccount, build_study_columns, read_stored_study
from .prolific_client import ProlificError
from .prolific_replies import ACTIVE, PAUSED, PUBLISHING, UNPUBLISHED

CURRENCY_SYMBOLS = {"GBP": "£", "USD": "$", "EUR": "€"}
_RETURN_CODES = {  # by outcome: the code's type, and the reason that the participant reads
    "declined": ("NO_CONSENT", "You did not consent to take part."),
    "failed_quiz": ("OTHER", "You did not pass the comprehension check."),
    "full": ("OTHER", "The study was full when you arrived."),
}


@dataclass(frozen=True)
class Draft:
    workspace_id: str
    project_id: str
    name: str
    description: str
    study_url: str  # without a query string
    total_places: int
    minutes: int
    reward_cents: int
    devices: list[str]


@dataclass(frozen=True)
class LocalStatus:
    study: Study
    identity: str
    admission: str  # the intake, or "full" if that is open and the target is met
    needed_count: int | None


def read_local_status(connection: Connection, versions: StudyVersionCache) -> LocalStatus:
    state = read_state(connection)
    study = versions.get(connection, state.version)
    needed_count = count_needed(study, count_usable_by_cell(connection, study.design), state.target)
    admission = "full" if state.intake == OPEN and needed_count == 0 else state.intake
    return LocalStatus(study, state.identity, admission, needed_count)


def build_completion_codes(study: Study) -> list[dict[str, Any]]:
    """One entry for each distinct code of `recruiting.exits`. No action approves or rejects a submission."""
    recruiting = study.settings.recruiting
    if recruiting.recruiter != "prolific" or not (code := recruiting.get_exit(COMPLETED, None).code):
        raise InputError("The study needs Prolific as its recruiter, and a completion code as its exit for completing.")
    entries = {code: {"code": code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}}
    for outcome, (code_type, reason) in _RETURN_CODES.items():
        if code := recruiting.get_exit(outcome, None).code:
            actions = [{"action": "REQUEST_RETURN", "return_reason": reason}]
            entries.setdefault(code, {"code": code, "code_type": code_type, "actions": actions})
    return list(entries.values())


def find_missing_codes(study: Study, remote_codes: list[str]) -> list[str]:
    """The codes that participants are given, and that Prolific does not know."""
    recruiting = study.settings.recruiting
    codes = (recruiting.get_exit(outcome, None).code for outcome in (COMPLETED, *_RETURN_CODES))
    return [code for code in dict.fromkeys(codes) if code and code not in remote_codes]


def _check_currency(study: Study, currency: str) -> None:
    """Raises InputError if an accuracy bonus is promised in another `currency` than the one that Prolific pays in."""
    for step in study.step_variants:
        if isinstance(step, AccuracyBonus):
            named = [
                code for code, symbol in CURRENCY_SYMBOLS.items() if symbol in step.currency or code in step.currency
            ]
            if named and currency not in named:
                raise InputError(
                    f"The study promises its accuracy bonus in {step.currency}, but this workspace pays in {currency}. "
                    "Change the step's currency and load that edit, or use another workspace."
                )


def create_draft(account: ProlificAccount, draft: Draft) -> None:
    """Idempotent: adopts the study that an earlier attempt created, if that attempt's reply was lost."""
    with account.database.begin_read() as connection:
        if read_stored_study(connection):
            return
        local = read_local_status(connection, account.versions)
    internal_name = f"pennylab-{local.identity[:12]}"
    body = {
        "name": draft.name,
        "internal_name": internal_name,
        "description": draft.description,
        "project": draft.project_id,
        "external_study_url": draft.study_url + local.study.settings.recruiting.link_suffix,
        "prolific_id_option": "url_parameters",
        "total_available_places": draft.total_places,
        "estimated_completion_time": draft.minutes,
        "reward": draft.reward_cents,
        "device_compatibility": draft.devices,
        "peripheral_requirements": [],
        "filters": [],
        "completion_codes": build_completion_codes(local.study),
    }
    currency = account.client.get_balance(draft.workspace_id).currency_code
    _check_currency(local.study, currency)
    if not (remote := account.client.find_study(internal_name)):
        try:
            remote = account.client.create_study(body)
        except ProlificError as error:
            if error.is_refused or not (remote := account.client.find_study(internal_name)):
                raise
    columns = {"id": 1, "study_id": remote.id, "workspace_id": draft.workspace_id, "currency": currency}
    columns |= {"is_auto_paused": False, "active_count": 0, "unmatched_count": 0, "next_sync_at": get_utc_now()}
    with account.database.begin_write() as connection:
        if not read_stored_study(connection):
            connection.execute(prolific_studies.insert().values(**columns, **build_study_columns(remote)))
            record_event(connection, "Draft created on Prolific")


def delete_draft(account: ProlificAccount) -> None:
    stored = account.require_study()
    try:
        if stored.status != UNPUBLISHED or account.client.get_study(stored.study_id).status != UNPUBLISHED:
            raise InputError("The study is published, so it can no longer be deleted.")
        account.client.delete_study(stored.study_id)
    except ProlificError as error:
        if error.status_code != 404:
            raise
    with account.database.begin_write() as connection:
        connection.execute(prolific_studies.delete().filter_by(study_id=stored.study_id))
        record_event(connection, "Draft deleted on Prolific")


def publish_study(account: ProlificAccount, confirmed_cost_cents: int) -> None:
    """Idempotent. Raises InputError unless the cost is still `confirmed_cost_cents` and people can take part."""
    remote = account.client.get_study((stored := account.require_study()).study_id)
    if remote.status != UNPUBLISHED:
        return
    local = _require_open_study(account)
    _check_currency(local.study, stored.currency)
    if remote.total_cost != confirmed_cost_cents:
        raise InputError("The cost on Prolific has changed, so nothing was published. Please review it again.")
    if missing_codes := find_missing_codes(local.study, remote.codes):
        raise InputError(f"The draft lacks the code {missing_codes[0]}. Delete the draft, and create it again.")
    try:
        account.client.transition_study(remote.id, "PUBLISH")
    except ProlificError:
        if account.client.get_study(remote.id).status == UNPUBLISHED:
            raise
    with account.database.begin_write() as connection:
        record_event(connection, "Published on Prolific")


def raise_total_places(account: ProlificAccount, total_places: int) -> None:
    """Idempotent, since `total_places` is not an increment."""
    remote = account.client.get_study(account.require_study().study_id)
    if remote.total_available_places < total_places:
        _require_open_study(account)
        account.client.set_total_places(remote.id, total_places)
        with account.database.begin_write() as connection:
            record_event(connection, f"Places on Prolific raised to {total_places}")


def count_missing_places(stored: Row, needed_count: int | None) -> int:
    """The usable completions needed beyond those that Prolific's active submissions and open places can supply."""
    is_recruiting = stored.status in (UNPUBLISHED, PUBLISHING, ACTIVE, PAUSED)
    open_count = max(0, stored.total_places - stored.taken_places) if is_recruiting else 0
    return max(0, (needed_count or 0) - stored.active_count - open_count)


def _require_open_study(account: ProlificAccount) -> LocalStatus:
    with account.database.begin_read() as connection:
        local = read_local_status(connection, account.versions)
    if local.admission != OPEN:
        raise InputError(f"The study is {local.admission}, so nobody could take part. Change that on the Overview.")
    return local
