"""Penny sheets as arrays, with a row for each sheet and a column for each state, and their simulation."""

from typing import Literal, get_args

import numpy as np
import pandas as pd

from ....experiment import InputError, Network, format_suggestion
from ...common.jit import Floats, Ints
from ...data import index_participants
from ...statistics.phi import compute_phi_table

PennyRule = Literal["jitter", "round", "draw"]
RULE_SETTING = "pennies"  # the key of the PennyRule in `Agent.settings`


def validate_penny_rule(rule: PennyRule) -> PennyRule:
    if rule not in get_args(PennyRule):
        raise InputError(f"There is no penny rule '{rule}'. {format_suggestion(rule, get_args(PennyRule))}")
    return rule


def count_pennies(network: Network, answers: pd.DataFrame) -> tuple[pd.Index, Floats]:
    """Return the participants, and the sum of each one's sheets."""
    participants, participant_index = index_participants(answers)
    counts = np.zeros((len(participants), len(network.states)))
    np.add.at(counts, (participant_index, answers["state"].to_numpy()), answers["pennies"].to_numpy())
    return participants, counts


def build_shares_table(network: Network, answers: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each sheet and state, also those without pennies, with its percentage as `value`."""
    labels = answers.drop(columns=["state", "pennies"])
    sheet_index = labels.groupby(list(labels), dropna=False, sort=False).ngroup().to_numpy()
    _, counts = count_pennies(network, answers.assign(participant=sheet_index))
    sheets = labels.iloc[np.unique(sheet_index, return_index=True)[1].repeat(counts.shape[1])]
    totals = counts.sum(axis=1, keepdims=True)
    shares = np.divide(100 * counts, totals, out=np.full(counts.shape, np.nan), where=totals > 0)
    table = sheets.assign(state=np.tile(np.arange(counts.shape[1]), len(counts)), value=shares.ravel())
    return table.dropna(subset="value").reset_index(drop=True)


def build_answers(counts: Floats) -> pd.DataFrame:
    """The inverse of `count_pennies`, with each row's index as its participant."""
    participant, state = np.nonzero(counts)
    return pd.DataFrame({"participant": participant, "state": state, "pennies": counts[participant, state]})


def compute_phis(network: Network, answers: pd.DataFrame) -> pd.DataFrame:
    participants, counts = count_pennies(network, answers)
    return compute_phi_table(network, counts).set_axis(participants)


def allocate_pennies(shares: Floats, totals: Ints, rule: PennyRule, noise: float, rng: np.random.Generator) -> Ints:
    """Return whole counts for each row of `shares`. `noise` is the standard deviation of jitter's log weights."""
    if rule == "jitter":
        shares = shares * rng.lognormal(0, noise, shares.shape)
    shares = shares / shares.sum(axis=1, keepdims=True)
    if rule == "draw":
        return rng.multinomial(totals, shares)
    exact = totals[:, None] * shares
    counts = np.floor(exact).astype(np.int64)
    # Largest-remainder rounding, with ties broken at random.
    order = np.lexsort((rng.random(exact.shape), (counts - exact).round(9)))
    return counts + (order.argsort(axis=1) < (totals - counts.sum(axis=1))[:, None])


def draw_dispersed_counts(shares: Floats, totals: Floats, dispersion: float, rng: np.random.Generator) -> Floats:
    """Return fractional counts with `dispersion` times the multinomial variance."""
    weights = rng.gamma(shares * np.maximum(totals / dispersion - 1, 1)[:, None])
    return totals[:, None] * weights / weights.sum(axis=1, keepdims=True)
