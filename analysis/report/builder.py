"""Finds the sections in `sections/`, and assembles the report from them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..common.discovery import import_submodules
from ..common.output_files import TABLES
from ..common.plotting import use_plot_style
from ..inference.study_analysis import StudyAnalysis
from ..presentation.elements import Section
from .figure_writer import FigureWriter
from .first_screen import build_summary_blocks
from .methods_text import build_methods_text
from .section_types import GroupSection, StudySection
from .study_text import describe_plan_status
from .writer import GroupSections, SummaryBlock, get_latex_path, mark_simulated, write_html_report

_modules = import_submodules(f"{__package__}.sections")
SECTIONS: list[GroupSection | StudySection] = sorted(
    (section for module in _modules for section in module.SECTIONS), key=lambda section: section.order
)
STUDY_SECTIONS = [section for section in SECTIONS if isinstance(section, StudySection)]
GROUP_SECTIONS = [section for section in SECTIONS if isinstance(section, GroupSection)]
FIGURE_NAMES = [name for section in SECTIONS for name in section.figure_names]
PAGE, METHODS_FILE = "report.html", f"{TABLES}/methods.txt"
REPORT_FILES = (PAGE, get_latex_path(PAGE), METHODS_FILE)


def build_first_screen(study: StudyAnalysis) -> list[SummaryBlock]:
    return build_summary_blocks(study, [found for spec in STUDY_SECTIONS for found in spec.build_findings(study)])


@use_plot_style()
def build_sections(study: StudyAnalysis, figure_writer: FigureWriter | None = None) -> list[GroupSections]:
    """Build the sections, and pass each figure to `figure_writer` as soon as it is drawn."""

    def build_part(title: str, suffix: str, specs: Sequence[GroupSection | StudySection], source: Any) -> GroupSections:
        built = list[tuple[int, Section]]()
        # Sections with figures come first, so that those are saved while the other sections are computed.
        for index, spec in sorted(enumerate(specs), key=lambda entry: not entry[1].figure_names):
            if section := spec.build(source):
                built.append((index, section))
                if study.simulated:
                    mark_simulated(section.figures)
                if figure_writer:
                    figure_writer.add_figures(section.figures, suffix)
        return GroupSections(title, suffix, [section for _, section in sorted(built)])

    parts = [shared] if (shared := build_part("", "", STUDY_SECTIONS, study)).sections else []
    for analysis in (*study.pooled_analyses, *study.reported_analyses):
        specs = [spec for spec in GROUP_SECTIONS if not (spec.needs_network and analysis.group.networks)]
        parts.append(build_part(analysis.title, analysis.file_suffix, specs, analysis))
    return parts


def write_report(study: StudyAnalysis, get_blocks: Callable[[], list[SummaryBlock]], output_directory: Path) -> None:
    """`get_blocks` returns the result of `build_first_screen`. It is called once the figures are queued."""
    figure_writer = FigureWriter(output_directory, study.simulated)
    parts, blocks = build_sections(study, figure_writer), get_blocks()
    section_methods = [sentence for spec in STUDY_SECTIONS for sentence in spec.describe_method(study)]
    methods = build_methods_text(study, section_methods)
    notice = " ".join(describe_plan_status(study))
    title = study.plan.title or "Causal reasoning report"
    write_html_report(
        output_directory,
        PAGE,
        title,
        blocks,
        parts,
        methods,
        study.simulated,
        study.format_notes(),
        notice,
        figure_writer,
    )
    (output_directory / METHODS_FILE).write_text("\n\n".join(methods) + "\n", "utf-8")
