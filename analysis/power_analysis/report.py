"""power.html: power against sample size, parameter recovery, and the confusion of models."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from ..common.plotting import (
    DARK,
    MAX_POINTS,
    add_legend,
    create_panels,
    truncate_labels,
    use_plot_style,
)
from ..common.text_format import format_count, format_list
from ..presentation.elements import Finding, ReportFigure, Section
from ..presentation.formatting import (
    drop_empty_columns,
    format_number,
    format_participant_count,
    format_percent,
)
from ..report.methods_text import describe_software
from ..report.writer import GroupSections, SummaryBlock, mark_simulated, write_html_report
from ..simulation import Population
from ..tasks.registry import BOOTSTRAP_TASKS, PRIMARY_TESTS, SIMULATED_TASKS
from .aggregation import PowerTables
from .batch import ALL_NETWORKS
from .design import Design

TARGET_POWER = 0.8
MAX_PANELS = 12
PAGE = "power.html"
POWER_FIGURE, CONFUSION_FIGURE = "power", "power_confusion"
RECOVERY_FIGURES = {name: f"power_recovery_{name}" for name in SIMULATED_TASKS}
FIGURE_NAMES = (POWER_FIGURE, CONFUSION_FIGURE, *RECOVERY_FIGURES.values())
TEST_LABELS = {name: test.label for name, test in PRIMARY_TESTS.items()}
LINES = [("#333333", "o", "-"), ("#b35c00", "^", "-."), ("#d62728", "s", "--"), ("#1b7a3d", "D", ":")]


NO_TEST = Finding(
    "How many people does it need?",
    "This design has no test to simulate.",
    "No two of its questions make the contrast of a Markov violation, of explaining away or of the sampler verdict. "
    'To test a parameter between the levels of a factor, give its values, as in --set "NAME[FACTOR=LEVEL]=VALUE". To '
    "tell two models apart, name them with --model and --models. Differences in raw answers (--by) are not simulated.",
)


@use_plot_style()
def write_power_report(result: PowerTables, output_directory: Path) -> None:
    parts, summaries, model = [], [], result.populations[0].model.name
    groups = [(ALL_NETWORKS, "All networks together", "", _describe_pooling(result))]
    for number, (design, population) in enumerate(zip(result.designs, result.populations, strict=True), 1):
        title, suffix = (
            (f"Network {number} ({design.network})", f"_network{number}") if result.designs[1:] else ("", "")
        )
        groups.append((str(design.network), title, suffix, _describe_design(design, population)))
    for network, title, suffix, description in groups:
        rates, recovery, points, confusion = (
            table[table["network"] == network] if len(table) else table
            for table in (result.power, result.recovery, result.recovered, result.confusion)
        )
        sections = [_build_power_section(rates, model, result.alpha)] if len(rates) else []
        sections += [_build_recovery_section(recovery, points)] if len(points) else []
        sections += [_build_confusion_section(confusion)] if len(confusion) else []
        if sections:
            parts.append(GroupSections(title, suffix, sections))
            summaries.append(SummaryBlock(title, description, build_power_findings(rates, model)))
    if result.power.empty:
        summaries.insert(0, SummaryBlock("", "", [NO_TEST]))
    mark_simulated(figure for part in parts for figure in part.figures)
    write_html_report(
        output_directory, PAGE, "Power analysis", summaries, parts, list(_describe_methods(result)), simulated=True
    )


def build_power_findings(rates: pd.DataFrame, model: str) -> list[Finding]:
    by_test = rates[rates["true_model"] == model].groupby(["task", "test"], sort=False)
    return [_describe_power(str(task), str(test), rows) for (task, test), rows in by_test]


def _describe_power(task: str, test: str, rows: pd.DataFrame) -> Finding:
    largest, label = rows.iloc[-1], TEST_LABELS.get(test, test)
    studies = f"{largest['studies']:,} studies of {format_participant_count(largest['n'])}"
    evidence = (
        f"It was found in {format_percent(largest['power'])} of {studies} "
        f"(95% CI {format_percent(largest['low'])} to {format_percent(largest['high'])})."
    )
    if largest["is_null"]:
        if " by " in test:
            evidence += " The simulated levels are equal. For the test's power, give each level a value with --set."
        return Finding(f"False positives in {task}, {label}:", f"{format_percent(largest['power'])}.", evidence)
    if not pd.isna(largest["d"]):
        evidence += f" The simulated effect has d = {format_number(largest['d'], 2)}."
    if largest["ambiguous"]:
        alternative = BOOTSTRAP_TASKS[task].verdict_alternative
        evidence += f" Another {format_percent(largest['ambiguous'])} could not tell samplers from {alternative}."
    # A size suffices only if every larger size does too.
    sufficient = rows.loc[rows["power"][::-1].cummin() >= TARGET_POWER, "n"]
    if largest["is_reversed"]:
        answer = "No number of people: the simulated effect is reversed."
        evidence += f" {format_percent(largest['opposite'])} of the studies found the opposite of the predicted effect."
    elif sufficient.empty:
        answer = f"More than {format_participant_count(largest['n'])}."
    else:
        answer = format_participant_count(sufficient.min()) + (" or fewer." if len(sufficient) == len(rows) else ".")
    return Finding(f"For {TARGET_POWER:.0%} power in {task}, {label}:", answer, evidence)


def _describe_pooling(result: PowerTables) -> str:
    """A participant who sees several networks counts once in a size."""
    has_shared = any(design.shares_participants for design in result.designs)
    unit = "people, each of whom sees several networks" if has_shared else "the people on each network"
    tasks = dict.fromkeys(name for design in result.designs for name in design.tasks)
    population = result.populations[0].describe_population(tasks)
    return f"These results pool {len(result.designs)} networks. A size counts {unit}. {population}"


def _describe_design(design: Design, population: Population) -> str:
    trials = format_list(
        format_count(max(len(form.get_stimuli(name)) for form in design.forms), SIMULATED_TASKS[name].trial_noun)
        for name in design.tasks
    )
    qualifier = "up to " if len(set(design.forms)) > 1 else ""
    return f"Each person gives {qualifier}{trials} on {design.network}. {population.describe_population(design.tasks)}"


def _describe_methods(result: PowerTables) -> Iterator[str]:
    yield (
        "Every simulated person is new, and a smaller study is the first people of a larger one. The tests are the "
        f"report's, at the {100 * result.alpha:g}% level: two-sided t tests for effects, and the test of the sampler "
        "against a normative model with any parameters and any use of the response scale. Where people are fitted, "
        "the search is shorter than real people get."
    )
    limits = (
        "An effect counts as found only in its predicted direction. Sizes count usable people, so "
        "recruit more to allow for dropout and exclusions. Power is only as good as the simulated population: try a "
        "longer chain and more noise before you settle on a size."
    )
    if any(population.pilot for population in result.populations):
        limits += (
            " Fits to a pilot carry its noise, which makes its people look more varied, and often less normative, "
            "than they are."
        )
    yield limits
    yield describe_software(result.seed)


def _build_power_section(rates: pd.DataFrame, model: str, alpha: float) -> Section:
    rates = rates.assign(test=rates["test"].replace(TEST_LABELS))
    null = rates[(rates["true_model"] != model) & rates["is_null"]]
    own = rates[rates["true_model"] == model]
    tests, tasks = list(own["test"].unique()), list(own.groupby("task", sort=False))
    figure, grid = create_panels(len(tasks), 2, 3.1, sharey=True)
    for axes, (task, rows) in zip(grid, tasks, strict=True):
        for test, curve in rows.groupby("test", sort=False):
            colour, marker, dashes = LINES[tests.index(test) % len(LINES)]
            axes.fill_between(curve["n"], curve["low"], curve["high"], color=colour, alpha=0.15, linewidth=0)
            axes.plot(curve["n"], curve["power"], color=colour, marker=marker, linestyle=dashes, label=test)
        for level in (alpha, TARGET_POWER):
            axes.axhline(level, color="#909090", linewidth=0.8, zorder=0)
        axes.set(title=str(task).capitalize(), xlabel="People", xlim=(0, None), ylim=(0, 1.03))
        axes.locator_params("x", nbins=6, integer=True, steps=[1, 2, 5, 10])
    grid[0].set_ylabel("Studies that find it")
    grid[0].yaxis.set_major_formatter("{x:.0%}")
    add_legend(figure)
    caption = f"Power when people follow {model}, with 95% intervals."
    caption += f" The thin lines mark {100 * alpha:g}% and {TARGET_POWER:.0%}."
    section = Section(
        "Power", figures=[ReportFigure(POWER_FIGURE, caption, figure, own.drop(columns=["network", "simulated"]))]
    )
    section.tables[f"Power at each number of people, over {own['studies'].max():,} studies."] = _build_size_table(own)
    if len(null):
        last = null[null["n"] == null["n"].max()]
        table = {"Task": last["task"], "Test": last["test"], "False positives": last["power"].map(format_percent)}
        table["95% CI"] = last["low"].map(format_percent) + " to " + last["high"].map(format_percent)
        size = format_participant_count(last["n"].max())
        caption = f"The same tests on {last['studies'].max():,} studies of {size} who are normative."
        section.tables[f"{caption} The nominal rate is {100 * alpha:g}%, and half that for the verdict."] = (
            pd.DataFrame(table)
        )
    return section


def _build_size_table(rates: pd.DataFrame) -> pd.DataFrame:
    table = rates.pivot_table("power", ["task", "test"], "n", sort=False).map(format_percent).rename(columns=str)
    return table.rename_axis(["Task", "Test"]).reset_index()


def _build_recovery_section(recovery: pd.DataFrame, points: pd.DataFrame) -> Section:
    section = Section("Parameter recovery")
    for task, rows in points.groupby("task", sort=False):
        varied = [(name, part.head(MAX_POINTS)) for name, part in rows.groupby("parameter", sort=False)][:MAX_PANELS]
        figure, grid = create_panels(len(varied), 3, 2.0)
        for axes, (name, part) in zip(grid, varied, strict=True):
            axes.plot(part["true"], part["fitted"], ".", color=DARK, markersize=3, alpha=0.5)
            ends = [part[["true", "fitted"]].min().min(), part[["true", "fitted"]].max().max()]
            axes.plot(ends, ends, color="#d62728", linewidth=1)
            axes.set(title="\n[".join(truncate_labels(str(name).replace("_", " ").split("["), 20)), xlabel="True")
            axes.locator_params(nbins=3)
        for axes in grid[::3]:
            axes.set_ylabel("Fitted")
        caption = f"Parameters fitted to the {task} of simulated people. A perfect fit would lie on the line."
        numbers = pd.concat(part for _, part in varied)[["parameter", "true", "fitted"]]
        section.figures.append(ReportFigure(RECOVERY_FIGURES[str(task)], caption, figure, numbers))
    table = {"Task": recovery["task"], "Parameter": recovery["parameter"].str.replace("_", " "), "n": recovery["n"]}
    table |= {
        "Rank correlation": recovery["correlation"].map(partial(format_number, digits=2)),
        "True mean": recovery["true_mean"],
    }
    table |= {"Bias": recovery["bias"], "Root mean squared error": recovery["rmse"]}
    caption = "Fitted against true parameters. One that everybody shares has no correlation."
    section.tables[caption] = drop_empty_columns(pd.DataFrame(table))
    return section


def _build_confusion_section(confusion: pd.DataFrame) -> Section:
    tasks = list(confusion[confusion["criterion"] == "aic"].groupby("task", sort=False))
    figure, grid = create_panels(len(tasks), 2, 2.7)
    for axes, (task, rows) in zip(grid, tasks, strict=True):
        matrix = rows.pivot_table("share", "true_model", "best_model", sort=False)
        axes.pcolormesh(matrix, cmap="Greys", vmin=0, vmax=1.15)
        for row, values in enumerate(matrix.to_numpy()):
            for column, value in enumerate(values):
                colour = "white" if value > 0.62 else "black"
                axes.text(column + 0.5, row + 0.5, format_percent(value), ha="center", va="center", color=colour)
        for axis, names in ((axes.xaxis, matrix.columns), (axes.yaxis, matrix.index)):
            labels = [name.replace("-", "-\n") for name in truncate_labels(list(names), 24)]
            axis.set_ticks([index + 0.5 for index in range(len(names))], labels, fontsize=9)
        axes.tick_params("x", rotation=90 if len(matrix.columns) > 3 else 0)
        axes.set(title=str(task).capitalize(), xlabel="Best fit", ylim=(len(matrix), 0))
    grid[0].set_ylabel("True model")
    caption = "The share of each model's people whom each model fits best, by AIC (for pennies, QAIC)."
    numbers = confusion.drop(columns=["network", "simulated"])
    table = confusion.pivot_table("share", ["task", "criterion", "true_model"], "best_model", sort=False).map(
        format_percent
    )
    table = table.rename(index=str.upper, level="criterion").rename_axis(["Task", "Criterion", "True model"])
    return Section(
        "Model confusion",
        figures=[ReportFigure(CONFUSION_FIGURE, caption, figure, numbers)],
        tables={"The share of people whom each model fits best.": table.reset_index()},
        remarks=["This is about single people. A study as a whole can tell models apart that one person cannot."],
    )
