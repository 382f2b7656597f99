import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.networks import FIGURE_2


@pytest.mark.slow
def test_compiled_code_is_cached_when_the_package_cannot_be_written_to(tmp_path):
    for package_name in ("analysis", "experiment"):
        shutil.copytree(
            Path(__file__).parents[2] / package_name,
            tmp_path / "pennylab" / package_name,
            ignore=shutil.ignore_patterns("__pycache__"),
        )
    (tmp_path / "pennylab/__init__.py").touch()  # so that this copy takes precedence over the installed package
    # A file at the cache directory's path blocks root too, which permissions do not.
    (tmp_path / "pennylab/analysis/models/__pycache__").touch()
    script = (
        f"from pennylab.analysis import predict, models; predict('A->B', 'normative', {FIGURE_2});"
        "stats = models.kernels.compute_normative_joint.stats; print(len(stats.cache_hits), stats.cache_path)"
    )
    environment = os.environ | {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home")}
    runs = [
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
        for _ in range(2)
    ]
    assert [run.split()[0] for run in runs] == ["0", "1"]
    assert str(tmp_path / "home") in runs[1]
