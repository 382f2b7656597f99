import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from ruamel.yaml import YAML

import pennylab

ROOT = Path(__file__).parents[1]


def test_the_package_offers_the_main_functions():
    assert pennylab.fit is pennylab.analysis.fit and pennylab.power is pennylab.workflows.power
    assert len([getattr(pennylab, name) for name in pennylab.__all__]) > 15


def test_importing_the_package_loads_no_sub_package():
    modules = subprocess.check_output([sys.executable, "-c", "import pennylab, sys; print(*sys.modules)"], text=True)
    assert [name for name in modules.split() if name.split(".")[0] in ("pennylab", "numpy")] == ["pennylab"]


def test_the_command_the_package_and_the_citation_state_one_version(cli):
    assert cli("--version").out == f"pennylab {pennylab.__version__}\n"
    assert version("pennylab") == YAML().load(ROOT / "CITATION.cff")["version"] == pennylab.__version__


@pytest.mark.parametrize(
    ("python_version", "sys_platform", "platform_machine", "expected"),
    [
        ("3.11", "linux", "x86_64", {"numpy": "==2.4.6", "numba": "==0.68.1"}),
        ("3.15", "darwin", "arm64", {"numpy": "==2.5.5", "scipy": "==1.18.1"}),
        ("3.13", "darwin", "x86_64", {"numpy": "==2.3.5", "numba": "==0.62.1"}),
    ],
)
def test_each_platform_has_one_pin_for_each_dependency(python_version, sys_platform, platform_machine, expected):
    environment = {"python_version": python_version, "sys_platform": sys_platform, "platform_machine": platform_machine}
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line and line[0] != "#"]
    pins = [pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate(environment)]
    specifiers = {pin.name.lower(): str(pin.specifier) for pin in pins}
    assert len(specifiers) == len(pins) and expected.items() <= specifiers.items()
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for dependency in map(Requirement, dependencies):
        assert specifiers[dependency.name.lower()].removeprefix("==") in dependency.specifier
