"""The counts of a 2 x 2 table. Their notation is `6/8 vs 2/8`: with the cause, and then without it."""

import re
from typing import NamedTuple

from ...errors import InputError

MAX_GROUP_SIZE = 100_000
_COUNTS = re.compile(r"(\d{1,9}) ?(?:/|of) ?(\d{1,9}) (?:vs\.?|versus) (\d{1,9}) ?(?:/|of) ?(\d{1,9})", re.IGNORECASE)


class Counts(NamedTuple):
    effect_with_cause: int
    cause_count: int
    effect_without_cause: int
    no_cause_count: int

    def __str__(self) -> str:
        return "{}/{} vs {}/{}".format(*self)

    def validate_ranges(self) -> "Counts":
        """Return `self`, or raise InputError if a count is out of range."""
        for (part_name, total_name), (part, total) in ((self._fields[:2], self[:2]), (self._fields[2:], self[2:])):
            if not (1 <= total <= MAX_GROUP_SIZE and total == int(total)):
                raise InputError(f"{total_name} must be an integer from 1 to {MAX_GROUP_SIZE:,}, got {total}.")
            if not (0 <= part <= total and part == int(part)):
                raise InputError(f"{part_name} must be an integer from 0 to {total_name} ({total}), got {part}.")
        return self


def parse_counts(text: str) -> Counts:
    if not (match := _COUNTS.fullmatch(" ".join(text.split()))):
        raise InputError(
            f"Cannot read the table '{text}'. Write it like '6/8 vs 2/8': the effect is in 6 of 8 cases with the "
            "cause, and in 2 of 8 without it."
        )
    return Counts(*map(int, match.groups())).validate_ranges()
