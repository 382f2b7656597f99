"""Reads study.yaml and the files that it names into a study."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import PurePosixPath

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..config.base_model import Wording
from ..config.study_directory import IMAGE_TYPES, STUDY_FILE
from ..config.yaml_document import (
    MAX_CHARACTERS,
    Document,
    KeyPath,
    StudyError,
    ValidationIssue,
    YamlDocument,
    YamlMapping,
)
from ..content.markdown import exceeds_bracket_limit, find_images
from ..errors import InputError
from ..steps import KINDS
from .config_entries import Entry, find_step_models, read_entries
from .error_messages import explain_error
from .factor_schema import Item
from .item_table import ItemTable
from .override_loader import add_table_items, build_table_data, iter_page_files, parse_step_settings
from .schema import StudyFile
from .study import Study

_ITEMS_PATH = ("items", "scenarios")


class StudyReader:
    """Collects in `problems` the issues that arise in reading. `study` is None if one of them is fatal."""

    def __init__(self, read_file: Callable[[str], bytes], *, is_stored: bool = False) -> None:
        """The limits on text do not apply if `is_stored`, since an earlier release may have had none."""
        self._is_stored, self._max_characters = is_stored, math.inf if is_stored else MAX_CHARACTERS
        self._read_file, self.files, self.problems = (
            read_file,
            {STUDY_FILE: read_file(STUDY_FILE)},
            list[ValidationIssue](),
        )
        self.study: Study | None = None
        self.wording_document: YamlDocument | None = None
        self.item_table: ItemTable | None = None
        self.pages: dict[str, str] = {}
        self.entries: dict[Document, list[Entry]] = {}
        try:
            self.document = YamlDocument(STUDY_FILE, self.files[STUDY_FILE], self._max_characters)
        except StudyError as error:
            self.problems += error.problems
            return
        self._step_models = find_step_models(self.document)
        self.entries[self.document] = read_entries(self.document, StudyFile, self._step_models)
        self.problems += self.document.problems
        if (settings := self._parse_settings()) and (settings := self._load_item_table(settings)):
            parse_step_settings(settings, lambda *issue: self.problems.append(self.create_issue(*issue)))
            self._load_referenced_files(settings)
            self.wording_document = self._load_wording_file(settings.wording_file)
            wording = (
                {k: v for k, v in self.wording_document.data.items() if isinstance(v, str)}
                if self.wording_document
                else {}
            )
            self.study = Study(settings, self.files, wording)

    def is_file(self, path: str) -> bool:
        try:
            self._read_file(path)
        except InputError:
            return False
        return True

    def _parse_settings(self) -> StudyFile | None:
        """Validate against the schema, and retry after recoverable errors so that one run reports all issues."""
        while True:
            unknown_keys: list[tuple[int, str]] = []
            try:
                return StudyFile.model_validate(self.document.data, context=unknown_keys)
            except ValidationError as failure:
                errors = failure.errors()
                self.problems += [self.document.create_issue(error["loc"], explain_error(error)) for error in errors]
                if not any([self._recover_from_error(error) for error in errors]):  # noqa: C419 - no short-circuiting
                    return None
            finally:
                self.problems += [ValidationIssue(STUDY_FILE, line, message) for line, message in unknown_keys]

    def _recover_from_error(self, error: ErrorDetails) -> bool:
        match error["loc"]:
            case ("steps", int()) if error["type"] == "union_tag_invalid":
                step = error["input"]
                close_matches = get_close_matches(str(step["kind"]), KINDS, 1, 0.7)
                step["kind"] = close_matches[0] if close_matches else step["kind"]
                return bool(close_matches)
            case ("steps", int(index), str(kind), str(key)) if not KINDS[kind].model_fields[key].is_required():
                step = self.document.data.get("steps", {index: None})[index]
                if isinstance(step, YamlMapping) and step.get(key):
                    step[key] = ""
                    return True
        return False

    def _load_item_table(self, settings: StudyFile) -> StudyFile | None:
        """Return `settings` with the items of its table, if it has one, or None if the table is invalid."""
        if not (settings.items and (path := settings.items.file)):
            return settings
        location = self.document.create_issue(["items", "file"], "")
        if settings.items.scenarios:
            self._add_issue(location, "Give 'file:' or 'scenarios:', not both.")
        elif PurePosixPath(path).suffix.lower() not in (".csv", ".tsv", ".txt"):
            self._add_issue(location, f"{path} is not a CSV file. In your spreadsheet, save it as 'CSV UTF-8'.")
        elif self._load_file(path, location):
            try:
                self.item_table = table = ItemTable(path, self.files[path])
            except StudyError as error:
                self.problems += error.problems
                return None
            build_table_data(table, settings)
            self.entries[table] = read_entries(table, dict[str, Item], self._step_models)
            settings = add_table_items(table, settings)
            self.problems += table.problems
            return None if table.problems else settings
        return None

    def create_issue(self, key_path: KeyPath, message: str) -> ValidationIssue:
        """Locate `key_path` in the study file or, for an item of the table, in that."""
        if self.item_table and tuple(key_path[:2]) == _ITEMS_PATH:
            return self.item_table.create_issue(key_path[2:], message)
        return self.document.create_issue(key_path, message)

    def iter_texts(self) -> Iterator[tuple[KeyPath, str]]:
        yield from self.document.iter_texts()
        if self.item_table:
            yield from self.item_table.iter_texts(key_path=_ITEMS_PATH)

    def _load_referenced_files(self, settings: StudyFile) -> None:
        """Add each referenced file to `files`. The version hash covers exactly these files."""
        locate_issue = self.create_issue
        referenced_images = [
            (locate_issue(key_path, ""), image)
            for key_path, text in self.iter_texts()
            for image in self._find_images(text)
        ]
        referenced_images += [
            (locate_issue(["diagrams", n, "image"], ""), (p.image, p.description))
            for n, p in enumerate(settings.diagrams)
        ]
        for key_path, path in iter_page_files(settings):
            if self._load_file(path, location := locate_issue(key_path, "")):
                try:
                    self.pages[path] = self.files[path].decode("utf-8-sig")
                except UnicodeDecodeError:
                    self._add_issue(location, f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.")
        referenced_images += [
            (ValidationIssue(path, page[: max(page.find(image[0]), 0)].count("\n") + 1, ""), image)
            for path, page in self.pages.items()
            for image in self._find_images(page)
        ]
        for location, (path, description) in referenced_images:
            if PurePosixPath(path).suffix.lower() not in IMAGE_TYPES:
                self._add_issue(location, f"{path} is not an image that browsers show. Use {', '.join(IMAGE_TYPES)}.")
            elif self._load_file(path, location) and not description.strip():
                self._add_issue(location, f"Describe the image for people who cannot see it: ![what it shows]({path})")
            elif self.files.get(path) == b"":
                self._add_issue(location, f"{path} is empty. Save or copy it again.")

    def _find_images(self, text: str) -> list[tuple[str, str]]:
        return list(find_images(text)) if self._is_stored or not exceeds_bracket_limit(text) else []

    def _load_wording_file(self, path: str | None) -> YamlDocument | None:
        if not (path and self._load_file(path, self.document.create_issue(["wording_file"], ""))):
            return None
        try:
            wording_document = YamlDocument(path, self.files[path], self._max_characters)
        except StudyError as error:
            self.problems += error.problems
            return None
        self.entries[wording_document] = read_entries(wording_document, Wording)
        self.problems += wording_document.problems
        return wording_document

    def _load_file(self, path: str, location: ValidationIssue) -> bool:
        try:
            self.files[path] = self._read_file(path)
        except InputError as error:
            self._add_issue(location, str(error))
        return path in self.files

    def _add_issue(self, location: ValidationIssue, message: str) -> None:
        self.problems.append(replace(location, message=location.message + message))
