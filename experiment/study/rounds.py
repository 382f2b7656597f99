"""Rounds: the repetitions of steps for the levels of within-person factors and for items, and their balance."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from random import Random
from typing import TypedDict

from ..content.stimulus_context import Cell
from ..steps.base import shuffle_copy
from .schema import StudyFile

ITEM_SAMPLE, ITEM_ROTATION = "item_sample", "item_rotation"
Levels = dict[str, str]


class Round(TypedDict, total=False):
    """One repetition. It is stored with each of its trials."""

    levels: Levels  # of the within-person factors
    number: int  # 1-based, among the rounds of the innermost factors
    count: int
    item: str
    item_number: int  # 1-based, in the whole session
    item_count: int
    cast: dict[str, str]  # in place of the schedule's


@dataclass(frozen=True, eq=False)
class Block:
    """Steps that are repeated for each combination of levels of `factors` or, if there are none, for each item."""

    steps: frozenset[str]
    factors: Mapping[str, Sequence[str]]
    order: str

    @cached_property
    def crossed_levels(self) -> list[Levels]:
        return cross_levels(self.factors)

    @property
    def order_factor(self) -> str:
        return "_".join([*self.factors, "order"])

    @cached_property
    def orders(self) -> dict[str, list[Levels]]:
        """The counterbalanced orders, by name."""
        rows = ([self.crossed_levels[index] for index in row] for row in build_latin_square(len(self.crossed_levels)))
        return {" > ".join("+".join(levels.values()) for levels in row): row for row in rows}


def build_latin_square(size: int) -> list[list[int]]:
    """Return Williams's design: each index is equally often at each position, and directly after each other index.

    It has `size` rows if `size` is even, and twice as many otherwise.
    """
    first_row = [(position + 1) // 2 if position % 2 else -(position // 2) for position in range(size)]
    rows = [[(index + shift) % size for index in first_row] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 else rows


class RoundPlanner:
    """Decides which rounds a participant has. `cell=None` asks for every round that any participant can have."""

    def __init__(self, settings: StudyFile) -> None:
        self._items = settings.items
        within = {name: factor for name, factor in settings.factors.items() if factor.varies == "within"}
        blocks = []
        for steps in dict.fromkeys(frozenset(factor.repeat) for factor in within.values()):
            members = {name: factor for name, factor in within.items() if frozenset(factor.repeat) == steps}
            levels = {name: list(factor.levels) for name, factor in members.items()}
            blocks.append(Block(steps, levels, next(iter(members.values())).order))
        self.item_block = Block(frozenset(self._items.repeat), {}, self._items.order) if self._items else None
        # Outermost first. The sort is stable, so items lie inside a factor that repeats the same steps.
        self.blocks = sorted([*blocks, *filter(None, [self.item_block])], key=lambda block: -len(block.steps))

    @cached_property
    def enclosing_factors(self) -> dict[str, Sequence[str]]:
        """The within-person factors whose rounds contain the items."""
        enclosing = [block for block in self.blocks if self.item_block and block.steps >= self.item_block.steps]
        return {name: levels for block in enclosing for name, levels in block.factors.items()}

    @cached_property
    def strata(self) -> list[list[str]]:
        """The items' names, grouped by the levels that the items fix."""
        groups: dict[frozenset[tuple[str, str]], list[str]] = {}
        for name, item in self._items.scenarios.items() if self._items else ():
            groups.setdefault(frozenset(item.levels.items()), []).append(name)
        return list(groups.values())

    @cached_property
    def rotated_levels(self) -> list[Levels]:
        """The combinations of levels over which each item rotates across participants."""
        if not self._items or self._items.at_every_level:
            return [{}]
        fixed = {factor for item in self._items.scenarios.values() for factor in item.levels}
        return cross_levels({name: levels for name, levels in self.enclosing_factors.items() if name not in fixed})

    @cached_property
    def balancing_factors(self) -> dict[str, list[str]]:
        """The factors that are added to a participant's cell, so that assignment balances orders and items."""
        factors = {block.order_factor: list(block.orders) for block in self.blocks if block.order == "counterbalanced"}
        sample_count = 1
        if self._items and self._items.per_person:
            stratum_size = len(self.strata[0])
            sample_count = stratum_size // math.gcd(stratum_size, self._items.per_person // len(self.strata))
        for name, count in ((ITEM_SAMPLE, sample_count), (ITEM_ROTATION, len(self.rotated_levels))):
            if count > 1:
                factors[name] = [str(number) for number in range(1, count + 1)]
        return factors

    def expand_steps(self, names: Sequence[str], cell: Cell | None, rng: Random | None) -> list["Occurrence"]:
        """Return each occurrence of the steps `names`, in order. Nothing is shuffled if `rng` is None."""
        item_rounds: list[Round] = []
        occurrences = self._expand_run(names, self.blocks, {}, (), _Draw(cell, rng, item_rounds))
        for occurrence in occurrences:
            if "item" in occurrence.round:
                occurrence.round["item_count"] = len(item_rounds)
        return occurrences

    def _expand_run(
        self,
        names: Sequence[str],
        blocks: Sequence[Block],
        outer: Round,
        earlier: tuple["Occurrence", ...],
        draw: "_Draw",
    ) -> list["Occurrence"]:
        occurrences: list[Occurrence] = []
        for block, group in groupby(names, lambda name: next((b for b in blocks if name in b.steps), None)):
            run = list(group)
            if block is None:
                for name in run:
                    occurrences.append(Occurrence(name, outer, (*earlier, *occurrences)))
                continue
            entered = [block]
            rounds = self._list_rounds(block, outer, draw)
            if block.order == "shuffled" and (items := self.item_block) and self._is_interleaved(block, items):
                entered.append(items)
                rounds = draw.shuffle([inner for round_ in rounds for inner in self._list_rounds(items, round_, draw)])
            before, inner_blocks = (*earlier, *occurrences), [other for other in blocks if other not in entered]
            for round_ in rounds:
                if self.item_block in entered:
                    draw.item_rounds.append(round_)
                    round_["item_number"] = len(draw.item_rounds)
                occurrences += self._expand_run(run, inner_blocks, round_, before, draw)
        return occurrences

    def _is_interleaved(self, block: Block, items: Block) -> bool:
        return block is not items and block.steps == items.steps and items.order == "shuffled"

    def _list_rounds(self, block: Block, outer: Round, draw: "_Draw") -> list[Round]:
        outer_levels = outer.get("levels", {})
        if block is self.item_block:
            names = [name for name, levels in self._assign_items(draw.cell) if levels.items() <= outer_levels.items()]
            return [{**outer, "item": name} for name in (draw.shuffle(names) if block.order == "shuffled" else names)]
        sequence = block.crossed_levels
        if block.order == "shuffled":
            sequence = draw.shuffle(sequence)
        elif block.order == "counterbalanced" and draw.cell:
            sequence = block.orders[draw.cell[block.order_factor]]
        return [
            {**outer, "levels": outer_levels | levels, "number": number, "count": len(sequence)}
            for number, levels in enumerate(sequence, 1)
        ]

    def _assign_items(self, cell: Cell | None) -> Iterator[tuple[str, Levels]]:
        """Yield each item of `cell` with the levels at which it is shown.

        A sample is a window that moves cyclically through each stratum, so all samples together contain each item
        equally often. Over all rotations, each item of a sample has each combination of levels once.
        """
        assert self._items is not None
        scenarios, per_person = self._items.scenarios, self._items.per_person
        if cell is None:
            yield from ((name, item.levels) for name, item in scenarios.items())
            return
        sample_index, level_index = (int(cell.get(factor, 1)) - 1 for factor in (ITEM_SAMPLE, ITEM_ROTATION))
        levels_by_item = {}
        for stratum in self.strata:
            size = per_person // len(self.strata) if per_person else len(stratum)
            for offset in range(size):
                name = stratum[(sample_index * size + offset) % len(stratum)]
                levels_by_item[name] = self.rotated_levels[level_index % len(self.rotated_levels)]
                level_index += 1
        yield from (
            (name, item.levels | levels_by_item[name]) for name, item in scenarios.items() if name in levels_by_item
        )


@dataclass(frozen=True, eq=False)
class Occurrence:
    """One step in one round. `earlier` omits the previous rounds of the blocks that contain it."""

    step: str
    round: Round
    earlier: tuple["Occurrence", ...]


@dataclass(frozen=True)
class _Draw:
    cell: Cell | None
    rng: Random | None
    item_rounds: list[Round]

    def shuffle(self, values: list) -> list:
        return shuffle_copy(values, self.rng) if self.rng else values


def cross_levels(factors: Mapping[str, Sequence[str]]) -> list[Levels]:
    return [dict(zip(factors, levels, strict=True)) for levels in product(*factors.values())]
