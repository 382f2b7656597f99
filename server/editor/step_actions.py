"""The edits of steps, of their order and of their queries."""

from copy import deepcopy

from ...experiment import InputError
from ...experiment.causal.graph_analysis import generate_standard_queries
from ...experiment.config.yaml_document import KeyPath
from .actions import Action, Edit, create_unique_name, ensure_collection, get_parent
from .query_terms import format_terms, parse_terms
from .schema_nodes import get_step_name, get_step_nodes
from .study_outline import list_networks, list_roles, list_step_names
from .study_source import Data, get_value


def add_step(data: Data, edit: Edit) -> KeyPath:
    """Insert a step of the kind `edit.argument` before the debrief."""
    if not (node := get_step_nodes().get(edit.argument)):
        raise InputError(f"There is no step kind '{edit.argument}'.")
    steps = ensure_collection(data, ["steps"])
    index = len(steps) - 1 if steps and get_value(steps[-1], ["kind"]) == "debrief" else len(steps)
    return _insert_step(
        data, {"kind": edit.argument} | node.create_blank_value(), 0 if edit.argument == "consent" else index
    )


def duplicate_step(data: Data, edit: Edit) -> KeyPath:
    return _insert_step(data, deepcopy(get_parent(data, edit)[edit.path[-1]]), int(edit.path[-1]) + 1)


def set_step_group(data: Data, edit: Edit) -> None:
    """Put the step named `edit.argument` in the counterbalanced group numbered `edit.text`, or in none."""
    group_by_step = get_step_groups(data) | {edit.argument: edit.text}
    names = list_step_names(data)
    numbers = dict.fromkeys(group_by_step[name] for name in names if group_by_step.get(name))
    data["counterbalance"] = [
        [name for name in names if group_by_step.get(name) == number] for number in sorted(numbers)
    ]
    if not numbers:
        del data["counterbalance"]


def get_step_groups(data: Data) -> dict[str, str]:
    """Map the name of each counterbalanced step to the 1-based number of its group."""
    groups = [group if isinstance(group, list) else [group] for group in get_value(data, ["counterbalance"], [])]
    return {str(name): str(number) for number, group in enumerate(groups, 1) for name in group}


def set_query_term(data: Data, edit: Edit) -> None:
    """Give the variable `edit.argument` the part `edit.text` in a query."""
    queries = get_parent(data, edit)
    terms = parse_terms(queries[edit.path[-1]], list_roles(data)) or {}
    queries[edit.path[-1]] = format_terms(terms | {edit.argument: edit.text})


def add_standard_queries(data: Data, edit: Edit) -> KeyPath:
    for network in list(list_networks(data).values())[:1]:
        ensure_collection(data, edit.path).extend(map(str, generate_standard_queries(network)))
    return edit.path


def _insert_step(data: Data, step: Data, index: int) -> KeyPath:
    if (name := create_unique_name(get_step_name(step), list_step_names(data))) != get_step_name(step):
        step = {"kind": step["kind"], "id": name} | step | {"id": name}
    data["steps"].insert(index, step)
    return ("steps", index)


STEP_ACTIONS: dict[str, Action] = {
    action.__name__: action
    for action in (add_step, duplicate_step, set_step_group, set_query_term, add_standard_queries)
}
