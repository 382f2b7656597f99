"""An HTTP client for Prolific's REST API. It never logs, and repeats only requests that were refused with 429."""

import os
import re
import time
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from ssl import SSLContext
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from ...experiment import InputError
from .prolific_replies import (
    Balance,
    BonusQuote,
    Page,
    RemoteStudy,
    StudySummary,
    Submission,
    SubmissionPage,
    TitledResource,
)

URL_VARIABLE, DEFAULT_URL = "PENNYLAB_PROLIFIC_URL", "https://api.prolific.com"
POLL_VARIABLE, DEFAULT_POLL_SECONDS = "PENNYLAB_PROLIFIC_POLL_SECONDS", 10
CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS, PAGE_SIZE = 10, 30, 200
_BACKOFF_FRACTIONS = (0.1, 0.2, 0.4, 0.8)  # of the poll interval: 1, 2, 4 and 8 s by default
_REFUSAL_MESSAGES = {
    400: "Prolific refused this",
    401: "Prolific does not accept the token",
    403: "This token's account may not do that on Prolific",
    404: "Prolific could not find it",
    429: "Prolific is busy. Try again in a minute",
}
Reply = TypeVar("Reply", bound=BaseModel)


class ProlificError(InputError):
    """A failed request. If `is_refused`, it certainly had no effect; otherwise its outcome is unknown."""

    def __init__(self, message: str, *, is_refused: bool, status_code: int | None = None) -> None:
        super().__init__(message)
        self.is_refused, self.status_code = is_refused, status_code


def is_loopback_url(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "::1", "localhost")


def read_base_url() -> str:
    url = os.environ.get(URL_VARIABLE, "").strip().rstrip("/") or DEFAULT_URL
    if not (url.startswith("https://") or is_loopback_url(url)):
        raise InputError(f"{URL_VARIABLE} must start with https:// or name the loopback interface, got {url!r}.")
    return url


def read_poll_seconds() -> float:
    text = os.environ.get(POLL_VARIABLE, "").strip() or str(DEFAULT_POLL_SECONDS)
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]+)?", text) or not float(text):
        raise InputError(f"{POLL_VARIABLE} must be a number above 0 and below 10000, got {text!r}.")
    return float(text)


@cache
def _create_ssl_context() -> SSLContext:
    """Cached, because loading the certificates takes more CPU time than a synchronization."""
    import httpx

    return httpx.create_ssl_context()


class ProlificClient:
    """Every method raises ProlificError if its request fails."""

    def __init__(self, token: str) -> None:
        import httpx

        url = read_base_url()
        self._token = token
        self._http = httpx.Client(
            base_url=f"{url}/api/v1/",
            headers={"Authorization": f"Token {token}"},
            timeout=httpx.Timeout(READ_TIMEOUT_SECONDS, connect=CONNECT_TIMEOUT_SECONDS),
            verify=_create_ssl_context(),
            trust_env=not is_loopback_url(url),
        )

    def close(self) -> None:
        self._http.close()

    def verify_token(self) -> None:
        self._send_with_backoff("GET", "users/me/")

    def list_workspaces(self) -> list[TitledResource]:
        return self._fetch_reply(Page[TitledResource], "GET", "workspaces/", params={"limit": 1000}).results

    def list_projects(self, workspace_id: str) -> list[TitledResource]:
        path = f"workspaces/{workspace_id}/projects/"
        return self._fetch_reply(Page[TitledResource], "GET", path, params={"limit": 1000}).results

    def get_balance(self, workspace_id: str) -> Balance:
        return self._fetch_reply(Balance, "GET", f"workspaces/{workspace_id}/balance/")

    def find_study(self, internal_name: str) -> RemoteStudy | None:
        results = self._fetch_reply(Page[StudySummary], "GET", "studies/", params={"search": internal_name}).results
        return next((self.get_study(study.id) for study in results if study.internal_name == internal_name), None)

    def create_study(self, body: Mapping[str, Any]) -> RemoteStudy:
        return self._fetch_reply(RemoteStudy, "POST", "studies/", json=body)

    def get_study(self, study_id: str) -> RemoteStudy:
        return self._fetch_reply(RemoteStudy, "GET", f"studies/{study_id}/")

    def delete_study(self, study_id: str) -> None:
        self._send_with_backoff("DELETE", f"studies/{study_id}/")

    def transition_study(self, study_id: str, action: str) -> None:
        self._send_with_backoff("POST", f"studies/{study_id}/transition/", json={"action": action})

    def set_total_places(self, study_id: str, total_places: int) -> None:
        self._send_with_backoff("PATCH", f"studies/{study_id}/", json={"total_available_places": total_places})

    def list_submissions(self, study_id: str) -> list[Submission]:
        """Uses the study's own list, because the rows of `submissions/` are not documented to have `bonus_payments`."""
        by_id: dict[str, Submission] = {}  # a row can appear on two pages if the list grows between requests
        path, offset = f"studies/{study_id}/submissions/", 0
        while True:
            page = self._fetch_reply(SubmissionPage, "GET", path, params={"limit": PAGE_SIZE, "offset": offset})
            by_id |= {submission.id: submission for submission in page.results}
            offset += len(page.results)
            if not page.results or offset >= page.meta.count:
                return list(by_id.values())

    def approve_participants(self, study_id: str, participant_ids: list[str]) -> None:
        """Idempotent, and applied asynchronously."""
        self._send_with_backoff(
            "POST", "submissions/bulk-approve/", json={"study_id": study_id, "participant_ids": participant_ids}
        )

    def set_up_bonuses(self, study_id: str, amounts: Mapping[str, Decimal]) -> BonusQuote:
        """Moves no money. `amounts` are in major currency units, by participant ID."""
        lines = "\n".join(f"{participant_id},{amount}" for participant_id, amount in amounts.items())
        body = {"study_id": study_id, "csv_bonuses": lines}
        return self._fetch_reply(BonusQuote, "POST", "submissions/bonus-payments/", json=body)

    def pay_bonuses(self, quote_id: str) -> None:
        """Not idempotent: each call pays again. It sends exactly one request, even after a 429."""
        self._send_once("POST", f"bulk-bonus-payments/{quote_id}/pay/")

    def _fetch_reply(self, model: type[Reply], method: str, path: str, **options: Any) -> Reply:
        try:
            return model.model_validate_json(self._send_with_backoff(method, path, **options))
        except ValidationError as error:  # its message would quote the reply
            field = ".".join(map(str, error.errors()[0]["loc"])) or "body"
            raise ProlificError(f"Prolific's reply has an unexpected {field}.", is_refused=False) from None

    def _send_with_backoff(self, method: str, path: str, **options: Any) -> bytes:
        for fraction in _BACKOFF_FRACTIONS:
            try:
                return self._send_once(method, path, **options)
            except ProlificError as error:
                if error.status_code != 429:
                    raise
            time.sleep(fraction * min(read_poll_seconds(), DEFAULT_POLL_SECONDS))
        return self._send_once(method, path, **options)

    def _send_once(self, method: str, path: str, **options: Any) -> bytes:
        import httpx

        try:
            response = self._http.request(method, path, **options)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise ProlificError("Prolific could not be reached.", is_refused=True) from None
        except httpx.HTTPError:
            raise ProlificError("Prolific's reply did not arrive.", is_refused=False) from None
        if response.is_success:
            return response.content
        if (status_code := response.status_code) not in _REFUSAL_MESSAGES:
            raise ProlificError(f"Prolific had an error ({status_code}).", is_refused=False, status_code=status_code)
        detail = _parse_error_detail(response.content).replace(self._token, "[token]") if status_code == 400 else ""
        message = f"{_REFUSAL_MESSAGES[status_code]}{f': {detail[:400]}' if detail else ''}".rstrip(".")
        raise ProlificError(f"{message}.", is_refused=True, status_code=status_code)


class _ErrorReply(BaseModel):
    detail: Any = None
    error: "_ErrorReply | None" = None


def _parse_error_detail(content: bytes) -> str:
    try:
        reply = _ErrorReply.model_validate_json(content)
    except ValidationError:
        return ""
    return str((reply.error or reply).detail or "")
