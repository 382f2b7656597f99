"""Hierarchical models and data sets that tests and benchmarks share."""

import numpy as np
import pandas as pd

from pennylab.analysis.fitting.model_fit import FitOptions
from pennylab.analysis.fitting.parameter_space import Constraints
from pennylab.analysis.hierarchical.population_model import PopulationModel
from pennylab.analysis.hierarchical.units import build_units
from pennylab.analysis.models import Sampler
from pennylab.analysis.tasks.base import TaskFit
from pennylab.analysis.tasks.observation import Prior, find_observation_model
from pennylab.analysis.tasks.ratings.observation import RatingObservations
from pennylab.analysis.tasks.registry import TASKS
from pennylab.experiment import Network
from pennylab.experiment.causal.graph_analysis import generate_standard_queries

NETWORK = Network.parse("CA->E, CB->E")
QUERIES = [str(query) for query in generate_standard_queries(NETWORK)]
# With these, the sampled scales are the plain log odds and logarithms.
WIDE_BOUNDS = dict.fromkeys(("base_rate", "strength", "background"), (0, 1)) | {"response_slope": (0.01, 100)}


class GaussianRatings(RatingObservations):
    """Ratings with plain Gaussian noise, which other software can reproduce in a few lines."""

    priors = RatingObservations.priors | {"chain_length": Prior(0, 1.5, 1)}

    def __init__(self, task_fit, model):
        super().__init__(task_fit, model)
        self.parameters = [parameter for parameter in self.parameters if parameter.name != "midpoint_rate"]
        table = self.answers.pivot(index="query", columns="participant", values="rating")
        self.ratings = np.ascontiguousarray(table.to_numpy(float)[:, None])

    def compute_log_likelihood(self, values):
        errors = self._predict_ratings(values).reshape(len(self.ratings), -1, self.unit_count) - self.ratings
        noise = values["rating_noise"]
        return -0.5 * np.einsum("qcu,qcu->cu", errors, errors).ravel() / noise**2 - len(errors) * np.log(noise)

    def simulate_responses(self, values, rng):
        settings = self.index_settings(values)
        expected = self._predict_ratings(values)[self.noise.cell_index, settings]
        return rng.normal(expected, values["rating_noise"][settings])


def build_design(task, person_count):
    """Return answers with the usual trials of ratings or pennies, and placeholders for the responses."""
    if task == "pennies":
        sheet = pd.DataFrame({"state": range(8), "pennies": [8, *[6] * 7]})
    else:
        sheet = pd.DataFrame({"query": QUERIES, "rating": np.arange(len(QUERIES)) * 3.0 + 1})
    return pd.DataFrame({"participant": range(person_count)}).merge(sheet, how="cross")


def build_population_model(task, answers, observation_type=None, *, model=None, bounds=None, vary=None):
    """Return the hierarchical model of `answers`, without the point fits that `fit` would run first."""
    model = model or Sampler()
    task_fit = TaskFit(
        TASKS[task], NETWORK, answers, FitOptions([model], Constraints(bounds=bounds or {}), vary=vary or {}), []
    )
    observation_type = observation_type or find_observation_model(TASKS[task])
    units = build_units(task_fit, model, observation_type)
    return PopulationModel(model, [units], {})


def simulate_population(model, mean, sd, rng):
    """Return the answers of people drawn from a population on the sampled scale, and their deviates."""
    (component,) = model.components
    deviates = rng.normal(mean, sd, (1, len(model.participants), len(mean))).transpose(2, 0, 1).copy()
    observation = component.observation
    responses = observation.simulate_responses(component.compute_values(deviates), rng)[0]
    ids = model.participants[component.person_index[observation.answers["participant"]]]
    return observation.answers.assign(participant=ids, **{observation.response_column: responses}), deviates[:, 0]
