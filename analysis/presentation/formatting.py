"""Formats numbers and test results as text."""

import math

import pandas as pd

from ..common.text_format import format_count
from ..statistics.hypothesis_tests import SIGNIFICANCE, Estimate

UNTESTABLE, UNCLEAR = "These data cannot test it.", "No clear evidence."


def format_participant_count(count: int, *, within_agent: bool = False) -> str:
    """With `within_agent`, the units of the test are one participant's repetitions."""
    if within_agent:
        return format_count(count, "repetition")
    return f"{count:,} {'person' if count == 1 else 'people'}"


def format_number(value: float, digits: int = 1) -> str:
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "-∞"
    return f"{round(value, digits) + 0:.{digits}f}"


def format_percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if math.isnan(share):
        return ""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def format_p_value(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else format_number(p, 3).removeprefix("0")


def format_p_statement(p: float) -> str:
    return f"p {format_p_value(p)}".replace("p .", "p = .")


def format_interval(low: float, high: float, digits: int = 1) -> str:
    return f"{format_number(low, digits)} to {format_number(high, digits)}" if low < high else ""


def format_estimate(estimate: Estimate, digits: int = 1, *, within_agent: bool = False) -> str:
    if not estimate.n:
        return "not defined for anyone"
    mean, count = format_number(estimate.mean, digits), format_participant_count(estimate.n, within_agent=within_agent)
    if math.isnan(estimate.t):
        return f"{mean} ({count}, with no spread to test it against)"
    test = f"t({estimate.n - 1}) = {estimate.t:.2f}, {format_p_statement(estimate.p)}"
    interval = format_interval(estimate.low, estimate.high, digits)
    return f"{mean} (95% CI {interval}; {test}; {count})"


def describe_significance(
    estimate: Estimate, above: str, below: str, unclear: str = UNCLEAR, *, alpha: float = SIGNIFICANCE
) -> str:
    if math.isnan(estimate.p):
        return UNTESTABLE
    if estimate.p >= alpha:
        return unclear
    return above if estimate.mean > 0 else below


def drop_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns whose cells are all empty."""
    return table.loc[:, (table.fillna("") != "").any()]
