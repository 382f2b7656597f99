"""Turns sections into files: figures, tables for LaTeX, and a self-contained page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..common.output_files import TABLES
from ..presentation.elements import Finding, ReportFigure, Section
from ..presentation.formatting import format_number
from .figure_writer import FigureWriter

MAX_DISPLAYED_ROWS = 60
_LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {letter: f"${letter}$" for letter in "<>|"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
_LATEX |= {"∞": r"$\infty$", "−": "$-$", "\n": " ", "\r": " "}


@dataclass(frozen=True)
class SummaryBlock:
    """What the first screen says about one group."""

    title: str
    lead: str
    findings: list[Finding]
    labels: Mapping[str, str | bool] = field(default_factory=dict)  # the columns that identify the group


@dataclass
class GroupSections:
    """The sections about one group of people. `suffix` keeps its files apart from another's."""

    title: str
    suffix: str
    sections: list[Section]

    @property
    def figures(self) -> list[ReportFigure]:
        return [figure for section in self.sections for figure in section.figures]


def get_latex_path(page: str) -> str:
    return f"{TABLES}/{Path(page).stem}.tex"


def mark_simulated(figures: Iterable[ReportFigure]) -> None:
    for figure in figures:
        figure.figure.supxlabel("Simulated data", x=0.99, ha="right", fontsize=9, color="#9a4b00")


def write_html_report(
    output_directory: Path,
    page: str,
    title: str,
    summaries: list[SummaryBlock],
    parts: list[GroupSections],
    methods: list[str],
    simulated: bool,
    notes: Sequence[str] = (),
    notice: str = "",
    figure_writer: FigureWriter | None = None,
) -> None:
    """Write the file `page`, every figure with its numbers, and every table as LaTeX.

    `figure_writer` may have queued some of the figures already.
    """
    (output_directory / TABLES).mkdir(exist_ok=True)
    figure_writer = figure_writer or FigureWriter(output_directory, simulated)
    latex = ["% Needs the packages adjustbox and booktabs."]
    for part in parts:
        figure_writer.add_figures(part.figures, part.suffix)
        prefix = ("Simulated data. " if simulated else "") + (f"{part.title}. " if part.title else "")
        for section in part.sections:
            latex += [_format_latex_table(prefix + caption, table) for caption, table in section.tables.items()]
    (output_directory / get_latex_path(page)).write_text("\n".join(latex), "utf-8")
    jinja = Environment(
        loader=PackageLoader(__package__ or "", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    jinja.filters |= {"cell": _format_cell, "alignments": _get_alignments}
    header = {"title": title, "simulated": simulated, "notice": notice, "summaries": summaries, "notes": notes}
    images = figure_writer.write_files()
    html = jinja.get_template("page.html").render(
        header, parts=parts, images=images, methods=methods, max_rows=MAX_DISPLAYED_ROWS
    )
    (output_directory / page).write_text(html, "utf-8")


def _format_cell(value: str | float) -> str:
    if pd.isna(value):
        return ""
    return format_number(value, 3 if abs(value) < 1 else 1) if isinstance(value, float) else str(value)


def _get_alignments(table: pd.DataFrame) -> str:
    """A letter for each column: words line up on the left, and numbers on the right."""
    has_words = (any(_format_cell(value)[:1].isalpha() for value in column) for _, column in table.items())
    return "".join("l" if words or not index else "r" for index, words in enumerate(has_words))


def _format_latex_table(caption: str, table: pd.DataFrame) -> str:
    def escape_text(text: str) -> str:
        return re.sub(r"(?<!\S)-(?=\d)", "$-$", text.translate(str.maketrans(_LATEX)))

    def format_row(cells: Iterable[Any]) -> str:
        return " & ".join(escape_text(_format_cell(cell)) for cell in cells) + r" \\"

    lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{escape_text(caption)}}}"]
    lines += [r"\begin{adjustbox}{max width=\linewidth}"]
    lines += [rf"\begin{{tabular}}{{{_get_alignments(table)}}}", r"\toprule", format_row(table.columns), r"\midrule"]
    lines += [*map(format_row, table.itertuples(index=False)), r"\bottomrule", r"\end{tabular}"]
    lines += [r"\end{adjustbox}", r"\end{table}", ""]
    return "\n".join(lines)
