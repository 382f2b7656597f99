"""The settings of a hierarchical fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..fitting.model_fit import require_integer
from .scales import PriorLike, parse_prior

DEFAULT_MAX_ITERATIONS = 400_000


@dataclass(frozen=True)
class HierarchicalOptions:
    """All other settings are the `FitOptions` of the point fits.

    Attributes
    ----------
    priors
        By parameter name, "LOW:HIGH" or "LOW:HIGH:SPREAD", or those numbers.
    max_iterations
        The number of iterations of each chain, after the warm-up, at which a fit stops without having converged.
    """

    priors: Mapping[str, PriorLike] = field(default_factory=dict)
    max_iterations: int = DEFAULT_MAX_ITERATIONS

    def __post_init__(self) -> None:
        require_integer("max_iterations", self.max_iterations, 500, 100_000_000)
        for name, prior in self.priors.items():
            parse_prior(name, prior)
