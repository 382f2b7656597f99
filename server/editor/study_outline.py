"""What a study's data names (networks, variables, steps, factors), read leniently so that it may be unfinished."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ...experiment import InputError, Network
from ...experiment.causal.network import Link
from ...experiment.config.yaml_document import KeyPath
from .schema_nodes import find_node, get_step_name
from .study_source import Data, get_value

EMPTY_NETWORK = Network((), ())


def parse_network(text: Any) -> Network | None:
    """Return the network of `text`, which may be empty, or None if it is invalid."""
    with suppress(InputError):
        return Network.parse(text) if isinstance(text, str) and text.strip() else EMPTY_NETWORK
    return None


def iter_mappings(value: Any, key_path: KeyPath = ()) -> Iterator[tuple[KeyPath, Data]]:
    """Yield every mapping in `value`, parents first. The caller may mutate a mapping before its children are read."""
    if isinstance(value, dict):
        yield key_path, value
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from iter_mappings(value[key], (*key_path, key))


def list_networks(data: Data) -> dict[KeyPath, Network]:
    """Map the key path of each valid network, also those of levels and items, to that network."""
    key_paths: list[KeyPath] = [("networks", name) for name in get_value(data, ["networks"], {})]
    key_paths += [(*path, "network") for path, mapping in iter_mappings(data) if "network" in mapping]
    key_paths = [path for path in key_paths if not {"only", "when"} & set(path)]
    return {path: network for path in key_paths if (network := parse_network(get_value(data, path)))}


def list_shared_networks(data: Data) -> list[Network]:
    """Return the networks whose materials the domains supply: all but those of a level or item with its own."""
    networks = list_networks(data).items()
    return [network for path, network in networks if not get_value(data, [*path[:-1], "variables"], {})]


def list_roles(data: Data) -> list[str]:
    return list(dict.fromkeys(role for network in list_shared_networks(data) for role in network.variables))


def list_links(data: Data) -> list[Link]:
    return list(dict.fromkeys(link for network in list_networks(data).values() for link in network.links))


def list_step_names(data: Data) -> list[str]:
    return [get_step_name(step) for step in get_value(data, ["steps"], [])]


def list_movable_steps(data: Data) -> list[str]:
    """Return the names of the steps that can be repeated or counterbalanced."""
    steps = get_value(data, ["steps"], [])
    return [get_step_name(step) for step in steps if get_value(step, ["kind"]) not in ("consent", "debrief")]


def list_factors(data: Data, table_items: Sequence[str]) -> dict[str, list[str]]:
    """Map each factor that has two or more levels to those levels. `table_items` are the rows of a table of items."""
    key_paths = {"network": ["networks"], "domain": ["domains"], "senses": ["senses"], "item": ["items", "scenarios"]}
    key_paths |= {name: ["factors", name, "levels"] for name in get_value(data, ["factors"], {})}
    factors = {name: find_node(data, path).expand_shorthand(get_value(data, path)) for name, path in key_paths.items()}
    factors["item"] = factors["item"] or table_items
    return {name: list(levels) for name, levels in factors.items() if len(levels) > 1}


def get_variable_name(domain: Any, role: str) -> str:
    return get_value(domain, ["variables", role], "") or get_value(domain, ["variables", role, "name"], "")
