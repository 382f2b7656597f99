"""The report's section on pennies: the paper's Figures 5 and 6."""

import pandas as pd

from ....experiment import Network
from ....experiment.causal.graph_analysis import find_competing_causes, find_independences
from ...presentation.bar_chart import build_bar_chart
from ...presentation.elements import Section
from ...presentation.state_labels import select_plotted_states
from ...statistics.panel import Panel
from ...statistics.phi import compute_phi_table
from ..base import TaskFit
from .sheets import compute_phis, count_pennies

SHEET_FIGURE, PHI_FIGURE = FIGURE_NAMES = ("figure5_pennies", "figure6_phi")


def build_panel(task_fit: TaskFit) -> Panel:
    participants, counts = count_pennies(task_fit.network, task_fit.answers)
    states, labels, axis_label = select_plotted_states(task_fit.network, counts.sum(axis=0))
    totals = counts.sum(axis=1, keepdims=True)
    fitted = {fit.name: pd.DataFrame(fit.predict_joints() * totals, participants) for fit in task_fit.fits}
    panel = Panel(pd.DataFrame(counts, participants), fitted, axis_label=axis_label)
    return panel.map_tables(lambda table: table.iloc[:, states].set_axis(labels, axis=1))


def build_section(task_fit: TaskFit) -> Section:
    network, section = task_fit.network, Section("Pennies")
    caption = "Figure 5. Mean pennies on each state with 95% intervals, and each model's mean fit."
    section.figures.append(build_bar_chart(SHEET_FIGURE, caption, [build_panel(task_fit)], "Pennies"))
    if labels := _label_phis(network):
        observed = compute_phis(network, task_fit.answers)
        fitted = {
            fit.name: compute_phi_table(network, fit.predict_joints()).set_axis(observed.index) for fit in task_fit.fits
        }
        panel = Panel(observed, fitted).map_tables(lambda table: table[list(labels)].rename(columns=labels))
        caption = (
            "Figure 6. Mean phi coefficients with 95% intervals, and those of each model's fits. "
            "A phi with an empty margin is left out; the numbers say how many people each mean covers."
        )
        section.figures.append(build_bar_chart(PHI_FIGURE, caption, [panel], "Phi"))
    return section


def _label_phis(network: Network) -> dict[str, str]:
    names = {"phi_cause_effect": "cause with\neffect"} if any(not link.inhibits for link in network.links) else {}
    rivals = [(first, second, []) for first, second, _ in find_competing_causes(network)]
    if rivals:
        names |= {
            "phi_causes": "cause with\ncause",
            "phi_causes_given_effect": "cause with cause,\neffect present",
        }
    if (implied := list(find_independences(network))) and implied != rivals:
        names["phi_independent"] = "pairs that should\nbe independent"
    return names
