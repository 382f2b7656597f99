"""DataFrame helpers."""

from collections.abc import Iterable

import pandas as pd


def concat_nonempty(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    nonempty = [table for table in tables if len(table)]
    return pd.concat(nonempty, ignore_index=True) if nonempty else pd.DataFrame()
