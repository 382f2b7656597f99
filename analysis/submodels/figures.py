"""The trade-off between loss and cost, and the paper's figures of the hidden Markov model."""

import math
import textwrap
from typing import Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from ..common.plotting import BLUE, GREY, WIDTH_INCHES, use_plot_style
from ..common.text_format import format_count
from .losses import PRICE

MAX_RANGE_COUNT = 12
MAX_LINE_LENGTH = 64
LETTER_PIXELS = 10
HMM_AXES = {
    "nodes": "Nodes kept",
    "eigenvalue": "Second eigenvalue, λ₂",
    "kl": "Expected KL divergence (bits)",
    "best_nodes": f"Best number of nodes, at {PRICE} each",
}


class RankedTable(Protocol):
    """The members of `Ranking` that its figure needs."""

    @property
    def table(self) -> pd.DataFrame: ...
    @property
    def corners(self) -> pd.DataFrame: ...
    @property
    def price(self) -> float: ...
    @property
    def title(self) -> str: ...
    @property
    def loss_label(self) -> str: ...
    @property
    def cost_label(self) -> str: ...
    def select_near_price(self, max_count: int) -> pd.DataFrame: ...


@use_plot_style()
def draw_hmm_figure(table: pd.DataFrame) -> Figure:
    x_name, y_name = table.columns
    figure = Figure((4.8, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(table[x_name], table[y_name], color=BLUE, marker="o", clip_on=False)
    axes.set(
        xlabel=HMM_AXES[x_name], ylabel=HMM_AXES[y_name], xticks=table[x_name], ylim=(0, 1.1 * table[y_name].max())
    )
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=y_name == "best_nodes"))
    return figure


@use_plot_style()
def draw_trade_off(ranking: RankedTable) -> Figure:
    corners, shown = ranking.corners, ranking.select_near_price(MAX_RANGE_COUNT)
    range_panel_height = 0.5 + 0.42 * len(shown)
    figure = Figure((WIDTH_INCHES, 4.8 + range_panel_height), layout="constrained")
    points, ranges = figure.subplots(2, height_ratios=[3, range_panel_height], gridspec_kw={"hspace": 0.08})
    _draw_points(points, ranking, corners, shown)
    _draw_ranges(ranges, ranking, shown)
    if len(shown) < len(corners):
        ranges.set_title(f"{ranges.get_title()} ({len(shown)} of {len(corners)})")
    return figure


def _draw_points(axes: Axes, ranking: RankedTable, corners: pd.DataFrame, shown: pd.DataFrame) -> None:
    finite, best = ranking.table[np.isfinite(ranking.table["loss"])], ranking.table.iloc[0]
    # Overlapping points are dropped to keep the vector files small.
    level = (finite["loss"] * 300 / (finite["loss"].abs().max() or 1)).round()
    distinct = finite[~finite[["cost"]].assign(level=level).duplicated()]
    infinite_count = len(ranking.table) - len(finite)
    label = f"submodels ({infinite_count:,} with infinite loss not shown)" if infinite_count else "submodels"
    axes.plot(distinct["cost"], distinct["loss"], ".", color=GREY, label=label)
    axes.plot(corners["cost"], corners["loss"], "o-", color=BLUE, label="best at some price")
    ring = {"markersize": 13, "markerfacecolor": "none", "color": "black"}
    axes.plot(best["cost"], best["loss"], "o", label=f"best at {ranking.price:g}", **ring)
    axes.set(xlabel=f"Cost ({ranking.cost_label})", ylabel=ranking.loss_label, ymargin=0.14)
    axes.set_title(textwrap.fill(ranking.title, MAX_LINE_LENGTH, max_lines=2, placeholder=" …"))
    if "samples" in ranking.table:
        _set_log_axis(axes)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    last = np.full(2, -np.inf)
    axes.autoscale_view()
    for number, point in enumerate(zip(shown["cost"], shown["loss"], strict=True)):
        # Only the first of overlapping letters is drawn.
        if np.abs((pixel := axes.transData.transform(point)) - last).max() > LETTER_PIXELS:
            axes.annotate(_get_letter(number), point, (0, -19), textcoords="offset points", ha="center", weight="bold")
            last = pixel
    axes.get_figure(root=True).legend(loc="outside upper center", ncols=2 if infinite_count else 3, frameon=False)  # pyright: ignore[reportOptionalMemberAccess]


def _draw_ranges(axes: Axes, ranking: RankedTable, shown: pd.DataFrame) -> None:
    edges = [edge for edge in (*shown["best_from"], *shown["best_to"], ranking.price) if 0 < edge < math.inf]
    low, high = min(edges, default=PRICE) / 4, max(edges, default=PRICE) * 4
    for number, (_, corner) in enumerate(shown.iterrows()):
        start, end = max(corner["best_from"], low), min(corner["best_to"], high)
        axes.axhline(number, color=GREY, linewidth=0.6, zorder=0)
        axes.barh(number, end - start, 0.28, start, color=BLUE)
        samples = f" · {format_count(corner['samples'], 'sample')}" if "samples" in corner else ""
        name = corner["submodel"]
        if len(name + samples) > MAX_LINE_LENGTH - 8 and len(corner["dropped"]) < len(name):
            name = f"all but {corner['dropped']}" if corner["dropped"] else "all that is relevant"
        name = textwrap.shorten(name, MAX_LINE_LENGTH - 4 - len(samples), placeholder=" …")
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        text_style = {"transform": axes.get_yaxis_transform(), "fontsize": 10, "bbox": backing}
        axes.text(0.01, number - 0.28, f"{_get_letter(number)}: {name}{samples}", **text_style)
    if ranking.price:
        axes.axvline(ranking.price, color="black", linestyle="--", linewidth=1)
    _set_log_axis(axes)
    axes.set(xlim=(low, high), ylim=(len(shown) - 0.6, -0.8), yticks=[], title="The prices at which each is best")
    axes.set_xlabel("Price of one unit of cost" + (f" (dashed: {ranking.price:g})" if ranking.price else ""))
    axes.spines["left"].set_visible(False)


def _set_log_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _get_letter(number: int) -> str:
    return chr(ord("a") + number)
