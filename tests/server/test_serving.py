"""The real server, over sockets."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from flask import Flask, Response

from pennylab.server import create_app, password
from pennylab.server.asgi_gateway import Gateway
from pennylab.workflows import load_tables

PARTIAL_REQUEST = b"POST /start HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{"


def test_serve_listens_on_loopback_alone_and_never_shares_a_port(cli, study, start_server):
    server = start_server("serve", study)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", server.port))
    cli("serve", study, "--port", server.port, fails="Cannot listen")
    output = server.stop()
    assert "pennylab password" in output and password(study) not in output


def test_large_and_stalled_requests_hold_nobody_up(study, start_server):
    server = start_server("serve", study)
    stalled = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(600)]
    for number, connection in enumerate(stalled):
        connection.sendall(PARTIAL_REQUEST[: 20 if number % 2 else None])
    with httpx.Client(base_url=server.url, headers={"Content-Type": "application/json"}, timeout=20) as client:
        assert client.post("start", content=iter([b" " * 600_000])).status_code == 413
        assert client.post("start", content=iter([b'{"token": ', b'"%s"}' % (b"t" * 32)])).status_code == 200
        assert client.post(f"p/{'t' * 32}", json={"position": 0, "form": {"consent": "1"}, "rt_ms": 1}).is_success
    for connection in stalled:
        connection.close()
    assert "t" * 32 not in server.stop()


def test_answers_that_share_a_commit_each_get_their_own_reply(study, database, start_server):
    url = start_server("serve", study, "--database", database).url
    forms = [{"consent": "1"}, {"consent": "1"}, {"consent": "0"}, {"consent": "maybe"}, {"consent": 1}]
    with httpx.Client(base_url=url, timeout=60) as client, ThreadPoolExecutor(30) as pool:
        for number in range(10):
            client.post("start", json={"token": f"{number:032}"})
        requests = [
            (f"p/{number:032}", {"position": 0, "form": form, "rt_ms": 1}) for number in range(11) for form in forms
        ]
        replies = list(pool.map(lambda request: client.post(request[0], json=request[1]), requests))
    stored = load_tables(study, database=database)
    assert len(stored["trials"]) == 10 and all(reply.headers["Cache-Control"] == "no-store" for reply in replies)
    for number, status in enumerate(stored["participants"]["status"]):
        statuses = [reply.status_code for reply in replies[5 * number : 5 * number + 5]]
        assert statuses[:3] == ([409, 409, 200] if status == "declined" else [200, 200, 409])
        assert statuses[3] in (409, 422) and statuses[4] == 400
    assert [reply.status_code for reply in replies[50:]] == [404] * 4 + [400]


def test_an_oversized_query_string_is_refused(study):
    client = create_app(study).test_client()
    assert client.get(f"/?id={'1' * 8000}").status_code == 200
    assert client.get(f"/?id={'1' * 9000}").status_code == 414


def test_a_cancelled_download_frees_its_thread_and_its_file():
    app, closed, download = Flask("downloads"), [], Response(iter([b"part"] * 100))
    download.call_on_close(lambda: closed.append(True))
    app.get("/")(lambda: download)

    async def receive_request():
        return {"type": "http.request"}

    async def send_to_closed_connection(message):
        raise OSError

    request = {"type": "http", "method": "GET", "path": "/", "query_string": b"", "http_version": "1.1", "headers": []}
    asyncio.run(asyncio.wait_for(Gateway(app)(request, receive_request, send_to_closed_connection), 30))
    assert closed
