"""The report's sections on instructed numbers and on confidence."""

from collections.abc import Iterator

import pandas as pd

from ...common.plotting import BLUE, create_panels
from ...data.conditions import CONDITION
from ...inference.study_analysis import StudyAnalysis
from ...presentation.elements import ReportFigure, Section
from ...presentation.formatting import drop_empty_columns, format_interval, format_number, format_p_value
from ..section_types import StudySection

FIGURE_NAME = "instructed_answers"
MAX_TABLE_ROWS, MAX_LISTED_ITEMS = 48, 2


def build_instructed_section(study: StudyAnalysis) -> Section | None:
    if (answers := study.conditions.instructed_answers).empty:
        return None
    section = Section("Answers and the instructed numbers", figures=[_plot_answers(answers)])
    shown = answers.head(MAX_TABLE_ROWS)
    # The network and the numbers are long, so they are shown only where nothing else tells two rows apart.
    keys = ["design", "task", CONDITION, "items", "question"]
    details = [name for name in ("network", "instructed") if shown.duplicated(keys).any() and shown[name].nunique() > 1]
    table = {
        "Design": shown["design"] if study.has_several_designs else "",
        "Condition": shown[CONDITION],
        "Item": shown["items"].map(_abbreviate_items),
        **{name.capitalize(): shown[name].str.replace(r",(?! )", ", ", regex=True) for name in details},
        "Question": shown["question"],
        "True answer": shown["normative"].map(format_number),
        "Mean answer": shown["mean"].map(format_number),
        "95% CI": [format_interval(low, high) for low, high in zip(shown["low"], shown["high"], strict=True)],
        "n": shown["n"],
        "p": shown["p"].map(format_p_value),
    }
    caption = (
        "The normative answer for the numbers that people were told or saw, in percent, and a t test of their answers "
        "against it."
    )
    section.tables[caption] = drop_empty_columns(pd.DataFrame(table))
    if len(answers) > len(shown):
        section.remarks.append(f"tables/instructed_answers.csv has all {len(answers):,} rows.")
    return section


def _abbreviate_items(text: str) -> str:
    count = len(text.split(", "))
    return text if count <= MAX_LISTED_ITEMS else f"{count} items"


def _plot_answers(answers: pd.DataFrame) -> ReportFigure:
    figure, (axes,) = create_panels(1, 1, 3.4)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    errors = [answers["mean"] - answers["low"], answers["high"] - answers["mean"]]
    axes.errorbar(answers["normative"], answers["mean"], errors, fmt="o", color=BLUE, markersize=4, elinewidth=0.8)
    axes.set(xlim=(-2, 102), ylim=(-2, 102), xlabel="True answer", ylabel="Mean answer", aspect="equal")
    caption = "Each mean answer, with its 95% interval, against the true answer. Normative answers lie on the line."
    return ReportFigure(FIGURE_NAME, caption, figure, answers)


def describe_instructed_method(study: StudyAnalysis) -> Iterator[str]:
    if study.settings.instructed:
        yield "On each trial, parameters were held at the values that the participant had been told or had seen."


def build_confidence_section(study: StudyAnalysis) -> Section | None:
    if (summary := study.conditions.confidence).empty:
        return None
    table = {
        "Design": summary["design"] if study.has_several_designs else "",
        "Task": summary["task"],
        "Condition": summary[CONDITION].replace("", "all"),
        "n": summary["n"],
        "Mean": [format_number(mean, 2) for mean in summary["mean"]],
        "95% CI": [format_interval(low, high, 2) for low, high in zip(summary["low"], summary["high"], strict=True)],
    }
    return Section(
        "Confidence", tables={"The mean of people's mean confidence.": drop_empty_columns(pd.DataFrame(table))}
    )


SECTIONS = [
    StudySection(14, build_instructed_section, [FIGURE_NAME], describe_method=describe_instructed_method),
    StudySection(16, build_confidence_section),
]
