"""Which mechanism texts a study needs, and under which key each domain has them."""

from contextlib import suppress
from dataclasses import dataclass

from ...experiment import InputError
from ...experiment.causal.network import Link
from ...experiment.content.materials import format_mechanism_key, parse_mechanism_key
from .study_outline import list_shared_networks
from .study_source import Data, get_value


@dataclass(frozen=True)
class Mechanism:
    link: Link
    senses: dict[str, str]  # of the link's variables. Empty if the study has no senses
    preview_arguments: dict[str, str]  # of the screen on which participants read it

    @property
    def key(self) -> str:
        return format_mechanism_key(self.link, self.senses)

    def find_key(self, domain: Data) -> str | None:
        """Return the most specific key of the domain's mechanisms that serves this one, as `Domain` does."""
        specificity: dict[str, int] = {}
        for key in get_value(domain, ["mechanisms"], {}):
            with suppress(InputError):
                link, senses = parse_mechanism_key(key)
                if link == self.link and all(self.senses.get(role, "high") == sense for role, sense in senses.items()):
                    specificity[key] = len(senses)
        return max(specificity, key=specificity.__getitem__, default=None)


def list_mechanisms(data: Data) -> list[Mechanism]:
    mechanisms: dict[str, Mechanism] = {}
    networks = get_value(data, ["networks"], {})
    for index, network in enumerate(list_shared_networks(data)):
        levels = {"level.network": list(networks)[index]} if index < len(networks) else {}
        for link in network.links:
            for name, row in (get_value(data, ["senses"], {}) or {"": {}}).items():
                senses = {role: get_value(row, [role], "high") for role in (*link.causes, link.effect) if row}
                mechanism = Mechanism(link, senses, {"screen": "part=links", "level.senses": name, **levels})
                mechanisms.setdefault(mechanism.key, mechanism)
    return list(mechanisms.values())
