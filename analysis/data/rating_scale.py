"""Converts ratings to the scale from 0 to 100, and refuses those that appear to be on another scale."""

import math
from collections.abc import Collection

import pandas as pd

from ...experiment import InputError
from .cell_parsers import Cell, split_percent_sign
from .platforms import is_zero_based
from .raw_table import RawTable

Scale = tuple[float, float]
PERCENT_SCALE = (0, 100)
MAX_SUSPECT_RATING = 20
MISSING_VALUE_CODES = (55, 66, 77, 88, 97, 98, 99)
MAX_OUTLIER_SHARE = 0.05
_ZERO_BASED_ADVICE = "jsPsych's Likert and button plugins count from 0, so seven options are --rating-scale 0-6."


def validate_scale(scale: Scale) -> None:
    if len(scale) != 2 or not math.isfinite(scale[1] - scale[0]) or scale[0] >= scale[1]:
        raise InputError(
            "rating_scale must be two finite numbers with the low end first, as in 0-1 or 1-7, "
            f"got {'-'.join(f'{end:g}' for end in scale)}."
        )


def parse_ratings(table: RawTable, column: int, scale: Scale | None) -> pd.Series:
    """Return the ratings in `column` on the scale from 0 to 100. A percent sign overrides `scale`."""

    def parse_rating(cell: Cell) -> float:
        value, is_percentage = split_percent_sign(cell)
        low, high = PERCENT_SCALE if is_percentage or scale is None else scale
        if value < low or value > high:
            advice = "Leave a missing answer empty, or state your scale with --rating-scale."
            if is_zero_based(table, column):
                advice = _ZERO_BASED_ADVICE
            raise InputError(f"{cell} is outside the scale of {low:g} to {high:g}. {advice}")
        return round((value - low) / (high - low) * 100, 10)

    return table.parse_values(column, parse_rating).astype(float)


def validate_ratings(table: RawTable, columns: Collection[int], answers: pd.DataFrame, scale: Scale | None) -> None:
    """Refuse `answers`, parsed from `columns`, if they are in range but appear not to be on `scale`."""
    has_indices = any(is_zero_based(table, column) for column in columns)
    if scale is None:
        _reject_short_scale(table, columns, answers["rating"].dropna(), has_indices=has_indices)
        _reject_proportions(table, columns, answers)
    elif has_indices and scale[0] != 0 and answers["rating"].max() < 100:
        # An index never reaches the top of a scale that starts at 1, unless the experiment has recoded it.
        raise InputError(f"{table.source}: rating_scale must start at 0, got {scale[0]:g}. {_ZERO_BASED_ADVICE}")


def _reject_short_scale(table: RawTable, columns: Collection[int], ratings: pd.Series, *, has_indices: bool) -> None:
    """Refuse ratings that are all small, apart from missing-value codes or a few outliers."""
    small, large = ratings[ratings <= MAX_SUSPECT_RATING], ratings[ratings > MAX_SUSPECT_RATING]
    has_only_codes = large.isin(MISSING_VALUE_CODES).all() and len(small) > len(large)
    if small.empty or not (has_only_codes or len(large) <= MAX_OUTLIER_SHARE * len(ratings)):
        return
    if _has_percent_sign(table, columns):
        return
    advice = _ZERO_BASED_ADVICE
    if not has_indices:
        advice = f"--rating-scale {_infer_scale(small)}, or --rating-scale 0-100 if they are percentages."
    span = f"lies between {small.min():g} and {small.max():g}"
    if large.empty:
        raise InputError(f"{table.source}: every rating {span}. State the scale: {advice}")
    values = ", ".join(f"{value:g}" for value in large.unique()[:5])
    message = f"every rating but {values} {span}. Leave a missing answer empty, and state the scale: {advice}"
    raise _build_rating_error(table, columns, large, message)


def _reject_proportions(table: RawTable, columns: Collection[int], answers: pd.DataFrame) -> None:
    ratings = answers["rating"]
    if ratings.max() <= MAX_SUSPECT_RATING:  # These passed `_reject_short_scale`, so they have percent signs.
        return
    with_fractions = answers.loc[(ratings > 0) & (ratings < 1), "participant"]
    maxima = answers[answers["participant"].isin(with_fractions)].groupby("participant")["rating"].max()
    if (maxima <= 1).any():
        raise InputError(
            f"{table.source}: the ratings of participant '{maxima.idxmin()}' all lie between 0 and 1, unlike "
            "the others'. Put them on one scale, or confirm it with --rating-scale 0-100."
        )
    # A workbook stores 70% as 0.7, which is detectable if no larger rating has that precision.
    for steps_per_unit in (1, 2):
        if len(fractions := ratings[ratings * steps_per_unit % 1 > 0]) and fractions.max() < 1:
            value = fractions.iloc[0]
            advice = f"Write {100 * value:g} if that is meant, or confirm it with --rating-scale 0-100."
            message = f"{value:g} looks like a proportion among percentages. {advice}"
            raise _build_rating_error(table, columns, fractions, message)


def _has_percent_sign(table: RawTable, columns: Collection[int]) -> bool:
    return any(str(cell).endswith("%") for column in columns for cell in table.cells[column].unique())


def _infer_scale(ratings: pd.Series) -> str:
    if ratings.max() <= 1:
        return "0-1"
    scales = ((1, 7), (0, 10), (0, MAX_SUSPECT_RATING))
    return next(f"{low}-{high}, say" for low, high in scales if ratings.between(low, high).all())


def _build_rating_error(table: RawTable, columns: Collection[int], ratings: pd.Series, message: str) -> InputError:
    """Return an error that names the cell of the first of `ratings`."""
    row = ratings.index[0]
    one_row = table.filter_rows(table.cells.index == row)
    column = next(column for column in columns if parse_ratings(one_row, column, None).iloc[0] == ratings.iloc[0])
    return table.build_cell_error(row, column, message)
