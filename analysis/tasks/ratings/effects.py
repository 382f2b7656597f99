"""The Markov violation and explaining away in ratings."""

from collections.abc import Iterator
from functools import lru_cache

import pandas as pd

from ....experiment import Network
from ...models import Normative
from ...statistics.contrasts import Contrasts, compute_contrast_scores
from ..base import TaskFit
from ..effects import MARKOV, SHORTFALL, Effect, declare_explaining_away
from .interventions import DO_AGAINST_SEE_EFFECT, compute_do_against_see

MARKOV_EFFECT = Effect(
    MARKOV.name,
    "Markov violation",
    test=MARKOV,
    sentence="Knowing a variable that the network makes irrelevant moved their ratings by {}{direction}",
    directions=("", ", against the usual direction"),
    compute_contrast_scores=lambda network, answers: _build_contrasts(
        network, tuple(answers["query"].unique())
    ).compute_markov_scores(answers),
)
EXPLAINING_AWAY_EFFECT = declare_explaining_away(
    "Explaining away",
    sign=1,
    sentence="When the outcome had another explanation, they rated a cause {direction} by {}",
    confirmed="By {} points.",
)
EFFECTS = (DO_AGAINST_SEE_EFFECT, MARKOV_EFFECT, EXPLAINING_AWAY_EFFECT, SHORTFALL)


def get_contrasts(task_fit: TaskFit) -> Contrasts:
    return _build_contrasts(task_fit.network, tuple(task_fit.answers["query"].unique()))


@lru_cache(maxsize=16)
def _build_contrasts(network: Network, queries: tuple[str, ...]) -> Contrasts:
    return Contrasts(network, queries)


def compute_effects(task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
    contrasts = get_contrasts(task_fit)
    means = contrasts.compute_type_means(answers)
    if (differences := compute_do_against_see(task_fit.network, answers)) is not None:
        yield DO_AGAINST_SEE_EFFECT, differences
    if contrasts.markov:
        yield MARKOV_EFFECT, compute_contrast_scores(means, contrasts.markov)
    if contrasts.explaining_away:
        observed = compute_contrast_scores(means, contrasts.explaining_away)
        yield EXPLAINING_AWAY_EFFECT, observed
        if normative := task_fit.get_fit(Normative.name):
            fitted = contrasts.compute_type_means(answers.assign(rating=normative.predict_ratings(answers)))
            yield SHORTFALL, compute_contrast_scores(fitted, contrasts.explaining_away) - observed
