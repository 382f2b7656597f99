from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from tests.support.networks import FIGURE_2

REAL = ["--network", "CA->E, CB->E", "--columns", "participant=s,query=type,rating=y", "--out", "out"]


@pytest.mark.slow
def test_real_ratings_reach_the_best_known_fits(cli, shared):
    cli("fit", shared / "data/rw17_collider_ce.csv", *REAL)
    fits = pd.read_csv("out/fits.csv").merge(pd.read_csv(shared / "reference/rw17_collider_ce_best_fits.csv"))
    assert len(fits) == 96
    assert (fits["loss"] / fits["best_known_loss"]).between(0.99, 1.001).all()
    assert fits.groupby("model")["aic"].mean().tolist() == approx([114.9, 112.5], abs=0.05)
    bars = pd.read_csv("out/figures/figure3_judgments.csv")
    present, absent, other_absent, _, other_present = bars["mean"]
    assert present - absent > 5 and bars["normative"][0] == approx(bars["normative"][1])
    assert 0 < other_absent - other_present < bars["normative"][2] - bars["normative"][4]
    report = Path("out/report.html").read_text("utf-8")
    assert "Markov condition? <strong>Yes.</strong>" in report and "normative model? <strong>Yes.</strong>" in report

    # A count of best fits understates the sampler, and its rival does slightly better.
    _, sampler = pd.read_csv("out/tables/comparison.csv").to_dict("records")
    advantages = [sampler[f"{name}_advantage"] for name in ("aic", "median_aic", "aicc")]
    assert advantages == approx([2.4, -1.0, 0.2], abs=0.05) and sampler["share_ahead"] == approx(19 / 48)
    rival_aics = pd.read_csv("out/tables/rival_fits.csv").groupby("model")["aic"].mean()
    assert rival_aics[["prototype-mixture", "beta-q"]].tolist() == approx([111.6, 112.5], abs=0.05)
    assert "<strong>prototype-mixture, but not clearly ahead of sampler" in report
    assert pd.read_csv("out/tables/ranking.csv")["error"].tolist() == approx([16.9, 17.0, 17.3, 17.9, 18.2], abs=0.05)
    assert pd.read_csv("out/tables/absolute_fit.csv")["p"][:2].tolist() == approx([0, 0.31], abs=0.005)
    assert "is not the number who use it" in report
    # A chain capped at 64 can fit worse than the normative model, so its interval runs on to that model.
    losses = fits.pivot(index="participant", columns="model", values=["loss", "chain_length_high"])
    worse = losses["loss", "sampler"] > losses["loss", "normative"]
    assert worse.sum() == 17 and (losses.loc[worse, ("chain_length_high", "sampler")] == float("inf")).all()
    assert "For 20 people, the fitted scale lifts a prediction of sampler above 100" in report


def test_averaged_real_ratings_give_the_papers_normative_means(cli, shared):
    cli("fit", shared / "data/rw17_collider_ce.csv", *REAL, "--average", "--no-report", "--models", "normative")
    means = pd.read_csv("out/fits.csv").mean(numeric_only=True)
    assert means[list(FIGURE_2)].tolist() == approx([0.401, 0.483, 0.178], abs=0.01)
    assert (means["scale"], means["n"]) == (approx(158.6, abs=2), 11)
