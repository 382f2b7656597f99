"""Converts between the bytes of study.yaml and plain data: dicts, lists and strings."""

import codecs
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ...experiment import InputError, StudyError
from ...experiment.config.study_directory import STUDY_FILE
from ...experiment.config.yaml_document import KeyPath, YamlDocument, YamlMapping
from ...experiment.study.config_entries import read_entries
from ...experiment.study.schema import StudyFile
from .yaml_patch import is_same_data, patch_source

Data = dict[str, Any]
Files = dict[str, bytes]  # contents by name
_ENCODING_BY_BOM = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF8: "utf-8"}


def read_data(content: bytes) -> Data:
    """Return a new copy of the data of `content`, with setting names in lower case. Raises StudyError."""
    return _convert_value(_parse_document(content).data)


def write_data(content: bytes, data: Data) -> bytes:
    """Return `content` with the smallest change that gives it `data`. The result is parsed again, to verify it."""
    old_data = read_data(content)
    if is_same_data(old_data, data):
        return content
    bom = next((bom for bom in _ENCODING_BY_BOM if content.startswith(bom)), b"")
    encoding = _ENCODING_BY_BOM.get(bom, "utf-8")
    source = content.removeprefix(bom).decode(encoding)
    newline = next((end for end in ("\r\n", "\r") if end in source and "\n" not in source.replace(end, "")), "\n")
    for expand_aliases in (False, True):
        patched = patch_source(source.replace(newline, "\n"), old_data, data, expand_aliases=expand_aliases)
        result = bom + patched.replace("\n", newline).encode(encoding)
        with suppress(StudyError):
            if is_same_data(read_data(result), data):
                return result
    raise InputError(f"This change was not made, because {STUDY_FILE} would not read back as it was entered.")


def read_table_name(content: bytes) -> str:
    """Return the name of the study's table of items, or "". Raises StudyError."""
    return get_value(_parse_document(content).data, ["items", "file"], "").strip()


def find_key_path(content: bytes, line: int) -> KeyPath:
    """Return the key path of the last value that starts at or before `line`."""
    key_path, value = [], _parse_document(content).data
    while not isinstance(value, str) and (keys := [key for key, start in value.lines.items() if start <= line]):
        key_path.append(key := max(keys, key=value.lines.__getitem__))
        value = value[key]  # pyright: ignore[reportArgumentType]
    return key_path


def get_value(data: Any, key_path: KeyPath, default: Any = None) -> Any:
    """Return the value at `key_path`, or `default` if there is none or if its type differs from that of `default`."""
    for key in key_path:
        is_index = isinstance(data, list) and isinstance(key, int) and 0 <= key < len(data)
        if not (is_index or (isinstance(data, dict) and key in data)):
            return default
        data = data[key]  # pyright: ignore[reportArgumentType, reportCallIssue]
    return data if default is None or isinstance(data, type(default)) else default


def rename_key(mapping: Data, old_key: str, new_key: str) -> None:
    """Rename in place, and keep the entry's position."""
    entries = [(new_key if key == old_key else key, value) for key, value in mapping.items()]
    mapping.clear()
    mapping.update(entries)


@lru_cache(maxsize=8)
def _parse_document(content: bytes) -> YamlDocument:
    document = YamlDocument(STUDY_FILE, content)
    read_entries(document, StudyFile)
    if document.problems:
        raise StudyError(document.problems)
    return document


def _convert_value(value: Any) -> Any:
    if isinstance(value, YamlMapping):
        # Lowercasing a key moves it to the end, so restore the order of the source.
        keys = sorted(value, key=lambda key: value.nodes[key][0].start_mark.index)  # pyright: ignore[reportOptionalMemberAccess]
        return {key: _convert_value(value[key]) for key in keys}
    return value if isinstance(value, str) else [_convert_value(item) for item in value]
