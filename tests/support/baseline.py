"""The causal sampler as a modeller would write it in NumPy, fitted with SciPy. Shares no code with ours."""

from itertools import product

import numpy as np
from scipy.optimize import minimize

from pennylab.experiment import Network, Query

BOUNDS = np.array([(0.001, 0.999)] * 3 + [(2, 64)])


class PlainSampler:
    """For networks of simple generative links. With three parameters it is the normative model."""

    def __init__(self, network: Network, queries: list[Query]) -> None:
        names = list(network.variables)
        self.states = np.array(list(product((0, 1), repeat=len(names))))
        parents = np.array([[cause in network.get_parents(effect) for effect in names] for cause in names])
        self.is_root = ~parents.any(axis=0)
        self.present_causes = self.states @ parents
        self.proposal = (np.abs(self.states[:, None] - self.states).sum(axis=2) == 1) / len(names)
        column = dict(zip(names, self.states.T, strict=True))
        everywhere = np.ones(len(self.states), bool)
        self.given = np.array(
            [np.all([everywhere, *(column[n] == v for n, v in q.given)], axis=0) for q in queries], float
        )
        self.event = self.given * np.array([column[q.target] == q.value for q in queries])

    def joint(self, parameters: np.ndarray) -> np.ndarray:
        base_rate, strength, background = parameters[:3]
        present = np.where(self.is_root, base_rate, 1 - (1 - background) * (1 - strength) ** self.present_causes)
        true = np.where(self.states, present, 1 - present).prod(axis=1)
        if len(parameters) == 3:
            return true
        transitions = self.proposal * np.minimum(1, true / true[:, None])
        np.fill_diagonal(transitions, 1 - transitions.sum(axis=1))
        step_count, fraction = divmod(parameters[3], 1)
        distribution, visits = np.zeros(len(true)), np.zeros(len(true))
        distribution[[0, -1]] = 0.5
        for _ in range(int(step_count)):
            visits += distribution
            distribution = distribution @ transitions
        return (1 - fraction) * visits / step_count + fraction * (visits + distribution) / (step_count + 1)

    def answers(self, parameters: np.ndarray) -> np.ndarray:
        joint = self.joint(parameters)
        given = self.given @ joint
        return np.divide(self.event @ joint, given, out=np.full(len(given), 0.5), where=given > 0)

    def compute_ratings_loss(self, parameters: np.ndarray, ratings: np.ndarray) -> float:
        answers = self.answers(parameters)
        scale = min(max(answers @ ratings / (answers @ answers), 0), 300)
        return float(((ratings - scale * answers) ** 2).sum())

    def compute_pennies_loss(self, parameters: np.ndarray, pennies: np.ndarray) -> float:
        return float(-pennies @ np.log(np.maximum(self.joint(parameters), 1e-300)))

    def fit(self, task: str, answers: np.ndarray, rng: np.random.Generator) -> float:
        """Return the lowest loss that L-BFGS-B finds from six random starts."""
        loss = self.compute_ratings_loss if task == "ratings" else self.compute_pennies_loss
        starts = rng.uniform(*BOUNDS.T, size=(6, len(BOUNDS)))
        return min(minimize(loss, x, args=(answers,), method="L-BFGS-B", bounds=BOUNDS).fun for x in starts)
