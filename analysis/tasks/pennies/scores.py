"""Each sheet's departure from the normative model in the sampler's direction. See docs/verdict.md.

Under each null hypothesis, every base rate, background and strength is fitted to each participant. A score is the
residual along the part of the sampler's departure that no change in those parameters can produce.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ....experiment import Network
from ...common.jit import Floats
from ...models.response_models import RESPONSE_SLOPE, LogOddsResponse
from ...statistics.verdict import Scores, ScoreTest
from ..scoring import (
    REFERENCE_CHAIN_LENGTH,
    build_world,
    get_reference_parameters,
    index_strata,
    predict_reference_joint,
)
from .sheets import count_pennies


@dataclass(frozen=True)
class NullHypothesis:
    """Expected shares are `(1 - w) * p ** slope / sum(p ** slope) + w / K`, for K states with beliefs p."""

    slope: float
    fits_uniform_weight: bool = False  # whether w is fitted to each participant, or is 0


# The fits are biased at the null hypothesis' own slope, so the largest exceeds the limit that the verdict states.
NULL_HYPOTHESES = (NullHypothesis(1, fits_uniform_weight=True), *map(NullHypothesis, (0.5, 2.5, 6)))
SCORE_TEST = ScoreTest(
    is_alternative=[null.slope > 1 for null in NULL_HYPOTHESES],
    margins=[0.2 if null.fits_uniform_weight else 0.1 for null in NULL_HYPOTHESES],
    shares_rounding_error=True,
    untestable_reason="The normative model can reproduce any sheet on this network, or the sheets have too few "
    "pennies for its states, so they cannot separate the accounts.",
)
ALTERNATIVE = "normative people who exaggerate the differences between states"
ASSUMPTION = (
    "The test allows normative people any strengths, base rates and backgrounds. Their sheets may be spread toward "
    f"equal shares, or follow their probabilities raised to a power of up to {RESPONSE_SLOPE.high:g}."
)
METHOD = (
    "For pennies, a normative model with a parameter for every link and variable was fitted to each person under four "
    "null hypotheses: shares that mix the probabilities with equal shares by a fitted weight, and shares proportional "
    "to the probabilities raised to a power of 0.5, 2.5 or 6. Each person's score was their residual in the direction "
    f"that a sampler with a chain of {REFERENCE_CHAIN_LENGTH} predicts. The mean score was tested by a t test across "
    "people, against a margin of 0.2 standard deviations (0.1 for the powers) and with an allowance for rounding. "
    "The reported p is twice the largest of the four one-sided p values."
)
ITERATION_COUNT = 12
DIFFERENCE_STEP = 1e-5
DAMPING = 1e-3
MAX_LOG_ODDS = 5
MAX_WEIGHT_STEP, MIN_UNIFORM_WEIGHT, MAX_UNIFORM_WEIGHT = 0.09, -0.3, 0.7
WEIGHT_SCALE = 0.3  # a step of this size in the uniform weight is damped like a step of 1 in log odds
MAX_BATCH_ELEMENTS = 200_000
ROUNDING_VARIANCE = 1 / 6  # of a count: twice that of rounding it alone, since the counts have a fixed sum


def compute_scores(network: Network, answers: pd.DataFrame) -> Scores:
    """Return each participant's scores, summed over their sheets."""
    stratum_index = index_strata(answers)
    participants = answers["participant"].groupby(stratum_index).first()
    counts = count_pennies(network, answers.assign(participant=stratum_index))[1]
    state_count, parameter_count = counts.shape[1], len(get_reference_parameters(network))
    # The uniform weight and the sheet's total take one degree of freedom each.
    is_testable = (counts.sum(axis=1) >= state_count) & (state_count > parameter_count + 2)
    participants, counts = participants[is_testable], counts[is_testable]
    results = np.empty((3, len(counts), len(NULL_HYPOTHESES)))
    batch_size = max(1, MAX_BATCH_ELEMENTS // (state_count * parameter_count))
    for first in range(0, len(counts), batch_size):
        rows = slice(first, first + batch_size)
        for index, null in enumerate(NULL_HYPOTHESES):
            results[:, rows, index] = _score_sheets(network, counts[rows], null)
    pattern = pd.util.hash_pandas_object(pd.DataFrame(counts), index=False).to_numpy()
    return Scores(participants.to_numpy(), results[0], results[1], results[2], pattern).sum_by_participant()


def _get_initial_log_odds(network: Network, slope: float) -> Floats:
    """Return parameters that, under `slope`, give about the sheet that the reference parameters give under 1."""
    base, strength = np.split(get_reference_parameters(network), [len(network.variables)])
    return np.r_[logit(base) / slope, logit(1 - (1 - strength) ** (1 / slope))]


def _score_sheets(network: Network, counts: Floats, null: NullHypothesis) -> tuple[Floats, Floats, Floats]:
    """Return `values`, `information` and `shared_sd` of `Scores`, after a damped Gauss-Newton fit of `null`."""
    totals, state_count = counts.sum(axis=1, keepdims=True), counts.shape[1]
    log_odds = np.tile(_get_initial_log_odds(network, null.slope), (len(counts), 1))
    uniform_weight, parameter_count = np.zeros_like(totals), log_odds.shape[1]

    def apply_slope(joint: Floats) -> Floats:
        return LogOddsResponse().predict_shares(joint, {RESPONSE_SLOPE.name: null.slope}).T

    def predict_shares(log_odds: Floats) -> Floats:
        return apply_slope(build_world(network, expit(log_odds)).normative)

    def linearize() -> tuple[Floats, Floats, Floats, Floats]:
        """Return the unmixed shares, the states' weights, and the weighted residuals and transposed Jacobian."""
        shares = predict_shares(log_odds)
        expected = (1 - uniform_weight) * shares + uniform_weight / state_count
        weights = (expected.clip(0) + 0.5 / totals) ** -0.5
        columns = [
            (1 - uniform_weight) * (predict_shares(log_odds + step) - shares) / DIFFERENCE_STEP
            for step in DIFFERENCE_STEP * np.eye(parameter_count)
        ]
        if null.fits_uniform_weight:
            columns.append(WEIGHT_SCALE * (1 / state_count - shares))
        jacobian = np.stack([*columns, expected], axis=1) * weights[:, None]
        return shares, weights, (counts / totals - expected) * weights, jacobian

    for _ in range(ITERATION_COUNT):
        shares, _, residuals, jacobian = linearize()
        curvature = jacobian @ jacobian.mT
        diagonal = np.einsum("ijj->ij", curvature)
        diagonal += DAMPING * diagonal[:, :parameter_count].mean(axis=1, keepdims=True) + 1e-12
        steps = np.linalg.solve(curvature, jacobian @ residuals[:, :, None])[:, :, 0]
        if null.fits_uniform_weight:
            change = (WEIGHT_SCALE * steps[:, [parameter_count]]).clip(-MAX_WEIGHT_STEP, MAX_WEIGHT_STEP)
            lowest = np.maximum(-0.9 * state_count * shares.min(axis=1, keepdims=True), MIN_UNIFORM_WEIGHT)
            uniform_weight = (uniform_weight + change).clip(lowest, MAX_UNIFORM_WEIGHT)
        steps = steps[:, :parameter_count]
        steps /= np.maximum(np.abs(steps).max(axis=1, keepdims=True), 1)
        log_odds = (log_odds + steps).clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)

    shares, weights, residuals, jacobian = linearize()
    sampled = apply_slope(predict_reference_joint(build_world(network, expit(log_odds))))
    direction, basis = (1 - uniform_weight) * (sampled - shares) * weights, np.linalg.qr(jacobian.mT)[0]
    direction -= (basis @ (basis.mT @ direction[:, :, None]))[:, :, 0]
    unit = np.gcd.reduce(counts.round().astype(np.int64), axis=1, keepdims=True)  # such as 5, if placed in fives
    shared_variance = ROUNDING_VARIANCE * ((direction * weights * unit / totals) ** 2).sum(axis=1)
    return (direction * residuals).sum(axis=1), (direction**2).sum(axis=1), np.sqrt(shared_variance)
