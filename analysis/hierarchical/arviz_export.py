"""Converts a posterior to ArviZ's format. ArviZ is slow to import, so it loads on use."""

from typing import Any

import numpy as np

from .posterior import Posterior
from .scales import to_values


def build_data_tree(posterior: Posterior, *, simulated: bool = False) -> Any:
    """Return an `xarray.DataTree`, whose group `posterior` has `population_median`, `_mean`, `_sd` and `person`."""
    from arviz_base import from_dict

    model = posterior.model
    getters = {"median": posterior.get_median_draws, "mean": posterior.get_mean_draws, "sd": posterior.get_sd_draws}
    draws = {f"population_{name}": np.stack(list(map(get, model.terms)), axis=-1) for name, get in getters.items()}
    dimensions = {name: ["parameter"] for name in draws}
    coordinates = {"parameter": [term.label for term in model.terms]}
    individuals = np.full((*draws["population_sd"].shape, len(model.participants)), np.nan, np.float32)
    for index, term in enumerate(model.terms):
        values = to_values(term.parameter, posterior.get_person_draws(term))
        individuals[:, :, index, term.person_indices] = values.transpose(1, 2, 0)
    draws["person"], dimensions["person"] = individuals, ["parameter", "participant"]
    coordinates["participant"] = list(map(str, model.participants))
    tree = from_dict({"posterior": draws}, coords=coordinates, dims=dimensions)
    # NetCDF has no Boolean attributes. Without ArviZ's timestamp, equal draws give equal files.
    tree["posterior"].attrs = {
        "inference_library": "pennylab",
        "task": model.task_name,
        "model": model.model_name,
        "converged": int(posterior.converged),
        "simulated": int(simulated),
    }
    return tree
