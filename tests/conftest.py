import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from pennylab.cli import main
from pennylab.server import create_app
from pennylab.workflows import load_tables
from tests.support.servers import ServerProcess, start_postgres
from tests.support.studies import make_study

settings.register_profile(
    "quick", max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ["PENNYLAB_JOB_NICENESS"] = "0"  # at the default of 19, parallel tests would starve automatic fitting


def pytest_collection_modifyitems(items):
    """Marks the tests that need a browser, a server process or PostgreSQL. Other slow tests carry the marker."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if item.path.parent.name == "browser":
            item.add_marker(pytest.mark.browser)
        if {"start_server", "cluster"} & set(item.fixturenames) or parameters.get("database") == "postgresql":
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch):
    """No test may see a developer's database or token, or reach the live Prolific service."""
    monkeypatch.delenv("PENNYLAB_DATABASE", raising=False)
    monkeypatch.delenv("PENNYLAB_PROLIFIC_TOKEN", raising=False)
    monkeypatch.setenv("PENNYLAB_PROLIFIC_URL", "http://unset.invalid")  # the client refuses it before any request


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir() and not os.environ.get("CI"):
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in tmp_path. It must succeed, unless `fails` names part of its message."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=None):
        monkeypatch.setattr(sys, "argv", ["pennylab", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        err += exit.value.code if isinstance(exit.value.code, str) else ""
        assert bool(exit.value.code) == (fails is not None), out + err
        assert (fails or "") in err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "study")


@pytest.fixture(scope="session")
def cluster():
    with start_postgres() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.sqlite"
    return request.getfixturevalue("cluster").create_database()


@pytest.fixture
def app(study, database):
    app = create_app(study, database)
    yield app
    app.extensions["database"].close()


@pytest.fixture
def tables(study, database):
    return lambda: load_tables(study, database=database)


@pytest.fixture
def start_server():
    started = []

    def start(*arguments):
        started.append(ServerProcess(*arguments))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def start_server_without_fitting(start_server):
    """For tests that read no report, and need not wait for the cores that one takes."""
    return lambda folder, *options: start_server("serve", folder, "--no-fitting", *options)
