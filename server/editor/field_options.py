"""Options and suggested names that depend on the study, and which the JSON Schema therefore cannot list."""

from collections.abc import Sequence
from itertools import combinations

from ...experiment.causal.network import VERSUS
from ...experiment.config.yaml_document import KeyPath
from ...experiment.content.materials import format_mechanism_key
from ...experiment.content.numbers import ALL_KEY, find_subjects
from ...experiment.content.wording import default_wording
from ...experiment.policies.analysis_plan import PARAMETER_LIMITS, list_model_names
from ...experiment.policies.quality_metrics import FLAGS
from .labels import get_option_label
from .query_terms import format_query
from .study_outline import (
    get_variable_name,
    list_factors,
    list_links,
    list_movable_steps,
    list_networks,
    list_roles,
    list_step_names,
)
from .study_source import Data, get_value

MAX_TABULATED_VARIABLES = 5  # with more, a sample's counts are a list to which states are added by name


def list_options(data: Data, key_path: KeyPath, table_items: Sequence[str]) -> dict[str, str] | None:
    """Map each value that the field at `key_path` allows to its label, or return None if the schema decides."""
    match key_path:
        case ("analysis", "models"):
            kinds = [get_value(step, ["kind"], "") for step in get_value(data, ["steps"], [])]
            return {name: get_option_label("models", name) for name in list_model_names(kinds)}
        case ("analysis", "exclude"):
            return {flag: description.capitalize() for flag, description in FLAGS.items()}
        case ("analysis", "by") | ("analysis", "vary", _):
            names = [*list_factors(data, table_items), *(["order"] if data.get("counterbalance") else [])]
        case ("factors", _, "repeat") | ("items", "repeat"):
            names = list_movable_steps(data)
        case ("steps", int(index), "scored_steps"):
            names = list_step_names(data)[index + 1 : -1]
        case (*_, "steps", _, "predict"):
            return {role: describe_role(data, role) for role in list_roles(data)}
        case (*_, "steps", _, "link"):
            names = [format_mechanism_key(link, {}) for link in list_links(data)]
        case (*_, "only" | "when", str(factor)):
            names = list_factors(data, table_items).get(factor, [])
        case _:
            return None
    return {name: name for name in names}


def get_preview_arguments(data: Data, key_path: KeyPath) -> dict[str, str]:
    """Return the query arguments that make the preview show the entry at `key_path`."""
    match key_path:
        case ("factors", str(factor), "levels", str(level)):
            return {f"level.{factor}": level}
        case ("combinations", int()):
            when = get_value(data, [*key_path, "when"], {})
            return {
                f"level.{factor}": get_value(when, [factor, 0], "") or get_value(when, [factor], "") for factor in when
            }
        case ("items", "scenarios", str(item)):
            return {"level.item": item}
        case ("senses", str(level)):
            return {"level.senses": level}
        case (_, *_, "steps", str(step_name)):
            return {"preview": step_name}
        case (*_, "words", str(word)):
            steps = zip(list_step_names(data), get_value(data, ["steps"], []), strict=True)
            return {"preview": next((name for name, step in steps if f"{{{word}}}" in repr(step)), "instructions")}
        case (_, _, *_, "variables" | "mechanisms", str()):
            return {"preview": "instructions"}
        case (*_, "queries", int()):
            return {"screen": f"query={format_query(get_value(data, key_path, ''), list_roles(data))}"}
        case (*_, "pairs", int()):
            queries = VERSUS.split(get_value(data, key_path, ""))
            return {"screen": "pair=" + " vs ".join(format_query(query, list_roles(data)) for query in queries)}
        case (*_, "tables", int()):
            return {"screen": f"table={get_value(data, key_path, '')}"}
        case (*_, "problems", str(name)):
            return {"screen": f"problem={name}"}
        case _:
            return {}


def describe_role(data: Data, role: str) -> str:
    name = get_variable_name(next(iter(get_value(data, ["domains"], {}).values()), {}), role)
    return f"{name} ({role})" if name else role


def list_number_keys(data: Data, parameter: str, stated_keys: Sequence[str]) -> dict[str, str]:
    """Map ALL_KEY, and each variable or link that has `parameter`, to its label. `stated_keys` keep their spelling."""
    labels = {ALL_KEY: "All links" if parameter == "strength" else "All variables"}
    for network in list_networks(data).values():
        for subject in find_subjects(parameter, ALL_KEY, network):
            is_role = isinstance(subject, str)
            key = subject if is_role else format_mechanism_key(subject, {})
            key = next(
                (k for k in stated_keys if k != ALL_KEY and find_subjects(parameter, k, network) == (subject,)), key
            )
            labels[key] = describe_role(data, subject) if is_role else key.replace("->", "→")
    return labels | {key: key for key in stated_keys if key not in labels}


def suggest_keys(data: Data, key_path: KeyPath) -> dict[str, str]:
    """Map each name that the mapping at `key_path` is likely to need to a description."""
    match key_path:
        case (*_, "wording"):
            return dict(default_wording())
        case (*_, "variables") | ("senses", _):
            names = list_roles(data)
        case (*_, "samples", _) | (*_, "cases") if len(roles := list_roles(data)) <= MAX_TABULATED_VARIABLES:
            subsets = (subset for size in range(len(roles) + 1) for subset in combinations(roles, size))
            names = [" ".join(subset) or "none" for subset in subsets]
        case (*_, "mechanisms"):
            names = [format_mechanism_key(link, {}) for link in list_links(data)]
        case ("analysis", "fix" | "vary" | "prior"):
            names = list(PARAMETER_LIMITS)
        case (_, *_, "steps"):
            names = list_step_names(data)
        case _:
            names = []
    return dict.fromkeys(names, "")
