"""Commands that predict, fit and plan."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import echo

from .analysis_runtime import start_analysis
from .options import (
    DatabaseUrl,
    ModelName,
    OutputDirectory,
    ParameterAssignments,
    Scheduler,
    Seed,
    StudyDirectory,
    WorkerCount,
    parse_assignments,
    parse_column_mapping,
    parse_numbers,
    parse_range,
    split_values,
)

if TYPE_CHECKING:
    from ..analysis import Results
    from ..analysis.power_analysis import Power

TERMINAL_WIDTH = 100
NETWORK_HELP = "Such as 'YA->X, YB->X'."


def _create_option(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text)


def _parse_priors(texts: list[str] | None) -> dict[str, str]:
    """Parse one NAME=PRIOR from each text. A prior may contain commas."""
    priors = {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in texts or ())}
    if not (all(priors) and all(priors.values())):
        raise typer.BadParameter("Each must have the form name=prior.", param_hint="--prior")
    return priors


def fit(
    source: Annotated[Path, typer.Argument(help="A study directory, an export, or a data file.")],
    out: OutputDirectory,
    network: Annotated[str | None, typer.Option(help=f"{NETWORK_HELP} Needed for a data file.")] = None,
    models: Annotated[
        list[str] | None, _create_option("A,B", "Names or .py files. By default the plan's, or normative,sampler.")
    ] = None,
    columns: Annotated[
        list[str] | None, _create_option("NAME=HEADING,...", "Such as participant=s,query=type.")
    ] = None,
    rating_scale: Annotated[str | None, _create_option("LOW-HIGH", "If ratings are not from 0 to 100.")] = None,
    shares_of: Annotated[int | None, _create_option("N", "Read pennies as shares of a sheet of N pennies.")] = None,
    encoding: Annotated[
        str | None, _create_option("NAME", "The text files' encoding, such as shift_jis or cp1251.")
    ] = None,
    average: Annotated[bool, typer.Option("--average", help="Fit each person's mean for each type of query.")] = False,
    fix: Annotated[list[str] | None, _create_option("K=V,...", "Hold parameters at a value.")] = None,
    bounds: Annotated[list[str] | None, _create_option("K=LOW:HIGH,...", "Fit parameters within these bounds.")] = None,
    free: Annotated[
        list[str] | None, _create_option("K,...", "Such as start_bias, strength or 'strength[A->E]'.")
    ] = None,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Use the study's simulated data, or mark a file as such.")
    ] = False,
    database: DatabaseUrl = None,
    report: Annotated[bool, typer.Option(help="Also write report.html and figures.")] = True,
    response_model: Annotated[
        str | None, _create_option("NAME", "How a belief becomes a rating: scale (the default), none or log-odds.")
    ] = None,
    instructed: Annotated[
        bool, typer.Option("--instructed", help="Hold parameters at the numbers that people were told.")
    ] = False,
    by: Annotated[list[str] | None, _create_option("A,B", "Test these factors and their interactions.")] = None,
    vary: Annotated[
        list[str] | None, _create_option("K=FACTOR,...", "Fit a parameter for each level, as in chain_length=pace.")
    ] = None,
    hierarchical: Annotated[bool | None, typer.Option(help="Also fit the population, in population.csv.")] = None,
    prior: Annotated[
        list[str] | None, _create_option("K=LOW:HIGH", "Where the population's median lies a priori. It may repeat.")
    ] = None,
    max_iterations: Annotated[
        int | None, _create_option("N", "Stop a hierarchical fit that has not converged. By default 400000.")
    ] = None,
    save_draws: Annotated[bool, typer.Option("--save-draws", help="Save the hierarchical draws for ArviZ.")] = False,
    alpha: Annotated[float | None, typer.Option(help="The significance level. By default the plan's, or 0.05.")] = None,
    smallest_effect: Annotated[
        float | None, _create_option("POINTS", "The smallest Markov violation of interest, out of 100.")
    ] = None,
    with_excluded: Annotated[bool, typer.Option("--with-excluded", help="Count excluded people too.")] = False,
    pool_designs: Annotated[bool, typer.Option("--pool-designs", help="Join different designs.")] = False,
    seed: Seed = 0,
    twins: Annotated[int | None, typer.Option(help="Normative bots for each person, to calibrate AIC.")] = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit models to each participant, and write the fits, the figures and a report."""
    options: dict[str, Any] = {
        "network": network,
        "columns": parse_column_mapping(columns),
        "shares_of": shares_of,
        "encoding": encoding,
        "rating_scale": parse_range(rating_scale, "--rating-scale") if rating_scale else None,
        "average": average,
        "fix": parse_numbers(fix, "--fix"),
        "bounds": {name: parse_range(text, "--bounds") for name, text in parse_assignments(bounds, "--bounds").items()},
        "free": split_values(free),
        "simulated": simulated,
        "response_model": response_model,
        "instructed": instructed,
        "by": split_values(by) if by else None,
        "vary": parse_assignments(vary, "--vary") if vary else None,
        "hierarchical": hierarchical,
        "prior": _parse_priors(prior),
        "max_iterations": max_iterations,
        "alpha": alpha,
        "smallest_effect": smallest_effect,
        "with_excluded": with_excluded,
        "pool_designs": pool_designs,
        "seed": seed,
        "twins": twins,
        "workers": workers,
        "scheduler": scheduler,
    }
    if models:
        options["models"] = split_values(models)
    with start_analysis(workers, report=report) as options["progress"]:
        from .. import analysis
        from ..analysis.results import FIT_LAYOUT
        from ..experiment.config.study_directory import STUDY_FILE

        FIT_LAYOUT.find_previous_files(out)  # refuses an unusable directory before the fits
        if (source / STUDY_FILE).exists():
            from ..workflows import fit_study

            results = fit_study(source, database=database, **options)
        else:
            results = analysis.fit(source, **options)
        results.write(out, report=report, draws=save_draws)
    print_fit_summary(results, out, report=report)


def print_fit_summary(results: "Results", out: Path, *, report: bool) -> None:
    for sentence in results.describe():
        echo(sentence)
    if len(results.mean_parameters):
        echo(results.mean_parameters_caption)
        echo(results.mean_parameters.to_string(index=False, na_rep="", float_format=lambda value: f"{value:.3f}"))
    for block in results.first_screen if report else ():
        echo(f"\n{_wrap_text(': '.join(filter(None, (block.title, block.lead))))}".rstrip())
        for found in block.findings:
            echo(f"{found.question} {found.answer}")
            echo(_wrap_text(found.evidence, indent="    "))
    echo(f"Fits: {out / 'fits.csv'}")
    if results.hierarchical:
        echo(f"Population: {out / 'population.csv'}")
    if report:
        echo(f"Report: {(out / 'report.html').resolve().as_uri()}")


def _wrap_text(text: str, indent: str = "") -> str:
    return textwrap.fill(text, TERMINAL_WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def predict(
    network: Annotated[str, typer.Option(help=NETWORK_HELP)],
    model: ModelName = "normative",
    settings: ParameterAssignments = None,
    query: Annotated[list[str] | None, typer.Option(help="Such as 'YA|X=1,YB=0'. It may repeat.")] = None,
    distribution: Annotated[
        bool, typer.Option("--distribution", help="For bayesian-sampler: each possible response.")
    ] = False,
    style: Annotated[Literal["table", "csv"], typer.Option("--format")] = "table",
) -> None:
    """Print what a model predicts: each state's probability, or each query's."""
    from .. import analysis

    parameters = parse_numbers(settings, "--set")
    if not distribution:
        table = analysis.predict(network, model, parameters, query or ())
    elif model == "bayesian-sampler" and query:
        table = analysis.response_distribution(network, parameters, query)
    else:
        raise typer.BadParameter("It needs --model bayesian-sampler and a --query.", param_hint="--distribution")
    if style == "csv":
        echo(table.to_csv(index=False, lineterminator="\n"), nl=False)
    else:
        echo(table.to_string(index=False, float_format=lambda value: f"{value:.4f}"))


def power(
    study_directory: StudyDirectory,
    out: OutputDirectory = Path("power"),
    n: Annotated[
        list[str] | None, typer.Option("-n", metavar="N,...", help="The sizes to try, or the largest. By default 60.")
    ] = None,
    studies: Annotated[int, typer.Option(help="How many studies to simulate.")] = 500,
    model: Annotated[str, typer.Option(help="The model that the people follow: a name, or a .py file.")] = "sampler",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="K=V,...", help="The median person's parameters, rating_noise or penny_noise."),
    ] = None,
    spread: Annotated[float | None, typer.Option(help="How much people differ. By default 0.5.")] = None,
    pennies: Annotated[Literal["jitter", "round", "draw"], typer.Option(help="How they fill a sheet.")] = "jitter",
    pilot: Annotated[Path | None, typer.Option(help="Draw the people from this fits.csv, or its directory.")] = None,
    models: Annotated[list[str] | None, _create_option("A,B", "More models to tell it from, in every study.")] = None,
    response_model: Annotated[
        str | None,
        typer.Option(help="How their beliefs become answers: scale, none or log-odds. By default the plan's."),
    ] = None,
    fix: Annotated[
        list[str] | None, _create_option("K=V,...", "Hold parameters at a value in the fits, besides the plan's.")
    ] = None,
    vary: Annotated[
        list[str] | None, _create_option("K=FACTOR,...", "Test a parameter between levels, as in chain_length=pace.")
    ] = None,
    alpha: Annotated[float | None, typer.Option(help="The significance level. By default the plan's, or 0.05.")] = None,
    seed: Seed = 0,
    report: Annotated[bool, typer.Option(help="Also write power.html and figures.")] = True,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate the study many times: power at each sample size, parameter recovery and model confusion."""
    from .. import workflows
    from ..analysis.power_analysis.runner import POWER_LAYOUT

    if not all(size.isdecimal() for size in split_values(n)):
        raise typer.BadParameter("Give whole numbers, such as 60 or 20,40,80.", param_hint="-n")
    options: dict[str, Any] = {"studies": studies, "model": model, "parameters": parse_numbers(settings, "--set")}
    options |= {"pennies": pennies, "pilot": pilot, "models": split_values(models), "seed": seed}
    options |= {"workers": workers, "scheduler": scheduler} | ({} if spread is None else {"spread": spread})
    options |= {"response_model": response_model, "alpha": alpha, "fix": parse_numbers(fix, "--fix")}
    options["vary"] = parse_assignments(vary, "--vary") if vary else None
    # An unusable directory fails before the simulation.
    POWER_LAYOUT.find_previous_files(out)
    out.mkdir(parents=True, exist_ok=True)
    with start_analysis(workers, report=report) as options["progress"]:
        result = workflows.power(study_directory, list(map(int, split_values(n))) or 60, **options)
        result.write(out, report=report)
    print_power_summary(result, studies)
    echo(f"Report: {(out / 'power.html').resolve().as_uri()}" if report else f"Power: {out / 'power.csv'}")


def print_power_summary(result: "Power", study_count: int) -> None:
    from ..analysis.power_analysis.report import NO_TEST

    if result.power.empty:
        echo(_wrap_text(f"{NO_TEST.answer} {NO_TEST.evidence} Parameter recovery and model confusion were simulated."))
        return
    true_model = result.populations[0].model.name
    keys = ["network", "task", "test"] if len(result.designs) > 1 else ["task", "test"]
    rates = result.power[result.power["true_model"] == true_model].replace({"network": {"": "all together"}})
    echo(
        f"The share of {study_count:,} simulated studies that find each effect, at each number of people who follow "
        f"{true_model}:"
    )
    table = rates.pivot_table("power", keys, "n", sort=False).reset_index()
    echo(table.to_string(index=False, na_rep="", float_format=lambda value: f"{value:.2f}"))
    for column, remark in (
        ("is_reversed", "the simulated effect is reversed, so no number of people will find it."),
        ("is_null", "no such effect was simulated, so these are false positives. Use --set or --model to add one."),
    ):
        for labels, _ in rates[rates[column]].groupby(keys, sort=False):
            echo(f"{', '.join(map(str, labels))}: {remark}")


COMMANDS = (fit, predict, power)
