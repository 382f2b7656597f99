from collections.abc import Sequence
from typing import Literal

from ...config.base_model import ValidationIssues
from ...content.stimulus_context import StimulusContext
from ...table_schema import TableSchema
from ..base import FormData, ResponseSimulator, Step, Trial
from ..sample_step import SAMPLE_COLUMNS, SampleStep


class Likelihood(SampleStep):
    """Shows samples of cases, one to a screen, and asks how likely each is if the network is true."""

    table = TableSchema("likelihood", "one rated sample", {**SAMPLE_COLUMNS, "rating": "Their answer, from 0 to 100."})
    introduction_key = "likelihood_intro"

    kind: Literal["likelihood"]
    show_diagram: bool = True
    """Keep the diagram at hand."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        yield from super().validate_config(context, earlier)
        if len(self.samples) < 2:
            yield ["samples"], "Ratings of samples are only compared with each other. Add a second sample."

    def simulate_judgment(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        stimulus = self.get_counts(context, trial["sample"]), [self.get_counts(context, name) for name in self.samples]
        return self.format_rating(simulator.simulate_response("likelihood", context.network, stimulus))
