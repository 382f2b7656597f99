"""Samples several posteriors in rounds, until each has converged or reaches the limit.

A job is one warm-up window or one round of one posterior, with all of its chains and its own random generator. The
draws therefore do not depend on how many workers there are, or on where the jobs run.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..common.jit import Floats
from ..fitting.model_fit import FitOptions
from .population_model import PopulationModel
from .posterior import MAX_RHAT, MIN_ESS, Posterior
from .sampler import IMPOSSIBLE, Chains, Tuning, advance_chains, initialize_chains
from .warmup import adapt_steps, create_tuning, fit_proposals, list_windows, run_window

CHAIN_COUNT = 4
INITIAL_THINNING = 8  # iterations per stored draw
DRAWS_PER_ROUND = 125
MAX_STORED_DRAWS = 1000  # per chain; then every other draw is dropped, and the thinning doubles
REFIT_ITERATIONS = (2000, 8000, 32_000)  # after these, the proposals are fitted again, to the stored draws
# From this iteration on, a fit stops if it is projected to need more than this multiple of the limit.
MIN_ITERATIONS_FOR_PROJECTION, PROJECTION_MARGIN = 16_000, 2


@dataclass(frozen=True, eq=False)
class Round:
    model: PopulationModel
    chains: Chains
    tuning: Tuning
    thinning: int = INITIAL_THINNING
    draw_count: int = DRAWS_PER_ROUND
    refit_draws: tuple[Floats, Floats] | None = None  # the arguments of `fit_proposals`


def create_rng(seed: int, model: PopulationModel, purpose: str) -> np.random.Generator:
    """Each fit and purpose has its own stream, so that no result depends on which others were computed."""
    return np.random.default_rng([seed, *f"{purpose} {model.task_name} {model.model_name}".encode()])


def run_warmup_round(window: int, job: Round) -> Round:
    run_window(job.model, job.tuning, job.chains, window)
    return job


def run_round(job: Round) -> tuple[Round, Floats, Floats]:
    """Return `job` with its chains advanced, and the new draws as `Posterior` holds them."""
    model, tuning, chains = job.model, job.tuning, job.chains
    if job.refit_draws:
        fit_proposals(model, tuning, *job.refit_draws)
        adapt_steps(model, tuning, chains)
    populations, deviates = [], []
    for _ in range(job.draw_count):
        for _ in range(job.thinning // INITIAL_THINNING):  # `advance_chains` needs memory for each iteration
            advance_chains(model, tuning, chains, INITIAL_THINNING)
        populations.append(chains.population.copy())
        deviates.append(chains.deviates.astype(np.float32))
    return replace(job, refit_draws=None), np.stack(populations, axis=2), np.stack(deviates, axis=2)


def sample_posteriors(models: Sequence[PopulationModel], options: FitOptions, max_iterations: int) -> list[Posterior]:
    """Return a posterior for each of `models`. `options` gives the seed, the workers and the progress callback."""
    if not models:
        return []
    pending: dict[int, Round] = {}
    for index, model in enumerate(models):
        chains = initialize_chains(model, CHAIN_COUNT, create_rng(options.seed, model, "chains"))
        pending[index] = Round(
            model, chains, create_tuning(model), draw_count=min(DRAWS_PER_ROUND, max_iterations // INITIAL_THINNING)
        )
    advances = [options.progress(f"{model.model_name}, {model.task_name}, hierarchical", 100) for model in models]
    posteriors: dict[int, Posterior] = {}
    for window in list_windows():
        pending = dict(enumerate(options.workers.map(partial(run_warmup_round, window), pending.values())))
        for advance in advances:
            advance(1)
    percentages = [len(list_windows())] * len(models)
    while pending:
        results = options.workers.map(run_round, list(pending.values()))
        for index, (job, population, deviates) in zip(list(pending), results, strict=True):
            job = replace(job, model=models[index])  # A remote worker returns a copy.
            posterior = posteriors[index] = _append_draws(posteriors.get(index), job, population, deviates)
            if next_job := _plan_round(job, posterior, max_iterations):
                pending[index] = next_job
            else:
                del pending[index]
            percentage = _estimate_percentage(posterior, max_iterations) if index in pending else 100
            advances[index](max(percentage - percentages[index], 0))
            percentages[index] = max(percentage, percentages[index])
    return [posteriors[index] for index in range(len(models))]


def _plan_round(job: Round, posterior: Posterior, max_iterations: int) -> Round | None:
    """Return the round that follows `job`, or None if sampling stops."""
    iteration_count = posterior.iteration_count
    thinning = job.thinning * (2 if posterior.population.shape[2] >= MAX_STORED_DRAWS else 1)
    draw_count = min(DRAWS_PER_ROUND, (max_iterations - iteration_count) // thinning)
    if posterior.converged or posterior.impossible or not draw_count or is_too_slow(posterior, max_iterations):
        return None
    refit_draws = None
    if iteration_count in REFIT_ITERATIONS:
        refit_draws = _merge_chains(posterior.population), _merge_chains(posterior.deviates)
    return replace(job, thinning=thinning, draw_count=draw_count, refit_draws=refit_draws)


def _merge_chains(draws: Floats) -> Floats:
    return draws.reshape(len(draws), -1, draws.shape[-1])


def is_too_slow(posterior: Posterior, max_iterations: int) -> bool:
    """Return whether the chains mix so slowly that they are not expected to converge within `max_iterations`."""
    return (
        posterior.iteration_count >= MIN_ITERATIONS_FOR_PROJECTION
        and posterior.iteration_count > PROJECTION_MARGIN * max_iterations * _estimate_convergence(posterior)
    )


def _append_draws(previous: Posterior | None, job: Round, population: Floats, deviates: Floats) -> Posterior:
    impossible = job.model.participants[np.flatnonzero(job.chains.log_likelihood.min(axis=0) <= IMPOSSIBLE)].tolist()
    posterior = Posterior(job.model, job.tuning, population, deviates, job.thinning * job.draw_count, impossible)
    if previous is None:
        return posterior
    kept = slice(1, None, 2) if previous.population.shape[2] >= MAX_STORED_DRAWS else slice(None)
    return replace(
        posterior,
        population=np.concatenate([previous.population[:, :, kept], population], axis=2),
        deviates=np.concatenate([previous.deviates[:, :, kept], deviates], axis=2),
        iteration_count=previous.iteration_count + posterior.iteration_count,
    )


def _estimate_convergence(posterior: Posterior) -> float:
    """Return the iterations so far, as a share of those that convergence is projected to need.

    The effective sample size grows in proportion to the iterations, and R-hat - 1 in inverse proportion.
    """
    rhat, ess = posterior.diagnostics["rhat"].max(), posterior.diagnostics["ess"].min()
    return np.nan_to_num(min(ess / MIN_ESS, (MAX_RHAT - 1) / max(rhat - 1, 1e-9)))


def _estimate_percentage(posterior: Posterior, max_iterations: int) -> int:
    return min(int(100 * max(_estimate_convergence(posterior), posterior.iteration_count / max_iterations)), 99)
