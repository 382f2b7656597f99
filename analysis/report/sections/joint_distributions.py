"""The report's section on what the sampler predicts for this network: the paper's Figure 2."""

import pandas as pd

from ...common.plotting import add_legend, create_panels, get_model_style
from ...inference.group_analysis import GroupAnalysis
from ...models.prediction import predict
from ...presentation.elements import ReportFigure, Section
from ...presentation.state_labels import select_plotted_states
from ..section_types import GroupSection

FIGURE_NAME = "figure2_joints"
PAPERS_PARAMETERS = {"base_rate": 0.5, "strength": 0.5, "background": 0.33}
LINES = {4: (3.0, "o"), 8: (1.8, "s"), 32: (0.9, "^")}  # each chain length's width and marker


def build_joints_section(analysis: GroupAnalysis) -> Section | None:
    if all(task_fit.task.accounts for task_fit in analysis.group.tasks.values()):
        return None
    network = analysis.group.data.network
    joints = {"normative": predict(network, "normative", PAPERS_PARAMETERS)["probability"]}
    styles = [get_model_style("normative", ())]
    for length, (width, marker) in LINES.items():
        found = predict(network, "sampler", PAPERS_PARAMETERS | {"chain_length": length})
        joints[f"sampler, L = {length}"] = found["probability"]
        styles.append(get_model_style("sampler", ()) | {"linewidth": width, "marker": marker})
    table = pd.DataFrame(joints)
    shown, labels, axis = select_plotted_states(network, table.sum(axis=1).to_numpy())
    table = table.iloc[shown].set_axis(pd.Index(labels, name="state"))
    figure, (axes,) = create_panels(1, 1, 3.1)
    for (name, values), style in zip(table.items(), styles, strict=True):
        axes.plot(labels, values, label=name, **style)
    axes.set(xlabel=axis, ylabel="Probability", ylim=(0, None))
    axes.tick_params("x", rotation=90 if len(labels) > 8 else 0)
    add_legend(figure)
    caption = (
        "Figure 2. Predictions, not data: this network's joint distribution at the paper's base rate of .5, strength "
        "of .5 and background of .33. The shorter the chain (L), the more the sampler favours its starting states."
    )
    report_figure = ReportFigure(FIGURE_NAME, caption, figure, table.reset_index())
    return Section("What the sampler predicts", figures=[report_figure])


SECTIONS = [GroupSection(150, build_joints_section, [FIGURE_NAME])]
