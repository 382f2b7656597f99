"""The stimuli of one participant: a network, a domain's materials and the assignment of variables to roles."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce

from ..causal.network import Link, Network
from .grammar import Phrase, build_phrase, expand_forms
from .markdown import capitalize_sentence, substitute_placeholders
from .materials import Domain, Variable
from .numbers import Subject, format_number_placeholder, format_parameter_name, format_percentage, get_parameter

Cell = Mapping[str, str]  # a level for each between-subject factor
ITEM = "item"  # its name as a column, and as a factor in `only` and `when`


@dataclass(frozen=True, eq=False)
class StimulusContext:
    """Formats participant-facing text. A `role` is a network variable name, the key under which responses are stored.

    `cast` maps each role to a key of `domain.variables`. It is the identity unless `shuffle_roles` is set.
    """

    cell: Cell
    network: Network
    domain: Domain
    senses: Mapping[str, str]
    cast: Mapping[str, str]
    wording: Mapping[str, str]
    files: Mapping[str, bytes]
    picture: tuple[str, str] | None  # (image path, alt text) that replaces the generated diagram
    levels: Mapping[str, str] = field(default_factory=dict)  # `cell`, and the within-person factors in force
    item: str | None = None
    numbers: Mapping[Subject, float] = field(default_factory=dict)  # the instructed probabilities, by role or link
    has_diagram_numbers: bool = True
    words: Mapping[str, str] = field(default_factory=dict)  # the author's own placeholders

    @cached_property
    def instructed(self) -> dict[str, float]:
        """The instructed numbers by parameter name, such as `strength[A->E]`."""
        return {format_parameter_name(subject, self.network): value for subject, value in self.numbers.items()}

    @cached_property
    def levels_with_item(self) -> Mapping[str, str]:
        """What `only` and `when` are matched against."""
        return {**self.levels, ITEM: self.item} if self.item else self.levels

    @property
    def diagram_numbers(self) -> Mapping[Subject, float]:
        return self.numbers if self.has_diagram_numbers else {}

    def get_variable(self, role: str) -> Variable:
        # The fallback lets validation continue when the domain lacks this variable.
        return self.domain.variables.get(self.cast[role]) or Variable(name=role)

    def get_sense(self, role: str) -> str:
        return self.senses[self.cast[role]]

    def describe_value(self, role: str, value: int = 1, sense: str | None = None) -> Phrase:
        variable = self.get_variable(role)
        sense = (sense or self.get_sense(role)) if value else "normal"
        text, absent_text = self._format_value(variable, value, sense), self._format_value(variable, 0, "normal")
        return build_phrase(text, absent_text, variable, sense)

    def _format_value(self, variable: Variable, value: int, sense: str) -> str:
        custom_text = variable.values.get(sense) or (variable.present if value else variable.absent)
        word = self.wording[sense] if sense in ("high", "low", "normal") else sense
        return custom_text or substitute_placeholders(self.wording["value"], {"sense": word, "name": variable.name})

    def describe_state(self, state: Sequence[int]) -> list[tuple[str, int]]:
        return [
            (self.describe_value(role, value), value) for role, value in zip(self.network.variables, state, strict=True)
        ]

    def describe_conjunction(self, roles: Iterable[str]) -> Phrase:
        return reduce(self._join_phrases, map(self.describe_value, roles))

    def _join_phrases(self, first: Phrase, second: Phrase, key: str = "together") -> Phrase:
        """`first` is the grammatical head: it is inflected, and other words agree with it."""

        def join_second(text: str) -> str:
            return self.format_message(key, first=Phrase(text, first.inflections, first.agreeing_words), second=second)

        return Phrase(
            join_second(first),
            {name: join_second(text) for name, text in first.inflections.items()},
            first.agreeing_words,
        )

    def describe_link(self, link: Link) -> str:
        key = ("prevents" if link.inhibits else "causes") + (f"_{link.grade}" if link.grade else "")
        return capitalize_sentence(
            self.format_message(
                key, cause=self.describe_conjunction(link.causes), effect=self.describe_value(link.effect)
            )
        )

    def format_number_message(self, prefix: str, subject: Subject) -> str:
        """Format the message about the instructed number of `subject`, such as `quiz_strength` for "quiz"."""
        key, number = f"{prefix}_{get_parameter(subject, self.network)}", format_percentage(self.numbers[subject])
        if isinstance(subject, Link):
            key += "_prevents" if subject.inhibits else ""
            phrases = {
                "cause": self.describe_conjunction(subject.causes),
                "effect": self.describe_value(subject.effect),
            }
        elif parents := self.network.get_parents(subject):
            absent = reduce(partial(self._join_phrases, key="number_and"), (self.describe_value(p, 0) for p in parents))
            phrases = {"absent": absent, "effect": self.describe_value(subject)}
        else:
            phrases = {"cause": self.describe_value(subject)}
        return capitalize_sentence(self.format_message(key, number=number, **phrases))

    def get_mechanism(self, link: Link) -> str:
        return self.substitute_placeholders(
            self.domain.find_mechanism(link.rename_variables(dict(self.cast)), self.senses) or ""
        )

    def format_message(self, key: str, **values: object) -> str:
        return substitute_placeholders(self.wording[key], {**self.placeholders, **expand_forms(values)})

    def format_message_template(self, key: str, *deferred_names: str, **values: object) -> str:
        """Leaves the placeholders in `deferred_names` for JavaScript to fill, even if a variable has that name."""
        return self.format_message(key, **values, **{name: f"{{{name}}}" for name in deferred_names})

    def substitute_placeholders(self, text: str) -> str:
        filled = substitute_placeholders(text, self.placeholders)
        return capitalize_sentence(filled) if text.startswith("{") else filled

    @cached_property
    def placeholders(self) -> dict[str, object]:
        built_in = self._build_material_placeholders()
        return built_in | {name: substitute_placeholders(text, built_in) for name, text in self.words.items()}

    def _build_material_placeholders(self) -> dict[str, object]:
        # A placeholder names an entry of the materials, so a number follows its variable when roles are shuffled.
        cast = dict(self.cast)
        numbers = {
            format_number_placeholder(
                subject.rename_variables(cast) if isinstance(subject, Link) else cast[subject], self.network
            ): format_percentage(probability)
            for subject, probability in self.numbers.items()
        }
        return expand_forms({entry: self.describe_value(role) for role, entry in cast.items()}) | {
            **numbers,
            **{f"case.{name}": text for name, text in self.domain.forms.items()},
            "case": self.domain.case or self.wording["case"],
            "cases": self.domain.cases or self.wording["cases"],
        }


def is_in_cell(only: Mapping[str, Sequence[str]], cell: Cell) -> bool:
    return all(cell.get(factor) in levels for factor, levels in only.items())
