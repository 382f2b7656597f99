"""Main effects and interactions, instructed numbers, missed deadlines and single agents, through `fit`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pennylab.analysis import fit
from pennylab.analysis.statistics.anova import run_anova
from pennylab.experiment import InputError
from tests.support.condition_scenarios import DIFFERENT_CHAINS, PaceScenario
from tests.support.networks import COLLIDER

PAIR = "A->E, C->E"


def build_table(seed=0, **levels):
    """Return a random rating of one query for each combination of `levels`."""
    table = pd.MultiIndex.from_product(list(map(list, levels.values())), names=list(levels)).to_frame(index=False)
    return table.assign(query="E|C=1", rating=np.random.default_rng(seed).normal(50, 8, len(table)))


def run_tests(table, by, network=PAIR):
    return fit(table, network, by=by, models="normative").condition_tests.set_index("term")


@pytest.mark.slow
def test_the_published_mixed_design_gives_the_authors_f_values(cli, shared, tmp_path):
    cli("fit", shared / "data/confounding_exp1.csv", "--by", "pair,case", "--out", tmp_path / "results")
    tests = pd.read_csv(tmp_path / "results/tables/condition_tests.csv")
    assert list(tests.columns[:6]) == ["measure", "term", "f", "df1", "df2", "p"]
    assert dict(zip(tests["term"], tests["f"].round(2), strict=True)) == {
        "pair": 28.05,
        "case": 57.87,
        "pair:case": 24.29,
    }
    assert set(zip(tests["measure"], tests["df1"], tests["df2"], strict=True)) == {("E|C=1", 1, 202)}
    assert (tmp_path / "results/figures/condition_ratings.png").is_file()


@pytest.mark.slow
def test_unbalanced_between_factors_agree_with_a_type_three_anova():
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    table = build_table(a="xyz", b="uv", copy=range(9)).sample(frac=0.7, random_state=0)
    table = table.assign(participant=range(len(table)), rating=table["rating"] + 9 * (table["a"] == "x"))
    expected = anova_lm(ols("rating ~ C(a, Sum) * C(b, Sum)", table).fit(), typ=3)[1:4]
    np.testing.assert_allclose(run_tests(table, "a,b")[["f", "df1", "p"]], expected[["F", "df", "PR(>F)"]], rtol=1e-6)


@pytest.mark.slow
def test_within_factors_agree_with_a_repeated_measures_anova_and_are_corrected():
    from statsmodels.stats.anova import AnovaRM

    table = build_table(participant=range(12), a="wxyz", b="uv")
    table["rating"] += (table["a"] == "x") * (table["participant"] - 6) * 3
    expected, tests = AnovaRM(table, "rating", "participant", ["a", "b"]).fit().anova_table, run_tests(table, "a,b")
    np.testing.assert_allclose(tests["f"], expected["F Value"], rtol=1e-6)
    covariance = table.pivot_table("rating", "participant", "a").cov().to_numpy()
    centred = covariance - covariance.mean(0) - covariance.mean(1)[:, None] + covariance.mean()
    epsilon = np.trace(centred) ** 2 / (3 * (centred**2).sum())
    assert epsilon < 0.7
    assert tests.loc["a", ["df1", "df2"]].tolist() == pytest.approx([3 * epsilon, 33 * epsilon])


@pytest.mark.parametrize("seed", range(5))
def test_f_values_do_not_depend_on_row_order_level_names_or_unit(seed):
    table = build_table(seed, participant=range(11), a="xyz").rename(columns={"rating": "value"})
    table["b"] = np.where(table["participant"] < 4, "u", "v")
    changed = table.sample(frac=1, random_state=seed).replace({"x": "zz", "u": "w"}).eval("value = 3 * value - 7")
    first, second = (run_anova(rows, "participant", ["a", "b"]) for rows in (table, changed))
    assert [test.f for test in first.values()] == pytest.approx([test.f for test in second.values()])


@pytest.mark.slow
def test_items_are_a_random_factor():
    table = build_table(participant=range(30), item=range(8))
    table["kind"] = np.where(table["item"] < 4, "u", "v")
    table["rating"] += np.array([-12, 14, -3, 15, 9, -15, 4, -11])[table["item"]]
    assert run_tests(table.drop(columns="item"), "kind").loc["kind", "p"] < 0.001
    f1 = stats.ttest_rel(*table.pivot_table("rating", "participant", "kind").to_numpy().T).statistic ** 2
    f2 = stats.f_oneway(*table.groupby("item")["rating"].mean().to_numpy().reshape(2, 4)).statistic
    test = run_tests(table, "kind").loc["kind"]
    assert (test["f"], test["item_count"]) == (pytest.approx(f1 * f2 / (f1 + f2)), 8)
    assert test["p"] > 0.2


def test_an_empty_cell_or_constant_ratings_give_no_test():
    table = build_table(a="xy", b="uv", copy=range(5)).assign(participant=range(20))
    assert run_tests(table[5:], "a,b")["p"].isna().all()
    assert run_tests(table.assign(rating=60), "a,b")["p"].isna().all()


@pytest.mark.slow
@pytest.mark.parametrize("spelling", ["X", "x.", "\N{FULLWIDTH LATIN SMALL LETTER X}"])
def test_another_spelling_of_a_level_is_the_same_level(spelling):
    table = build_table(participant=range(6), a="xy")
    changed = table.assign(a=[spelling, *table["a"][1:]])
    assert run_tests(changed, "a").loc["a", "f"] == pytest.approx(run_tests(table, "a").loc["a", "f"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["condition", "time", "source", "task", "value"])
def test_a_factor_may_have_the_name_of_an_internal_column(name):
    table = build_table(participant=range(6), a="xy", b="uv")
    renamed = run_tests(table.rename(columns={"a": name}), f"{name},b")
    assert list(renamed.index) == [name, "b", f"{name}:b"]
    assert renamed["f"].tolist() == pytest.approx(run_tests(table, "a,b")["f"].tolist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "a,bb"}, "no column 'bb'"),
        ({"by": "a,A"}, "each factor once"),
        ({"vary": {"chain_length": "c"}}, "no column 'c'"),
        ({"vary": {"chain_lenght": "a"}}, "chain_length"),
        ({"vary": {"strength": "a"}, "fix": {"strength": 0.5}}, "fixed"),
        ({"instructed": True}, "needs instructed numbers"),
        ({"models": "bayesian-sampler", "response_model": "log-odds"}, "own distribution"),
    ],
)
def test_invalid_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit(build_table(participant=range(3), a="xy", b="uv"), PAIR, **options)


def test_missed_deadlines_are_counted_and_confidence_is_summarised():
    table = build_table(participant=range(4), pace=["fast", "slow"], trial=range(3))
    table["missed"] = (table["pace"] == "fast") & (table["trial"] == 0)
    table["confidence"] = np.where(table["pace"] == "fast", 2.0, 4.0)
    table.loc[table["missed"], ["rating", "confidence"]] = [[np.nan, np.nan], [0, 5], [0, 5], [0, 5]]
    results = fit(table, PAIR, by="pace", models="normative")
    assert results.notes == ["Left out of ratings: 4 missed deadlines in the condition 'fast'."]
    assert set(results.fits["n"]) == {5}
    assert results.confidence.set_index("condition")["mean"].to_dict() == {"": 3.2, "fast": 2, "slow": 4}


def test_the_true_answer_is_given_where_the_instructed_numbers_determine_it():
    table = build_table(participant=range(4), question=["E|C=1,A=0", "E|C=1"]).eval("query = question")
    results = fit(table.assign(instructed="strength[C -> E]=30%, background=0.1"), PAIR, models="normative")
    (row,) = results.instructed_answers.to_dict("records")
    assert (row["question"], row["normative"]) == ("E|A=0,C=1", pytest.approx(37))
    assert row["mean"] == pytest.approx(table["rating"][::2].mean())


def test_another_column_named_instructed_is_noted_unless_it_is_mapped():
    table = build_table(participant=range(4)).assign(instructed="yes")
    assert "'instructed' is not used" in fit(table, PAIR, models="normative").notes[0]
    with pytest.raises(InputError, match="'yes' must be a parameter"):
        fit(table.rename(columns={"instructed": "told"}), PAIR, columns={"instructed": "told"})


@pytest.mark.slow
def test_one_agent_is_tested_across_its_repetitions():
    answers = PaceScenario(DIFFERENT_CHAINS, participant_count=1, repeats=30, spread=0).simulate_answers()
    results = fit(answers, COLLIDER, by="pace", vary={"chain_length": "pace"})
    assert len(results.fits) == 2
    markov = results.effects.query("effect == 'markov' and condition == ''").iloc[0]
    assert (markov["n"], markov["p"] < 0.001) == (30, True)
    assert set(results.condition_tests["df2"]) == {29}
    test = results.parameter_tests.iloc[0]
    assert (test["n"], test["is_single_agent"], test["p"] < 0.001) == (30, True, True)
