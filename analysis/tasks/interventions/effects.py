"""Each participant's preference between the two strategies, and the accuracy of their choices of a network."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...common.jit import Floats
from ..effects import Effect, PrimaryTest
from .beliefs import find_best_options, stack_stimuli

STRATEGY_TEST = PrimaryTest(
    "test_strategy",
    "information over positive testing",
    "the preference for informative over positive tests",
    "Did they prefer the most informative test to the positive test?",
    normative_is_null=False,
    is_optional=True,
)
STRATEGY_EFFECT = Effect(
    STRATEGY_TEST.name,
    "Informative over positive tests, beyond chance",
    test=STRATEGY_TEST,
    sentence="Where the two differ, choices leaned toward {direction} by {}",
    directions=("the most informative test", "the positive test"),
    reversed="No, they preferred the positive test.",
    definition="On trials where no test was both the most informative and the most positive, the preference is the "
    "percentage of informative minus positive choices, less that difference for random choices.",
)
ACCURACY_EFFECT = Effect("true_network_over_chance", "Choices of the true network, above chance")


def get_option_values(answers: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return the gains and the link shares, each with shape (row of `answers`, option)."""
    codes, stimuli = pd.factorize(answers["stimulus"])
    gains, link_shares = stack_stimuli(tuple(stimuli))
    return gains[codes], link_shares[codes]


def select_chosen(values: np.ndarray, answers: pd.DataFrame) -> np.ndarray:
    """Return each row's entry of `values` for the option that was chosen."""
    return values[np.arange(len(answers)), answers["option"].to_numpy(int)]


def compute_effects(answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
    gains, link_shares = get_option_values(answers)
    informative, positive = find_best_options(gains), find_best_options(link_shares)
    if (is_conflict := np.asarray(~(informative & positive).any(axis=1))).any():
        scores = np.where(np.isnan(gains), np.nan, 100.0 * informative - 100.0 * positive)
        # A strategy with tied options gets more random choices, so the mean over the options is subtracted.
        preference = pd.Series(select_chosen(scores, answers) - np.nanmean(scores, axis=1), answers.index)
        yield STRATEGY_EFFECT, preference.where(is_conflict).groupby(answers["participant"]).mean()
    if answers["correct"].notna().any():
        accuracy = 100 * (answers["correct"] - 1 / answers["candidate_count"])
        yield ACCURACY_EFFECT, accuracy.groupby(answers["participant"]).mean()
