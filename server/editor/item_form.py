"""The form for one row of the table of items."""

import re

from ...experiment.content.materials import format_mechanism_key
from .forms import Field, FormBuilder
from .item_sheet import TABLE_PATH, ItemSheet
from .labels import get_label
from .schema_nodes import SchemaNode
from .study_outline import list_links, list_roles
from .study_source import Data


def build_item_form(builder: FormBuilder, sheet: ItemSheet, row_number: int) -> Field:
    """Return a group with a field for each column that has a heading. The first child is the item's name."""

    def create_field(widget: str, label: str, value: str, *column: int) -> Field:
        key_path = (*TABLE_PATH, row_number, *column)
        field = Field(key_path, builder.get_id(key_path), widget, value, SchemaNode({}), label, action="set_cell")
        return builder.fields.setdefault(key_path, field)

    cells = sheet.rows[row_number]
    group = create_field("group", cells[sheet.name_column], "")
    for column in sorted(range(len(sheet.headings)), key=lambda column: column != sheet.name_column):
        if heading := sheet.headings[column]:
            is_prose = re.search(r"^intro$|\.about$|\.text$|->|-\||→|^\{", heading) or "\n" in cells[column]
            widget = "markdown" if is_prose else "text"
            group.children.append(create_field(widget, describe_heading(heading), cells[column], column))
    return group


def suggest_headings(data: Data, sheet: ItemSheet) -> dict[str, str]:
    """Map each likely heading that `sheet` lacks to its description."""
    headings = ["intro", "case", "cases", "network", "notes"]
    headings += [f"{role}.{setting}" for role in list_roles(data) for setting in ("name", "present", "absent", "about")]
    headings += [format_mechanism_key(link, {}) for link in list_links(data)]
    return {heading: describe_heading(heading) for heading in headings if heading not in sheet.headings}


def describe_heading(heading: str) -> str:
    if match := re.fullmatch(r"(\w+)\.(name|about|present|absent)", heading):
        return f"{match[1]}: {get_label(match[2], 'Variable').lower()}"
    if match := re.fullmatch(r"(.+?) *(?:-(strong|weak))?-([>|]) *(\w+)", heading):
        verb = "cause" if match[3] == ">" else "prevent"
        return f"Why {match[1]} can {f'{match[2]}ly ' if match[2] else ''}{verb} {match[4]}"
    return get_label(heading) if heading.isalpha() else heading
