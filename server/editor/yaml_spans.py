"""The character range of each value in a YAML source. Unlike composed nodes, an alias has a range of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.events import (
    AliasEvent,
    CollectionEndEvent,
    CollectionStartEvent,
    MappingStartEvent,
    NodeEvent,
)


@dataclass
class Span:
    start: int  # includes any anchor or tag
    end: int  # excludes trailing whitespace and comments
    style: str  # "block", "flow", "alias", "literal" (also folded) or "scalar"
    anchor: str | None = None
    keys: list["Span"] = field(default_factory=list)  # empty for a sequence
    values: list["Span"] = field(default_factory=list)


def parse_spans(source: str) -> Span:
    """Return the span of the root of `source`, which must be valid YAML."""
    events = iter(YAML(typ="base", pure=True).parse(source))
    return _read_span(source, next(event for event in events if isinstance(event, NodeEvent)), events)


def _read_span(source: str, event: Any, events: Iterator[Any]) -> Span:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, AliasEvent):
        return Span(start, end, "alias", event.anchor)
    if not isinstance(event, CollectionStartEvent):
        if event.style in ("|", ">"):
            return Span(start, start + len(source[start:end].rstrip(" \r\n")), "literal", event.anchor)
        return Span(start, end, "scalar", event.anchor)
    children: list[Span] = []
    while not isinstance(child := next(events), CollectionEndEvent):
        children.append(_read_span(source, child, events))
    keys, values = (children[::2], children[1::2]) if isinstance(event, MappingStartEvent) else ([], children)
    for key, value in zip(keys, values, strict=False):
        if value.start == value.end:  # the parser may locate an empty value at the next token
            after_key = source[key.end :]
            colon_length = after_key.index(":") + 1 if after_key.lstrip(" \t").startswith(":") else 0
            value.start = value.end = key.end + colon_length
    if event.flow_style:
        return Span(start, child.end_mark.index, "flow", event.anchor, keys, values)
    return Span(start, values[-1].end, "block", event.anchor, keys, values)
