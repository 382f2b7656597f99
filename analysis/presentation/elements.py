"""The elements of a report section."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    evidence: str
    test: str = ""  # the name by which an analysis plan can make this its `primary_test`
    task: str = ""  # the task of `test`, if a section gives one finding for each task


@dataclass(frozen=True)
class ReportFigure:
    """A figure with the numbers behind it. `name` is the stem of its files."""

    name: str
    caption: str
    figure: "Figure"
    numbers: pd.DataFrame


@dataclass
class Section:
    title: str
    findings: list[Finding] = field(default_factory=list)
    figures: list[ReportFigure] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # by caption
    remarks: list[str] = field(default_factory=list)
