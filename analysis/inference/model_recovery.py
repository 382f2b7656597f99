"""How often AIC would recognise a true sampler who answered the participants' trials."""

import numpy as np
import pandas as pd

from ..data.conditions import NETWORK
from ..fitting.model_fit import ModelFit
from ..statistics.hypothesis_tests import estimate_proportion
from ..tasks.base import BootstrapTask
from .model_comparison import NORMATIVE, SAMPLER, ModelComparison
from .parameter_summary import select_estimates

CHAIN_LENGTHS = (4, 10, 32)
MIN_BOTS, MAX_BOTS = 10, 120  # for each chain length


def build_recovery_table(comparison: ModelComparison) -> pd.DataFrame:
    """Each bot has a participant's trials and noise, the median of the sampler's fits, and a known chain length.

    Individual fits would overstate recovery: noise drives them to extremes, where the models differ more.
    """
    task_fit, task = comparison.unflagged, comparison.task
    normative, sampler = task_fit.get_fit(NORMATIVE), task_fit.get_fit(SAMPLER)
    if not (isinstance(task, BootstrapTask) and normative and sampler and comparison.participant_count):
        return pd.DataFrame()
    # The bots' trials have one network and no instructed numbers.
    if task_fit.options.instructed or NETWORK in task_fit.answers:
        return pd.DataFrame()
    space = task_fit.options.create_space(sampler.model.model, task_fit.network)
    if free := space.chain_length:
        lengths = np.unique(np.clip(CHAIN_LENGTHS, free.low, free.high))
    else:
        lengths = np.array([space.fixed["chain_length"]])
    lengths = np.union1d(lengths, [np.inf])
    # Larger networks are slower to fit, and get fewer bots.
    bot_count = max(MIN_BOTS, min(MAX_BOTS, 16 * MAX_BOTS // len(task_fit.network.states)))
    rng = task_fit.create_rng("recovery")
    originals = np.tile(np.resize(rng.permutation(comparison.participant_count), bot_count), len(lengths))
    parameters = {str(name): median for name, median in select_estimates(task, sampler).median().items()}
    parameters["chain_length"] = lengths.repeat(bot_count)
    truth = ModelFit(sampler.model, sampler.table.iloc[originals].reset_index(names="original").assign(**parameters))
    answers = task.simulate_from_fits(task_fit, truth, rng)
    baseline, fit = task_fit.fit_related(
        answers, "recovery", [normative.model.model, sampler.model.model], fast_search=True
    ).fits
    recognised = (task.get_criterion(fit) < task.get_criterion(baseline)).to_numpy().reshape(-1, bot_count)
    estimates = fit.table["chain_length"].to_numpy(float).reshape(-1, bot_count)
    return pd.DataFrame(
        {"task": task.name, "chain_length": length, "bots": bot_count, "recognised": rate.mean, "low": rate.low}
        | {"high": rate.high, "median_estimate": np.nanmedian(estimated)}
        for length, rate, estimated in zip(lengths, map(estimate_proportion, recognised), estimates, strict=True)
    )
