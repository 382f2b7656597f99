"""The conditions of a trial (its factor levels and instructed numbers), and names of parameters by level."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...experiment import InputError

ITEM, INSTRUCTED, CONDITION, NETWORK = "item", "instructed", "condition", "network"
MISSED, CONFIDENCE = "missed", "confidence"
# Columns of the readers and the loader, which a factor of the same name must not overwrite.
_RESERVED_COLUMNS = {"participant", "query", "rating", "time", "confidence", "state", "pennies", "sample", "cases"}
_RESERVED_COLUMNS |= {
    "choice",
    "options",
    "version",
    "design",
    "excluded",
    "source",
    "missed",
    "value",
    "measure",
    "sheet",
}
_RESERVED_COLUMNS |= {INSTRUCTED, CONDITION, NETWORK}
_LEVEL_NAME = re.compile(r"\s*(.+?)\s*\[([^\[\]=]+)=([^\[\]]+)\]\s*")


@dataclass(frozen=True)
class Condition:
    """What may change a parameter's value on a trial."""

    levels: tuple[tuple[str, str], ...] = ()  # (factor, level)
    instructed: tuple[tuple[str, float], ...] = ()  # (parameter name, value)

    def has_level(self, factor: str, level: str) -> bool:
        """Whether `factor` is at `level`, in any letter case."""
        return any((f.casefold(), v.casefold()) == (factor.casefold(), level.casefold()) for f, v in self.levels)


def get_factor_column(factor: str) -> str:
    """Return the column of a task's answers that holds the levels of `factor`."""
    return f"{factor} (factor)" if factor in _RESERVED_COLUMNS else factor


def get_factor_name(column: str) -> str:
    """Invert `get_factor_column`."""
    return column.removesuffix(" (factor)")


def format_level_name(name: str, factor: str, level: str) -> str:
    """Return the name of a parameter at one level, such as `chain_length[pace=fast]`."""
    return f"{name}[{factor}={level}]"


def split_level_name(name: str) -> tuple[str, str, str] | None:
    """Invert `format_level_name`. Return None if `name` has no level."""
    match = _LEVEL_NAME.fullmatch(name)
    return (match[1], match[2].strip(), match[3].strip()) if match else None


@lru_cache(maxsize=1024)
def parse_instructed(text: str) -> tuple[tuple[str, float], ...]:
    """Parse instructed numbers such as "base_rate[A]=0.2,strength[A->E]=0.9", or raise InputError."""
    values: dict[str, float] = {}
    for entry in filter(str.strip, re.split("[,;]", text)):
        match = re.fullmatch(r"\s*([^=]+?)\s*=\s*(\d*\.?\d+(?:[eE]-?\d+)?)\s*(%?)\s*", entry)
        value = float(match[2]) / (100 if match[3] else 1) if match else np.nan
        if not (match and 0 <= value <= 1):
            raise InputError(f"'{entry.strip()}' must be a parameter and a number from 0 to 1, as in strength=0.9.")
        if values.setdefault(match[1], value) != value:
            raise InputError(f"{match[1]} has two values.")
    return tuple(values.items())


def iterate_conditions(
    answers: pd.DataFrame, factors: Iterable[str], *, instructed: bool
) -> Iterator[tuple[Condition, NDArray[np.intp]]]:
    """Yield each distinct condition in `answers`, and the indices of its rows.

    Only `factors`, and the instructed numbers if `instructed`, distinguish conditions. A missing column is ignored.
    """
    columns = {factor: get_factor_column(factor) for factor in factors if get_factor_column(factor) in answers}
    keys = [*columns.values(), *([INSTRUCTED] if instructed and INSTRUCTED in answers else [])]
    if not keys:
        yield Condition(), np.arange(len(answers))
        return
    table = answers[keys].fillna("").astype(str)
    for rows in table.groupby(keys).indices.values():
        first = table.iloc[rows[0]]
        levels = tuple((factor, first[column]) for factor, column in columns.items() if first[column])
        yield Condition(levels, parse_instructed(first.get(INSTRUCTED, ""))), np.asarray(rows)
