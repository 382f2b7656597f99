"""Lays variables out on a ring, so that every candidate has them in the same positions and only the arrows differ."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from textwrap import wrap
from unicodedata import east_asian_width

from ...causal.network import Link

LETTER_WIDTH, LINE_HEIGHT, MARGIN, MAX_LINE_LENGTH = 9, 18, 2, 12
PADDING = complex(8, 6)
ARROW_LENGTH_PER_VARIABLE, MIN_RADIUS, ARROW_GAP = 10, 50, 3


@dataclass(frozen=True)
class Ring:
    """A position is the centre of a box, as the complex number x + iy."""

    size: complex
    box_size: complex
    positions: Mapping[str, complex]
    labels: Mapping[str, list[str]]
    line_height: int = LINE_HEIGHT

    def locate_arrow(self, link: Link) -> tuple[complex, complex, float]:
        """Return the arrow's start, its end, and its angle in degrees."""
        start, end = self.positions[link.causes[0]], self.positions[link.effect]
        direction = (end - start) / abs(end - start)
        inset = _measure_inset(direction, self.box_size)
        angle = math.degrees(math.atan2(direction.imag, direction.real))
        return start + inset * direction, end - (inset + ARROW_GAP) * direction, angle


def layout_ring(names: Mapping[str, str]) -> Ring:
    """`names` has the label of each role, in counterclockwise order from the top."""
    labels = {role: wrap(name, MAX_LINE_LENGTH, break_long_words=False) or [""] for role, name in names.items()}
    columns = max(_count_columns(line) for lines in labels.values() for line in lines)
    box = complex(LETTER_WIDTH * columns, LINE_HEIGHT * max(map(len, labels.values()))) + 2 * PADDING
    angles = [2 * math.pi * index / len(names) for index in range(len(names))]
    points = [complex(-math.sin(angle), -math.cos(angle)) for angle in angles]
    offsets = [first - second for first, second in combinations(points, 2)]
    min_length = ARROW_LENGTH_PER_VARIABLE * len(names)
    radius = max(MIN_RADIUS, *((2 * _measure_inset(d / abs(d), box) + min_length) / abs(d) for d in offsets))
    low = radius * complex(min(p.real for p in points), min(p.imag for p in points))
    high = radius * complex(max(p.real for p in points), max(p.imag for p in points))
    border = box / 2 + complex(MARGIN, MARGIN)
    positions = {role: radius * point - low + border for role, point in zip(names, points, strict=True)}
    return Ring(high - low + 2 * border, box, positions, labels)


def _count_columns(line: str) -> int:
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in line)


def _measure_inset(direction: complex, box_size: complex) -> float:
    """Return the distance from a box's centre to its edge, along the unit vector `direction`."""
    return 0.5 / max(abs(direction.real) / box_size.real, abs(direction.imag) / box_size.imag)
