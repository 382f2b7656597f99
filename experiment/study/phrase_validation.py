"""Finds materials from which a variable's values would be worded wrongly, or could not be told apart."""

from collections.abc import Iterator, Sequence

from ..config.base_model import ValidationIssues
from ..content.materials import DEFAULT_SENSE, Variable
from ..content.wording import default_wording
from ..errors import format_suggestion
from .overrides import iter_materials
from .schedule import StepInstance
from .study import Study

BUILT_IN_SENSES = ("high", "low")
ABSENT_SENSE = "normal"
_SIMILAR_ADJECTIVES = {"slow"}  # one edit away from a built-in sense, and no misspelling


def validate_phrases(study: Study, instances: Sequence[StepInstance]) -> ValidationIssues:
    settings = study.settings
    shared = {name for domain in settings.domains.values() for name in ("case", "cases") if getattr(domain, name)}
    for location, domain in iter_materials(settings):
        for given, missing in (("case", "cases"), ("cases", "case")):
            if not getattr(domain, given) or getattr(domain, missing):
                continue
            if location[0] != "domains" and missing in shared:
                yield [*location, given], f"Add '{missing}:' beside '{given}:', or the domain's would be used."
            elif _has_default_wording(study, missing):
                yield (
                    [*location, given],
                    f"Add '{missing}:' beside '{given}:', or participants would also read the word '{missing}'.",
                )
        for key, variable in domain.variables.items():
            senses = {level.get(key, DEFAULT_SENSE) for level in settings.senses.values()} or {DEFAULT_SENSE}
            for key_path, message in _check_variable(study, key, variable, senses):
                yield [*location, "variables", key, *key_path], message
    yield from _check_sense_spelling(study)
    yield from _check_distinct_phrases(study, instances)


def _has_default_wording(study: Study, key: str) -> bool:
    return study.wording.get(key) == default_wording().get(key)


def _check_variable(study: Study, key: str, variable: Variable, senses: set[str]) -> ValidationIssues:
    unworded = sorted(senses - variable.values.keys())
    if variable.present and not variable.absent:
        yield [], f"{key} has 'present:', so it needs 'absent:' too, such as 'no {variable.name}'."
    if variable.present and len(unworded) > 1:
        yield [], f"{key} would read '{variable.present}' under every sense. Word each under 'values:'."
    if variable.absent and not variable.present and unworded:
        yield (
            ["absent"],
            f"{key} has 'absent:', so it needs 'present:' too, or it would read '{unworded[0]} {variable.name}'.",
        )
    known = sorted({*senses, *BUILT_IN_SENSES, ABSENT_SENSE})
    if unused := variable.values.keys() - known:
        for sense in unused:
            yield (
                ["values", sense],
                f"No row of 'senses:' gives {key} the sense '{sense}'. {format_suggestion(sense, known)}",
            )
    elif variable.values and not study.settings.language.lower().startswith("en"):
        generated = [*([] if variable.present else unworded), *([] if variable.absent else [ABSENT_SENSE])]
        for sense in generated:
            is_english = sense in (*BUILT_IN_SENSES, ABSENT_SENSE) and _has_default_wording(study, sense)
            if is_english and sense not in variable.values:
                yield ["values"], f"{key} would read '{sense} {variable.name}'. Add '{sense}:' under 'values:'."
    elif variable.values.keys() & set(BUILT_IN_SENSES) and not variable.present and len(unworded) == len(senses):
        yield ["values"], f"{key} would read '{unworded[0]} {variable.name}'. Add '{unworded[0]}:' under 'values:'."


def _check_sense_spelling(study: Study) -> ValidationIssues:
    """Any word may be a sense, so only a near miss of another sense counts as a misspelling."""
    settings = study.settings
    earlier_by_letters: dict[str, str] = {}
    for name, level in settings.senses.items():
        for key, sense in level.items():
            variables = [entry.variables[key] for _, entry in iter_materials(settings) if key in entry.variables]
            if all(sense in variable.values for variable in variables):
                continue
            anagram = earlier_by_letters.setdefault("".join(sorted(sense.lower())), sense)
            if (intended := next(_find_similar_senses(sense), anagram)) != sense:
                yield (
                    ["senses", name, key],
                    f"Did you mean '{intended}'? Participants would read '{sense} {variables[0].name}'. "
                    f"If that is right, word '{sense}:' under the variable's 'values:'.",
                )


def _find_similar_senses(sense: str) -> Iterator[str]:
    word = sense.lower()
    for known in BUILT_IN_SENSES if word not in _SIMILAR_ADJECTIVES else ():
        if _list_deletions(word) & _list_deletions(known):
            yield known


def _list_deletions(word: str) -> set[str]:
    """Two words share a result if one insertion, deletion, substitution or transposition separates them."""
    return {word, *(word[:index] + word[index + 1 :] for index in range(len(word)))}


def _check_distinct_phrases(study: Study, instances: Sequence[StepInstance]) -> ValidationIssues:
    for context in dict.fromkeys(instance.context for instance in instances):
        role_by_phrase: dict[str, str] = {}
        for role in context.network.variables:
            sources = [o.key_path for o in study.contexts.get_overrides(context) if role in o.settings.variables]
            key_path = [*(sources[-1] if sources else ("domains", context.cell["domain"])), "variables", role]
            phrase = context.describe_value(role)
            if phrase.casefold() == context.describe_value(role, 0).casefold():
                yield key_path, f"Both values of {role} would read '{phrase}'. Word them differently."
            if (other := role_by_phrase.setdefault(phrase.casefold(), role)) != role:
                yield key_path, f"Both {other} and {role} would read '{phrase}'. Word them differently."
