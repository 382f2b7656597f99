"""Positions the variables and links of the editable drawing: causes above their effects, unlinked variables below."""

import math
from dataclasses import dataclass

from ...experiment import Network
from ...experiment.causal.network import Link

NODE_WIDTH, NODE_HEIGHT = 168, 56
COLUMN_PITCH, ROW_PITCH = 184, 120
MIN_WIDTH, MARGIN, MAX_UNLINKED_PER_ROW = 400, 24, 4
Point = tuple[float, float]


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    centers: dict[str, Point]
    paths: dict[Link, list[str]]  # SVG path data, one for each cause


def layout_network(network: Network, min_width: float = MIN_WIDTH) -> Drawing:
    linked = [role for role in network.variables if any(role in (*x.causes, x.effect) for x in network.links)]
    rows = [
        [role for role in linked if network.depths[role] == depth]
        for depth in sorted({network.depths[r] for r in linked})
    ]
    unlinked = [role for role in network.variables if role not in linked]
    rows += [unlinked[start : start + MAX_UNLINKED_PER_ROW] for start in range(0, len(unlinked), MAX_UNLINKED_PER_ROW)]
    width = max(min_width, COLUMN_PITCH * max(map(len, rows), default=0) + MARGIN)
    centers: dict[str, Point] = {}
    for row_index, row in enumerate(rows):
        # Ordering by the mean position of the parents avoids most crossings.
        row.sort(key=lambda role: sum(centers[p][0] - width / 2 for p in network.get_parents(role)))
        for index, role in enumerate(row):
            x = width / 2 + (index - (len(row) - 1) / 2) * COLUMN_PITCH
            centers[role] = x, MARGIN + NODE_HEIGHT / 2 + row_index * ROW_PITCH
    paths = {link: [_build_path(centers, cause, link) for cause in link.causes] for link in network.links}
    return Drawing(width, 2 * MARGIN + NODE_HEIGHT + max(len(rows) - 1, 0) * ROW_PITCH, centers, paths)


def _build_path(centers: dict[str, Point], cause: str, link: Link) -> str:
    (x1, y1), (x2, y2) = centers[cause], centers[link.effect]
    if y2 - y1 > ROW_PITCH:  # curves around the rows in between
        side = math.copysign(1, x1 - x2)
        x1, x2 = x1 + side * NODE_WIDTH / 2, x2 + side * (NODE_WIDTH / 2 + 4)
        return f"M{x1},{y1} C{x1 + side * 70},{y1 + 40} {x2 + side * 70},{y2 - 40} {x2},{y2}"
    y1, y2 = y1 + NODE_HEIGHT / 2, y2 - NODE_HEIGHT / 2 - 4
    if len(link.causes) > 1:  # joint causes meet before their effect
        return f"M{x1},{y1} L{x2},{y2 - 26} L{x2},{y2}"
    return f"M{x1},{y1} L{x2 + max(-40, min(40, (x1 - x2) / 4))},{y2}"
