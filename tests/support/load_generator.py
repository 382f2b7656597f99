"""The load generator: clients that take a study over loopback, without think time."""

import asyncio
import itertools
import json
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp
import uvloop

from tests.support.http_client import PageParser

TIMEOUT_SECONDS = 300


class Participant(PageParser):
    """Sends what pennylab's pages send."""

    def __init__(self, http: aiohttp.ClientSession, number: int) -> None:
        # Each comes from an address of their own, as a proxy would report it.
        self.http, self.origin = http, {"X-Forwarded-For": f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}"}

    async def send_request(self, address: str, body: dict[str, Any] | None = None) -> tuple[int, str]:
        async with self.http.request("POST" if body else "GET", address, json=body, headers=self.origin) as response:
            return response.status, await response.text()

    async def fetch_text(self, address: str, body: dict[str, Any] | None = None) -> str:
        status, text = await self.send_request(address, body)
        assert status == 200, (status, text)
        return text

    async def start_session(self) -> None:
        [token] = re.findall(r'data-token="(.+?)"', await self.fetch_text(""))
        self.address = json.loads(await self.fetch_text("start", {"token": token}))["address"]
        self.parse_page(await self.fetch_text(self.address))

    async def submit_answer(self) -> None:
        """The save and the next screen."""
        body = {"position": self.position, "form": self.build_default_form(), "rt_ms": 2400, "signs": []}
        self.parse_reply(json.loads(await self.fetch_text(self.address, body)))


def generate_load(
    url: str,
    create_client: Callable[[aiohttp.ClientSession, int], Any],
    concurrency: int,
    should_stop: Callable[[], bool],
    background_task: Callable[[], Awaitable[None]] | None = None,
) -> list[tuple[float, float]]:
    """Replaces each finished participant until `should_stop`. Returns each answer's send time and latency."""
    assert re.match(r"https?://127\.0\.0\.1:", url)
    numbers, answers = itertools.count(), []

    async def run_client() -> None:
        timeout, no_cookies = aiohttp.ClientTimeout(total=TIMEOUT_SECONDS), aiohttp.DummyCookieJar()
        # The deployment test's certificate is the proxy's own.
        connector = aiohttp.TCPConnector(ssl=False, keepalive_timeout=4)
        async with aiohttp.ClientSession(url, connector=connector, timeout=timeout, cookie_jar=no_cookies) as http:
            while not should_stop():
                participant = create_client(http, next(numbers))
                await participant.start_session()
                while not (participant.ended or should_stop()):
                    send_time = time.perf_counter()
                    await participant.submit_answer()
                    answers.append((send_time, time.perf_counter() - send_time))

    async def run_clients() -> None:
        await asyncio.gather(
            *(run_client() for _ in range(concurrency)), *([background_task()] if background_task else [])
        )

    uvloop.run(run_clients())
    return answers
