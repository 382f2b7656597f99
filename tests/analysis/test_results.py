from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from pennylab.analysis import Design, Parameter, fit, power
from pennylab.analysis.models import Normative
from pennylab.analysis.report.methods_text import build_methods_text
from pennylab.analysis.results import FIT_LAYOUT
from pennylab.experiment import InputError
from tests.support.bots import simulate_bots
from tests.support.networks import COLLIDER

CASES = ["none: 1; YA: 3; YB: 3; YA YB: 1", "none: 2; YA: 2; YB: 2; YA YB: 2", "none: 3; YA: 1; YB: 1; YA YB: 3"]


@pytest.fixture(scope="module")
def results():
    samples = pd.DataFrame({"participant": np.arange(3).repeat(6), "cases": CASES * 6})
    tables = [
        simulate_bots("ratings", "sampler", 3),
        simulate_bots("pennies", "sampler", 3),
        samples.assign(rating=range(40, 58)),
    ]
    tables.append(samples.assign(choice=["taught", "no links"] * 9))
    return fit(tables, COLLIDER, bounds={"chain_length": (3, 4)}, twins=1, simulated=True)


@pytest.mark.slow
def test_a_parameter_cannot_take_the_name_of_any_other_column(results):
    assert set(results.fits["task"]) == {"ratings", "pennies", "likelihood", "choices"}
    ratings = simulate_bots("ratings", "normative", 1)
    for name in results.fits.columns.drop("chain_length"):
        model = type("Custom", (Normative,), {"name": "custom", "parameters": [Parameter(name, 0, 1)]})
        with pytest.raises(InputError, match=f"'{name}'"):
            fit(ratings, COLLIDER, models=model)
        with pytest.raises(InputError, match=f"'{name}'"):
            power(Design.of(COLLIDER), model=model)


def test_the_text_and_notebook_views_are_short(results):
    expected = "<Results: 3 simulated participants; ratings, pennies, likelihood and choices; normative and sampler>"
    assert repr(results) == expected
    html = results._repr_html_()
    assert "Fitted 3 simulated participants." in html and "<td>sampler</td>" in html and len(html) < 5000


@pytest.mark.slow
def test_figures_are_matplotlib_objects_with_declared_names(results):
    figures = results.figures
    assert {"figure3_judgments", "choice_fits", "people_choices"} <= figures.keys() <= set(FIT_LAYOUT.figure_names)
    assert all(isinstance(figure, Figure) and figure.get_supxlabel() == "Simulated data" for figure in figures.values())
    assert figures["figure2_joints"]._repr_png_().startswith(b"\x89PNG")


def test_too_few_answers_are_counted_and_give_no_mean_parameters(cli, shared):
    source = shared / "inputs/two-ratings-each.csv"
    output = cli("fit", source, "--network", "A->E, B->E", "--out", "out", "--no-report").out
    count = pd.read_csv("out/fits.csv")["participant"].nunique()
    assert f"{count} participants who gave too few answers" in output and "Mean parameters" not in output


def test_flagged_fits_are_left_out_of_the_means():
    ratings = simulate_bots("ratings", "normative", 3)
    results = fit(
        ratings.assign(rating=ratings["rating"].where(ratings["participant"] > 0, 50)), COLLIDER, models="normative"
    )
    assert results.mean_parameters[["people", "strength"]].iloc[0].tolist() == [2, results.fits["strength"][1:].mean()]
    assert "1 participant who gave one rating throughout" in build_methods_text(results.study)[0]


@pytest.mark.slow
def test_the_console_says_when_there_is_nothing_to_fit(cli):
    simulate_bots("pennies", "sampler", 2).to_csv("pennies.csv", index=False)
    output = cli("fit", "pennies.csv", "--network", COLLIDER, "--out", "out", "--models", "neglect").out
    assert "nothing to fit" in output and "Fitted" not in output


@pytest.mark.slow
def test_the_methods_say_that_no_one_was_left_out_only_if_that_is_so():
    networks = [COLLIDER, "X->YA, X->YB"]
    first, second = (
        simulate_bots("pennies", "sampler", 2, network=network).assign(network=network) for network in networks
    )
    complete = pd.concat([first, second.assign(participant=second["participant"] + 2)])
    assert "No one in the data was left out." in build_methods_text(fit(complete, models="normative").study)[0]
    one_empty = complete.assign(pennies=complete["pennies"].where(complete["participant"] > 0, 0))
    methods = build_methods_text(fit(one_empty, models="normative").study)[0]
    assert "Left out" in methods and "No one" not in methods


@pytest.mark.parametrize("name", ["fits.csv", "report.html", "figures/effects.png"])
def test_a_users_own_file_is_never_overwritten(results, tmp_path, name):
    (tmp_path / "figures").mkdir()
    (tmp_path / name).write_text("my own")
    with pytest.raises(InputError, match=f"{Path(name).name} is not from an earlier run"):
        results.write(tmp_path, report=False)
    assert (tmp_path / name).read_text() == "my own"
