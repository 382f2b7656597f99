"""Edits the Markdown pages and the wording file that a study names."""

import codecs
from contextlib import suppress

from ...experiment import InputError
from ...experiment.config.yaml_document import KeyPath
from ...experiment.config.yaml_errors import LINE_BREAK
from .study_outline import iter_mappings
from .study_source import Data, Files, get_value, read_data, write_data

# The key path of a file's content is that of its setting, followed by CONTENT_KEY and, for a wording file, by a key.
CONTENT_KEY = "content"
WORDING_PATH = ("wording_file",)
_PAGE_SUFFIXES = (".md", ".markdown", ".txt")


def list_text_files(data: Data) -> dict[KeyPath, str]:
    """Map the key path of each setting that names a Markdown page or a wording file to that name."""
    key_paths = [(*path, "file") for path, _ in iter_mappings(data) if path[-2:-1] == ("steps",)]
    names = {key_path: get_value(data, key_path, "").strip() for key_path in key_paths}
    names = {key_path: name for key_path, name in names.items() if name.lower().endswith(_PAGE_SUFFIXES)}
    return {**names, WORDING_PATH: name} if (name := get_value(data, WORDING_PATH, "").strip()) else {**names}


def read_content(files: Files, data: Data, key_path: KeyPath) -> str | Data | None:
    """Return the page's text or the wording of the file named at `key_path`, or None if it cannot be edited."""
    if (content := files.get(list_text_files(data).get(key_path, ""))) is not None:
        with suppress(InputError, UnicodeDecodeError):
            return read_data(content) if key_path == WORDING_PATH else LINE_BREAK.sub("\n", content.decode("utf-8-sig"))
    return None


def write_content(files: Files, data: Data, content_path: KeyPath, text: str) -> None:
    """Set a page's text, or one key of the wording file. Encoding and line endings are kept."""
    key_path = tuple(content_path[:1] if content_path[:1] == WORDING_PATH else content_path[:-1])
    if (old := read_content(files, data, key_path)) is None:
        raise InputError(f"path {list(content_path)} does not lead to a file that can be edited.")
    content = files[name := list_text_files(data)[key_path]]
    if isinstance(old, dict):
        if old.get(key := str(content_path[-1])) != f"{text}\n":
            files[name] = write_data(content, {k: v for k, v in (old | {key: text}).items() if v or k != key})
    elif text != old.removesuffix("\n"):
        bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        files[name] = bom + f"{text}\n".replace("\n", "\r\n" if b"\r\n" in content else "\n").encode()
