"""Applies a change of data to a YAML source, and rewrites only the lines of the values that differ."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .yaml_format import (
    format_block_entry,
    format_block_value,
    format_flow,
    format_flow_item,
    format_scalar,
    quote_scalar,
)
from .yaml_spans import Span, parse_spans

_COMMENT = re.compile(r"[ \t]+#[^\r\n]*")
_ADJACENT_COMMENTS = re.compile(r"(?:^[ \t]*#.*\n)*\Z", re.MULTILINE)
_ANCHOR = re.compile(r"[ \t]*&\S+")


def is_same_data(first: Any, second: Any) -> bool:
    """Compare like `==`, but with the order of keys."""
    return first == second and repr(first) == repr(second)


def patch_source(source: str, old: dict[str, Any], new: dict[str, Any], *, expand_aliases: bool = False) -> str:
    """Return `source`, whose data is `old`, changed so that its data is `new`.

    With `expand_aliases`, each alias becomes a copy of its value, so that it no longer follows its anchor.
    """
    if not source.endswith("\n"):
        source += "\n"
    root, patcher = parse_spans(source), _Patcher(source, expand_aliases)
    if root.style == "flow":
        return source[: root.start] + patcher.patch_flow(root, old, new) + source[root.end :]
    start = patcher.find_line_start(root.keys[0].start)
    return source[:start] + patcher.patch_block(root, old, new, start) + source[patcher.find_line_end(root.end) :]


@dataclass(frozen=True)
class _Patcher:
    source: str
    expand_aliases: bool

    def find_line_start(self, index: int) -> int:
        return self.source.rfind("\n", 0, index) + 1

    def find_line_end(self, index: int) -> int:
        return self.source.index("\n", index) + 1

    def patch_block(self, span: Span, old: Any, new: Any, start: int) -> str:
        """Return the lines of a block collection. `start` is the offset of its first line, or of comments above it."""
        old_entries, new_entries = _list_entries(old), _list_entries(new)
        ends = [self.find_line_end(value.end) for value in span.values]
        starts = [key.start for key in span.keys] or [self._find_dash(offset) for offset in (start, *ends[:-1])]
        column = starts[0] - self.find_line_start(starts[0])
        leads = [self.source[a : self.find_line_start(b)] for a, b in zip((start, *ends), starts, strict=False)]
        matches, parts = _match_entries(old_entries, new_entries), list[str]()
        for (key, value), index in zip(new_entries, matches, strict=True):
            if index is None:
                separator = "\n" if column == 0 and key is not None and not isinstance(value, str) else ""
                parts.append(separator + format_block_entry(key, value, column))
                continue
            old_key, old_value = old_entries[index]
            if key is None:
                head, head_end = "-", starts[index] + 1
            else:
                key_span = span.keys[index]
                head_end = self.source.index(":", key_span.end) + 1
                head = self.source[key_span.start : head_end] if key == old_key else f"{format_scalar(key)}:"
            tail = self._patch_value(span.values[index], old_value, value, head_end, column, is_item=key is None)
            parts.append(leads[index] + " " * column + head + tail)
        # Comments directly above a removed entry go with it. Those that a blank line sets apart stay.
        for index in sorted(set(range(len(old_entries))) - set(matches), reverse=True):
            if (detached := _ADJACENT_COMMENTS.sub("", leads[index])).strip():
                parts.insert(sum(match is not None and match < index for match in matches), detached)
        return "".join(parts)

    def patch_flow(self, span: Span, old: Any, new: Any) -> str:
        if self._is_unchanged(span, old, new):
            return self.source[span.start : span.end]
        if span.style != "flow" or type(old) is not type(new) or len(old) != len(new):
            return self._rewrite_flow(span, new)
        if isinstance(new, dict) and (list(old) != list(new) or any(v.start == v.end for v in span.values)):
            return self._rewrite_flow(span, new)
        text, offset = "", span.start
        for child, (_, old_item), (_, item) in zip(span.values, _list_entries(old), _list_entries(new), strict=True):
            if isinstance(new, list) and isinstance(item, str) and item != old_item:
                replacement = format_flow_item(item, new)
            else:
                replacement = self.patch_flow(child, old_item, item)
            text, offset = text + self.source[offset : child.start] + replacement, child.end
        return text + self.source[offset : span.end]

    def _rewrite_flow(self, span: Span, new: Any) -> str:
        """Comments inside the old collection move to the start of the new one."""
        text = format_flow(new)
        if isinstance(new, str):
            return text
        indentation = " " * (span.start - self.find_line_start(span.start) + 1)
        return text[0] + "".join(f"{comment}\n{indentation}" for comment in self._iter_flow_comments(span)) + text[1:]

    def _iter_flow_comments(self, span: Span) -> Iterator[str]:
        offset = span.start
        for child in sorted(span.keys + span.values, key=lambda child: child.start):
            yield from _COMMENT.findall(self.source, offset, child.start)
            yield from self._iter_flow_comments(child)
            offset = child.end
        if span.style == "flow":
            yield from _COMMENT.findall(self.source, offset, span.end)

    def _patch_value(self, span: Span, old: Any, new: Any, head_end: int, column: int, *, is_item: bool) -> str:
        """Return the text from `head_end`, the offset after an entry's `:` or `-`, through its last line."""
        source, end, first_line_end = self.source, self.find_line_end(span.end), self.find_line_end(head_end)
        if self._is_unchanged(span, old, new):
            return source[head_end:end]
        if span.style == "flow" and old and type(old) is type(new):
            return source[head_end : span.start] + self.patch_flow(span, old, new) + source[span.end : end]
        if span.style == "block" and new and type(old) is type(new):
            if _ANCHOR.sub("", _COMMENT.sub("", source[head_end:first_line_end])).strip():
                # The collection starts on the line of its parent's dash.
                return source[head_end : span.start] + self.patch_block(span, old, new, span.start).lstrip()
            return source[head_end:first_line_end] + self.patch_block(span, old, new, first_line_end)
        is_multiline = span.style in ("block", "literal") or span.start >= first_line_end
        match = _COMMENT.search(source, *((head_end, first_line_end) if is_multiline else (span.end, end)))
        comment = match[0] if match and not (span.style == "block" and span.start < match.start()) else ""
        # `check` asks whether a comment close to unquoted text is a part of that text.
        is_above_comment = re.compile(rf"(?:[ \t]*\r?\n)* {{{column + 1},}}#").match(source, end)
        if isinstance(new, str) and is_above_comment:
            return f" {quote_scalar(new)}{comment}\n"
        if isinstance(new, str) and comment and not re.match(r"\s\s+# ", comment):
            return f" {quote_scalar(new)}{comment}\n"
        return format_block_value(new, column, comment, is_item=is_item)

    def _is_unchanged(self, span: Span, old: Any, new: Any) -> bool:
        return is_same_data(old, new) and not (self.expand_aliases and _has_alias_dependency(span))

    def _find_dash(self, offset: int) -> int:
        match = re.compile(r"(?:\s|#.*)*+-").match(self.source, offset)
        assert match
        return match.end() - 1


def _has_alias_dependency(span: Span) -> bool:
    """Whether `span` contains an alias, or an anchored scalar, which `check` refuses once no alias uses it."""
    return bool(span.anchor and span.style not in ("block", "flow")) or any(map(_has_alias_dependency, span.values))


def _list_entries(collection: Any) -> list[tuple[str | None, Any]]:
    return list(collection.items()) if isinstance(collection, dict) else [(None, item) for item in collection]


def _match_entries(old: list[tuple[str | None, Any]], new: list[tuple[str | None, Any]]) -> list[int | None]:
    """Return, for each entry of `new`, the index of the entry of `old` that it derives from, or None."""
    old_identities, new_identities = ([repr(value) if key is None else key for key, value in x] for x in (old, new))
    matches: list[int | None] = [None] * len(new)
    unused = set(range(len(old)))

    def pair_entries(new_index: int, old_index: int) -> None:
        if matches[new_index] is None and old_index in unused:
            matches[new_index] = old_index
            unused.remove(old_index)

    for index, (first, second) in enumerate(zip(old_identities, new_identities, strict=False)):
        if first == second:
            pair_entries(index, index)
    for index, identity in enumerate(new_identities):
        if matches[index] is None and (equal := [other for other in unused if old_identities[other] == identity]):
            pair_entries(index, min(equal))
    # What remains at the same index was edited or renamed.
    for index in range(len(new)):
        pair_entries(index, index)
    return matches
