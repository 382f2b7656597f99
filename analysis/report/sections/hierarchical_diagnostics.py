"""The report's section on the convergence of the hierarchical fits, and on their priors."""

import numpy as np
import pandas as pd

from ...common.plotting import create_panels, select_evenly, truncate_labels
from ...hierarchical.group import GroupPosterior
from ...hierarchical.posterior import MAX_RHAT, MIN_ESS
from ...hierarchical.prior_sensitivity import MAX_ROBUST_SHIFT
from ...hierarchical.runner import CHAIN_COUNT
from ...inference.group_analysis import GroupAnalysis
from ...presentation.elements import ReportFigure, Section
from ...presentation.formatting import drop_empty_columns, format_number
from ..section_types import GroupSection
from .hierarchical_findings import format_task

FIGURE_NAME = "hierarchical_traces"
MAX_TRACE_DRAWS = 250
CHAIN_COLORS = ["#1f5fbf", "#d62728", "#1b7a3d", "#b35c00"]


def build_diagnostics_section(analysis: GroupAnalysis) -> Section | None:
    if not (group := analysis.posterior) or not group.posteriors:
        return None
    section = Section("Hierarchical fit: diagnostics and priors", figures=[_plot_traces(group)])
    caption = f"A fit has converged once every R-hat is below {MAX_RHAT} and every ESS is at least {MIN_ESS}."
    section.tables[caption] = pd.DataFrame(
        {"Task": task, "Model": model, "Converged": "yes" if posterior.converged else "no"}
        | {"Worst R-hat": format_number(posterior.diagnostics["rhat"].max(), 3)}
        | {"Least ESS": format_number(posterior.diagnostics["ess"].min(), 0)}
        | {"Iterations": f"{posterior.iteration_count:,}"}
        for (task, model), posterior in group.posteriors.items()
    )
    for (task, model), table in group.priors.groupby(["task", "model"], sort=False):
        caption = (
            f"The priors of {model} on {format_task(str(task))}: the 95% range for the population's median, and the "
            "scale of its SD. Last, the range of the estimate when any one prior's variance is halved or doubled."
        )
        rows = [
            {"Parameter": row["parameter"], "Condition": row["condition"]}
            | {"Prior": f"{row['prior_low']:.3g} to {row['prior_high']:.3g}", "Spread": f"{row['prior_spread']:.2g}"}
            | {"Estimate": f"{row['min_median']:.3g} to {row['max_median']:.3g}" if row["converged"] else ""}
            for row in table.to_dict("records")
        ]
        section.tables[caption] = drop_empty_columns(pd.DataFrame(rows))
    sensitive = group.priors[group.priors["converged"] & (group.priors["shift"] > MAX_ROBUST_SHIFT)]
    section.remarks += [
        f"By {row['model']} on {format_task(row['task'])}, {row['parameter']} {row['condition']}".rstrip()
        + f" depends on the prior of {row['shifted_by']}: rescaling it moves the estimate by {row['shift']:.1f} "
        "posterior SDs. Report a fit with another --prior too."
        for row in sensitive.to_dict("records")
    ]
    if sensitive.empty and group.priors["converged"].all():
        section.remarks.append(f"Rescaling a prior moves no estimate by more than {MAX_ROBUST_SHIFT} posterior SDs.")
    return section


def _plot_traces(group: GroupPosterior) -> ReportFigure:
    """Plot, for each fit, the median and the SD of the parameter with the least effective sample size."""
    figure, grid = create_panels(2 * len(group.posteriors), 2, 1.6)
    remaining_axes, numbers = iter(grid), []
    for (task, model), posterior in group.posteriors.items():
        term = posterior.model.terms[int(np.argmin(posterior.diagnostics["ess"]))]
        selected = select_evenly(posterior.population.shape[2], MAX_TRACE_DRAWS)
        for kind, draws in (("median", posterior.get_median_draws(term)), ("SD", posterior.get_sd_draws(term))):
            axes, lines = next(remaining_axes), [f"{model}, {task}", f"{kind} of {term.label}"]
            for trace, color in zip(draws[:, selected], CHAIN_COLORS, strict=True):
                axes.plot(selected, trace, color=color, linewidth=0.5, alpha=0.8)
            axes.set_title("\n".join(truncate_labels(lines, 40)), fontsize=10)
            axes.set_xticks([])
            traces = {f"chain_{number}": trace for number, trace in enumerate(draws[:, selected], 1)}
            numbers.append(pd.DataFrame({"panel": ": ".join(lines), "draw": selected, **traces}))
    caption = (
        f"Traces of the {CHAIN_COUNT} chains after the warm-up, for each fit's slowest parameter. The colours should "
        "overlap and show no trend. --save-draws saves every parameter's draws for ArviZ."
    )
    return ReportFigure(FIGURE_NAME, caption, figure, pd.concat(numbers, ignore_index=True))


SECTIONS = [GroupSection(143, build_diagnostics_section, [FIGURE_NAME])]
