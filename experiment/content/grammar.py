"""Grammatical agreement: the `forms:` of variables and domains, which text selects as in {cause.can}."""

from collections.abc import Collection, Iterable, Mapping
from typing import Self

from ..config.base_model import ValidationIssues
from ..config.yaml_document import KeyPath
from .markdown import PLACEHOLDER
from .materials import DEFAULT_SENSE, Domain, Materials, Variable

# The placeholders of wording.yaml that are filled with a Phrase.
PHRASE_PLACEHOLDERS = frozenset(
    {"cause", "effect", "first", "second", "other", "asked", "mentioned", "present", "absent"}
)
BUILT_IN_FORMS = ("name", "absent")


class Phrase(str):
    """The words for a variable's value, such as "high interest rates", with their grammatical forms.

    `inflections` holds the whole phrase in other grammatical cases. `agreeing_words` holds separate words, such
    as a verb in the phrase's number.
    """

    inflections: Mapping[str, str]
    agreeing_words: Mapping[str, str]

    def __new__(
        cls, text: str, inflections: Mapping[str, str] | None = None, agreeing_words: Mapping[str, str] | None = None
    ) -> Self:
        phrase = super().__new__(cls, text)
        phrase.inflections, phrase.agreeing_words = inflections or {}, agreeing_words or {}
        return phrase


def build_phrase(text: str, absent_text: str, variable: Variable, sense: str) -> Phrase:
    """`text` is the phrase for `variable` under `sense`, which is "normal" for the value 0."""
    inflections, agreeing_words = {}, {"name": variable.name, "absent": absent_text}
    for name, form in variable.forms.items():
        if isinstance(form, str):
            agreeing_words[name] = form
        else:
            inflections[name] = _get_inflection(form, sense) or text
    return Phrase(text, inflections, agreeing_words)


def expand_forms(values: Mapping[str, object]) -> dict[str, object]:
    """Returns `values` with an entry "placeholder.form" for each form of each Phrase."""
    expanded = dict(values)
    for placeholder, value in values.items():
        if isinstance(value, Phrase):
            forms = {**value.inflections, **value.agreeing_words}
            expanded |= {f"{placeholder}.{name}": text for name, text in forms.items()}
    return expanded


def list_form_placeholders(domains: Collection[Materials]) -> set[str]:
    """The form placeholders that any text may use, such as YA.can and case.this."""
    return {
        *(f"case.{name}" for domain in domains for name in domain.forms),
        *(f"{key}.{name}" for domain in domains for key, entry in domain.variables.items() for name in entry.forms),
    }


def list_allowed_placeholders(default_text: str, general: Collection[str]) -> set[str]:
    """The placeholders that a replacement for `default_text` may use, given those that any text may use."""
    own = {name.partition(".")[0] for name in PLACEHOLDER.findall(default_text)}
    forms = {name.partition(".")[2] for name in general if "." in name and not name.startswith("case.")}
    return {*general, *own, *(f"{name}.{form}" for name in own & PHRASE_PLACEHOLDERS for form in forms)}


def validate_forms(
    domains: Mapping[tuple[str | int, ...], Materials], sense_rows: Collection[Mapping[str, str]]
) -> ValidationIssues:
    """All conditions share one wording, so every domain and every variable must define the same forms.

    `domains` has the materials of each domain, level and item by their key path.
    """
    case_forms = {name for domain in domains.values() for name in domain.forms}
    variable_forms = {name for d in domains.values() for variable in d.variables.values() for name in variable.forms}
    for key_path, domain in domains.items():
        if isinstance(domain, Domain) or domain.case or domain.forms:
            yield from _validate_form_names(domain.forms, case_forms, key_path, "domain")
        for key, variable in domain.variables.items():
            location = [*key_path, "variables", key]
            yield from _validate_form_names(variable.forms, variable_forms, location, "variable")
            senses = {row.get(key, DEFAULT_SENSE) for row in sense_rows} or {DEFAULT_SENSE}
            for name, form in variable.forms.items():
                for sense in sorted({*senses, "normal"}):
                    if not isinstance(form, str) and not _get_inflection(form, sense):
                        message = f"The form '{name}' of {key} has no words for '{sense}'. Add '{sense}:' to it."
                        yield [*location, "forms", name], message


def _validate_form_names(
    defined: Collection[str], required: Iterable[str], location: KeyPath, owner: str
) -> ValidationIssues:
    for name in sorted(required):
        if name in BUILT_IN_FORMS or not PLACEHOLDER.fullmatch(f"{{case.{name}}}"):
            if name in defined:
                message = f"A form cannot be called '{name}'. Use one word other than 'name' and 'absent'."
                yield [*location, "forms", name], message
        elif name not in defined:
            yield location, f"Another {owner} has the form '{name}', so this one needs it too. Add it under 'forms:'."


def _get_inflection(form: Mapping[str, str], sense: str) -> str | None:
    return form.get(sense) or form.get("absent" if sense == "normal" else "present")
