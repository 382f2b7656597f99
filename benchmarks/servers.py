"""The servers that benchmarks/serving.py compares. Each is prepared in a directory, with a database of a given size."""

import os
import secrets
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import aiohttp
import httpx

from benchmarks.database_scaling import PENNYLAB, CopiedColumns, scale_database
from pennylab.experiment import new_study
from pennylab.workflows import simulate
from tests.support.load_generator import Participant
from tests.support.servers import PENNYLAB as COMMAND
from tests.support.servers import Process, find_free_port, wait_until

BENCHMARK_DIRECTORY = Path(__file__).parent
SEED_PARTICIPANT_COUNT = 500


class BenchmarkServer:
    name: str

    def __init__(self, directory: Path, database: str | None) -> None:
        self.directory, self.port, self.database = (
            directory,
            find_free_port(),
            database or f"sqlite:///{directory}/db.sqlite3",
        )
        self.url = f"http://127.0.0.1:{self.port}/"

    def fill_database(self, participant_count: int) -> None:
        raise NotImplementedError

    def start_server(self) -> Process:
        raise NotImplementedError

    def create_client(self, http: aiohttp.ClientSession, number: int) -> Any:
        return Participant(http, number)

    def _start_process(self, command: list[Any], **options: Any) -> Process:
        def is_listening() -> bool:
            with suppress(httpx.TransportError):
                return bool(httpx.get(self.url, timeout=60))
            return False

        process = Process(command, **options)
        wait_until(lambda: is_listening() or process.process.poll() is not None)
        assert process.process.poll() is None, process.output
        return process


class Pennylab(BenchmarkServer):
    """As `pennylab serve` runs by default, with automatic fitting."""

    name = "pennylab"

    def fill_database(self, participant_count: int) -> None:
        new_study(self.directory / "study")
        if participant_count:
            simulate(self.directory / "study", SEED_PARTICIPANT_COUNT, database=self.database)
            scale_database(self.database, PENNYLAB, participant_count // SEED_PARTICIPANT_COUNT)

    def start_server(self) -> Process:
        options = ["--simulated", "--database", self.database, "--port", self.port]
        return self._start_process([*COMMAND, "serve", self.directory / "study", *options])


class BareFlask(BenchmarkServer):
    name = "bare Flask"

    def fill_database(self, participant_count: int) -> None:
        assert not participant_count

    def start_server(self) -> Process:
        options = ["--interface", "wsgi", "--blocking-threads", 1, "--backpressure", 1000, "--port", self.port]
        command = [sys.executable, "-m", "granian", "--host", "127.0.0.1", *options, "benchmarks.flask_baseline:app"]
        return self._start_process(
            command, cwd=BENCHMARK_DIRECTORY.parent, env=os.environ | {"DATABASE_URL": self.database}
        )

    def create_client(self, http: aiohttp.ClientSession, number: int) -> Any:
        return _Inserter(http, number)


class _Inserter(Participant):
    address, html = "answer", 'name="rating"'

    async def start_session(self) -> None:
        pass


class OTree(BenchmarkServer):
    """Its participants are created before timing starts, each with their own URL, which is oTree's fastest entry."""

    name = "oTree"
    programs = BENCHMARK_DIRECTORY.parent / "build/otree/bin"
    SLOT_COUNT = 1500
    COPIED: CopiedColumns = {  # noqa: RUF012
        "otree_participant": {"id": "otree_participant", "code": None},
        "causes_player": {"id": "causes_player", "participant_id": "otree_participant"},
    }

    @classmethod
    def install_environment(cls) -> None:
        if not (cls.programs / "otree").exists():
            subprocess.run([sys.executable, "-m", "venv", cls.programs.parent], check=True)
            subprocess.run(
                [cls.programs / "pip", "install", "-qr", BENCHMARK_DIRECTORY / "otree_study/requirements.txt"],
                check=True,
            )

    def fill_database(self, participant_count: int) -> None:
        shutil.copytree(BENCHMARK_DIRECTORY / "otree_study", self.directory, dirs_exist_ok=True)
        (self.directory / "_static").mkdir()
        self.environment = {"PATH": f"{self.programs}:{os.environ['PATH']}", "OTREE_PRODUCTION": "1"}
        self.environment |= {"OTREE_SECRET_KEY": secrets.token_hex(), "DATABASE_URL": self.database}
        if participant_count:
            self.start_server(SEED_PARTICIPANT_COUNT).kill_all()
            scale_database(self.database, self.COPIED, participant_count // SEED_PARTICIPANT_COUNT)

    def start_server(self, slot_count: int = SLOT_COUNT) -> Process:
        command = [self.programs / "otree", "prodserver", f"127.0.0.1:{self.port}"]
        process = self._start_process(command, cwd=self.directory, env=self.environment)
        with httpx.Client(base_url=self.url, timeout=600) as api:
            session = api.post(
                "api/sessions", json={"session_config_name": "causes", "num_participants": slot_count}
            ).json()
            participants = api.post(f"api/get_session/{session['code']}", json={}).json()["participants"]
        self.codes = [participant["code"] for participant in participants]
        return process

    def create_client(self, http: aiohttp.ClientSession, number: int) -> Any:
        return _Player(http, self.codes.pop())


class _Player:
    def __init__(self, http: aiohttp.ClientSession, code: str) -> None:
        self.http, self.address, self.page = http, f"InitializeParticipant/{code}", ""

    @property
    def ended(self) -> bool:
        return self.page == "Debrief"

    async def start_session(self) -> None:
        await self._read_page(await self.http.get(self.address))

    async def submit_answer(self) -> None:
        """A form, and the redirect to the next page."""
        forms = {"Consent": {"consent": "True"}, "Quiz": {f"q{n}": 1 for n in range(7)}}
        forms["Pennies"] = {f"box{n}": 15 if n == 0 else 5 for n in range(8)}
        await self._read_page(await self.http.post(self.address, data=forms.get(self.page, {self.page.lower(): 40})))

    async def _read_page(self, response: aiohttp.ClientResponse) -> None:
        text = await response.text()
        assert response.status == 200 and response.url.parts[-2] != self.page, text
        self.address, self.page = response.url.path[1:], response.url.parts[-2]
