"""The report's section on interventions."""

import json

import pandas as pd

from ...common.plotting import truncate_labels
from ...data import get_natural_sort_key
from ...presentation.bar_chart import MAX_BARS, build_bar_chart
from ...presentation.elements import Section
from ...presentation.formatting import format_number
from ...statistics.panel import Panel
from ..base import TaskFit

FIGURE_NAMES = ("informative_tests",)


def build_section(task_fit: TaskFit, panel: Panel) -> Section:
    section, first_tests = Section("Interventions"), task_fit.answers[task_fit.answers["test"] == 1]
    if len(panel.observed.columns):
        caption = (
            "How often people chose the most informative test, with 95% intervals, and each model's mean fit. Tests "
            "in which all options were equally informative are left out."
        )
        caption += f" These are the first {MAX_BARS} problems." if len(panel.observed.columns) > MAX_BARS else ""
        labels = truncate_labels(panel.observed.columns[:MAX_BARS].tolist(), 28)
        panel = panel.map_tables(lambda table: table.iloc[:, :MAX_BARS].set_axis(labels, axis=1))
        section.figures.append(build_bar_chart(FIGURE_NAMES[0], caption, [panel], "Tests (%)", top=100))
    caption = (
        "The first test of each problem. Gain is the expected information in bits. Links is the largest share of a "
        "candidate's links that lie downstream, which a positive test seeks."
    )
    section.tables[caption] = _build_first_tests_table(first_tests)
    if first_tests["supported"].notna().any():
        caption = "The networks that were chosen. A best supported one is the most probable, given that person's tests."
        section.tables[caption] = _build_choices_table(first_tests)
    return section


def _build_first_tests_table(first_tests: pd.DataFrame) -> pd.DataFrame:
    """A row for each problem and option."""
    rows = []
    for (problem, offered, stimulus), tests in first_tests.groupby(["problem", "offered", "stimulus"]):
        for name, gain, link_share in zip(str(offered).split(", "), *json.loads(str(stimulus)), strict=True):
            rows.append(
                {"Problem": problem, "Test": name}
                | {"Gain": format_number(gain, 2), "Links": format_number(link_share, 2)}
                | {"Chosen (%)": format_number(100 * (tests["intervention"] == name).mean(), 0)}
            )
    return _sort_by_problem(pd.DataFrame(rows))


def _build_choices_table(first_tests: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {
            "Problem": problem,
            "Choices": str(tests["supported"].count()),
            "True (%)": format_number(100 * tests["correct"].mean(), 0),
            "Best supported (%)": format_number(100 * tests["supported"].mean(), 0),
        }
        for problem, tests in first_tests.groupby("problem")
    ]
    return _sort_by_problem(pd.DataFrame(rows))


def _sort_by_problem(table: pd.DataFrame) -> pd.DataFrame:
    keys = list(map(get_natural_sort_key, table["Problem"]))
    return table.take(sorted(range(len(keys)), key=keys.__getitem__))
