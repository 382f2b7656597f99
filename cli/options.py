"""Options that several commands share, and the parsing of their values."""

import re
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

LOG_INTERVAL_SECONDS = 3

StudyDirectory = Annotated[Path, typer.Argument(metavar="DIR", help="The study's directory.")]
OutputDirectory = Annotated[Path, typer.Option(help="The output directory.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
Simulated = Annotated[bool, typer.Option("--simulated", help="Use the study's simulated data, not real participants'.")]
DatabaseUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", envvar="PENNYLAB_DATABASE", help="By default, SQLite in the study's data directory."),
]
ModelName = Annotated[str, typer.Option(help="A model's name, or a .py file with your own.")]
ParameterAssignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="K=V,...", help="The model's parameters.")
]
ResponseModelName = Annotated[
    str, typer.Option(metavar="NAME", help="How a belief becomes an answer: scale, none or log-odds.")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same results.")]
WorkerCount = Annotated[int | None, typer.Option(min=1, max=1024, help="By default, one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the fits on this Dask cluster.")]


def split_values(texts: list[str] | None) -> list[str]:
    """Split the values of a repeatable option at commas."""
    return [entry.strip() for text in texts or () for entry in text.split(",") if entry.strip()]


def parse_assignments(texts: list[str] | None, option: str) -> dict[str, str]:
    assignments: dict[str, str] = {}
    for entry in split_values(texts):
        # An equals sign in brackets belongs to the name, as in chain_length[pace=fast]=4.
        match = re.fullmatch(r"((?:[^=\[]|\[[^\]]*\])*)=(.*)", entry, re.DOTALL)
        name, value = (match[1].strip(), match[2].strip()) if match else ("", "")
        if not (name and value):
            raise typer.BadParameter(
                f"'{entry}' must have the form name=value. Decimals take a point.", param_hint=option
            )
        if assignments.setdefault(name, value) != value:
            raise typer.BadParameter(f"{name} is given twice.", param_hint=option)
    return assignments


def parse_column_mapping(texts: list[str] | None) -> dict[str, list[str]]:
    """Parse --columns NAME=HEADING,... A name may repeat, and a heading may contain commas and equals signs."""
    mapping: dict[str, list[str]] = {}
    for text in texts or ():
        entries: list[list[str]] = []
        for part in text.split(","):
            name, equals_sign, heading = part.partition("=")
            if entries and (not equals_sign or _is_heading_continuation(entries[-1][1], part)):
                entries[-1][1] += f",{part}"
            elif part.strip():
                entries.append([name.strip(), heading])
        for name, heading in entries:
            if not (name and (heading := heading.strip().rstrip(",").strip())):
                raise typer.BadParameter(f"'{text}' must have the form NAME=HEADING.", param_hint="--columns")
            is_quoted = len(heading) > 2 and heading[0] == heading[-1] == '"'
            mapping.setdefault(name, []).append(heading[1:-1] if is_quoted else heading)
    return mapping


def _is_heading_continuation(heading: str, part: str) -> bool:
    """Whether `part`, which has an equals sign, is the text after a comma in `heading`, and not a new entry."""
    is_in_quotes = heading.lstrip().startswith('"') and heading.count('"') % 2 == 1
    is_in_brackets = heading.count("(") > heading.count(")") and part.count(")") > part.count("(")
    is_next_term = "=" in heading and re.fullmatch(r"\s*[^\W_]+\s*=\s*[01?]\W*(_\d+)?", part)
    has_valid_name = re.fullmatch(r"\s*[\w.]+\s*=.*", part, re.DOTALL)
    return bool(is_in_quotes or is_in_brackets or is_next_term or not has_valid_name)


def parse_numbers(texts: list[str] | None, option: str) -> dict[str, float]:
    return {name: _parse_number(value, option) for name, value in parse_assignments(texts, option).items()}


def parse_range(text: str, option: str) -> tuple[float, float]:
    if not (match := re.fullmatch(r"(-?[^:]+?)\s*(?::|\.\.|(?<![eE])-)\s*(.+)", text)):
        raise typer.BadParameter(f"'{text}' must be two numbers, such as 1-7 or 2:32.", param_hint=option)
    return _parse_number(match[1], option), _parse_number(match[2], option)


def _parse_number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise typer.BadParameter(f"'{text}' is not a number.", param_hint=option) from None


@contextmanager
def show_progress() -> Generator[Callable[[str, int], Callable[[int], None]]]:
    """Yield a factory of progress callbacks, which draw bars in a terminal and otherwise log a line at intervals."""
    import time

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console, last_log_time = Console(stderr=True), time.monotonic()
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:

        def start_task(label: str, total: int) -> Callable[[int], None]:
            task = bars.add_task(escape(label), total=total)

            def advance_task(count: int) -> None:
                nonlocal last_log_time
                bars.advance(task, count)
                if bars.disable and time.monotonic() > last_log_time + LOG_INTERVAL_SECONDS:
                    last_log_time = time.monotonic()
                    typer.echo(f"{label}: {bars.tasks[task].completed:g} of {total}", err=True)

            return advance_task

        yield start_task
