"""Null replicates of each participant's ratings."""

import numpy as np
import pandas as pd

from ...common.jit import Floats
from ...fitting.model_fit import ModelFit
from ..base import NullSimulator, TaskFit
from ..null_replicates import FINITE_DIFFERENCE_STEP, ResidualModel, perturb_parameters
from .effects import get_contrasts


class RatingNullSimulator(NullSimulator):
    def __init__(self, task_fit: TaskFit, normative: ModelFit) -> None:
        self.network, ratings, options = task_fit.network, task_fit.answers, task_fit.options
        participant_index = normative.table.index.get_indexer(pd.Index(ratings["participant"]))
        query, texts = pd.factorize(ratings["query"], sort=True)
        order = np.lexsort((ratings["rating"], query, participant_index))
        self.answers, self.participant_index = ratings.iloc[order], participant_index[order]
        query_types = (
            texts
            if options.constraints.list_separate_names(self.network)
            else texts.map(get_contrasts(task_fit).type_by_query)
        )
        type_indices, names = pd.factorize(query_types, sort=True)
        self.type_index, shape = type_indices[query[order]], (len(normative.table), len(names))

        def sum_by_type(values: Floats | None) -> Floats:
            return np.bincount(
                self.participant_index * shape[1] + self.type_index, values, shape[0] * shape[1]
            ).reshape(shape)

        self.trials = trials = sum_by_type(None)
        divisor = np.maximum(trials, 1)
        observed, fitted = (
            sum_by_type(self.answers["rating"].to_numpy()) / divisor,
            sum_by_type(normative.predict_ratings(self.answers)) / divisor,
        )
        space = options.create_space(normative.model.model, self.network)
        slopes = [
            (sum_by_type(perturbed.predict_ratings(self.answers)) / divisor - fitted) / FINITE_DIFFERENCE_STEP
            for perturbed in perturb_parameters(normative, space)
        ]
        slopes = np.stack([*slopes, fitted * (space.scale.fixed is None)], axis=2)
        self.residuals = ResidualModel(
            observed,
            fitted,
            (trials > 0) / np.sqrt(divisor),
            slopes if options.average else slopes * trials[:, :, None],
        )

    def simulate(self, replicate_count: int, rng: np.random.Generator) -> pd.DataFrame:
        def compute_squared_error(answers: Floats, centre: Floats) -> Floats:
            return (self.trials[:, :, None] * (answers - centre) ** 2).sum(axis=1, keepdims=True)

        means = self.residuals.sample_residuals(100, compute_squared_error, replicate_count, rng)
        shifts = (means - self.residuals.observed[:, :, None])[self.participant_index, self.type_index]
        table = {
            "participant": (self.participant_index[:, None] * replicate_count + np.arange(replicate_count)).ravel(),
            "query": self.answers["query"].array.repeat(replicate_count),
            "rating": (self.answers[["rating"]].to_numpy() + shifts).ravel(),
        }
        return pd.DataFrame(table)
