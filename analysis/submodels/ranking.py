"""Submodels in order of loss plus cost, and the prices at which each would come first."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...experiment import InputError
from ..common.output_files import IMAGE_FORMATS, OutputLayout
from ..common.plotting import save_figure
from .losses import DIGITS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Ranking:
    table: pd.DataFrame  # best first
    price: float
    title: str
    loss_label: str
    cost_label: str
    irrelevant: Sequence[str] = ()  # dropped first, since they cannot change the answer

    @staticmethod
    def from_table(
        table: pd.DataFrame,
        price: float,
        *,
        title: str,
        loss_label: str,
        cost_label: str,
        irrelevant: Sequence[str] = (),
    ) -> "Ranking":
        """`table` has the columns `submodel`, `loss` and `cost`. Among equal totals, the cheaper comes first."""
        table = table.assign(loss=table["loss"].round(DIGITS) + 0.0)
        table["total"] = (table["loss"] + price * table["cost"]).round(DIGITS)
        table = table.merge(_compute_price_ranges(table), how="left", on=["cost", "loss"])
        table = table.sort_values(["total", "cost"], kind="stable", ignore_index=True)
        table.insert(0, "rank", np.arange(1, len(table) + 1))
        return Ranking(table, price, title, loss_label, cost_label, irrelevant)

    @property
    def frontier(self) -> pd.DataFrame:
        """The submodels that are best at some price, from the cheapest to the most accurate."""
        return self.table.dropna(subset="best_from").sort_values("cost", kind="stable")

    @property
    def corners(self) -> pd.DataFrame:
        """The frontier, with the first of any that are equal."""
        return self.frontier.drop_duplicates("cost").reset_index(drop=True)

    def select_near_price(self, max_count: int) -> pd.DataFrame:
        """Return at most `max_count` corners, whose price ranges surround `price`."""
        corners = self.corners
        first = min((corners["best_from"] > self.price).sum() - max_count // 2, len(corners) - max_count)
        return corners.iloc[max(first, 0) :].head(max_count)

    def figure(self) -> "Figure":
        from .figures import draw_trade_off  # Matplotlib is slow to import.

        return draw_trade_off(self)

    def write(self, out: str | os.PathLike[str]) -> list[Path]:
        """Write submodels.csv, and the figure as trade_off.png, .pdf and .svg.

        Parameters
        ----------
        out : path
            The output directory, which is created if necessary.

        Returns
        -------
        list of Path
            The files written.

        Raises
        ------
        InputError
            If `out` has a file of the same name that is not from an earlier run.
        """
        names = ["submodels.csv", *(f"trade_off.{extension}" for extension in IMAGE_FORMATS)]
        directory = OutputLayout(names[0], "rank,submodel,", names[1:]).prepare_directory(out)
        table, *images = paths = [directory / name for name in names]
        self.table.to_csv(table, index=False, float_format="%.12g")
        save_figure(self.figure(), images)
        return paths


def check_price(price: float) -> float:
    if not 0 <= price < math.inf:
        raise InputError(f"price must be a finite number of at least 0, got {price:g}.")
    return price


def _compute_price_ranges(table: pd.DataFrame) -> pd.DataFrame:
    """The corners of the lower convex hull of loss against cost, and the range of prices that picks each."""
    remaining = table[np.isfinite(table["loss"])].groupby("cost")["loss"].min()
    corners, highest = [], math.inf
    while len(remaining):
        cost, loss, remaining = remaining.index[0], remaining.iloc[0], remaining.iloc[1:]
        savings = ((loss - remaining) / (remaining.index - cost)).round(DIGITS)
        lowest = max([0.0, *savings])
        corners.append((cost, loss, lowest, highest))
        # Of collinear points, only the last is optimal over a range of prices.
        remaining = remaining.loc[savings.index[savings == lowest][-1] :] if lowest else remaining.iloc[:0]
        highest = lowest
    columns = {"cost": table["cost"].dtype, "loss": float, "best_from": float, "best_to": float}
    return pd.DataFrame(corners, columns=list(columns)).astype(columns)
