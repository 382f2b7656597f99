"""Lays a network out in rows, with causes above their effects, or beside them if that fits a phone better."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from unicodedata import category, east_asian_width
from unicodedata import name as unicode_name

from ...experiment import Network
from ...experiment.content.markdown import capitalize_sentence
from ...experiment.content.numbers import Subject, format_percentage
from ...experiment.content.stimulus_context import StimulusContext

BOX_WIDTH, DUMMY_NODE_WIDTH, NEIGHBOUR_GAP, ROW_GAP, JUNCTION_GAP, ARROWHEAD_SPACING = 148, 12, 16, 48, 28, 18
LINE_HEIGHT, PADDING, MARGIN, MAX_LINE_COLUMNS = 18, 9, 2, 16
NUMBER_GAP = 20  # added between rows, for the strengths
PHONE_WIDTH = 400
MAX_LETTER_WIDTH = 9  # of an average letter, in the widest common system font
# Scripts without spaces between words, apart from the East Asian ones, which are recognised by their width.
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    x: float  # of the centre
    y: float
    lines: list[str]


@dataclass(frozen=True)
class Arrow:
    """Always laid out downward. A sideways diagram mirrors its arrows in the diagonal."""

    path: str
    tip: Point
    inhibits: bool


@dataclass(frozen=True)
class Diagram:
    width: float
    height: float
    box_size: Point
    sideways: bool
    boxes: list[Box]
    arrows: list[Arrow]
    junctions: list[Point]  # where the causes of a conjunction meet
    labels: list[tuple[float, float, str]]  # the x, y and text of each instructed strength
    line_height: float = LINE_HEIGHT


def layout_diagram(context: StimulusContext, network: Network, with_numbers: bool = False) -> Diagram:
    """`network` is the context's own, or a rival over the same variables. `with_numbers` adds instructed numbers."""
    # A rival that only lacks links keeps the taught layout, so that the two are easy to compare.
    reference = context.network if set(network.links) <= set(context.network.links) else network
    labels = {name: _wrap_label(capitalize_sentence(context.describe_value(name))) for name in network.variables}
    numbers = {
        subject: context.format_message("diagram_number", number=format_percentage(probability))
        for subject, probability in (context.diagram_numbers.items() if with_numbers else ())
    }
    labels |= {name: [*lines, numbers[name]] for name, lines in labels.items() if name in numbers}
    layouts = (_compute_layout(network, reference, labels, numbers, sideways) for sideways in (False, True))
    return min(layouts, key=lambda diagram: max(diagram.width, PHONE_WIDTH))


def _compute_layout(
    network: Network, reference: Network, labels: dict[str, list[str]], numbers: Mapping[Subject, str], sideways: bool
) -> Diagram:
    def orient_point(across: float, along: float) -> Point:
        return (along, across) if sideways else (across, along)

    routes, rows = _assign_rows(reference)
    max_in_degree = max(len(reference.get_incoming_links(name)) for name in labels) if sideways else 0
    longest_line = max(_count_columns(line) for lines in labels.values() for line in lines)
    box_size = (
        BOX_WIDTH + MAX_LETTER_WIDTH * max(0, longest_line + 1 - MAX_LINE_COLUMNS),
        max(max(map(len, labels.values())) * LINE_HEIGHT + 2 * PADDING, (max_in_degree + 1) * ARROWHEAD_SPACING),
    )
    breadth, depth = orient_point(*box_size)
    gap = ROW_GAP + JUNCTION_GAP * any(len(link.causes) > 1 for link in reference.links)
    gap += NUMBER_GAP * (1 + sideways) * any(link in numbers for link in reference.links)
    spans = [[(breadth if node in labels else DUMMY_NODE_WIDTH) + NEIGHBOUR_GAP for node in row] for row in rows]
    widest = max(map(sum, spans)) - NEIGHBOUR_GAP + 2 * MARGIN
    top: dict[Hashable, Point] = {}
    for number, (row, span) in enumerate(zip(rows, spans, strict=True)):
        for index, node in enumerate(row):
            top[node] = (
                (widest - sum(span)) / 2 + sum(span[:index]) + span[index] / 2,
                MARGIN + number * (depth + gap),
            )

    arrows, junctions, link_labels = [], [], []
    for effect in network.variables:
        links = sorted(
            reference.get_incoming_links(effect),
            key=lambda link: fmean(top[routes[c, link][-2]][0] for c in link.causes),
        )
        for index, link in enumerate(links):
            if link not in network.links:
                continue
            x, y = top[effect][0] + breadth * ((index + 1) / (len(links) + 1) - 0.5), top[effect][1]
            end = (x, y - 10)
            if len(link.causes) > 1:
                junctions.append(orient_point(x, y - JUNCTION_GAP))
                end = (x, y - JUNCTION_GAP - 8)
            paths = [_build_path([top[node] for node in routes[cause, link][:-1]], depth, end) for cause in link.causes]
            arrows.append(Arrow(f"{''.join(paths)}V{y - 5:g}", (x, y), link.inhibits))
            if link in numbers:
                # The midpoint of the link's last curve.
                source_x, source_y = top[routes[min(link.causes), link][-2]]
                link_labels.append((*orient_point((source_x + x) / 2, (source_y + depth + end[1]) / 2), numbers[link]))
    boxes = [Box(*orient_point(top[name][0], top[name][1] + depth / 2), lines) for name, lines in labels.items()]
    size = orient_point(widest, len(rows) * (depth + gap) - gap + 2 * MARGIN)
    return Diagram(*size, box_size, sideways, boxes, arrows, junctions, link_labels)


def _assign_rows(network: Network) -> tuple[dict[Hashable, list[Hashable]], list[list[Hashable]]]:
    """Returns each edge's route and each row's nodes. Dummy nodes keep an edge that skips a row clear of boxes."""
    depths = network.depths
    rows: list[list[Hashable]] = [
        [n for n in network.variables if depths[n] == d] for d in range(max(depths.values()) + 1)
    ]
    routes: dict[Hashable, list[Hashable]] = {}
    for link in network.links:
        for cause in link.causes:
            dummy_nodes = [(cause, link, depth) for depth in range(depths[cause] + 1, depths[link.effect])]
            for dummy_node in dummy_nodes:
                rows[dummy_node[2]].append(dummy_node)
            routes[cause, link] = [cause, *dummy_nodes, link.effect]
    edges = [edge for route in routes.values() for edge in pairwise(route)]
    # Barycentre heuristic: three sweeps that sort each row by its neighbours' mean offset remove most crossings.
    for sweep in (rows, rows[::-1], rows):
        for fixed, row in pairwise(sweep):
            offset_by_node = {node: index - len(fixed) / 2 for index, node in enumerate(fixed)}
            neighbour_offsets = {
                n: [offset_by_node[o] for edge in edges if n in edge for o in edge if o in offset_by_node] for n in row
            }
            row.sort(key={node: fmean(offsets or [0]) for node, offsets in neighbour_offsets.items()}.__getitem__)
    return routes, rows


def _build_path(tops: list[Point], height: float, end: Point) -> str:
    path = f"M{tops[0][0]:g} {tops[0][1]:g}"
    for (x, y), (next_x, next_y) in pairwise([*tops, end]):
        middle = (y + height + next_y) / 2
        path += f"V{y + height:g}C{x:g} {middle:g} {next_x:g} {middle:g} {next_x:g} {next_y:g}"
    return path


def _wrap_label(label: str) -> list[str]:
    """Breaks `label` into lines of MAX_LINE_COLUMNS columns. A longer word gets a line of its own, unbroken."""
    lines = [""]
    for segment in _split_at_break_opportunities(" ".join(label.split())):
        if lines[-1] and _count_columns((lines[-1] + segment).rstrip()) > MAX_LINE_COLUMNS:
            lines.append("")
        lines[-1] += segment
    return [line.rstrip() for line in lines]


def _split_at_break_opportunities(text: str) -> list[str]:
    """A line may break after a space or a hyphen, and between the letters of a script that has no spaces."""
    segments = [text[:1]]
    for previous, character in pairwise(text):
        is_unspaced = _is_wide(character) or unicode_name(character, "").startswith(_UNSPACED_SCRIPTS)
        if previous == " " or (character.isalpha() and (previous == "-" or is_unspaced)):
            segments.append("")
        segments[-1] += character
    return segments


def _count_columns(text: str) -> int:
    return sum(2 if _is_wide(character) else category(character) != "Mn" for character in text)


def _is_wide(character: str) -> bool:
    return east_asian_width(character) in ("W", "F")
