"""Participant progress by condition. Usable completions come from cached counts; only the rest are scanned."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection, func, or_, select

from ...experiment import Study
from ...experiment.table_schema import COMPLETED, ERASED, IN_PROGRESS
from ..storage.assignment import get_idle_cutoff, list_manipulated_factors, serialize_cell
from ..storage.schema import EXCLUSION, completions, participants
from .renderer import format_condition


@dataclass
class FunnelCounts:
    """`standing` counts usable, excluded, at_work, idle, declined and failed_quiz. The categories are disjoint."""

    standing: Counter[str] = field(default_factory=Counter)
    reached: Counter[str] = field(default_factory=Counter)  # by step
    could_reach: Counter[str] = field(default_factory=Counter)  # by step: participants whose condition includes it

    def add_participants(self, standing: str, count: int, steps: list[str], furthest: str) -> None:
        self.standing[standing] += count
        self.could_reach.update(dict.fromkeys(steps, count))
        self.reached.update(dict.fromkeys(steps[: steps.index(furthest) + 1] if steps else (), count))


@dataclass
class Funnel:
    everyone: FunnelCounts
    by_condition: dict[str, FunnelCounts]
    by_levels: dict[str, FunnelCounts]  # by the levels of the manipulated factors alone
    other_designs: dict[str, FunnelCounts]


def build_funnel(connection: Connection, study: Study) -> Funnel:
    cells = {serialize_cell(cell): cell for cell in study.cells}
    format_levels = partial(format_condition, study, factors=list_manipulated_factors(study))
    result = Funnel(
        FunnelCounts(),
        {format_condition(study, cell): FunnelCounts() for cell in study.cells},
        {format_levels(cell): FunnelCounts() for cell in study.cells},
        defaultdict(FunnelCounts),
    )
    columns = participants.c
    recent = columns.seen_at >= get_idle_cutoff(study)
    not_usable = (
        select(columns.design, columns.cell, columns.status, columns.step)
        .add_columns(EXCLUSION.is_not(None).label("excluded"), recent.label("recent"))
        .where(or_(columns.status.not_in((COMPLETED, ERASED)), EXCLUSION.is_not(None)))
        .subquery()
    )
    counts = [
        (design, cell, _classify_participant(status, excluded, is_recent), step, count)
        for design, cell, status, step, excluded, is_recent, count in connection.execute(
            select(not_usable, func.count()).group_by(*not_usable.c)
        )
    ]
    last_step = study.settings.steps[-1].name
    counts += [
        (design, cell, "usable", last_step, n) for design, cell, n in connection.execute(select(completions)) if n
    ]
    for design, cell, standing, step, count in counts:
        if design != study.design:
            result.other_designs[design].add_participants(standing, count, [], step)
            continue
        steps = [step.name for step in study.get_steps(cells[cell])]
        condition, levels = format_condition(study, cells[cell]), format_levels(cells[cell])
        for funnel_counts in (result.everyone, result.by_condition[condition], result.by_levels[levels]):
            funnel_counts.add_participants(standing, count, steps, step)
    return result


def _classify_participant(status: str, excluded: bool, recent: bool) -> str:
    if excluded:
        return "excluded"
    return ("at_work" if recent else "idle") if status == IN_PROGRESS else status
