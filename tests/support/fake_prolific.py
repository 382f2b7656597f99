"""A fake Prolific API on loopback. It pages, lags, limits the rate, loses replies and pays on every request."""

import json
import os
import re
import secrets
import threading
from collections import Counter
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

TOKEN, IP_ADDRESS = "fake-token-0123456789abcdefghijklmnop", "203.0.113.77"
WORKSPACE_ID, PROJECT_ID, FEE_RATE, MAX_PAGE_SIZE = "a" * 24, "b" * 24, 1 / 3, 20
# "rate_limit", "bad_gateway" and "drop_request" have no effect. The other two fail after the effect.
FAULTS = ("rate_limit", "bad_gateway", "drop_request", "lose_reply", "bad_gateway_after")
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "PUBLISHING",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "AWAITING REVIEW",
    ("PAUSED", "STOP"): "AWAITING REVIEW",
}


class ApiError(Exception):
    pass


def check_request(condition, detail, status=400):
    if not condition:
        raise ApiError(status, detail)


class FakeProlific:
    """Publishing, approvals and payments take effect only in `apply_pending`."""

    def __init__(self):
        self.lock = threading.RLock()
        self.studies, self.submissions, self.bonus_batches, self.pending_effects = {}, [], {}, []
        self.requests, self.faults, self.balance, self.amount_factor = [], [], 1_000_000, 100

    @property
    def study(self):
        [study] = self.studies.values()
        return study

    def inject_fault(self, pattern, fault):
        """The next request that matches `pattern` gets `fault`: one of FAULTS, or a function that runs before the
        request's effect and may return one of them."""
        self.faults.append((pattern, fault))

    def count_requests(self, pattern):
        return sum(bool(re.search(pattern, request)) for request in self.requests)

    def apply_pending(self):
        with self.lock:
            while self.pending_effects:
                self.pending_effects.pop(0)()

    def start_submission(self, number):
        """Returns the study's link as the participant with this `number` gets it."""
        with self.lock:
            assert self.study["status"] == "ACTIVE"
            assert self._count_taken_places() < self.study["total_available_places"]
            submission = {"id": secrets.token_hex(12), "participant_id": f"{number:024x}", "status": "ACTIVE"}
            self.submissions.append(submission | {"bonus_payments": [], "ip": IP_ADDRESS, "strata": {"sex": "Female"}})
            link = self.study["external_study_url"].replace("{{%PROLIFIC_PID%}}", submission["participant_id"])
            return link.replace("{{%STUDY_ID%}}", self.study["id"]).replace("{{%SESSION_ID%}}", submission["id"])

    def get_submission(self, number):
        return next(row for row in reversed(self.submissions) if row["participant_id"] == f"{number:024x}")

    def enter_code(self, number, code):
        """A participant who is asked to return the study does so."""
        [[action]] = [entry["actions"] for entry in self.study["completion_codes"] if entry["code"] == code]
        status = {"MANUALLY_REVIEW": "AWAITING REVIEW", "REQUEST_RETURN": "RETURNED"}[action["action"]]
        self.get_submission(number)["status"] = status

    def get_bonuses(self):
        return {
            int(row["participant_id"], 16): row["bonus_payments"] for row in self.submissions if row["bonus_payments"]
        }

    def count_statuses(self):
        return Counter(row["status"] for row in self.submissions)

    def take_fault(self, request):
        with self.lock:
            self.requests.append(request)
            index = next((i for i, (pattern, _) in enumerate(self.faults) if re.search(pattern, request)), None)
            fault = None if index is None else self.faults.pop(index)[1]
        return fault() if callable(fault) else fault

    def dispatch_request(self, method, path, query, body):
        match method, *path.removeprefix("/api/v1/").split("/"):
            case "GET", "users", "me", "":
                return 200, {"id": "c" * 24}
            case "GET", "workspaces", "":
                return 200, {"results": [{"id": WORKSPACE_ID, "title": "Reasoning lab"}]}
            case "GET", "workspaces", _, "projects", "":
                return 200, {"results": [{"id": PROJECT_ID, "title": "Spring studies"}]}
            case "GET", "workspaces", _, "balance", "":
                return 200, {"currency_code": "GBP", "total_balance": self.balance, "available_balance": self.balance}
            case "GET", "studies", "":
                return 200, {"results": [s for s in self.studies.values() if query["search"] in s["internal_name"]]}
            case "POST", "studies", "":
                return 201, self._create_study(body)
            case "GET", "studies", _, "submissions", "":
                return 200, self._list_submissions(query)
            case _, "studies", study_id, *_:
                check_request(study_id in self.studies, "Not found", 404)
                return 200, self._handle_study(method, self.studies[study_id], body)
            case "POST", "submissions", "bulk-approve", "":
                rows = [self._find_submission(participant_id) for participant_id in body["participant_ids"]]
                self.pending_effects.append(
                    lambda: [row.update(status="APPROVED") for row in rows if row["status"] == "AWAITING REVIEW"]
                )
                return 200, "The request to bulk approve has been made successfully."
            case "POST", "submissions", "bonus-payments", "":
                return 201, self._set_up_bonuses(body)
            case "POST", "bulk-bonus-payments", batch_id, "pay", "":
                check_request(batch := self.bonus_batches.get(batch_id), "Not found", 404)
                check_request(self.balance >= (total := sum(cents for _, cents in batch)), "Insufficient funds")
                self.balance -= total
                for row, cents in batch:
                    self.pending_effects.append(lambda row=row, cents=cents: row["bonus_payments"].append(cents))
                return 202, "The request to pay bonuses has been made successfully."
        raise ApiError(404, "Not found")

    def _count_taken_places(self):
        return sum(row["status"] not in ("RETURNED", "TIMED-OUT") for row in self.submissions)

    def _find_submission(self, participant_id):
        rows = [row for row in self.submissions if row["participant_id"] == participant_id]
        check_request(rows, f"{participant_id} did not take part in this study")
        return rows[-1]

    def _create_study(self, body):
        codes = [entry["code"] for entry in body["completion_codes"]]
        check_request(codes and len(set(codes)) == len(codes), "Completion codes must be unique")
        check_request(isinstance(body["reward"], int) and body["filters"] is not None, "Invalid reward or filters")
        study = body | {"id": secrets.token_hex(12), "status": "UNPUBLISHED"}
        self.studies[study["id"]] = study
        return self._describe_study(study)

    def _describe_study(self, study):
        cost = study["reward"] * study["total_available_places"] * (1 + FEE_RATE)
        return study | {"total_cost": cost, "places_taken": self._count_taken_places()}

    def _handle_study(self, method, study, body):
        if method == "DELETE":
            check_request(study["status"] == "UNPUBLISHED", "Only a draft can be deleted")
            del self.studies[study["id"]]
        elif method == "PATCH":
            check_request(body["total_available_places"] >= study["total_available_places"], "Places can only go up")
            study.update(body)
            if study["status"] in ("AWAITING REVIEW", "COMPLETED"):
                study["status"] = "ACTIVE"
        elif method == "POST":
            check_request(status := TRANSITIONS.get((study["status"], body["action"])), "Invalid transition")
            if status == "PUBLISHING":
                check_request(
                    self.balance >= (cost := round(self._describe_study(study)["total_cost"])), "Insufficient funds"
                )
                self.balance -= cost
                self.pending_effects.append(lambda: study.update(status="ACTIVE"))
            study["status"] = status
        elif study["status"] == "AWAITING REVIEW" and not self.count_statuses().keys() & {"ACTIVE", "AWAITING REVIEW"}:
            study["status"] = "COMPLETED"
        return self._describe_study(study)

    def _list_submissions(self, query):
        size, offset = min(int(query.get("limit", 20)), MAX_PAGE_SIZE), int(query.get("offset", 0))
        rows = [row | {"bonus_payments": row["bonus_payments"] or None} for row in self.submissions[offset:][:size]]
        return {"results": rows, "meta": {"count": len(self.submissions)}}

    def _set_up_bonuses(self, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        batch = [(self._find_submission(key), int(self.amount_factor * Decimal(amount))) for key, amount in lines]
        self.bonus_batches[batch_id := secrets.token_hex(12)] = batch
        amount = float(sum(cents for _, cents in batch))
        return {
            "id": batch_id,
            "amount": amount,
            "fees": amount * FEE_RATE,
            "vat": 0,
            "total_amount": amount * (1 + FEE_RATE),
        }


class _Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        fake, url = self.server.fake, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        fault = fake.take_fault(f"{self.command} {url.path}")
        with fake.lock:
            try:
                check_request(self.headers.get("Authorization") == f"Token {TOKEN}", "Invalid token", 401)
                check_request(fault not in ("rate_limit", "bad_gateway", "drop_request"), "Too many requests", 429)
                status, reply = fake.dispatch_request(self.command, url.path, dict(parse_qsl(url.query)), body)
            except ApiError as error:
                status, reply = error.args[0], {"error": {"status": error.args[0], "detail": error.args[1]}}
            content = json.dumps(reply).encode()
        if fault in ("bad_gateway", "bad_gateway_after"):
            status, content = 502, b"<html><h1>502 Bad Gateway</h1></html>"
        if fault not in ("drop_request", "lose_reply"):
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = handle_request

    def log_message(self, *arguments):
        pass


@contextmanager
def start_fake_prolific(directory, poll_seconds=0.3):
    """Points this process, and the servers that it starts meanwhile, at the fake. Tokens go under `directory`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.fake, server.handle_error = FakeProlific(), lambda *_: None  # a killed client resets its connection
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        variables = {
            "PENNYLAB_PROLIFIC_URL": f"http://127.0.0.1:{server.server_port}",
            "PENNYLAB_PROLIFIC_POLL_SECONDS": str(poll_seconds),
            "PENNYLAB_PROLIFIC_TOKEN": "",
            "PENNYLAB_SECRETS_DIRECTORY": str(directory / "secrets"),
        }
        try:
            with patch.dict(os.environ, variables):
                yield server.fake
        finally:
            server.shutdown()
