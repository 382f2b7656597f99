"""Applies the settings of levels, items and combinations on top of the rest of a study file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..content.materials import Domain, find_mechanism_link
from ..content.stimulus_context import ITEM, is_in_cell
from ..steps.base import Step
from .factor_schema import Level
from .schema import StudyFile


@dataclass(frozen=True, eq=False)
class Override:
    """A level, an item or a combination. It applies to the trials whose levels match `condition`."""

    key_path: tuple[str | int, ...]
    condition: Mapping[str, Sequence[str]]
    settings: Level

    @property
    def label(self) -> str:
        return ", ".join(f"{factor}={' or '.join(levels)}" for factor, levels in self.condition.items())

    @property
    def is_combination(self) -> bool:
        return self.key_path[0] == "combinations"

    def is_applicable(self, levels: Mapping[str, str]) -> bool:
        return is_in_cell(self.condition, levels)


def iter_overrides(settings: StudyFile) -> Iterator[Override]:
    """Yield the overrides in order of increasing precedence."""
    for factor_name, factor in settings.factors.items():
        for name, level in factor.levels.items():
            yield Override(("factors", factor_name, "levels", name), {factor_name: [name]}, level)
    for name, item in settings.items.scenarios.items() if settings.items else ():
        yield Override(("items", "scenarios", name), {ITEM: [name]}, item)
    for index, combination in enumerate(settings.combinations):
        yield Override(("combinations", index), combination.when, combination)


def iter_materials(settings: StudyFile) -> Iterator[tuple[tuple[str | int, ...], Domain | Level]]:
    """Yield the key path and the materials of each domain, level, item and combination."""
    yield from ((("domains", name), domain) for name, domain in settings.domains.items())
    yield from ((override.key_path, override.settings) for override in iter_overrides(settings))


def apply_materials(domain: Domain, level: Level) -> Domain:
    """Return `domain` with the materials of `level`. A mechanism replaces those of its link under every sense."""
    replaced_links = {find_mechanism_link(key) for key in level.mechanisms}
    kept = {key: text for key, text in domain.mechanisms.items() if find_mechanism_link(key) not in replaced_links}
    return domain.model_copy(
        update={
            "variables": domain.variables | level.variables,
            "mechanisms": kept | level.mechanisms,
            "forms": domain.forms | level.forms,
            **{name: getattr(level, name) or getattr(domain, name) for name in ("intro", "case", "cases")},
        }
    )


def apply_step_settings(step: Step, values: Mapping[str, Any]) -> Step:
    """Return `step` with `values`, which are already validated. `text` and `file` replace each other."""
    if not values:
        return step
    cleared = {"text": None, "file": None} if values.keys() & {"text", "file"} else {}
    fields = {name: getattr(step, name) for name in type(step).model_fields}
    return step.model_construct(step.model_fields_set | values.keys(), **{**fields, **cleared, **values})
