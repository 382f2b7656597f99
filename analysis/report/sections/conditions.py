"""The report's section on the factors of `by`: the cell means, and the tests of main effects and interactions."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...common.plotting import BLUE, DARK, add_legend, create_panels, truncate_labels
from ...common.text_format import format_count, format_list
from ...data import get_natural_sort_key
from ...data.conditions import CONFIDENCE
from ...inference.condition_tests import EFFECT, QUESTION, get_level_column
from ...inference.study_analysis import StudyAnalysis
from ...presentation.elements import Finding, ReportFigure, Section
from ...presentation.f_tests import format_f_test
from ...presentation.formatting import UNCLEAR, UNTESTABLE, format_number
from ...tasks.registry import TASKS
from ..section_types import StudySection

if TYPE_CHECKING:
    from matplotlib.axes import Axes

EFFECT_FIGURE, QUESTION_FIGURE = "condition_effects", "condition_ratings"
MAX_PANELS = 24
MAX_LISTED_MEANS = 4
_LINE_STYLES = ((BLUE, "o"), ("#b35c00", "s"), ("#1b7a3d", "^"), ("#7b3294", "D"), (DARK, "v"))


def build_conditions_section(study: StudyAnalysis) -> Section | None:
    tests, means, factors = study.conditions.tests, study.conditions.means, study.settings.by
    if tests.empty:
        return None
    tests, means = (table.assign(label=_label_measures(table, study)) for table in (tests, means))
    section, is_question = Section(f"Conditions: {format_list(factors)}"), means["kind"] == QUESTION
    for name, subject, rows, column_count in (
        (EFFECT_FIGURE, "Each measure", means[~is_question], 2),
        (QUESTION_FIGURE, "The rating of each question", means[is_question], 3),
    ):
        if len(rows):
            section.figures.append(_plot_means(name, subject, rows, factors, column_count))
    cells = tests.assign(text=[format_f_test(row) for row in tests.to_dict("records")])
    is_significant = cells["p_holm"] < study.settings.alpha
    table = cells.assign(text=cells["text"].mask(is_significant, cells["text"] + " *"))
    table = table.pivot_table("text", "label", "term", "first", fill_value="", sort=False)
    caption = "Main effects and interactions. * marks those that remain significant after Holm's correction."
    section.tables[caption] = table.rename(columns=_label_term).rename_axis(index="Measure", columns=None).reset_index()
    if tests["p"].isna().any():
        section.remarks.append(
            "A term has no test if too few people have every cell of the within factors, if a cell of the between "
            "factors is empty, or if the values do not vary."
        )
    section.remarks.append("tables/condition_tests.csv has each test's sample size and effect size.")
    return section


def _label_term(term: str) -> str:
    return term.replace(":", " \N{MULTIPLICATION SIGN} ")


def _label_measures(table: pd.DataFrame, study: StudyAnalysis) -> list[str]:
    labels = []
    for row in table.to_dict("records"):
        task, measure = TASKS[row["task"]], row["measure"]
        label = {QUESTION: measure, CONFIDENCE: "Confidence"}.get(row["kind"]) or task.get_effect(measure).label
        details = [task.label] if study.conditions.tests["task"].nunique() > 1 else []
        details += [f"design {row['design']}"] if study.has_several_designs else []
        labels.append(f"{label} ({', '.join(details)})" if details else label)
    return labels


def _plot_means(name: str, subject: str, means: pd.DataFrame, factors: tuple[str, ...], columns: int) -> ReportFigure:
    """The last factor is on the x axis, and each combination of the others is a line."""
    panels = list(means.groupby("label", sort=False))
    *line_columns, x_column = map(get_level_column, factors)
    levels = sorted(means[x_column].unique(), key=get_natural_sort_key)
    lines = means[line_columns].apply(lambda row: ", ".join(filter(None, row)), axis=1) if line_columns else ""
    means, is_question = means.assign(line=lines), name == QUESTION_FIGURE
    styles = dict(zip(means["line"].unique(), cycle(_LINE_STYLES), strict=False))
    figure, grid = create_panels(min(len(panels), MAX_PANELS), columns, 2.2 if len(panels) <= 6 else 1.5, sharex=True)
    width = 64 // min(columns, len(grid))
    for axes, (label, rows) in zip(grid, panels, strict=False):
        _draw_lines(axes, means.loc[rows.index], x_column, levels, styles)
        axes.set_title("\n".join(wrap(truncate_labels([label], 3 * width)[0], width)), fontsize=9)
        axes.tick_params(labelsize=9, labelbottom=True)
        if is_question:
            axes.set_ylim(-2, 102)
        elif rows["kind"].iloc[0] == EFFECT:
            axes.axhline(0, color="black", linewidth=0.8)
    grid[0].set_xticks(
        range(len(levels)), truncate_labels([level or "all" for level in levels], max(5, width // len(levels)))
    )
    figure.supxlabel(factors[-1], fontsize=11)
    figure.supylabel("Mean rating" if is_question else "Mean", fontsize=11)
    if any(styles):
        add_legend(figure)
    caption = f"{subject} by {format_list(factors)}: means with 95% intervals across people."
    if len(panels) > MAX_PANELS:
        caption += f" The first {MAX_PANELS} of {len(panels)} are drawn, and tables/condition_means.csv has all."
    return ReportFigure(name, caption, figure, means.drop(columns=["label", "line"]))


def _draw_lines(axes: "Axes", means: pd.DataFrame, x_column: str, levels: list[str], styles: Mapping[str, Any]) -> None:
    offsets = dict(zip(styles, np.linspace(-0.15, 0.15, len(styles) + 2)[1:-1], strict=True))
    for line, rows in means.groupby("line", sort=False):
        color, marker = styles[str(line)]
        errors = [rows["mean"] - rows["low"], rows["high"] - rows["mean"]]
        label = truncate_labels([line], 30)[0].lstrip("_")  # Matplotlib hides a label that starts with "_"
        x = rows[x_column].map(levels.index) + offsets[str(line)]
        axes.errorbar(x, rows["mean"], errors, color=color, marker=marker, markersize=4, capsize=3, label=label)
    axes.set_xlim(-0.5, len(levels) - 0.5)


def build_condition_findings(study: StudyAnalysis) -> list[Finding]:
    """One finding for all terms, from the p values that are corrected for the number of measures."""
    if (tests := study.conditions.tests).empty:
        return []
    question = f"Do the answers differ by {format_list(study.settings.by)}?"
    if (tested := tests.assign(label=_label_measures(tests, study)).dropna(subset="p")).empty:
        return [Finding(question, UNTESTABLE, "The section on conditions says why.")]
    significant = tested[tested["p_holm"] < study.settings.alpha]
    scope = format_count(tested["label"].nunique(), "measure")
    if significant.empty:
        return [Finding(question, UNCLEAR, f"No main effect or interaction was significant for {scope}.")]
    sentences = []
    for term, rows in significant.groupby("term", sort=False):
        best = rows.sort_values("p").to_dict("records")[0]
        others = f", and {format_count(len(rows) - 1, 'other measure')}" if len(rows) > 1 else ""
        subject = f"The interaction {_label_term(str(term))}" if ":" in str(term) else f"The factor {term}"
        measure = f"the rating of {best['label']}" if best["kind"] == QUESTION else best["label"]
        sentences.append(f"{subject} affects {measure} ({_describe_means(study, best)}{format_f_test(best)}){others}.")
    if tested["label"].nunique() > 1:
        sentences.append(f"These remain significant after correction for {scope}.")
    terms = format_list(map(_label_term, dict.fromkeys(significant["term"])))
    return [Finding(question, f"Yes, by {terms}.", " ".join(sentences))]


def _describe_means(study: StudyAnalysis, test: Mapping[Any, Any]) -> str:
    """Return the levels' means with a trailing separator, or "" unless there is one factor with few levels."""
    means, keys = study.conditions.means, ["design", "task", "kind", "measure"]
    rows = means[(means[keys] == pd.Series(test)[keys]).all(axis=1)]
    if len(study.settings.by) > 1 or len(rows) > MAX_LISTED_MEANS:
        return ""
    levels, digits = rows[get_level_column(test["term"])], TASKS[test["task"]].digits
    return (
        format_list(f"{format_number(m, digits)} in '{level}'" for level, m in zip(levels, rows["mean"], strict=True))
        + "; "
    )


def describe_condition_method(study: StudyAnalysis) -> Iterator[str]:
    if (tests := study.conditions.tests).empty:
        return
    main_effects = tests[tests["term"].isin(study.settings.by)].drop_duplicates("term")
    factors = format_list(f"{row['term']} ({row['varies']} participants)" for row in main_effects.to_dict("records"))
    yield (
        f"Participants' cell means were analysed by {factors} in a type III analysis of variance for each measure, "
        "and each term's p values were corrected for the number of measures by Holm's method."
    )
    if (tests["epsilon"] < 1).any():
        yield "Degrees of freedom of within-participant terms have the Greenhouse-Geisser correction."
    if (tests["item_count"] > 0).any():
        yield "Items were a random factor too: tests by participant and by item were combined as min F' (Clark 1973)."


SECTIONS = [
    StudySection(
        12,
        build_conditions_section,
        [EFFECT_FIGURE, QUESTION_FIGURE],
        build_condition_findings,
        describe_condition_method,
    )
]
