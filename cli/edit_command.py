"""The command that opens the editor."""

from typing import Annotated

import typer

from .options import StudyDirectory
from .server_commands import STOP_HINT
from .study_commands import _get_study_directory


def edit(
    folder: StudyDirectory,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, a free one.", show_default=False)] = 0,
    browser: Annotated[bool, typer.Option(help="Open the editor in your browser, when run in a terminal.")] = True,
) -> None:
    """Build or change a study in your browser. A new directory starts from a gallery of templates."""
    import sys
    import webbrowser

    from .. import server

    def announce_url(url: str) -> None:
        typer.echo(f"Editor: {url}\n{STOP_HINT}")
        if browser and sys.stdout.isatty():
            webbrowser.open(url)

    server.edit(_get_study_directory(folder), port=port, announce=announce_url)


COMMANDS = (edit,)
