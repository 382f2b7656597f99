"""The analysis plan that an export carries in its table of versions."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...experiment import InputError, format_suggestion
from ...experiment.policies.analysis_plan import PRIMARY_TESTS
from .cell_parsers import parse_binary, parse_number
from .raw_table import RawTable
from .sources import Source, find_version_tables


@dataclass(frozen=True)
class AnalysisPlanRecord:
    """A field that the source does not state is empty."""

    title: str = ""
    models: tuple[str, ...] = ()
    primary_test: str = ""
    primary_task: str = ""
    exclusion_rules: str = ""
    changed: bool | None = None  # since the first participant began
    alpha: float | None = None
    smallest_effect: float | None = None
    response_model: str = ""
    fix: Mapping[str, float] = field(default_factory=dict)
    by: tuple[str, ...] = ()
    vary: Mapping[str, str] = field(default_factory=dict)
    hierarchical: bool = False
    prior: Mapping[str, str] = field(default_factory=dict)
    original: "AnalysisPlanRecord | None" = None  # that of the oldest version that participants saw

    @property
    def is_empty(self) -> bool:
        """Whether the plan states no setting."""
        return self == AnalysisPlanRecord(self.title, changed=self.changed, original=self.original)


def read_analysis_plan(source: Source) -> AnalysisPlanRecord:
    """Return the plan of the study's current version."""
    for table in find_version_tables(source):
        current = table.filter_rows(table.parse_values(table.require_column("current"), parse_binary))
        if len(current.cells):
            return replace(_parse_plan(current), original=_parse_original_plan(table))
    return AnalysisPlanRecord()


def _parse_original_plan(table: RawTable) -> AnalysisPlanRecord | None:
    if (column := table.find_column("participants")) is None:
        return None
    is_seen = table.parse_values(column, parse_number) > 0
    return _parse_plan(table.filter_rows(is_seen & (is_seen.cumsum() == 1))) if is_seen.any() else None


def _parse_plan(table: RawTable) -> AnalysisPlanRecord:
    def parse_field(name: str, parser: Callable[[str], Any] = str) -> Any:
        column = table.find_column(name)
        return parser("") if column is None else table.parse_text(column, parser).tolist()[-1]

    return AnalysisPlanRecord(
        parse_field("title"),
        _split_list(parse_field("models")),
        parse_field("primary_test", partial(_parse_choice, PRIMARY_TESTS)),
        parse_field("primary_task"),
        parse_field("exclusion_rules"),
        parse_field("plan_changed", lambda text: bool(parse_binary(text)) if text else None),
        alpha=parse_field("alpha", _parse_optional_number),
        smallest_effect=parse_field("smallest_effect", _parse_optional_number),
        response_model=parse_field("response_model"),
        fix=dict(parse_field("fix", partial(_parse_assignments, parse_number))),
        by=_split_list(parse_field("by")),
        vary=dict(parse_field("vary", partial(_parse_assignments, str))),
        hierarchical=parse_field("hierarchical", lambda text: bool(text and parse_binary(text))),
        prior=dict(parse_field("prior", partial(_parse_assignments, str))),
    )


def _split_list(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _parse_optional_number(text: str) -> float | None:
    return parse_number(text) if text else None


def _parse_assignments(parse_value: Callable[[str], Any], text: str) -> dict[str, Any]:
    assignments = {}
    for entry in _split_list(text):
        name, _, value = map(str.strip, entry.rpartition("="))
        if not (name and value):
            raise InputError(f"'{entry}' must have the form name=value.")
        assignments[name] = parse_value(value)
    return assignments


def _parse_choice(choices: Collection[str], text: str) -> str:
    if text and text not in choices:
        raise InputError(f"'{text}' is unknown. {format_suggestion(text, choices)}")
    return text
