"""The report's section on held-out prediction and absolute fit."""

from functools import partial

import pandas as pd

from ...inference.group_analysis import GroupAnalysis
from ...inference.model_assessment import HELD_OUT_QUESTIONS
from ...presentation.elements import Section
from ...presentation.formatting import format_interval, format_number, format_p_value, format_participant_count
from ..model_findings import MODEL_DESCRIPTIONS, build_fit_finding, build_ranking_finding
from ..section_types import GroupSection

_format_error = partial(format_number, digits=2)


def build_assessment_section(analysis: GroupAnalysis) -> Section | None:
    findings = [found for found in (build_ranking_finding(analysis), build_fit_finding(analysis)) if found]
    if not findings:
        return None
    section = Section("Prediction and fit", findings)
    for assessment in analysis.assessments.values():
        label = assessment.requested.task.label
        if len(ranking := assessment.ranking):
            is_by_question = assessment.held_out == HELD_OUT_QUESTIONS
            source = "that person's other questions" if is_by_question else "all other people"
            caption = (
                f"The {label} of {format_participant_count(ranking['n'].iloc[0])}, each predicted from the fit to "
                f"{source}. The error is a person's root mean square; lower is better."
            )
            section.tables[caption] = _build_ranking_table(ranking)
        if len(table := assessment.absolute_fit):
            caption = (
                f"Mean {label} against each model's mean fit. The error is the root mean square over questions, "
                "and p is corrected for their number."
            )
            section.tables[caption] = _build_absolute_fit_table(table)
    names = dict.fromkeys(name for assessment in analysis.assessments.values() for name in assessment.model_names)
    section.remarks += [f"{name} is {MODEL_DESCRIPTIONS[name]}." for name in names if name in MODEL_DESCRIPTIONS]
    return section


def _build_ranking_table(ranking: pd.DataFrame) -> pd.DataFrame:
    columns = {"Model": ranking["model"], "Error": ranking["error"].map(_format_error)}
    columns["Above the best"] = ranking["excess"].where(ranking["rank"] > 1).map(_format_error)
    intervals = [format_interval(low, high, 2) for low, high in zip(ranking["low"], ranking["high"], strict=True)]
    return pd.DataFrame({**columns, "95% CI": intervals, "p": ranking["p"].map(format_p_value)})


def _build_absolute_fit_table(table: pd.DataFrame) -> pd.DataFrame:
    columns = {"Model": table["model"], "Error": table["rms_error"].map(_format_error)}
    columns |= {"p": table["p"].map(format_p_value), "Clearest miss": table["question"]}
    return pd.DataFrame(
        columns | {"People": table["observed"].map(format_number), "Fit": table["fitted"].map(format_number)}
    )


SECTIONS = [GroupSection(115, build_assessment_section, needs_network=False)]
