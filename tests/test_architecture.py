import subprocess
import sys

import pytest

WEB = ["flask", "sqlalchemy"]
FORBIDDEN_IMPORTS = {
    "experiment": [
        *WEB,
        "numpy",
        *(f"pennylab.{name}" for name in ("analysis", "server", "migrations", "workflows", "cli")),
    ],
    "analysis": [*WEB, "pennylab.server", "pennylab.workflows", "pennylab.cli"],
    "server": ["pennylab.analysis", "pennylab.workflows", "pennylab.cli", "scipy", "numba", "matplotlib"],
    "workflows": ["pennylab.cli"],
    "cli": [*WEB, "numpy", "pydantic"],
}


@pytest.mark.slow
@pytest.mark.parametrize("package", FORBIDDEN_IMPORTS)
def test_a_package_loads_no_forbidden_module(package):
    script = (
        f"import importlib, pkgutil, sys, pennylab.{package} as package\n"
        "for module in pkgutil.walk_packages(package.__path__, package.__name__ + '.'):\n"
        "    importlib.import_module(module.name)\n"
        "print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert f"pennylab.{package}" in imported and set(imported) & set(FORBIDDEN_IMPORTS[package]) == set()
