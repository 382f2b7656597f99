"""A model's predictions at given parameter values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...experiment import InputError, Network, Query
from . import BoundModel, Model, ModelLike, Sampler, find_model
from .bayesian_sampler import BayesianSampler
from .bound_model import NETWORK_PARAMETERS, get_base_name
from .kernels import sample_chains
from .parameterized_network import build_network_arrays
from .query_reduction import reduce_queries

MAX_SAMPLED_VALUES = 200_000_000
Parameters = Mapping[str, Any] | pd.Series


def predict(
    network: str | Network, model: ModelLike, parameters: Parameters, queries: str | Sequence[str] = ()
) -> pd.DataFrame:
    """Compute a model's probability of each state or of each query.

    Parameters
    ----------
    network : str or Network
        The causal network, such as `"YA->X, YB->X"`.
    model : str, Model or subclass of Model
        A built-in model's name, the path of a Python file that defines a model, or the model itself.
    parameters : mapping or pandas.Series
        Parameter values by name, or one row of `fits.csv` or `Results.fits`. Of a row, only the network's and the
        model's parameters are read, so `scale` is not applied.
    queries : str or sequence of str, optional
        Queries such as `"YA|X=1,YB=0"`, `"YA|do(X=1)"`, `"YA=1,YB=0|X=1"` or `"member(YA=1,YB=1,X=0)"`.

    Returns
    -------
    pandas.DataFrame
        With `queries`, the columns `query` and `probability`. Otherwise one row per state, with a column for each
        variable and `probability`.

    Raises
    ------
    InputError
        If the network, model or a query is invalid, or a parameter is unknown, missing or out of range.
    """
    network = Network.parse(network)
    bound, values = _bind_model(find_model(model), network, parameters)
    if not len(queries):
        return pd.DataFrame(network.states, columns=network.variables).assign(
            probability=bound.predict_joint(values)[:, 0]
        )
    texts, parsed = _parse_queries(queries, network)
    return pd.DataFrame({"query": texts, "probability": bound.predict_answers(values, parsed)[:, 0]})


def response_distribution(network: str | Network, parameters: Parameters, queries: str | Sequence[str]) -> pd.DataFrame:
    """Compute the Bayesian sampler's exact distribution of responses, before response noise.

    Parameters
    ----------
    network : str or Network
        The causal network, with at most 6 variables.
    parameters : mapping or pandas.Series
        The values of the network's parameters, `chain_length` and `beta`, as for `predict`.
    queries : str or sequence of str
        Queries such as `"YA|X=1,YB=0"`.

    Returns
    -------
    pandas.DataFrame
        The columns `query`, `response` (from 0 to 1) and `probability`, with one row per possible response.

    Raises
    ------
    InputError
        If the network or a query is invalid, or a parameter is unknown, missing or out of range.
    """
    network, model = Network.parse(network), BayesianSampler()
    bound, values = _bind_model(model, network, parameters)
    world, model_values = bound.unpack_values(values)
    del model_values["noise"]
    texts, parsed = _parse_queries(queries, network)
    columns = {}
    for group in reduce_queries(model, network, parsed)[0]:
        distributions = model.iter_distributions(
            world.apply_intervention(group.intervened), group.queries, **model_values
        )
        _, responses, probabilities, rows = next(distributions)
        for index, row in zip(group.rows, rows, strict=True):
            columns[texts[index]] = pd.Series(probabilities[row]).groupby(responses.round(12)).sum()
    wide = pd.DataFrame(columns, columns=pd.Index(texts, name="query"))
    long = wide.rename_axis("response").reset_index().melt("response", value_name="probability")
    return long.loc[long["probability"] > 0, ["query", "response", "probability"]].reset_index(drop=True)


def run_chains(network: str | Network, parameters: Parameters, *, chains: int = 1, seed: int = 0) -> pd.DataFrame:
    """Run stochastic chains of the causal sampler.

    Parameters
    ----------
    network : str or Network
        The causal network, with at most 1,000 variables.
    parameters : mapping or pandas.Series
        The values of the network's parameters and an integer `chain_length`, as for `predict`.
    chains : int
        The number of independent chains.
    seed : int
        The seed of the random number generator.

    Returns
    -------
    pandas.DataFrame
        The visited states, with a column for each variable, indexed by `chain` and `step`.

    Raises
    ------
    InputError
        If the network or a parameter is invalid, `chains` is below 1, or the result would exceed 200 million values.
    """
    network, rng = Network.parse(network), np.random.default_rng(seed)
    bound, values = _bind_model(Sampler(), network, parameters)
    chain_length, variable_count = values["chain_length"], len(network.variables)
    if not chain_length.is_integer():
        raise InputError(f"chain_length must be an integer for stochastic chains, got {chain_length:g}.")
    if chains < 1:
        raise InputError(f"chains must be at least 1, got {chains}.")
    if (value_count := chains * int(chain_length) * variable_count) > MAX_SAMPLED_VALUES:
        raise InputError(
            f"chains x chain_length x variables must be at most {MAX_SAMPLED_VALUES:,}, got {value_count:,}. "
            "Run fewer chains in each call."
        )
    world, _ = bound.unpack_values(values)
    if world.has_prototypes:
        starts = np.array(network.prototypes, dtype=np.int64)[(rng.random(chains) < values["start_bias"]).astype(int)]
    else:
        starts = rng.integers(2, size=(chains, variable_count))
    proposal_shape = (chains, int(chain_length) - 1)
    flips, uniforms = rng.integers(variable_count, size=proposal_shape), rng.random(proposal_shape)
    visited = sample_chains(build_network_arrays(network), world.base, world.strength, starts, flips, uniforms)
    index = pd.MultiIndex.from_product([range(chains), range(int(chain_length))], names=["chain", "step"])
    return pd.DataFrame(visited.reshape(-1, variable_count), index=index, columns=network.variables)


def _bind_model(model: Model, network: Network, parameters: Parameters) -> tuple[BoundModel, dict[str, float]]:
    if isinstance(parameters, pd.DataFrame):
        raise InputError(f"parameters must be one row, such as fits.iloc[0], got a table of {len(parameters)} rows.")
    values = {str(name): value for name, value in parameters.items()}
    # Every fitted row has a `loss`, which is a reserved name. Elsewhere an unknown name is an error.
    if "loss" in values:
        names = {*NETWORK_PARAMETERS, *(parameter.name for parameter in model.parameters)}
        # csv.DictReader gives "" for an empty cell, and pandas gives NaN.
        fitted = {name: v for name, v in values.items() if get_base_name(name) in names and pd.notna(v) and v != ""}
        values = {parameter.name: parameter.low for parameter in model.parameters if parameter.optional} | fitted
    # The Bayesian sampler's `noise` affects only `rating_probabilities`.
    return BoundModel.from_values(model, network, values, optional=["noise"])


def _parse_queries(queries: str | Sequence[str], network: Network) -> tuple[list[str], list[Query]]:
    texts = list(dict.fromkeys([queries] if isinstance(queries, str) else queries))
    return texts, [Query.parse(text, network) for text in texts]
