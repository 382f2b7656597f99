"""Accounts of predictions during learning. Each counts outcomes, and predicts by the log odds over a temperature."""

from typing import ClassVar

import numpy as np

from ...common.jit import Floats
from ...models import Account, Parameter

TEMPERATURE = Parameter("prediction_temperature", 0.05, 20, spacing="log")


class Learner(Account):
    parameters = (TEMPERATURE,)
    defaults: ClassVar = {TEMPERATURE.name: 0.5}
    history_columns: ClassVar[tuple[int, int]]  # the indices in HISTORY_COLUMNS of the cases seen and present

    def compute_log_odds(self, histories: Floats) -> Floats:
        """Return the believed log odds of presence for each row of `histories`, under a uniform prior."""
        seen, present = histories[:, self.history_columns].T
        return np.log((present + 1) / (seen - present + 1))


class CueLearning(Learner):
    name = "cue-learning"
    description = "predicting from earlier cases with the same other values"
    history_columns = (0, 1)


class BaseRateLearning(Learner):
    name = "base-rate-learning"
    description = "predicting from all earlier cases, whatever their other values"
    history_columns = (2, 3)
