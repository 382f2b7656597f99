"""The distribution of a rating around its expected value: bounded, rounded, and heaped at the midpoint."""

import math

import numpy as np

from ..common.jit import Floats, Ints, compile_kernel
from ..models import Parameter
from .observation import Prior, Values

NOISE = Parameter("rating_noise", 0.5, 100, spacing="log")
MIDPOINT_RATE = Parameter("midpoint_rate", 0, 1, spacing="logit")
NOISE_PRIORS = {NOISE.name: Prior(2.5, 1, 0.5), MIDPOINT_RATE.name: Prior(-2, 1.5, 1)}
MIDPOINT, MAX_RATING = 50.0, 100.0
LOGISTIC_SD = math.pi / math.sqrt(3)
PERSONAL_STEPS = (5, 10)
MIN_RATINGS_FOR_PERSONAL_STEP = 8
GRID_TOLERANCE = 0.51  # an export rounds the points of a scale, such as 16.67, to integers


class RatingNoise:
    """With probability `midpoint_rate` a rating is 50. Otherwise it is the expected rating plus logistic noise whose
    SD is `rating_noise`, clipped to 0 to 100 and rounded to the unit's step.

    Parameters
    ----------
    unit_index, cell_index, ratings
        For each answer: its unit, its row in the array `expected` that the methods take, and the rating.
    """

    description = (
        "A rating was 50 with a probability of its own (midpoint_rate), and otherwise the expected rating plus "
        "logistic noise (rating_noise), clipped to 0 to 100 and rounded to the steps that the person used."
    )

    def __init__(self, unit_index: Ints, cell_index: Ints, ratings: Floats) -> None:
        self.unit_index, self.cell_index = unit_index, cell_index
        self.steps = find_rating_steps(unit_index, ratings)
        self.ratings = self._round_ratings(ratings)
        self.has_midpoint = _is_on_grid(np.array(MIDPOINT), self.steps.min())
        self.parameters = (NOISE, MIDPOINT_RATE) if self.has_midpoint else (NOISE,)
        order = np.argsort(unit_index, kind="stable")
        self._first_rows = np.searchsorted(unit_index[order], np.arange(len(self.steps) + 1))
        self._sorted_cells, self._sorted_ratings = cell_index[order], self.ratings[order]

    def compute_log_likelihood(self, expected: Floats, values: Values) -> Floats:
        """Return one sum per setting. `expected` holds ratings, with shape (cell, setting)."""
        rows = self._first_rows, self._sorted_cells, self._sorted_ratings
        inverse_scale = LOGISTIC_SD / values[NOISE.name]
        odds = _compute_exponents(*rows, np.ascontiguousarray(expected), inverse_scale)
        np.exp(odds, out=odds)  # NumPy's exp is vectorized, and Numba's is not.
        midpoint_rate = self.get_midpoint_rate(values)
        return _sum_log_probabilities(
            self._first_rows, self._sorted_ratings, self.steps, odds, inverse_scale, midpoint_rate
        )

    def simulate_ratings(self, expected: Floats, values: Values, settings: Ints, rng: np.random.Generator) -> Floats:
        """Return ratings with the shape of `settings`, which is from `ObservationModel.index_settings`."""
        latent = rng.logistic(expected[self.cell_index, settings], values[NOISE.name][settings] / LOGISTIC_SD)
        return self.report_ratings(latent, values, settings, rng)

    def report_ratings(self, latent: Floats, values: Values, settings: Ints, rng: np.random.Generator) -> Floats:
        """Clip and round the ratings `latent`, and replace some by the midpoint."""
        is_midpoint = rng.random(settings.shape) < self.get_midpoint_rate(values)[settings]
        return np.where(is_midpoint, MIDPOINT, self._round_ratings(latent))

    def compute_bin_weights(self) -> Floats:
        """Return the share of each integer from 0 to 100 that rounds to each answer, with shape (row, integer)."""
        distances = abs(np.arange(MAX_RATING + 1) - self.ratings[:, None])
        return (self.steps[self.unit_index, None] / 2 + 0.5 - distances).clip(0, 1)

    def get_midpoint_rate(self, values: Values) -> Floats:
        return values[MIDPOINT_RATE.name] if self.has_midpoint else np.zeros_like(next(iter(values.values())))

    def _round_ratings(self, ratings: Floats) -> Floats:
        step = self.steps[self.unit_index]
        return (np.rint(ratings.clip(0, MAX_RATING) / step) * step).round(9)


def find_rating_steps(unit_index: Ints, ratings: Floats) -> Floats:
    """Return each unit's rounding step: that of the scale or, if all of its many ratings are multiples, 5 or 10."""
    distinct = np.unique(ratings)
    # Scales of 3 to 21 points. Two distinct ratings lie on some such grid by chance, and do not identify the scale.
    candidates = (MAX_RATING / count for count in range(2, 21) if len(distinct) > max(2, count / 2))
    scale_step = next((step for step in candidates if _is_on_grid(distinct, step)), 1.0)
    rating_counts = np.bincount(unit_index)
    steps = np.full(len(rating_counts), scale_step)
    for step in (step for step in PERSONAL_STEPS if step % scale_step == 0):
        is_multiple = np.bincount(unit_index, ratings % step != 0) == 0
        steps[is_multiple & (rating_counts >= MIN_RATINGS_FOR_PERSONAL_STEP)] = step
    return steps


def _is_on_grid(ratings: Floats, step: float) -> bool:
    return bool(np.all(abs(ratings - np.rint(ratings / step) * step) < GRID_TOLERANCE))


@compile_kernel
def _compute_exponents(
    first_rows: Ints, cells: Ints, ratings: Floats, expected: Floats, inverse_scale: Floats
) -> Floats:
    """Return (expected - rating) / scale, with shape (copy, row). The limit of 200 keeps its exponential finite."""
    unit_count = len(first_rows) - 1
    exponents = np.empty((len(inverse_scale) // unit_count, len(ratings)))
    for copy in range(len(exponents)):
        for unit in range(unit_count):
            setting = copy * unit_count + unit
            for row in range(first_rows[unit], first_rows[unit + 1]):
                exponent = (expected[cells[row], setting] - ratings[row]) * inverse_scale[setting]
                exponents[copy, row] = -200.0 if exponent < -200.0 else 200.0 if exponent > 200.0 else exponent
    return exponents


@compile_kernel
def _sum_log_probabilities(
    first_rows: Ints, ratings: Floats, steps: Floats, odds: Floats, inverse_scale: Floats, midpoint_rate: Floats
) -> Floats:
    """`odds` are those of a latent rating above the observed one, with shape (copy, row)."""
    totals = np.zeros(len(inverse_scale))
    for copy in range(len(odds)):
        for unit in range(len(steps)):
            setting = copy * len(steps) + unit
            widening = math.exp(0.5 * steps[unit] * inverse_scale[setting])
            narrowing, rate, product = 1.0 / widening, midpoint_rate[setting], 1.0
            for row in range(first_rows[unit], first_rows[unit + 1]):
                # The odds of exceeding the lower and the upper edge of the rating's bin.
                lower, upper = odds[copy, row] * widening, odds[copy, row] * narrowing
                if ratings[row] == 0.0:
                    probability = 1.0 / (1.0 + upper)
                elif ratings[row] == MAX_RATING:
                    probability = lower / (1.0 + lower)
                else:
                    probability = (lower - upper) / ((1.0 + lower) * (1.0 + upper))
                product *= (1.0 - rate) * probability + rate * (ratings[row] == MIDPOINT)
                if product < 1e-150:  # One logarithm serves many ratings, until their product nears underflow.
                    totals[setting] += np.log(product)
                    product = 1.0
            totals[setting] += np.log(product)
    return totals
