"""Real processes on loopback: pennylab's own commands, and a throwaway PostgreSQL."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

PENNYLAB = [sys.executable, "-m", "pennylab.cli"]


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.05)
    return found


def kill_processes(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def set_file_size_limit(processes, size):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            owner = {"user": process.uids().real, "group": process.gids().real}
            subprocess.run(["prlimit", f"--pid={process.pid}", f"--fsize={size}:"], capture_output=True, **owner)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Process:
    """A program in the background, and all that it and its children print."""

    def __init__(self, command, **options):
        self.output = ""
        self.process = psutil.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
        )
        self._reader = threading.Thread(target=self._read_output, daemon=True)
        self._reader.start()

    def _read_output(self):
        for line in self.process.stdout:
            self.output += line.decode()

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.output) or not self._reader.is_alive())
        found = re.search(pattern, self.output)
        assert found, self.output
        return found

    def get_process_tree(self):
        return [self.process, *self.process.children(recursive=True)]

    def kill_all(self):
        kill_processes(self.get_process_tree())
        self.stop()

    def stop(self, kill=False):
        """Returns all that it printed. The pipe closes only once its children are gone too."""
        with suppress(psutil.NoSuchProcess):
            self.process.kill() if kill else self.process.terminate()
        self.process.wait(30)
        self._reader.join(30)
        assert not self._reader.is_alive(), "A child outlived it"
        return self.output


class ServerProcess(Process):
    """A command of ours that serves, and prints its address."""

    def __init__(self, *arguments, port=0, **options):
        self.arguments, self.options, self.port = arguments, options, port
        self.start()

    def start(self):
        super().__init__([*PENNYLAB, *self.arguments, "--port", self.port], **self.options)
        found = self.wait_for(r"http://127.0.0.1:(\d+)/\S*")
        self.url, self.port = found[0], int(found[1])

    def find_fit_processes(self):
        found = []
        for process in self.get_process_tree():
            with suppress(psutil.Error):
                found += [process] * ("runner.main()" in " ".join(process.cmdline()))
        return found


class Postgres:
    def __init__(self, folder, waits):
        self.waits = waits
        found = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
        self.programs, self.folder, self.port = Path(found).parent, Path(folder), find_free_port()
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL will not run as root
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "--username=tester", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C")

    def run(self, program, *arguments):
        command = [self.programs / program, "-D", "db", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        # A host may switch waiting for the disk off. Answers must be durable all the same.
        settings = f"-p {self.port} -c listen_addresses=127.0.0.1 -k '' -c synchronous_commit={self.waits}"
        self.run("pg_ctl", "start", "--wait", "-l", "log", "-o", settings)

    def get_process_tree(self):
        """Empty if it is not running."""
        with suppress(OSError, psutil.Error):
            first = psutil.Process(int((self.folder / "db/postmaster.pid").read_text().split()[0]))
            return [first, *first.children()] if first.status() != psutil.STATUS_ZOMBIE else []
        return []

    def stop_abruptly(self):
        self.run("pg_ctl", "stop", "-m", "immediate")

    def create_database(self):
        url, name = f"postgresql://tester@127.0.0.1:{self.port}", f"test_{secrets.token_hex(6)}"
        with psycopg.connect(f"{url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{url}/{name}"


@contextmanager
def start_postgres(waits="off"):
    with tempfile.TemporaryDirectory() as folder:
        cluster = Postgres(folder, waits)
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop_abruptly()
