"""An editable install hides what a wheel lacks, so these are real installs."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import httpx
import pandas as pd
import pytest

from tests.support.servers import Process

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow
PIP = [sys.executable, "-m", "pip"]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install_package(tmp_path, source):
    """Returns the command, once it has found every file of the package in place."""
    copy, environment = tmp_path / "copy", tmp_path / "environment"
    names = [
        name
        for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines()
        if (ROOT / name).exists()
    ]
    for name in names:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    if source == "wheel":
        run(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, copy)
        [target] = tmp_path.glob("*.whl")
    else:
        for arguments in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
            run("git", *arguments.split(), cwd=copy)
        target = f"git+{copy.as_uri()}"
    venv.create(environment)
    run(*PIP, "--python", environment / "bin/python", "install", "--no-deps", target)
    shutil.rmtree(copy)
    # The libraries are borrowed. The editable install is not, since its own .pth file is not read.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(str(Path(pd.__file__).parents[1]))

    shipped = [name for name in names if (packages / "pennylab" / name.split("/")[0]).is_dir()]
    assert len(shipped) > 100 and [name for name in shipped if not (packages / "pennylab" / name).exists()] == []
    run(environment / "bin/python", "-c", "from pennylab import new_study", cwd=tmp_path)
    return environment / "bin/pennylab"


def test_the_demo_runs_from_a_wheel_and_links_to_its_report_and_to_a_live_study_for_people(tmp_path):
    demo = Process([install_package(tmp_path, "wheel"), "demo", "--port", 0], cwd=tmp_path)
    try:
        landing = httpx.get(demo.wait_for(r"http://127.0.0.1:\d+/")[0]).text
    finally:
        demo.stop()
    assert "Reasoning about causes" in landing and "simulated" not in landing
    assert (tmp_path / "pennylab-demo/results/report.html").as_uri() in demo.output
    assert pd.read_csv(tmp_path / "pennylab-demo/results/fits.csv")["participant"].nunique() == 60


def test_the_demo_runs_from_a_git_url_into_a_chosen_directory_without_serving(tmp_path):
    output = run(install_package(tmp_path, "git"), "demo", "--no-serve", "--out", "chosen", cwd=tmp_path)
    assert (tmp_path / "chosen/results/report.html").as_uri() in output and "pennylab serve" in output
    assert pd.read_csv(tmp_path / "chosen/results/fits.csv")["participant"].nunique() == 60
