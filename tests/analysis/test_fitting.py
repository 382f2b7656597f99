import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

from pennylab.analysis import fit, predict
from pennylab.experiment import InputError, Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries
from tests.support.baseline import BOUNDS, PlainSampler
from tests.support.networks import COLLIDER, FIGURE_2
from tests.support.synthetic_data import as_table, make_answers

NETWORK = Network.parse(COLLIDER)
QUERIES = list(map(str, generate_standard_queries(NETWORK)))


def build_exact_ratings(model, values, network=COLLIDER, scale=100):
    queries = list(map(str, generate_standard_queries(Network.parse(network))))
    table = predict(network, model, values, queries)
    return table.assign(participant="a", rating=scale * table["probability"])


def generate_answers(task, count, seed=5):
    return as_table(NETWORK, task, make_answers(NETWORK, task, count, seed))


def search_with_scipy(loss, bounds):
    """Evolution over the whole box, then Nelder-Mead, which kinks do not stop."""
    found = optimize.differential_evolution(loss, bounds, popsize=20, maxiter=60, tol=1e-4, rng=0, polish=False)
    return optimize.minimize(loss, found.x, method="Nelder-Mead", bounds=bounds).fun


@pytest.mark.slow
@pytest.mark.parametrize("task", ["ratings", "pennies"])
@pytest.mark.parametrize("text", [COLLIDER, "X->A, X->B", "A->B->C", "A->B->D, A->C->D"])
def test_optima_are_as_good_as_a_thorough_scipy_search(text, task):
    network = Network.parse(text)
    answers, plain = (
        make_answers(network, task, 4, seed=11),
        PlainSampler(network, list(generate_standard_queries(network))),
    )
    loss = plain.compute_ratings_loss if task == "ratings" else plain.compute_pennies_loss
    for row in fit(as_table(network, task, answers), network).fits.itertuples():
        own_answers, size = answers[int(row.participant)], 3 + (row.model == "sampler")
        found = np.array([row.base_rate, row.strength, row.background, row.chain_length][:size])
        assert row.loss == approx(loss(found, own_answers), rel=1e-6)
        assert (
            row.loss
            <= 1.001 * search_with_scipy(lambda x, own_answers=own_answers: loss(x, own_answers), BOUNDS[:size]) + 1e-6
        )


@pytest.mark.parametrize(
    ("model", "network", "own", "free"),
    [
        ("sampler", COLLIDER, {"chain_length": 6.5}, []),
        ("sampler", "A->E, B-|E", {"chain_length": 5, "start_bias": 0.7}, ["start_bias"]),
        ("sampler-poisson", "A->B->C", {"chain_length": 7}, []),
        ("sampler-conditional", COLLIDER, {"chain_length": 4}, []),
        ("prototype-mixture", "A&B->C, C->D", {"prototype_weight": 0.2}, []),
        ("normative", COLLIDER, {"strength[YA->X]": 0.8, "base_rate[YB]": 0.2}, ["strength[ya -> x]", "base_rate[YB]"]),
    ],
)
def test_parameters_are_recovered(model, network, own, free):
    values = {"base_rate": 0.4, "strength": 0.6, "background": 0.2} | own
    row = fit(build_exact_ratings(model, values, network, scale=90), network, models=model, free=free).fits.iloc[0]
    assert row[[*values, "scale"]].tolist() == approx([*values.values(), 90], rel=0.01)
    assert (row["flag"], row["at_bound"], np.isfinite(row["aic"])) == ("perfect_fit", "", True)


@pytest.mark.slow
def test_parameters_can_be_fixed_bounded_and_freed_from_the_command(cli):
    build_exact_ratings("sampler", FIGURE_2 | {"chain_length": 20}).to_csv("r.csv")
    options = ["--fix", "scale=100,base_rate=.5", "--bounds", "chain_length=2:8", "--free", "strength"]
    cli("fit", "r.csv", "--network", COLLIDER, "--out", "out", "--models", "sampler", *options)
    row = pd.read_csv("out/fits.csv").iloc[0]
    assert row[["scale", "base_rate", "chain_length", "at_bound", "k"]].tolist() == [100, 0.5, 8, "chain_length", 4]
    assert np.isnan(row["strength"]) and row["strength[YA->X]"] == approx(row["strength[YB->X]"], abs=0.01)
    assert row["aic"] == approx(20 * np.log(row["loss"] / 20) + 2 * 5)
    assert row["bic"] == approx(20 * np.log(row["loss"] / 20) + np.log(20) * 5)


@pytest.mark.slow
def test_a_model_with_everything_fixed_is_only_scored():
    table = build_exact_ratings("normative", FIGURE_2)
    row = fit(table, COLLIDER, models="normative", fix=FIGURE_2 | {"scale": 50}).fits.iloc[0]
    assert (row["loss"], row["k"]) == (approx(((table["rating"] / 2) ** 2).sum()), 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fix": {"strenght": 0.5}}, "Did you mean 'strength'"),
        ({"fix": {"strength": 2}}, "between 0 and 1"),
        ({"bounds": {"chain_length": (9, 3)}}, "low first"),
        ({"fix": {"scale": 1}, "free": ["scale"]}, "cannot also be"),
        ({"free": ["strength"], "average": True}, "Averaging"),
        ({"models": ["sampler", "sampler"]}, "only once"),
    ],
)
def test_bad_constraints_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        fit(generate_answers("ratings", 1), COLLIDER, **options)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["ratings", "pennies"])
def test_results_do_not_depend_on_row_order_workers_or_other_participants(task):
    table = generate_answers(task, 1100).sample(frac=0.9, random_state=0)
    everyone = fit(table, COLLIDER, workers=1).fits
    assert fit(table.sample(frac=1, random_state=1), COLLIDER, workers=3).fits.equals(everyone)
    alone, own = fit(table[table["participant"] == 777], COLLIDER).fits, ["loss", "aic", *FIGURE_2, "chain_length"]
    np.testing.assert_array_equal(alone[own], everyone.loc[everyone["participant"] == "777", own])


def test_missing_and_repeated_trials_each_count_once():
    table = pd.concat([generate_answers("ratings", 8).iloc[3:], generate_answers("ratings", 8, seed=6).iloc[::3]])
    for row in fit(table, COLLIDER, models="sampler").fits.to_dict("records"):
        own_answers = table[table["participant"] == int(row["participant"])]
        values = {name: row[name] for name in (*FIGURE_2, "chain_length")}
        expected = predict(COLLIDER, "sampler", values, QUERIES).set_index("query")["probability"][own_answers["query"]]
        assert row["n"] == len(own_answers)
        assert row["loss"] == approx(((row["scale"] * expected.to_numpy() - own_answers["rating"]) ** 2).sum())


@pytest.mark.slow
def test_the_chain_length_interval_is_where_the_profile_crosses():
    rng, exact = np.random.default_rng(3), build_exact_ratings("sampler", FIGURE_2 | {"chain_length": 7})
    table = pd.concat(exact.assign(participant=n, rating=exact["rating"] + rng.normal(0, 3, 20)) for n in range(200))
    fits = fit(table, COLLIDER, models="sampler").fits
    assert 0.9 <= ((fits["chain_length_low"] <= 7) & (fits["chain_length_high"] >= 7)).mean() <= 0.99
    first = fits.iloc[0]
    for end in first[["chain_length_low", "chain_length_high"]]:
        held = fit(table[table["participant"] == 0], COLLIDER, models="sampler", fix={"chain_length": end}).fits
        assert held["loss"][0] / first["loss"] == approx(1 + stats.f.ppf(0.95, 1, 15) / 15, rel=0.02)


def test_a_normative_person_is_at_the_bound_with_an_unbounded_interval():
    table = build_exact_ratings("normative", FIGURE_2)
    row = fit(table.assign(rating=table["rating"].round()), COLLIDER, models="sampler").fits.iloc[0]
    assert row[["chain_length", "at_bound", "chain_length_high"]].tolist() == [64, "chain_length", np.inf]


def test_flat_and_sparse_responders_are_flagged_and_enter_no_mean():
    flat = pd.DataFrame({"participant": "flat", "query": QUERIES, "rating": 50})
    table = pd.concat([flat, flat.assign(participant="zero", rating=0), generate_answers("ratings", 1)[:3]])
    fits = fit(table, COLLIDER).fits
    assert fits["flag"].str.split(";").str[0].tolist() == ["too_few_answers", "flat", "flat"] * 2
    assert fits["aic"].isna().all() and np.isfinite(fits["loss"]).all()


def test_chain_length_stays_where_every_observed_state_is_reached():
    sheet = pd.DataFrame({"participant": "a", "A": [0, 1, 1], "B": [0, 1, 1], "C": [0, 1, 0], "X": [0, 1, 0]})
    sheet, network = sheet.assign(pennies=[25, 24, 1]), "A->X, B->X, C->X"
    row = fit(sheet, network, models="sampler").fits.iloc[0]
    assert row["chain_length"] > 2 and np.isfinite(row["loss"])
    held = fit(sheet, network, models="sampler", fix={"chain_length": 2}).fits.iloc[0]
    assert held["flag"] == "no_fit" and np.isnan(held["aic"])


@pytest.mark.parametrize(("model", "peak"), [("normative", "zero"), ("sampler", "positive")])
def test_sample_likelihoods_peak_at_zero_correlation_unless_the_chain_is_short(model, peak):
    cases = {
        "negative": "none: 4; YA: 6; YA X: 6; YB: 6; YB X: 6; YA YB: 1; YA YB X: 3",
        "zero": "none: 8; YA: 4; YA X: 4; YB: 4; YB X: 4; YA YB: 2; YA YB X: 6",
        "positive": "none: 12; YA: 2; YA X: 2; YB: 2; YB X: 2; YA YB: 3; YA YB X: 9",
    }
    table = pd.DataFrame({"participant": "a", "sample": cases.keys(), "cases": cases.values(), "rating": [20, 60, 70]})
    fix = {"chain_length": 2} if model == "sampler" else {}
    results = fit(table, COLLIDER, models=model, fix=fix)
    predicted = results.groups[0].tasks["likelihood"].fits[0].predicted
    assert predicted.loc[predicted["rating"].idxmax(), "cases"].startswith(cases[peak][:8])
    assert results.fits["flag"][0] == "too_few_answers" and np.isnan(results.fits["aic"][0])
