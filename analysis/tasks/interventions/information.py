"""The value of each intervention in one problem, for users."""

from collections.abc import Iterable, Sequence

import pandas as pd

from ....experiment import InputError, Network
from ....experiment.causal.case_counts import parse_state
from ....experiment.steps.interventions.problems import (
    SET_VALUES,
    Problem,
    format_intervention,
    parse_candidates,
    parse_intervention,
)
from .beliefs import get_prior, replay_tests


def compute_information_gain(
    networks: Sequence[str | Network],
    *,
    base_rate: float,
    strength: float,
    background: float,
    set_to: str = "present",
    tests: Iterable[tuple[str, str]] = (),
) -> pd.DataFrame:
    """Compute how much each intervention is expected to tell about which of several networks is true.

    Parameters
    ----------
    networks : sequence of str or Network
        The candidates, such as `["A->B, B->C", "A->B, A->C"]`. They are equally probable before any test.
    base_rate, strength, background : float
        The probabilities, which all variables and links share.
    set_to : {"present", "absent", "either"}
        The values to which a variable can be set.
    tests : iterable of (str, str), optional
        The interventions so far, each with its outcome, such as `[("do(A=1)", "A=1,B=1,C=0")]`.

    Returns
    -------
    pandas.DataFrame
        Indexed by intervention. `bits` is the expected information gain. `link_share` is its value as a positive
        test: the largest share of a still possible candidate's links that lie downstream of the variable.

    Raises
    ------
    InputError
        If a network, number or test is invalid, or no candidate can give the outcomes.
    """
    for name, value in {"base_rate": base_rate, "strength": strength, "background": background}.items():
        if not 0 <= value <= 1:
            raise InputError(f"{name} must be from 0 to 1, got {value:g}.")
    if set_to not in SET_VALUES:
        raise InputError(f"set_to must be one of {', '.join(SET_VALUES)}, got '{set_to}'.")
    parsed = [Network.parse(network) for network in ([networks] if isinstance(networks, str) else networks)]
    variables = Network.parse(", ".join(name for network in parsed for name in network.variables))
    candidates = parse_candidates(" vs ".join(map(str, parsed)), variables)
    history = [
        (*parse_intervention(intervention, variables), variables.states.index(parse_state(outcome, variables)))
        for intervention, outcome in tests
    ]
    belief = replay_tests(get_prior(Problem(variables, candidates, base_rate, strength, background), "either"), history)
    index = pd.Index(map(format_intervention, belief.options), name="intervention")
    table = pd.DataFrame({"bits": belief.gains, "link_share": belief.link_shares}, index)
    return table[[value in SET_VALUES[set_to] for _, value in belief.options]]
