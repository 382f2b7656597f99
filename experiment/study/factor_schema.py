"""The schema of `factors:`, `items:` and `combinations:` in study.yaml."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic_core import PydanticCustomError

from ..config.base_model import (
    ANY_CASE,
    CASE_INSENSITIVE_KEYS,
    ConfigModel,
    DisplayText,
    FactorLevels,
    Identifier,
    Identifiers,
    Markdown,
    Verbatim,
    Wording,
)
from ..content.materials import Variables
from ..content.numbers import Numbers

MAX_LEVELS = 20
MAX_ITEMS = 500
STEP_OVERRIDES = object()  # annotation metadata for a mapping from step names to settings of those steps


class Level(ConfigModel):
    """What differs at one level of a factor. Everything else stays as the rest of the study file has it."""

    network: Identifier | None = None
    """The causal network, in place of the study's."""
    numbers: Numbers | None = None
    """Instructed numbers, which add to the study's or replace them."""
    steps: Annotated[dict[Identifier, dict[Identifier, Any]], STEP_OVERRIDES] = Field(default_factory=dict)
    """Settings of steps, under each step's name, such as `{ratings: {show_diagram: false}}`."""
    words: dict[Identifier, Markdown] = Field(default_factory=dict, max_length=50)
    """Text for placeholders of your own: `advice: Take your time.` fills `{advice}` wherever it stands."""
    intro: Markdown | None = None
    """Markdown that opens the instructions."""
    case: DisplayText | None = None
    """What one observed thing is called, such as `economy`."""
    cases: DisplayText | None = None
    """Its plural."""
    variables: Variables = Field(default_factory=dict)
    """Variables, written as in a domain. Each replaces the domain's variable of that name."""
    mechanisms: dict[Identifier, Markdown] = Field(default_factory=dict)
    """Why each link holds, written as in a domain. Each replaces the domain's text for that link."""
    forms: dict[Identifier, DisplayText] = Field(default_factory=dict)
    """Words that agree with `case`, written as in a domain."""
    wording: Wording = Field(default_factory=dict)
    """Your words in place of pennylab's own."""


class Item(Level):
    """One scenario. It takes the same settings as a level."""

    levels: Annotated[dict[Identifier, Identifier], CASE_INSENSITIVE_KEYS] = Field(default_factory=dict)
    """The level of a within-person factor that this item always has, such as `{alternative: strong}`."""


class Combination(Level):
    """What differs where levels of several factors meet. It takes a level's settings, and has the last word."""

    when: FactorLevels = Field(min_length=1)
    """The levels, such as `{pace: fast, domain: economics}`. `item` counts as a factor."""


def _expand_bare_names(value: object) -> object:
    """Accept a list of names, and a name with nothing after its colon."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        if len(set(value)) < len(value):
            raise PydanticCustomError("duplicate", "Input should have each name only once")
        return {name: {} for name in value}
    if isinstance(value, dict):
        return {name: {} if settings == "" else settings for name, settings in value.items()}
    return value


class Factor(ConfigModel):
    """Something that the study varies, between people or within each person."""

    varies: Annotated[Literal["between", "within"], ANY_CASE] = "between"
    """`between`: each person gets one level. `within`: each person gets every level."""
    repeat: Identifiers = Field(default_factory=list)
    """Within people: the neighbouring steps that come once for each level, such as `[instructions, ratings]`."""
    order: Annotated[Literal["counterbalanced", "shuffled", "fixed"], ANY_CASE] = "counterbalanced"
    """Within people: the order of the levels. `counterbalanced` assigns the rows of a balanced Latin square."""
    levels: Annotated[
        dict[Identifier, Level],
        Field(min_length=2, max_length=MAX_LEVELS),
        BeforeValidator(_expand_bare_names, json_schema_input_type=dict[Identifier, Level | None] | list[Identifier]),
    ]
    """Each level by name, with what differs there. A list of names will do: `[fast, slow]`."""


class Items(ConfigModel):
    """Short scenarios, of which each person meets many."""

    repeat: Identifiers = Field(min_length=1)
    """The neighbouring steps that come once for each item, such as `[instructions, ratings]`."""
    file: Verbatim | None = None
    """A CSV file in the study folder, with one row for each item."""
    scenarios: Annotated[dict[Identifier, Item], Field(max_length=MAX_ITEMS), BeforeValidator(_expand_bare_names)] = (
        Field(default_factory=dict)
    )
    """In place of `file`: each item by name, with its materials."""
    per_person: int | None = Field(None, ge=1)
    """How many items each person meets. The samples are balanced across people. By default, all."""
    order: Annotated[Literal["shuffled", "fixed"], ANY_CASE] = "shuffled"
    """The order of the items."""
    at_every_level: bool = False
    """Show each item at every level of a within-person factor. By default, at one, which rotates across people."""
