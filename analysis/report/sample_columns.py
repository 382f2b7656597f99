"""The columns that say which participants a table's row covers."""

import pandas as pd

from ..inference.effects import ALL_CONDITIONS


def build_sample_columns(table: pd.DataFrame, by: str | None) -> dict[str, pd.Series]:
    """Return the columns for condition and for exclusion, each only if it varies between the rows of `table`."""
    columns = {f"Condition ({by})": table["condition"].replace(ALL_CONDITIONS, "all"), "People": table["sample"]}
    return {name: column for name, column in columns.items() if column.nunique() > 1}
