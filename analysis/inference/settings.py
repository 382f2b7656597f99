"""The settings of one analysis, resolved from the arguments of `fit` and the analysis plan."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...experiment import InputError
from ...experiment.policies.analysis_plan import MAX_ALPHA
from ..data import AnalysisPlanRecord
from ..fitting.parameter_space import Constraints
from ..models import DEFAULT_RESPONSE_MODEL, find_response_model
from ..models.bound_model import get_base_name
from ..statistics.hypothesis_tests import SIGNIFICANCE


@dataclass(frozen=True)
class AnalysisSettings:
    """See `results.fit` for each field. The defaults apply where neither an argument nor the plan has a value."""

    alpha: float = SIGNIFICANCE
    smallest_effect: float | None = None
    response_model: str = DEFAULT_RESPONSE_MODEL.name
    by: tuple[str, ...] = ()
    vary: Mapping[str, str] = field(default_factory=dict)
    hierarchical: bool = False
    instructed: bool = False
    prior: Mapping[str, str] = field(default_factory=dict)
    fix: Mapping[str, float] = field(default_factory=dict)  # the argument's and the plan's, with names as typed
    with_excluded: bool = False
    pool_designs: bool = False
    is_by_default: bool = False  # whether `by` follows from the study's factors, and not from an argument or the plan

    def __post_init__(self) -> None:
        if not 0 < self.alpha <= MAX_ALPHA:
            raise InputError(f"alpha must be above 0 and at most {MAX_ALPHA:g}, got {self.alpha:g}.")
        if self.smallest_effect is not None and not 0 < self.smallest_effect < 100:
            raise InputError(f"smallest_effect must be between 0 and 100 points, got {self.smallest_effect:g}.")


def resolve_settings(
    plan: AnalysisPlanRecord, *, by: str | Sequence[str] | None = None, **arguments: Any
) -> AnalysisSettings:
    """Return the settings from `arguments`, with the plan's value, or else the default, for each that is None."""
    planned = {
        name: value
        for name in ("alpha", "smallest_effect", "response_model", "by", "vary", "hierarchical")
        if (value := getattr(plan, name))
    }
    if by is not None:
        arguments["by"] = tuple(filter(None, map(str.strip, by.split(",") if isinstance(by, str) else by)))
    settings = AnalysisSettings(**planned | {name: value for name, value in arguments.items() if value is not None})
    if settings.hierarchical:
        settings = replace(settings, prior={**plan.prior, **settings.prior})
    return replace(settings, response_model=find_response_model(settings.response_model).name)


def add_planned_values(
    constraints: Constraints, plan: AnalysisPlanRecord, settings: AnalysisSettings, known_names: Collection[str]
) -> Constraints:
    """Add the plan's fixed values of the parameters in `known_names`, except those that an argument constrains."""
    overridden = {*constraints.fix, *constraints.bounds, *constraints.free, *settings.vary}
    planned = {
        name: value for name, value in plan.fix.items() if get_base_name(name) in known_names and name not in overridden
    }
    return replace(constraints, fix={**planned, **constraints.fix})
