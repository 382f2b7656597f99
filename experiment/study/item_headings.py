"""Maps the headings of a table of items to the settings of an item."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from ..causal.network import ARROW
from ..content.materials import format_mechanism_key, parse_mechanism_key
from ..content.stimulus_context import ITEM
from ..errors import InputError, format_suggestion

_SIMPLE_COLUMNS = ("network", "intro", "case", "cases")
_IGNORED_COLUMNS = ("note", "notes", "comment", "comments", "remarks")
_VARIABLE_SETTINGS = ("name", "about", "present", "absent")
_NUMBER_COLUMN = re.compile(r"(base[ _-]?rate|strength|background) ?(?:\[(.+)\])?", re.IGNORECASE)
ColumnPath = tuple[str, ...]


def parse_heading(heading: str, variables: Collection[str], factors: Collection[str]) -> ColumnPath:
    """Return the keys of an item under which the column's cells belong, or () for a column to ignore."""
    heading = " ".join(heading.split())
    lowercase = heading.lower()
    variable_by_lowercase: Mapping[str, str] = {name.lower(): name for name in variables}
    subject, _, setting = lowercase.partition(".")
    if subject in variable_by_lowercase and (not setting or setting in _VARIABLE_SETTINGS) and lowercase != ITEM:
        return "variables", variable_by_lowercase[subject], setting or "name"
    if lowercase in factors:
        return "levels", lowercase
    if lowercase in (ITEM, *_SIMPLE_COLUMNS):
        return (lowercase,)
    if lowercase in _IGNORED_COLUMNS:
        return ()
    if match := re.fullmatch(r"\{ ?(\w+) ?\}", heading):
        return "words", match[1]
    if match := _NUMBER_COLUMN.fullmatch(heading):
        parameter = "base_rate" if match[1].lower().startswith("base") else match[1].lower()
        return "numbers", parameter, "".join((match[2] or "*").split())
    if match := re.fullmatch(r"steps\.(.+)\.(\w+)", heading, re.IGNORECASE):
        return "steps", match[1], match[2].lower()
    if ARROW.search(heading):
        link, senses = parse_mechanism_key(heading)
        link = link.rename_variables(
            {name: variable_by_lowercase.get(name.lower(), name) for name in (*link.causes, link.effect)}
        )
        return "mechanisms", heading if senses else format_mechanism_key(link, {})
    known: Sequence[str] = [*_SIMPLE_COLUMNS, "notes", *factors, *_iter_variable_headings(variables)]
    raise InputError(
        f"There is no such column. {format_suggestion(heading, known)} A link, such as 'A -> E', heads its mechanisms, "
        "and a name in braces, such as '{story}', heads text of your own."
    )


def _iter_variable_headings(variables: Collection[str]) -> Iterator[str]:
    for name in sorted(variables):
        yield from (name, *(f"{name}.{setting}" for setting in _VARIABLE_SETTINGS[1:]))
