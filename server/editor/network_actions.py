"""The edits of the network drawing. They keep materials and senses in step with the variables and links."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from string import ascii_uppercase

from ...experiment import InputError, Network
from ...experiment.causal.network import GRADES, NAME, Link
from ...experiment.config.yaml_document import KeyPath
from ...experiment.content.materials import DEFAULT_SENSE, format_mechanism_key, parse_mechanism_key
from .actions import Action, Edit, create_unique_name, ensure_collection, set_value
from .references import rename_role
from .study_outline import (
    EMPTY_NETWORK,
    get_variable_name,
    iter_mappings,
    list_links,
    list_networks,
    list_roles,
    parse_network,
)
from .study_source import Data, get_value, rename_key

LINK_TYPES = {
    Link((), "", inhibits, grade).arrow: f"{grade}ly {verb}" if grade else verb
    for inhibits, verb in ((False, "causes"), (True, "prevents"))
    for grade in ("", *GRADES)
}


def add_variable(data: Data, edit: Edit) -> None:
    """Add a variable named `edit.text`. Its role is the first free letter, if possible its own initial."""
    if not edit.text:
        raise InputError("Type the variable's name first.")
    network, roles = _read_network(data, edit), list_roles(data)
    domains = get_value(data, ["domains"], {}).values()
    for role in (role for role in roles if role not in network.variables):  # the variables of other networks
        if edit.text == role or any(edit.text.lower() == get_variable_name(d, role).lower() for d in domains):
            _write_network(data, edit, [*network.variables, role], network.links)
            return
    candidates = chain(edit.text.upper(), ascii_uppercase, (f"V{number}" for number in count(1)))
    taken = {role.lower() for role in (*roles, *network.variables)}
    role = next(name for name in candidates if NAME.fullmatch(name) and name.lower() not in taken)
    _write_network(data, edit, [*network.variables, role], network.links)
    own_variables = get_value(data, [*edit.path[:-1], "variables"], {})  # of the level or item that has this network
    for owner in (
        [edit.path[:-1]] if own_variables else [("domains", name) for name in get_value(data, ["domains"], {})]
    ):
        ensure_collection(data, (*owner, "variables"))[role] = {"name": edit.text}
    for name in get_value(data, ["senses"], {}):
        ensure_collection(data, ("senses", name))[role] = DEFAULT_SENSE


def rename_variable(data: Data, edit: Edit) -> None:
    """Rename the role `edit.argument` throughout the study."""
    if edit.text == edit.argument:
        return
    if not NAME.fullmatch(edit.text):
        raise InputError("A variable's short name is one word that starts with a letter, such as A or rain.")
    Network.parse(edit.text)  # refuses reserved names
    other_roles = {role for network in list_networks(data).values() for role in network.variables} - {edit.argument}
    if edit.text.lower() in map(str.lower, other_roles):
        raise InputError(f"Another variable is already called {edit.text}.")
    rename_role(data, edit.argument, edit.text)


def remove_variable(data: Data, edit: Edit) -> KeyPath:
    network, role = _read_network(data, edit), edit.argument
    remaining = network.select_subnetwork(set(network.variables) - {role}, network.links)
    _write_network(data, edit, remaining.variables, remaining.links)
    if role not in list_roles(data):
        for name in get_value(data, ["domains"], {}):
            get_value(data, ["domains", name, "variables"], {}).pop(role, None)
        for name in get_value(data, ["senses"], {}):
            get_value(data, ["senses", name], {}).pop(role, None)
    _update_mechanisms(data, dict.fromkeys(network.links))
    return edit.path


def add_link(data: Data, edit: Edit) -> None:
    """Link the cause `edit.argument` to the effect `edit.text`."""
    network = _read_network(data, edit)
    cause, effect = network.find_variable(edit.argument), network.find_variable(edit.text)
    _write_network(data, edit, network.variables, [*network.links, Link((cause,), effect)])


def replace_link(data: Data, edit: Edit) -> KeyPath | None:
    """Replace the link `edit.argument` with the link `edit.text`, or remove it if that is empty."""
    network = _read_network(data, edit)
    old_link, new_links = network.find_link(edit.argument), Network.parse(edit.text).links if edit.text else ()
    _write_network(data, edit, network.variables, [*(link for link in network.links if link != old_link), *new_links])
    _update_mechanisms(data, {old_link: next(iter(new_links), None)})
    return None if new_links else edit.path


def add_network(data: Data, edit: Edit) -> KeyPath:
    """Add a copy of the network at `edit.path`, which makes the network a factor."""
    text = get_value(data, edit.path, "")
    if "network" in data:
        rename_key(data, "network", "networks")
        data["networks"] = {"network": text}
    networks = ensure_collection(data, ["networks"])
    networks[name := create_unique_name("network", networks)] = text
    return ("networks", name)


def _read_network(data: Data, edit: Edit) -> Network:
    return parse_network(get_value(data, edit.path)) or EMPTY_NETWORK


def _write_network(data: Data, edit: Edit, roles: Iterable[str], links: Iterable[Link]) -> None:
    links = list(links)
    linked_roles = {role for link in links for role in (*link.causes, link.effect)}
    text = ", ".join(
        [*(format_mechanism_key(link, {}) for link in links), *(r for r in roles if r not in linked_roles)]
    )
    if text:
        try:
            Network.parse(text).require_enumerable()
        except InputError as error:
            raise InputError(f"{str(error).partition(' Remove ')[0]} So this change was not made.") from None
    set_value(data, edit.model_copy(update={"value": text}))


def _update_mechanisms(data: Data, replacements: dict[Link, Link | None]) -> None:
    """Move the text of each link that no network has any more to its replacement, or remove it."""
    used_links = list_links(data)
    for mechanisms in [mapping for path, mapping in iter_mappings(data) if path[-1:] == ("mechanisms",)]:
        for key in list(mechanisms):
            with suppress(InputError):
                link, senses = parse_mechanism_key(key)
                if link not in replacements or link in used_links:
                    continue
                new_link = replacements[link]
                if new_link is None:
                    del mechanisms[key]
                    continue
                senses = senses and dict.fromkeys((*new_link.causes, new_link.effect), DEFAULT_SENSE) | senses
                if (new_key := format_mechanism_key(new_link, senses)) in mechanisms:
                    del mechanisms[key]
                else:
                    rename_key(mechanisms, key, new_key)


def list_link_variants(link: Link, network: Network) -> tuple[dict[str, str], dict[str, str]]:
    """Return the options of a link's two menus, its type and its causes, as link texts with their labels."""
    types = {f"{'&'.join(link.causes)}{arrow}{link.effect}": label for arrow, label in LINK_TYPES.items()}
    cause_sets = [link.causes]
    cause_sets += [(*link.causes, role) for role in network.variables if role not in (*link.causes, link.effect)]
    cause_sets += [tuple(c for c in link.causes if c != role) for role in link.causes if len(link.causes) > 1]
    return types, {str(replace(link, causes=causes)): " together with ".join(causes) for causes in cause_sets}


NETWORK_ACTIONS: dict[str, Action] = {
    action.__name__: action
    for action in (add_variable, rename_variable, remove_variable, add_link, replace_link, add_network)
}
