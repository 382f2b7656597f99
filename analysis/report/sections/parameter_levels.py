"""The report's section on the parameters of `vary`: their estimates at each level, and the test between the levels."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...common.plotting import DARK, MAX_POINTS, add_legend, create_panels, set_length_ticks, truncate_labels
from ...common.text_format import format_count, format_list
from ...data import get_natural_sort_key
from ...inference.parameter_tests import ESTIMATES, JACKKNIFE_GROUP_COUNT, SCORES
from ...inference.study_analysis import StudyAnalysis
from ...models import Sampler
from ...models.bound_model import get_base_name
from ...presentation.elements import Finding, ReportFigure, Section
from ...presentation.f_tests import format_f_test
from ...presentation.formatting import (
    UNCLEAR,
    UNTESTABLE,
    drop_empty_columns,
    format_interval,
    format_number,
    format_p_statement,
    format_p_value,
    format_participant_count,
)
from ...tasks.registry import TASKS
from ..section_types import StudySection

FIGURE_NAME, PRIMARY_TEST_NAME, LENGTH = "parameter_levels", "vary", "chain_length"
KEYS = ["design", "task", "model", "parameter"]
Record = dict[Any, Any]


def build_levels_section(study: StudyAnalysis) -> Section | None:
    if (tests := study.conditions.parameter_tests).empty:
        return None
    section, levels = Section("Parameters by level"), study.conditions.parameter_levels
    if len(levels):
        section.figures.append(_plot_estimates(study.conditions.level_estimates))
        section.tables["Each level's estimates across people."] = _build_records_table(
            study,
            levels,
            lambda row: {
                "Level": f"{row['factor']} = {row['level']}",
                "n": row["n"],
                "Median": format_number(row["median"], _get_digits(row)),
                "Quartiles": format_interval(row["lower_quartile"], row["upper_quartile"], _get_digits(row)),
            },
        )
    section.tables["Whether each parameter differs between the levels."] = _build_records_table(
        study,
        tests,
        lambda row: {
            "Factor": f"{row['factor']}, {'within' if row['is_within'] else 'between'} people",
            "n": row["n"],
            "Test": format_f_test(row),
            "p if others may differ too": format_p_value(row["p_specific"]),
        },
    )
    section.remarks.append(
        "Single estimates are noisy and bounded, and are more biased at a level with fewer or noisier answers. "
        "Read their medians as a description, and rely on the test."
    )
    return section


def _get_digits(row: Record) -> int:
    return 1 if row["parameter"] in (LENGTH, "scale") else 2


def _label_parameter(name: str) -> str:
    return get_base_name(name).replace("_", " ") + name.removeprefix(get_base_name(name))


def _build_records_table(
    study: StudyAnalysis, table: pd.DataFrame, build_cells: Callable[[Record], Record]
) -> pd.DataFrame:
    rows = [
        {
            "Design": row["design"] if study.has_several_designs else "",
            "Fit": f"{row['model']}, {TASKS[row['task']].label}",
            "Parameter": _label_parameter(row["parameter"]),
            **build_cells(row),
        }
        for row in table.sort_values(KEYS, kind="stable").to_dict("records")
    ]
    return drop_empty_columns(pd.DataFrame(rows))


def _plot_estimates(estimates: pd.DataFrame) -> ReportFigure:
    panels = list(estimates.groupby(KEYS, sort=False))
    figure, grid = create_panels(len(panels), 2, 2.8)
    for axes, (_, rows) in zip(grid, panels, strict=True):
        first, table = rows.iloc[0], rows.pivot_table("value", "participant", "level")
        table = table[sorted(table.columns, key=get_natural_sort_key)]
        medians, x = table.median().to_numpy(), np.arange(len(table.columns))
        values = table.to_numpy()[:MAX_POINTS]
        if first["parameter"] == LENGTH:
            values, medians = 1 / values, 1 / medians
            set_length_ticks(axes.yaxis, float(np.nanmax(values)))
            axes.invert_yaxis()
        jitter = 0.3 * (np.arange(len(values)) * 0.618 % 1 - 0.5)
        axes.plot(x[:, None] + jitter, values.T, ".-", color="#909090", linewidth=0.3, markersize=4, label="a person")
        axes.plot(x, medians, "o", color=DARK, markersize=8, label="median")
        axes.set_xticks(x, truncate_labels(list(table.columns), max(5, 30 // len(x))))
        axes.set(xlim=(-0.5, len(x) - 0.5), xlabel=first["factor"], ylabel=_label_parameter(first["parameter"]))
        axes.set_title(f"{first['model']}, {TASKS[first['task']].label}")
    add_legend(figure)
    caption = "Each person's estimate at each level. A line joins one person's estimates."
    return ReportFigure(FIGURE_NAME, caption, figure, estimates)


def build_level_findings(study: StudyAnalysis) -> list[Finding]:
    """One finding for each parameter and design: in the plan's task or the first, under the sampler if fitted."""
    if (tests := study.conditions.parameter_tests).empty:
        return []
    rank = 2 * (tests["task"] != (study.plan.primary_task or tests["task"].iloc[0])) + (tests["model"] != Sampler.name)
    best = rank.groupby([tests["parameter"], tests["design"]], sort=False).idxmin()
    return [_build_finding(study, test) for test in tests.loc[best].to_dict("records")]


def _build_finding(study: StudyAnalysis, test: Record) -> Finding:
    label = _label_parameter(test["parameter"])
    question = f"Does the {label} differ by {test['factor']}"
    question += f" in design {test['design']}?" if study.has_several_designs else "?"
    if np.isnan(test["p"]):
        reason = "Too few people answered at each level."
        if test["method"] == ESTIMATES and not test["n"]:
            reason = (
                f"The levels share no question that depends on the {label}, and one level's own questions do not "
                "separate it from the other parameters. Ask more kinds of question, or hold parameters with --fix."
            )
        return Finding(question, UNTESTABLE, reason, PRIMARY_TEST_NAME, test["task"])
    if test["p"] >= study.settings.alpha:
        answer = UNCLEAR
    elif test["df1"] > 1:
        answer = "Yes."
    else:
        smaller, larger = ("shorter", "longer") if test["parameter"] == LENGTH else ("lower", "higher")
        direction = larger if test["difference"] > 0 else smaller
        answer = f"Yes, it is {direction} in '{test['first_level']}' than in '{test['last_level']}'."
    sample = format_count(test["n"], "repetition") if test["is_single_agent"] else format_participant_count(test["n"])
    evidence = f"In {TASKS[test['task']].label}, under the model {test['model']}: {format_f_test(test)}; {sample}."
    summary = study.conditions.parameter_levels
    if len(summary) and len(rows := summary[(summary[KEYS] == pd.Series(test)[KEYS]).all(axis=1)]):
        medians = (f"{format_number(r['median'], _get_digits(r))} in '{r['level']}'" for r in rows.to_dict("records"))
        evidence += f" The median estimate is {format_list(medians)}."
    if test["p"] < study.settings.alpha and not test["p_specific"] < study.settings.alpha:
        answer = f"{answer.removesuffix('.')}, provided that the other parameters do not differ."
    if test["p"] < study.settings.alpha and test["method"] == SCORES and not np.isnan(test["p_specific"]):
        evidence += f" If the other parameters may differ too, {format_p_statement(test['p_specific'])}."
    if test["method"] == ESTIMATES:
        evidence += " The levels share no question, so this test is approximate, and holds only if the model is right."
    return Finding(question, answer, evidence, PRIMARY_TEST_NAME, test["task"])


def describe_level_method(study: StudyAnalysis) -> Iterator[str]:
    if (tests := study.conditions.parameter_tests).empty:
        return
    for (parameter, factor), rows in tests.groupby(["parameter", "factor"], sort=False):
        label = _label_parameter(str(parameter))
        yield f"The {label} was fitted for each level of {factor}, with each participant's other parameters shared."
        name = "a paired test" if rows["is_within"].iloc[0] else "Welch's test"
        if (rows["method"] == SCORES).any():
            yield (
                f"The levels were compared by {name} on one score for each participant and level: the answers' "
                f"deviations from each question's mean, weighted by their derivative with respect to the {label} at "
                "the fit to all answers, after removing a uniform pull toward the middle of the scale."
            )
        if (rows["method"] == ESTIMATES).any():
            yield (
                f"The levels shared no question, so the {label} was estimated once at each level, from all its "
                "answers, with all other parameters and a uniform pull toward the middle of the scale free. The "
                f"estimates were compared by {name} on the pseudo-values of a jackknife over up to "
                f"{JACKKNIFE_GROUP_COUNT} groups of participants."
            )


SECTIONS = [StudySection(10, build_levels_section, [FIGURE_NAME], build_level_findings, describe_level_method)]
