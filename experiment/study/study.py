"""One version of a study: its conditions, and the generation of a trial schedule for each participant."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import permutations, takewhile
from random import Random
from typing import Any

from ..causal.network import Network
from ..content.markdown import substitute_placeholders
from ..content.stimulus_context import Cell, StimulusContext, is_in_cell
from ..content.wording import RIGHT_TO_LEFT
from ..policies.recruiting import Exit
from ..steps.base import Step, Trial
from ..table_schema import COMPLETED
from .context_factory import DEFAULT_LEVEL, ContextFactory
from .design_hash import compute_design_hash, compute_version_hash
from .experienced_numbers import add_experienced_numbers
from .factor_schema import Item
from .overrides import apply_step_settings
from .rounds import Occurrence, Round, RoundPlanner, cross_levels
from .schedule import StepInstance, draw_cast
from .schedule import TrialSchedule as TrialSchedule
from .schema import StudyFile


class Study:
    def __init__(self, settings: StudyFile, files: Mapping[str, bytes], wording: Mapping[str, str]) -> None:
        self.settings, self.files = settings, files
        self.contexts = ContextFactory(settings, files, {**wording, **settings.wording})
        self.wording = self.contexts.wording
        self.reworded_keys = {*wording, *settings.wording}
        self.steps: dict[str, Step] = {step.name: step for step in settings.steps}  # without the levels' settings
        self.items: Mapping[str, Item] = settings.items.scenarios if settings.items else {}
        self.rounds = RoundPlanner(settings)

    @cached_property
    def version(self) -> str:
        return compute_version_hash(self.files)

    @cached_property
    def design(self) -> str:
        """The hash of networks, factors, steps and queries. It excludes display text."""
        return compute_design_hash(self.settings, self.contexts.named_networks, self.factors)

    @property
    def kinds(self) -> set[str]:
        return {step.kind for step in self.settings.steps}

    def get_exit(self, outcome: str, recruiter_id: str | None) -> Exit:
        """Return the exit for `outcome`. Completion falls back to the debrief's code if no exit is configured."""
        configured_exit, debrief = self.settings.recruiting.get_exit(outcome, recruiter_id), self.settings.steps[-1]
        return (
            Exit(debrief.code)
            if configured_exit == Exit() and outcome == COMPLETED and debrief.kind == "debrief"
            else configured_exit
        )

    def format_message(self, key: str, **values: object) -> str:
        """Format the message `key` for a participant who has no assigned condition."""
        return substitute_placeholders(self.wording[key], values)

    def get_secrets(self) -> dict[str, str]:
        """Map each code or URL that exports must omit to its outcome."""
        codes = {step.code: COMPLETED for step in self.settings.steps if step.kind == "debrief" and step.code}
        return codes | dict(self.settings.recruiting.iter_secrets())

    @property
    def direction(self) -> str:
        language = self.settings.language.partition("-")[0].lower()
        return self.settings.direction or ("rtl" if language in RIGHT_TO_LEFT else "ltr")

    @property
    def networks(self) -> dict[str, Network]:
        """Every network: those of the factor `network` by level, then those of other levels and of items."""
        return self.contexts.networks

    @cached_property
    def orders(self) -> dict[str, list[Step]]:
        """The steps in each counterbalanced order, which is named by the last step of each group."""
        groups, names = self.settings.counterbalance, list(self.steps)
        if not groups:
            return {DEFAULT_LEVEL: list(self.steps.values())}
        indexes = sorted(names.index(name) for group in groups for name in group)
        return {
            "-".join(group[-1] for group in order): [
                self.steps[name]
                for name in (*names[: indexes[0]], *(n for g in order for n in g), *names[indexes[-1] + 1 :])
            ]
            for order in permutations(groups)
        }

    @cached_property
    def declared_factors(self) -> dict[str, list[str]]:
        """The levels of each factor under `factors:`."""
        return {name: list(factor.levels) for name, factor in self.settings.factors.items()}

    @cached_property
    def within_factors(self) -> dict[str, list[str]]:
        return {name: list(f.levels) for name, f in self.settings.factors.items() if f.varies == "within"}

    @cached_property
    def between_factors(self) -> dict[str, list[str]]:
        """The four built-in factors, and the declared ones that vary between participants."""
        return {
            "network": list(self.contexts.named_networks) or [DEFAULT_LEVEL],
            "domain": list(self.settings.domains) or [DEFAULT_LEVEL],
            "senses": list(self.settings.senses) or [DEFAULT_LEVEL],
            "order": list(self.orders),
            **{name: levels for name, levels in self.declared_factors.items() if name not in self.within_factors},
        }

    @cached_property
    def factors(self) -> dict[str, list[str]]:
        """All that is assigned at entry: `between_factors`, the orders of within-person levels, and item lists."""
        return self.between_factors | self.rounds.balancing_factors

    @cached_property
    def cells(self) -> list[dict[str, str]]:
        return cross_levels(self.factors)

    @cached_property
    def has_numbers(self) -> bool:
        return any(level.numbers for level in (self.settings, *(o.settings for o in self.contexts.overrides)))

    @cached_property
    def shows_cases(self) -> bool:
        return any(step.shows_cases for step in self.steps.values())

    @cached_property
    def step_variants(self) -> list[Step]:
        """Each step as it is written, and with the settings of each level, item or combination that changes it."""
        changed = (item for override in self.contexts.overrides for item in override.settings.steps.items())
        return [*self.steps.values(), *(apply_step_settings(self.steps[name], values) for name, values in changed)]

    def get_context(
        self, cell: Cell, cast: Mapping[str, str] | None = None, round_: Round | None = None
    ) -> StimulusContext:
        """Return the context in `round_`, or outside any round. It is the same object for equal arguments."""
        return self.contexts.get_context(cell, cast or {}, round_ or {})

    def get_trial_context(self, schedule: Mapping[str, Any], trial: Trial) -> StimulusContext:
        """Return the context of `trial`. `schedule` needs only the keys "cell" and "cast"."""
        return self.get_context(schedule["cell"], schedule["cast"], trial.get("round"))

    def get_trial_step(self, schedule: Mapping[str, Any], trial: Trial) -> Step:
        """Return the step of `trial`, with the settings of its levels and item."""
        step = self.steps[trial["step"]]
        return (
            self.contexts.get_step(step, self.get_trial_context(schedule, trial)) if self.contexts.overrides else step
        )

    def get_steps(self, cell: Cell) -> list[Step]:
        """Return the steps that `cell` can include, each once and without the settings of levels."""
        return [
            step
            for step in self.orders[cell["order"]]
            if is_in_cell({factor: levels for factor, levels in step.only.items() if factor in cell}, cell)
        ]

    def iter_trial_settings(self, cell: Cell) -> Iterator[tuple[Step, StimulusContext]]:
        """Yield each step of `cell` with its context, once for each round. Shuffled orders are left unshuffled."""
        return ((instance.step, instance.context) for instance in self.list_instances(cell))

    def iter_material(self, context: StimulusContext, trial: Trial) -> Iterator[tuple[Step, StimulusContext]]:
        """Yield the teaching steps that precede the quiz attempt `trial`, whose context is `context`."""
        schedule = {"cell": context.cell, "cast": context.cast}
        earlier = takewhile(lambda step: step.name != trial["step"], self.get_steps(context.cell))
        # A trial lists its material only if some of that lies in a round.
        for reference in trial.get("material") or [{"step": step.name} for step in earlier if step.teaches]:
            step, step_context = self.get_trial_step(schedule, reference), self.get_trial_context(schedule, reference)
            if is_in_cell(step.only, step_context.levels_with_item):
                yield step, step_context

    def list_instances(self, cell: Cell) -> list[StepInstance]:
        """Like `iter_trial_settings`, with each step's round and predecessors."""
        return self._build_instances(cell, {}, self._expand_steps(cell, cell, None))

    def iter_possible_instances(self) -> Iterator[list[StepInstance]]:
        """Yield, for each combination of `between_factors`, every instance that any order or item list has."""
        for cell in cross_levels(self.between_factors):
            yield self._build_instances(cell, {}, self._expand_steps(cell, None, None))

    def generate_schedule(self, cell: Cell, rng: Random) -> TrialSchedule:
        occurrences = self._expand_steps(cell, cell, rng)
        cast = {name: name for name in self.get_context(cell).network.variables}
        if self.settings.shuffle_roles:
            cast |= self._draw_casts(cell, [occurrence.round for occurrence in occurrences], rng)
        instances = self._build_instances(cell, cast, occurrences)
        trials = add_experienced_numbers((instance, list(instance.generate_trials(rng))) for instance in instances)
        return {"cell": dict(cell), "cast": cast, "trials": list(trials)}

    def _expand_steps(self, cell: Cell, assigned: Cell | None, rng: Random | None) -> list[Occurrence]:
        return self.rounds.expand_steps([step.name for step in self.get_steps(cell)], assigned, rng)

    def _build_instances(
        self, cell: Cell, cast: Mapping[str, str], occurrences: list[Occurrence]
    ) -> list[StepInstance]:
        instances: dict[Occurrence, StepInstance] = {}
        for occurrence in occurrences:
            step, context = self.steps[occurrence.step], self.get_context(cell, cast, occurrence.round)
            if is_in_cell(step.only, context.levels_with_item):
                earlier = [instances[other] for other in occurrence.earlier if other in instances]
                step = self.contexts.get_step(step, context)
                instances[occurrence] = StepInstance(step, context, occurrence.round, earlier)
        return list(instances.values())

    def _draw_casts(self, cell: Cell, rounds: list[Round], rng: Random) -> dict[str, str]:
        """Return the cast of the shared materials, and store one in the rounds of each item with its own variables."""
        rounds_by_item: dict[str, list[Round]] = {"": []}
        for round_ in rounds:
            item = round_.get("item", "")
            rounds_by_item.setdefault(item if item and self.items[item].variables else "", []).append(round_)
        casts = {
            item: draw_cast([self.get_context(cell, None, round_).network for round_ in group], rng)
            for item, group in rounds_by_item.items()
        }
        for item in filter(None, casts):
            for round_ in rounds_by_item[item]:
                round_["cast"] = casts[item]
        return casts[""]
