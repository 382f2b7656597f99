"""The Markov violation and explaining away in choices between two situations."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ....experiment import Network
from ....experiment.causal.graph_analysis import is_d_separated
from ....experiment.steps.forced_choice.pairs import EQUAL, FIRST, SECOND, parse_pair
from ...statistics.competition import find_competitions
from ...statistics.phi import compute_agreement
from ..effects import MARKOV, Effect, declare_explaining_away

PREFERENCES = {FIRST: 100.0, EQUAL: 0.0, SECOND: -100.0}
MARKOV_EFFECT = Effect(
    MARKOV.name,
    "Markov violation",
    test=MARKOV,
    sentence="Of two situations that the network makes equally likely, they chose the one with more typical values "
    "{direction} often than the other, by {}",
    directions=("more", "less"),
)
EXPLAINING_AWAY_EFFECT = replace(
    declare_explaining_away(
        "Explaining away",
        sign=1,
        sentence="They chose the situation with no other explanation {direction} often than the one with it, by {}",
        confirmed="By {} points.",
    ),
    directions=("more", "less"),
    shortfall=None,
)


def compute_effects(network: Network, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
    """Each effect is the percentage of choices in its direction, minus that of choices against it."""
    classes = {text: _classify_pair(network, text) for text in answers["pair"].unique()}
    for effect in (MARKOV_EFFECT, EXPLAINING_AWAY_EFFECT):
        if signs := {text: found[1] for text, found in classes.items() if found and found[0] is effect}:
            scores = answers["choice"].map(PREFERENCES) * answers["pair"].map(signs)
            yield effect, scores.groupby(answers["participant"]).mean()


def _classify_pair(network: Network, text: str) -> tuple[Effect, int] | None:
    """Return the effect that a pair tests, with 1 if the effect favours its first situation, and otherwise -1.

    The two situations must differ only in what is observed of one variable.
    """
    first, second = parse_pair(text, network)
    varied_names = {name for name, _ in set(first.given) ^ set(second.given)}
    if not (first.is_simple and second.is_simple and len(varied_names) == 1):
        return None
    varied, target = varied_names.pop(), first.target
    held = {name: value for name, value in first.given if name != varied}
    # An unknown value lies between absent and present.
    is_higher_in_first = dict(first.given).get(varied, 0.5) > dict(second.given).get(varied, 0.5)
    sign = 1 if is_higher_in_first == bool(first.value) else -1
    if is_d_separated(network, target, varied, held):
        return MARKOV_EFFECT, sign * compute_agreement(network, target, varied)
    for competition in find_competitions(network):
        is_tested = set(competition.causes) == {target, varied} and is_d_separated(network, target, varied)
        if is_tested and held == {competition.effect: competition.effect_value}:
            return EXPLAINING_AWAY_EFFECT, -sign * competition.sign
    return None
