"""Measures the neglect of alternative causes, and what it would cost a resource-rational reasoner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...experiment import Query
from ...experiment.causal.alternative_causes import DIAGNOSIS, DIRECTIONS, PREDICTION, classify_direction
from ..common.jit import Floats
from ..fitting.model_fit import ModelFit
from ..models import Normative, World
from ..models.neglect import Neglect, compute_answer_extremes, get_neglect_sign
from ..statistics.hypothesis_tests import Estimate, t_test
from ..submodels.losses import Loss, build_belief
from ..tasks.ratings.task import TASK as RATINGS
from .group_fit import GroupFit

PLOTTED_LEAKS, FINE_LEAKS = (np.geomspace(0.001, 0.9, count) for count in (30, 1000))
TABULATED_LEAKS = (0.01, 0.05, 0.2)
LOSSES = (Loss("kl"), Loss("sample"), Loss("maximise"))
MIN_FULL_SHIFT = 1.0  # in points; a share of a smaller shift would be mostly noise


@dataclass(frozen=True, eq=False)
class NeglectCondition:
    """The ratings of the participants who learned one network. A direction is prediction or diagnosis."""

    group: GroupFit
    name: str
    ratings: pd.DataFrame

    @cached_property
    def _means(self) -> pd.DataFrame:
        return self.ratings.pivot_table("rating", "participant", "query")

    @cached_property
    def pairs(self) -> dict[str, list[tuple[Query, Query]]]:
        """By direction, each query that neglect would change, with the same query mentioning all alternatives."""
        network, pairs = self.group.data.network, {}
        for query in (Query.parse(str(text), network) for text in self._means):
            silent = query.without_mentions
            is_paired = self._means.reindex(columns=[str(silent), str(query)]).notna().all(axis=1).any()
            if (
                query.mentioned
                and is_paired
                and get_neglect_sign(network, silent)
                and not get_neglect_sign(network, query)
            ):
                pairs.setdefault(classify_direction(network, query), []).append((silent, query))
        return {name: pairs[name] for name in DIRECTIONS if name in pairs}

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """By participant and direction, the points by which omitting the mention moved ratings toward neglect."""
        network, means, shifts = self.group.data.network, self._means, {}
        for name, pairs in self.pairs.items():
            signed = [
                get_neglect_sign(network, silent) * (means[str(silent)] - means[str(full)]) for silent, full in pairs
            ]
            shifts[name] = pd.concat(signed, axis=1).mean(axis=1)
        return pd.DataFrame(shifts)

    @cached_property
    def shift_estimates(self) -> dict[str, Estimate]:
        return _estimate_shifts([self])

    @cached_property
    def fit(self) -> ModelFit | None:
        """The fit that supplies the network's parameters. Neglect biases those of every model but its own."""
        fits = [fit for fit in self.group.tasks[RATINGS.name].fits if fit.table["aic"].notna().any()]
        return min(fits, key=lambda fit: (fit.name != Neglect.name, fit.name != Normative.name), default=None)

    @cached_property
    def medians(self) -> pd.Series:
        """Of each fitted parameter, over the participants who have an AIC."""
        return self.fit.table.dropna(subset="aic").median(numeric_only=True) if self.fit else pd.Series()

    @cached_property
    def _world(self) -> World:
        assert self.fit
        model = self.fit.model
        return model.unpack_values({name: self.medians.get(name, p.fixed) for name, p in model.parameters.items()})[0]

    @cached_property
    def _has_leak(self) -> np.ndarray:
        network = self.group.data.network
        return np.array([name not in network.roots for name in network.variables])

    @cached_property
    def leak(self) -> float:
        return float(self._world.base[self._has_leak].mean())

    def _predict_answers(self, direction_name: str, world: World) -> Floats:
        """The full and the neglectful answers, each with a row for each query."""
        return np.stack([compute_answer_extremes(world, silent) for silent, _ in self.pairs[direction_name]], axis=1)

    @cached_property
    def full_shifts(self) -> pd.Series:
        """By direction, the shift under complete neglect."""
        if not self.fit:
            return pd.Series(np.nan, list(self.pairs))
        shifts = {name: np.ptp(self._predict_answers(name, self._world), axis=0).mean() for name in self.pairs}
        return self.medians.get("scale", 100) * pd.Series(shifts)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """`shifts` as a share of `full_shifts`."""
        return (self.shifts / self.full_shifts.where(self.full_shifts >= MIN_FULL_SHIFT)).reindex(columns=DIRECTIONS)

    @cached_property
    def mean_shares(self) -> pd.Series:
        return self.shares.mean()

    def _compute_losses(self, leaks: Sequence[float] | Floats, loss: Loss = LOSSES[0]) -> pd.DataFrame:
        """The loss from neglect in each direction, with each of `leaks` in place of the fitted leak."""
        base = np.where(self._has_leak[:, None], leaks, self._world.base)
        world = World(self._world.network, base, np.repeat(self._world.strength, len(leaks), axis=1))
        losses = {
            name: loss(*map(build_belief, self._predict_answers(name, world))).mean(axis=0) for name in self.pairs
        }
        return pd.DataFrame(losses, index=pd.Index(leaks, name="leak"))

    @cached_property
    def fitted_losses(self) -> pd.Series:
        return self._compute_losses([self.leak]).iloc[0]

    @cached_property
    def loss_curves(self) -> pd.DataFrame:
        return self._compute_losses(PLOTTED_LEAKS)

    @cached_property
    def loss_table(self) -> pd.DataFrame:
        leaks = [*TABULATED_LEAKS, self.leak]
        tables = {loss.label: self._compute_losses(leaks, loss).T for loss in LOSSES}
        columns = [*(f"leak {leak}" for leak in TABULATED_LEAKS), "fitted leak"]
        return pd.concat(tables, names=["loss", "direction"]).set_axis(columns, axis=1).reset_index()

    @cached_property
    def cheaper_ranges(self) -> list[tuple[str, float, float]]:
        """Each range of leaks, as the direction in which neglect loses less, and the range's ends."""
        cheaper = self._compute_losses(FINE_LEAKS).idxmin(axis=1)
        starts = cheaper[cheaper != cheaper.shift()]
        return list(zip(map(str, starts), starts.index, [*starts.index[1:], FINE_LEAKS[-1]], strict=True))


@dataclass(frozen=True)
class NeglectAnalysis:
    """A design's label is empty if there is only one design. Inner keys are directions."""

    conditions: list[NeglectCondition]
    shifts_by_design: dict[str, dict[str, Estimate]]
    asymmetry_by_design: dict[str, Estimate]  # the share in prediction minus that in diagnosis
    shifts_by_sample: dict[str, dict[str, Estimate]]  # each network, each level of `by`, and with the excluded


def analyze_neglect(groups: Sequence[GroupFit]) -> NeglectAnalysis | None:
    """Return None unless a participant rated a query both with and without a mention of its alternative causes."""
    groups = [group for group in groups if RATINGS.name in group.tasks]
    named = zip(groups, _label_conditions(groups), strict=True)
    candidates = (NeglectCondition(group, name, group.tasks[RATINGS.name].answers) for group, name in named)
    if not (conditions := [condition for condition in candidates if condition.pairs]):
        return None
    designs = dict(_group_by_design(conditions))
    samples = {condition.name: [condition] for condition in conditions}
    for label, pooled in designs.items():
        for condition in (condition for condition in pooled if "condition" in condition.ratings):
            for level, ratings in condition.ratings.groupby("condition"):
                samples.setdefault(f"level {level}{label}", []).append(replace(condition, ratings=ratings))
        if excluded := [
            replace(condition, ratings=data.tables[RATINGS.name])
            for condition in pooled
            if (data := condition.group.data.excluded) and RATINGS.name in data.tables
        ]:
            samples[f"all, with the excluded{label}"] = pooled + excluded
    return NeglectAnalysis(
        conditions,
        {label: _estimate_shifts(pooled) for label, pooled in designs.items()},
        {label: _estimate_asymmetry(pooled) for label, pooled in designs.items()},
        {name: _estimate_shifts(pooled) for name, pooled in samples.items()},
    )


def _group_by_design(conditions: list[NeglectCondition]) -> Iterator[tuple[str, list[NeglectCondition]]]:
    designs = dict.fromkeys(condition.group.data.design for condition in conditions)
    for design in designs:
        label = f" (design {design or 'unstated'})" if len(designs) > 1 else ""
        yield label, [condition for condition in conditions if condition.group.data.design == design]


def _label_conditions(groups: Sequence[GroupFit]) -> list[str]:
    """Such as 'weak alternative', if that distinguishes the conditions. Otherwise, their networks."""
    names, networks = [], [group.data.network for group in groups]
    for group, network in zip(groups, networks, strict=True):
        queries = group.tasks[RATINGS.name].answers["query"].unique()
        mentioned = {name for text in queries for name in Query.parse(text, network).mentioned}
        grades = {link.grade for link in network.links if mentioned.intersection(link.causes)}
        if len(grades) == 1 and all(grades):
            names.append(f"{grades.pop()} alternative")
    if len(names) < len(groups) or len(set(names)) < len(set(networks)):
        names = list(map(str, networks))
    if len(set(names)) < len(names):
        return [f"{name}, {group.data.design}" for name, group in zip(names, groups, strict=True)]
    return names


def _estimate_shifts(conditions: list[NeglectCondition]) -> dict[str, Estimate]:
    shifts = pd.concat([condition.shifts for condition in conditions])
    return {name: t_test(shifts[name]) for name in DIRECTIONS if name in shifts}


def _estimate_asymmetry(conditions: list[NeglectCondition]) -> Estimate:
    """Each participant's difference of shares is weighted by the precision with which their condition measures it."""
    shares = pd.concat(
        condition.shares.assign(precision=1 / (condition.full_shifts**-2).sum(skipna=False)) for condition in conditions
    ).dropna()
    return t_test((shares[PREDICTION] - shares[DIAGNOSIS]) * shares["precision"] / shares["precision"].mean())
