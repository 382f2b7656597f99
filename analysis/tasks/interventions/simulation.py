"""Simulates many participants' problems for a power analysis, one round of tests at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....experiment.steps.interventions.problems import Problem
from ...common.jit import Ints
from .beliefs import get_prior, update_belief
from .reader import build_test_row, score_choice


@dataclass(frozen=True)
class ProblemStimulus:
    name: str
    problem: Problem
    set_to: str
    test_count: int

    def __lt__(self, other: "ProblemStimulus") -> bool:
        return repr(self) < repr(other)


def simulate_problems(
    trials: pd.DataFrame, draw_options: Callable[[pd.Series, pd.Series], Ints], rng: np.random.Generator
) -> pd.DataFrame:
    """Return answers as the reader does. `draw_options` takes participants and their stimuli.

    Participants use every test, and then choose one of the most probable candidates.
    """
    participants, stimuli = trials["participant"].tolist(), trials["stimulus"].tolist()
    priors = {id(each): get_prior(each.problem, each.set_to) for each in {id(s): s for s in stimuli}.values()}
    beliefs = [priors[id(stimulus)] for stimulus in stimuli]
    true_indices = rng.integers([len(belief.posterior) for belief in beliefs]).tolist()
    rows = []
    for test in range(1, max(stimulus.test_count for stimulus in stimuli) + 1):
        active = [index for index, stimulus in enumerate(stimuli) if test <= stimulus.test_count]
        options = draw_options(
            pd.Series([participants[index] for index in active]),
            pd.Series([beliefs[index].stimulus for index in active]),
        ).tolist()
        weights = np.array([beliefs[i].likelihoods[o, true_indices[i]] for i, o in zip(active, options, strict=True)])
        outcomes = rng.multinomial(1, weights / weights.sum(axis=1, keepdims=True)).argmax(axis=1).tolist()
        for index, option, outcome in zip(active, options, outcomes, strict=True):
            rows.append(build_test_row(participants[index], stimuli[index].name, test, beliefs[index], option))
            beliefs[index] = update_belief(beliefs[index], option, outcome)
    # The first rows are the first tests, in the order of `trials`.
    for row, belief, true_index, draw in zip(rows, beliefs, true_indices, rng.random(len(beliefs)), strict=False):
        row.update(score_choice(belief, belief.best_candidates[int(draw * len(belief.best_candidates))], true_index))
    return pd.DataFrame(rows)
