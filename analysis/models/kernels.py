"""Compiled kernels for the noisy-OR joint and the Metropolis-Hastings chain over its states.

The last axis of each array is the parameter setting. Settings are independent, and the innermost loops run over them
so that the compiler can vectorize.
"""

import math
from typing import NamedTuple

import numpy as np

from ..common.jit import Floats, Ints, compile_kernel, compile_subroutine

POISSON_QUANTILE = 0.999
CELL_BATCH_SIZE = 1024
UNIFORM_START = (-1, -1)


class NetworkArrays(NamedTuple):
    """A network as arrays. Links are sorted by effect, and variables follow their causes."""

    first_link: Ints  # links first_link[v] up to first_link[v + 1] lead into variable v
    first_cause: Ints  # likewise, the part of `causes` that belongs to each link
    causes: Ints
    inhibits: Ints
    first_affected: Ints  # likewise, the part of `affected` that belongs to each variable
    affected: Ints  # the variable itself and its children


@compile_subroutine
def _compute_presence(
    arrays: NetworkArrays, base: Floats, strength: Floats, variable: int, state: Ints, out: Floats
) -> None:
    """Write to `out` the probability that `variable` is present, given its parents' values in `state`."""
    for setting in range(len(out)):
        out[setting] = base[variable, setting]
    for inhibits in range(2):
        for link in range(arrays.first_link[variable], arrays.first_link[variable + 1]):
            active = arrays.inhibits[link] == inhibits
            for cause in range(arrays.first_cause[link], arrays.first_cause[link + 1]):
                active &= state[arrays.causes[cause]] == 1
            if active:
                for setting in range(len(out)):
                    out[setting] += (1 - inhibits - out[setting]) * strength[link, setting]


@compile_subroutine
def _compute_acceptance(new: float, old: float) -> float:
    return 1.0 if new >= old else new / old


@compile_kernel
def compute_normative_joint(arrays: NetworkArrays, base: Floats, strength: Floats) -> Floats:
    variable_count, setting_count = base.shape
    joint = np.empty((1 << variable_count, setting_count))
    joint[0] = 1.0
    state = np.zeros(variable_count, np.int64)
    present = np.empty(setting_count)
    for variable in range(variable_count):
        for prefix in range((1 << variable) - 1, -1, -1):
            for other in range(variable):
                state[other] = (prefix >> (variable - 1 - other)) & 1
            _compute_presence(arrays, base, strength, variable, state, present)
            for setting in range(setting_count):
                joint[2 * prefix + 1, setting] = joint[prefix, setting] * present[setting]
            for setting in range(setting_count):
                joint[2 * prefix, setting] = joint[prefix, setting] * (1.0 - present[setting])
    return joint


@compile_kernel
def fill_transitions(joint: Floats, width: int, stay: Floats, inflow: Floats) -> None:
    """Fill `stay` and `inflow` with the transition probabilities of the chain.

    Arrays are flattened to `width` cells per state, one for each setting. `joint` is padded on both sides by its own
    length. `inflow[bit, cell]` is the probability of a move into the cell's state from the state that differs in
    `bit`, at an offset of `width << bit` cells. `stay[cell]` is the probability of a rejected proposal.
    """
    cell_count = len(stay)
    variable_count = round(math.log2(cell_count // width))
    proposal_probability, center = 1.0 / variable_count, joint[cell_count:]
    stay[:] = 1.0
    for bit in range(variable_count):
        offset = width << bit
        below, above = joint[cell_count - offset :], joint[cell_count + offset :]
        for cell in range(cell_count):
            low, high = below[cell], above[cell]
            neighbour = low if cell & offset else high
            inflow[bit, cell] = proposal_probability * _compute_acceptance(center[cell], neighbour)
            stay[cell] = max(stay[cell] - proposal_probability * _compute_acceptance(neighbour, center[cell]), 0.0)


@compile_subroutine
def _advance_distribution(current: Floats, width: int, stay: Floats, inflow: Floats, updated: Floats) -> None:
    """Write the distribution one step after `current` to `updated`. The layout is that of `fill_transitions`."""
    cell_count = len(stay)
    center, target = current[cell_count:], updated[cell_count:]
    for bit in range(0, len(inflow), 3):
        a, b, c = width << bit, min(width << (bit + 1), cell_count), min(width << (bit + 2), cell_count)
        below_a, below_b, below_c = current[cell_count - a :], current[cell_count - b :], current[cell_count - c :]
        above_a, above_b, above_c = current[cell_count + a :], current[cell_count + b :], current[cell_count + c :]
        for cell in range(cell_count):
            # Loading both operands before the conditional allows vectorization.
            low_a, low_b, low_c = below_a[cell], below_b[cell], below_c[cell]
            high_a, high_b, high_c = above_a[cell], above_b[cell], above_c[cell]
            total = stay[cell] * center[cell] if bit == 0 else target[cell]
            total += inflow[bit, cell] * (low_a if cell & a else high_a)
            total += inflow[bit + 1, cell] * (low_b if cell & b else high_b)
            target[cell] = total + inflow[bit + 2, cell] * (low_c if cell & c else high_c)


@compile_subroutine
def _compute_fixed_weights(lengths: Floats) -> Floats:
    """Return the weight of each step, with shape (step, setting). An infinite length has zero weights."""
    setting_count = len(lengths)
    floor_length, floor_weight, ceil_weight = np.zeros(setting_count), np.zeros(setting_count), np.zeros(setting_count)
    step_count = 0
    for setting in range(setting_count):
        if lengths[setting] < np.inf:
            floor_length[setting] = math.floor(lengths[setting])
            ceil_weight[setting] = (lengths[setting] - floor_length[setting]) / (floor_length[setting] + 1.0)
            floor_weight[setting] = (floor_length[setting] + 1.0 - lengths[setting]) / floor_length[setting]
            step_count = max(step_count, math.ceil(lengths[setting]))
    weights = np.empty((step_count, setting_count))
    for step in range(step_count):
        for setting in range(setting_count):
            weights[step, setting] = (step < floor_length[setting]) * floor_weight[setting] + (
                step <= floor_length[setting]
            ) * ceil_weight[setting]
    return weights


@compile_subroutine
def _compute_poisson_weights(lengths: Floats) -> Floats:
    """Return the weight of each step for a length of 2 + Poisson(`lengths` - 2), truncated at `POISSON_QUANTILE`."""
    max_length = 2.0
    for length in lengths:
        max_length = max(max_length, length if length < np.inf else 0.0)
    weights = np.zeros((int(max_length + 4 * math.sqrt(max_length) + 4), len(lengths)))
    probabilities = np.empty(len(weights))
    step_count = 0
    for setting in range(len(lengths)):
        mean = lengths[setting] - 2.0
        if mean == np.inf:
            continue
        # Counts far below the mean have negligible probability, and a recurrence from 0 would underflow.
        min_count = max_count = max(0, int(mean - 12 * math.sqrt(mean)))
        total = probabilities[max_count] = math.exp(
            max_count * math.log(max(mean, 1.0)) - mean - math.lgamma(max_count + 1)
        )
        while total < POISSON_QUANTILE:
            max_count += 1
            probabilities[max_count] = probabilities[max_count - 1] * (mean / max_count)
            total += probabilities[max_count]
        weight = 0.0
        for step in range(max_count + 1, -1, -1):
            if step > min_count:
                weight += probabilities[step - 1] / (total * (step + 1))
            weights[step, setting] = weight
        step_count = max(step_count, max_count + 2)
    return weights[:step_count]


@compile_kernel
def compute_expected_visits(joint: Floats, off: int, on: int, bias: Floats, lengths: Floats, poisson: bool) -> Floats:
    """Return each state's expected share of visits, with shape (state, setting).

    The chain starts at state `on` with probability `bias`, else at `off`. If `(off, on)` is `UNIFORM_START`, every
    state is equally likely to be the first.
    """
    state_count, total_setting_count = joint.shape
    width = 1
    while width < total_setting_count and width * state_count < CELL_BATCH_SIZE:
        width *= 2
    cell_count = state_count * width
    # `_advance_distribution` processes three bits per pass, so `inflow` is padded with rows of zeros.
    inflow = np.zeros(((round(math.log2(state_count)) + 2) // 3 * 3, cell_count))
    stay, padded_joint, current, updated = (
        np.empty(cell_count),
        np.zeros(3 * cell_count),
        np.zeros(3 * cell_count),
        np.zeros(3 * cell_count),
    )
    shares = np.empty_like(joint)
    for first in range(0, total_setting_count, width):
        setting_count = min(width, total_setting_count - first)
        block, on_probability = lengths[first : first + setting_count], bias[first:]
        weights = _compute_poisson_weights(block) if poisson else _compute_fixed_weights(block)
        for setting in range(setting_count):
            for state in range(state_count):
                padded_joint[cell_count + state * width + setting] = joint[state, first + setting]
        fill_transitions(padded_joint, width, stay, inflow)
        current[cell_count : 2 * cell_count] = 0.0
        # Horner's rule: the term that is added first is multiplied by the transition matrix most often.
        for step in range(len(weights) - 1, -1, -1):
            if off < 0:
                for state in range(state_count):
                    for setting in range(setting_count):
                        current[cell_count + state * width + setting] += weights[step, setting] / state_count
            else:
                at_off, at_on = current[cell_count + off * width :], current[cell_count + on * width :]
                for setting in range(setting_count):
                    at_off[setting] += weights[step, setting] * (1.0 - on_probability[setting])
                for setting in range(setting_count):
                    at_on[setting] += weights[step, setting] * on_probability[setting]
            if step:
                _advance_distribution(current, width, stay, inflow, updated)
                current, updated = updated, current
        for setting in range(setting_count):
            source = current if block[setting] < np.inf else padded_joint
            for state in range(state_count):
                shares[state, first + setting] = source[cell_count + state * width + setting]
    return shares


@compile_kernel
def compute_conditionals(joint: Floats, outcomes: Ints) -> Floats:
    """Return probabilities with shape (query, setting). See `encode_outcomes` for the codes in `outcomes`."""
    setting_count = joint.shape[1]
    answers = np.zeros((len(outcomes), setting_count))
    misses = np.empty(setting_count)
    for query in range(len(outcomes)):
        hits = answers[query]
        misses[:] = 0.0
        for state in range(len(joint)):
            if outcomes[query, state] == 2:
                for setting in range(setting_count):
                    hits[setting] += joint[state, setting]
            elif outcomes[query, state] == 1:
                for setting in range(setting_count):
                    misses[setting] += joint[state, setting]
        for setting in range(setting_count):
            total = hits[setting] + misses[setting]
            hits[setting] = hits[setting] / total if total != 0.0 else 0.5
    return answers


@compile_subroutine
def _sum_log_factors(
    arrays: NetworkArrays, base: Floats, strength: Floats, variables: Ints, state: Ints, scratch: Floats
) -> tuple[float, int]:
    """Return the summed log of the nonzero factors of `variables` in the probability of `state`, and the zero count."""
    log_product, zeros = 0.0, 0
    for variable in variables:
        _compute_presence(arrays, base, strength, variable, state, scratch)
        factor = scratch[0] if state[variable] else 1.0 - scratch[0]
        if factor > 0.0:
            log_product += math.log(factor)
        else:
            zeros += 1
    return log_product, zeros


@compile_kernel
def sample_chains(
    arrays: NetworkArrays, base: Floats, strength: Floats, starts: Ints, flips: Ints, uniforms: Floats
) -> np.ndarray:
    """Return states with shape (chain, step, variable). A step reads only the flipped variable's Markov blanket."""
    chain_count, variable_count = starts.shape
    visited = np.empty((chain_count, flips.shape[1] + 1, variable_count), np.int8)
    scratch = np.empty(1)
    for chain in range(chain_count):
        state = starts[chain].copy()
        zero_count = _sum_log_factors(arrays, base, strength, np.arange(variable_count), state, scratch)[1]
        for step in range(visited.shape[1]):
            for variable in range(variable_count):
                visited[chain, step, variable] = state[variable]
            if step == flips.shape[1]:
                break
            flip = flips[chain, step]
            affected = arrays.affected[arrays.first_affected[flip] : arrays.first_affected[flip + 1]]
            old, old_zeros = _sum_log_factors(arrays, base, strength, affected, state, scratch)
            state[flip] ^= 1
            new, new_zeros = _sum_log_factors(arrays, base, strength, affected, state, scratch)
            proposed_zero_count = zero_count + new_zeros - old_zeros
            if uniforms[chain, step] < _compute_acceptance(
                0.0 if proposed_zero_count else math.exp(new - old), 0.0 if zero_count else 1.0
            ):
                zero_count = proposed_zero_count
            else:
                state[flip] ^= 1
    return visited
