"""A distribution of penny sheets whose dispersion is free: a Conway-Maxwell-multinomial.

With N pennies, shares p and v = 1 / dispersion, the probability of the counts n is proportional to the product over
states of (p (N p + 1/2)^(v - 1))^n / n!^v. A dispersion of 1 gives the multinomial, and as it falls to 0 the sheet
becomes N p rounded. The expected counts stay near N p, and their variance is near dispersion times the multinomial's.
"""

import math

import numpy as np

from ...common.jit import Floats, Ints, compile_kernel

NEGLIGIBLE_WEIGHT = 1e-10
PADDING = 3  # Each pass of the convolution takes four counts, and so reads three entries beyond the first.


@compile_kernel
def _convolve_states(rates: Floats, decay: Floats, total: int, weights: Floats, sums: Floats, ranges: Ints) -> None:
    """Fill `weights[state, n]` with the weight of n pennies relative to that of the mode, `ranges[:, state]` with the
    mode and the least and greatest n that are not negligible, and `sums[state, PADDING + n]` with the summed weight of
    all ways to put n pennies in the states before `state`, if the other states can complete those to `total`.

    The weight of n pennies is `rates[state] * decay[n]` times that of n - 1.
    """
    weights[:], sums[:] = 0.0, 0.0
    min_remainder = max_remainder = 0
    for state in range(len(rates)):
        rate, mode = rates[state], 0
        while mode < total and rate * decay[mode + 1] > 1.0:
            mode += 1
        low, high, weights[state, mode] = mode, mode, 1.0
        while low > 0 and weights[state, low] > NEGLIGIBLE_WEIGHT:
            weights[state, low - 1] = weights[state, low] * (1.0 / (rate * decay[low]))
            low -= 1
        while high < total and weights[state, high] > NEGLIGIBLE_WEIGHT:
            weights[state, high + 1] = weights[state, high] * (rate * decay[high + 1])
            high += 1
        ranges[0, state], ranges[1, state], ranges[2, state] = mode, low, high
        min_remainder, max_remainder = min_remainder + low, max_remainder + high
    sums[0, PADDING], first, last = 1.0, 0, 0
    for state in range(len(rates)):
        low, high = ranges[1, state], ranges[2, state]
        min_remainder, max_remainder = min_remainder - low, max_remainder - high
        new_first, new_last = max(first + low, total - max_remainder), min(last + high, total - min_remainder)
        for count in range(low, high + 1, PADDING + 1):
            start, stop = max(new_first, first + count), min(new_last, last + count + PADDING) + 1
            a, b = weights[state, count], weights[state, count + 1]
            c, d = weights[state, count + 2], weights[state, count + 3]
            # Unsigned indices avoid Numba's check for negative indices, which prevents vectorization.
            one, two, three, shift = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(count + PADDING)
            for n in range(np.uint64(start - count), np.uint64(max(stop, start) - count)):
                added = a * sums[state, n + three] + b * sums[state, n + two] + c * sums[state, n + one]
                sums[state + 1, n + shift] += added + d * sums[state, n]
        first, last = new_first, new_last


def compute_sheet_terms(shares: Floats, totals: Ints, dispersion: Floats) -> tuple[Floats, Floats]:
    """Return the log rates, with shape (setting, state), and `decay`, with shape (setting, count)."""
    exponent = 1 / dispersion[:, None]
    with np.errstate(divide="ignore"):
        log_rates = np.log(shares.T * totals[:, None]) + (exponent - 1) * np.log(shares.T * totals[:, None] + 0.5)
    return np.ascontiguousarray(log_rates), np.exp(-exponent * np.log(np.arange(totals.max() + 1).clip(1)))


@compile_kernel
def compute_sheet_log_probabilities(log_rates: Floats, decay: Floats, dispersion: Floats, counts: Ints) -> Floats:
    """Return one value per setting. `counts` has shape (unit, state), and the units repeat over the settings."""
    state_count, size = counts.shape[1], decay.shape[1] + PADDING
    weights, sums = np.empty((state_count, size)), np.empty((state_count + 1, size))
    ranges, rates, results = np.empty((3, state_count), np.int64), np.exp(log_rates), np.zeros(len(log_rates))
    modes, ways = ranges[0], sums[:, PADDING:]
    log_factorials = np.array([math.lgamma(count + 1.0) for count in range(size)])
    for setting in range(len(results)):
        sheet = counts[setting % len(counts)]
        total = sheet.sum()
        _convolve_states(rates[setting], decay[setting], total, weights, sums, ranges)
        for state in range(state_count):
            if sheet[state] != modes[state]:
                results[setting] += (sheet[state] - modes[state]) * log_rates[setting, state]
                results[setting] -= (log_factorials[sheet[state]] - log_factorials[modes[state]]) / dispersion[setting]
        results[setting] -= np.log(ways[state_count, total]) if ways[state_count, total] > 0.0 else np.inf
    return results


@compile_kernel
def draw_sheets(log_rates: Floats, decay: Floats, totals: Ints, uniforms: Floats) -> Ints:
    """Return counts with shape (setting, state), which is also that of `uniforms`."""
    state_count, size = log_rates.shape[1], decay.shape[1] + PADDING
    weights, sums = np.empty((state_count, size)), np.empty((state_count + 1, size))
    ranges, rates = np.empty((3, state_count), np.int64), np.exp(log_rates)
    counts, ways = np.zeros(log_rates.shape, np.int64), sums[:, PADDING:]
    for setting in range(len(counts)):
        remaining = totals[setting]
        _convolve_states(rates[setting], decay[setting], remaining, weights, sums, ranges)
        for state in range(state_count - 1, -1, -1):
            count = 0
            mass = uniforms[setting, state] * ways[state + 1, remaining] - weights[state, 0] * ways[state, remaining]
            while mass > 0.0 and count < remaining:
                count += 1
                mass -= weights[state, count] * ways[state, remaining - count]
            counts[setting, state] = count
            remaining -= count
    return counts
