"""The Bayesian mutation sampler (Kolvoort, Temme & van Maanen 2023), computed exactly."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from ...experiment import InputError, Network, Query
from ...experiment.causal.graph_analysis import group_equivalent_queries
from ..common.jit import Floats, Ints, compile_kernel
from .base import DistributionModel, Parameter
from .kernels import fill_transitions
from .parameterized_network import World, encode_outcomes, match_states
from .samplers import START_BIAS

MAX_VARIABLES = 6
MAX_CHAIN_LENGTH = 128
RATING_COUNT = 101
ROW_BATCH_SIZE = 8


class BayesianSampler(DistributionModel):
    """One chain answers one query, with (hits + beta) / (hits + misses + 2 beta)."""

    name = "bayesian-sampler"
    reads_joint_events = True
    parameters = (
        Parameter("chain_length", 2, 64, limits=(1, MAX_CHAIN_LENGTH), spacing="log"),
        Parameter("beta", 0, 10, limits=(0, 1000)),
        # Below the size of participants' rounding, the likelihood has spurious maxima at single responses.
        Parameter("noise", 3, 50, limits=(0, 100), spacing="log"),
        START_BIAS,
    )

    def iter_distributions(
        self, world: World, queries: Sequence[Query], chain_length: Floats, beta: Floats, start_bias: Floats
    ) -> Iterator[tuple[int, Floats, Floats, Ints]]:
        """Yield each setting's index, the possible responses, rows of their probabilities, and each query's row."""
        variable_count = len(world.network.variables)
        if variable_count > MAX_VARIABLES:
            raise InputError(f"bayesian-sampler handles at most {MAX_VARIABLES} variables, not {variable_count}.")
        # Settings that differ only in `beta` or in the fractional part of the length share one computation.
        step_count = np.ceil(chain_length).astype(int)
        groups: dict[bytes, list[int]] = {}
        for setting, column in enumerate(np.vstack([world.base, world.strength, step_count, start_bias]).T):
            groups.setdefault(column.tobytes(), []).append(setting)
        # The chain runs on the variables that no intervention has set.
        is_reachable, free_count = match_states(world.network, world.intervened), variable_count - len(world.intervened)
        state_count = 2**free_count
        stay, inflow, joint = np.empty(state_count), np.empty((free_count, state_count)), np.zeros(3 * state_count)
        outcome_codes = np.ascontiguousarray(encode_outcomes(world.network, tuple(queries))[:, is_reachable])
        symmetric, starts = _find_symmetric_settings(world), world.get_start_distribution(start_bias)[is_reachable].T
        selections = {value: _deduplicate_queries(world.network, tuple(queries), value) for value in set(symmetric)}
        for first, *others in groups.values():
            joint[state_count:-state_count] = world.normative[is_reachable, first]
            fill_transitions(joint, 1, stay, inflow)
            distinct, rows = selections[symmetric[first]]
            floor_masses, ceil_masses = _compute_count_distribution(
                stay, inflow, starts[first].copy(), step_count[first], outcome_codes[distinct]
            )
            for setting in (first, *others):
                floor_weight = step_count[first] - chain_length[setting]
                values = _compute_responses(step_count[first], beta[setting])
                yield (
                    setting,
                    values,
                    floor_weight * floor_masses + (1 - floor_weight) * ceil_masses if floor_weight else ceil_masses,
                    rows,
                )

    def answers(self, world: World, queries: Sequence[Query], noise: Floats, **values: Floats) -> Floats:
        means = np.empty((len(queries), len(noise)))
        for setting, responses, masses, rows in self.iter_distributions(world, queries, **values):
            means[:, setting] = (masses * responses).sum(axis=1)[rows]
        return means

    def rating_probabilities(self, world: World, queries: Sequence[Query], noise: Floats, **values: Floats) -> Floats:
        probabilities = np.empty((len(noise), len(queries), RATING_COUNT))
        for setting, responses, masses, rows in self.iter_distributions(world, queries, **values):
            probabilities[setting] = _compute_rating_probabilities(responses, masses, noise[setting])[rows]
        return probabilities.transpose(1, 2, 0)


def _find_symmetric_settings(world: World) -> np.ndarray:
    """Return a mask of the settings at which the chain has every symmetry of the network's graph."""
    network = world.network
    if world.intervened or any(link.inhibits for link in network.links):  # The prototypes may be asymmetric.
        return np.zeros(world.base.shape[1], bool)
    kinds = np.array(
        [str(name in network.roots) for name in network.variables] + [link.arrow for link in network.links]
    )
    values = np.vstack([world.base, world.strength])
    return (values == values[(kinds[:, None] == kinds).argmax(axis=1)]).all(axis=0)


@lru_cache(maxsize=64)
def _deduplicate_queries(network: Network, queries: tuple[Query, ...], symmetric: bool) -> tuple[Ints, Ints]:
    """Return the indices of the non-equivalent queries, and each query's index among those."""
    representatives = [query.without_mentions for query in queries]
    if symmetric:
        representatives = list(map(group_equivalent_queries(network, representatives).__getitem__, representatives))
    return np.unique(list(map(str, representatives)), return_index=True, return_inverse=True)[1:]


@compile_kernel
def _compute_responses(step_count: int, beta: float) -> Floats:
    """Return the response for each pair of counts with hits <= visits <= `step_count`, ordered by visits and hits."""
    responses = np.empty((step_count + 1) * (step_count + 2) // 2)
    for visits in range(step_count + 1):
        row = responses[visits * (visits + 1) // 2 :]
        for hits in range(visits + 1):
            row[hits] = (hits + beta) / (visits + 2 * beta) if visits else 0.5
    return responses


@compile_kernel
def _compute_count_distribution(
    stay: Floats, inflow: Floats, start: Floats, step_count: int, outcome_codes: Ints
) -> Floats:
    """Return each query's distribution over pairs of counts, after `step_count - 1` and after `step_count` steps.

    Pairs are ordered as in `_compute_responses`, so each step accesses a contiguous range.
    """
    cell_count = (step_count + 1) * (step_count + 2) // 2
    counts = np.zeros((2, len(outcome_codes), cell_count))
    current, updated = np.empty((len(start), cell_count)), np.empty((len(start), cell_count))
    for query in range(len(outcome_codes)):
        current[:], updated[:] = 0.0, 0.0
        for state, outcome in enumerate(outcome_codes[query]):
            current[state, outcome] = start[state]
        for step in range(1, step_count + 1):
            if step >= step_count - 1:
                for state in range(len(start)):
                    for cell in range(cell_count):
                        counts[step - step_count + 1, query, cell] += current[state, cell]
            if step < step_count:
                _advance_counts(current, updated, stay, inflow, outcome_codes[query], step)
                current, updated = updated, current
    return counts


@compile_kernel
def _advance_counts(current: Floats, updated: Floats, stay: Floats, inflow: Floats, outcomes: Ints, step: int) -> None:
    """Advance by one step. The loop is memory-bound, so it takes three bits per pass, in blocks that fit the cache."""
    variable_count = len(inflow)
    for low in range(0, step + 1, ROW_BATCH_SIZE):
        high = min(low + ROW_BATCH_SIZE, step + 1)
        for state, outcome in enumerate(outcomes):
            for a in range(0, variable_count, 3):
                b, c = min(a + 1, variable_count - 1), min(a + 2, variable_count - 1)
                state_a, state_b, state_c = state ^ 1 << a, state ^ 1 << b, state ^ 1 << c
                stay_probability, p, q, r = (
                    stay[state],
                    inflow[a, state],
                    inflow[b, state] * (b > a),
                    inflow[c, state] * (c > b),
                )
                # A visit outside the condition changes no count, so its rows form one range. Unsigned indices
                # avoid Numba's check for negative indices.
                for row in range(low, high if outcome else low + 1):
                    after = row + 1 if outcome else high
                    shift = np.uint64(row + outcome if outcome else 0)
                    first, last = np.uint64(row * (row + 1) // 2), np.uint64(after * (after + 1) // 2)
                    if a == 0:
                        for cell in range(first, last):
                            inflow_mass = (
                                p * current[state_a, cell] + q * current[state_b, cell] + r * current[state_c, cell]
                            )
                            updated[state, cell + shift] = stay_probability * current[state, cell] + inflow_mass
                    else:
                        for cell in range(first, last):
                            updated[state, cell + shift] += (
                                p * current[state_a, cell] + q * current[state_b, cell] + r * current[state_c, cell]
                            )


@compile_kernel
def _compute_rating_probabilities(responses: Floats, masses: Floats, noise: float) -> Floats:
    """Return rating probabilities after stochastic rounding, rounded Gaussian noise, and clipping to 0 to 100."""
    # tail_mass[k] is the probability that the noise moves a rating k or more points in one direction.
    tail_mass = np.array([0.5 * math.erfc((k - 0.5) / (noise * math.sqrt(2))) for k in range(RATING_COUNT + 1)])
    # point_mass[RATINGS + d] is the probability that it moves a rating by d points.
    point_mass = np.zeros(2 * RATING_COUNT)
    for distance in range(RATING_COUNT):
        point_mass[RATING_COUNT + distance] = point_mass[RATING_COUNT - distance] = (
            tail_mass[distance] - tail_mass[distance + 1]
        )
    rounded = np.zeros((RATING_COUNT + 1, len(masses)))
    for index in range(len(responses)):
        point = responses[index] * (RATING_COUNT - 1)
        below = np.uint64(point)
        above, fraction = below + np.uint64(1), point - below
        for query in range(len(masses)):
            rounded[below, query] += masses[query, index] * (1 - fraction)
            rounded[above, query] += masses[query, index] * fraction
    ratings = np.zeros((len(masses), RATING_COUNT))
    for intended in range(RATING_COUNT):
        noise_row = point_mass[RATING_COUNT - intended : 2 * RATING_COUNT - intended].copy()
        noise_row[0], noise_row[-1] = tail_mass[intended], tail_mass[RATING_COUNT - 1 - intended]
        for query in range(len(masses)):
            mass = rounded[intended, query]
            for reported in range(RATING_COUNT if mass else 0):
                ratings[query, reported] += mass * noise_row[reported]
    return ratings
