"""Runs the commands of docs/published.md, and finds their numbers there. test_submodels.py does so for `frame`."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

PAGE = (Path(__file__).parents[2] / "docs/published.md").read_text("utf-8")
FIT, JOINT, *PENNIES, _ = (shlex.split(line)[1:] for line in PAGE.splitlines() if line.startswith("pennylab "))


def format_row(*cells):
    return f"| {' | '.join(cells)} |".replace("|  |", "| |")


def parse_probabilities(printed):
    return [line.split()[-1] for line in printed.out.splitlines()[1:]]


@pytest.mark.parametrize("source", ["Averaged", "All trials"])
def test_the_means_of_the_real_ratings(cli, shared, source):
    command = [word for word in FIT[2:] if source == "Averaged" or word != "--average"]
    cli("fit", shared / "data" / FIT[1], *command, "--no-report")
    digits = {"base_rate": 3, "strength": 3, "background": 3, "scale": 1, "chain_length": 1, "aic": 1}
    fits = pd.read_csv("averaged/fits.csv")
    for model in ("normative", "sampler"):
        means = fits.loc[fits["model"] == model, list(digits)].mean()
        assert (
            format_row(model, source, *(f"{means[name]:.{n}f}".replace("nan", "") for name, n in digits.items()))
            in PAGE
        )
    assert (fits["chain_length"] > 63.99).sum() > 48 / 2


@pytest.mark.slow
def test_figure_3(cli, shared):
    cli("fit", shared / "data" / FIT[1], *FIT[2:], "--twins", 1)
    bars = pd.read_csv("averaged/figures/figure3_judgments.csv")[["bar", "mean", "normative", "sampler"]]
    assert [format_row(bar, *(f"{mean:.1f}" for mean in means)) in PAGE for bar, *means in bars.to_numpy()] == [
        True
    ] * 5


@pytest.mark.slow
def test_the_predictions(cli):
    for length in ("4", "8", "32", "inf"):
        joint = parse_probabilities(cli(*JOINT[:-1], JOINT[-1].replace("length=4", f"length={length}")))
        assert format_row(length, joint[0], joint[-1]) in PAGE
    for model, command in zip(("normative", "sampler"), PENNIES, strict=True):
        assert format_row(model, *parse_probabilities(cli(*command))) in PAGE
