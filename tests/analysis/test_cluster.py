"""A real Dask scheduler, and worker processes, on loopback."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client

from pennylab.analysis import fit
from pennylab.analysis.fitting import dask_executor
from pennylab.experiment import InputError, Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.networks import COLLIDER
from tests.support.servers import Process, find_free_port

pytestmark = pytest.mark.slow
DASK = [sys.executable, "-P", "-m", "dask"]  # -P: metadata in the working folder would hide that on PYTHONPATH
PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# A model of one's own, which ends the first worker that runs it.
FATAL = """
import os, pathlib
from pennylab.analysis import Model

class Fatal(Model):
    name = "fatal"

    def joint(self, world):
        if os.getpid() != {here}:
            try:
                pathlib.Path({mark!r}).touch(exist_ok=False)
                os._exit(9)
            except FileExistsError:
                pass
        return world.normative
"""


class Cluster:
    def __init__(self):
        self.scheduler, self.workers = Process([*DASK, "scheduler", "--port", 0, *PRIVATE]), []
        self.address = self.scheduler.wait_for(r"Scheduler at:\s+(\S+)\s")[1]

    def scale_workers(self, count, **environment):
        self.workers = [worker for worker in self.workers if worker.process.poll() is None]
        while len(self.workers) > count:
            self.workers.pop().stop(kill=True)
        command = [*DASK, "worker", self.address, "--nthreads", 1, "--no-nanny", *PRIVATE]
        self.workers += [Process(command, env=os.environ | environment) for _ in range(count - len(self.workers))]
        for worker in self.workers:
            worker.wait_for("Registered to")
        return self.address

    @property
    def living(self):
        with Client(self.address, set_as_default=False) as client:
            return len(client.nthreads())


@pytest.fixture(scope="module")
def dask():
    yield (started := Cluster())
    started.scale_workers(0)
    started.scheduler.stop(kill=True)


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setattr(dask_executor, "TIMEOUT_SECONDS", 1)


@pytest.fixture
def fatal(tmp_path):
    (file := tmp_path / "fatal.py").write_text(FATAL.format(here=os.getpid(), mark=str(tmp_path / "died")))
    return str(file)


def build_ratings(participant_count):
    queries = list(map(str, generate_standard_queries(Network.parse(COLLIDER))))
    answers = np.random.default_rng(7).integers(0, 101, (participant_count, len(queries)))
    return pd.DataFrame(answers, columns=queries).rename_axis("participant")


def test_fits_are_identical_also_when_a_worker_dies(dask, fatal, cli):
    build_ratings(510).to_csv("ratings.csv")
    command = ["fit", "ratings.csv", "--network", COLLIDER, "--models", fatal, "--no-report"]
    cli(*command, "--out", "here")
    cli(*command, "--out", "there", "--scheduler", dask.scale_workers(2))
    assert dask.living == 1
    assert Path("there/fits.csv").read_bytes() == Path("here/fits.csv").read_bytes()


def test_power_is_identical_also_when_a_worker_dies(dask, fatal, cli):
    cli("new", "study", "--template", "pennies")
    command = ["power", "study", "-n", 10, "--studies", 20, "--models", fatal, "--no-report"]
    cli(*command, "--out", "here")
    cli(*command, "--out", "there", "--scheduler", dask.scale_workers(2))
    assert dask.living == 1
    here, there = ({file.name: file.read_bytes() for file in Path(out).glob("*.csv")} for out in ("here", "there"))
    assert "power.csv" in here and there == here


def test_a_mistake_found_on_a_worker_reads_as_it_would_here(dask):
    wide = pd.DataFrame({"participant": ["a"], "query": ["A|G=1"], "rating": [50]})
    with pytest.raises(InputError, match=r"^bayesian-sampler handles at most 6 variables"):
        fit(wide, "A->B->C->D->E->F->G", models="bayesian-sampler", scheduler=dask.scale_workers(1))


def test_a_cluster_whose_last_worker_dies_or_that_has_none(dask, fatal, short_timeout):
    dask.scale_workers(1)
    for model in (fatal, "normative"):
        with pytest.raises(InputError, match="has no workers"):
            fit(build_ratings(1), COLLIDER, models=model, scheduler=dask.address)
        assert Path(fatal).with_name("died").exists()


def test_a_worker_with_another_version(dask, tmp_path):
    (tmp_path / "pennylab-0.0.1.dist-info").mkdir()
    (tmp_path / "pennylab-0.0.1.dist-info/METADATA").write_text("Name: pennylab\nVersion: 0.0.1\n")
    dask.scale_workers(0)
    with pytest.raises(InputError, match=r"The worker tcp://127.0.0.1:\d+ needs pennylab .*, but has 0\.0\.1"):
        fit(build_ratings(1), COLLIDER, scheduler=dask.scale_workers(1, PYTHONPATH=str(tmp_path)))
    dask.scale_workers(0)


@pytest.mark.parametrize("address", ["127.0.0.1:{closed}", "http://127.0.0.1:{closed}", "127.0.0.1:port"])
def test_a_scheduler_that_cannot_be_reached(short_timeout, address):
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler at"):
        fit(build_ratings(1), COLLIDER, scheduler=address.format(closed=find_free_port()))


def test_the_extra_is_named_if_dask_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install 'pennylab\[cluster\]'"):
        fit(build_ratings(1), COLLIDER, scheduler=f"127.0.0.1:{find_free_port()}")
