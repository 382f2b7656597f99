"""The test on which the sampler verdict rests: a t test of one score per participant. See docs/verdict.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ..common.jit import Floats
from .hypothesis_tests import SIGNIFICANCE

INTERVAL_QUANTILE = 0.975
MIN_STANDARD_ERROR = 1e-12


class VerdictOutcome(StrEnum):
    SUPPORTED = "supported"  # every null hypothesis is rejected
    AMBIGUOUS = "ambiguous"  # all are rejected, except for the task's `verdict_alternative`
    UNCLEAR = "unclear"
    UNTESTABLE = "untestable"


@dataclass(frozen=True)
class Verdict:
    """The mean departure from the normative model, where 1 is that of the reference sampler, and its test.

    `p` is twice the one-sided p, for the null hypothesis that is hardest to reject. `critical` is the value of
    `observed` at which `p` would equal alpha, and `low` and `high` are the 95% interval of `observed`.
    """

    outcome: VerdictOutcome
    n: int
    observed: float = math.nan
    low: float = math.nan
    high: float = math.nan
    critical: float = math.nan
    t: float = math.nan
    p: float = math.nan
    p_without_alternative: float = math.nan
    reason: str = ""  # why the outcome is UNTESTABLE


@dataclass(frozen=True)
class ScoreTest:
    """One task's null hypotheses, and the tolerance of their tests."""

    is_alternative: Sequence[bool]  # by null hypothesis: whether it is the task's `verdict_alternative`
    margins: Sequence[float]  # by null hypothesis: the mean score that bias may explain, in standard deviations
    shares_rounding_error: bool  # whether similar answers have similar errors, which no sample size averages out
    untestable_reason: str  # for a design in which no participant has a score


@dataclass(frozen=True)
class Scores:
    """Each array has a row for each participant. A score depends on that participant's answers alone."""

    participants: np.ndarray
    values: Floats  # a column for each null hypothesis, under which its expectation is at most 0
    information: Floats  # the expectation of `values` for the reference sampler
    shared_sd: Floats  # the standard deviation of the error in `values` that participants of one `pattern` share
    pattern: np.ndarray  # equal for participants whose answers are duplicates

    @staticmethod
    def create_empty(test: ScoreTest) -> "Scores":
        no_rows = np.empty((0, len(test.is_alternative)))
        return Scores(np.empty(0, object), no_rows, no_rows, no_rows, np.empty(0, np.uint64))

    def select_rows(self, rows: np.ndarray | slice) -> "Scores":
        return Scores(*(array[rows] for array in vars(self).values()))

    @staticmethod
    def concat(parts: Sequence["Scores"]) -> "Scores":
        return Scores(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def sum_by_participant(self) -> "Scores":
        """Merge the rows of a participant who has several, as one who saw several networks does."""
        index, participants = pd.factorize(self.participants)

        def sum_rows(array: np.ndarray) -> np.ndarray:
            totals = np.zeros((len(participants), *array.shape[1:]), array.dtype)
            np.add.at(totals, index, array)
            return totals

        return Scores(participants, *map(sum_rows, (self.values, self.information, self.shared_sd, self.pattern)))


def run_verdict_test(scores: Scores, test: ScoreTest, alpha: float = SIGNIFICANCE) -> Verdict:
    """Test whether the mean score is positive under every null hypothesis (an intersection-union test)."""
    values, n = scores.values, len(scores.participants)
    if n < 2:
        reason = "Only one person's answers can be tested, which is too few." if n else test.untestable_reason
        return Verdict(VerdictOutcome.UNTESTABLE, n, reason=reason)
    means, sds, information = values.mean(axis=0), values.std(axis=0, ddof=1), scores.information.mean(axis=0)
    _, pattern_index, pattern_counts = np.unique(scores.pattern, return_inverse=True, return_counts=True)
    shared_variance = (pattern_counts[pattern_index] - 1) @ scores.shared_sd**2 / n**2
    if test.shares_rounding_error:
        # Scores that vary less than independent rounding would make them vary have the rest of that error in common.
        shared_variance = np.maximum(shared_variance, (scores.shared_sd**2).mean(axis=0) - sds**2)
    errors = np.maximum(np.sqrt(sds**2 / n + shared_variance), MIN_STANDARD_ERROR)
    margins = sds * test.margins
    t_values = (means - margins) / errors
    # No permutation of signs gives a smaller p than this. It guards the t test where few scores differ from 0.
    sign_limit = 0.5 ** np.count_nonzero(values, axis=0)
    p_values = np.minimum(2 * np.maximum(stdtr(n - 1, -t_values), sign_limit), 1)
    index = np.lexsort((t_values, -p_values))[0]
    p, p_without_alternative = float(p_values[index]), float(p_values[~np.array(test.is_alternative)].max())

    def compute_bound(quantile: float) -> float:
        return float((margins[index] + stdtrit(n - 1, quantile) * errors[index]) / information[index])

    observed, half_width = float(means[index] / information[index]), compute_bound(INTERVAL_QUANTILE)
    verdict = Verdict(
        VerdictOutcome.UNCLEAR,
        n,
        observed,
        observed - half_width,
        observed + half_width,
        compute_bound(1 - alpha / 2),
        float(t_values[index]),
        p,
        p_without_alternative,
    )
    if p < alpha:
        return replace(verdict, outcome=VerdictOutcome.SUPPORTED)
    if p_without_alternative < alpha:
        return replace(verdict, outcome=VerdictOutcome.AMBIGUOUS)
    return verdict
