"""Makes a study to preview from data that does not match the schema, so that one unfinished field blocks no screen."""

from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

from ...experiment import InputError, Study
from ...experiment.config.study_directory import STUDY_FILE, read_inside
from ...experiment.config.yaml_document import KeyPath
from ...experiment.study.loader import load_stored_study
from .schema_nodes import find_node
from .study_source import Data, get_value
from .yaml_format import format_flow

PLACEHOLDER_TEXT = "…"


class _DraftFiles(dict[str, bytes]):
    def __init__(self, study_directory: Path, data: Data) -> None:
        super().__init__({STUDY_FILE: format_flow(data).encode()})
        self._directory = study_directory

    def __missing__(self, name: str) -> bytes:
        return read_inside(self._directory, name)


def load_draft_study(study_directory: Path, data: Data, invalid_paths: Iterable[KeyPath]) -> Study | None:
    """First replace or drop the values at `invalid_paths`. If that is not enough, drop their whole steps or factors."""
    invalid_paths = {tuple(key_path) for key_path in invalid_paths if key_path}
    for depth in (None, 2):
        draft = deepcopy(data)
        # Highest indexes first, so that a removal shifts no other path.
        for key_path in sorted({path[:depth] for path in invalid_paths}, key=_get_sort_key, reverse=True):
            parent, key = get_value(draft, key_path[:-1]), key_path[-1]
            value = get_value(draft, key_path)
            is_missing_text = not value and find_node(draft, key_path).shape == "text"
            if is_missing_text and (isinstance(parent, dict) or value is not None):
                parent[key] = PLACEHOLDER_TEXT
            elif value is not None:
                del parent[key]
        with suppress(InputError):
            return load_stored_study(_DraftFiles(study_directory, draft))
    return None


def _get_sort_key(key_path: KeyPath) -> list[tuple[int, str]]:
    return [(key, "") if isinstance(key, int) else (-1, key) for key in key_path]
