"""Records the answers that the server acknowledged, and compares them with an export."""

import asyncio
import csv
import itertools
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import aiohttp
import pandas as pd

from pennylab.experiment.table_schema import get_export_path
from tests.support.load_generator import TIMEOUT_SECONDS, Participant

NETWORK_FAULTS = {"dropped replies": 0.04, "duplicates": 0.04, "races": 0.04, None: 0.88}
Form = dict[str, str]
ROLES = ("A", "B", "E")  # of every-feature.yaml, in the order of the screen
STOP_FORM = {"intervention": str(len(ROLES))}  # ends a problem's tests, and has no row


def _decode_rating(row: dict[str, str]) -> Form:
    if row.get("missed") == "TRUE":
        return {"missed": "1"}
    return {"rating": row["rating"]} | (
        {"confidence": str(int(row["confidence"]) - 1)} if row.get("confidence") else {}
    )


def _decode_comparison(row: dict[str, str]) -> Form:
    options = ["first", "equal", "second"] if row["first_position"] == "1" else ["second", "equal", "first"]
    return {"comparison": str(options.index(row["choice"]))}


def _decode_intervention(row: dict[str, str]) -> Form:
    if row["test"]:
        return {"intervention": str([f"do({role}=1)" for role in ROLES].index(row["intervention"]))}
    return {"choice": str(row["candidates"].split(" vs ").index(row["chosen_network"]))}


# By table: the form fields that a row stands for. They are written without the steps' own code.
DECODERS: dict[str, Callable[[dict[str, str]], Form]] = {
    "ratings": _decode_rating,
    "contingency": _decode_rating,
    "pennies": lambda row: {f"box{int(row['cell_position']) - 1}": row["pennies"]},
    "comparisons": _decode_comparison,
    "experience": lambda row: {"prediction": str(1 - int(row["prediction"]))},
    "interventions": _decode_intervention,
}


def read_exported_forms(export: Path) -> dict[int, Form]:
    """Reconstructs the form of each answer to a task, by serial."""
    forms = defaultdict[int, Form](dict)
    for table, decode_row in DECODERS.items():
        if not (path := export / get_export_path(table)).exists():
            continue  # the study lacks this task; otherwise its answers count as altered
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                forms[int(row["reloads"])] |= decode_row(row)
    return forms


class Ledger:
    """Each answer sends a unique serial number as its count of `reloads`, which identifies it in the export."""

    def __init__(self, seed: int) -> None:
        self.seed, self.serials, self.participant_count = seed, itertools.count(), 0
        self.acknowledged: dict[int, tuple[int, Form]] = {}  # by serial: the participant's number and the form
        self.event_counts = Counter[str]()

    def create_client(self, http: aiohttp.ClientSession, number: int) -> Participant:
        self.participant_count += 1
        return UnreliableParticipant(http, number, self)

    def find_discrepancies(self, export: Path) -> dict[str, int]:
        participants, trials = (pd.read_csv(export / get_export_path(name)) for name in ("participants", "trials"))
        stored, serials_by_participant = Counter(trials["reloads"]), dict[int, list[int]]()
        exported_forms, altered = read_exported_forms(export), 0
        for serial, (participant_id, form) in self.acknowledged.items():
            serials_by_participant.setdefault(participant_id, []).append(serial)
            sent = {field: value for field, value in form.items() if not re.fullmatch(r"consent|q\d+", field)}
            if sent == STOP_FORM:
                sent = {}
            altered += serial in stored and exported_forms.get(serial, {}) != sent
        in_order = {
            tuple(serials) for serials in trials.sort_values("trial").groupby("participant")["reloads"].agg(list)
        }
        return {
            "lost": len(self.acknowledged.keys() - stored.keys()),
            "doubled": stored.total() - len(stored),
            "altered": altered,
            "stored though refused": len(stored.keys() - self.acknowledged.keys()),
            "people with the wrong answers": sum(
                tuple(serials) not in in_order for serials in serials_by_participant.values()
            ),
            "people too many or few": abs(len(participants) - self.participant_count),
        }


class UnreliableParticipant(Participant):
    """Retries until the server replies, as the page does, over a connection that drops and repeats requests."""

    def __init__(self, http: aiohttp.ClientSession, number: int, ledger: Ledger) -> None:
        super().__init__(http, number)
        self.number, self.ledger, self.rng = number, ledger, Random(f"{ledger.seed} {number}")

    async def send_request(self, address: str, body: dict[str, Any] | None = None) -> tuple[int, str]:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while True:
                with suppress(aiohttp.ClientError):
                    status, text = await super().send_request(address, body)
                    if status < 500:
                        return status, text
                    self.ledger.event_counts["503 replies"] += 1
                await asyncio.sleep(0.2)

    async def submit_answer(self) -> None:
        if self.is_timer_due:
            timer_request = {"position": self.position, "keys": [f"key{self.position}"]}
            self.html = json.loads(await self.fetch_text(f"{self.address}/timer", timer_request))["question"]
            self.ledger.event_counts["timers"] += 1
        [fault], sent = (
            self.rng.choices(list(NETWORK_FAULTS), list(NETWORK_FAULTS.values())),
            [self._create_answer()],
        )
        if fault == "dropped replies":
            with suppress(TimeoutError):
                await asyncio.wait_for(self.send_request(self.address, sent[0]), self.rng.expovariate(200))
                fault = None
        elif fault == "duplicates":
            sent *= 2
        elif fault == "races" and (competing_answer := self._create_answer())["form"] != sent[0]["form"]:
            sent.append(competing_answer)
        else:
            fault = None
        self.ledger.event_counts.update([fault] if fault else [])
        replies = await asyncio.gather(*(self.send_request(self.address, body) for body in sent))
        expected = [200, 409] if fault == "races" else [200] * len(sent)
        assert sorted(status for status, _ in replies) == expected, replies
        for body, (status, text) in zip(sent, replies, strict=True):
            if status == 200:
                self.ledger.acknowledged[body["reloads"]] = self.number, body["form"]
                self.parse_reply(json.loads(text))

    def _create_answer(self) -> dict[str, Any]:
        form = self.build_random_form(self.rng)
        return {
            "position": self.position,
            "form": form,
            "rt_ms": 2400,
            "reloads": next(self.ledger.serials),
            "signs": [],
        }
