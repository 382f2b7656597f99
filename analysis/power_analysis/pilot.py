"""A pilot's fits, as participants to draw from."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ...experiment import InputError, Network
from ..models import Model
from ..models.bound_model import NETWORK_PARAMETERS, PROBABILITY, get_base_name
from ..tasks.registry import RESPONSE_SETTINGS, SIMULATED_TASKS

Pilot = pd.DataFrame | str | os.PathLike[str]
REQUIRED_COLUMNS = ("task", "model")


def read_pilot(pilot: Pilot, model: Model) -> pd.DataFrame:
    """Return the unflagged fits. `pilot` is a table of fits, its file, or the directory that holds that file."""
    source = "The pilot"
    if not isinstance(pilot, pd.DataFrame):
        source = Path(pilot) / "fits.csv" if Path(pilot).is_dir() else Path(pilot)
        try:
            pilot = pd.read_csv(source)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {source} as the fits.csv of `pennylab fit`: {error}") from None
    if missing := [name for name in REQUIRED_COLUMNS if name not in pilot]:
        raise InputError(f"{source} has no column '{missing[0]}'. Give the fits.csv that `pennylab fit` wrote.")
    table = pilot.reset_index(drop=True)
    flags = table.reindex(columns=["flag"])["flag"]
    table = table[table["task"].isin(list(SIMULATED_TASKS)) & (flags.isna() | flags.isin(["", "perfect_fit"]))]
    if model.name not in set(table["model"]):
        raise InputError(
            f"{source} has no usable fit of {model.name} to {' or '.join(SIMULATED_TASKS)}. Fit it, or change --model."
        )
    own = {
        parameter.name: parameter
        for parameter in (*model.parameters, *(setting.fitted for setting in RESPONSE_SETTINGS.values()))
    }
    for name in map(str, table.columns):
        if parameter := PROBABILITY if get_base_name(name) in NETWORK_PARAMETERS else own.get(name):
            values = pd.to_numeric(table[name], errors="coerce")
            low, high = parameter.limits or (parameter.low, parameter.high)
            if len(invalid := table.index[table[name].notna() & ~values.between(low, high)]):
                problem = f"'{table[name][invalid[0]]}' is not a number from {low:g} to {high:g}."
                raise InputError(f"{source}, row {invalid[0] + 1} of the fits, column '{name}': {problem}")
            table[name] = values
    return table


def select_pilot_fits(pilot: pd.DataFrame, model: str, networks: Sequence[Network]) -> dict[str, pd.DataFrame]:
    """By task, the fits of `model`: those on `networks` if there are any, and otherwise all."""
    fits = pilot[pilot["model"] == model]
    if "network" in fits and (same := fits["network"].isin(list(map(str, networks)))).any():
        fits = fits[same]
    return {str(task): rows.select_dtypes("number").dropna(axis=1, how="all") for task, rows in fits.groupby("task")}
