"""The hashes that identify a study's version and design. Stored studies must keep theirs."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..causal.network import Network
from ..content.numbers import Numbers
from ..steps.base import Step
from .overrides import apply_step_settings, iter_overrides
from .schema import StudyFile


def compute_version_hash(files: Mapping[str, bytes]) -> str:
    return _compute_hash({path: hashlib.sha256(content).hexdigest() for path, content in files.items()})


def compute_design_hash(
    settings: StudyFile, networks: Mapping[str, Network], factors: Mapping[str, Sequence[str]]
) -> str:
    """Hash the networks, factors, steps and queries, and no display text."""
    parts = [
        {name: str(network) for name, network in networks.items()},
        {factor: sorted(levels) for factor, levels in factors.items()},
        [_dump_step(step) for step in settings.steps],
        settings.model_dump(include={"senses", "counterbalance", "shuffle_roles"}),
    ]
    # This part exists only where it is declared, so that a study without it keeps its hash.
    if settings.factors or settings.items or settings.combinations or settings.numbers:
        parts.append(_dump_declared_design(settings))
    return _compute_hash(parts)


def _dump_declared_design(settings: StudyFile) -> list[Any]:
    overrides = []
    for override in iter_overrides(settings):
        level = override.settings
        step_changes = {
            step.name: dump
            for step in settings.steps
            if step.name in level.steps
            and (dump := _dump_step(apply_step_settings(step, level.steps[step.name]))) != _dump_step(step)
        }
        changes = [level.network and str(Network.parse(level.network)), _dump_numbers(level.numbers), step_changes]
        if any(changes) or not override.is_combination:
            overrides.append([override.condition, *changes, getattr(level, "levels", {})])
    return [
        _dump_numbers(settings.numbers),
        {
            name: factor.model_dump(exclude={"levels"}, exclude_defaults=True)
            for name, factor in settings.factors.items()
        },
        settings.items and settings.items.model_dump(exclude={"file", "scenarios"}, exclude_defaults=True),
        overrides,
    ]


def _dump_numbers(numbers: Numbers | None) -> dict[str, Any]:
    return numbers.model_dump(exclude_defaults=True) if numbers else {}


def _dump_step(step: Step) -> dict[str, Any]:
    return step.model_dump(exclude={"title", "text", "file", "code"}, exclude_defaults=True)


def _compute_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
