"""Binary acyclic networks, and the notation `A -> B, C -| B, A & C -> D, B -weak-> D`."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product

from ..errors import InputError, format_suggestion

MAX_ENUMERATED_VARIABLES = 12
MAX_VARIABLES = 1000
NAME = re.compile(r"[^\W\d]\w*")
GRADES = ("strong", "weak")
# The lookbehind keeps matching linear in the length of a run of hyphens.
VERSUS = re.compile(r"\s(?:vs\.?|versus)\s", re.IGNORECASE)  # separates rival networks or queries
ARROW = re.compile(rf"(?<!-)((?:-+(?:{'|'.join(GRADES)}))?(?:-+>|→|-+\||⊣))", re.IGNORECASE)
# Invalid in every network. Stored studies are parsed with this set, so it must never grow:
# `check` derives the other reserved names from the tables' columns.
RESERVED_NAMES = {"participant", "pennies", "probability", "network", "simulated", "usable", "none", "case", "cases"}
RESERVED_NAMES |= {"step", "trial", "sheet", "cell_position", "rt_ms", "hidden_ms", "reloads"}

State = tuple[int, ...]


@dataclass(frozen=True)
class Link:
    """Active when all of its causes are present. It then produces its effect, or inhibits it."""

    causes: tuple[str, ...]
    effect: str
    inhibits: bool = False
    grade: str = ""  # one of GRADES, or "" if participants are taught no strength for it

    def __str__(self) -> str:
        return f"{'&'.join(self.causes)}{self.arrow}{self.effect}"

    @property
    def arrow(self) -> str:
        return (f"-{self.grade}" if self.grade else "") + ("-|" if self.inhibits else "->")

    def rename_variables(self, names: dict[str, str]) -> "Link":
        causes = tuple(sorted(names.get(cause, cause) for cause in self.causes))
        return replace(self, causes=causes, effect=names.get(self.effect, self.effect))


@dataclass(frozen=True)
class Network:
    """`variables` lists causes before their effects, and gives the order of a state's digits."""

    variables: tuple[str, ...]
    links: tuple[Link, ...]

    @staticmethod
    def parse(text: "str | Network") -> "Network":
        if isinstance(text, Network):
            return text
        names: dict[str, str] = {}
        link_by_endpoints: dict[Link, Link] = {}
        for clause in filter(None, map(str.strip, re.split(r"[,;\n]", text))):
            for link in _parse_clause(clause, names):
                if (ungraded := replace(link, grade="")) in link_by_endpoints:
                    raise InputError(f"The network has the link {ungraded} twice. Remove one.")
                link_by_endpoints[ungraded] = link
        if not names:
            raise InputError("The network is empty. Write it as links, such as 'YA->X, YB->X'.")
        if len(names) > MAX_VARIABLES:
            raise InputError(f"The network has {len(names)} variables. The limit is {MAX_VARIABLES}.")
        links = list(link_by_endpoints.values())
        depths = _compute_depths(list(names.values()), links)
        variables = tuple(sorted(names.values(), key=lambda name: (depths[name], name)))
        order = {name: index for index, name in enumerate(variables)}
        return Network(variables, tuple(sorted(links, key=lambda link: (order[link.effect], str(link)))))

    def __str__(self) -> str:
        linked = {name for link in self.links for name in (*link.causes, link.effect)}
        return ", ".join([*map(str, self.links), *(name for name in self.variables if name not in linked)])

    def find_variable(self, name: str) -> str:
        """Return the variable that equals `name`, ignoring letter case."""
        for variable in self.variables:
            if variable.lower() == name.lower():
                return variable
        raise InputError(f"'{name}' is not a variable of the network {self}. {format_suggestion(name, self.variables)}")

    def find_link(self, text: str) -> Link:
        """Return the link that `text` denotes, ignoring spacing and letter case. The grade is optional."""
        for parsed in Network.parse(text).links:
            normalized = parsed.rename_variables(
                {name: self.find_variable(name) for name in (*parsed.causes, parsed.effect)}
            )
            for link in self.links:
                if normalized in (link, replace(link, grade="")):
                    return link
        raise InputError(f"'{text}' is not a link of the network. {format_suggestion(text, map(str, self.links))}")

    def select_subnetwork(self, variables: Collection[str], links: Iterable[Link]) -> "Network":
        """Return the subnetwork of `variables` and the `links` between them, in this network's order."""
        inner_links = {link for link in links if all(name in variables for name in (*link.causes, link.effect))}
        return Network(
            tuple(name for name in self.variables if name in variables),
            tuple(link for link in self.links if link in inner_links),
        )

    def cut_incoming_links(self, variables: Collection[str]) -> "Network":
        """Return the network after an intervention on `variables`. The order of the variables is unchanged."""
        return replace(self, links=tuple(link for link in self.links if link.effect not in variables))

    def get_incoming_links(self, variable: str) -> list[Link]:
        return [link for link in self.links if link.effect == variable]

    def get_parents(self, variable: str) -> list[str]:
        return sorted({cause for link in self.get_incoming_links(variable) for cause in link.causes})

    @cached_property
    def roots(self) -> tuple[str, ...]:
        return tuple(name for name in self.variables if self.depths[name] == 0)

    @cached_property
    def depths(self) -> dict[str, int]:
        """The length of the longest path into each variable."""
        return _compute_depths(list(self.variables), list(self.links))

    def require_enumerable(self) -> None:
        if len(self.variables) > MAX_ENUMERATED_VARIABLES:
            raise InputError(
                f"The network has {len(self.variables)} variables. Exact models handle at most "
                f"{MAX_ENUMERATED_VARIABLES}; only the stochastic chain runs on more."
            )

    @cached_property
    def states(self) -> tuple[State, ...]:
        """Every state, counting up in binary with the first variable as the highest digit."""
        self.require_enumerable()
        return tuple(product((0, 1), repeat=len(self.variables)))

    @cached_property
    def prototypes(self) -> tuple[State, State]:
        """Two opposite states, off and on, in which a link's ends agree, or differ if it inhibits.

        Where no state satisfies every link, generative links take priority, then earlier links.
        """
        value = dict.fromkeys(self.variables, 1)
        group = {name: index for index, name in enumerate(self.variables)}
        for link in sorted(self.links, key=lambda link: link.inhibits):
            for cause in link.causes:
                surviving, merged = sorted((group[cause], group[link.effect]))
                if surviving == merged:
                    continue
                flip = value[cause] ^ value[link.effect] ^ link.inhibits
                for name in self.variables:
                    if group[name] == merged:
                        group[name] = surviving
                        value[name] ^= flip
        on = tuple(value.values())
        return tuple(1 - digit for digit in on), on


def _parse_clause(clause: str, names: dict[str, str]) -> list[Link]:
    parts = ARROW.split(clause)
    groups = [[_register_variable(name.strip(), clause, names) for name in part.split("&")] for part in parts[::2]]
    if any(len(group) > 1 for group in groups[1:] or groups):
        raise InputError(f"In '{clause}', & may only join the causes of one effect, as in 'A & B -> E'.")
    return [
        Link(tuple(sorted(set(causes))), effect[0], inhibits=arrow[-1] in "|⊣", grade=arrow.strip("->→|⊣").lower())
        for (causes, effect), arrow in zip(pairwise(groups), parts[1::2], strict=True)
    ]


def _register_variable(name: str, clause: str, names: dict[str, str]) -> str:
    if not NAME.fullmatch(name):
        raise InputError(
            f"Cannot read '{clause}' in the network. Write links as 'A -> B', 'A -| B', 'A -weak-> B' or "
            "'A & B -> E', with commas between them and one word for each variable."
        )
    if name.lower() in RESERVED_NAMES:
        raise InputError(f"A variable cannot be called '{name}', which the data tables use. Rename it.")
    if names.setdefault(name.lower(), name) != name:
        raise InputError(f"The network has both '{names[name.lower()]}' and '{name}'. Use one spelling.")
    return name


def _compute_depths(names: list[str], links: list[Link]) -> dict[str, int]:
    parents: dict[str, list[str]] = {name: [] for name in names}
    for link in links:
        parents[link.effect] += link.causes
    depths: dict[str, int] = {}
    try:
        for name in TopologicalSorter(parents).static_order():
            depths[name] = max((depths[parent] + 1 for parent in parents[name]), default=0)
    except CycleError as error:
        raise InputError(f"The network has a cycle: {' -> '.join(error.args[1])}. Remove a link.") from None
    return depths
