import io
import re
import shlex
from itertools import chain, combinations, permutations, product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx

from pennylab.analysis import predict
from pennylab.analysis.submodels import frame, frame_hmm
from pennylab.analysis.submodels.treewidth import compute_tree_width
from pennylab.experiment import InputError, Network
from pennylab.experiment.causal.graph_analysis import find_relevant_subnetwork
from tests.support.networks import compute_true_joint, generate_networks, shared_parameters

GLOVES, SETTINGS = "C->B, C->D, A->D", "base_rate=.5,strength=1,background=.05"
VALUES = {"base_rate": 0.4, "strength": 0.7, "background": 0.1}
CHOICE_RULES = {
    "sample": lambda q: q,
    "luce": lambda q: q**2 / (q**2 + (1 - q) ** 2),
    "maximise": lambda q: 0.5 if q == approx(0.5, abs=1e-13) else float(q > 0.5),
}


def compute_loss(loss, p, q):
    if loss == "kl":
        return p * np.log2(p / q) + (1 - p) * np.log2((1 - p) / (1 - q))
    utility = [p * CHOICE_RULES[loss](held) + (1 - p) * (1 - CHOICE_RULES[loss](held)) for held in (p, q)]
    return utility[0] - utility[1]


def iter_subsets(items):
    return chain.from_iterable(combinations(items, size) for size in range(len(items) + 1))


def compute_width_by_brute_force(graph):
    def compute_width(order):
        left, widest = graph.copy(), 0
        for name in order:
            widest = max(widest, left.degree[name])
            left.add_edges_from(combinations(left[name], 2))
            left.remove_node(name)
        return widest

    return min(map(compute_width, permutations(graph)))


def build_moral_graph(network):
    graph = nx.DiGraph((cause, link.effect) for link in network.links for cause in link.causes)
    graph.add_nodes_from(network.variables)
    return nx.moral_graph(graph)


def compute_expected_loss(network, part, values, target, known, observed, loss):
    """A dropped link is one of strength 0, which leaves a dropped variable with no bearing on the rest."""
    cut = {f"strength[{link}]": 0 for link in network.links if link not in part.links}
    full, smaller, states = (
        compute_true_joint(network, values),
        compute_true_joint(network, values | cut),
        np.array(network.states),
    )
    column = dict(zip(network.variables, states.T, strict=True))
    total = weight = 0
    for seen in product((0, 1), repeat=len(observed)):
        inside = np.ones(len(states), bool)
        for name, value in (*known.items(), *zip(observed, seen, strict=True)):
            inside &= column[name] == value
        p, q = ((joint * column[target])[inside].sum() / joint[inside].sum() for joint in (full, smaller))
        total, weight = total + full[inside].sum() * compute_loss(loss, p, q), weight + full[inside].sum()
    return total / weight


@pytest.mark.slow
@pytest.mark.parametrize("cut", ["nodes", "links"])
@given(network=generate_networks(), values=shared_parameters, data=st.data())
def test_the_ranking_agrees_with_brute_force(cut, network, values, data):
    target = (
        data.draw(st.sampled_from(network.links)).effect if data.draw(st.booleans()) else network.links[0].causes[0]
    )
    roles = {name: data.draw(st.sampled_from([None, "seen", 0, 1])) for name in network.variables if name != target}
    known = {name: role for name, role in roles.items() if role in (0, 1)}
    observed = [name for name, role in roles.items() if role == "seen"]
    loss, price = data.draw(st.sampled_from(["kl", *CHOICE_RULES])), data.draw(st.sampled_from([0.02, 1e-4, 0.3]))
    cost = data.draw(st.sampled_from(["nodes", "links", "treewidth"]))
    query = f"{target}|{','.join(f'{name}={value}' for name, value in known.items())}"
    table = frame(network, values, query, observed, loss=loss, cut=cut, cost=cost, price=price).table

    if cut == "nodes":
        parts = [network.select_subnetwork({target, *kept}, network.links) for kept in iter_subsets(list(roles))]
    else:
        parts = [
            network.select_subnetwork({target, *(name for link in kept for name in (*link.causes, link.effect))}, kept)
            for kept in iter_subsets(network.links)
        ]
    ranked = {Network.parse(row.submodel): row for row in table.itertuples()}
    reached = set()
    for part in parts:
        # Every submodel answers as a listed one does, and that one keeps no more.
        lean = find_relevant_subnetwork(part, [target], {*known, *observed}.intersection(part.variables))
        reached.add(key := Network.parse(str(lean)))
        assert ranked[key].loss == approx(
            compute_expected_loss(network, part, values, target, known, observed, loss), abs=1e-9
        )
        assert set(lean.links) <= set(part.links)
    assert reached == set(ranked) and len(ranked) == len(table)
    sizes = {"nodes": lambda n: len(n.variables), "links": lambda n: len(n.links)}
    assert table["cost"].tolist() == [
        sizes.get(cost, lambda n: compute_width_by_brute_force(build_moral_graph(n)))(part) for part in ranked
    ]
    assert table["total"].tolist() == approx(sorted(table["loss"] + price * table["cost"]), abs=1e-9)
    for other in (1e-6, 0.0031, 0.0173, 0.111, 7):
        claimed = table[(table["best_from"] <= other) & (other <= table["best_to"])]
        totals = table["loss"] + other * table["cost"]
        assert len(claimed) and totals[claimed.index].tolist() == approx([totals.min()] * len(claimed), abs=1e-9)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=15))
@example([(a, b) for a in range(3) for b in range(3, 6)])
def test_tree_width_is_the_best_of_every_elimination_order(edges):
    graph = nx.Graph((a, b) for a, b in edges if a != b) or nx.empty_graph(1)
    assert compute_tree_width([1 << a | 1 << b for a, b in edges]) == compute_width_by_brute_force(graph)


@pytest.mark.parametrize(("graph", "width"), [(nx.petersen_graph(), 4), (nx.grid_2d_graph(3, 4), 3)])
def test_known_tree_widths(graph, width):
    assert compute_tree_width([1 << a | 1 << b for a, b in nx.convert_node_labels_to_integers(graph).edges]) == width


def test_what_is_screened_off_is_dropped_first_and_does_not_count_toward_the_limit(cli):
    network = "->".join(f"V{number}" for number in range(100))
    arguments = ["--network", network, "--query", "V50|V49=1", "--set", "base_rate=.5,strength=.8,background=0"]
    assert "V47, V48, V51, V52" in cli("frame", *arguments).out
    table = pd.read_csv(io.StringIO(cli("frame", *arguments, "--format", "csv").out))
    assert table[["submodel", "answer", "loss"]].values.tolist() == [["V49->V50", 0.8, 0], ["V50", 0, np.inf]]


def test_twelve_variables_are_ranked_whole():
    causes = [f"C{number}" for number in range(11)]
    ranking = frame(", ".join(f"{cause}->E" for cause in causes), VALUES, "E", causes[:4], price=0)
    assert len(ranking.table) == 2048 and ranking.table.loc[0, ["dropped", "loss"]].tolist() == ["", 0]


def test_samples_run_the_causal_sampler_on_each_submodel():
    table = frame(GLOVES, VALUES, "B|D=1", samples=[16, 2, 4], price=0.001).table
    truth = predict(GLOVES, "normative", VALUES, "B|D=1")["probability"].item()
    assert len(table) == 4 * 3
    for row in table.itertuples():
        size = len(Network.parse(row.submodel).variables)
        values = VALUES | {"chain_length": row.samples} | ({"base_rate": 0.1} if size == 1 else {})
        answer = predict(row.submodel, "sampler", values, "B|D=1" if size > 2 else "B")["probability"].item()
        assert (row.answer, row.loss, row.cost) == approx(
            (answer, compute_loss("kl", truth, answer), size * row.samples)
        )


def test_luces_rule_runs_from_one_sample_to_maximising():
    def compute_losses(**rule):
        return frame(GLOVES, VALUES, "B", "D, A", **rule).table.set_index("submodel")["loss"].to_dict()

    assert compute_losses(loss="luce", exponent=1) == approx(compute_losses(loss="sample"))
    assert compute_losses(loss="luce", exponent=1e4) == approx(compute_losses(loss="maximize"))


def test_the_hidden_markov_model_loses_what_we_found_by_listing_histories(cli):
    table = pd.read_csv(io.StringIO(cli("frame", "--hmm", "--format", "csv").out)).sort_values("observations")
    assert table["loss"].head(4).tolist() == approx([0.2675, 0.0943, 0.0343, 0.0123], abs=5e-5)


@pytest.mark.parametrize(("stay", "emission", "loss"), [(0.7, 0.9, "kl"), (0.25, 0.85, "luce"), (0.75, 0.9, "sample")])
def test_the_hidden_markov_model_agrees_with_filtering_each_history(stay, emission, loss):
    def filter_histories(histories):
        chance, on = 1, np.full(len(histories), 0.5)
        for seen in histories.T:
            if_on = np.where(seen, emission, 1 - emission)
            likelihood = on * if_on + (1 - on) * (1 - if_on)
            chance, on = chance * likelihood, on * if_on / likelihood
            on = stay * on + (1 - stay) * (1 - on)
        return chance, on

    histories = np.array(list(product((0, 1), repeat=13)))
    chance, full = filter_histories(histories)
    table = frame_hmm({"stay": stay, "emission": emission}, loss=loss).table.set_index("observations")
    for kept in range(4):
        assert table.loc[kept, "loss"] == approx(
            chance @ compute_loss(loss, full, filter_histories(histories[:, 13 - kept :])[1]), abs=1e-6
        )


@pytest.mark.slow
def test_one_command_regenerates_the_paper_and_the_docs_quote_it(cli):
    cli("frame", "--paper", "--out", "out")
    table1, table2, table3, averages, figure3 = (
        pd.read_csv(f"out/{name}.csv") for name in ("table1", "table2", "table3", "averages", "figure3")
    )
    assert table1["ours"].tolist() == approx([0.594, 0.467, 0.270, 0.261, 0.121, 0.081, 0.023, 0], abs=0.003)
    assert table2["ours"].tolist() == approx(table2["printed"].tolist(), abs=0.001)
    assert table3["as_paper"].tolist() == approx(table3["printed"].tolist(), abs=0.001)
    actual = averages.set_index("quantity")["ours"]
    assert actual.filter(like="Figure 4").tolist() == approx([0.046, 0.046, 0.019], abs=5e-4)
    assert actual.filter(like="leak 0.05").tolist() == approx([0.366, 0.339], abs=5e-4)
    assert figure3["best_nodes"].tolist() == [1, 1, 2, 2, 2, 2, 3, 4, 5]
    assert len(list(Path("out").glob("figure[123].*"))) == 12

    # The table's first row, by way of the general ranking.
    out = cli("frame", "--network", GLOVES, "--query", "B|D=1", "--set", SETTINGS, "--format", "csv").out
    assert pd.read_csv(io.StringIO(out)).set_index("dropped")["loss"]["A"] == approx(table1["ours"][0], abs=1e-6)

    docs = (Path(__file__).parents[2] / "docs/published.md").read_text("utf-8")
    for table in (table1, table2, table3, averages):
        for row in table.filter(["printed", "ours", "as_paper"]).to_numpy():
            assert f"| {' | '.join(f'{value:.3f}' for value in row[~np.isnan(row)])} |" in docs


@pytest.mark.slow
def test_the_figure_names_each_best_submodel_and_never_replaces_other_files(cli):
    arguments = ["frame", "--network", GLOVES, "--query", "B|D=1", "--set", SETTINGS, "--out"]
    cli(*arguments, "out")
    assert all(f">{label}<" in Path("out/trade_off.svg").read_text() for label in ("a: B", "b: C-&gt;B"))
    cli(*arguments, "out", "--loss", "sample")
    assert pd.read_csv("out/submodels.csv")["loss"].min() == approx(-0.097, abs=0.001)
    Path("submodels.csv").write_text("my own")
    cli(*arguments, ".", fails="submodels.csv is not from an earlier run")
    assert Path("submodels.csv").read_text() == "my own"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--loss", "kull"], "Choose from: kl, sample, luce, maximise"),
        (["--cost", "width"], "Did you mean 'treewidth'?"),
        (["--exponent", 3], "Only the loss 'luce'"),
        (["--query", "B|do(D=1)"], "without do()"),
        (["--price", "nan"], "price must be a finite number"),
        (["--observe", "D"], "D is in the query"),
        (["--observe", "Z"], "'Z' is not a variable"),
        (["--query", "B|D=?"], "give D a value"),
        (["--samples", "0"], "from 1 to 10,000"),
        (["--samples", "1.5"], "not a whole number"),
        (["--query", "B|D=0,C=1,A=1", "--network", "C->D, A->D, B->D"], "never occurs"),
        (["--network", "->".join("BACEFGHIJKLMD")], "13 variables bear on the query, and the limit is 12"),
        (["--network", ",".join(map("->".join, combinations("BACEFGD", 2))), "--cut", "links"], "21 links bear"),
        (["--hmm"], "does not go with --hmm"),
        (["--paper"], "does not go with --paper"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, message):
    cli("frame", "--network", GLOVES, "--query", "B|D=1", "--set", SETTINGS, *arguments, fails=message)


def test_only_the_ranges_around_the_price_are_printed(cli):
    out = cli("frame", "--hmm", "--set", "stay=.99,emission=.6", "--price", 1e-4, "--top", 1).out
    best, ranges = re.findall(r"(\d+) nodes", out.partition("each price")[0]), out.partition("each price")[2]
    assert len(listed := re.findall(r"(\d+) nodes", ranges)) == 10 and listed[5] == best[0]


def test_a_misspelt_parameter_of_the_hidden_markov_model_is_refused():
    with pytest.raises(InputError, match="Did you mean 'emission'"):
        frame_hmm({"emision": 0.7})


@pytest.mark.slow
def test_the_examples_in_the_docs_run(cli):
    page = (Path(__file__).parents[2] / "docs/submodels.md").read_text("utf-8")
    commands = [shlex.split(line)[1:] for line in page.splitlines() if line.startswith("pennylab frame")]
    assert all("The best at each price" in cli(*command).out for command in commands if "--paper" not in command)
    exec(page.partition("```python\n")[2].partition("```")[0])
    assert Path("trade-off.png").exists() and Path("gloves/trade_off.pdf").exists()


def test_a_node_cut_that_leaves_a_link_between_observed_variables_is_ranked():
    parameters = {"base_rate": 0.5, "strength": 0.5, "background": 0.1}
    table = frame("A->C, B->C, A->D, B->D, C->D", parameters, "D", ["B", "C"]).table
    assert "B->D, C->D" in table["submodel"].tolist()
