from collections.abc import Sequence
from itertools import dropwhile
from random import Random
from typing import Literal

from ...causal.graph_analysis import find_competing_causes
from ...content.stimulus_context import StimulusContext
from ..base import Step, Trial


class Instructions(Step):
    """Two screens made from the materials: the variables, then each link with its mechanism and the diagram."""

    teaches = True
    shows_domain_intro = True

    kind: Literal["instructions"]
    brief: bool = False
    """One screen in place of two, without the list of variables and their values. It suits short items."""
    show_diagram: bool = True
    """Show the diagram under the links."""
    show_numbers: bool = True
    """State the instructed numbers, each in a sentence. Turn it off if your own text states them."""

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        return [{"part": "brief"}] if self.brief else [{"part": "variables"}, {"part": "links"}]

    def has_later_quiz(self, steps: Sequence[Step]) -> bool:
        return any(step.kind == "quiz" for step in dropwhile(lambda step: step.name != self.name, steps))

    def get_screen_heading(self, context: StimulusContext, trial: Trial) -> str:
        part, round_ = trial.get("part", "review"), trial.get("round", {})
        if part == "brief" and "item" in round_:
            return self.get_heading(context, "scenario_title", number=round_["item_number"], count=round_["item_count"])
        return self.get_heading(context, "links_title" if part == "brief" else f"{part}_title")

    def list_shared_effects(self, context: StimulusContext) -> list[str]:
        """Returns the effects that have two or more generative causes and no conjunctive link."""
        network = context.network
        effects = dict.fromkeys(effect for _, _, effect in find_competing_causes(network))
        return [
            effect for effect in effects if all(len(link.causes) == 1 for link in network.get_incoming_links(effect))
        ]
