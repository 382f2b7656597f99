"""The editor's pages. Each builds the fields of its part of the study, and names the screen to preview."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...experiment.config.yaml_document import KeyPath
from .field_options import get_preview_arguments
from .forms import FormBuilder
from .item_form import build_item_form, suggest_headings
from .item_sheet import TABLE_PATH, ItemSheet
from .mechanism_grid import list_mechanisms
from .schema_nodes import find_node, get_step_nodes
from .step_actions import get_step_groups
from .study_outline import get_variable_name, list_movable_steps, list_networks, list_roles, list_step_names
from .study_source import get_value

Variables = dict[str, Any]  # of a template. `preview_kind` or `preview_step`, and `preview_arguments`, are defaults


@dataclass(frozen=True)
class Section:
    title: str
    summary: str
    settings: tuple[str, ...]  # the top-level settings that it edits
    build_variables: Callable[["Selection"], Variables]


@dataclass(frozen=True)
class Selection:
    builder: FormBuilder
    section: Section
    entry: str  # the selected step, domain, item or network
    sheet: ItemSheet | None


def _build_basics(selection: Selection) -> Variables:
    builder = selection.builder
    root, claimed = find_node(builder.data, ()), {name for section in SECTIONS.values() for name in section.settings}
    names = [name for name in dict.fromkeys([*root.properties, *builder.data]) if name not in claimed]
    return {"group": builder.build_group((), names)}


def _build_network(selection: Selection) -> Variables:
    builder, entry = selection.builder, selection.entry
    data = builder.data
    key_paths = [("networks", name) for name in get_value(data, ["networks"], {})]
    key_paths += [("network",)] if "network" in data else []
    key_paths += [key_path for key_path in list_networks(data) if key_path not in key_paths]
    path_by_entry = {get_entry(key_path): key_path for key_path in key_paths or [("network",)]}
    entry = entry if entry in path_by_entry else next(iter(path_by_entry))
    key_path = path_by_entry[entry]
    level_arguments = (
        {"level.network": entry} if key_path[0] == "networks" else get_preview_arguments(data, key_path[:-1])
    )
    return {
        "tabs": {name: _describe_network(path) for name, path in path_by_entry.items()},
        "entry": entry,
        "field": builder.build_field(key_path),
        "group": builder.build_group((), ["shuffle_roles", "numbers", "diagrams"]),
        "preview_kind": "instructions",
        "preview_arguments": {"screen": "part=links"} | level_arguments,
    }


def _describe_network(key_path: KeyPath) -> str:
    match key_path:
        case ("factors", factor, "levels", level, _):
            return f"{factor}: {level}"
        case ("combinations", int(index), _):
            return f"combination {index + 1}"
        case ("networks", name) | (*_, name, "network"):
            return str(name)
        case _:
            return "the study's network"


def get_entry(key_path: KeyPath) -> str:
    """Return the value of the query argument `entry` that selects `key_path`."""
    if key_path[0] in ("steps", "domains", "networks"):
        return "".join(map(str, key_path[1:2]))
    return "/".join(map(str, key_path[:3] if is_in_table(key_path) else key_path))


def is_in_table(key_path: KeyPath) -> bool:
    return len(key_path) > 2 and tuple(key_path[:2]) == TABLE_PATH


def _build_materials(selection: Selection) -> Variables:
    builder, entry = selection.builder, selection.entry
    domains = get_value(builder.data, ["domains"], {})
    sheet = selection.sheet or ItemSheet([], {})
    number_by_entry = {get_entry((*TABLE_PATH, number)): number for number in sheet.rows}
    tabs = {name: name for name in domains} | {
        key: sheet.rows[n][sheet.name_column] for key, n in number_by_entry.items()
    }
    entry = entry if entry in tabs else next(iter(tabs), "")
    variables: Variables = {"domains": domains, "tabs": tabs, "entry": entry, "preview_kind": "instructions"}
    variables["new_headings"] = suggest_headings(builder.data, sheet)
    if entry in number_by_entry:
        item = build_item_form(builder, sheet, number_by_entry[entry])
        return variables | {"item": item, "preview_arguments": {"level.item": item.label}}
    if not domains:
        return variables
    key_path, domain, mechanisms = ("domains", entry), domains[entry], list_mechanisms(builder.data)
    if not (
        is_taught := any(get_value(step, ["kind"]) == "instructions" for step in get_value(builder.data, ["steps"], []))
    ):
        mechanisms = []  # only the instructions show them
    roles = dict.fromkeys([*list_roles(builder.data), *get_value(domain, ["variables"], {})])
    mechanism_by_key = {mechanism.find_key(domain) or mechanism.key: mechanism for mechanism in reversed(mechanisms)}
    keys = [mechanism.find_key(domain) or mechanism.key for mechanism in mechanisms]
    keys = dict.fromkeys([*keys, *get_value(domain, ["mechanisms"], {})])
    others = [name for name in find_node(builder.data, key_path).properties if name not in ("variables", "mechanisms")]
    variable_fields = {role: builder.build_field((*key_path, "variables", role)) for role in roles}
    for role in roles:
        for setting, sense in (
            ("present", "high or low" if builder.data.get("senses") else "high"),
            ("absent", "normal"),
        ):
            builder.fields[
                *key_path, "variables", role, setting
            ].placeholder = f"{sense} {get_variable_name(domain, role)}"
    return variables | {
        "group": builder.build_group(key_path, others),
        "variables": variable_fields,
        "is_taught": is_taught,
        "mechanisms": mechanisms,
        "mechanism_fields": [
            (builder.build_field((*key_path, "mechanisms", key)), mechanism_by_key.get(key)) for key in keys
        ],
        "preview_arguments": {"level.domain": entry},
    }


def _build_steps(selection: Selection) -> Variables:
    builder, entry = selection.builder, selection.entry
    names = list_step_names(builder.data)
    index = int(entry) if entry in map(str, range(len(names))) else None
    fields = [builder.build_field(("steps", other), is_collapsed=other != index) for other in range(len(names))]
    variables = {"steps": list(zip(names, fields, strict=True)), "kinds": get_step_nodes()}
    return variables | ({} if index is None else {"preview_step": names[index]})


def _build_conditions(selection: Selection) -> Variables:
    builder = selection.builder
    return {
        "factors": builder.build_field(("factors",)),
        "group": builder.build_group((), ["senses", "items", "combinations"]),
        "order": builder.build_field(("counterbalance",), is_collapsed=True),
        "step_names": list_movable_steps(builder.data),
        "step_groups": get_step_groups(builder.data),
        "preview_kind": "ratings",
    }


def _build_policy(selection: Selection) -> Variables:
    builder = selection.builder
    kind = "debrief" if selection.section.settings == ("recruiting",) else "ratings"
    return {"group": builder.build_field(selection.section.settings), "preview_kind": kind}


SECTIONS = {
    "basics": Section("Basics", "What the study is called, and its language.", (), _build_basics),
    "network": Section(
        "Network",
        "The variables, and what causes what. The instructions, the quiz and the questions follow from it.",
        ("network", "networks", "shuffle_roles", "numbers", "diagrams"),
        _build_network,
    ),
    "materials": Section(
        "Materials", "The cover story: what each variable is, and why each link holds.", ("domains",), _build_materials
    ),
    "steps": Section("Steps", "What a participant goes through, in order.", ("steps",), _build_steps),
    "conditions": Section(
        "Conditions",
        "What you vary. Factors are crossed, and people are balanced over the conditions.",
        ("factors", "senses", "items", "combinations", "counterbalance"),
        _build_conditions,
    ),
    "recruiting": Section(
        "Recruiting",
        "Where participants come from, how many you need, and how they leave.",
        ("recruiting",),
        _build_policy,
    ),
    "analysis": Section(
        "Analysis plan", "Decide before you see the data. The report follows this plan.", ("analysis",), _build_policy
    ),
    "design": Section("Try it", "Check the design, and run it with bots before anyone is paid.", (), lambda _: {}),
}
