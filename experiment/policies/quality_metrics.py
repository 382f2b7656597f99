"""A participant's quality metrics, from which the dashboard's flags and the exclusion rules are evaluated."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

from ..table_schema import TRIALS, Row

SPEEDING_SECONDS = 1.5
SPEEDING_DEADLINE_FRACTION = 0.25  # of a deadline, where that is less than SPEEDING_SECONDS
_QUICK_KINDS = ("experience",)  # an attentive participant takes less than SPEEDING_SECONDS over one case
FLAT_RANGE, FLAT_RATINGS = 2, 4
Flag = Literal["speeding", "flat", "failed_check", "automation", "timeouts"]
FLAGS: dict[Flag, str] = {
    "speeding": f"half of the screens or more answered in under {SPEEDING_SECONDS} s",
    "flat": f"{FLAT_RATINGS} or more ratings all within {FLAT_RANGE} points, or all pennies spread evenly",
    "failed_check": "an attention check failed",
    "automation": "a sign of automation",
    "timeouts": "more than half of the deadlines missed",
}
BrowserSign = Literal["webdriver", "no_input", "pasted"]
NO_PAGE = "no_page"
_TRANSLATED = "translated"  # stored in the same column as the signs, but not a sign of automation
SIGNS = {
    "webdriver": "the browser says that a program controls it",
    "no_input": "the answer came without a tap, a click or a key",
    "pasted": "more than 50 characters were pasted into free text",
    NO_PAGE: "the answer did not come from the study's page",
}


def encode_signs(signs: Sequence[str] | None, translated: bool) -> str | None:
    """Returns the value of the column `answers.signs`. `signs` is None if the request had no such key."""
    tokens = [NO_PAGE] if signs is None else list(signs)
    return " ".join([*tokens, _TRANSLATED] if translated else tokens) or None


def decode_signs(stored: str | None) -> Row:
    """Returns the columns `signs` and `translated` of the trials table, from a result of `encode_signs`."""
    tokens = (stored or "").split()
    signs = " ".join(token for token in tokens if token != _TRANSLATED)
    return {"signs": signs or None, "translated": _TRANSLATED in tokens}


@dataclass(frozen=True)
class QualityMetrics:
    minutes: float
    flags: list[Flag]
    failed_checks: int
    quiz_attempts: int
    missed: list[list[str]]  # [step, question] for each quiz question that was answered wrongly in any attempt
    seconds_by_step: dict[str, float]


def compute_quality_metrics(rows: Iterable[tuple[str, Row]]) -> QualityMetrics:
    """Computes the metrics from one participant's (table name, row) pairs."""
    tables: defaultdict[str, list[Any]] = defaultdict(list)
    for name, row in rows:
        tables[name].append(row)
    trials, ms_by_step = tables[TRIALS.name], Counter[str]()
    for trial in trials:
        ms_by_step[trial["step"]] += trial["rt_ms"]
    judgments = [row for table in tables.values() for row in table if "deadline_seconds" in row]
    for row in judgments:
        ms_by_step[row["step"]] += row.get("confidence_rt_ms", 0)
    timed = [row for row in judgments if row["deadline_seconds"]]
    # A rating that accompanies a choice is a confidence, which may well be constant.
    ratings = [[row["rating"] for row in table if "rating" in row and "choice" not in row] for table in tables.values()]
    pennies = [row["pennies"] for row in tables["pennies"]]
    failed_checks = sum(not row["passed"] for row in tables["attention"])
    is_flagged: dict[Flag, bool] = {
        "speeding": _is_speeding([trial for trial in trials if trial["kind"] not in _QUICK_KINDS], timed),
        "flat": any(len(values) >= FLAT_RATINGS and max(values) - min(values) <= FLAT_RANGE for values in ratings)
        or (bool(pennies) and min(pennies) > 0 and max(pennies) - min(pennies) <= 1),
        "failed_check": failed_checks > 0,
        "automation": any(trial["signs"] for trial in trials),
        "timeouts": sum(row["missed"] for row in timed) > len(timed) / 2,
    }
    missed = sorted({(row["step"], row["question"]) for row in tables["quiz"] if not row["correct"]})
    return QualityMetrics(
        minutes=round(ms_by_step.total() / 60_000, 2),
        flags=[flag for flag in FLAGS if is_flagged[flag]],
        failed_checks=failed_checks,
        quiz_attempts=max((row["attempt"] for row in tables["quiz"]), default=0),
        missed=[list(pair) for pair in missed],
        seconds_by_step={step: ms / 1000 for step, ms in ms_by_step.items()},
    )


def _is_speeding(trials: list[Any], timed_judgments: list[Any]) -> bool:
    """Whether the median response time is below the threshold, which a short deadline lowers."""
    threshold_seconds = {
        row["trial"]: min(SPEEDING_SECONDS, SPEEDING_DEADLINE_FRACTION * row["deadline_seconds"])
        for row in timed_judgments
    }
    ratios = [trial["rt_ms"] / (1000 * threshold_seconds.get(trial["trial"], SPEEDING_SECONDS)) for trial in trials]
    return len(trials) > 1 and median(ratios) < 1
