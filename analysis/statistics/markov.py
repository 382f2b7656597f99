"""The Markov test: the mean contrast, each contrast alone, and differences between participants, at one joint level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from .hypothesis_tests import Estimate, compute_equivalence_p, t_test

# The share of alpha for the single contrasts, and again for differences between participants. The mean has the rest.
SECONDARY_SHARE = 0.1


@dataclass(frozen=True)
class ContrastScores:
    """Every value has an expectation of 0 for a participant who obeys the Markov condition."""

    means: pd.Series  # by participant, over all their contrasts
    contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row per participant, a column per contrast
    covariances: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))  # see `compute_covariances`

    @property
    def has_several_contrasts(self) -> bool:
        return len(self.contrasts.columns) > 1

    @property
    def mean_share(self) -> float:
        """The share of alpha at which the mean is tested."""
        return 1 - SECONDARY_SHARE * (self.has_several_contrasts + (len(self.covariances) > 0))

    @staticmethod
    def pool(parts: Sequence["ContrastScores"]) -> "ContrastScores":
        """Join the scores of several networks, with one value for a participant who saw more than one."""
        return ContrastScores(
            average_by_participant([part.means for part in parts]),
            pd.concat([part.contrasts for part in parts], axis=1),
            average_by_participant([part.covariances for part in parts]),
        )


@dataclass(frozen=True)
class MarkovTest:
    """Each p but that of an `Estimate` is corrected for all parts of the test. NaN means that a part does not apply."""

    mean: Estimate
    mean_p: float
    contrasts: list[tuple[str, Estimate, float]]  # label, estimate and p, from the lowest p
    spread: float  # the standard deviation of true violations between participants
    spread_p: float
    equivalence_p: float  # that the mean or any contrast is as large as the smallest effect; it needs no correction

    @property
    def contrast_p(self) -> float:
        return self.contrasts[0][2] if self.contrasts else math.nan

    @property
    def p(self) -> float:
        return min((p for p in (self.mean_p, self.contrast_p, self.spread_p) if not math.isnan(p)), default=math.nan)


def average_by_participant(parts: Sequence[pd.Series]) -> pd.Series:
    return pd.concat(parts).groupby(level=0).mean()


def compute_covariances(families: Sequence[pd.DataFrame]) -> pd.Series:
    """Return each participant's mean product of two deviations from the group's mean, within each family.

    The columns of a family measure one violation with independent noise, so the products estimate its variance between
    participants, whatever the size of the noise.
    """
    totals, pair_counts = [], []
    for family in families:
        deviations, count = family - family.mean(), family.count(axis=1)
        totals.append(deviations.sum(axis=1) ** 2 - (deviations**2).sum(axis=1))
        pair_counts.append(count * (count - 1))
    if not families:
        return pd.Series(dtype=float)
    pair_count = pd.concat(pair_counts, axis=1).sum(axis=1)
    return (pd.concat(totals, axis=1).sum(axis=1) / pair_count)[pair_count > 0]


def run_markov_test(scores: ContrastScores, resolution: float = 0, smallest_effect: float | None = None) -> MarkovTest:
    """Combine the three parts by a weighted Bonferroni correction. See `t_test` for `resolution`."""
    mean = t_test(scores.means, resolution)
    columns = list(scores.contrasts.items()) if scores.has_several_contrasts else []
    estimates = [(str(label), t_test(values, resolution)) for label, values in columns]
    contrasts = [
        (label, estimate, min(estimate.p * len(columns) / SECONDARY_SHARE, 1.0))
        for label, estimate in estimates
        if not math.isnan(estimate.p)
    ]
    variance = t_test(scores.covariances, resolution**2)
    one_sided_p = 1 - variance.p / 2 if variance.mean < 0 else variance.p / 2
    equivalence_p = math.nan
    if smallest_effect and not math.isnan(mean.p):
        equivalence_p = max(compute_equivalence_p(each, smallest_effect) for _, each in [("", mean), *estimates])
    return MarkovTest(
        mean,
        min(mean.p / scores.mean_share, 1.0),
        sorted(contrasts, key=lambda contrast: contrast[1].p),
        math.sqrt(max(variance.mean, 0)),
        min(one_sided_p / SECONDARY_SHARE, 1.0),
        equivalence_p,
    )
