import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy import optimize, special, stats

from pennylab.analysis import fit
from pennylab.experiment import InputError
from pennylab.workflows import fit_study, simulate
from tests.support.studies import make_study

NETWORK = "A->B"
OPTIONS = json.dumps({"taught": NETWORK, "independent": "none"})
# Counts of (A, B) = 00, 01, 10, 11. The marginals are equal, since unlinked variables share one base rate.
SAMPLES = [(6, 4, 4, 6), (7, 3, 3, 7), (8, 2, 2, 8)]


def build_choices(taught_counts, trial_count=10, participant="p"):
    rows = [
        ("none: {}; B: {}; A: {}; A B: {}".format(*sample), "taught" if trial < count else "independent")
        for sample, count in zip(SAMPLES, taught_counts, strict=True)
        for trial in range(trial_count)
    ]
    return pd.DataFrame(rows, columns=["cases", "choice"]).assign(participant=participant, options=OPTIONS)


def test_the_normative_fit_is_a_logistic_regression_on_the_log_likelihood_ratio():
    taught_counts = np.array([6, 7, 9])
    # The link reproduces each sample's proportions; without it, every state has probability 1/4.
    ratios = np.array([stats.multinomial.logpmf(s, 20, [np.divide(s, 20), [0.25] * 4]) @ [1, -1] for s in SAMPLES])

    def compute_loss(temperature):
        log_odds = ratios / temperature
        return -(taught_counts @ special.log_expit(log_odds) + (10 - taught_counts) @ special.log_expit(-log_odds))

    expected = optimize.minimize_scalar(compute_loss, bounds=(0.05, 100))
    results = fit(build_choices(taught_counts), NETWORK, models="normative")
    row = results.fits.iloc[0]
    assert row[["task", "objective", "n", "k", "flag"]].tolist() == ["choices", "choice_likelihood", 30, 1, ""]
    assert row[["choice_temperature", "loss"]].tolist() == approx([expected.x, expected.fun], rel=1e-3)
    assert row["aic"] == approx(2 * expected.fun + 2, rel=1e-3)
    fitted = results.fitted_answers.sort_values("answer")["normative"]
    assert fitted.tolist() == approx(100 * special.expit(ratios / expected.x), rel=1e-3)
    assert results.measures["value"].mean() == approx(100 * 22 / 30 - 50)


def test_extreme_and_short_sessions_are_marked_in_any_row_order():
    sessions = [([10] * 3, 10, "always"), ([0] * 3, 10, "never"), ([1, 0, 1], 1, "short")]
    choices = pd.concat(build_choices(*session) for session in sessions)
    fits = fit(choices, NETWORK, models="normative").fits
    assert fits["choice_temperature"][:2].tolist() == [0.05, 100]
    assert fits["at_bound"].tolist() == ["choice_temperature", "choice_temperature", ""]
    assert fits["flag"].tolist() == ["", "", "too_few_answers"] and np.isnan(fits["aic"][2])
    shuffled = fit(choices.sample(frac=1, random_state=0), NETWORK, models="normative").fits
    assert_frame_equal(fits, shuffled, check_exact=True)


def test_choices_without_options_are_fitted_only_if_they_name_default_rivals():
    listed = build_choices([6, 7, 9])
    unknown = fit(listed.drop(columns="options"), NETWORK, models="normative")
    assert unknown.fits.empty and "nothing to fit" in unknown.describe()[0]
    assert "do not say which networks were offered" in " ".join(unknown.notes)
    default = fit(listed.drop(columns="options").replace("independent", "no links"), NETWORK, models="normative")
    assert "assume that the default rivals" in " ".join(default.notes)
    assert default.fits["loss"][0] == approx(fit(listed, NETWORK, models="normative").fits["loss"][0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("taught, independent", "Cannot read the options"),
        ('["taught"]', "Cannot read the options"),
        ('{"taught": "A->B", "independent": "A->Z"}', "'Z' is not a variable"),
        ('{"taught": "A->B", "other": "none"}', "'independent' is not among the options"),
        ('{"independent": "none"}', "must name the network 'taught'"),
    ],
)
def test_invalid_options_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        fit(build_choices([6, 7, 9]).assign(options=options), NETWORK, models="normative")


@pytest.mark.slow
def test_bots_choices_reach_the_fits_and_the_report(tmp_path):
    study = make_study(
        tmp_path / "study", "learning", {"kind: network-choice": "kind: network-choice\n    repeats: 20"}
    )
    simulate(study, 8, "sampler", {"chain_length": 2, "choice_temperature": 0.4})
    results = fit_study(study, simulated=True, bounds={"chain_length": (2, 4)})
    fits = results.fits.query("task == 'choices'").groupby("model")
    assert fits.size().to_dict() == {"normative": 8, "sampler": 8}
    assert fits["choice_temperature"].median()["sampler"] == approx(0.4, rel=0.4)
    assert fits["aic"].mean().idxmin() == "sampler"
    results.write(tmp_path / "out")
    assert "Choices among networks" in (tmp_path / "out/report.html").read_text("utf-8")
    numbers = pd.read_csv(tmp_path / "out/figures/choice_fits.csv")
    assert len(numbers) == 3 and numbers["sampler"].tolist() == approx(numbers["mean"].tolist(), abs=12)
