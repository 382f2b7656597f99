"""The report's section on forced choices."""

import pandas as pd

from ....experiment.steps.forced_choice.pairs import EQUAL, FIRST, OPTIONS, SECOND
from ...presentation.bar_chart import MAX_BARS, build_bar_chart
from ...presentation.elements import Section
from ...presentation.formatting import format_number
from ...statistics.panel import Panel
from ..base import TaskFit
from ..categorical import CategoricalTask

FIGURE_NAME = "forced_choices"
SCORES = {FIRST: 100.0, EQUAL: 50.0, SECOND: 0.0}


def build_scores_table(task: CategoricalTask, task_fit: TaskFit) -> pd.DataFrame:
    """Return the mean of `SCORES` by participant and pair, in the column `answer` and in one for each model."""
    answers, scores = task_fit.answers, [SCORES[option] for option in OPTIONS]
    fitted = {fit.name: task.predict_options(fit, answers) @ scores for fit in task_fit.fits}
    table = pd.DataFrame({"answer": answers["choice"].map(SCORES), **fitted})
    return table.groupby([answers["participant"], answers["pair"].rename("question")]).mean()


def build_panel(task: CategoricalTask, task_fit: TaskFit) -> Panel:
    """The bars are numbered like the rows of the section's table."""
    tables = {str(name): column.unstack() for name, column in build_scores_table(task, task_fit).items()}
    panel = Panel(tables.pop("answer"), tables, axis_label="Pair")
    return panel.map_tables(lambda table: table.set_axis([str(n + 1) for n in range(len(table.columns))], axis=1))


def build_section(task: CategoricalTask, task_fit: TaskFit) -> Section:
    answers, panel = task_fit.answers, build_panel(task, task_fit)
    caption = (
        "How often the first situation of each pair was chosen, with 95% intervals, and each model's mean fit. "
        '"Equally likely" counts as half, so 50 means no preference. The table below lists the pairs.'
    )
    if len(panel.observed.columns) > MAX_BARS:
        caption += f" These are the first {MAX_BARS}."
    shown = panel.map_tables(lambda table: table.iloc[:, :MAX_BARS])
    figure = build_bar_chart(FIGURE_NAME, caption, [shown], "First chosen (%)", top=100)
    shares = pd.crosstab(answers["pair"], answers["choice"], normalize="index").reindex(columns=OPTIONS, fill_value=0)
    table = (100 * shares).map(format_number).rename(columns=str.capitalize).rename_axis(index="Pair", columns=None)
    table.index = pd.Index([f"{number}. {pair}" for number, pair in enumerate(table.index, 1)], name="Pair")
    return Section("Forced choices", figures=[figure], tables={"The percentage of each choice.": table.reset_index()})
