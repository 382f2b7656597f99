"""The ASGI layer between Granian and Flask. It buffers each request body without occupying a thread.

Answers bypass Flask. Those that arrive during one commit are batched into the next.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from a2wsgi import WSGIMiddleware
from flask import Flask
from pydantic import ValidationError
from pydantic_core import to_json

from .flask_base import HEADERS, MAX_REQUEST_BYTES, TOO_LARGE
from .participant_service import ParticipantService, Reply
from .storage.responses import Submission

BODY_SECONDS = 30
MAX_BATCH_SIZE = 64
Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
_ANSWER_PATH = re.compile(r"/p/([\w-]+)")
_JSON = (b"content-type", b"application/json")
_HEADERS = [_JSON, *((name.lower().encode(), value.encode()) for name, value in HEADERS.items())]


class Gateway:
    def __init__(
        self, app: Flask, service: ParticipantService | None = None, on_shutdown: Callable[[], None] = lambda: None
    ) -> None:
        self._on_shutdown = on_shutdown
        self._answers = service and _AnswerQueue(service)
        # Separate thread pools, so that dashboard requests and participant requests cannot block each other.
        self._pages: Any = WSGIMiddleware(app, workers=4)  # pyright: ignore[reportArgumentType]
        self._dashboard: Any = WSGIMiddleware(app, workers=8)  # pyright: ignore[reportArgumentType]

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._handle_lifespan(receive, send)
        body = await _read_body(receive)
        if not isinstance(body, bytes):
            return await _send_json(send, body)
        if self._answers and (answer := _parse_answer(scope, body)):
            return await _send_json(send, await self._answers.submit_response(*answer))
        headers = [header for header in scope["headers"] if header[0] not in (b"content-length", b"transfer-encoding")]
        scope = {**scope, "headers": [*headers, (b"content-length", b"%d" % len(body))]}

        async def replay_body() -> Message:
            return {"type": "http.request", "body": body}

        async def send_message(message: Message) -> None:
            # If this raised, a2wsgi's thread would block forever on the rest of a cancelled download.
            with suppress(RuntimeError, OSError):
                await send(message)

        flask = self._dashboard if scope["path"].startswith("/dashboard") else self._pages
        await flask(scope, replay_body, send_message)

    async def _handle_lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        self._on_shutdown()
        await send({"type": "lifespan.shutdown.complete"})


class _AnswerQueue:
    def __init__(self, service: ParticipantService) -> None:
        self._service, self._executor = service, ThreadPoolExecutor(1)
        self._pending: list[tuple[tuple[str, Submission], asyncio.Future[Reply]]] = []
        self._store_task: asyncio.Task[None] | None = None

    def submit_response(self, token: str, submission: Submission) -> asyncio.Future[Reply]:
        reply = asyncio.get_running_loop().create_future()
        self._pending.append(((token, submission), reply))
        if not self._store_task or self._store_task.done():
            self._store_task = asyncio.create_task(self._store_batches())
        return reply

    async def _store_batches(self) -> None:
        while batch := self._pending[:MAX_BATCH_SIZE]:
            del self._pending[:MAX_BATCH_SIZE]
            commit_future = self._executor.submit(
                self._service.submit_responses, [submission for submission, _ in batch]
            )
            for (_, future), reply in zip(batch, await asyncio.wrap_future(commit_future), strict=True):
                if not future.done():
                    future.set_result(reply)


async def _read_body(receive: Receive) -> bytes | Reply:
    body, has_more_body = bytearray(), True
    with suppress(TimeoutError):
        async with asyncio.timeout(BODY_SECONDS):
            while has_more_body and (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                has_more_body = message.get("more_body", False)
                if len(body) > MAX_REQUEST_BYTES:
                    return 413, {"error": TOO_LARGE}
    return (408, {"error": f"A request must arrive whole within {BODY_SECONDS} s."}) if has_more_body else bytes(body)


def _parse_answer(scope: Message, body: bytes) -> tuple[str, Submission] | None:
    """Returns the token and submission of a valid answer request. Flask handles all others, and reports errors."""
    if scope["method"] == "POST" and _JSON in scope["headers"] and (path := _ANSWER_PATH.fullmatch(scope["path"])):
        with suppress(ValidationError):
            return path[1], Submission.model_validate_json(body)
    return None


async def _send_json(send: Send, reply: Reply) -> None:
    await send({"type": "http.response.start", "status": reply[0], "headers": _HEADERS})
    await send({"type": "http.response.body", "body": to_json(reply[1])})
