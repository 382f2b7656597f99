"""An ideal learner's belief about a problem's candidates, and the value of each intervention under two strategies."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import networkx as nx
import numpy as np
from scipy.special import entr

from ....experiment import InputError, Network
from ....experiment.causal.graph_analysis import build_graph
from ....experiment.steps.interventions.problems import (
    Intervention,
    Problem,
    compute_outcome_probabilities,
    format_intervention,
    list_interventions,
)
from ...common.jit import Floats

DECIMALS = 9  # to which values are rounded before they are compared


@dataclass(frozen=True, eq=False)
class Belief:
    """Instances are cached and compared by identity. Start with `get_prior`."""

    problem: Problem
    options: tuple[Intervention, ...]
    likelihoods: Floats  # with shape (option, candidate, state)
    posterior: Floats  # by candidate

    @cached_property
    def gains(self) -> Floats:
        """Each option's expected information gain in bits: the mutual information of candidate and outcome."""
        outcome_entropy = entr(self.posterior @ self.likelihoods).sum(axis=1)
        return (outcome_entropy - entr(self.likelihoods).sum(axis=2) @ self.posterior).clip(0) / np.log(2)

    @cached_property
    def link_shares(self) -> Floats:
        """For each option, the largest share of a still possible candidate's links that lie downstream of it."""
        possible = [candidate for candidate, p in zip(self.problem.candidates, self.posterior, strict=True) if p]
        return np.array([max(_compute_link_share(each, name) for each in possible) for name, _ in self.options])

    @cached_property
    def stimulus(self) -> str:
        """`gains` and `link_shares` as JSON, for `stack_stimuli`."""
        return json.dumps(np.array([self.gains, self.link_shares]).round(DECIMALS).tolist())

    @cached_property
    def offered(self) -> str:
        """The options, with commas between them."""
        return ", ".join(map(format_intervention, self.options))

    @cached_property
    def best_candidates(self) -> list[int]:
        return np.flatnonzero(self.posterior.round(DECIMALS) == self.posterior.round(DECIMALS).max()).tolist()


@lru_cache(maxsize=4096)
def get_prior(problem: Problem, set_to: str) -> Belief:
    """Return the belief before any test, in which all candidates are equally probable."""
    options, count = tuple(list_interventions(problem.network.variables, set_to)), len(problem.candidates)
    likelihoods = np.array([compute_outcome_probabilities(problem, option) for option in options])
    return Belief(problem, options, likelihoods, np.full(count, 1 / count))


@lru_cache(maxsize=65536)
def update_belief(belief: Belief, option_index: int, state_index: int) -> Belief:
    """Return the belief after one test. Raise InputError if no remaining candidate can give its outcome."""
    joint = belief.posterior * belief.likelihoods[option_index, :, state_index]
    if not joint.any():
        raise InputError(
            "no candidate can give this outcome, after the problem's earlier ones. Check the intervention, base_rate, "
            "strength and background."
        )
    return replace(belief, posterior=joint / joint.sum())


@lru_cache(maxsize=256)
def stack_stimuli(stimuli: tuple[str, ...]) -> tuple[Floats, Floats]:
    """Return the gains and the link shares, each with shape (stimulus, option). An option that is absent is NaN."""
    parts = [np.array(json.loads(stimulus)) for stimulus in stimuli]
    stacked = np.full((2, len(parts), max(part.shape[1] for part in parts)), np.nan)
    for index, part in enumerate(parts):
        stacked[:, index, : part.shape[1]] = part
    return stacked[0], stacked[1]


def find_best_options(values: Floats) -> np.ndarray:
    """Return a mask of the largest values in each row."""
    return values == np.nanmax(values, axis=1, keepdims=True)


def replay_tests(belief: Belief, tests: Sequence[tuple[str, int, int]]) -> Belief:
    """Return the belief after `tests`, each a variable, the value that was set and the index of the outcome."""
    for name, value, state_index in tests:
        belief = update_belief(belief, belief.options.index((name, value)), state_index)
    return belief


@lru_cache(maxsize=4096)
def _compute_link_share(network: Network, name: str) -> float:
    reached = {name, *nx.descendants(build_graph(network), name)}
    return sum(link.causes[0] in reached for link in network.links) / max(len(network.links), 1)
