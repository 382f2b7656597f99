"""Runs a study, its preview or its editor on Granian."""

import gc
import multiprocessing
import multiprocessing.process
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from a2wsgi import WSGIMiddleware
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from ..experiment import InputError
from .app import build_flask_app, initialize_database, read_identity
from .asgi_gateway import Gateway, Message, Receive, Send
from .jobs.background_worker import run_background_jobs
from .jobs.monitor import Monitor, clean_up_after_stop
from .participant_service import ParticipantService, generate_token
from .preview_app import create_preview_app
from .storage.database import Database
from .storage.locks import lock_study_directory

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8000
MAX_CONCURRENT_REQUESTS = 16_000
Announce = Callable[[str], object]


def serve(
    folder: str | os.PathLike[str],
    *,
    host: str = LOOPBACK,
    port: int | None = DEFAULT_PORT,
    database: str | None = None,
    simulated: bool = False,
    fitting: bool = True,
    same_study: bool = False,
    announce: Announce = print,
) -> None:
    """Serve a study and its dashboard until the process is interrupted.

    Parameters
    ----------
    folder : path-like
        The study directory.
    host : str
        The address to listen on.
    port : int or None
        The port to listen on. None means 8000 if that is free, and otherwise any free port.
    database : str, optional
        A SQLite or PostgreSQL URL. By default, the SQLite file in the study's data directory.
    simulated : bool
        Use the simulated data instead of the real data.
    fitting : bool
        Fit participants as they complete the study.
    same_study : bool
        Declare that `folder` is an edit of the study that the database holds.
    announce : callable
        Called with the URL once the server is listening.

    Raises
    ------
    InputError
        If the port is in use, the study is invalid, or the database cannot be opened or belongs to another study.
    """
    try:
        address = _find_free_address(host, DEFAULT_PORT if port is None else port)
    except InputError:
        if port is not None:
            raise
        address = _find_free_address(host, 0)
    study_database = initialize_database(folder, database, simulated, same_study=same_study)
    create_gateway = partial(
        _create_study_gateway, Path(folder), study_database.url, read_identity(study_database), simulated, fitting
    )
    try:
        with lock_study_directory(Path(folder)):
            _run_granian(create_gateway, address, "", announce)
    finally:
        clean_up_after_stop(Path(folder), study_database)


def preview(folder: str | os.PathLike[str], *, port: int = 8001, announce: Announce = print) -> None:
    """Serve the preview on the loopback interface until the process is interrupted.

    Parameters
    ----------
    folder : path-like
        The study directory.
    port : int
        The port to listen on.
    announce : callable
        Called with the URL once the server is listening.

    Raises
    ------
    InputError
        If the port is in use.
    """
    secret = generate_token()
    _run_granian(
        partial(_create_preview_gateway, Path(folder), secret),
        _find_free_address(LOOPBACK, port),
        f"{secret}/",
        announce,
    )


def edit(folder: str | os.PathLike[str], *, port: int = 0, announce: Announce = print) -> None:
    """Serve the study editor on the loopback interface until the process is interrupted.

    Parameters
    ----------
    folder : path-like
        The study directory. If it has no study.yaml, or does not exist, the editor offers the templates.
    port : int
        The port to listen on. 0 means any free port.
    announce : callable
        Called with the URL, which contains a secret, once the server is listening.

    Raises
    ------
    InputError
        If `folder` is a file, or the port is in use.
    """
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file. Give the study's directory, or the name of a new one.")
    secret = generate_token()
    address = _find_free_address(LOOPBACK, port)
    _run_granian(partial(_create_editor_application, Path(folder), secret), address, f"{secret}/", announce)


def _create_editor_application(study_directory: Path, secret: str) -> Any:
    """Not behind the Gateway, whose limit on a request's size is below that of an image."""
    from .editor.app import create_editor_app

    middleware: Any = WSGIMiddleware(create_editor_app(study_directory, secret))  # pyright: ignore[reportArgumentType]

    async def handle_request(scope: Message, receive: Receive, send: Send) -> None:
        # a2wsgi needs coroutines, and Granian's callables return other awaitables.
        async def receive_message() -> Message:
            return await receive()

        await middleware(scope, receive_message, send)

    return handle_request


def _create_study_gateway(study_directory: Path, url: str, identity: str, simulated: bool, fitting: bool) -> Gateway:
    monitor = Monitor(study_directory, database := Database(url), identity, simulated)
    service = ParticipantService(database, simulated)
    threading.Thread(
        target=partial(run_background_jobs, study_directory, service.database, simulated, fitting=fitting), daemon=True
    ).start()
    return Gateway(build_flask_app(study_directory, service), service, monitor.stop_monitoring)


def _create_preview_gateway(study_directory: Path, secret: str) -> Gateway:
    return Gateway(create_preview_app(study_directory, secret))


def _find_free_address(host: str, port: int) -> tuple[str, int]:
    """Binds the port to test it. Granian would share a port in use, which splits requests between two studies."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return probe.getsockname()[:2]
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port or --host."
        ) from None


def _run_granian(
    create_gateway: Callable[[], Gateway], address: tuple[str, int], path: str, announce: Announce
) -> None:
    host, port = address
    _raise_descriptor_limit()
    server = Granian(
        "pennylab",
        host,
        port,
        interface=Interfaces.ASGI,
        http=HTTPModes.http1,
        websockets=False,
        backlog=4096,
        backpressure=MAX_CONCURRENT_REQUESTS,  # further requests wait up to 1 s, then get 503
        log_level=LogLevels.error,
        workers_kill_timeout=5,
        respawn_failed_workers=True,
    )
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}/{path}"
    threading.Thread(target=_announce_url, args=(address, url, announce), daemon=True).start()
    server.serve(target_loader=partial(_initialize_worker, create_gateway), wrap_loader=False)


def _raise_descriptor_limit() -> None:
    """Each connection needs a file descriptor, and the default soft limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE,
                (max(soft_limit, min(2 * MAX_CONCURRENT_REQUESTS, hard_limit % 2**63)), hard_limit),
            )


def _announce_url(address: tuple[str, int], url: str, announce: Announce) -> None:
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(address[0], address[0])
    while True:
        try:
            socket.create_connection((host, address[1])).close()
        except OSError:
            time.sleep(0.05)
        else:
            announce(url)
            return


def _initialize_worker(create_gateway: Callable[[], Gateway]) -> Gateway:
    # A worker that outlived a killed parent would keep the port bound, and prevent a restart.
    def watch_parent(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch_parent, args=(parent,), daemon=True).start()
    app = create_gateway()
    gc.freeze()  # excludes imported objects from full collections, which block requests
    return app
