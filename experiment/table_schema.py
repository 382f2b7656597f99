"""Schemas of the exported tidy tables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

Row = dict[str, object]
IN_PROGRESS, COMPLETED, ERASED = "in_progress", "completed", "erased"
EACH_VARIABLE = "{variable}"  # placeholder in a column name, expanded once per variable
VARIABLE_PREFIX = "variable."  # precedes a variable's name where that name is also a fixed column's
DEFAULT_EXCLUSION_CATEGORY = "other reason"
EXCLUSION_CATEGORIES = (
    "test or pilot run",
    "took part more than once",
    "not eligible",
    "inattentive",
    "suspected automation",
    "technical problem",
    "withdrew",
    DEFAULT_EXCLUSION_CATEGORY,
)
_FORMULA = re.compile(r"[\t\r]|\s*[=+@-]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


@dataclass(frozen=True)
class TableSchema:
    name: str
    row: str  # description of the unit of observation
    columns: Mapping[str, str]  # description by column name


PARTICIPANT_COLUMNS = {
    "participant": "The participant's number in this study.",
    "usable": "True if they completed the study and are not excluded. Only these are fitted.",
    "simulated": "True if the row comes from the simulated database, and not from a real participant.",
    "network": "The network that they were taught. In participants, empty if they met several.",
    "version": "The hash of the study's files as they saw them.",
    "design": "The hash of the design, which a change of wording leaves alone.",
}
TRIAL_COLUMNS = {
    "step": "The id of the step in the study file.",
    "trial": "The position of this screen among those that they answered, from 1.",
    "rt_ms": "Milliseconds from the screen's first paint to the answer, measured in the browser.",
    "hidden_ms": "The part of rt_ms during which the tab was hidden.",
    "reloads": "How often the screen was loaded again before the answer. rt_ms adds up the visits.",
}
PARTICIPANTS = TableSchema(
    "participants",
    "a person who pressed Start",
    {
        **PARTICIPANT_COLUMNS,
        "status": "in_progress, completed, declined or failed_quiz. Erased people are counted in versions.",
        "exclusion": "The rule that excludes them, or the category that the experimenter chose. Empty if neither.",
        "flags": "Any of speeding, flat, failed_check and automation, once they have reached an end.",
        "minutes": "The sum of their response times, once they have reached an end.",
        "network_name": "Their level of the factor network.",
        "domain": "Their level of the factor domain.",
        "senses": "Their level of the factor senses.",
        "order": "Their level of the factor order: the counterbalanced steps, as they met them.",
        f"{EACH_VARIABLE}_variable": "The variable of the materials that played this role. Empty if several did.",
        f"{EACH_VARIABLE}_sense": "The sense that counts as 1 for this role, such as high or low.",
        "started_at": "When they pressed Start, in UTC.",
        "finished_at": "When their last answer was stored, in UTC, if they reached an end.",
        "bot": "For a bot, the model and settings that it answered from.",
    },
)
TRIALS = TableSchema(
    "trials",
    "an answered screen of any kind",
    {
        **PARTICIPANT_COLUMNS,
        **TRIAL_COLUMNS,
        "kind": "The kind of step.",
        "stored_at": "When the answer was stored, in UTC.",
        "signs": "Signs of automation: webdriver, no_input, no_page, or pasted (over 50 characters into free text).",
        "translated": "True if the browser was seen to have machine-translated the page when they answered.",
    },
)
VERSIONS = TableSchema(
    "versions",
    "a version of the study's files, oldest first",
    {
        "version": "The hash of the study's files.",
        "design": PARTICIPANT_COLUMNS["design"],
        "simulated": PARTICIPANT_COLUMNS["simulated"],
        "title": "The study's title.",
        "served_at": "When this version was first served, in UTC.",
        "participants": "How many people began with it, not counting those who were erased.",
        "erased": "How many more began with it and were erased. They have no row in any table.",
        "current": "True for the version served last, whose analysis plan applies.",
        "models": "The models that its analysis plan names, with commas between them.",
        "primary_test": "Its plan's primary test, such as markov.",
        "primary_task": "The task that the primary test is on, such as ratings.",
        "exclusion_rules": "Its plan's exclusion rules, in words.",
        "alpha": "Its plan's significance level. Empty for the default, 0.05.",
        "smallest_effect": "Its plan's smallest Markov violation of interest, in points out of 100.",
        "response_model": "Its plan's response model. Empty for the default, scale.",
        "fix": "The parameters that its plan holds fixed, such as scale=100.0.",
        "by": "The factors that its plan tests, with commas between them.",
        "vary": "The parameters that its plan fits for each level of a factor, such as chain_length=pace.",
        "hierarchical": "True if its plan asks for a hierarchical fit.",
        "prior": "The priors that its plan states for the hierarchical fit, such as chain_length=4:30.",
        "plan_changed": "True if its analysis plan differs from the one in force when the first participant began.",
    },
)


def get_export_path(table: str) -> str:
    """Return the relative path of `table` in an export, named as Psych-DS requires."""
    return f"data/task-{table}_data.csv"


def format_participant_name(number: int, simulated: bool) -> str:
    return f"{'sim' if simulated else 'p'}{number}"


def is_usable(status: object, exclusion: object) -> bool:
    return status == COMPLETED and not exclusion


def escape_for_spreadsheet(value: object) -> object:
    """Prefix `value` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
