"""Balanced assignment of participants to conditions, and the test for whether a study is full."""

import json
from collections import Counter
from datetime import datetime, timedelta
from functools import lru_cache
from random import Random

from sqlalchemy import Connection, bindparam, func, select

from ...experiment import Study
from ...experiment.content.stimulus_context import Cell
from ...experiment.table_schema import COMPLETED
from .schema import EXCLUSION, completions, get_utc_now, participants

_columns = participants.c
_occupies_slot = _columns.holds_place == True  # noqa: E712 - SQLite uses the index only for =
_RELEASE_IDLE_SLOTS = (
    participants.update().where(_occupies_slot, _columns.seen_at < bindparam("since")).values(holds_place=False)
)
_USABLE_COUNTS = select(completions.c.cell, completions.c.count).where(completions.c.design == bindparam("design"))
_USABLE_CELLS = select(_columns.design, _columns.cell).where(_columns.status == COMPLETED, EXCLUSION.is_(None))
_active_cells = select(_columns.cell).where(_occupies_slot, _columns.design == bindparam("design"))
_most_recent = _active_cells.order_by(_columns.seen_at.desc(), _columns.id.desc()).limit(bindparam("limit")).subquery()
_ACTIVE_COUNTS = _active_cells.add_columns(func.count()).group_by(_columns.cell)
_RECENT_ACTIVE_COUNTS = select(_most_recent.c.cell, func.count()).group_by(_most_recent.c.cell)


def serialize_cell(cell: Cell) -> str:
    return json.dumps(cell, sort_keys=True)


def count_usable_by_cell(connection: Connection, design: str) -> Counter[str]:
    return Counter(dict(connection.execute(_USABLE_COUNTS, {"design": design}).all()))


def get_idle_cutoff(study: Study) -> datetime:
    """An unfinished participant whose last answer is older than this is idle."""
    return get_utc_now() - timedelta(minutes=study.settings.recruiting.idle_minutes)


def recompute_completion_counts(connection: Connection) -> None:
    """Recompute the cached counts of usable completions from the participants table."""
    usable = _USABLE_CELLS.add_columns(func.count())
    connection.execute(completions.update().values(count=0))
    for design, cell, count in connection.execute(usable.group_by(_columns.design, _columns.cell)).all():
        connection.execute(completions.update().filter_by(design=design, cell=cell).values(count=count))


def update_completion_count(connection: Connection, participant_id: int, increment: int) -> None:
    """Add `increment` to the cached count of the participant's cell, if they are usable. It scans no table."""
    if row := connection.execute(_USABLE_CELLS.where(_columns.id == participant_id)).first():
        update = completions.update().filter_by(design=row.design, cell=row.cell)
        connection.execute(update.values(count=completions.c.count + increment))


def count_needed(study: Study, usable_counts: Counter[str], target: int | None) -> int | None:
    """The usable completions still needed, given `usable_counts`: 0 if full, None without a target.

    Reaching `target` is not enough while a cell, a set of materials, a combination of the manipulated factors or an
    order has less than its equal share, rounded down. That happens when a replacement was assigned for someone who then
    finished after all.
    """
    if not target:
        return None
    factors = tuple(study.factors)
    margins = [
        factors,
        tuple(factor for factor in study.between_factors if factor != "order"),
        list_manipulated_factors(study),
    ]
    # With more than two orders, assign_condition can miss an order's share by one even if nobody drops out.
    if len(study.orders) == 2:
        margins.append(("order",))
    counts = [(cell, usable_counts[key]) for key, cell in index_cells(study).items()]
    deficits = [0]
    for margin in margins:
        totals = _sum_by_level(counts, margin)
        deficits.append(sum(max(0, target // len(totals) - total) for total in totals.values()))
    return max(target - usable_counts.total(), *deficits)


def assign_condition(
    connection: Connection, study: Study, usable_counts: Counter[str], target: int | None, rng: Random
) -> Cell:
    """Return the cell with the lowest sum of `usable_counts` and active participants who are expected to finish."""
    connection.execute(_RELEASE_IDLE_SLOTS, {"since": get_idle_cutoff(study)})
    active_counts = Counter(dict(connection.execute(_ACTIVE_COUNTS, {"design": study.design}).all()))
    needed_count = count_needed(study, usable_counts, target)
    # A newcomer beyond the number needed replaces whoever has been inactive longest. Twice that number before the
    # first completion is a launch burst instead, which is spread evenly.
    if (
        needed_count
        and needed_count <= active_counts.total()
        and (usable_counts.total() or active_counts.total() < 2 * needed_count)
    ):
        active_counts = Counter(
            dict(connection.execute(_RECENT_ACTIVE_COUNTS, {"design": study.design, "limit": needed_count - 1}).all())
        )
    cell_counts = [(cell, usable_counts[key] + active_counts[key]) for key, cell in index_cells(study).items()]
    min_count = min(count for _, count in cell_counts)

    # Break ties by the lowest marginal totals, so that a study that stops early is still balanced on each factor.
    crossed = [factor for factor, levels in study.factors.items() if len(levels) > 1]
    materials = tuple(factor for factor in crossed if factor != "order" and factor in study.between_factors)
    manipulated = list_manipulated_factors(study)
    margins = [materials, manipulated, (*manipulated, *study.rounds.balancing_factors)]
    margins += [("order",), (*manipulated, "order")]
    margins += [tuple(f for f in materials if f not in manipulated), *((f,) for f in reversed(crossed))]
    totals = {margin: _sum_by_level(cell_counts, margin) for margin in dict.fromkeys(margins) if margin}

    def get_tie_break_key(cell: Cell) -> list[float]:
        return [*(by_level[tuple(map(cell.get, margin))] for margin, by_level in totals.items()), rng.random()]

    return min((cell for cell, count in cell_counts if count == min_count), key=get_tie_break_key)


@lru_cache(maxsize=64)
def index_cells(study: Study) -> dict[str, Cell]:
    return {serialize_cell(cell): cell for cell in study.cells}


def list_manipulated_factors(study: Study) -> tuple[str, ...]:
    """The between-participant factors whose combinations the analysis compares, unlike materials and orders."""
    names = ("network", *study.declared_factors)
    return tuple(name for name in names if len(study.between_factors.get(name, ())) > 1)


def _sum_by_level(counts: list[tuple[Cell, int]], factors: tuple[str, ...]) -> Counter[tuple[str | None, ...]]:
    """The total of `counts` for each combination of levels of `factors`, including totals of 0."""
    totals = Counter[tuple[str | None, ...]]()
    for cell, count in counts:
        totals[tuple(map(cell.get, factors))] += count
    return totals
