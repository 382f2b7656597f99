"""Runs the hierarchical fits of every group with the settings of an analysis."""

from collections.abc import Sequence

from ...experiment import InputError
from ..hierarchical.group import fit_models
from ..hierarchical.group_models import build_models, validate_prior_names
from ..hierarchical.options import DEFAULT_MAX_ITERATIONS, HierarchicalOptions
from ..hierarchical.results import HierarchicalResults
from .group_fit import POOLED_LABEL, GroupFit
from .settings import AnalysisSettings


def build_hierarchical_options(settings: AnalysisSettings, max_iterations: int | None) -> HierarchicalOptions | None:
    """Return None unless `settings.hierarchical`. Raise InputError for an invalid option, before anything is fitted."""
    if not settings.hierarchical:
        if max_iterations is not None or settings.prior:
            raise InputError("A prior and max_iterations apply only to a hierarchical fit. Add --hierarchical.")
        return None
    return HierarchicalOptions(settings.prior, DEFAULT_MAX_ITERATIONS if max_iterations is None else max_iterations)


def fit_groups_hierarchically(
    groups: Sequence[GroupFit], options: HierarchicalOptions | None
) -> HierarchicalResults | None:
    """Return None without `options`. A fit across networks belongs to the first of their groups."""
    if options is None:
        return None
    models = []
    for group in groups:
        task_fits, networks = list(group.tasks.values()), [group.data.network]
        if group.pooled and group is next(other for other in groups if other.pooled is group.pooled):
            task_fits, networks = [*group.pooled.tasks.values(), *task_fits], group.pooled.networks
        fitted = [task_fit for task_fit in task_fits if task_fit.fits]
        models.append(build_models(fitted, networks, options.priors, group.data.notes))
    validate_prior_names(options.priors, [model for each in models for model in each])
    posteriors = [
        fit_models(each, group.options, options.max_iterations, group.data.notes)
        for group, each in zip(groups, models, strict=True)
    ]
    return HierarchicalResults(posteriors, [group.labels for group in groups], POOLED_LABEL)
