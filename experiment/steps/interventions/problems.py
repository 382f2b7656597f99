"""Candidate networks, and the distribution of outcomes that each gives to an intervention."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...causal.exact_inference import compute_joint
from ...causal.network import VERSUS, Network
from ...content.numbers import get_parameter
from ...errors import InputError
from ..network_choice import parse_rival

MAX_CANDIDATES, MAX_VARIABLES = 6, 6
Intervention = tuple[str, int]  # a variable, and the value to which it is set
SET_VALUES = {"present": (1,), "absent": (0,), "either": (1, 0)}


@dataclass(frozen=True)
class Problem:
    """`network` has the variables, in the order of every state. Its links are not used."""

    network: Network
    candidates: tuple[Network, ...]
    base_rate: float
    strength: float
    background: float


@lru_cache(maxsize=4096)
def parse_candidates(text: str, network: Network) -> tuple[Network, ...]:
    """Parse "A->B, B->C vs A->B, A->C" into networks over the variables of `network`, or raise InputError."""
    parts = VERSUS.split(text.strip())
    if not 2 <= len(parts) <= MAX_CANDIDATES:
        raise InputError(
            f"A problem needs from 2 to {MAX_CANDIDATES} networks with 'vs' between them, as in "
            f"'A -> B, B -> C vs A -> B, A -> C', got {len(parts)}."
        )
    candidates = tuple(parse_rival(network, part.strip()) for part in parts)
    if len(set(candidates)) < len(candidates):
        raise InputError("The problem has one network twice. Remove or change one.")
    for link in (link for candidate in candidates for link in candidate.links):
        if len(link.causes) > 1 or link.grade:
            raise InputError(f"A problem's links have one cause and one strength, so it cannot have {link}.")
    return candidates


def format_links(network: Network) -> str:
    return ", ".join(map(str, network.links)) or "none"


def format_candidates(candidates: Iterable[Network]) -> str:
    return " vs ".join(map(format_links, candidates))


def format_intervention(intervention: Intervention) -> str:
    return "do({}={})".format(*intervention)


@lru_cache(maxsize=16384)
def compute_outcome_probabilities(problem: Problem, intervention: Intervention) -> Sequence[Sequence[float]]:
    """Return, for each candidate, the probability of each of `problem.network.states` after `intervention`."""
    rows = []
    for candidate in problem.candidates:
        subjects = (*candidate.variables, *candidate.links)
        numbers = {subject: getattr(problem, get_parameter(subject, candidate)) for subject in subjects}
        joint = compute_joint(candidate, numbers, (intervention,))
        order = [problem.network.variables.index(name) for name in candidate.variables]
        rows.append([joint[tuple(state[index] for index in order)] for state in problem.network.states])
    return rows


def list_interventions(variables: Iterable[str], set_to: str) -> list[Intervention]:
    """`set_to` is a key of SET_VALUES."""
    return [(name, value) for name in variables for value in SET_VALUES[set_to]]


def parse_intervention(text: str, network: Network) -> Intervention:
    """Parse `do(A=1)`, `A=1`, or `A`, which sets A to 1. Raise InputError if `text` is none of these."""
    term = match[1] if (match := re.fullmatch(r"\s*do\s*\((.*)\)\s*", text, re.IGNORECASE)) else text
    if not (match := re.fullmatch(r"\s*(\w+)\s*(?:=\s*([01])\s*)?", term)):
        raise InputError(f"'{text}' must set one variable to 0 or 1, as in do({network.variables[0]}=1).")
    return network.find_variable(match[1]), int(match[2] or 1)
