"""Schema of the materials: display names of the network's variables, and a mechanism text for each link."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Protocol

from pydantic import BeforeValidator, Field

from ..causal.network import Link, Network
from ..config.base_model import ConfigModel, DisplayText, Identifier, Markdown, TextFormat
from ..errors import InputError

DEFAULT_SENSE = "high"


class Variable(ConfigModel):
    """One variable of a domain. A bare name will do: `YA: interest rates`."""

    name: DisplayText
    """What it is called, as it would stand in the middle of a sentence."""
    about: Markdown | None = None
    """A definition, in Markdown."""
    present: DisplayText | None = None
    """The words for its value 1, such as `rain`. By default, its sense and its name: `high interest rates`."""
    absent: DisplayText | None = None
    """The words for its value 0, such as `no rain`. By default, `normal` and its name."""
    values: dict[Identifier, DisplayText] = Field(default_factory=dict)
    """The words for its value 1 under each sense, such as `high: hohe Zinsen`."""
    forms: dict[Identifier, DisplayText | dict[Identifier, DisplayText]] = Field(default_factory=dict)
    """Words that agree with it, such as `can: können`, or its values inflected, by sense. Text uses `{cause.can}`."""


def _expand_bare_name(value: object) -> object:
    return {"name": value} if isinstance(value, str) else value


Variables = dict[
    Identifier,
    Annotated[Variable, BeforeValidator(_expand_bare_name, json_schema_input_type=Variable | str), TextFormat.PLAIN],
]


class Materials(Protocol):
    """The settings that a domain shares with a level or an item."""

    variables: dict[str, Variable]
    forms: dict[str, str]
    case: str | None


class Domain(ConfigModel):
    """A subject area, with the names and explanations that participants read for the network."""

    variables: Variables
    """One entry for each variable of the network."""
    mechanisms: dict[Identifier, Markdown] = Field(default_factory=dict)
    """Why each link holds, in Markdown. `A -> E` serves every sense; `high A -> low E` serves those alone."""
    intro: Markdown | None = None
    """Markdown that opens the instructions."""
    case: DisplayText | None = None
    """What one observed thing is called, such as `economy`."""
    cases: DisplayText | None = None
    """Its plural."""
    forms: dict[Identifier, DisplayText] = Field(default_factory=dict)
    """Words that agree with `case`, such as `this: dieser Baum`. Text uses `{case.this}`."""

    def find_mechanism(self, link: Link, senses: Mapping[str, str]) -> str | None:
        """Return the text for `link` whose key matches `senses` most specifically, or None."""
        matches = []
        for key, text in self.mechanisms.items():
            try:
                key_link, required_senses = parse_mechanism_key(key)
            except InputError:
                continue
            if key_link == link and all(senses.get(name) == sense for name, sense in required_senses.items()):
                matches.append((len(required_senses), text))
        return max(matches, key=lambda match: match[0])[1] if matches else None


@lru_cache(maxsize=4096)
def parse_mechanism_key(key: str) -> tuple[Link, dict[str, str]]:
    sense_and_name = re.compile(r"\b(\w++)\s++(\w+)")
    links = Network.parse(sense_and_name.sub(r"\2", key)).links
    if len(links) != 1:
        raise InputError(f"'{key}' should be one link, such as 'A -> E' or 'high A -> low E'.")
    return links[0], {name: sense for sense, name in sense_and_name.findall(key)}


def find_mechanism_link(key: str) -> Link | None:
    """Return the link of a mechanism's `key`, or None if `key` is invalid."""
    try:
        return parse_mechanism_key(key)[0]
    except InputError:
        return None


def format_mechanism_key(link: Link, senses: Mapping[str, str]) -> str:
    causes, effect = (
        " & ".join(f"{senses[n]} {n}" if senses else n for n in names) for names in (link.causes, [link.effect])
    )
    return f"{causes} {link.arrow} {effect}"
