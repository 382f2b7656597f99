"""The pairs of causes that can explain each other away."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from ...experiment import Network


@dataclass(frozen=True)
class Competition:
    """Two causes that become dependent once `effect` is known to have `effect_value`.

    With a preventer, that value is 0: the effect's absence is explained by a present preventer or an absent generator.
    """

    causes: tuple[str, str]
    effect: str
    effect_value: int
    sign: int  # 1 if one cause's presence makes the other less likely, and -1 if more likely


def find_competitions(network: Network) -> Iterator[Competition]:
    """Yield a competition for each pair of single-cause links into one effect."""
    for effect in network.variables:
        links = [link for link in network.get_incoming_links(effect) if len(link.causes) == 1]
        for first, second in combinations(links, 2):
            if first.causes != second.causes:
                value, sign = (
                    int(not (first.inhibits or second.inhibits)),
                    1 if first.inhibits == second.inhibits else -1,
                )
                yield Competition((first.causes[0], second.causes[0]), effect, value, sign)
