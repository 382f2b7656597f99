"""docker-compose.yml's own commands and settings, and the Caddyfile, run without containers."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psycopg
import pytest
from ruamel.yaml import YAML

from pennylab.server import export, password
from tests.support.answer_ledger import Ledger
from tests.support.load_generator import generate_load
from tests.support.servers import PENNYLAB, Process, ServerProcess, find_free_port, wait_until

ROOT = Path(__file__).parents[1]
SETTINGS = {"DOMAIN": "127.0.0.1", "POSTGRES_PASSWORD": "a/b@c", "PREFIX": "/lab/a"}


def run_compose_config(directory, settings):
    """Reading the file needs no Docker engine."""
    shutil.copy(ROOT / "docker-compose.yml", directory)
    (directory / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    environment = {"PATH": os.environ["PATH"], "DOCKER_HOST": f"unix://{directory}/none"}
    return subprocess.run(["docker-compose", "config"], cwd=directory, env=environment, capture_output=True, text=True)


def adapt_caddyfile(environment):
    command = ["caddy", "adapt", "--config", ROOT / "Caddyfile"]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


@pytest.fixture
def services(tmp_path):
    read = run_compose_config(tmp_path, SETTINGS)
    assert read.returncode == 0, read.stderr
    return YAML(typ="safe").load(read.stdout)["services"]


@pytest.mark.slow
def test_no_default_secret_no_root_and_only_the_proxy_is_reachable(services, tmp_path):
    for variable in ("DOMAIN", "POSTGRES_PASSWORD"):
        refused = run_compose_config(tmp_path, SETTINGS | {variable: ""})
        assert refused.returncode and variable in refused.stderr
    users = dict(re.findall(r"(?ms)^FROM \S+ AS (\w+).*?^USER (\w+)", (ROOT / "Dockerfile").read_text()))
    for name, service in services.items():
        assert (service.get("user") or users[service["build"]["target"]]) != "root"
        assert service["healthcheck"]["test"] and service["volumes"] and ("ports" in service) == (name == "proxy")
    assert "443:443/udp" in str(services["proxy"]["ports"]) or "'udp'" in str(services["proxy"]["ports"])
    routed = json.dumps(adapt_caddyfile(services["proxy"]["environment"] | {"PREFIX": ""}))
    assert re.findall(r'"dial": "(\w+):8000"', routed) == [name for name in services if name.startswith("web")]


@pytest.fixture
def started_processes():
    processes = []
    yield processes
    for process in processes:
        process.stop(kill=True)


def test_two_replicas_behind_the_proxy_under_a_prefix_with_one_killed(
    services, study, cluster, tmp_path, started_processes
):
    database, port = cluster.create_database(), find_free_port()
    substitutions = {"/study": study, "0.0.0.0": "127.0.0.1"}
    commands = {
        name: [substitutions.get(argument, argument) for argument in service.get("command") or []]
        for name, service in services.items()
    }
    environment = os.environ | services["web1"]["environment"] | {"PENNYLAB_DATABASE": database}

    started_processes.append(Process([*PENNYLAB, *commands["worker"]], env=environment))
    with ThreadPoolExecutor() as executor:
        replicas = list(executor.map(lambda name: ServerProcess(*commands[name], env=environment), ["web1", "web2"]))
    started_processes += replicas
    with psycopg.connect(database) as connection:
        counts = [connection.execute(f"SELECT count(*) FROM {table}").fetchone() for table in ("state", "events")]
    assert counts == [(1,), (1,)] and not list(study.glob("data/backup-*"))

    # For a loopback address Caddy makes a certificate itself. It must not add its authority to this machine's.
    addresses = " ".join(f"127.0.0.1:{replica.port}" for replica in replicas)
    settings = adapt_caddyfile(services["proxy"]["environment"] | {"REPLICAS": addresses})
    settings["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
    settings["apps"]["http"] |= {"https_port": port, "http_port": find_free_port()}
    settings["apps"]["http"]["servers"]["srv0"]["listen"] = [f"127.0.0.1:{port}"]
    (tmp_path / "caddy.json").write_text(json.dumps(settings))
    caddy_environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    started_processes.append(
        proxy := Process(["caddy", "run", "--config", tmp_path / "caddy.json"], env=caddy_environment)
    )
    url, browser = f"https://127.0.0.1:{port}/lab/a/", httpx.Client(verify=False, follow_redirects=True, timeout=60)

    def is_up():
        with suppress(httpx.TransportError):
            return browser.get(url).is_success

    wait_until(is_up, 30)
    assert browser.get(f"{url[:-1]}?id=7").url == f"{url}?id=7" and "data-token" not in browser.get(url[:-3]).text

    ledger = Ledger(3)

    def kill_replica():
        wait_until(lambda: len(ledger.acknowledged) > 150)
        replicas[0].kill_all()

    generate_load(
        url, ledger.create_client, 12, lambda: len(ledger.acknowledged) > 600, lambda: asyncio.to_thread(kill_replica)
    )

    def is_failover_complete():
        """pennylab refuses an empty request with 400. The proxy's own failures are 502 and 503."""
        end, status = time.monotonic() + 5, 400
        while status == 400 and time.monotonic() < end:
            status = browser.post(f"{url}start", json={}).status_code
        return status == 400

    wait_until(is_failover_complete, 30)
    export(study, tmp_path / "out", database=database, workbook=False)
    assert set(ledger.find_discrepancies(tmp_path / "out").values()) == {0}

    replicas[0].start()
    login = browser.post(f"{url}dashboard/login", data={"password": password(study, database=database)})
    [cookie] = browser.cookies.jar
    assert (login.url, cookie.path, cookie.secure) == (f"{url}dashboard/", "/lab/a/dashboard", True)
    wait_until(lambda: "Up to date" in browser.get(f"{url}dashboard/").text)
    assert all("Markov" in browser.get(f"{url}dashboard/report").text for _ in replicas)
    check = [
        argument.replace("8000", str(replicas[0].port)) for argument in services["web1"]["healthcheck"]["test"][2:]
    ]
    assert subprocess.run([PENNYLAB[0], *check]).returncode == 0

    # With no replica left, the proxy has errors to log.
    output = "".join(replica.stop(kill=True) for replica in replicas)
    assert browser.get(f"{url}p/{'t' * 32}").status_code >= 500
    assert not re.search(r"/p/|remote_(ip|addr)|t{32}", output + proxy.stop())
