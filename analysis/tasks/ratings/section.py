"""The report's section on probability judgments: the paper's Figure 3."""

import pandas as pd

from ...common.plotting import select_evenly
from ...presentation.bar_chart import MAX_BARS, build_bar_chart
from ...presentation.elements import Section
from ...presentation.formatting import format_participant_count
from ...statistics.contrasts import Contrast
from ...statistics.panel import Panel
from ..base import TaskFit
from .effects import get_contrasts
from .interventions import build_intervention_panels

MAX_PANELS = 9
FIGURE_NAMES = ("figure3_judgments", "do_against_see", "all_judgments")
CONTRAST_FIGURE, INTERVENTION_FIGURE, JUDGMENT_FIGURE = FIGURE_NAMES


def build_panel(task_fit: TaskFit) -> Panel:
    """A bar for each type of query, in ascending order of mean rating."""
    ratings, contrasts = task_fit.answers, get_contrasts(task_fit)
    means = contrasts.compute_type_means(ratings)
    order = means.mean().round(9).sort_values(kind="stable").index
    fitted = {
        fit.name: contrasts.compute_type_means(ratings.assign(rating=fit.predict_ratings(ratings)))
        for fit in task_fit.fits
    }
    return Panel(means, fitted).map_tables(lambda table: table[order])


def build_section(task_fit: TaskFit) -> Section:
    section, contrasts, judgments = Section("Ratings"), get_contrasts(task_fit), build_panel(task_fit)
    types = judgments.observed.columns
    pooling = (
        " Queries that mirror each other in the network are pooled."
        if len(types) < len(contrasts.type_by_query)
        else ""
    )

    markov = [_select_contrast(judgments, "Markov condition", contrast) for contrast in contrasts.markov]
    explaining_away = [_select_contrast(judgments, "Explaining away", c) for c in contrasts.explaining_away]
    if panels := [*markov, *explaining_away]:
        caption = "Figure 3. Mean ratings with 95% intervals, and each model's mean fit."
        if markov:
            caption += " The Markov condition says that the two bars in its panel are equal."
        caption += pooling
        if len(panels) > MAX_PANELS:
            caption += f" These are {MAX_PANELS} of {len(panels)} contrasts; the tests cover all."
            panels = [*markov[: MAX_PANELS - min(len(explaining_away), 3)], *explaining_away][:MAX_PANELS]
        section.figures.append(build_bar_chart(CONTRAST_FIGURE, caption, panels, "Rating", top=100))

    if panels := build_intervention_panels(task_fit.network, judgments, contrasts.type_by_query)[:MAX_PANELS]:
        caption = f"Mean ratings after observing a value and after setting it, and each model's mean fit.{pooling}"
        section.figures.append(build_bar_chart(INTERVENTION_FIGURE, caption, panels, "Rating", top=100))

    plotted = types[select_evenly(len(types), MAX_BARS)]
    subject = "Every type" if len(plotted) == len(types) else f"{len(plotted)} of the {len(types)} types"
    caption = f"{subject} of judgment, from lowest to highest.{pooling}"
    panel = judgments.map_tables(lambda table: table[plotted])
    section.figures.append(build_bar_chart(JUDGMENT_FIGURE, caption, [panel], "Rating", top=100))

    for fit in task_fit.fits:
        if count := task_fit.answers.loc[fit.predict_ratings(task_fit.answers) > 100.5, "participant"].nunique():
            section.remarks.append(
                f"For {format_participant_count(count)}, the fitted scale lifts a prediction of {fit.name} above 100."
            )
    return section


def _select_contrast(judgments: Panel, title: str, contrast: Contrast) -> Panel:
    return judgments.map_tables(
        lambda table: pd.DataFrame({label: table[query_type] for label, query_type in contrast.types.items()}),
        title=f"{title}\n{contrast.question}",
        axis_label=contrast.varied,
    )
