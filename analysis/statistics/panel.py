"""The values behind one panel of a bar chart."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import pandas as pd

from .hypothesis_tests import t_test


@dataclass(frozen=True)
class Panel:
    """`observed` and each model's table in `fitted` have a row for each participant, and a column for each bar."""

    observed: pd.DataFrame
    fitted: dict[str, pd.DataFrame]
    title: str = ""
    axis_label: str = ""

    def map_tables(self, transform: Callable[[pd.DataFrame], pd.DataFrame], **labels: str) -> "Panel":
        fitted = {model: transform(table) for model, table in self.fitted.items()}
        return replace(self, observed=transform(self.observed), fitted=fitted, **labels)

    @cached_property
    def observed_means(self) -> pd.DataFrame:
        """A row for each bar: n, mean, and the 95% interval."""
        estimates = [asdict(t_test(column)) for _, column in self.observed.items()]
        return pd.DataFrame(estimates)[["n", "mean", "low", "high"]]

    @cached_property
    def fitted_means(self) -> dict[str, pd.Series]:
        """By model, the mean for each bar, over the participants who have an observed value there."""
        observed = self.observed
        return {
            model: table.reindex_like(observed).where(observed.notna()).mean() for model, table in self.fitted.items()
        }

    @cached_property
    def fit_errors(self) -> pd.Series:
        """Each participant's mean squared error under the first model."""
        return ((next(iter(self.fitted.values())).reindex_like(self.observed) - self.observed) ** 2).mean(axis=1)
