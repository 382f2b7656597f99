"""What loading an edited study would change: its settings, its files, and who counts toward the target."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Row

from ...experiment import Study
from ...experiment.config.study_directory import IMAGE_TYPES, STUDY_FILE
from ..storage.admin_operations import find_rule_changes, resolve_target
from ..storage.assignment import count_needed, count_usable_by_cell
from ..storage.study_state import OPEN, StudyState


@dataclass(frozen=True)
class Change:
    name: str
    before: str | None  # None where it is not set
    after: str | None


@dataclass(frozen=True)
class Progress:
    usable_count: int
    target: int | None
    needed_count: int | None
    intake: str  # open, paused, closed or full


@dataclass(frozen=True)
class EditPreview:
    changes: list[Change]
    excluded: list[tuple[Row, str]]  # each participant who is usable now, with the rule that would exclude them
    reinstated: list[Row]
    before: Progress
    after: Progress


def preview_edit(connection: Connection, state: StudyState, current: Study, edited: Study) -> EditPreview:
    """Uses the functions that loading the edit uses, and writes nothing."""
    affected = [pair for pair in find_rule_changes(connection, current, edited) if pair[0].by_hand is None]
    excluded = [(participant, rule) for participant, rule in affected if rule and not participant.by_rule]
    reinstated = [participant for participant, rule in affected if not rule]
    usable = count_usable_by_cell(connection, edited.design)
    usable.subtract(participant.cell for participant, _ in excluded if participant.design == edited.design)
    usable.update(participant.cell for participant in reinstated if participant.design == edited.design)
    return EditPreview(
        [*_compare_settings(current, edited), *_compare_files(current, edited)],
        excluded,
        reinstated,
        _compute_progress(current, count_usable_by_cell(connection, current.design), state.target, state.intake),
        _compute_progress(edited, usable, resolve_target(current, edited, state.target), state.intake),
    )


def _compute_progress(study: Study, usable: Counter[str], target: int | None, intake: str) -> Progress:
    needed_count = count_needed(study, usable, target)
    return Progress(usable.total(), target, needed_count, "full" if intake == OPEN and needed_count == 0 else intake)


def _compare_settings(current: Study, edited: Study) -> Iterator[Change]:
    before, after = (dict(_flatten_settings(_dump_settings(study))) for study in (current, edited))
    return (
        Change(name, before.get(name), after.get(name))
        for name in before | after
        if before.get(name) != after.get(name)
    )


def _dump_settings(study: Study) -> dict[str, Any]:
    """Steps are keyed by name, so that inserting one does not report every later step as changed."""
    # Not model_dump, which serialises prose as empty strings to keep it out of the design hash.
    return dict(study.settings) | {"order of steps": list(study.steps), "steps": study.steps, "wording": study.wording}


def _flatten_settings(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(value, BaseModel):
        value = dict(value)
    elif isinstance(value, list) and any(isinstance(item, BaseModel | dict | list) for item in value):
        value = dict(enumerate(value, 1))
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flatten_settings(item, (*path, str(key)))
    elif value not in (None, "", []):
        yield " › ".join(path), "\n".join(map(_format_value, value if isinstance(value, list) else [value]))


def _format_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _compare_files(current: Study, edited: Study) -> Iterator[Change]:
    """For a text file, the lines removed and added. Settings, wording and item files are compared as settings."""
    compared: set[str | None] = {STUDY_FILE}
    for settings in (current.settings, edited.settings):
        compared |= {settings.wording_file, settings.items.file if settings.items else None}
    for path in sorted({*current.files, *edited.files} - compared):
        contents = current.files.get(path), edited.files.get(path)
        if contents[0] == contents[1]:
            continue
        if PurePosixPath(path).suffix.lower() in IMAGE_TYPES:
            yield Change(path, *(None if data is None else f"An image of {len(data):,} bytes" for data in contents))
            continue
        old_lines, new_lines = ((data or b"").decode("utf-8-sig", "replace").splitlines() for data in contents)
        lines = list(unified_diff(old_lines, new_lines, n=0))[2:]
        if lines:
            yield Change(path, *("\n".join(line[1:] for line in lines if line[0] == sign) or None for sign in "-+"))
