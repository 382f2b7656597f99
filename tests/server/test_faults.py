"""A short run of benchmarks/faults.py."""

import pandas as pd
import pytest

from pennylab.experiment.table_schema import get_export_path
from tests.support.fault_injection import run_fault_injection
from tests.support.servers import start_postgres
from tests.support.studies import read_exported_table

ON_BOTH = {"kill server", "kill fitter", "fill disk", "dropped replies", "duplicates", "races", "503 replies", "timers"}
CORRUPTIONS = {
    "ratings": ("missed", "TRUE"),
    "contingency": ("rating", "101"),
    "pennies": ("pennies", "51"),
    "comparisons": ("choice", "second"),
    "experience": ("prediction", "0"),
    "interventions": ("intervention", "do(B=1)"),
}


@pytest.mark.slow
def test_sqlite_loses_nothing_and_the_ledger_would_notice(tmp_path):
    ledger, out = run_fault_injection(tmp_path, None, answers=2500, kills=3, seed=1), tmp_path / "export"
    assert set(ledger.find_discrepancies(out).values()) == {0} and ledger.event_counts.keys() == ON_BOTH

    trials = read_exported_table(out, "trials")
    pd.concat([trials[1:], trials[-2:]]).to_csv(out / get_export_path("trials"))
    for table, (column, replacement) in CORRUPTIONS.items():
        rows = pd.read_csv(out / get_export_path(table), dtype=str)
        rows.loc[rows.index[rows[column].notna() & (rows[column] != replacement)][0], column] = replacement
        rows.to_csv(out / get_export_path(table))
    discrepancies = ledger.find_discrepancies(out)
    assert [discrepancies[fault] for fault in ("lost", "doubled", "altered")] == [1, 2, len(CORRUPTIONS)]


@pytest.mark.slow
def test_postgresql_loses_nothing(tmp_path):
    with start_postgres() as own_cluster:
        ledger = run_fault_injection(tmp_path, own_cluster, answers=2500, kills=2, seed=2)
    assert set(ledger.find_discrepancies(tmp_path / "export").values()) == {0}
    assert ledger.event_counts.keys() == {*ON_BOTH, "restart postgresql abruptly"}
