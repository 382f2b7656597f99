"""Formats the result of an F test."""

import math
from collections.abc import Mapping
from typing import Any

from .formatting import format_p_statement


def format_f_test(test: Mapping[Any, Any]) -> str:
    """Format a record with the fields of `FTest`, as in "F(1, 202) = 28.05, p < .001"."""
    if math.isnan(test["p"]):
        return "no test"
    name, df1, df2 = "min F'" if test["item_count"] else "F", round(test["df1"], 2), round(test["df2"], 1)
    return f"{name}({df1:g}, {df2:g}) = {test['f']:.2f}, {format_p_statement(test['p'])}"
