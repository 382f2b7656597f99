"""Builds and caches the stimulus context, and the settings of each step, for a cell and a round."""

from collections.abc import Mapping
from functools import cached_property, reduce

from ..causal.network import Network
from ..content.materials import DEFAULT_SENSE, Domain
from ..content.numbers import resolve_numbers
from ..content.stimulus_context import ITEM, Cell, StimulusContext, is_in_cell
from ..content.wording import default_wording
from ..content.wording_fallbacks import merge_wording
from ..steps.base import Step
from .overrides import Override, apply_materials, apply_step_settings, iter_overrides
from .rounds import Round
from .schema import StudyFile

DEFAULT_LEVEL = "default"
BUILT_IN_FACTORS = ("network", "domain", "senses", "order")


class ContextFactory:
    def __init__(self, settings: StudyFile, files: Mapping[str, bytes], reworded: Mapping[str, str]) -> None:
        self._settings, self._files, self._reworded = settings, files, reworded
        self.wording = merge_wording(default_wording(), reworded, settings.language)
        self.overrides = list(iter_overrides(settings))
        self._cell_factors = [*BUILT_IN_FACTORS, *(n for n, f in settings.factors.items() if f.varies == "between")]
        self._contexts: dict[tuple[object, ...], StimulusContext] = {}
        self._steps: dict[tuple[str, StimulusContext], Step] = {}
        self._overrides_by_context: dict[StimulusContext, list[Override]] = {}

    @cached_property
    def named_networks(self) -> dict[str, Network]:
        """The levels of the factor `network`. It has none if only levels and items have networks."""
        settings = self._settings
        definitions = settings.networks or ({DEFAULT_LEVEL: settings.network} if settings.network else {})
        return {name: Network.parse(text) for name, text in definitions.items()}

    @cached_property
    def networks(self) -> dict[str, Network]:
        networks = dict(self.named_networks)
        for override, network in self._network_by_override.items():
            if network not in networks.values():
                networks[override.label] = network
        return networks

    @cached_property
    def _network_by_override(self) -> dict[Override, Network]:
        return {o: Network.parse(o.settings.network) for o in self.overrides if o.settings.network}

    @cached_property
    def _candidates_by_item(self) -> dict[str | None, list[Override]]:
        """The overrides without those of other items, so that a context costs the same for any number of items."""
        candidates: dict[str | None, list[Override]] = {None: []}
        candidates |= {name: [] for name in (self._settings.items.scenarios if self._settings.items else ())}
        for override in self.overrides:
            for item in override.condition.get(ITEM, candidates):
                candidates.get(item, []).append(override)
        return candidates

    def get_overrides(self, context: StimulusContext) -> list[Override]:
        """Return the overrides that apply in `context`, in order of increasing precedence."""
        return self._overrides_by_context[context]

    def has_network(self, context: StimulusContext) -> bool:
        """Whether the study defines a network in `context`. It need not, for steps that do not use one."""
        return bool(self.named_networks) or any(override.settings.network for override in self.get_overrides(context))

    def get_context(self, cell: Cell, cast: Mapping[str, str], round_: Round) -> StimulusContext:
        within, item, cast = round_.get("levels", {}), round_.get("item"), round_.get("cast", cast)
        swapped_roles = frozenset(pair for pair in cast.items() if pair[0] != pair[1])
        key = (*map(cell.__getitem__, self._cell_factors), item, swapped_roles, frozenset(within.items()))
        if (context := self._contexts.get(key)) is None:
            between = {factor: cell[factor] for factor in self._cell_factors}
            context = self._contexts[key] = self._build_context(between, between | within, item, cast)
        return context

    def get_step(self, step: Step, context: StimulusContext) -> Step:
        """Return `step` with the settings that apply in `context`."""
        if (key := (step.name, context)) not in self._steps:
            changes = (override.settings.steps.get(step.name, {}) for override in self.get_overrides(context))
            self._steps[key] = reduce(apply_step_settings, changes, step)
        return self._steps[key]

    def _build_context(
        self, cell: Cell, levels: Mapping[str, str], item: str | None, cast: Mapping[str, str]
    ) -> StimulusContext:
        settings, levels_with_item = self._settings, {**levels, ITEM: item} if item else levels
        candidates = self._candidates_by_item[item]
        overrides = [override for override in candidates if override.is_applicable(levels_with_item)]
        layers = [override.settings for override in overrides]
        # A step outside the rounds that have the networks gets an arbitrary one. Validation ensures that it is unused.
        network = self.named_networks.get(cell["network"]) or next(iter(self.networks.values()))
        for override in overrides:
            network = self._network_by_override.get(override, network)
        domain = settings.domains.get(cell["domain"]) or Domain(variables={})
        numbers = [layer.numbers for layer in (settings, *layers) if layer.numbers]
        diagram_choices = [n.show_in_diagram for n in numbers if "show_in_diagram" in n.model_fields_set]
        wording = self.wording
        if reworded := {key: text for layer in layers for key, text in layer.wording.items()}:
            wording = merge_wording(default_wording(), {**self._reworded, **reworded}, settings.language)
        picture = next((picture for picture in settings.diagrams if is_in_cell(picture.only, levels_with_item)), None)
        context = StimulusContext(
            cell=cell,
            network=network,
            domain=reduce(apply_materials, layers, domain),
            senses=dict.fromkeys(network.variables, DEFAULT_SENSE) | settings.senses.get(cell["senses"], {}),
            cast={role: cast.get(role, role) for role in network.variables},
            wording=wording,
            files=self._files,
            picture=(picture.image, picture.description) if picture else None,
            levels=levels,
            item=item,
            numbers=resolve_numbers(numbers, network),
            has_diagram_numbers=diagram_choices[-1] if diagram_choices else True,
            words={name: text for layer in layers for name, text in layer.words.items()},
        )
        self._overrides_by_context[context] = overrides
        return context
