"""Commands that serve a study and manage its data."""

import signal
import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import echo

from .options import DatabaseUrl, Port, Simulated, StudyDirectory

STOP_HINT = "Press Ctrl+C to stop."


@contextmanager
def handle_sigterm() -> Generator[None]:
    """Turns SIGTERM into SystemExit, so that temporary files are removed and the database is closed."""
    previous_handler = signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def serve(
    folder: StudyDirectory,
    port: Port = 8000,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    database: DatabaseUrl = None,
    simulated: Simulated = False,
    fitting: Annotated[bool, typer.Option(help="Fit people as they finish.")] = True,
    same_study: Annotated[
        bool, typer.Option("--same-study", help="This folder is an edit of the study that the database holds.")
    ] = False,
) -> None:
    """Serve a study to participants, with its dashboard."""
    run_server(folder, database, simulated, host=host, port=port, fitting=fitting, same_study=same_study)


def run_server(study_directory: Path, database: str | None = None, simulated: bool = False, **options: Any) -> None:
    from .. import server

    def print_addresses(url: str) -> None:
        # Output that is not a terminal ends up in a log, which others may read.
        password_text = (
            server.password(study_directory, database=database, simulated=simulated)
            if sys.stdout.isatty()
            else f"run `pennylab password {study_directory}{' --simulated' if simulated else ''}`"
        )
        kind = "simulated" if simulated else "real"
        echo(f"Take part: {url}\nDashboard: {url}dashboard/\nPassword:  {password_text}")
        echo(f"Answers are stored as {kind} data. {STOP_HINT}")

    server.serve(study_directory, database=database, simulated=simulated, announce=print_addresses, **options)


def password(
    folder: StudyDirectory,
    new: Annotated[bool, typer.Option("--new", help="Replace it, and end every login.")] = False,
    database: DatabaseUrl = None,
    simulated: Simulated = False,
) -> None:
    """Print the dashboard's password."""
    from .. import server

    echo(server.password(folder, database=database, simulated=simulated, new=new))


def worker(folder: StudyDirectory, database: DatabaseUrl = None, simulated: Simulated = False) -> None:
    """Fit people as they finish, for servers that run with --no-fitting."""
    from .. import server

    echo(f"Fitting people as they finish. {STOP_HINT}")
    with handle_sigterm():
        server.work(folder, database=database, simulated=simulated)


def export(
    folder: StudyDirectory,
    out: Annotated[Path, typer.Option(help="The folder or .zip file to write.")],
    workbook: Annotated[bool, typer.Option(help="Also write an Excel workbook, where the rows fit.")] = True,
    replace: Annotated[bool, typer.Option("--replace", help="Replace an earlier export in that folder.")] = False,
    database: DatabaseUrl = None,
    simulated: Simulated = False,
) -> None:
    """Write a study's data set: tidy CSV files, a codebook, and the study's versions."""
    from .. import server

    with handle_sigterm():
        counts = server.export(folder, out, database=database, simulated=simulated, workbook=workbook, replace=replace)
    echo(f"Exported {'simulated data' if simulated else 'the data'} to {out}. Rows:")
    for name, count in counts.items():
        echo(f"  {name}: {count}")


def backup(
    folder: StudyDirectory,
    out: Annotated[Path | None, typer.Option(help="The file to write. By default, one in the data folder.")] = None,
    database: DatabaseUrl = None,
    simulated: Simulated = False,
) -> None:
    """Copy a study's whole database to one file. It is safe while the study runs."""
    from .. import server

    with handle_sigterm():
        echo(f"Backup: {server.backup(folder, out, database=database, simulated=simulated)}")


def restore(
    folder: StudyDirectory,
    file: Annotated[Path, typer.Argument(metavar="BACKUP", help="A file from `pennylab backup`.")],
    database: DatabaseUrl = None,
    simulated: Simulated = False,
) -> None:
    """Copy a backup into a database in which nobody has taken part. Stop the server first."""
    from .. import server

    with handle_sigterm():
        count = server.restore(folder, file, database=database, simulated=simulated, announce=echo)
    echo(f"Restored {count} participant{'' if count == 1 else 's'}.")


COMMANDS = (serve, password, worker, export, backup, restore)
