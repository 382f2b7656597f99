"""Removes completion codes and credit addresses from a study's files, and leaves equal text that is not one."""

import json
import re
from collections.abc import Iterator, Mapping

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ...experiment import Study
from ...experiment.config.study_directory import STUDY_FILE
from ...experiment.table_schema import COMPLETED

KeyPath = tuple[str | int, ...]
# A short code, a small number or a word in ordinary letter case may occur in prose by coincidence.
_AMBIGUOUS = re.compile(r".{1,4}|\d{5}|[A-Za-z][a-z]*")
_CODE_LABEL = re.compile(r"(?i)(code|cc=)\W{0,6}((is|was)\W{1,6})?$")
_ANCHOR_AND_VALUE = re.compile(r"(?s)(&\S+\s+)?(.*\S)(\s*)")


def redact_file(study: Study, name: str, secrets: Mapping[str, str]) -> bytes:
    """The text file `name` of `study`, as UTF-8. `secrets` maps each code or address to its outcome."""
    content = study.files[name]
    text = content.decode(json.detect_encoding(content), errors="replace")
    if not secrets:
        return text.encode()
    if name == STUDY_FILE:
        return _redact_settings(text, study, secrets).encode()
    is_debrief = any(step.kind == "debrief" and step.file == name for step in study.settings.steps)
    return _redact_prose(text, secrets, is_debrief=is_debrief).encode()


def _redact_settings(text: str, study: Study, secrets: Mapping[str, str]) -> str:
    debriefs = [index for index, step in enumerate(study.settings.steps) if step.kind == "debrief"]
    replacements: dict[tuple[int, int], str] = {}  # by span; an alias has the span of its anchor
    for path, node in _walk_scalars(YAML(typ="base", pure=True).compose(text), ()):
        span = node.start_mark.index, node.end_mark.index
        source = text[slice(*span)]
        match path:
            case ("recruiting", "exits", str(outcome)) if node.value.strip() in secrets:
                result = _replace_scalar(source, outcome)
            case ("steps", index, "code") if index in debriefs and node.value.strip() in secrets:
                result = _replace_scalar(source, COMPLETED)
            case ("steps", index, "text" | "title") if index in debriefs:
                result = _redact_prose(source, secrets, is_debrief=True)
            case ("wording", str(key)):
                result = _redact_prose(source, secrets, is_debrief=key.startswith("debrief"))
            case () | ("network" | "networks", *_):
                result = source
            case _:
                # A single word is a name or a number that the study depends on, unless it contains an address.
                is_prose = " " in node.value or "://" in node.value or path[-1] == "text" or "words" in path
                result = _redact_prose(source, secrets) if is_prose else source
        if result != source or span not in replacements:
            replacements[span] = result
    parts, position = [], 0
    for (start, end), result in sorted(replacements.items()):
        parts += [_redact_prose(text[position:start], secrets), result]  # comments lie between the scalars
        position = end
    return "".join(parts) + _redact_prose(text[position:], secrets)


def _walk_scalars(node: Node, path: KeyPath) -> Iterator[tuple[KeyPath, ScalarNode]]:
    """Each scalar with the lower-case keys and indexes that lead to it. A key has the empty path."""
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield (), key
            yield from _walk_scalars(value, (*path, key.value.lower()))
    elif isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            yield from _walk_scalars(item, (*path, index))
    elif isinstance(node, ScalarNode):
        yield path, node


def _replace_scalar(source: str, outcome: str) -> str:
    return _ANCHOR_AND_VALUE.sub(rf"\1REMOVED_{outcome}\3", source, 1)


def _redact_prose(text: str, secrets: Mapping[str, str], *, is_debrief: bool = False) -> str:
    """Outside the debrief, an ambiguous secret is removed only where it is labelled as a code."""

    def replace_match(match: re.Match[str]) -> str:
        is_labelled = _CODE_LABEL.search(text[max(0, match.start() - 20) : match.start()])
        is_secret = is_debrief or is_labelled or not _AMBIGUOUS.fullmatch(match[0])
        return f"REMOVED_{secrets[match[0]]}" if is_secret else match[0]

    alternatives = "|".join(map(re.escape, sorted(secrets, key=len, reverse=True)))
    return re.sub(rf"(?<![A-Za-z0-9])(?:{alternatives})(?![A-Za-z0-9])", replace_match, text)
