"""Populations on which the verdict is tested, and a simulator that is independent of the package's bots."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pennylab.analysis.models import Sampler, World
from pennylab.analysis.tasks.pennies.sheets import allocate_pennies, build_answers
from pennylab.experiment import Network, Query
from pennylab.experiment.causal.graph_analysis import generate_standard_queries

COMMON_EFFECT, COMMON_CAUSE, CHAIN = "YA->X, YB->X", "X->YA, X->YB", "A->B->C"
PREVENTED, DIAMOND, THREE_CAUSES = "YA->X, X-|YB", "A->B->D, A->C->D", "A->X, B->X, C->X"
PAPER = {"base_rate": 0.534, "strength": 0.41, "background": 0.328}


@dataclass(frozen=True)
class Scenario:
    """The defaults are 48 normative participants, whose parameters vary by `spread` in log odds."""

    label: str
    network: str = COMMON_EFFECT
    participant_count: int = 48
    chain_length: float | None = None
    # By base name, by variable, or by link. The others are .5, .67 and .2.
    parameters: dict[str, float] = field(default_factory=dict)
    spread: float = 0.4
    slope: float = 1  # multiplies a rating's log odds, or is the power of a state's probability
    slope_spread: float = 0
    compression: float = 0  # the weight of .5 in a rating, or of equal shares in a sheet
    # Ratings.
    noise: float = 10
    step: int = 1
    guess_rate: float = 0  # the share of ratings that are 50
    missing_rate: float = 0  # the share of ratings that are absent, at a rating of 50; twice that at 0
    unequal_repeats: bool = False
    distort: Callable[[np.ndarray, Query, Network], np.ndarray] = lambda probabilities, *_: probabilities
    # Pennies.
    rule: str = "jitter"
    penny_count: int = 50
    penny_unit: int = 1  # every count is a multiple of this


def simulate_beliefs(scenario, count, rng):
    """Return the world and the joint of `count` participants."""
    network, values = Network.parse(scenario.network), {"base_rate": 0.5, "strength": 0.67, "background": 0.2}
    values |= scenario.parameters
    base = [
        values.get(name, values["base_rate" if name in network.roots else "background"]) for name in network.variables
    ]
    strength = [values.get(str(link), values["strength"]) for link in network.links]
    world = World(
        network,
        *(
            expit(logit(rows)[:, None] + scenario.spread * rng.normal(size=(len(rows), count)))
            for rows in (base, strength)
        ),
    )
    if scenario.chain_length is None:
        return world, world.normative
    return world, Sampler().joint(world, np.full(count, float(scenario.chain_length)), np.full(count, 0.5))


def simulate_ratings(scenario, count, rng):
    world, joint = simulate_beliefs(scenario, count, rng)
    queries = list(generate_standard_queries(world.network))
    if scenario.unequal_repeats:
        queries = [query for query in queries for _ in range(5 if query.given[-1][1] else 1)]
    slopes = scenario.slope * rng.lognormal(0, scenario.slope_spread, count)
    beliefs = expit(slopes * logit(world.ask(joint, queries)))
    beliefs = (1 - scenario.compression) * beliefs + scenario.compression / 2
    beliefs = np.array(
        [scenario.distort(row, query, world.network) for row, query in zip(beliefs, queries, strict=True)]
    )
    ratings = (100 * beliefs + scenario.noise * rng.normal(size=beliefs.shape)).clip(0, 100)
    ratings = np.where(rng.random(ratings.shape) < scenario.guess_rate, 50, ratings)
    ratings = scenario.step * (ratings / scenario.step).round()
    participant, query_index = np.nonzero((rng.random(ratings.shape) >= scenario.missing_rate * (2 - ratings / 50)).T)
    texts = pd.Index(map(str, queries)).take(query_index)
    return pd.DataFrame({"participant": participant, "query": texts, "rating": ratings[query_index, participant]})


def simulate_pennies(scenario, count, rng):
    weights = simulate_beliefs(scenario, count, rng)[1] ** (
        scenario.slope * rng.lognormal(0, scenario.slope_spread, count)
    )
    shares = (1 - scenario.compression) * weights / weights.sum(axis=0) + scenario.compression / len(weights)
    totals = np.full(count, scenario.penny_count // scenario.penny_unit)
    return build_answers(scenario.penny_unit * allocate_pennies(shares.T, totals, scenario.rule, 0.2, rng))


SIMULATORS = {"ratings": simulate_ratings, "pennies": simulate_pennies}


def simulate_study(task_name, scenario, seed):
    """Return one study as a table that `fit` reads."""
    answers = SIMULATORS[task_name](scenario, scenario.participant_count, np.random.default_rng(seed))
    if "state" not in answers:
        return answers
    network = Network.parse(scenario.network)
    return answers.join(pd.DataFrame(network.states, columns=network.variables), on="state").drop(columns="state")


def inflate_by_given_count(probabilities, query, network):
    return expit(logit(probabilities) + 0.5 * (len(query.given) - 1))


def compress_diagnoses(probabilities, query, network):
    is_diagnostic = any(network.depths[name] > network.depths[query.target] for name, _ in query.given)
    return 0.5 + (0.5 if is_diagnostic else 1.1) * (probabilities - 0.5)


IN_FIVES = Scenario(
    "common effect, 200 similar people who place pennies in fives",
    participant_count=200,
    parameters={"base_rate": 0.44, "strength": 0.64, "background": 0.51},
    spread=0.1,
    rule="round",
    penny_unit=5,
)
_BOTH_TASKS = [
    Scenario("common effect"),
    Scenario("common cause", COMMON_CAUSE),
    Scenario("common effect, links of .9 and .3", parameters={"YA->X": 0.9, "YB->X": 0.3}),
    Scenario("a prevented variable, with a background of .8", PREVENTED, parameters={"YB": 0.8}),
    Scenario(
        "common cause, links of .8, compressed by .4", COMMON_CAUSE, parameters={"strength": 0.8}, compression=0.4
    ),
    Scenario("common effect, slope 1.6", slope=1.6),
    Scenario("common effect, slope 3", slope=3),
    Scenario("common effect, slope 0.5", slope=0.5),
    Scenario("common effect, slopes that differ", slope=1.5, slope_spread=0.5),
    Scenario("common effect, slope 2, compressed by .2", slope=2, compression=0.2),
    Scenario("common effect, with a preventer", "YA->X, YB-|X", parameters={"X": 0.5}),
    Scenario("chain, compressed by .3", CHAIN, compression=0.3),
    Scenario("diamond, slope 2", DIAMOND, slope=2),
    Scenario("three causes, compressed by .3", THREE_CAUSES, compression=0.3),
    Scenario("common effect, widely varied people", spread=1.5),
    Scenario("common effect, 8 people", participant_count=8),
    Scenario("common cause, compressed by .3, 500 people", COMMON_CAUSE, 500, compression=0.3),
]
_SAMPLERS = [
    Scenario("L = 18, common effect", chain_length=18),
    Scenario("L = 18, common effect, the paper's parameters", chain_length=18, parameters=PAPER),
    Scenario("L = 10, common effect, the paper's parameters", chain_length=10, parameters=PAPER),
    Scenario("L = 6, common effect", chain_length=6),
    Scenario("L = 4, common effect", chain_length=4),
    Scenario("L = 18, common cause", COMMON_CAUSE, chain_length=18),
    Scenario("L = 12, common cause, compressed by .4", COMMON_CAUSE, chain_length=12, compression=0.4),
    Scenario("L = 6, common cause", COMMON_CAUSE, chain_length=6),
    Scenario("L = 18, chain", CHAIN, chain_length=18),
    Scenario("L = 18, diamond", DIAMOND, chain_length=18),
]
NORMATIVE_SCENARIOS = {
    "ratings": [
        *_BOTH_TASKS,
        Scenario("common cause, rounding to tens", COMMON_CAUSE, step=10),
        Scenario("common cause, guessing 50 on 30% of trials", COMMON_CAUSE, guess_rate=0.3),
        Scenario("common cause, higher with more givens", COMMON_CAUSE, distort=inflate_by_given_count),
        Scenario("chain, diagnoses compressed", CHAIN, distort=compress_diagnoses),
        Scenario("common cause, low ratings often missing", COMMON_CAUSE, missing_rate=0.25),
        Scenario(
            "unequal repeats, guessing, base rate .9",
            parameters={"base_rate": 0.9},
            guess_rate=0.1,
            unequal_repeats=True,
        ),
        Scenario("common effect, slope 2, 5,000 people", participant_count=5000, slope=2),
        Scenario("common cause, no noise", COMMON_CAUSE, noise=0),
        Scenario("common effect, identical people", spread=0),
    ],
    "pennies": [
        *_BOTH_TASKS,
        Scenario("common effect, slope 5", slope=5, parameters=PAPER),
        Scenario("common effect, slope 2, drawn", slope=2, rule="draw"),
        Scenario("common effect, slope 2, rounded", slope=2, rule="round"),
        Scenario("common cause, 20 pennies, rounded", COMMON_CAUSE, rule="round", penny_count=20),
        Scenario("common cause, identical people, rounded", COMMON_CAUSE, spread=0, rule="round"),
        Scenario(
            "diamond, links of .9, compressed by .3, drawn",
            DIAMOND,
            parameters={"strength": 0.9},
            compression=0.3,
            rule="draw",
        ),
        IN_FIVES,
        Scenario("five variables, rounded", "A->B->C->D->E", rule="round"),
    ],
}
SAMPLER_SCENARIOS = {
    "ratings": [*_SAMPLERS, replace(_SAMPLERS[0], label="L = 18, common effect, noise of 15", noise=15)],
    "pennies": _SAMPLERS,
}
