"""The command line. Commands import their implementations lazily, so that --help is fast."""

import io
import sys
from typing import Annotated

import typer

from . import analysis_commands, edit_command, payment_commands, server_commands, study_commands, submodel_commands

app = typer.Typer(
    help="Run a causal-reasoning study online, fit its models and draw its figures.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (edit_command, study_commands, server_commands, payment_commands, analysis_commands, submodel_commands):
    for command in module.COMMANDS:
        app.command()(command)


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        typer.echo(f"pennylab {version('pennylab')}")
        raise typer.Exit


@app.callback()
def _declare_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the console's encoding may lack a study's characters
    try:
        app(prog_name="pennylab")
    except OSError as error:
        sys.exit(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}")
    except ValueError as error:
        from ..experiment import InputError, StudyError

        if isinstance(error, StudyError):
            count = len(error.problems)
            noun = "mistake" if count == 1 else "mistakes"
            sys.exit(f"{error}\n\nThe study has {count} {noun}.")
        if isinstance(error, InputError):
            sys.exit(f"Error: {error}")
        raise
