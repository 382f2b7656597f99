"""Maps a key path to the page, the URL and the field that show it."""

from collections.abc import Mapping
from urllib.parse import urlencode

from ...experiment.config.yaml_document import KeyPath
from .forms import Field, FormBuilder
from .inspection import Issue
from .item_sheet import ItemSheet
from .labels import get_label
from .schema_nodes import find_node, get_step_name
from .sections import SECTIONS, get_entry, is_in_table
from .study_source import Data, get_value


def find_section(key_path: KeyPath) -> str:
    """Settings that no section claims, such as newly added ones, are edited under Basics."""
    if is_in_table(key_path):
        return "materials"
    return next((name for name, section in SECTIONS.items() if key_path and key_path[0] in section.settings), "basics")


def build_url(builder: FormBuilder, key_path: KeyPath, entry: str | None = None) -> str:
    """Return the relative URL that shows the field at `key_path`. `entry` overrides the entry that it selects."""
    arguments = {"open": (field_id := builder.get_id(key_path))}
    if entry is not None:
        arguments["entry"] = entry
    elif is_in_table(key_path) or (len(key_path) > 1 and key_path[0] in ("steps", "domains", "networks")):
        arguments["entry"] = get_entry(key_path)
    return f"{find_section(key_path)}?{urlencode(arguments)}#{field_id}"


def describe_location(data: Data, sheet: ItemSheet | None, key_path: KeyPath) -> str:
    parts = [SECTIONS[find_section(key_path)].title]
    if sheet and is_in_table(key_path):
        row, columns = sheet.rows.get(int(key_path[2])), [int(column) for column in key_path[3:]]
        parts += [
            row[sheet.name_column] if row else "headings",
            *(sheet.headings[c] for c in columns if c < len(sheet.headings)),
        ]
        return " › ".join(parts)
    for depth, key in enumerate(key_path):
        parent = find_node(data, key_path[:depth])
        if isinstance(key, int):
            parts.append(get_step_name(get_value(data, key_path[: depth + 1])) if depth == 1 else "")
            parts[-1] = parts[-1] if key_path[0] == "steps" and parts[-1] else f"number {key + 1}"
        elif depth or key not in ("steps", "domains", "networks", "network", "recruiting", "analysis"):
            parts.append(get_label(key, parent.model) if parent.shape == "object" else key.replace("->", "→"))
    return " › ".join(parts)


def attach_issues(fields: Mapping[KeyPath, Field], issues: list[Issue]) -> list[Issue]:
    """Give each issue to the deepest field on its key path, and return those that have none."""
    unattached = []
    for issue in issues:
        prefixes = (tuple(issue.key_path[:length]) for length in range(len(issue.key_path), 0, -1))
        field = next((fields[prefix] for prefix in prefixes if prefix in fields), None)
        if field is None:
            unattached.append(issue)
        elif issue.message not in field.errors:
            field.errors.append(issue.message)
    return unattached
