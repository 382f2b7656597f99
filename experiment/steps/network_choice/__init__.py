import json
from collections.abc import Mapping, Sequence
from random import Random
from typing import Literal

from pydantic import Field

from ...causal.network import Network
from ...config.base_model import Identifier, ValidationIssues
from ...content.stimulus_context import StimulusContext
from ...errors import InputError
from ...table_schema import Row, TableSchema
from ..base import FormData, Record, ResponseSimulator, Step, Trial, parse_choice, shuffle_copy
from ..sample_step import SAMPLE_COLUMNS, SampleStep

TAUGHT = "taught"


class NetworkChoice(SampleStep):
    """Shows samples, and asks which of several networks explains each best, and how likely the taught one is."""

    table = TableSchema(
        "choices",
        "one sample, and the network chosen for it",
        {
            **SAMPLE_COLUMNS,
            "choice": f"The rival that they chose, by its name in the study file, or '{TAUGHT}'.",
            "rating": "How likely they found the taught network, from 0 to 100.",
            "options": "The networks that were offered, as JSON: each name with its links.",
        },
    )
    introduction_key = "choice_intro"

    kind: Literal["network-choice"]
    rivals: dict[Identifier, Identifier] = Field(default_factory=dict, max_length=7)
    """Networks to offer beside the taught one, by name; `none` has no links. By default, each link removed, and all."""

    def get_candidates(self, context: StimulusContext) -> dict[str, Network]:
        return build_candidates(context.network, self.rivals)

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        yield from super().validate_config(context, earlier)
        seen = {context.network}
        for name, links in self.rivals.items():
            try:
                if (rival := parse_rival(context.network, links)) in seen or name == TAUGHT:
                    yield ["rivals", name], "This repeats the taught network or another rival. Remove it."
                seen.add(rival)
            except InputError as error:
                yield ["rivals", name], str(error)
        if not self.rivals and not 1 <= len(context.network.links) <= 6:
            yield [], "Rivals are made only for networks of 1 to 6 links. List your own under 'rivals:'."

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        order = shuffle_copy(list(self.get_candidates(context)), rng)
        return [{**trial, "options": order} for trial in super().generate_trials(context, rng, earlier)]

    def parse_judgment(self, context: StimulusContext, trial: Trial, form: FormData) -> Record:
        choice = parse_choice(context, form, "choice", trial["options"])
        rating_form = {name: text for name, text in form.items() if name != "choice"}
        return {"choice": choice, **super().parse_judgment(context, trial, rating_form)}

    def simulate_judgment(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        stimulus = self.samples[trial["sample"]].items(), self.get_candidates(context)
        choice, rating = simulator.simulate_response("choices", context.network, stimulus)
        return {"choice": str(trial["options"].index(choice)), **self.format_rating(rating)}

    def describe_stimulus(self, context: StimulusContext, trial: Trial) -> Row:
        options = {name: str(network) for name, network in self.get_candidates(context).items()}
        return {**super().describe_stimulus(context, trial), "options": json.dumps(options, ensure_ascii=False)}


def build_candidates(taught: Network, rivals: Mapping[str, str]) -> dict[str, Network]:
    """Returns the networks to offer, by name. If `rivals` is empty, they lack one link of `taught`, or all links."""
    rivals = rivals or {
        **{f"without {cut}": ", ".join(str(link) for link in taught.links if link != cut) for cut in taught.links},
        "no links": "none",
    }
    networks = {TAUGHT: taught} | {name: parse_rival(taught, links) for name, links in rivals.items()}
    # If `taught` has one link, two default rivals are equal. Only the last name of each network is kept.
    name_by_network = {network: name for name, network in networks.items()}
    return {name: network for network, name in name_by_network.items()}


def parse_rival(taught: Network, links: str) -> Network:
    """Parses `links`, or `none`, into a network over all variables of `taught`."""
    links = "" if links.lower() == "none" else links
    rival = Network.parse(", ".join([links, *taught.variables]))
    for name in rival.variables:
        taught.find_variable(name)
    return rival
