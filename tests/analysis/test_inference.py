import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy import stats

from pennylab.analysis import fit, predict
from pennylab.experiment import InputError
from tests.support.bots import simulate_bots
from tests.support.networks import COLLIDER


def build_markov_violations(ratings):
    by_query = ratings.pivot_table("rating", "participant", "query")
    return (by_query["YA|YB=1"] + by_query["YB|YA=1"] - by_query["YA|YB=0"] - by_query["YB|YA=0"]) / 2


@pytest.mark.slow
def test_effects_are_given_by_condition_with_and_without_exclusions():
    table = simulate_bots("ratings", "sampler", 14)
    table = table.assign(arm=table["participant"] % 2, exclusion=np.where(table["participant"] < 4, "asleep", ""))
    results, reference = fit(table, COLLIDER, by="arm", twins=3), build_markov_violations(table)
    expected = [reference[4:], reference, reference[4::2], reference[::2], reference[5::2], reference[1::2]]
    effects = results.effects.query("effect == 'markov'")
    assert effects["condition"].tolist() == ["", "", "0", "0", "1", "1"]
    assert effects["sample"].tolist() == ["analysed", "with excluded"] * 3
    assert effects["p"].tolist() == approx([stats.ttest_1samp(values, 0).pvalue for values in expected])
    assert results.sampler_tests["n"].tolist() == list(map(len, expected))
    assert results.differences["p"][0] == approx(
        stats.ttest_ind(reference[4::2], reference[5::2], equal_var=False).pvalue
    )
    assert results.fits["participant"].nunique() == 10
    assert fit(table, COLLIDER, models="normative", with_excluded=True).effects["n"][0] == 14


def test_a_condition_that_varies_within_people_is_compared_within_them():
    before, after = simulate_bots("ratings", "sampler", 8), simulate_bots("ratings", "normative", 8, seed=1)
    results = fit(pd.concat([before.assign(when="a"), after.assign(when="b")]), COLLIDER, models="normative", by="when")
    difference, reference = (
        results.differences.iloc[0],
        stats.ttest_rel(build_markov_violations(before), build_markov_violations(after)),
    )
    assert difference[["test", "conditions", "p"]].tolist() == ["within people", "a − b", approx(reference.pvalue)]


@pytest.mark.parametrize("network", ["X->A, X->B", "A->B->C", "A->C, B-|C", "A->B->D, A->C->D"])
def test_other_networks_get_the_contrasts_of_their_own_independences(network):
    def compute_violations(model, **model_parameters):
        ratings = simulate_bots("ratings", model, 1, network=network, rating_noise=0, **model_parameters)
        joint = predict(network, model, {"base_rate": 0.5, "strength": 0.5, "background": 0.3, **model_parameters})
        sheet = joint.assign(participant=0, pennies=(10_000 * joint.pop("probability")).round())
        return fit([ratings, sheet], network, models="normative").effects.query("effect == 'markov'")["mean"].to_numpy()

    assert compute_violations("normative") == approx([0, 0], abs=0.01)
    assert (compute_violations("sampler", chain_length=4) > [5, 0.05]).all()


@pytest.mark.slow
def test_the_open_predictions_are_found_where_they_hold_and_not_in_shuffled_people():
    lengths = np.geomspace(2.5, 40, 16)
    ratings, pennies = (
        pd.concat(
            simulate_bots(task, "sampler", 1, seed=index, chain_length=length, rating_noise=3).assign(
                participant=index, rt=length
            )
            for index, length in enumerate(lengths)
        )
        for task in ("ratings", "pennies")
    )
    results = fit([ratings, pennies], COLLIDER, models="sampler")
    links, fitted = results.links.set_index("link"), results.fits.query("task == 'ratings'")["chain_length"]
    assert (links["p"] < 0.01).all() and np.sign(links["correlation"]).tolist() == [1, 1, 1, -1, -1]
    assert links["correlation"]["time_and_inverse_length"] == approx(stats.spearmanr(lengths, 1 / fitted).statistic)
    shuffled = pennies.assign(participant=pennies["participant"] * 7 % 16)
    assert fit([ratings, shuffled], COLLIDER, models="normative").links["p"][0] > 0.05


@pytest.mark.slow
def test_the_bootstrap_depends_on_the_seed_and_not_on_row_order_or_workers():
    table = simulate_bots("ratings", "sampler", 6)
    first = fit(table, COLLIDER, twins=5, workers=1)
    again = fit(table.sample(frac=1, random_state=0), COLLIDER, twins=5, workers=3)
    for name in ("recovery", "comparison"):
        assert_frame_equal(getattr(first, name), getattr(again, name), check_exact=True)
    other = fit(table, COLLIDER, twins=5, seed=1).comparison
    assert other["observed"].equals(first.comparison["observed"]) and other["p"][1] != first.comparison["p"][1]
    for invalid in ({"seed": -1}, {"twins": 0}):
        with pytest.raises(InputError, match="whole number"):
            fit(table, COLLIDER, **invalid)


def test_designs_are_pooled_only_on_request():
    table = simulate_bots("ratings", "sampler", 5)
    table = table.assign(usable=True, version="v", design=np.where(table["participant"] < 3, "old", "new"))
    separate = fit(table, COLLIDER, models="normative")
    assert separate.effects.groupby("design")["n"].max().to_dict() == {"old": 3, "new": 2}
    assert "design changed" in separate.notes[0]
    assert fit(table, COLLIDER, models="normative", pool_designs=True).effects["n"].tolist() == [5] * 3


def test_a_column_of_the_participants_table_can_compare_networks():
    networks = [COLLIDER, "X->YA, X->YB"]
    tables = [simulate_bots("pennies", "sampler", 4, network=network).assign(network=network) for network in networks]
    pennies = pd.concat([tables[0], tables[1].assign(participant=tables[1]["participant"] + 4)])
    participants = pd.DataFrame({"participant": range(8), "shape": ["collider"] * 4 + ["fork"] * 4})
    results = fit({"pennies": pennies, "participants": participants}, models="normative", by="shape")
    reference = stats.ttest_ind(*(phi for _, phi in results.phi.groupby("network")["phi_independent"]), equal_var=False)
    assert results.differences.set_index("effect")["p"]["markov"] == approx(reference.pvalue)


def test_a_primary_test_comes_first_and_keeps_its_caveat():
    plan = {
        "version": "v",
        "current": True,
        "primary_test": "sampler",
        "primary_task": "pennies",
        "plan_changed": False,
    }
    source = {
        "pennies": simulate_bots("pennies", "prototype-mixture", 10, prototype_weight=0.3),
        "versions": pd.DataFrame([plan]),
    }
    first, *others = fit(source, COLLIDER, twins=5).answers.itertuples()
    assert first.question.startswith("Primary test, on pennies") and first.answer == "Yes." and len(others) == 3
    assert "does not show that they sample" in first.evidence and "has not changed" in first.evidence


@pytest.mark.parametrize(("by", "message"), [("quary", "Did you mean 'query'"), ("rating", "take at most 24")])
def test_a_column_that_cannot_be_a_condition_is_refused(by, message):
    with pytest.raises(InputError, match=message):
        fit(simulate_bots("ratings", "sampler", 4), COLLIDER, by=by)
