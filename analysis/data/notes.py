"""Records of what was left out of the data, and why."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from ..common.text_format import format_count


class NoteKind(Enum):
    # These five count participants who are not analysed. No participant is counted twice.
    PARTICIPANTS_ERASED = auto()
    PARTICIPANTS_INCOMPLETE = auto()
    PARTICIPANTS_EXCLUDED = auto()
    PARTICIPANTS_UNUSABLE = auto()
    PARTICIPANTS_WITHOUT_ANSWERS = auto()
    EXCLUDED_INCLUDED = auto()
    ANSWERS_MISSING = auto()
    INPUT_SKIPPED = auto()  # rows, columns, worksheets or files that hold no answers
    FIT_FAILED = auto()
    MODEL_SKIPPED = auto()
    INFO = auto()


_NON_OMISSION_KINDS = {NoteKind.INPUT_SKIPPED, NoteKind.MODEL_SKIPPED, NoteKind.INFO}


@dataclass(frozen=True)
class Note:
    """One fact about the data. `str(note)` is its sentence.

    `template` may contain `{count}`, which is formatted with `noun`, `{task}`, and the keys of `values`. Text from a
    file belongs in `values`, never in `template`.
    """

    kind: NoteKind
    template: str
    count: int = 0
    noun: str = ""
    task: str = ""
    values: Mapping[str, object] = field(default_factory=dict)

    @property
    def is_omission(self) -> bool:
        """Whether it reports participants or answers that are left out, or that are included only on request."""
        return self.kind not in _NON_OMISSION_KINDS

    def __str__(self) -> str:
        count = format_count(self.count, self.noun) if self.noun else f"{self.count:,}"
        return self.template.format(count=count, task=self.task, **self.values)


def merge_notes(notes: Iterable[Note]) -> list[Note]:
    """Combine the notes that differ only in `count` by adding their counts, in order of first occurrence."""
    merged: dict[str, Note] = {}
    for note in notes:
        key = repr(replace(note, count=0))
        merged[key] = replace(note, count=note.count + merged[key].count) if key in merged else note
    return list(merged.values())
