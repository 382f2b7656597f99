"""Determines which network each row of a table belongs to."""

import re
from collections.abc import Iterator, Mapping

from ...experiment import InputError, Network
from ...experiment.causal.network import ARROW
from .raw_table import RawTable, normalize_name

# One network, or one for each label in the column `network`: a mapping, or "collider=A->E, B->E; fork=E->A, E->B".
NetworkSpec = str | Network | Mapping[str, str | Network]


class NetworkResolver:
    def __init__(self, spec: NetworkSpec | None) -> None:
        if isinstance(spec, str) and "=" in spec:
            spec = _parse_labelled_networks(spec)
        labelled = spec if isinstance(spec, Mapping) else {}
        self.by_label = {normalize_name(label): Network.parse(network) for label, network in labelled.items()}
        self.default = None if spec is None or isinstance(spec, Mapping) else Network.parse(spec)
        self._seen_labels: dict[str, str] = {}

    @property
    def networks(self) -> list[Network]:
        """The networks that the caller stated."""
        return [self.default] if self.default else list(self.by_label.values())

    def split_table(self, table: RawTable) -> Iterator[tuple[Network, RawTable]]:
        """Yield each network with its rows of `table`."""
        if (column := table.find_column("network")) is not None:
            names = table.parse_text(column, lambda text: str(self._resolve_cell(text, table.is_export)))
            yield from ((Network.parse(name), table.filter_rows(names == name)) for name in names.unique())
        elif self.default:
            yield self.default, table
        elif self.by_label:
            raise table.build_missing_column_error("network", "network")
        else:
            raise InputError(f"{table.source} does not state its network. Add one, as in --network 'YA->X, YB->X'.")

    def _resolve_cell(self, text: str, is_export: bool) -> Network:
        """In an export, a cell with no arrow is a network with no links. Elsewhere it is a label."""
        if (label := normalize_name(text)) in self.by_label:
            return self.by_label[label]
        if ARROW.search(text) or (is_export and text):
            network = Network.parse(text)
            if self.default and network != self.default:
                raise InputError(f"these participants saw {network}, not {self.default}. Leave out --network.")
            return network
        if text:
            self._seen_labels.setdefault(label, text)
        # A single label can only be the lab's name for the one network that was stated.
        if self.default and len(self._seen_labels) <= 1:
            return self.default
        if not text:
            raise InputError("it is empty. State the network on every row.")
        labels = [*self.by_label, *self._seen_labels.values(), "OTHER_LABEL"][: max(2, len(self.by_label) + 1)]
        example = "; ".join(f"{name}=NETWORK" for name in labels)
        raise InputError(
            f"'{text}' is a label, not a network such as A->E, B->E. Give each label its network with "
            f'--network "{example}", or write the networks in this column.'
        )


def _parse_labelled_networks(text: str) -> dict[str, str]:
    prefix, *parts = re.split(r"(?:^|[;,\n])([^;,=\n]+)=", text)
    labels = [label.strip() for label in parts[::2]]
    if prefix.strip() or not labels or len(set(map(normalize_name, labels))) < len(labels):
        raise InputError(f"network must name each label once, as in 'fork=E->A, E->B; chain=A->E->B', got '{text}'.")
    return dict(zip(labels, parts[1::2], strict=True))
