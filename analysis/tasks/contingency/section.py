"""The report's section on ratings of 2 x 2 tables."""

import pandas as pd

from ....experiment.steps.contingency import PREVENTIVE
from ...presentation.bar_chart import MAX_BARS, build_bar_chart
from ...presentation.elements import Section
from ...presentation.formatting import format_number
from ...statistics.panel import Panel
from ..base import TaskFit
from .accounts import Stimulus, index_stimuli
from .fitting import predict_ratings
from .measures import compute_causal_strength

FIGURE_NAME = "contingency"


def label_stimuli(answers: pd.DataFrame) -> pd.Series:
    stimulus_index, stimuli = index_stimuli(answers)
    return pd.Series(pd.Index(map(_format_stimulus, stimuli))[stimulus_index], answers.index, name="question")


def build_ratings_table(task_fit: TaskFit) -> pd.DataFrame:
    """Return the mean rating by participant and table, in the column `answer` and in one for each account."""
    answers = task_fit.answers
    fitted = {fit.name: predict_ratings(fit, answers) for fit in task_fit.fits}
    table = pd.DataFrame({"answer": answers["rating"], **fitted})
    return table.groupby([answers["participant"], label_stimuli(answers)]).mean()


def build_panel(task_fit: TaskFit) -> Panel:
    labels = list(map(_format_stimulus, _sort_stimuli(task_fit.answers)))
    tables = {str(name): column.unstack()[labels] for name, column in build_ratings_table(task_fit).items()}
    return Panel(tables.pop("answer"), tables, axis_label="Cases with the effect: with vs without the cause")


def build_section(task_fit: TaskFit) -> Section:
    panel = build_panel(task_fit)
    caption = "The mean rating of each table, by rising delta P, with 95% intervals and each account's mean fit."
    if len(panel.observed.columns) > MAX_BARS:
        caption += f" These are the first {MAX_BARS}."
    shown = panel.map_tables(lambda table: table.iloc[:, :MAX_BARS])
    figure = build_bar_chart(FIGURE_NAME, caption, [shown], "Rating", top=100)
    measures = [compute_causal_strength(*counts, direction) for counts, direction in _sort_stimuli(task_fit.answers)]
    table = pd.DataFrame(measures, columns=["Delta P", "Causal power", "Causal support"]).map(format_number, digits=2)
    table.insert(0, "Table", list(panel.observed))
    table.insert(1, "Mean rating", panel.observed_means["mean"].map(format_number))
    caption = "Each table's measures. Causal support is a log Bayes factor, and causal power is undefined at a ceiling."
    return Section("Contingency ratings", figures=[figure], tables={caption: table})


def _format_stimulus(stimulus: Stimulus) -> str:
    return f"{stimulus[0]}, prevents" if stimulus[1] == PREVENTIVE else str(stimulus[0])


def _sort_stimuli(answers: pd.DataFrame) -> list[Stimulus]:
    """Sort by delta P, then by base rate, and then by size."""

    def get_sort_key(stimulus: Stimulus) -> tuple[float, float, int]:
        counts = stimulus[0]
        base_rate = counts.effect_without_cause / counts.no_cause_count
        return round(compute_causal_strength(*counts).delta_p, 12), base_rate, counts.cause_count

    return sorted(index_stimuli(answers)[1], key=get_sort_key)
