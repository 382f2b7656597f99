"""Reads and writes a study's files, with undo. A write succeeds only if they are still as the page last saw them."""

import hashlib
import os
import shutil
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeVar

from ...experiment import InputError
from ...experiment.config.study_directory import MAX_FILE_BYTES, STUDY_FILE, read_inside
from .study_source import Files, read_data, read_table_name
from .text_files import list_text_files

MAX_UNDO_STEPS = 200
Result = TypeVar("Result")


class ConflictError(InputError):
    """The file differs from the revision on which an edit is based."""

    def __init__(self) -> None:
        super().__init__("The study was changed in another window or program. This page now shows that version.")


@dataclass(frozen=True)
class _Change:
    before: Files  # only the files that differ
    after: Files
    typing_id: str | None


def compute_revision(files: Files) -> str:
    return hashlib.sha256(repr(files).encode()).hexdigest()[:16]


def resolve_inside(study_directory: Path, name: str) -> Path:
    """Return the real path of `name`. Raises InputError if a symbolic link leads out of `study_directory`."""
    path = (study_directory / name).resolve()
    if not path.is_relative_to(study_directory.resolve()):
        raise InputError(f"{name} leads outside the study folder, and the editor writes only inside it.")
    return path


class StudyStore:
    """Not thread-safe: the caller serialises edits."""

    def __init__(self, study_directory: Path) -> None:
        self.directory = study_directory
        self._undo_stack, self._redo_stack = deque[_Change](maxlen=MAX_UNDO_STEPS), list[_Change]()

    def exists(self) -> bool:
        return os.path.lexists(self.directory / STUDY_FILE)

    def read_files(self) -> Files:
        """Return study.yaml and, where they can be read, its table of items, Markdown pages and wording file."""
        files, names = {STUDY_FILE: (content := read_inside(self.directory, STUDY_FILE))}, []
        with suppress(InputError):
            names = [read_table_name(content), *list_text_files(read_data(content)).values()]
        for name in filter(None, names):
            with suppress(InputError):
                files[name] = read_inside(self.directory, name)
        return files

    def can_undo(self, files: Files) -> bool:
        """False after an outside edit, which an undo would overwrite."""
        return bool(self._undo_stack) and self._undo_stack[-1].after.items() <= files.items()

    def can_redo(self, files: Files) -> bool:
        return bool(self._redo_stack) and self._redo_stack[-1].before.items() <= files.items()

    def apply_edit(self, revision: str, edit: Callable[[Files], Result], typing_id: str | None = None) -> Result:
        """Let `edit` replace contents of the study's files, save them, and return its result.

        Consecutive edits with one `typing_id` replace each other. They are one undo step, and a field that is
        emptied and filled again keeps its position and comments.
        """
        current = self._read_revision(revision)
        is_continued = typing_id and self.can_undo(current) and self._undo_stack[-1].typing_id == typing_id
        before = current | self._undo_stack[-1].before if is_continued else current
        result = edit(after := dict(before))
        if after == current:
            return result
        self._replace_files(current, after)
        self._redo_stack.clear()
        if is_continued:
            self._undo_stack.pop()
        if names := [name for name in after if after[name] != before[name]]:
            self._undo_stack.append(_Change({n: before[n] for n in names}, {n: after[n] for n in names}, typing_id))
        return result

    def undo_edit(self, revision: str) -> None:
        if self.can_undo(current := self._read_revision(revision)):
            self._replace_files(current, self._undo_stack[-1].before)
            self._redo_stack.append(self._undo_stack.pop())

    def redo_edit(self, revision: str) -> None:
        if self.can_redo(current := self._read_revision(revision)):
            self._replace_files(current, self._redo_stack[-1].after)
            self._undo_stack.append(self._redo_stack.pop())

    def _read_revision(self, revision: str) -> Files:
        if compute_revision(files := self.read_files()) != revision:
            raise ConflictError
        return files

    def _replace_files(self, expected: Files, files: Files) -> None:
        for name, content in files.items():
            if content != expected[name]:
                self._replace_file(name, expected[name], content)

    def _replace_file(self, name: str, expected: bytes, content: bytes) -> None:
        """Replace the file atomically, so that a crash or a full disk leaves the previous version whole."""
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"This change would make {name} larger than {MAX_FILE_BYTES // 10**6} MB.")
        path = resolve_inside(self.directory, name.replace("\\", "/"))
        file = NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False)  # noqa: SIM115
        try:
            with file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(path, file.name)
            if path.read_bytes() != expected:
                raise ConflictError
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)
