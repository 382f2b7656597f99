"""Phi coefficients of counts or probabilities over a network's states."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from ...experiment import Network
from ...experiment.causal.graph_analysis import find_competing_causes, find_independences
from ..common.jit import Floats
from ..models.parameterized_network import match_states
from .competition import Competition

Pair = tuple[str, str, Sequence[str]]  # two variables, and those that are held, by default present


def compute_phi_table(network: Network, counts: Floats) -> pd.DataFrame:
    """One row for each row of `counts`. A coefficient with an empty margin is missing."""
    links = [(cause, link.effect, ()) for link in network.links if not link.inhibits for cause in link.causes]
    rivals = list(find_competing_causes(network))
    implied = [
        _compute_mean_phi(network, counts, [pair]) * compute_agreement(network, pair[0], pair[1])
        for pair in find_independences(network)
    ]
    return pd.DataFrame(
        {
            "phi_cause_effect": _compute_phi(
                sum((_count_pair(network, counts, p) for p in links), np.zeros((4, len(counts))))
            ),
            "phi_causes": _compute_mean_phi(network, counts, [(a, b, ()) for a, b, _ in rivals]),
            "phi_causes_given_effect": _compute_mean_phi(
                network, counts, [(a, b, [effect]) for a, b, effect in rivals]
            ),
            "phi_independent": _average_columns(implied, len(counts)),
        }
    )


def compute_independence_phis(network: Network, counts: Floats) -> list[pd.DataFrame]:
    """For each independence, a column for each state of its separator. The usual violation is positive."""
    tables = []
    for pair in find_independences(network):
        first, second, held = pair
        sign, columns = compute_agreement(network, first, second), {}
        for values in product((1, 0), repeat=len(held)):
            condition = f" | {', '.join(map('{}={}'.format, held, values))}" if held else ""
            phi = _compute_phi(_count_pair(network, counts, pair, values))
            columns[f"phi({first}, {second}{condition}) in {network}"] = sign * phi
        tables.append(pd.DataFrame(columns))
    return tables


def compute_competition_phi(network: Network, counts: Floats, competitions: Sequence[Competition]) -> Floats:
    """The mean phi between competing causes, signed so that explaining away is negative."""
    columns = [
        each.sign * _compute_phi(_count_pair(network, counts, (*each.causes, [each.effect]), [each.effect_value]))
        for each in competitions
    ]
    return _average_columns(columns, len(counts))


def compute_agreement(network: Network, first: str, second: str) -> int:
    """1 if two variables have the same value in the prototypes, else -1: the sign of the usual violation."""
    prototype = dict(zip(network.variables, network.prototypes[1], strict=True))
    return 1 if prototype[first] == prototype[second] else -1


def _count_pair(network: Network, counts: Floats, pair: Pair, values: Sequence[int] = ()) -> Floats:
    first, second, held = pair
    terms = list(zip(held, values or [1] * len(held), strict=True))
    cells = ([(first, a), (second, b), *terms] for a in (0, 1) for b in (0, 1))
    return np.array([counts[:, match_states(network, cell)].sum(axis=1) for cell in cells])


def _compute_phi(table: Floats) -> Floats:
    a, b, c, d = table
    with np.errstate(invalid="ignore", divide="ignore"):
        return (a * d - b * c) / np.sqrt((a + b) * (c + d) * (a + c) * (b + d))


def _compute_mean_phi(network: Network, counts: Floats, pairs: Sequence[Pair]) -> Floats:
    # Pooling unlike pairs' tables could show a correlation where each pair has none.
    return _average_columns([_compute_phi(_count_pair(network, counts, pair)) for pair in pairs], len(counts))


def _average_columns(columns: list[Floats], row_count: int) -> Floats:
    return pd.DataFrame(columns, columns=range(row_count), dtype=float).mean().to_numpy()
