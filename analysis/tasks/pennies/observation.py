"""The likelihood of penny sheets in a hierarchical fit."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import pandas as pd

from ...common.jit import Floats, Ints
from ...models import Model, Parameter
from ...models.response_models import RESPONSE_SLOPE
from ..base import TaskFit
from ..observation import ObservationModel, Prior, Values
from .sheet_distribution import compute_sheet_log_probabilities, compute_sheet_terms, draw_sheets
from .sheets import allocate_pennies, count_pennies

DISPERSION = Parameter("dispersion", 0.03, 20, spacing="log")
MAX_SHEET_SIZE = 200  # the cost grows with the size, so a larger sheet is scaled down to this


class PennyObservations(ObservationModel):
    response_column = "pennies"
    score_label = "Pennies"
    priors: ClassVar[Mapping[str, Prior]] = {
        DISPERSION.name: Prior(-0.5, 1, 0.5),
        RESPONSE_SLOPE.name: Prior(0, 0.5, 0.3),
    }
    is_joinable = True

    def __init__(self, task_fit: TaskFit, model: Model) -> None:
        super().__init__(task_fit, model)
        network = task_fit.network
        space = task_fit.options.create_space(model, network, joint_only=True)
        self.model = space.model
        self.declare_parameters(space, DISPERSION)
        counts = count_pennies(network, self.answers)[1]
        self.totals = counts.sum(axis=1).round().clip(1, MAX_SHEET_SIZE).astype(np.int64)
        # This changes only sheets that are too large, or that were read as shares and have fractional counts.
        self.counts = allocate_pennies(counts, self.totals, "round", 0, np.random.default_rng(0))
        unit, state = np.indices(counts.shape).reshape(2, -1)
        self.answers = pd.DataFrame({"participant": unit, "state": state, "pennies": self.counts.ravel()})

    def compute_log_likelihood(self, values: Values) -> Floats:
        log_rates, decay, _ = self._compute_terms(values)
        return compute_sheet_log_probabilities(log_rates, decay, values[DISPERSION.name], self.counts)

    def simulate_responses(self, values: Values, rng: np.random.Generator) -> Ints:
        log_rates, decay, totals = self._compute_terms(values)
        return draw_sheets(log_rates, decay, totals, rng.random(log_rates.shape)).reshape(-1, len(self.answers))

    def label_questions(self) -> pd.Series:
        network = self.model.network
        labels = [",".join(map("{}={}".format, network.variables, state)) for state in network.states]
        return self.answers["state"].map(dict(enumerate(labels)))

    def describe_likelihood(self) -> str:
        return (
            "A person's pennies followed a Conway-Maxwell-multinomial distribution around the model's shares, whose "
            "dispersion is 1 for random draws and nears 0 for a sheet that is only rounded."
        )

    def _compute_terms(self, values: Values) -> tuple[Floats, Floats, Ints]:
        dispersion = values[DISPERSION.name]
        totals = np.tile(self.totals, len(dispersion) // self.unit_count)
        return *compute_sheet_terms(self.model.predict_shares(values), totals, dispersion), totals


OBSERVATION_MODEL = PennyObservations
