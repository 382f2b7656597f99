"""The draws of one hierarchical fit, and their summaries. ArviZ is slow to import, so it loads on use."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..common.jit import Floats
from .population_model import PopulationModel, Term
from .sampler import Tuning
from .scales import to_values

MAX_RHAT = 1.01
MIN_ESS = 400
QUANTILES = {"median": 0.5, "low": 0.025, "high": 0.975}


def load_array_stats() -> Any:
    from arviz_stats.base import array_stats  # pyright: ignore[reportPrivateImportUsage]

    return array_stats


def summarize_draws(draws: Floats, axis: int | None = None) -> dict[str, Any]:
    """Return the median and the central 95% interval."""
    return dict(zip(QUANTILES, np.quantile(draws, list(QUANTILES.values()), axis=axis), strict=True))


@dataclass(frozen=True, eq=False)
class Posterior:
    model: PopulationModel
    tuning: Tuning
    population: Floats  # (2, chain, draw, dimension): mean and SD on the sampled scale
    deviates: Floats  # (dimension, chain, draw, person)
    iteration_count: int  # of each chain, after the warm-up
    impossible: list[str]  # the participants for whom some chain found no setting that can give their answers

    def get_mean_draws(self, term: Term) -> Floats:
        """Return the population's mean on the sampled scale, with shape (chain, draw)."""
        return self.population[0, ..., term.dimensions] @ term.loadings

    def get_sd_draws(self, term: Term) -> Floats:
        """Return the SD between people on the sampled scale, with shape (chain, draw)."""
        return np.sqrt(self.population[1, ..., term.dimensions] ** 2 @ term.loadings**2)

    def get_median_draws(self, term: Term) -> Floats:
        """Return the population's median on the parameter's own scale, with shape (chain, draw)."""
        return to_values(term.parameter, self.get_mean_draws(term))

    def get_person_draws(self, term: Term) -> Floats:
        """Return the value of each of `term.person_indices` on the sampled scale, with shape (person, chain, draw)."""
        return np.einsum("d,dcsp->pcs", term.loadings, self.deviates[term.dimensions][..., term.person_indices])

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """For each term, the worst R-hat and bulk or tail effective sample size of its mean and its SD."""
        stats = load_array_stats()
        draws = np.array([[self.get_mean_draws(term), self.get_sd_draws(term)] for term in self.model.terms])
        ess = np.minimum(stats.ess(draws), stats.ess(draws, method="tail", prob=(0.05, 0.95)))
        return pd.DataFrame({"rhat": stats.rhat(draws).max(axis=1), "ess": ess.min(axis=1)})

    @property
    def converged(self) -> bool:
        rhat, ess = self.diagnostics["rhat"], self.diagnostics["ess"]
        return not self.impossible and bool(((rhat < MAX_RHAT) & (ess >= MIN_ESS)).all())

    @cached_property
    def population_table(self) -> pd.DataFrame:
        rows = [
            {"parameter": term.name, "condition": term.condition}
            | summarize_draws(self.get_median_draws(term))
            | {"sd": np.median(self.get_sd_draws(term))}
            for term in self.model.terms
        ]
        return self.add_labels(pd.DataFrame(rows).join(self.diagnostics))

    @cached_property
    def person_table(self) -> pd.DataFrame:
        """Each person's shrunken estimate of each term."""
        tables = []
        for term in self.model.terms:
            draws = self.get_person_draws(term)
            keys = {"participant": self.model.participants[term.person_indices], "parameter": term.name}
            summary = summarize_draws(to_values(term.parameter, draws).reshape(len(draws), -1), axis=1)
            rhat = load_array_stats().rhat(draws, method="split")
            tables.append(pd.DataFrame({**keys, "condition": term.condition, **summary, "rhat": rhat}))
        return self.add_labels(pd.concat(tables, ignore_index=True))

    @cached_property
    def effect_table(self) -> pd.DataFrame:
        """For each varied parameter and pair of levels, the population's median in `condition` minus `reference`."""
        rows = []
        for reference, term in combinations(self.model.terms, 2):
            if term.name == reference.name:
                differences = self.get_median_draws(term) - self.get_median_draws(reference)
                keys = {"parameter": term.name, "condition": term.condition, "reference": reference.condition}
                rows.append(keys | summarize_draws(differences) | {"probability_positive": (differences > 0).mean()})
        return self.add_labels(pd.DataFrame(rows))

    def add_labels(self, table: pd.DataFrame) -> pd.DataFrame:
        labels = {"task": self.model.task_name, "model": self.model.model_name}
        return table.assign(**labels, converged=self.converged)[[*labels, *table.columns, "converged"]]
