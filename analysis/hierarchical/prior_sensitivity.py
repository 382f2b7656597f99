"""States the priors, and measures how much they matter by power-scaling (Kallioinen et al. 2023)."""

import numpy as np
import pandas as pd

from .kernels import compute_log_prior
from .posterior import Posterior
from .scales import Z_95, to_values

POWERS = (0.5, 2.0)  # of a prior's density: its variance is doubled, and halved
MAX_ROBUST_SHIFT = 0.5  # in posterior SDs


def build_priors_table(posterior: Posterior) -> pd.DataFrame:
    """Return each term's prior, and the range of its estimate when each parameter's prior is rescaled in turn.

    `shift` is the largest change of the population mean, in posterior SDs, and `shifted_by` names that prior.
    """
    model = posterior.model
    log_priors = compute_log_prior(model.priors, posterior.population.reshape(2, -1, model.priors.shape[1]))
    dimensions = {term.name: term.dimensions for term in model.terms}
    names = [name for name in dimensions for _ in POWERS]
    log_weights = np.array(
        [(power - 1) * log_priors[:, d].sum(axis=1) for d in dimensions.values() for power in POWERS]
    )
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    rows = []
    for term in model.terms:
        draws, prior = posterior.get_mean_draws(term).ravel(), term.prior
        shifts = abs(weights @ draws - draws.mean()) / draws.std()
        medians = [np.quantile(draws, 0.5, weights=row, method="inverted_cdf") for row in weights]
        estimates = to_values(term.parameter, np.array(medians))
        low, high = np.sort(to_values(term.parameter, prior.mean + Z_95 * prior.sd * np.array([-1, 1])))
        rows.append(
            {"parameter": term.name, "condition": term.condition, "prior_low": low, "prior_high": high}
            | {"prior_mean": prior.mean, "prior_sd": prior.sd, "prior_spread": prior.spread}
            | {"min_median": estimates.min(), "max_median": estimates.max()}
            | {"shift": shifts.max(), "shifted_by": names[shifts.argmax()]}
        )
    return posterior.add_labels(pd.DataFrame(rows))
