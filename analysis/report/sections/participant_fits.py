"""The report's section that sets each person's answers against their fits."""

import numpy as np
import pandas as pd

from ...common.jit import Floats
from ...common.plotting import GREY, add_legend, create_panels, get_line_style, select_evenly, truncate_labels
from ...data import get_natural_sort_key
from ...inference.group_analysis import GroupAnalysis
from ...presentation.bar_chart import MAX_BARS
from ...presentation.elements import ReportFigure, Section
from ...presentation.formatting import format_participant_count
from ...tasks.base import TaskFit
from ...tasks.registry import TASKS
from ..section_types import GroupSection

MAX_PARTICIPANTS = 120
CHARTS_PER_ROW = 6
CELL_WIDTH, CELL_HEIGHT = 0.88, 0.72  # the share of a grid cell that one chart fills
FIGURE_NAMES = {name: f"people_{name}" for name in TASKS}


def build_participants_section(analysis: GroupAnalysis) -> Section | None:
    figures = [_plot_participants(task_fit) for task_fit in analysis.group.tasks.values() if task_fit.fits]
    return Section("Each person", figures=figures) if figures else None


def _plot_participants(task_fit: TaskFit) -> ReportFigure:
    """All participants share one Axes, since one for each would take seconds to draw."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    task = task_fit.task
    panel = task.build_panel(task_fit)
    observed = panel.observed.sort_index(key=lambda names: names.map(get_natural_sort_key))  # pyright: ignore
    caption = f"Each person's {task.label} and fits, with the bars in the order of {task.panel_figure}."
    if len(observed) > MAX_PARTICIPANTS:
        ranked = panel.fit_errors.reindex(observed.index).sort_values(kind="stable").index
        observed = observed.loc[ranked[select_evenly(len(ranked), MAX_PARTICIPANTS // 2)]]
        caption += (
            f" These are {len(observed)} of {format_participant_count(len(ranked))}, evenly spaced from the best "
            "fitted to the worst. tables/fitted_answers.csv has everyone."
        )
    answers = observed.iloc[:, select_evenly(len(observed.columns), MAX_BARS)]
    fits = {name: table.reindex_like(answers) for name, table in panel.fitted.items()}
    top = task.max_response or float(answers.max().max())
    columns = min(CHARTS_PER_ROW, len(answers))
    row, column = np.divmod(np.arange(len(answers)), columns)
    step = CELL_WIDTH / len(answers.columns)
    centres = column[:, None] + step * (np.arange(len(answers.columns)) + 0.5)

    def compute_heights(table: pd.DataFrame) -> Floats:
        return CELL_HEIGHT * (table.to_numpy(float) / top).clip(0, 1.08) - row[:, None]

    figure, (axes,) = create_panels(1, 1, (row[-1] + 1) * min(5.1 / columns, 2.4))
    left, right, floor, tops = (
        centres - 0.42 * step,
        centres + 0.42 * step,
        compute_heights(0 * answers),
        compute_heights(answers),
    )
    corners = np.stack([left, floor, left, tops, right, tops, right, floor], axis=2).reshape(-1, 4, 2)
    bars = Path.make_compound_path_from_polys(corners[np.isfinite(corners).all(axis=(1, 2))])
    axes.add_artist(PathPatch(bars, facecolor=GREY, linewidth=0, label="their answers"))
    axes.hlines(-row, column, column + CELL_WIDTH, color="black", linewidth=0.5)
    for name, table in fits.items():
        x, y = (
            np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan) for values in (centres, compute_heights(table))
        )
        axes.plot(x.ravel(), y.ravel(), label=name, linewidth=1, **get_line_style(name, fits))
    for name, x, y in zip(truncate_labels(answers.index.tolist(), 14), column, row, strict=True):
        axes.text(x, CELL_HEIGHT + 0.04 - y, name, fontsize=8, in_layout=False)
    axes.set(xlim=(-0.02, columns - 0.1), ylim=(-row[-1] - 0.05, 0.95))
    axes.set_axis_off()
    add_legend(figure)
    tables = {"answer": answers, **fits}
    numbers = pd.DataFrame(
        {name: table.rename_axis(index="participant", columns="bar").stack() for name, table in tables.items()}
    )
    caption += f" Each chart runs from 0 to {top:g}."
    return ReportFigure(FIGURE_NAMES[task.name], caption, figure, numbers.reset_index())


SECTIONS = [GroupSection(140, build_participants_section, list(FIGURE_NAMES.values()))]
