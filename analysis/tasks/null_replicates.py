"""The residual model from which tasks draw null replicates: normative answers that match one participant.

Adding independent noise to a participant's fit gives a test that rejects far too often, because the replicate's own
fit varies more than the participant's did. A replicate therefore keeps the participant's normative fit, the size of
their residuals, and their differences between questions that every model treats alike. Only the direction of the
remaining residuals is random, and that is all that another model can explain.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..common.jit import Floats
from ..fitting.model_fit import ModelFit
from ..fitting.parameter_space import ParameterSpace

FINITE_DIFFERENCE_STEP = 1e-6
CLIPPING_ROUNDS = 10
LossFunction = Callable[[Floats, Floats], Floats]  # of answers, given their fitted values


@dataclass(frozen=True)
class ResidualModel:
    """A row for each participant, and a column for each type of question."""

    observed: Floats
    fitted: Floats
    noise_sd: Floats  # the noise's standard deviation, up to a factor per participant; 0 for no trials
    slopes: Floats  # on a third axis, the weights of each sum of residuals that the fit sets to zero

    def compute_basis(self) -> tuple[Floats, Floats]:
        """The directions of standardised noise that change the fit, and their singular values. The rest are 0."""
        directions, sizes, _ = np.linalg.svd(self.slopes * self.noise_sd[:, :, None], full_matrices=False)
        is_nonzero = sizes > 1e-7 * sizes[:, :1]
        return directions * is_nonzero[:, None, :], sizes * is_nonzero

    def project_residuals(self, residuals: Floats, basis: Floats) -> Floats:
        """The standardised part of `residuals`, shaped (participant, type, replicate), that does not change the fit."""
        noise_sd = self.noise_sd[:, :, None]
        noise = np.divide(residuals, noise_sd, out=np.zeros_like(residuals), where=noise_sd > 0)
        return noise - basis @ (basis.transpose(0, 2, 1) @ noise)

    def get_residuals(self, basis: Floats) -> Floats:
        return self.project_residuals((self.observed - self.fitted)[:, :, None], basis)

    def sample_residuals(
        self, top: float, compute_loss: LossFunction, replicate_count: int, rng: np.random.Generator
    ) -> Floats:
        """Answers from 0 to `top`, shaped (participant, type, replicate), with the same loss in a new direction."""
        basis, noise_sd, observed = self.compute_basis()[0], self.noise_sd[:, :, None], self.observed[:, :, None]
        centre = observed - self.get_residuals(basis) * noise_sd
        answers, target_loss = (
            centre + noise_sd * rng.normal(size=(*self.observed.shape, replicate_count)),
            compute_loss(observed, centre),
        )
        # Clipping breaks the constraints, and projecting can leave the range, so the two alternate.
        for _ in range(CLIPPING_ROUNDS):
            residuals = noise_sd * self.project_residuals(answers - centre, basis)
            residuals *= np.sqrt(target_loss.clip(0) / np.maximum(compute_loss(centre + residuals, centre), 1e-12))
            answers = (centre + residuals).clip(0, top)
        return answers

    def compute_log_likelihood(self) -> float:
        """The Gaussian log-likelihood of `noise_sd`, conditional on the fits and on each participant's noise level."""
        basis, sizes = self.compute_basis()
        squares = (self.get_residuals(basis) ** 2).sum(axis=(1, 2))
        degrees_of_freedom = self.observed.shape[1] - (sizes > 0).sum(axis=1)
        volume = np.log(np.where(sizes > 0, sizes, 1)).sum(axis=1) - np.log(self.noise_sd).sum(axis=1)
        return float((volume - degrees_of_freedom / 2 * np.log(np.maximum(squares, 1e-12)))[squares > 1e-9].sum())


def perturb_parameters(normative: ModelFit, space: ParameterSpace) -> Iterator[ModelFit]:
    for name in (parameter.name for parameter in space.free):
        yield replace(normative, table=normative.table.assign(**{name: normative.table[name] + FINITE_DIFFERENCE_STEP}))
