"""Finds valid YAML that silently changes what was typed: tags, anchors, comments, folded lines and flow commas."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ..causal.query import has_condition
from ..config.yaml_document import ValidationIssue, YamlDocument, YamlMapping, YamlSequence
from ..config.yaml_errors import LINE_BREAK
from .config_entries import Entry

Findings = Iterator[tuple[int, str]]  # 0-based line index and message

MIN_WRAPPED_LINE_LENGTH = 40  # after a shorter line, a line break in a list entry is not taken for wrapping
_SENTENCE_ENDS = tuple(".!?…。！？؟")
_TAG = re.compile(r"(?:&\S+\s+)?(!\S*)")
_COMMENT = re.compile(r"(?P<gap>[ \t]++)#(?P<text>[^\r\n]*)")
_KEY_SEPARATOR = re.compile(r"[ \t]*+:")
_NEXT_LINE_COMMENT = re.compile(r"\s*[\r\n](?P<gap> ++)#(?P<text>[^\r\n]*)")
_BLOCK_MARKER = re.compile(r"[-*+–—] |[-•]\s*[^\W\d]|\d{1,2}[.)] |#{1,6} |[>|] ")
_SETTING = re.compile(r"(?:- )?([a-z_]+):")
_ESCAPE = re.compile(r"\\.")
_CURLY_QUOTED = re.compile(r"[“„][^“”]*+[“”]?|‘[^’]*+’?")
_CONJUNCTION = re.compile(r"(?:but|and|or|because|although|though|unless|if|which|aber|mais|pero|maar) ")
_ANSWER_PARTICLE = re.compile(r"Yes|No|Ja|Nein|Nee|Oui|Non|Sí|Sim|Não")  # as in "Yes, often"
_WHOLE_ANSWER = re.compile(r"(?:yes|no|maybe|perhaps|other|unsure|not sure|don.t know|prefer not .*)$")
_USE_LITERAL_BLOCK = "write '|' after the colon, and the text on indented lines below it"


def validate_yaml(document: YamlDocument, entries: Iterable[Entry]) -> Iterator[ValidationIssue]:
    for entry in entries:
        yield from (
            ValidationIssue(document.file, index + 1, message) for index, message in _check_entry(document, entry)
        )


def _check_entry(document: YamlDocument, entry: Entry) -> Findings:
    key, node = entry.parent.nodes[entry.key_path[-1]]
    if key:
        yield from _check_properties(document, key)
    yield from _check_properties(document, node)
    if isinstance(node, ScalarNode):
        if entry.text_format:
            yield from _check_comments(document.source, entry, key, node)
            yield from _check_notation(document.source, entry, node)
        yield from _check_line_breaks(document.source, entry, node)
    elif isinstance(node, SequenceNode) and node.flow_style:
        holds_queries = entry.key_path[-1] == "queries"
        # Except for `wrong`, a list of texts needs two entries, so a single comma is always a separator.
        holds_texts = entry.has_prose_items or entry.key_path[-1] == "levels"
        if holds_queries or (holds_texts and (len(node.value) > 2 or entry.key_path[-1] == "wrong")):
            yield from _check_flow_sequence(document.source, node, holds_queries=holds_queries)
    elif isinstance(node, MappingNode) and node.flow_style:
        yield from _check_flow_mapping(document.source, node)


def _check_properties(document: YamlDocument, node: Node) -> Findings:
    """A tag, or an anchor that no alias uses, removes the first word of a text."""
    tag = _TAG.match(document.source, node.start_mark.index, node.end_mark.index)
    if tag and tag[1] != "!!str":
        dropped = tag[1]
    elif isinstance(node, ScalarNode) and node.anchor and node.anchor not in document.aliases:
        dropped = f"&{node.anchor}"
    else:
        return
    yield (
        node.start_mark.line,
        f"'{dropped[:60]}' would be left out, because YAML gives {dropped[0]} a meaning at the start of a value. "
        "Put quotes around the whole text.",
    )


def _check_comments(source: str, entry: Entry, key: Node | None, node: ScalarNode) -> Findings:
    """A comment can precede the text, follow it, or be on an indented line below it."""
    candidates: list[tuple[re.Match[str] | None, str]] = []
    if key and (colon := _KEY_SEPARATOR.match(source, key.end_mark.index)):
        candidates.append((_COMMENT.match(source, colon.end()), ""))
    if node.value and not node.style:
        candidates.append((_COMMENT.match(source, node.end_mark.index), node.value))
    for comment, text in candidates:
        if comment and _can_be_text(entry, text, comment["text"], is_set_apart=comment["gap"] != " "):
            line = node.end_mark.line if text or not key else key.end_mark.line
            yield line, _describe_comment(comment["text"])
    if node.value and node.style not in ("'", '"'):
        end = node.start_mark.index + len(source[node.start_mark.index : node.end_mark.index].rstrip())
        comment = _NEXT_LINE_COMMENT.match(source, end)
        is_indented = comment and len(comment["gap"]) > (key.start_mark.column if key else node.start_mark.column - 1)
        if comment and is_indented and _can_be_text(entry, node.value.rstrip(), comment["text"], is_set_apart=False):
            line = node.start_mark.line + len(LINE_BREAK.findall(source, node.start_mark.index, comment.end("gap")))
            yield line, _describe_comment(comment["text"])


def _can_be_text(entry: Entry, text: str, comment: str, *, is_set_apart: bool) -> bool:
    """Whether `comment`, without its #, may be a continuation of `text`."""
    if not entry.is_prose:
        return comment[:1].isdigit()
    if comment[:1].strip():
        return True
    return not is_set_apart and (not text.endswith(_SENTENCE_ENDS) or comment.lstrip()[:1].isdigit())


def _describe_comment(comment: str) -> str:
    return (
        f"Participants would not see '#{comment[:40].rstrip()}', because # starts a comment. If it is part of the "
        "text, put quotes around the whole text. If it is a comment, put two spaces before the # and one after it, "
        "on the same line as the text."
    )


def _check_notation(source: str, entry: Entry, node: ScalarNode) -> Findings:
    line, typed = node.start_mark.line, source[node.start_mark.index : node.end_mark.index]
    if node.style in ("|", ">") and not node.value.strip():
        yield line, f"Nothing is indented below this {node.style}. If it is part of the text, put the text in quotes."
    elif node.style == '"':
        for escape in _ESCAPE.findall(typed):
            if escape[1] in "0abtvfreNLP":
                yield line, f"Between double quotes, {escape} is an invisible character. Use single quotes."
        if any("\ud800" <= character <= "\udfff" for character in node.value):
            yield line, "A \\u code here is only half of a character. Type the character itself."
    elif _CURLY_QUOTED.fullmatch(typed):
        yield line, "These curly quotes would be part of the text. Use straight quotes, around them if they are meant."
    elif isinstance(entry.parent, YamlMapping) and typed in ("~", "null"):
        yield line, f"'{typed}' would be shown as it is typed. Remove the setting, or put quotes around the word."


def _check_line_breaks(source: str, entry: Entry, node: ScalarNode) -> Findings:
    """Every style except `|` joins lines, which destroys lists, headings and paragraphs."""
    typed_lines = LINE_BREAK.split(source[node.start_mark.index : node.end_mark.index])
    lines = [(index, line) for index, line in enumerate(typed_lines, node.start_mark.line) if line.strip()]
    is_block = node.style in ("|", ">")
    lines = lines[is_block:]  # without the header
    indentation = _measure_indentation(lines[0][1]) if lines else 0
    for (previous_index, previous), (index, line) in pairwise(lines):
        text = line.strip()
        if (setting := _SETTING.match(text)) and setting[1] in entry.sibling_settings:
            yield (
                index,
                f"'{text[:40]}' would be part of the text above it. If it is a setting, indent it like the other "
                "settings, put a space after its colon, and close any quotes above it.",
            )
            return
        if is_block:
            is_folded = node.style == ">" and indentation == _measure_indentation(previous) == _measure_indentation(
                line
            )
        else:
            is_folded = not (node.style == '"' and previous.rstrip().endswith(("\\n", "\\")))
        if is_folded and (message := _describe_fold(entry, node, previous.strip(), text, index - previous_index - 1)):
            yield index, message
            return


def _describe_fold(entry: Entry, node: ScalarNode, previous: str, text: str, blank_line_count: int) -> str | None:
    joined = f"'{text[:40]}' would be joined to the line above it."
    if isinstance(entry.parent, YamlSequence):
        if _BLOCK_MARKER.match(text) or (not node.style and len(previous) < MIN_WRAPPED_LINE_LENGTH):
            return (
                f"{joined} If it is an entry of its own, write it like the others, with the same indentation. "
                "Otherwise put both parts on one line."
            )
    elif entry.is_prose and (blank_line_count == 1 or (not blank_line_count and _BLOCK_MARKER.match(text))):
        return f"{joined} To keep paragraphs, lists and headings, {_USE_LITERAL_BLOCK}."
    elif entry.is_prose and not blank_line_count and re.match(r"#{1,6} ", previous):
        return f"{joined} To keep the heading apart, {_USE_LITERAL_BLOCK}."
    return None


def _measure_indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _check_flow_sequence(source: str, node: SequenceNode, *, holds_queries: bool) -> Findings:
    """In `[...]`, every comma outside quotes starts an entry."""
    pairs = list(pairwise(node.value))
    separators = [source[first.end_mark.index : second.start_mark.index] for first, second in pairs]
    has_spaced_commas = any(separator != "," for separator in separators)
    capitalized = [index for index, item in enumerate(node.value) if _is_capitalized(item)]
    for index, ((first, second), separator) in enumerate(zip(pairs, separators, strict=True)):
        if not all(isinstance(item, ScalarNode) and item.value and not item.style for item in (first, second)):
            continue
        if holds_queries:
            continues_condition = has_condition(first.value) and not has_condition(second.value)
            continues_event = separator == "," and "=" in first.value and not has_condition(first.value)
            if (continues_condition and "(" not in second.value) or continues_event:
                yield (
                    second.start_mark.line,
                    f"'{second.value[:40]}' looks like the end of another query. "
                    "Put each on a line of its own, after '- '.",
                )
        elif _is_split_number(first.value, second.value, separator, has_spaced_commas=has_spaced_commas) or (
            _is_capitalized(first) and _is_split_phrase(first.value, second.value, is_enclosed=index < capitalized[-1])
        ):
            yield (
                second.start_mark.line,
                f"The comma makes '{first.value[:40]}' and '{second.value[:40]}' two entries. If they are one, put "
                "quotes around it. If they are two, put quotes around each.",
            )


def _is_capitalized(node: Node) -> bool:
    return isinstance(node, ScalarNode) and node.value[:1].isupper()


def _is_split_number(first: str, second: str, separator: str, *, has_spaced_commas: bool) -> bool:
    """Whether the comma may be a thousands or decimal separator."""
    is_between_digits = separator == "," and first[-1].isdigit() and second[0].isdigit()
    return is_between_digits and (has_spaced_commas or bool(re.match(r"0\d\d", second)))


def _is_split_phrase(first: str, second: str, *, is_enclosed: bool) -> bool:
    """Whether `second` may continue the capitalised `first`. `is_enclosed` is true if a capitalised entry follows."""
    if re.match(r"I\b", second):
        return first == "Yes"
    if not (second[0].islower() and second.split()[0].islower()) or _WHOLE_ANSWER.match(second):
        return False
    return is_enclosed or bool(_ANSWER_PARTICLE.fullmatch(first) or _CONJUNCTION.match(second))


def _check_flow_mapping(source: str, node: MappingNode) -> Findings:
    """In `{...}`, text after a comma becomes a key without a value."""
    for key, _ in node.value[1:]:
        if not key.style and not _KEY_SEPARATOR.match(source, key.end_mark.index):
            yield (
                key.start_mark.line,
                f"The comma cuts '{key.value[:40]}' off from the text before it. Put quotes around the whole text.",
            )
