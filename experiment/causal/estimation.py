"""Maximum-likelihood estimates of a network's base rates, strengths and backgrounds from fully observed cases."""

from collections import Counter
from collections.abc import Mapping
from math import prod

from .network import Link, Network, State

MAX_SWEEPS, BISECTION_STEPS, TOLERANCE = 200, 26, 1e-7
Estimates = dict[str | Link, float]
_Pattern = tuple[tuple[Link, ...], int]  # the active links into a variable, and its value


def estimate_probabilities(network: Network, counts: Mapping[State, int]) -> Estimates:
    """Return an estimate for each variable, and for each link that is active in at least one of the cases."""
    estimates: Estimates = {}
    for name in network.variables:
        links, patterns = network.get_incoming_links(name), Counter[_Pattern]()
        for state, count in counts.items():
            values = dict(zip(network.variables, state, strict=True))
            active = tuple(link for link in links if all(values[cause] for cause in link.causes))
            patterns[active, values[name]] += count
        estimates |= _estimate_family(name, +patterns)
    return estimates


def _estimate_family(name: str, patterns: Mapping[_Pattern, int]) -> Estimates:
    """Coordinate ascent. Each case's probability is linear in each parameter, so each step is a concave problem."""
    estimates: Estimates = dict.fromkeys([name, *(link for active, _ in patterns for link in active)], 0.5)

    def compute_probability(pattern: _Pattern, values: Estimates) -> float:
        unproduced = (1 - values[name]) * prod(1 - values[link] for link in pattern[0] if not link.inhibits)
        present = (1 - unproduced) * prod(1 - values[link] for link in pattern[0] if link.inhibits)
        return present if pattern[1] else 1 - present

    for _ in range(MAX_SWEEPS):
        previous = dict(estimates)
        for subject in previous:
            at_zero, at_one = estimates | {subject: 0.0}, estimates | {subject: 1.0}
            lines = [(n, compute_probability(p, at_zero), compute_probability(p, at_one)) for p, n in patterns.items()]
            estimates[subject] = _maximize_coordinate([line for line in lines if line[1] != line[2]])
        if all(abs(estimates[subject] - value) < TOLERANCE for subject, value in previous.items()):
            break
    return estimates


def _maximize_coordinate(lines: list[tuple[int, float, float]]) -> float:
    """Each line is a count of cases, and their probability where the parameter is 0 and where it is 1."""
    low, high = 0.0, 1.0
    for _ in range(BISECTION_STEPS):
        middle = (low + high) / 2
        slope = sum(count * (end - start) / (start + middle * (end - start)) for count, start, end in lines)
        low, high = (middle, high) if slope > 0 else (low, middle)
    return (low + high) / 2
