"""The parametric bootstrap of a model's improvement on the restricted normative model. It is not the verdict."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincc, gammainccinv

from ..common.jit import Floats
from .hypothesis_tests import SIGNIFICANCE

MIN_TOTAL_REPLICATES = 100
# Replicates are built from estimates, so they may all share a bias of this many standard deviations.
SHARED_ERROR = 0.03
# The standard deviation of the ratio under rounding alone, divided by the rounding variance.
ROUNDING_RATIO_SD = 3
RATIO_SKEWNESS = 4  # that of a chi-squared variable that is 0 half the time


@dataclass(frozen=True)
class BootstrapTest:
    """The mean improvement of `n` participants, its null expectation, its critical value, and a one-sided p."""

    n: int
    observed: float = math.nan
    expected: float = math.nan
    critical: float = math.nan
    p: float = math.nan


@dataclass(frozen=True)
class LikelihoodRatios:
    """How far a model lowers -2 ln likelihood below the normative model's. A row for each participant."""

    observed: Floats
    null: Floats  # a column for each null replicate
    rounding: Floats  # the variance of rounding an answer, as a share of the noise variance

    def run_test(self) -> BootstrapTest:
        """Under the null, a participant's improvement is exchangeable with those of their replicates.

        An improvement is a ratio floored at 0, since an infinite chain is the normative model.
        The sum's first three cumulants are exact, and its tail is that of the gamma distribution that shares them.
        """
        if (n := len(self.observed)) < 2:
            return BootstrapTest(n)
        draws = np.maximum(np.column_stack([self.observed, self.null]), 0)
        observed, expected, centre = float(draws[:, 0].mean()), float(draws[:, 1:].mean()), float(draws.mean())
        deviations = draws - draws.mean(axis=1, keepdims=True)
        variance, third = (float((deviations**power).mean(axis=1).sum()) for power in (2, 3))
        if variance < 1e-8 * n:
            return BootstrapTest(n, observed, expected)
        # Participants with identical answers share one rounding error.
        _, first, copies = np.unique(self.observed.round(9), return_index=True, return_counts=True)
        shared = ROUNDING_RATIO_SD * self.rounding[first] * np.sqrt(copies * (copies - 1.0))
        variance = variance * (1 + SHARED_ERROR**2 * n) + float((shared**2).sum())
        third += RATIO_SKEWNESS * float((shared**3).sum())
        shape = 4 / max(third / variance**1.5, 1e-3) ** 2
        scale = math.sqrt(variance / shape) / n
        p = float(gammaincc(shape, max(shape + (observed - centre) / scale, 0)))
        return BootstrapTest(
            n, observed, expected, centre + scale * float(gammainccinv(shape, SIGNIFICANCE) - shape), p
        )


def get_replicate_count(participant_count: int) -> int:
    """Return the default number of null replicates per participant."""
    return math.ceil(MIN_TOTAL_REPLICATES / participant_count)
