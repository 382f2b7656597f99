"""Bar charts as in Davis & Rehder (2017): grey bars for the observed means, and a line for each model's fit."""

import pandas as pd

from ..common.plotting import DARK, GREY, add_legend, create_panels, get_model_style
from ..statistics.panel import Panel
from .elements import ReportFigure

MAX_BARS = 24
PANELS_PER_ROW = 3
MAX_LABEL_CHARACTERS = 56  # that fit side by side under a figure


def build_bar_chart(
    name: str, caption: str, panels: list[Panel], measure: str, *, top: float | None = None
) -> ReportFigure:
    columns = 2 if len(panels) == 4 else min(len(panels), PANELS_PER_ROW)
    widths = [len(panel.observed.columns) + 0.4 for panel in panels] if len(panels) == columns else None
    max_label_length = max(
        len(line) for panel in panels for label in panel.observed for line in str(label).splitlines()
    )
    rotate_labels = columns == 1 and max_label_length * len(panels[0].observed.columns) > MAX_LABEL_CHARACTERS
    figure, grid = create_panels(
        len(panels), columns, 3.1 + (0.06 * max_label_length if rotate_labels else 0), sharey=True, width_ratios=widths
    )
    numbers = []
    for axes, panel in zip(grid, panels, strict=True):
        bars = panel.observed_means
        positions, labels = range(len(bars)), [str(label) for label in panel.observed.columns]
        # A t interval can pass the ends of a bounded scale, where no mean can lie.
        low, high = (bars[end].clip(0, top) if top else bars[end] for end in ("low", "high"))
        errors = [(bars["mean"] - low).clip(lower=0), (high - bars["mean"]).clip(lower=0)]
        axes.bar(positions, bars["mean"], 0.7, color=GREY, yerr=errors, capsize=4, ecolor=DARK, label="people")
        fits = {model: means.to_numpy() for model, means in panel.fitted_means.items()}
        for model, means in fits.items():
            axes.plot(positions, means, label=model, markersize=6, **get_model_style(model, fits))
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set_xticks(
            positions, labels, rotation=90 if rotate_labels else 0, fontsize=9 if columns > 2 or rotate_labels else None
        )
        axes.set(xlabel=panel.axis_label, xlim=(-0.6, len(bars) - 0.4))
        axes.set_title(panel.title, fontsize=9 if columns > 2 else None)
        keys = {"panel": panel.title.replace("\n", ": ")} if panel.title else {}
        keys["bar"] = [label.replace("\n", " ") for label in labels]  # pyright: ignore[reportArgumentType]
        numbers.append(pd.DataFrame({**keys, **bars.to_dict("list"), **fits}))
    for axes in grid[::columns]:
        axes.set_ylabel(measure)
    if top:
        grid[0].set_ylim(0, min(max(top, grid[0].get_ylim()[1]), 1.5 * top))
    add_legend(figure, first="people")
    return ReportFigure(name, caption, figure, pd.concat(numbers, ignore_index=True))
