"""Loads a study's database into DataFrames, and fits them."""

import os
from collections.abc import Collection
from itertools import islice
from typing import Any

import pandas as pd

from ..analysis import Results, fit
from ..analysis.tasks.registry import TASKS
from ..experiment.table_schema import PARTICIPANTS, VERSIONS
from ..server.exports.snapshot import open_snapshot

ROW_BATCH_SIZE = 20_000


def load_tables(
    folder: str | os.PathLike[str],
    *,
    database: str | None = None,
    simulated: bool = False,
    only: Collection[str] | None = None,
) -> dict[str, pd.DataFrame]:
    """Load the tables that `pennylab export` writes.

    Parameters
    ----------
    folder
        The study's directory.
    database
        A database URL. By default, the SQLite file in the study's data directory.
    simulated
        Whether to load the simulated data instead of real participants'.
    only
        The names of the tables to load. By default, all of them.

    Returns
    -------
    dict
        A DataFrame for each table name.

    Raises
    ------
    InputError
        If the database cannot be opened, or the study has never been served.
    """
    with open_snapshot(folder, database, simulated) as data:
        columns = {name: list(table.columns) for name, table in data.tables.items() if only is None or name in only}
        batches, rows = {name: list[pd.DataFrame]() for name in columns}, data.iter_rows()
        # Convert in batches, since rows take far more memory as Python objects than in a DataFrame.
        while batch := list(islice(rows, ROW_BATCH_SIZE)):
            for name, column_names in columns.items():
                values = [tuple(map(row.get, column_names)) for table, row in batch if table == name]
                batches[name] += [pd.DataFrame(values, columns=column_names)] if values else []
    return {
        name: pd.concat(frames, ignore_index=True).infer_objects() if frames else pd.DataFrame(columns=columns[name])
        for name, frames in batches.items()
    }


def load_tables_for_fitting(
    folder: str | os.PathLike[str], database: str | None, simulated: bool
) -> dict[str, pd.DataFrame]:
    only = [*TASKS, PARTICIPANTS.name, VERSIONS.name]
    return load_tables(folder, database=database, simulated=simulated, only=only)


def fit_study(
    folder: str | os.PathLike[str], *, database: str | None = None, simulated: bool = False, **options: Any
) -> Results:
    """Fit the study's usable participants.

    Parameters
    ----------
    folder, database, simulated
        As for `load_tables`.
    **options
        Passed to `pennylab.analysis.fit`.

    Returns
    -------
    Results
        The fits, and the tables that are derived from them.

    Raises
    ------
    InputError
        If an option is invalid, or the study has no answers to fit.
    """
    return fit(load_tables_for_fitting(folder, database, simulated), **options)
