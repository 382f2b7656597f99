"""Enumerates candidate submodels, as rows of the variables and links that each keeps."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...experiment import InputError, Network
from ...experiment.causal.network import MAX_ENUMERATED_VARIABLES
from ..common.jit import Ints
from .treewidth import compute_tree_width

CUTS = ("nodes", "links")
COSTS = ("nodes", "links", "treewidth")
MAX_CUT_LINKS = 20
MAX_SUBMODELS = 100_000


@dataclass(frozen=True)
class Candidates:
    """A submodel is a row. Sets of variables are bit masks, with the network's first variable lowest."""

    network: Network
    variables: Ints
    links: np.ndarray  # a boolean for each link

    @staticmethod
    def from_network(network: Network, target: str, known: Collection[str], cut: str) -> "Candidates":
        """Enumerate every cut of `network`, except those that keep a variable or link irrelevant to `target`."""
        _require_at_most(len(network.variables), "variables", MAX_ENUMERATED_VARIABLES, "Ask about a smaller network.")
        link_masks = _build_link_masks(network)
        target_mask, known_mask = _build_mask(network, [target]), _build_mask(network, known)
        if cut == "links":
            _require_at_most(len(link_masks), "links", MAX_CUT_LINKS, "Cut nodes instead.")
            choices = np.arange(1 << len(link_masks), dtype=np.uint32)
            links = np.unpackbits(choices.astype("<u4")[:, None].view(np.uint8), 1, len(link_masks), "little").view(
                bool
            )
        else:
            links = np.unique(np.arange(1 << len(network.variables))[:, None] & link_masks == link_masks, axis=0)
            # Dropping a variable can make a link between two known variables irrelevant, though both must stay.
            is_reached = _find_reached_families(_build_family_masks(network, links), target_mask, known_mask)
            effect_indices = [network.variables.index(link.effect) for link in network.links]
            links = np.unique(links & is_reached[effect_indices].T, axis=0)
        families = _build_family_masks(network, links)
        is_relevant = _is_fully_relevant(families, target_mask, known_mask)
        if (count := int(is_relevant.sum())) > MAX_SUBMODELS:
            raise InputError(f"There are {count:,} submodels, and the limit is {MAX_SUBMODELS:,}. Cut nodes instead.")
        return Candidates(
            network, np.bitwise_or.reduce(families[:, is_relevant]).astype(np.int64) | target_mask, links[is_relevant]
        )

    def __len__(self) -> int:
        return len(self.variables)

    def get_submodel(self, row: int) -> Network:
        return self.network.select_subnetwork(
            self._list_names(int(self.variables[row])), compress(self.network.links, self.links[row])
        )

    def compute_costs(self, cost: str) -> Ints:
        if cost == "nodes":
            return np.bitwise_count(self.variables).astype(np.int64)
        if cost == "links":
            return self.links.sum(axis=1)
        return np.array(
            [compute_tree_width(families) for families in _build_family_masks(self.network, self.links).T.tolist()]
        )

    def describe_submodels(self) -> tuple[list[str], list[str]]:
        """Return each submodel in network notation, and the variables and links that it drops."""
        links, link_masks = [str(link) for link in self.network.links], _build_link_masks(self.network)
        cut = ~self.links & (self.variables[:, None] & link_masks == link_masks)
        kept, dropped = [], []
        for variables, is_kept, is_cut in zip(self.variables.tolist(), self.links.tolist(), cut.tolist(), strict=True):
            kept.append(", ".join(compress(links, is_kept)) or self._list_names(variables)[0])
            dropped.append(", ".join([*self._list_names(~variables), *compress(links, is_cut)]))
        return kept, dropped

    def _list_names(self, variables: int) -> list[str]:
        return [name for index, name in enumerate(self.network.variables) if variables >> index & 1]


def _require_at_most(count: int, noun: str, limit: int, advice: str) -> None:
    if count > limit:
        raise InputError(f"{count} {noun} bear on the query, and the limit is {limit}. {advice}")


def _build_mask(network: Network, names: Collection[str]) -> int:
    return sum(1 << index for index, name in enumerate(network.variables) if name in names)


def _build_link_masks(network: Network) -> Ints:
    return np.array([_build_mask(network, [*link.causes, link.effect]) for link in network.links], dtype=np.int64)


def _build_family_masks(network: Network, links: np.ndarray) -> np.ndarray:
    """Return a mask of each variable and its parents, with shape (variable, submodel). A root's mask is 0."""
    families = np.zeros((len(network.variables), len(links)), np.uint16)
    for link, link_masks, kept in zip(
        network.links, _build_link_masks(network).astype(np.uint16), links.T, strict=True
    ):
        families[network.variables.index(link.effect)] |= link_masks * kept
    return families


def _find_reached_families(families: np.ndarray, target_mask: int, known_mask: int) -> np.ndarray:
    """Whether each family is connected to the target through unknown variables, with the shape of `families`."""
    reached = np.full(families.shape[1], target_mask, np.uint16)
    for _ in families:
        for family in families:
            reached |= family * (family & reached != 0) & ~np.uint16(known_mask)
    return families & reached != 0


def _is_fully_relevant(families: np.ndarray, target_mask: int, known_mask: int) -> np.ndarray:
    """Whether `find_relevant_subnetwork` would keep all of each submodel, vectorized over submodels."""
    parents = np.bitwise_or.reduce([family & ~np.uint16(1 << index) for index, family in enumerate(families)])
    barren = np.bitwise_or.reduce(families) & ~np.uint16(known_mask) & ~parents & ~np.uint16(target_mask)
    return (barren == 0) & ((families == 0) | _find_reached_families(families, target_mask, known_mask)).all(axis=0)
