"""Explains a YAML syntax error at the line that causes it, which often precedes the line where parsing stops."""

import re
from contextlib import suppress

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, ScalarEvent

YAML_ADVICE = (
    "Indent with plain spaces, in line with the rows around it, and put a plain space after a colon. "
    "Put quotes around text that holds ': ' or starts with a sign."
)
LINE_BREAK = re.compile(r"\r\n?|\n")
_MISSING_SPACE = re.compile(r"[ -]*+(\w[\w >|&-]{0,200}):(?!//)([^ \t].*)")


def explain_syntax_error(error: MarkedYAMLError) -> tuple[int, str]:
    """Return the 1-based line number and the message for `error`."""
    mark, context, problem = error.problem_mark, str(error.context), str(error.problem)
    lines = LINE_BREAK.split(mark.buffer.removesuffix("\0"))
    index = min(mark.line, len(lines) - 1)
    if "undefined alias" in problem or "alias" in context or "anchor" in context:
        return index + 1, "YAML gives * and & a meaning at the start of a value. Put quotes around the whole text."
    if "quoted" in context and "escape" in problem:
        return index + 1, "Between double quotes, a backslash starts a special code. Use / or single quotes."
    if "quoted" in context:
        return error.context_mark.line + 1, "The quotation mark on this line is never closed. Add the closing one."
    bracket, scalar = _find_open_constructs(mark.buffer.removesuffix("\0"))
    if bracket and bracket.start_mark.line < mark.line:
        return bracket.start_mark.line + 1, (
            f"The bracket that opens on this line is still open on line {index + 1}, where reading stopped "
            f"({problem}). Close it, and put quotes around any text in it that holds : ? # or a bracket."
        )
    if scalar and scalar.start_mark.line < scalar.end_mark.line == mark.line:
        if scalar.style in ("'", '"'):
            return scalar.start_mark.line + 1, "The quotation mark on this line is not closed. Add the closing one."
        if _MISSING_SPACE.fullmatch(lines[scalar.start_mark.line]):
            index = scalar.start_mark.line
    if "simple key" in context:
        index = error.context_mark.line
    if match := _MISSING_SPACE.fullmatch(lines[index]):
        return index + 1, f"Put a plain space after the colon: '{match[1]}: {match[2].strip()[:40]}'."
    return index + 1, f"This is not valid YAML: {problem}. {YAML_ADVICE}"


def _find_open_constructs(source: str) -> tuple[CollectionStartEvent | None, ScalarEvent | None]:
    """Return the innermost unclosed flow collection and the last scalar before the syntax error in `source`."""
    stack: list[CollectionStartEvent] = []
    scalar = None
    with suppress(YAMLError):
        for event in YAML(typ="base", pure=True).parse(source):
            if isinstance(event, CollectionStartEvent):
                stack.append(event)
            elif isinstance(event, CollectionEndEvent):
                stack.pop()
            elif isinstance(event, ScalarEvent):
                scalar = event
    # `[a: b]` opens a flow mapping that has no bracket of its own.
    brackets = [event for event in stack if event.flow_style and source[event.end_mark.index - 1] in "[{"]
    return brackets[-1] if brackets else None, scalar
