"""The hierarchical fits of a whole study, as tables and files."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...experiment import InputError, format_suggestion
from ..common.frames import concat_nonempty
from ..common.output_files import TABLES, write_csv
from .arviz_export import build_data_tree
from .group import GroupPosterior

POPULATION_COLUMNS = ("task", "model", "parameter", "condition", "median", "low", "high", "sd", "rhat", "ess")
POPULATION_FILE, INDIVIDUALS_FILE, DRAWS_FILE = "population.csv", "individuals.csv", "draws.nc"
REPORT_TABLES = {
    name: f"{TABLES}/hierarchical_{name}.csv" for name in ("effects", "comparison", "joint", "checks", "priors")
}
HIERARCHICAL_FILES = (POPULATION_FILE, INDIVIDUALS_FILE, DRAWS_FILE, *REPORT_TABLES.values())


class HierarchicalResults:
    """The value of `Results.hierarchical`. Each table is computed on first access. See docs/hierarchical.md."""

    def __init__(
        self, groups: Sequence[GroupPosterior], labels: Sequence[Mapping[str, Any]], pooled_label: str
    ) -> None:
        """`labels` are each group's identifying columns. `pooled_label` is the `network` of a fit across networks."""
        self.groups, self._labels, self._pooled_label = groups, labels, pooled_label

    @property
    def converged(self) -> bool:
        """Whether every fit has converged."""
        return all(posterior.converged for group in self.groups for posterior in group.posteriors.values())

    @property
    def population(self) -> pd.DataFrame:
        """Each parameter's population median with its 95% interval, the SD between people, R-hat and ESS."""
        table = self._concat_tables(lambda group: group.population)
        return table.reindex(columns=[*POPULATION_COLUMNS, "converged", *self._labels[0]])

    @property
    def individuals(self) -> pd.DataFrame:
        """Each participant's shrunken estimates, with 95% intervals."""
        return self._concat_tables(lambda group: group.individuals)

    @property
    def effects(self) -> pd.DataFrame:
        """The difference between each two conditions in each parameter of `vary`."""
        return self._concat_tables(lambda group: group.effects)

    @property
    def comparison(self) -> pd.DataFrame:
        """Each model's predictive accuracy for a new person, and the share of people whom it describes."""
        return self._concat_tables(lambda group: group.comparison)

    @property
    def joint(self) -> pd.DataFrame:
        """The predictive accuracy of sharing a model's own parameters between tasks, against separate fits."""
        return self._concat_tables(lambda group: group.joint_comparison)

    @property
    def checks(self) -> pd.DataFrame:
        """Posterior predictive checks of the means, the effects and the distribution of answers."""
        return self._concat_tables(lambda group: group.checks)

    @property
    def priors(self) -> pd.DataFrame:
        """Each prior, and how far rescaling the priors moves each estimate."""
        return self._concat_tables(lambda group: group.priors)

    def to_arviz(self, task: str, model: str, group: int = 1) -> Any:
        """Return the draws of one fit in ArviZ's format.

        Parameters
        ----------
        task, model : str
            As in `population`, such as "ratings" and "sampler".
        group : int, default 1
            The number of the network or design, as in the report.

        Returns
        -------
        xarray.DataTree

        Raises
        ------
        InputError
            If there is no such fit.
        """
        if not 1 <= group <= len(self.groups):
            raise InputError(f"group must be from 1 to {len(self.groups)}, got {group}.")
        posteriors = self.groups[group - 1].posteriors
        if (task, model) not in posteriors:
            suggestion = format_suggestion(f"{task}/{model}", ["/".join(key) for key in posteriors])
            raise InputError(f"There is no hierarchical fit of {model} to {task}. {suggestion}")
        return build_data_tree(posteriors[task, model], simulated=bool(self._labels[group - 1]["simulated"]))

    def write(self, output_directory: Path, *, report: bool, draws: bool) -> None:
        """Write the main tables into the existing `output_directory`, and optionally the others and the draws."""
        write_csv(self.population, output_directory / POPULATION_FILE, digits=6)
        files = {"individuals": INDIVIDUALS_FILE, **(REPORT_TABLES if report else {})}
        for name, file in files.items():
            if len(table := getattr(self, name)):
                (output_directory / file).parent.mkdir(exist_ok=True)
                write_csv(table, output_directory / file, digits=6)
        if draws:
            from xarray import DataTree

            trees = {}
            for number, group in enumerate(self.groups, 1):
                prefix = f"group{number}/" if len(self.groups) > 1 else ""
                trees |= {prefix + "/".join(key): self.to_arviz(*key, number) for key in group.posteriors}
            DataTree.from_dict(trees).to_netcdf(output_directory / DRAWS_FILE, engine="h5netcdf")

    def _concat_tables(self, get_table: Callable[[GroupPosterior], pd.DataFrame]) -> pd.DataFrame:
        tables = []
        for group, labels in zip(self.groups, self._labels, strict=True):
            if len(table := get_table(group).assign(**labels)):
                pooled_tasks = [task for (task, _), each in group.posteriors.items() if each.model.is_pooled]
                table.loc[table["task"].isin(pooled_tasks), "network"] = self._pooled_label
                tables.append(table)
        return concat_nonempty(tables)
