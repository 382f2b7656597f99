import math
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import Annotated, Literal

from pydantic import Field

from ...causal.case_counts import format_state
from ...causal.network import State
from ...config.base_model import ANY_CASE, Identifier, ValidationIssues
from ...content.stimulus_context import StimulusContext
from ...errors import InputError
from ...table_schema import Row, TableSchema
from ..base import (
    FOLLOWS,
    FormData,
    ParsedResponse,
    Record,
    ResponseSimulator,
    Step,
    Trial,
    expect_fields,
    parse_choice,
)
from ..sample_step import MAX_CASES
from .cases import DEFAULT_CASE_COUNT, generate_cases, list_possible_states, validate_cases
from .history import HISTORY_COLUMNS, CaseHistory

PREDICTION_OPTIONS = ("1", "0")


class Experience(Step):
    """Shows cases to learn from, in a table or one at a time, with optional prediction and feedback."""

    table = TableSchema(
        "experience",
        "one case that was shown",
        {
            "case_number": "The position of the case in its step, from 1.",
            "case": "The value of each role in the case, such as YA=1,YB=0,X=1.",
            "display": "How the case was shown: table or one-at-a-time.",
            "asked": "The role whose value they predicted. Empty if the step asks for no prediction.",
            "prediction": "The value that they predicted: 1 or 0.",
            "correct": "True if the prediction was the case's value.",
            "feedback": "True if they then saw that value. If false, they never saw it.",
            **HISTORY_COLUMNS,
        },
    )
    shows_cases = True

    kind: Literal["experience"]
    cases: dict[Identifier, Annotated[int, Field(ge=0)]] = Field(default_factory=dict)
    """Your own counts, by which variables are present: `{none: 8, YA: 4, YA X: 4}`. By default, from `numbers`."""
    count: int = Field(DEFAULT_CASE_COUNT, ge=1, le=MAX_CASES)
    """How many cases to make from the study's `numbers`."""
    sampling: Annotated[Literal["matched", "drawn"], ANY_CASE] = "matched"
    """`matched` gives everyone exactly the frequencies that `numbers` implies. `drawn` draws each case at random."""
    display: Annotated[Literal["one-at-a-time", "table"], ANY_CASE] = "one-at-a-time"
    """One case to a screen, or one table that counts each kind of case."""
    predict: Identifier | None = None
    """A variable that is hidden in each case, until the participant has predicted its value."""
    feedback: bool = True
    """After each prediction, show the true value. If false, it is never shown."""
    shuffle: bool = True
    """Shuffle the cases for each person. If false, listed cases come in the order in which they are written."""
    show_diagram: bool = True
    """Keep the diagram within reach."""

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        if self.cases and (unused := [name for name in ("count", "sampling") if not self._has_default(name)]):
            yield [unused[0]], f"{unused[0]} has no effect, because 'cases:' lists the cases. Remove one of the two."
        if not (self.shuffle or self.cases):
            yield ["shuffle"], "shuffle: false needs 'cases:', which gives the order."
        if self.predict and self.display == "table":
            yield ["predict"], "predict needs 'display: one-at-a-time', because a table shows every value."
        if not (self.predict or self.feedback):
            yield ["feedback"], "feedback has no effect without 'predict:'. Name the variable to predict."
        try:
            self.get_asked_role(context)
        except InputError as error:
            yield ["predict"], str(error)
        yield from validate_cases(self, context)

    def _has_default(self, name: str) -> bool:
        return getattr(self, name) == type(self).model_fields[name].default

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        """A state is stored as its index in `network.states`."""
        indices = generate_cases(self, context, rng)
        if self.display == "table":
            return [{"part": "table", "states": indices}]
        trials: list[Trial] = [{"part": "introduction"}]
        for number, index in enumerate(indices, 1):
            trials.append({"part": "prediction" if self.predict else "case", "number": number, "state": index})
            if self.predict and self.feedback:
                trials.append({"part": "feedback", "number": number, "state": index, FOLLOWS: True})
        return trials

    def select_preview_trials(self, trials: list[Trial]) -> list[Trial]:
        return [trial for trial in trials if trial.get("number", 1) == 1]

    def record_cases(self, context: StimulusContext, trials: list[Trial], seen: Sequence[State]) -> list[State]:
        history, role, shown = CaseHistory(context.network, seen), self.get_asked_role(context), list[State]()
        for trial in trials:
            if trial["part"] == "prediction" and role:
                trial["history"] = history.count_relevant(context.network.states[trial["state"]], role)
            shown += (states := self.list_seen_cases(context, trial))
            history.add_cases(states)
        return shown

    def list_seen_cases(self, context: StimulusContext, trial: Trial) -> list[State]:
        indices = [trial["state"]] if trial["part"] in ("case", "feedback") else trial.get("states", [])
        return [context.network.states[index] for index in indices]

    def count_cases(self) -> int:
        return sum(self.cases.values()) or self.count

    def get_asked_role(self, context: StimulusContext) -> str | None:
        return self.predict and context.network.find_variable(self.predict)

    def get_values(self, context: StimulusContext, trial: Trial) -> dict[str, int]:
        return dict(zip(context.network.variables, context.network.states[trial["state"]], strict=True))

    def build_cases_table(self, context: StimulusContext, trial: Trial) -> list[tuple[State, int]]:
        counts = Counter(self.list_seen_cases(context, trial))
        return [(state, counts[state]) for state in list_possible_states(context.network, counts)]

    def parse_response(self, context: StimulusContext, trial: Trial, form: FormData) -> ParsedResponse:
        if trial["part"] != "prediction":
            return super().parse_response(context, trial, form)
        expect_fields(context, form, ["prediction"])
        return ParsedResponse({"prediction": int(parse_choice(context, form, "prediction", PREDICTION_OPTIONS))})

    def simulate_form(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        if trial["part"] != "prediction":
            return {}
        value = simulator.simulate_response("experience", context.network, trial["history"])
        return {"prediction": str(PREDICTION_OPTIONS.index(str(value)))}

    def build_rows(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[Row]:
        network, columns = context.network, dict[str, object](display=self.display)
        if trial["part"] == "feedback":
            return
        if trial["part"] == "prediction" and (role := self.get_asked_role(context)):
            is_correct = record["prediction"] == self.get_values(context, trial)[role]
            columns |= {"asked": role, **record, "correct": is_correct, "feedback": self.feedback}
            columns |= zip(HISTORY_COLUMNS, trial["history"], strict=True)
        indices = [trial["state"]] if "state" in trial else trial.get("states", [])
        for number, index in enumerate(indices, trial.get("number", 1)):
            yield {"case_number": number, "case": format_state(network, network.states[index]), **columns}

    @property
    def is_scorable(self) -> bool:
        return bool(self.predict)

    def validate_scoring(self, context: StimulusContext) -> Iterator[str]:
        yield from ()

    def compute_errors(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[float]:
        """A wrong prediction earns nothing, under any tolerance."""
        if trial["part"] == "prediction":
            yield from (0 if row["correct"] else math.inf for row in self.build_rows(context, trial, record))
