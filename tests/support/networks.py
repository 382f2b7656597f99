"""Random networks, and the models by their definitions, with no code shared with the product."""

from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st

from pennylab.experiment import Network

COLLIDER = "YA->X, YB->X"
FIGURE_2 = {"base_rate": 0.5, "strength": 0.5, "background": 0.33}
probabilities = st.floats(0.02, 0.98)
shared_parameters = st.fixed_dictionaries(dict.fromkeys(FIGURE_2, probabilities))


@st.composite
def generate_networks(draw, most=5):
    names = draw(st.permutations("ABCDEFG"))[: draw(st.integers(2, most))]
    possible = [
        f"{'&'.join(causes)}{arrow}{effect}"
        for index, effect in enumerate(names)
        for causes in (*combinations(names[:index], 1), *combinations(names[:index], 2))
        for arrow in ("->", "-|")
    ]
    links = draw(st.lists(st.sampled_from(possible), min_size=1, max_size=6, unique=True))
    return Network.parse(", ".join([*links, *names]))


def compute_true_joint(network, values):
    joint = []
    for state in product((0, 1), repeat=len(network.variables)):
        on, probability = dict(zip(network.variables, state, strict=True)), 1.0
        for name, value in on.items():
            active = [link for link in network.links if link.effect == name and all(on[c] for c in link.causes)]
            fails = {
                inhibits: np.prod(
                    [1 - values.get(f"strength[{k}]", values["strength"]) for k in active if k.inhibits == inhibits]
                )
                for inhibits in (False, True)
            }
            base = values["background" if network.get_parents(name) else "base_rate"]
            present = (1 - (1 - base) * fails[False]) * fails[True]
            probability *= present if value else 1 - present
        joint.append(probability)
    return np.array(joint)


def compute_transitions(joint, flippable):
    moves = np.zeros((len(joint), len(joint)))
    for state, bit in product(range(len(joint)), flippable):
        moves[state, state ^ bit] = min(1, joint[state ^ bit] / joint[state]) / len(flippable)
    return moves + np.diag(1 - moves.sum(axis=1))


def list_start_states(network, bias):
    """List pairs of a start state and its probability."""
    for state in network.states:
        value = dict(zip(network.variables, state, strict=True))
        if all((value[c] != value[link.effect]) == link.inhibits for link in network.links for c in link.causes):
            return list(zip(network.prototypes, (1 - bias, bias), strict=True))
    return [(state, 1 / len(network.states)) for state in network.states]


def compute_chain_joint(network, values, given=()):
    """For a whole chain length. The variables in `given` are held."""
    bits = {name: 1 << bit_index for bit_index, name in enumerate(reversed(network.variables))}
    moves = compute_transitions(
        compute_true_joint(network, values), [bit for name, bit in bits.items() if name not in dict(given)]
    )
    start, bias = np.zeros(len(moves)), values.get("start_bias", 0.5)
    for first_state, probability in list_start_states(network, bias):
        state = dict(zip(network.variables, first_state, strict=True)) | dict(given)
        start[sum(bits[name] * value for name, value in state.items())] += probability
    return np.mean([start @ np.linalg.matrix_power(moves, t) for t in range(values["chain_length"])], axis=0)
