"""A rival to the normative model that does not distinguish interventions from observations."""

from ...experiment import Network, Query
from .normative import Normative


class DoingAsSeeing(Normative):
    """Exact inference, in which `do(B=0)` counts as the observation `B=0`."""

    name = "doing-as-seeing"

    def interpret_query(self, network: Network, query: Query) -> Query:
        return query.observe_interventions(network)
