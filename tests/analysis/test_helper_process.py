import os
import subprocess

import pytest

from pennylab.analysis import fit
from pennylab.experiment import Network
from tests.support.servers import PENNYLAB
from tests.support.synthetic_data import as_table, make_answers

NETWORK = Network.parse("A->E, B->E")


@pytest.mark.slow
def test_the_first_command_compiles_each_kernel_once_and_writes_the_same_figures_as_python(tmp_path):
    source, cache = tmp_path / "ratings.csv", tmp_path / "cache"
    as_table(NETWORK, "ratings", make_answers(NETWORK, "ratings", 2, seed=1)).to_csv(source, index=False)
    command = [*PENNYLAB, "fit", source, "--network", str(NETWORK), "--out", "command", "--workers", "2"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "TTY_COMPATIBLE": "1"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8", check=True)
    assert "Compiling" in result.stderr
    # A second file for one kernel would mean that it was precompiled for types that a fit does not use.
    assert list(cache.rglob("*.1.nbc")) and not list(cache.rglob("*.2.nbc"))

    fit(source, NETWORK).write(tmp_path / "python")
    expected, actual = (
        {path.name: path.read_bytes() for path in (tmp_path / name / "figures").glob("*.pdf")}
        for name in ("python", "command")
    )
    assert expected and actual == expected
