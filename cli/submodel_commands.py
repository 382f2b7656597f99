"""The command that ranks submodels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import echo

from .options import parse_numbers, split_values

if TYPE_CHECKING:
    import pandas as pd

    from ..analysis.submodels import Ranking

MAX_NAME_WIDTH = 40
MIN_RANGE_COUNT = 10


def frame(
    network: Annotated[str | None, typer.Option(help="Such as 'C->B, C->D, A->D'.")] = None,
    query: Annotated[str | None, typer.Option(help="Such as 'B|D=1'.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="K=V,...", help="base_rate, strength and background; or stay and emission."),
    ] = None,
    observe: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Variables that will be seen. Loss is averaged over them.")
    ] = None,
    loss: Annotated[str | None, typer.Option(help="kl (the default), sample, luce or maximise.")] = None,
    exponent: Annotated[float | None, typer.Option(help="For --loss luce. By default 2.")] = None,
    cut: Annotated[str | None, typer.Option(help="nodes (the default), or links as well.")] = None,
    cost: Annotated[str | None, typer.Option(help="nodes, links or treewidth. By default, what is cut.")] = None,
    price: Annotated[float | None, typer.Option(help="The loss that a unit of cost is worth. By default 0.02.")] = None,
    samples: Annotated[
        list[str] | None,
        typer.Option(metavar="N,N,...", help="Run the causal sampler, and choose among these lengths."),
    ] = None,
    hmm: Annotated[bool, typer.Option("--hmm", help="Cut a hidden Markov model instead of a network.")] = False,
    paper: Annotated[
        bool, typer.Option("--paper", help="Recompute the tables and figures of Icard & Goodman (2015).")
    ] = False,
    top: Annotated[int | None, typer.Option(min=1, help="How many to print. By default 10, or all as CSV.")] = None,
    style: Annotated[Literal["table", "csv"] | None, typer.Option("--format")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for the whole table and the figure.")] = None,
) -> None:
    """Rank a network's submodels by expected loss plus cost: which part is worth thinking about?"""
    scoring = _drop_unset(loss=loss, exponent=exponent, price=price)
    cutting = _drop_unset(network=network, query=query, observe=split_values(observe) or None, cut=cut, cost=cost)
    if samples:
        cutting["samples"] = [_parse_sample_count(text) for text in split_values(samples)]
    if paper:
        _reject_options(
            "--paper", scoring | cutting | _drop_unset(set=settings, hmm=hmm or None, top=top, format=style)
        )
    elif hmm:
        _reject_options("--hmm", cutting)
    elif not (network and query):
        raise typer.BadParameter("Give --network and --query, or --hmm, or --paper.")

    from ..analysis import submodels

    if paper:
        result = submodels.frame_paper()
    elif hmm:
        result = submodels.frame_hmm(parse_numbers(settings, "--set"), **scoring)
    else:
        result = submodels.frame(parameters=parse_numbers(settings, "--set"), **cutting, **scoring)
    written = result.write(out) if out else []

    if isinstance(result, submodels.Reproduction):
        for name, table in result.tables.items():
            echo(f"{name}\n{_format_table(table, '.3f')}\n")
    elif style == "csv":
        echo(result.table.iloc[:top].to_csv(index=False, lineterminator="\n"), nl=False)
    else:
        _print_ranking(result, top or 10)
    if written:
        echo(f"Wrote to {out}: {', '.join(path.name for path in written)}", err=style == "csv")


def _drop_unset(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _reject_options(mode: str, options: dict[str, Any]) -> None:
    if options:
        raise typer.BadParameter(f"It does not go with {mode}.", param_hint=f"--{next(iter(options))}")


def _parse_sample_count(text: str) -> int:
    if not text.isdecimal():
        raise typer.BadParameter(f"'{text}' is not a whole number. Write them like 1,2,4,8.", param_hint="--samples")
    return int(text)


def _print_ranking(ranking: "Ranking", top: int) -> None:
    echo(f"{ranking.title}\nLoss: {ranking.loss_label}. Total: loss + {ranking.price:g} × {ranking.cost_label}.")
    if ranking.irrelevant:
        echo(f"Dropped first, as they cannot change the answer: {', '.join(ranking.irrelevant)}.")
    table, frontier, corners = (
        ranking.table.head(top),
        ranking.select_near_price(max(top, MIN_RANGE_COUNT)),
        ranking.corners,
    )
    echo(f"\nThe best {len(table):,} of {len(ranking.table):,}:")
    echo(_format_table(table.drop(columns=["best_from", "best_to"]), ".4f"))
    if len(frontier):
        part = f", for {len(frontier):,} of {len(corners):,} ranges" if len(frontier) < len(corners) else ""
        echo(f"\nThe best at each price (of equals, the first){part}:")
        prices = {name: frontier[name].map("{:.3g}".format) for name in ("best_from", "best_to")}
        echo(_format_table(frontier.drop(columns="total").assign(**prices), ".4f"))


def _format_table(table: "pd.DataFrame", digits: str) -> str:
    """If the `submodel` column is too wide for a line, only `dropped` identifies the rows."""
    if "dropped" in table:
        table = table.replace({"dropped": {"": "nothing"}})
        if table["submodel"].str.len().max() > MAX_NAME_WIDTH:
            table = table.drop(columns="submodel")
    return table.to_string(index=False, na_rep="", float_format=lambda value: format(value, digits))


COMMANDS = (frame,)
