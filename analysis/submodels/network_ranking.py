"""Ranks the submodels of a network for one query."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ...experiment import InputError, Network, Query, format_suggestion
from ..common.jit import Floats
from ..models import START_BIAS, BoundModel, Normative
from ..models.kernels import compute_expected_visits
from .candidates import COSTS, CUTS, Candidates
from .inference_problem import InferenceProblem
from .losses import PRICE, Loss
from .ranking import Ranking, check_price

STATE_BATCH_SIZE = 1 << 19
MAX_SAMPLES = 10_000
MAX_LENGTHS = 100
MAX_SAMPLED_SUBMODELS = 10_000
MAX_CHAIN_STEPS = 2_000_000_000  # states x samples, over all submodels
COST_LABELS = {"nodes": "nodes", "links": "links", "treewidth": "tree width"}


def frame(
    network: str | Network,
    parameters: Mapping[str, float],
    query: str,
    observe: str | Sequence[str] = (),
    *,
    loss: str = "kl",
    exponent: float | None = None,
    cut: str = "nodes",
    cost: str | None = None,
    price: float = PRICE,
    samples: Sequence[int] = (),
) -> Ranking:
    """Rank a network's submodels by expected loss + price x cost. See docs/submodels.md.

    Parameters
    ----------
    network : str or Network
    parameters : mapping
        The network's base rates, strengths and backgrounds.
    query : str
        Such as "B|D=1".
    observe : str or sequence of str, optional
        Further variables that will be observed. The loss is averaged over their values.
    loss : {"kl", "sample", "luce", "maximise"}, default "kl"
    exponent : float, optional
        The exponent of the loss "luce".
    cut : {"nodes", "links"}, default "nodes"
        What a submodel may drop.
    cost : {"nodes", "links", "treewidth"}, optional
        By default, the same as `cut`.
    price : float, default 0.02
        The loss that one unit of cost is worth.
    samples : sequence of int, optional
        Chain lengths at which to sample each submodel. By default, inference is exact.

    Returns
    -------
    Ranking

    Raises
    ------
    InputError
        If an argument is invalid, or there are too many submodels.
    """
    rule, cut = Loss.from_name(loss, exponent), _parse_choice("cut", cut, CUTS)
    cost, price = _parse_choice("cost", cost or cut, COSTS), check_price(price)
    problem = _build_problem(Network.parse(network), parameters, query, observe)
    candidates = Candidates.from_network(problem.relevant, problem.query.target, problem.known, cut)
    lengths = _validate_chain_lengths(samples, candidates)
    evaluated = (
        _evaluate_by_sampling(problem, candidates, rule, lengths)
        if lengths
        else _evaluate_exactly(problem, candidates, rule)
    )
    losses, answers = map(np.concatenate, zip(*evaluated, strict=True))

    submodels, dropped = candidates.describe_submodels()
    table = pd.DataFrame({"submodel": submodels, "dropped": dropped})
    costs, label = candidates.compute_costs(cost), COST_LABELS[cost]
    if lengths:
        table = table.merge(pd.DataFrame({"samples": lengths}), how="cross")
        # A lone variable has no links and no width, but its samples are not free.
        costs = np.outer(costs + (cost != "nodes"), lengths).ravel()
        label = f"{label if cost == 'nodes' else f'({label} + 1)'} × samples"
    if not problem.observed:
        table["answer"] = answers
    observed = f", observing {', '.join(problem.observable)}" if problem.observable else ""
    return Ranking.from_table(
        table.assign(loss=losses, cost=costs),
        price,
        title=f"P({problem.query}){observed}",
        loss_label=rule.label,
        cost_label=label,
        irrelevant=[name for name in problem.world.network.variables if name not in candidates.network.variables],
    )


def _parse_choice(option: str, value: str, known: Sequence[str]) -> str:
    if (normalized := "".join(filter(str.isalpha, value.lower()))) not in known:
        raise InputError(f"There is no {option} '{value}'. {format_suggestion(value, known)}")
    return normalized


def _build_problem(
    network: Network, parameters: Mapping[str, float], text: str, observe: str | Sequence[str]
) -> InferenceProblem:
    query = Query.parse(text, network)
    if not query.is_simple:
        raise InputError(f"Submodels need a query about one variable, without do() or member(), got '{text}'.")
    if query.mentioned:
        name = min(query.mentioned)
        raise InputError(f"In the query '{text}', give {name} a value, or leave it out and observe it.")
    names = observe.replace(",", " ").split() if isinstance(observe, str) else observe
    observable = list(dict.fromkeys(network.find_variable(name) for name in names))
    if repeated := query.named.intersection(observable):
        raise InputError(f"{min(repeated)} is in the query '{text}', so it cannot also be observed.")
    bound, values = BoundModel.from_values(Normative(), network, parameters)
    return InferenceProblem(bound.unpack_values(values)[0], query, observable)


def _validate_chain_lengths(samples: Sequence[int], candidates: Candidates) -> list[int]:
    for length in samples:
        if not (1 <= length <= MAX_SAMPLES and length == int(length)):
            raise InputError(f"samples must be integers from 1 to {MAX_SAMPLES:,}, got {length:g}.")
    lengths = sorted(set(map(int, samples)))
    if len(lengths) > MAX_LENGTHS:
        raise InputError(f"There are {len(lengths):,} numbers of samples, and the limit is {MAX_LENGTHS}.")
    if lengths and len(candidates) > MAX_SAMPLED_SUBMODELS:
        raise InputError(
            f"There are {len(candidates):,} submodels, and with samples the limit is {MAX_SAMPLED_SUBMODELS:,}. "
            "Cut nodes instead."
        )
    # The chains of one submodel run in parallel, up to the longest length.
    max_length = MAX_CHAIN_STEPS // (int((1 << candidates.compute_costs("nodes")).sum()) * max(len(lengths), 1))
    if lengths and lengths[-1] > max_length:
        raise InputError(
            f"With {len(candidates):,} submodels and {len(lengths)} numbers of samples, the largest may be "
            f"{max_length:,}, but is {lengths[-1]:,}."
        )
    return lengths


def _evaluate_exactly(problem: InferenceProblem, candidates: Candidates, loss: Loss) -> Iterator[tuple[Floats, Floats]]:
    """A cut link is one of strength 0, so many submodels are computed at once, as settings of one network."""
    network = problem.relevant
    batch_size = STATE_BATCH_SIZE >> len(network.variables)
    for first in range(0, len(candidates), batch_size):
        kept = np.ascontiguousarray(candidates.links[first : first + batch_size].T)
        yield problem.evaluate_joint(network, problem.build_world(network, kept).normative, loss)


def _evaluate_by_sampling(
    problem: InferenceProblem, candidates: Candidates, loss: Loss, lengths: list[int]
) -> Iterator[tuple[Floats, Floats]]:
    """A chain spends its steps on the variables that are kept, so each submodel is a network of its own."""
    chain_length, start_bias = np.array(lengths, dtype=float), np.full(len(lengths), START_BIAS.fixed)
    for row in range(len(candidates)):
        world = problem.build_world(candidates.get_submodel(row))
        true = np.repeat(world.normative, len(lengths), axis=1)
        visits = compute_expected_visits(true, *world.start_states, start_bias, chain_length, False)
        yield problem.evaluate_joint(world.network, visits, loss)
