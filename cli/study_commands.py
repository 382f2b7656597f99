"""Commands that create, validate, preview and simulate a study."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import echo

from .analysis_commands import print_fit_summary
from .analysis_runtime import start_analysis
from .options import (
    DatabaseUrl,
    ModelName,
    OutputDirectory,
    ParameterAssignments,
    Port,
    ResponseModelName,
    StudyDirectory,
    parse_numbers,
    show_progress,
)
from .server_commands import STOP_HINT, run_server

# Listed from the files, because importing the experiment package would slow --help.
TEMPLATE_NAMES = sorted(path.stem for path in Path(__file__).parent.glob("../experiment/study/templates/*.yaml"))


def demo(
    out: OutputDirectory = Path("pennylab-demo"),
    serve: Annotated[bool, typer.Option(help="Serve the study afterwards.")] = True,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="By default 8000, or else a free one.")] = None,
) -> None:
    """Run the paper's study with simulated people, write its report, and serve it."""
    echo("Simulating 60 people and fitting them.")
    with start_analysis(None, report=True) as progress:
        from .. import workflows

        study, results = workflows.demo(out, progress=progress)
    print_fit_summary(results, out / "results", report=True)
    if not serve:
        echo(f"To take part: pennylab serve {study}")
        return
    run_server(study, port=port)


def new(
    folder: StudyDirectory,
    template: Annotated[str, typer.Option(help=f"One of {', '.join(TEMPLATE_NAMES)}.")] = "default",
) -> None:
    """Make a commented study directory."""
    from ..experiment import new_study

    echo(f"Wrote {new_study(folder, template)}. Edit it, then look at it with: pennylab preview {folder}")


def check(folder: StudyDirectory) -> None:
    """List every mistake in a study, with its line."""
    from ..experiment import load_study
    from ..experiment.study.check_notes import list_notes

    study = load_study(_get_study_directory(folder))
    crossed = " x ".join(f"{factor} ({len(levels)})" for factor, levels in study.factors.items() if len(levels) > 1)
    echo(f"No mistakes. Steps: {', '.join(study.steps)}.")
    echo(f"{len(study.cells)} conditions: {crossed}." if crossed else "One condition.")
    for note in list_notes(study):
        echo(note)


def preview(folder: StudyDirectory, port: Port = 8001) -> None:
    """Look at any step in any condition, or print all materials. Stores nothing."""
    from .. import server

    server.preview(
        _get_study_directory(folder),
        port=port,
        announce=lambda url: echo(f"Preview: {url}\nMaterials: {url}p/materials\n{STOP_HINT}"),
    )


def wording() -> None:
    """Print every word that pennylab shows to participants, as a file to translate."""
    from ..experiment.content.wording import read_default_wording_file

    echo(read_default_wording_file().encode(), nl=False)


def simulate(
    folder: StudyDirectory,
    n: Annotated[int, typer.Option("-n", help="How many bots.")] = 60,
    model: ModelName = "sampler",
    settings: ParameterAssignments = None,
    response_model: ResponseModelName = "scale",
    seed: Annotated[int, typer.Option(help="The same seed gives the same answers.")] = 0,
    pennies: Annotated[Literal["jitter", "round", "draw"], typer.Option(help="How a bot fills its sheet.")] = "jitter",
    dropout: Annotated[float, typer.Option(help="The share that leave at a random screen.")] = 0,
    url: Annotated[str | None, typer.Option(help="A running `pennylab serve --simulated`.")] = None,
    database: DatabaseUrl = None,
    replace: Annotated[bool, typer.Option("--replace", help="Clear the earlier simulated data first.")] = False,
) -> None:
    """Send bots through a study. They answer from a model, and are stored apart from people."""
    from .. import workflows
    from ..workflows.simulation import describe_replacements

    with show_progress() as begin:
        options = {
            "response_model": response_model,
            "seed": seed,
            "pennies": pennies,
            "dropout": dropout,
            "url": url,
            "database": database,
            "replace": replace,
        }
        total = workflows.simulate(
            folder, n, model, parse_numbers(settings, "--set"), advance=begin("Bots", n), **options
        )
    echo(f"Simulated {n} people. Fit them with: pennylab fit {folder} --simulated --out results")
    for sentence in describe_replacements(folder, model):
        echo(sentence)
    if total > n:
        echo(f"The simulated data also hold {total - n} from earlier runs. --replace starts afresh.")


def _get_study_directory(path: Path) -> Path:
    """`path` is a study directory or its study.yaml."""
    from ..experiment.config.study_directory import STUDY_FILE

    return path.parent if path.name == STUDY_FILE and path.is_file() else path


COMMANDS = (demo, new, check, preview, wording, simulate)
