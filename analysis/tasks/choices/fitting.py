"""Fits choices among networks by maximum likelihood, with a softmax choice rule.

The log odds of two options are the difference of the sample's maximised log-likelihoods under their networks,
divided by the participant's temperature.
"""

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from ....experiment import Network
from ....experiment.causal.case_counts import parse_cases
from ....experiment.steps.network_choice import TAUGHT
from ...common.jit import Floats, Ints
from ...data import index_participants
from ...fitting.model_fit import CRITERIA, FitOptions, ModelFit, add_criteria, join_true_names
from ...fitting.parameter_space import ParameterSpace
from ...fitting.sample_likelihood import (
    MIN_ANSWERS_FOR_AIC,
    build_parameter_grid,
    compute_grid_log_likelihoods,
    find_grid_bounds,
)
from ...models import Model, Parameter
from .options import Options, get_option_texts, resolve_options

TEMPERATURE = Parameter("choice_temperature", 0.05, 100)
IMPOSSIBLE = -1e12  # replaces a log-likelihood of -inf, so that 0 * score is defined
BISECTION_STEPS = 32


def fit_choices(network: Network, answers: pd.DataFrame, options: FitOptions) -> list[ModelFit]:
    """Each fit's `predicted` has a row for each answer, and each option's percentage under "percent NAME"."""
    if (option_sets := resolve_options(network, answers)) is None:
        return []
    # Sorted, so that rounding does not depend on the order of the rows.
    answers = answers.assign(options=get_option_texts(answers)).sort_values(["cases", "options", "choice"])
    participants, participant_index = index_participants(answers)
    stimulus_index, keys = pd.MultiIndex.from_frame(answers[["cases", "options"]]).factorize()
    stimuli = [(cases, option_sets[text]) for cases, text in keys]
    names = pd.Index(list(dict.fromkeys([TAUGHT, *(name for _, offered in stimuli for name in offered)])))
    choice_index = names.get_indexer(pd.Index(answers["choice"]))
    fits = []
    for model in (model for model in options.models if model.has_joint):
        space = ParameterSpace(model, network, options.constraints, joint_only=True)
        grid = build_parameter_grid(space, options.constraints)
        scores = score_options(model, stimuli, names, grid, options)
        profile = [_fit_temperatures(row[stimulus_index], choice_index, participant_index) for row in scores]
        losses, temperatures = np.array(profile).transpose(1, 0, 2)
        best = losses.round(9).argmin(axis=0), np.arange(len(participants))
        table = _build_fit_table(grid, best[0], losses[best], temperatures[best], np.bincount(participant_index))
        best_scores = scores[best[0][participant_index], stimulus_index]
        percentages = 100 * softmax(best_scores / table[[TEMPERATURE.name]].to_numpy()[participant_index], axis=1)
        columns = {get_percent_column(name): column for name, column in zip(names, percentages.T, strict=True)}
        predicted = answers[["participant", "cases"]].assign(**columns)
        fits.append(ModelFit(space.model, table.set_axis(participants), predicted))
    return fits


def get_percent_column(option_name: str) -> str:
    return f"percent {option_name}"


def score_options(
    model: Model, stimuli: list[tuple[str, Options]], names: pd.Index, grid: pd.DataFrame, options: FitOptions
) -> Floats:
    """Log-likelihoods shaped (grid row, stimulus, option name). An option that was not offered is IMPOSSIBLE."""
    cells: dict[Network, list[tuple[int, int]]] = {}
    for stimulus_index, (_, offered) in enumerate(stimuli):
        for name, candidate in offered.items():
            cells.setdefault(candidate, []).append((stimulus_index, names.tolist().index(name)))
    advance = options.progress(f"{model.name}, choices", len(grid) * len(cells))
    scores = np.full((len(grid), len(stimuli), len(names)), IMPOSSIBLE)
    for candidate, indices in cells.items():
        stimulus_indices, name_indices = np.array(indices).T
        samples = np.array([parse_cases(stimuli[index][0], candidate) for index in stimulus_indices], dtype=float)
        found = compute_grid_log_likelihoods(model, candidate, samples, grid, options.constraints, advance)
        scores[:, stimulus_indices, name_indices] = np.fmax(found, IMPOSSIBLE)
    return scores


def _fit_temperatures(scores: Floats, choice_index: Ints, participant_index: Ints) -> tuple[Floats, Floats]:
    """Return each participant's minimum -ln likelihood and its temperature. `scores` has a row for each choice.

    The loss is convex in 1 / temperature, so bisection on its derivative finds the global minimum.
    """
    rows = np.arange(len(scores))
    impossible = np.bincount(participant_index, scores[rows, choice_index] <= IMPOSSIBLE) > 0
    scores = scores - scores.max(axis=1, keepdims=True)
    low, high = (np.full(len(impossible), float(bound)) for bound in (TEMPERATURE.low, TEMPERATURE.high))
    for _ in range(BISECTION_STEPS):
        middle = np.sqrt(low * high)
        expected = (softmax(scores / middle[participant_index, None], axis=1) * scores).sum(axis=1)
        is_too_low = np.bincount(participant_index, expected - scores[rows, choice_index]) > 0
        low, high = np.where(is_too_low, middle, low), np.where(is_too_low, high, middle)
    temperature = np.where(low == TEMPERATURE.low, low, high)
    log_probabilities = log_softmax(scores / temperature[participant_index, None], axis=1)[rows, choice_index]
    return np.where(impossible, np.inf, np.bincount(participant_index, -log_probabilities)), temperature


def _build_fit_table(grid: pd.DataFrame, best_rows: Ints, loss: Floats, temperature: Floats, n: Ints) -> pd.DataFrame:
    table = grid.iloc[best_rows].reset_index(drop=True).assign(loss=loss, **{TEMPERATURE.name: temperature})
    table.loc[np.isinf(loss)] = np.nan
    at_bound = find_grid_bounds(table, grid)
    at_bound[TEMPERATURE.name] = table[TEMPERATURE.name].isin([TEMPERATURE.low, TEMPERATURE.high]).to_numpy()
    k = 1 + len(grid.columns)
    flags = join_true_names({"too_few_answers": n < MIN_ANSWERS_FOR_AIC, "no_fit": np.isinf(loss)}, len(n))
    table = table.assign(
        n=n, k=k, objective="choice_likelihood", at_bound=join_true_names(at_bound, len(n)), flag=flags
    )
    add_criteria(table, 2 * table["loss"].to_numpy(), k)
    table.loc[table["flag"] != "", list(CRITERIA)] = np.nan
    return table
