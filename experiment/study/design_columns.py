"""The columns that factors, items and instructed numbers add to the tidy tables, only where a study declares them."""

from ..content.numbers import format_instructed
from ..content.stimulus_context import ITEM, StimulusContext
from ..table_schema import Row
from .rounds import ITEM_ROTATION, ITEM_SAMPLE
from .study import Study

INSTRUCTED, ROLES = "instructed", "roles"
_BALANCING_DESCRIPTIONS = {
    ITEM_SAMPLE: "Which of the balanced samples of items they met, from 1.",
    ITEM_ROTATION: "Which assignment of items to within-person levels they had, from 1.",
}


def describe_participant_columns(study: Study) -> dict[str, str]:
    columns = {
        name: f"Their level of the between-person factor {name}: {', '.join(levels)}."
        for name, levels in study.declared_factors.items()
        if name not in study.within_factors
    }
    for name in study.rounds.balancing_factors:
        columns[name] = _BALANCING_DESCRIPTIONS.get(name, "The counterbalanced order in which they met the levels.")
    return columns


def describe_trial_columns(study: Study) -> dict[str, str]:
    columns = {
        name: f"The level of the within-person factor {name}: {', '.join(levels)}. Empty outside its repeated steps."
        if name in study.within_factors
        else f"Their level of the between-person factor {name}: {', '.join(levels)}."
        for name, levels in study.declared_factors.items()
    }
    if study.items:
        columns[ITEM] = "The item's name. Empty outside the steps that are repeated for each item."
        if study.settings.shuffle_roles:
            columns[ROLES] = "Which variable of the materials played each role, as role=variable."
    if study.has_numbers:
        columns[INSTRUCTED] = "The base rates, strengths and backgrounds that were stated, in the syntax of --set."
    if study.shows_cases:
        columns[INSTRUCTED] = (
            "The base rates, strengths and backgrounds, in the syntax of --set. In a task that follows an experience "
            "step, the maximum-likelihood estimates from the cases that they saw. Elsewhere, the study's numbers."
        )
    return columns


def describe_version_columns(study: Study) -> dict[str, str]:
    columns = {
        "between_factors": "The declared factors that vary between people, with commas between them.",
        "within_factors": "The declared factors that vary within people, with commas between them.",
    }
    return columns if study.declared_factors else {}


def build_trial_columns(study: Study, context: StimulusContext) -> Row:
    row: Row = {name: context.levels.get(name) for name in study.declared_factors}
    if study.items:
        row[ITEM] = context.item
        if study.settings.shuffle_roles:
            row[ROLES] = ",".join(f"{role}={entry}" for role, entry in context.cast.items())
    if study.has_numbers:
        row[INSTRUCTED] = format_instructed(context.instructed) or None
    return row


def build_version_columns(study: Study) -> Row:
    between = [name for name in study.declared_factors if name not in study.within_factors]
    row: Row = {"between_factors": ",".join(between) or None, "within_factors": ",".join(study.within_factors) or None}
    return row if study.declared_factors else {}
