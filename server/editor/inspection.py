"""Loads the study as far as it is valid, and locates each issue at a key path."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...experiment import InputError, Study
from ...experiment.config.study_directory import STUDY_FILE
from ...experiment.config.yaml_document import KeyPath, ValidationIssue
from ...experiment.study.loader import inspect_study
from .draft_study import load_draft_study
from .item_sheet import TABLE_PATH, ItemSheet, read_sheet
from .labels import rewrite_message
from .study_outline import iter_mappings
from .study_source import Data, Files, find_key_path, get_value, read_data, read_table_name
from .text_files import CONTENT_KEY, WORDING_PATH

_CELL_LOCATION = re.compile(r"Row (?P<row>\d+)(?:, column (?P<letters>[A-Z]+)(?: \(.*?\))?)?: ")


@dataclass(frozen=True)
class Issue:
    key_path: KeyPath
    message: str


class Inspector:
    """Caches the result until study.yaml, or a file that it refers to, changes."""

    def __init__(self, study_directory: Path) -> None:
        self._directory, self._cache_key = study_directory, None
        self.issues: list[Issue] = []
        self.study: Study | None = None  # the latest version that could be previewed, which may have issues
        self.sheet: ItemSheet | None = None
        self.is_current = False  # whether `study` is the version on disk

    def refresh(self, files: Files) -> None:
        if (files, self.get_file_stamp()) == self._cache_key:
            return
        study, problems = inspect_study(self._directory)
        data, self.sheet = read_data(content := files[STUDY_FILE]), None
        with suppress(InputError):
            self.sheet = read_sheet(name, files[name]) if (name := read_table_name(content)) in files else None
        self.issues = list(dict.fromkeys(_locate_issue(problem, content, data) for problem in problems))
        study = study or load_draft_study(self._directory, data, [issue.key_path for issue in self.issues])
        self.study, self.is_current = study or self.study, study is not None
        self._cache_key = files, self.get_file_stamp()

    def get_file_stamp(self) -> str:
        times = []
        for name in (".", *(self.study.files if self.study else ())):
            with suppress(OSError):
                times.append((self._directory / name).stat().st_mtime_ns)
        return repr(times)


def _locate_issue(problem: ValidationIssue, content: bytes, data: Data) -> Issue:
    message = rewrite_message(problem.message)
    if problem.file == get_value(data, TABLE_PATH) and (cell := _CELL_LOCATION.match(problem.message)):
        letters = enumerate(reversed(cell["letters"] or ""))
        column = sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in letters) - 1
        key_path = [*TABLE_PATH, int(cell["row"]), *([column] if cell["letters"] else [])]
        return Issue(tuple(key_path), rewrite_message(problem.message[cell.end() :]))
    if problem.file == get_value(data, WORDING_PATH) and problem.key_path:
        return Issue((*WORDING_PATH, CONTENT_KEY, problem.key_path[0]), message)
    if problem.file != STUDY_FILE:
        references = [
            (*path, key) for path, mapping in iter_mappings(data) for key in mapping if mapping[key] == problem.file
        ]
        return Issue(next(iter(references), ()), f"{problem.file}, line {problem.line}: {message}")
    key_path = []
    for key in problem.key_path or find_key_path(content, problem.line):
        # Pydantic puts a step's kind, the tag of its union, in the path.
        parent = get_value(data, key_path, {})
        if key in parent or key != parent.get("kind"):
            key_path.append(key)
    if "Add 'text:'" in problem.message:
        return Issue((*key_path, "text"), "Fill this in.")
    return Issue(tuple(key_path), message)
