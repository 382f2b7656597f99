"""Loads a study from a study directory or from stored files, and reports each validation issue with its line."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ..config.base_model import TextFormat
from ..config.study_directory import read_inside, require_study_file
from ..config.yaml_document import (
    Document,
    StudyError,
    ValidationIssue,
    YamlDocument,
)
from ..content.markdown import PLACEHOLDER, exceeds_bracket_limit, find_images
from ..content.text_validation import (
    validate_file_names,
    validate_markdown,
    validate_placeholders,
    validate_plain_text,
)
from ..content.wording import validate_wording
from .config_entries import Entry
from .overrides import iter_overrides
from .reader import StudyReader
from .schema import StudyFile
from .study import Study
from .validation import list_number_placeholders, list_placeholders, validate_study
from .yaml_validation import validate_yaml


def load_study(folder: str | os.PathLike[str]) -> Study:
    """Load and validate the study in a directory.

    Parameters
    ----------
    folder : str or path-like
        The study directory, which contains study.yaml.

    Returns
    -------
    Study

    Raises
    ------
    StudyError
        If the study is invalid. Its `problems` lists every issue, with file and line.
    InputError
        If `folder` contains no study.yaml.
    """
    study, issues = inspect_study(Path(folder))
    if issues:
        raise StudyError([replace(issue, file=str(Path(folder, issue.file))) for issue in issues])
    assert study is not None
    return study


def inspect_study(study_directory: Path) -> tuple[Study | None, list[ValidationIssue]]:
    """Return the study, if it matches the schema, and its issues, whose files are relative to `study_directory`."""
    require_study_file(study_directory)
    reader = StudyReader(lambda path: read_inside(study_directory, path))
    return reader.study, [*reader.problems, *_validate_files(reader)]


def load_stored_study(files: Mapping[str, bytes]) -> Study:
    """Load a stored version from `files` (path to content), without validation, since later releases add rules."""
    reader = StudyReader(files.__getitem__, is_stored=True)
    if reader.study is None:
        raise StudyError(reader.problems)
    return reader.study


def _validate_files(reader: StudyReader) -> Iterator[ValidationIssue]:
    """The checks for a study directory. A stored study skips them all."""
    for document, entries in reader.entries.items():
        if isinstance(document, YamlDocument):
            yield from validate_yaml(document, entries)
        for entry in entries:
            yield from (document.create_issue(entry.key_path, text) for text in _check_text(reader, document, entry))
    if reader.study is None:
        return
    settings = reader.study.settings
    known = list_placeholders(settings)
    yield from (reader.create_issue(*issue) for issue in validate_study(reader.study))
    reworded = [((), settings.wording), *((o.key_path, o.settings.wording) for o in iter_overrides(settings))]
    for location, wording in reworded:
        for key_path, message in validate_wording(wording, known):
            yield reader.create_issue([*location, "wording", *key_path], message)
    if (wording_document := reader.wording_document) is not None:
        yield from (wording_document.create_issue(*issue) for issue in validate_wording(wording_document.data, known))
    known |= list_number_placeholders(reader.study)
    wording_paths = {(*location, "wording") for location, _ in reworded}
    for key_path, text in reader.iter_texts():
        if key_path[0] != "recruiting" and tuple(key_path[:-1]) not in wording_paths:
            yield from (reader.create_issue(key_path, message) for message in validate_placeholders(text, known))
    for path, page in reader.pages.items():
        yield from (ValidationIssue(path, line, message) for line, message in _check_page(path, page, known))
    yield from _find_unused_words(reader, settings)


def _find_unused_words(reader: StudyReader, settings: StudyFile) -> Iterator[ValidationIssue]:
    """Report each placeholder under `words` that no text has, at its first definition."""
    texts = [*(text for _, text in reader.iter_texts()), *reader.pages.values()]
    texts += [text for _, text in reader.wording_document.iter_texts()] if reader.wording_document else []
    seen = {name for text in texts for name in PLACEHOLDER.findall(text)}
    for override in iter_overrides(settings):
        for name in override.settings.words.keys() - seen:
            seen.add(name)
            message = f"No text has {{{name}}}, so nobody would read these words. Type it where they belong."
            yield reader.create_issue([*override.key_path, "words", name], message)


def _check_page(path: str, page: str, placeholders: set[str]) -> Iterator[tuple[int, str]]:
    """Yield the 1-based line and the message of each mistake in the Markdown file `path`."""
    if not page.strip():
        yield 1, "This file is empty, so its screen would be blank."
    elif "\0" in page or page.startswith("{\\rtf") or path.lower().endswith((".html", ".htm")):
        yield 1, "This is not Markdown. Save it as plain text, in UTF-8."
        return
    yield from ((index + 1, message) for index, message in validate_markdown(page))
    for number, line in enumerate(page.splitlines(), 1):
        yield from ((number, message) for message in validate_placeholders(line, placeholders))


def _check_text(reader: StudyReader, document: Document, entry: Entry) -> Iterator[str]:
    if not entry.is_prose:
        return
    yield from validate_file_names(entry.value, reader.is_file)
    if entry.text_format is TextFormat.MARKDOWN:
        yield from (message for _, message in validate_markdown(entry.value))
    else:
        yield from validate_plain_text(entry.value)
    if document is reader.wording_document and not exceeds_bracket_limit(entry.value) and any(find_images(entry.value)):
        yield "A wording file cannot show an image. Put it in the step's 'text:' instead."
    if entry.key_path == ("title",) and PLACEHOLDER.search(entry.value):
        yield "The title is shown before anyone has a condition, so nothing in braces can be filled in."
