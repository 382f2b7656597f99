"""How a task declares its effects, and the primary tests that several tasks share."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from ...experiment import Network
from ...experiment.causal.graph_analysis import find_independences
from ..presentation.formatting import UNCLEAR
from ..statistics.competition import find_competitions
from ..statistics.markov import ContrastScores


@dataclass(frozen=True)
class PrimaryTest:
    """A question on the report's first screen, which an analysis plan can name as its `primary_test`."""

    name: str
    label: str  # as it is written within a sentence or a legend
    description: str  # completes "The primary test is ..."
    question: str
    applies_to: Callable[[Network], bool] = lambda _network: True
    inapplicable_reason: str = ""
    normative_is_null: bool = True  # if so, a rejection for normative participants is a false positive
    is_optional: bool = False  # if so, the first screen omits the question where the data cannot test it


MARKOV = PrimaryTest(
    "markov",
    "Markov violation",
    "the Markov violation",
    "Did these people violate the Markov condition?",
    lambda network: any(find_independences(network)),
    "The network implies no independence.",
)
EXPLAINING_AWAY = PrimaryTest(
    "explaining_away",
    "explaining away",
    "explaining away",
    "How much did they explain away?",
    lambda network: any(find_competitions(network)),
    "The network has no two causes of one effect.",
    normative_is_null=False,
)
SAMPLER_TEST = PrimaryTest(
    "sampler",
    "sampler over normative",
    "the sampler against the normative model",
    "Does the sampler account for them better than the normative model?",
)


@dataclass(frozen=True)
class Effect:
    """One value per participant, whose mean is tested against zero. The wording is used only with a `test`."""

    name: str
    label: str
    sign: int = 1  # the predicted direction
    test: PrimaryTest | None = None
    # States the estimate, which replaces {}. With {direction}, which one of `directions` replaces, it has no sign.
    sentence: str = ""
    directions: tuple[str, str] = ("higher", "lower")  # for a positive and a negative estimate
    confirmed: str = "Yes."  # the answer if significant in the predicted direction; {} is the mean
    reversed: str = "Yes, but the unusual way."
    unclear: str = UNCLEAR
    shortfall: "Effect | None" = None  # the normative fit's effect minus this one, in the predicted direction
    definition: str = ""  # a sentence for the methods text
    points_per_unit: float = 1  # converts the smallest effect of interest, which is in points out of 100
    # From a network and answers, the contrasts that the effect averages. Without it, only the mean is tested.
    compute_contrast_scores: Callable[[Network, pd.DataFrame], ContrastScores] | None = None

    @property
    def has_direction_word(self) -> bool:
        """Whether `sentence` states the direction in words, and so gives the estimate without its sign."""
        return "{direction}" in self.sentence


SHORTFALL = Effect("shortfall", "Shortfall in explaining away (model-dependent)")


def declare_explaining_away(label: str, sign: int, sentence: str, confirmed: str) -> Effect:
    return Effect(
        EXPLAINING_AWAY.name,
        label,
        sign,
        EXPLAINING_AWAY,
        sentence,
        ("lower", "higher"),
        confirmed,
        reversed="They did the opposite.",
        unclear="Not detectably.",
        shortfall=SHORTFALL,
        definition="Explaining away is the fall in belief in one explanation of a known outcome when another "
        "explanation is known to hold.",
    )
