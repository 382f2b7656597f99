import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import Annotated, Any, Literal

from pydantic import Field

from ...causal.case_counts import format_state
from ...config.base_model import ANY_CASE, Identifier, ValidationIssues, Verbatim
from ...content.markdown import capitalize_sentence
from ...content.numbers import Probability, format_percentage, get_parameter
from ...content.stimulus_context import StimulusContext
from ...errors import InputError
from ...table_schema import Row
from ..base import (
    FOLLOWS,
    FormData,
    ParsedResponse,
    Record,
    ResponseSimulator,
    Step,
    Trial,
    expect_fields,
    parse_integer,
    shuffle_copy,
)
from ..judgment_step import JudgmentStep
from .diagram import Ring, layout_ring
from .problems import (
    MAX_VARIABLES,
    Intervention,
    Problem,
    compute_outcome_probabilities,
    format_candidates,
    format_intervention,
    format_links,
    list_interventions,
    parse_candidates,
)
from .table import TABLE


class Interventions(JudgmentStep):
    """In each problem, the participant sets variables, sees the outcomes, and picks one of several networks."""

    table = TABLE
    shows_domain_intro = True

    kind: Literal["interventions"]
    problems: dict[Identifier, Verbatim] = Field(min_length=1, max_length=100)
    """Each problem's networks, such as `first: A -> B, B -> C vs A -> B, A -> C`. The true one is drawn at random."""
    tests: int = Field(3, ge=1, le=20)
    """How many tests each problem allows."""
    can_stop: bool = False
    """Let the participant pick a network after any test, and skip the remaining tests."""
    set_to: Annotated[Literal["present", "absent", "either"], ANY_CASE] = "present"
    """The value to which a test sets a variable. With `either`, the participant chooses."""
    base_rate: Probability = 0
    """How often a variable with no cause is present, unless it is set."""
    strength: Probability = 0.8
    """How often a link works when its cause is present."""
    background: Probability = 0
    """How often an effect is present without any of its causes, unless it is set."""
    feedback: bool = False
    """After each problem, show which network was true."""
    shuffle: bool = True
    """Shuffle the order of the problems for each person."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        if not 2 <= (count := len(context.network.variables)) <= MAX_VARIABLES:
            yield [], f"An interventions step needs a network of 2 to {MAX_VARIABLES} variables, got {count}."
            return
        # With links, the network has other steps, for which the numbers are meant.
        for subject, probability in () if context.network.links else context.numbers.items():
            name = get_parameter(subject, context.network)
            if name not in self.model_fields_set and probability != (default := getattr(self, name)):
                yield [], f"This step ignores 'numbers:', so its {name} would be {default:.0%}. Give it '{name}:'."
        for name, text in self.problems.items():
            try:
                problem = self.build_problem(context, text)
            except InputError as error:
                yield ["problems", name], str(error)
                continue
            tables = [compute_outcome_probabilities(problem, option) for option in self.list_options(context)]
            if all(math.dist(row, table[0]) < 1e-12 for table in tables for row in table):
                yield ["problems", name], "No test can tell these networks apart. Change one, set_to or the numbers."

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        """A test's `outcomes` has, for each intervention, the index in `network.states` of the state that follows."""
        trials: list[Trial] = [{"part": "introduction"}]
        for number, name in enumerate(shuffle_copy(list(self.problems), rng) if self.shuffle else self.problems, 1):
            text = format_candidates(shuffle_copy(parse_candidates(self.problems[name], context.network), rng))
            problem = self.build_problem(context, text)
            true_index = rng.randrange(len(problem.candidates))
            common = {"problem": name, "number": number, "candidates": text, "true": true_index}
            for test in range(1, self.tests + 1):
                outcomes = {}
                for option in self.list_options(context):
                    weights = compute_outcome_probabilities(problem, option)[true_index]
                    outcomes[format_intervention(option)] = rng.choices(range(len(weights)), weights)[0]
                trials.append({"part": "test", **common, "test": test, "outcomes": outcomes, FOLLOWS: test > 1})
            trials.append({"part": "choice", **common, FOLLOWS: True})
            if self.feedback:
                trials.append({"part": "feedback", **common, FOLLOWS: True})
        return trials

    def select_preview_trials(self, trials: list[Trial]) -> list[Trial]:
        return [t for t in trials if t.get("test", 1) == 1 and (t["part"] == "test" or t.get("number", 1) == 1)]

    def get_problem(self, context: StimulusContext, trial: Trial) -> Problem:
        return self.build_problem(context, trial["candidates"])

    def build_problem(self, context: StimulusContext, text: str) -> Problem:
        candidates = parse_candidates(text, context.network)
        return Problem(context.network, candidates, self.base_rate, self.strength, self.background)

    def list_roles(self, context: StimulusContext) -> list[str]:
        """Return the roles in the order of the materials, so that `shuffle_roles` also shuffles their positions."""
        return sorted(context.network.variables, key=lambda role: context.cast[role])

    def list_options(self, context: StimulusContext) -> list[Intervention]:
        return list_interventions(self.list_roles(context), self.set_to)

    def list_tests(self, trial: Trial) -> list[tuple[str, int, int]]:
        """Return the problem's tests so far, each as (role, the value that was set, the index of the outcome)."""
        return trial.get("previous", {}).get("tests", [])

    def is_stop_offered(self, trial: Trial) -> bool:
        return self.can_stop and trial["test"] > 1

    def layout_variables(self, context: StimulusContext) -> Ring:
        roles = self.list_roles(context)
        return layout_ring({role: capitalize_sentence(context.get_variable(role).name) for role in roles})

    def list_rules(self, context: StimulusContext) -> list[str]:
        """Return a sentence for each of the step's numbers."""
        numbers = {"strength": self.strength, "base_rate": self.base_rate, "background": self.background}
        if self.base_rate == self.background == 0:
            return [_format_rule(context, "strength", self.strength), context.format_message("tests_no_background")]
        return [_format_rule(context, name, number) for name, number in numbers.items()]

    def is_judgment(self, trial: Trial) -> bool:
        return trial["part"] == "choice"

    def parse_response(self, context: StimulusContext, trial: Trial, form: FormData) -> ParsedResponse:
        if trial["part"] != "test":
            return super().parse_response(context, trial, form)
        expect_fields(context, form, ["intervention"])
        options, tests = self.list_options(context), self.list_tests(trial)
        index = parse_integer(
            context, form, "intervention", 0, len(options) - (0 if self.is_stop_offered(trial) else 1)
        )
        if index == len(options):
            return ParsedResponse({"tests": tests, "stopped": True}, skip_count=self.tests - trial["test"])
        outcome = trial["outcomes"][format_intervention(options[index])]
        return ParsedResponse({"tests": [*tests, [*options[index], outcome]]})

    def parse_judgment(self, context: StimulusContext, trial: Trial, form: FormData) -> Record:
        expect_fields(context, form, ["choice"])
        last_index = len(self.get_problem(context, trial).candidates) - 1
        return {"chosen": parse_integer(context, form, "choice", 0, last_index)}

    def simulate_form(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        if trial["part"] != "test":
            return super().simulate_form(context, trial, simulator)
        intervention = self._simulate_decision(context, trial, simulator)
        return {"intervention": str(self.list_options(context).index(intervention))}

    def simulate_judgment(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        return {"choice": str(self._simulate_decision(context, trial, simulator))}

    def _simulate_decision(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> Any:
        stimulus = self.get_problem(context, trial), self.set_to, self.list_tests(trial), self.is_judgment(trial)
        return simulator.simulate_response("interventions", context.network, stimulus)

    def describe_stimulus(self, context: StimulusContext, trial: Trial) -> Row:
        return {
            "problem": trial["problem"],
            "problem_number": trial["number"],
            "candidates": trial["candidates"],
            **self.model_dump(include={"base_rate", "strength", "background", "set_to"}),
            "true_network": format_links(self.get_problem(context, trial).candidates[trial["true"]]),
        }

    def build_rows(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[Row]:
        network = context.network
        if trial["part"] == "test" and not record.get("stopped"):
            role, value, outcome = record["tests"][-1]
            yield self.describe_stimulus(context, trial) | {
                "test": trial["test"],
                "intervention": format_intervention((role, value)),
                "outcome": format_state(network, network.states[outcome]),
            }
        for row in super().build_rows(context, trial, record):
            if row.pop("chosen", None) is not None:
                chosen = format_links(self.get_problem(context, trial).candidates[record["chosen"]])
                row |= {"chosen_network": chosen, "correct": record["chosen"] == trial["true"]}
            yield row

    def validate_scoring(self, context: StimulusContext) -> Iterator[str]:
        yield from ()

    def compute_errors(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[float]:
        """A wrong choice earns nothing, under any tolerance."""
        if self.is_judgment(trial):
            yield 0 if record.get("chosen") == trial["true"] else math.inf


def _format_rule(context: StimulusContext, name: str, probability: float) -> str:
    return context.format_message(f"tests_{name}", number=format_percentage(probability))
