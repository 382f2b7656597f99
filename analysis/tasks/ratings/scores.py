"""Each participant's departure from the normative model in the sampler's direction. See docs/verdict.md.

Under the null hypothesis, two queries that differ only in the values of d-separated variables have the same expected
rating, whatever the participant's parameters and response model. A score is a weighted contrast of such queries.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ....experiment import Network, Query
from ....experiment.causal.graph_analysis import group_equivalent_queries, is_d_separated
from ...common.jit import Floats, Ints
from ...data import index_participants
from ...models.response_models import MAX_RATING
from ...statistics.verdict import Scores, ScoreTest
from ..scoring import (
    REFERENCE_CHAIN_LENGTH,
    build_world,
    get_reference_parameters,
    index_strata,
    predict_reference_joint,
)

SCORE_TEST = ScoreTest(
    is_alternative=[False],
    margins=[0],
    shares_rounding_error=False,
    untestable_reason="No one rated two questions that differ only in a variable that the network makes irrelevant, "
    "so these ratings cannot separate sampling from other beliefs or another use of the scale.",
)
ASSUMPTION = (
    "The test allows normative people any beliefs that fit the network's structure, and any use of the rating scale."
)
METHOD = (
    "For ratings, the sampler was tested against the normative model on questions that differ only in the value of a "
    "variable that the network makes irrelevant. A normative person has the same expected rating for these, whatever "
    "their parameters and their use of the scale. Each person's score was the sum of these differences, weighted by "
    f"those that a sampler with a chain of {REFERENCE_CHAIN_LENGTH} predicts. The mean score was tested by a t test "
    "across people, whose one-sided p was doubled."
)
ROUNDING_VARIANCE = 1 / 12
MIN_WEIGHT = 1e-9


def compute_scores(network: Network, answers: pd.DataFrame) -> Scores:
    """Return the scores of the participants who rated a contrast, except those who gave one rating throughout."""
    parsed = {text: Query.parse(text, network) for text in answers["query"].unique()}
    simple_texts = [text for text, query in parsed.items() if query.is_simple]
    answers = answers[answers["rating"].notna() & answers["query"].isin(simple_texts)]
    if answers.empty:
        return Scores.create_empty(SCORE_TEST)
    participants, participant_index = index_participants(answers)
    query_index, texts = pd.factorize(answers["query"], sort=True)
    queries, ratings = [parsed[text] for text in texts], answers["rating"].to_numpy(float)
    stratum_index = index_strata(answers)

    def sum_by_participant(values: Floats) -> Floats:
        return np.bincount(participant_index, values, len(participants))

    world = build_world(network, get_reference_parameters(network)[None])
    expected = MAX_RATING * world.ask(predict_reference_joint(world), queries)[query_index, 0]
    class_index = _index_queries([_mask_irrelevant_values(network, query) for query in queries])[query_index]
    weights = _subtract_group_means(expected, [stratum_index, class_index])[0]
    weights[np.abs(weights) < MIN_WEIGHT] = 0
    information = sum_by_participant(weights**2)

    # Duplicates share all their noise, whose variance is estimated from the queries that a symmetry makes equal.
    types = group_equivalent_queries(network, queries)
    type_index = _index_queries([types[query] for query in queries])[query_index]
    residuals, group_sizes = _subtract_group_means(ratings, [stratum_index, type_index])
    degrees_of_freedom = sum_by_participant(1 - 1 / group_sizes)
    total_variance = pd.Series(ratings).groupby(participant_index).var(ddof=0).to_numpy()
    noise_variance = np.divide(
        sum_by_participant(residuals**2), degrees_of_freedom, out=total_variance.copy(), where=degrees_of_freedom > 0
    )
    row_hashes = pd.util.hash_pandas_object(answers[["query", "rating"]], index=False)
    scores = Scores(
        participants.to_numpy(),
        sum_by_participant(weights * ratings).round(6)[:, None],
        information[:, None],
        np.sqrt(information * np.maximum(noise_variance, ROUNDING_VARIANCE))[:, None],
        row_hashes.groupby(participant_index).sum().to_numpy(),
    )
    return scores.select_rows((information > 0) & (total_variance > 0))


def _mask_irrelevant_values(network: Network, query: Query) -> Query:
    """Return `query` with 0 as the value of each given variable that the others d-separate from the target."""
    names = {name for name, _ in query.given}
    irrelevant = {name for name in names if is_d_separated(network, query.target, name, names - {name})}
    return replace(query, given=tuple((name, 0 if name in irrelevant else value) for name, value in query.given))


def _index_queries(queries: list[Query]) -> Ints:
    return pd.factorize(pd.Series(queries, dtype=object))[0]


def _subtract_group_means(values: Floats, keys: list[Ints]) -> tuple[Floats, Ints]:
    """Return each value minus the mean of those with the same `keys`, and the size of its group."""
    group_index = pd.Series(values).groupby(keys).ngroup().to_numpy()
    sizes = np.bincount(group_index)
    return values - (np.bincount(group_index, values) / sizes)[group_index], sizes[group_index]
