"""The do-against-see effect: how ratings differ between setting a variable and observing the same value."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from ....experiment import Network, Query
from ...models import BoundModel, Normative
from ...models.bound_model import list_indexed_parameter_names
from ...statistics.panel import Panel
from ..effects import Effect, PrimaryTest

SIGN_SETTING_COUNT = 256
SIGN_TOLERANCE = 1e-12
DO_AGAINST_SEE = PrimaryTest(
    "do_against_see",
    "do against see",
    "the difference between setting and observing",
    "Did they tell setting a variable from observing it?",
    lambda network: bool(network.links),
    "The network has no links.",
    normative_is_null=False,
    is_optional=True,
)
DO_AGAINST_SEE_EFFECT = Effect(
    DO_AGAINST_SEE.name,
    "Do against see",
    test=DO_AGAINST_SEE,
    sentence="Setting a variable instead of observing it moved their ratings {direction} by {}",
    directions=("in the normative direction", "against the normative direction"),
    reversed="Yes, but in the wrong direction.",
    definition="Do against see is the mean difference between ratings of questions in which a value is set and in "
    "which it is observed, signed so that the normative difference is positive.",
)


@dataclass(frozen=True)
class InterventionPair:
    """Two queries that differ only in whether values are observed or set."""

    observed: str
    intervened: str
    sign: int  # of the normative answer to `intervened` minus that to `observed`; 0 if it is zero or can be either


@lru_cache(maxsize=16)
def find_intervention_pairs(network: Network, texts: tuple[str, ...]) -> list[InterventionPair]:
    """Return the pairs among the queries `texts`, those with a nonzero sign first."""
    text_by_query = {Query.parse(text, network): text for text in texts}
    pairs = [
        InterventionPair(text_by_query[observed], text, _compute_normative_sign(network, observed, query))
        for query, text in sorted(text_by_query.items())
        if query.intervened and (observed := query.observe_interventions(network)) in text_by_query
    ]
    return sorted(pairs, key=lambda pair: not pair.sign)


def compute_do_against_see(network: Network, ratings: pd.DataFrame) -> pd.Series | None:
    """Return each participant's mean difference in the normative direction, or None if no pair has a direction."""
    pairs = [pair for pair in find_intervention_pairs(network, tuple(ratings["query"].unique())) if pair.sign]
    if not pairs:
        return None
    means = ratings.pivot_table("rating", "participant", "query")
    return pd.concat([pair.sign * (means[pair.intervened] - means[pair.observed]) for pair in pairs], axis=1).mean(
        axis=1
    )


def build_intervention_panels(network: Network, judgments: Panel, type_by_query: dict[str, str]) -> list[Panel]:
    """Return a panel for each type of pair. `judgments` has a column for each value of `type_by_query`."""
    pairs = find_intervention_pairs(network, tuple(type_by_query))

    def build_panel(pair: InterventionPair) -> Panel:
        columns = {"observed": type_by_query[pair.observed], "set": type_by_query[pair.intervened]}
        return judgments.map_tables(
            lambda table: pd.DataFrame({label: table[column] for label, column in columns.items()}),
            title=f"P({pair.intervened})",
        )

    return [build_panel(pair) for pair in {type_by_query[pair.intervened]: pair for pair in pairs}.values()]


def _compute_normative_sign(network: Network, observed: Query, intervened: Query) -> int:
    model, rng = BoundModel(Normative(), network, list_indexed_parameter_names(network)), np.random.default_rng(0)
    values = {name: rng.uniform(0.05, 0.95, SIGN_SETTING_COUNT) for name in model.parameters}
    seen, done = model.predict_answers(values, [observed, intervened])
    return int((done - seen > SIGN_TOLERANCE).any()) - int((seen - done > SIGN_TOLERANCE).any())
