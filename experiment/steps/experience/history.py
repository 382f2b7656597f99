"""Counts the cases that a participant has seen before a prediction."""

from collections import Counter
from collections.abc import Iterable

from ...causal.network import Network, State

HISTORY_COLUMNS = {
    "similar_seen": "How many cases they had seen whose other values were those of this case.",
    "similar_present": "In how many of those the predicted variable was present.",
    "total_seen": "How many cases they had seen in all.",
    "total_present": "In how many of all those the predicted variable was present.",
}


class CaseHistory:
    def __init__(self, network: Network, states: Iterable[State] = ()) -> None:
        self._network, self._counts = network, Counter(states)

    def add_cases(self, states: Iterable[State]) -> None:
        self._counts.update(states)

    def count_relevant(self, state: State, asked: str) -> list[int]:
        """Return the values of HISTORY_COLUMNS for a prediction of `asked` in `state`."""
        index = self._network.variables.index(asked)
        absent, present = (self._counts[(*state[:index], value, *state[index + 1 :])] for value in (0, 1))
        total_present = sum(count for seen, count in self._counts.items() if seen[index])
        return [absent + present, present, self._counts.total(), total_present]
