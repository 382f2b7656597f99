"""A sample of cases, written `none: 8; YA: 4; YA X: 4`: which variables are present, and how often."""

import re
from collections.abc import Iterable

from ..errors import InputError
from .network import Network


def count_cases(counts: Iterable[tuple[str, int]], network: Network) -> list[int]:
    """Return the case count for each state, in the order of `network.states`."""
    by_state: dict[tuple[int, ...], int] = {}
    for label, count in counts:
        names = [] if label.strip().lower() == "none" else re.split(r"[\s,&+]+", label.strip())
        present = {network.find_variable(name) for name in names}
        state = tuple(int(name in present) for name in network.variables)
        if state in by_state:
            raise InputError(f"The sample counts '{label.strip()}' twice.")
        by_state[state] = count
    if not any(by_state.values()):
        raise InputError("The sample has no cases.")
    return [by_state.get(state, 0) for state in network.states]


def parse_cases(text: str, network: Network) -> list[int]:
    entries = [re.fullmatch(r"(.+):\s*(\d{1,9})\s*", part) for part in text.split(";") if part.strip()]
    if not all(entries):
        raise InputError(f"Cannot read the cases '{text}'. Write them like 'none: 8; A: 4; A E: 4'.")
    return count_cases(((entry[1], int(entry[2])) for entry in entries if entry), network)


def format_cases(counts: Iterable[int], network: Network) -> str:
    labels = (
        " ".join(name for name, value in zip(network.variables, state, strict=True) if value) or "none"
        for state in network.states
    )
    return "; ".join(f"{label}: {count}" for label, count in zip(labels, counts, strict=True) if count)


def format_state(network: Network, state: Iterable[int]) -> str:
    """Return one case as `A=1,B=0`."""
    return ",".join(map("{}={}".format, network.variables, state))


def parse_state(text: str, network: Network) -> tuple[int, ...]:
    """Invert `format_state`. The variables may come in any order. Raise InputError unless each has one value."""
    terms = [re.fullmatch(r"\s*(\w+)\s*=\s*([01])\s*", part) for part in re.split("[,;]", text)]
    values = {network.find_variable(term[1]): int(term[2]) for term in terms if term}
    if not len(terms) == len(values) == len(network.variables):
        example = format_state(network, network.states[-1])
        raise InputError(f"'{text}' must give each variable the value 0 or 1, as in {example}.")
    return tuple(values[name] for name in network.variables)
