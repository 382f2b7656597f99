"""How a module in `sections/` declares its sections, as the list `SECTIONS`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ..inference.group_analysis import GroupAnalysis
from ..inference.study_analysis import StudyAnalysis
from ..presentation.elements import Finding, Section


@dataclass(frozen=True)
class GroupSection:
    """A section for each group. `build` returns None where it does not apply."""

    order: int  # the tasks' own sections come before 100
    build: Callable[[GroupAnalysis], Section | None]
    figure_names: Sequence[str] = ()  # all that `build` may return, so that a later run can delete them
    needs_network: bool = True  # false if it applies also to the fits across networks


@dataclass(frozen=True)
class StudySection:
    """A section across groups, which precedes theirs. `build_findings` adds to the first screen."""

    order: int
    build: Callable[[StudyAnalysis], Section | None]
    figure_names: Sequence[str] = ()
    build_findings: Callable[[StudyAnalysis], list[Finding]] = lambda _study: []
    describe_method: Callable[[StudyAnalysis], Iterable[str]] = lambda _study: ()  # sentences of the methods text
