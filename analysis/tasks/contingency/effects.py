"""Two effects that separate the accounts without a fit. Delta P predicts neither."""

from collections.abc import Iterator
from fractions import Fraction

import pandas as pd

from ....experiment.steps.contingency import PREVENTIVE
from ..effects import Effect, PrimaryTest
from .accounts import index_stimuli

BASE_RATE_EFFECT = Effect(
    "base_rate_effect",
    "Base rate, at equal delta P",
    test=PrimaryTest(
        "base_rate_effect",
        "effect of the base rate",
        "the effect of the base rate",
        "Did the base rate matter, at the same delta P?",
        is_optional=True,
    ),
    sentence="They rated a link {direction} when it had fewer cases left to change, by {}",
    confirmed="Yes, as causal power predicts.",
    reversed="Yes, but opposite to what causal power predicts.",
    definition="Among tables with equal delta P and size, the effect of the base rate is the rating of the table with "
    "the fewest cases left to change, minus that of the table with the most.",
)
SAMPLE_SIZE_EFFECT = Effect(
    "sample_size_effect",
    "Sample size, at equal proportions",
    test=PrimaryTest(
        "sample_size_effect",
        "effect of the sample size",
        "the effect of the sample size",
        "Did the number of cases matter, at the same proportions?",
        is_optional=True,
    ),
    sentence="They rated a link {direction} when the table had more cases, by {}",
    confirmed="Yes, as causal support predicts.",
    reversed="Yes, but opposite to what causal support predicts.",
    definition="Among tables with equal proportions, the effect of the sample size is the rating of the largest, "
    "minus that of the smallest.",
)


def compute_effects(answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
    """Among tables that differ only in one property, the rating at its highest value minus that at its lowest.

    Only tables whose delta P has the direction of the question are used.
    """
    stimulus_index, stimuli = index_stimuli(answers)
    means = answers["rating"].groupby([answers["participant"], stimulus_index]).mean().unstack()
    rows = []
    for (with_cause, cause_count, without_cause, no_cause_count), direction in stimuli:
        sign, base_rate = -1 if direction == PREVENTIVE else 1, Fraction(without_cause, no_cause_count)
        delta_p = sign * (Fraction(with_cause, cause_count) - base_rate)
        rows.append((sign, delta_p, sign * base_rate, cause_count + no_cause_count))
    tables = pd.DataFrame(rows, columns=["sign", "delta_p", "base_rate", "size"])
    tables = tables[tables["delta_p"] > 0]
    for effect, varied, held in ((BASE_RATE_EFFECT, "base_rate", "size"), (SAMPLE_SIZE_EFFECT, "size", "base_rate")):
        groups = (values.sort_values() for _, values in tables.groupby(["sign", "delta_p", held])[varied])
        differences = [means[each.index[-1]] - means[each.index[0]] for each in groups if each.nunique() > 1]
        if differences:
            yield effect, pd.concat(differences, axis=1).mean(axis=1)
