"""Where an analysis differs from its plan, and where the plan differs from its earlier version."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ...experiment.policies.analysis_plan import DEFAULT_MODELS
from ..data import AnalysisPlanRecord
from ..fitting.model_fit import FitOptions
from ..tasks.registry import select_planned_models
from .settings import AnalysisSettings, resolve_settings

_PLANNED_SETTINGS = ("alpha", "smallest_effect", "response_model", "by", "vary", "hierarchical", "prior")


@dataclass(frozen=True)
class Departure:
    setting: str
    expected: Any
    actual: Any


def list_departures(
    plan: AnalysisPlanRecord, settings: AnalysisSettings, options: FitOptions, task_names: Collection[str]
) -> list[Departure]:
    """List each setting that is not the plan's. Where a plan does not state a setting, it implies the default."""
    if plan.is_empty:
        return []
    constraints = options.constraints
    actual = {name: getattr(settings, name) for name in (*_PLANNED_SETTINGS, "instructed", "with_excluded")}
    actual |= {"models": sorted(model.name for model in options.models), "by": sorted(settings.by)}
    actual |= {"fix": dict(settings.fix), "bounds": dict(constraints.bounds), "free": list(constraints.free)}
    actual |= {"average": options.average, "pool_designs": settings.pool_designs}
    if settings.is_by_default and not plan.by:
        del actual["by"]
    planned_models = sorted(model.name for model in select_planned_models(plan.models, task_names))
    return _compare_values(_get_planned_values(plan) | {"models": planned_models}, actual)


def list_plan_changes(plan: AnalysisPlanRecord) -> list[Departure]:
    """List each setting that differs from that of the oldest version that participants saw."""
    if not (plan.changed and plan.original):
        return []
    return _compare_values(_get_planned_values(plan.original), _get_planned_values(plan))


def _get_planned_values(plan: AnalysisPlanRecord) -> dict[str, Any]:
    settings = resolve_settings(plan)
    values = {name: getattr(plan, name) for name in ("primary_test", "primary_task", "exclusion_rules", "fix")}
    values |= {name: getattr(settings, name) for name in _PLANNED_SETTINGS}
    return values | {"models": sorted(plan.models or DEFAULT_MODELS), "by": sorted(plan.by)}


def _compare_values(expected: dict[str, Any], actual: dict[str, Any]) -> list[Departure]:
    return [
        Departure(name, expected.get(name), value)
        for name, value in actual.items()
        if (expected.get(name) or None) != (value or None)
    ]
