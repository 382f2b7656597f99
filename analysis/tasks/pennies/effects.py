"""The phi coefficients of penny sheets, as effects."""

from collections.abc import Iterator

import pandas as pd

from ....experiment import Network
from ....experiment.causal.graph_analysis import is_d_separated
from ...models import Normative
from ...statistics.competition import find_competitions
from ...statistics.markov import ContrastScores, compute_covariances
from ...statistics.phi import compute_competition_phi, compute_independence_phis
from ..base import TaskFit
from ..effects import MARKOV, SHORTFALL, Effect, declare_explaining_away
from .sheets import compute_phis, count_pennies


def compute_markov_scores(network: Network, answers: pd.DataFrame) -> ContrastScores:
    """The phis of one independence are from different pennies, so they measure it with independent noise."""
    participants, counts = count_pennies(network, answers)
    families = [table.set_axis(participants) for table in compute_independence_phis(network, counts)]
    means = compute_phis(network, answers)["phi_independent"]
    return ContrastScores(means, pd.concat(families, axis=1), compute_covariances(families))


MARKOV_EFFECT = Effect(
    MARKOV.name,
    "Markov violation",
    test=MARKOV,
    sentence="In their pennies, variables that should be independent had a correlation (phi) of {}",
    points_per_unit=100,
    compute_contrast_scores=compute_markov_scores,
)
EXPLAINING_AWAY_EFFECT = declare_explaining_away(
    "Explaining away (a negative phi)",
    sign=-1,
    sentence="In their pennies, where explaining away is a negative correlation (phi), it was {}",
    confirmed="To a correlation of {}.",
)
CAUSE_EFFECT = Effect("cause_effect", "Cause with effect")
EFFECTS = (MARKOV_EFFECT, EXPLAINING_AWAY_EFFECT, SHORTFALL, CAUSE_EFFECT)


def compute_effects(task_fit: TaskFit, answers: pd.DataFrame) -> Iterator[tuple[Effect, pd.Series]]:
    network = task_fit.network
    phi = compute_phis(network, answers)
    if MARKOV.applies_to(network):
        yield MARKOV_EFFECT, phi["phi_independent"]
    # Marginally dependent causes need not have a negative phi, even when they explain each other away.
    competitions = list(find_competitions(network))
    if competitions and all(is_d_separated(network, *each.causes) for each in competitions):
        participants, counts = count_pennies(network, answers)
        observed = pd.Series(compute_competition_phi(network, counts, competitions), participants)
        yield EXPLAINING_AWAY_EFFECT, observed
        if normative := task_fit.get_fit(Normative.name):
            fitted = compute_competition_phi(network, normative.predict_joints(), competitions)
            yield SHORTFALL, observed - pd.Series(fitted, normative.table.index).reindex(participants)
    if any(not link.inhibits for link in network.links):
        yield CAUSE_EFFECT, phi["phi_cause_effect"]
