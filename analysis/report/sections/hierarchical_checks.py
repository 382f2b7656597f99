"""The report's section on the posterior predictive checks of the hierarchical fits."""

from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...common.plotting import DARK, GREY, add_legend, create_panels, get_model_style, select_evenly, truncate_labels
from ...hierarchical.predictive_checks import DISTRIBUTION, EFFECTS, MEANS, REPLICATE_COUNT
from ...inference.group_analysis import GroupAnalysis
from ...presentation.bar_chart import MAX_BARS
from ...presentation.elements import ReportFigure, Section
from ...tasks.registry import TASKS
from ..section_types import GroupSection

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LABEL_CHARACTERS = 64  # that fit side by side under a panel


def build_checks_section(analysis: GroupAnalysis) -> Section | None:
    if not (group := analysis.posterior) or group.checks.empty or not group.checks["converged"].any():
        return None
    section = Section("Hierarchical fit: predictive checks")
    score_labels = {
        task: each.model.components[0].observation.score_label for (task, _), each in group.posteriors.items()
    }
    for name, table in group.checks.query("converged").groupby("task", sort=False):
        task, score_label = TASKS[str(name)], score_labels[str(name)]
        panels = {
            MEANS: ("Means", score_label),
            EFFECTS: ("Effects", task.unit),
            DISTRIBUTION: (f"Distribution: {score_label.lower()}", "% of answers"),
        }
        checks = [check for check in panels if (table["check"] == check).any()]
        figure, grid = create_panels(len(checks), 1, 2.7)
        for axes, check in zip(grid, checks, strict=True):
            _plot_check(axes, table[table["check"] == check])
            axes.set(title=panels[check][0], ylabel=panels[check][1].replace(" of the ", " of\nthe "))
        add_legend(figure, first="people")
        caption = (
            f"The {task.label} (bars), and what each model's fit predicts for the same people: the median and 95% "
            f"range of {REPLICATE_COUNT} simulated replications. A bar that ends outside a range is a misfit."
        )
        section.figures.append(ReportFigure(f"hierarchical_checks_{name}", caption, figure, table))
        for model, rows in table.query("check != @DISTRIBUTION").groupby("model", sort=False):
            misses = rows.query("observed < low or observed > high")
            effects = misses.query("check == @EFFECTS")["label"]
            section.remarks.append(
                f"In {task.label}, {model} misses {(misses['check'] == MEANS).sum()} of "
                f"{(rows['check'] == MEANS).sum()} means, and of the effects: {'; '.join(effects) or 'none'}."
            )
    return section


def _plot_check(axes: "Axes", table: pd.DataFrame) -> None:
    observed = table.groupby("label", sort=False)["observed"].first()
    observed = observed.iloc[select_evenly(len(observed), MAX_BARS)]
    positions, models = np.arange(len(observed)), table["model"].unique().tolist()
    axes.bar(positions, observed, 0.8, color=GREY, label="people")
    for index, model in enumerate(models):
        rows = table[table["model"] == model].set_index("label").reindex(observed.index)
        offset = 0.7 * ((index + 0.5) / len(models) - 0.5)
        errors = [rows["median"] - rows["low"], rows["high"] - rows["median"]]
        style: dict[str, Any] = get_model_style(model, models) | {"linestyle": "none"}
        axes.errorbar(positions + offset, rows["median"], errors, markersize=4, elinewidth=1.2, label=model, **style)
    labels = truncate_labels(observed.index.tolist(), 60 if len(observed) < 4 else 20)
    is_crowded = len(labels) >= 4 and max(map(len, labels)) * len(labels) > MAX_LABEL_CHARACTERS
    if len(labels) < 4:
        labels = [fill(label, MAX_LABEL_CHARACTERS // len(labels)) for label in labels]
    axes.set_xticks(positions, labels, fontsize=9, **({"rotation": 40, "ha": "right"} if is_crowded else {}))
    axes.axhline(0, color=DARK, linewidth=0.8)


SECTIONS = [GroupSection(142, build_checks_section, [f"hierarchical_checks_{name}" for name in TASKS])]
