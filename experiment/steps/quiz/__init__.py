from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Literal

from pydantic import Field

from ...config.base_model import ConfigModel, DisplayText, ValidationIssues
from ...content.stimulus_context import StimulusContext
from ...table_schema import Row, TableSchema
from ..base import (
    FormData,
    ParsedResponse,
    Record,
    ResponseSimulator,
    Step,
    Trial,
    expect_fields,
    parse_choice,
    shuffle_copy,
)
from .number_questions import can_state_numbers, generate_number_questions
from .questions import Question, build_question, generate_questions


class QuizQuestion(ConfigModel):
    """A quiz question of your own."""

    ask: DisplayText
    """The question."""
    right: DisplayText
    """The right option."""
    wrong: list[DisplayText] = Field(min_length=1, max_length=10)
    """The other options."""


class Quiz(Step):
    """Multiple-choice questions that must all be right. A miss leads back to the instructions and pages before it."""

    table = TableSchema(
        "quiz",
        "one question in one attempt",
        {
            "attempt": "The attempt, from 1.",
            "question": "What the question is about, by role. Your own are numbered.",
            "answer": "The option that they chose.",
            "correct": "True if it was the right one.",
        },
    )

    kind: Literal["quiz"]
    attempts: int = Field(3, ge=1, le=20)
    """Missing this many times ends the study."""
    questions: list[QuizQuestion] = Field(default_factory=list, max_length=50)
    """Your own questions, in place of those made from the network."""
    keep_generated: bool = False
    """Ask those made from the network as well as your own."""
    ask_numbers: bool = False
    """Also ask for each instructed number."""

    @property
    def uses_materials(self) -> bool:
        return not self.questions or self.keep_generated or self.ask_numbers

    def validate_config(self, context: StimulusContext, earlier: Sequence[Step]) -> ValidationIssues:
        if not any(step.teaches for step in earlier):
            yield [], "A missed quiz has nowhere to lead back to. Put an instructions or page step before it."
        if self.ask_numbers and not context.numbers:
            yield ["ask_numbers"], "There are no numbers to ask for. State them under 'numbers:'."
        elif self.ask_numbers and not can_state_numbers(context, earlier):
            yield ["ask_numbers"], "The quiz would ask for numbers that were never shown. Show them, or do not ask."
        if not self.list_questions(context):
            yield [], "No questions follow from this network. Add your own under 'questions:'."
        for question in self.list_questions(context):
            if question.right in question.wrong:
                yield (
                    ["questions"],
                    f"In '{question.ask}', the option '{question.right}' is both right and wrong.",
                )

    def generate_trials(self, context: StimulusContext, rng: Random, earlier: Sequence[Step]) -> list[Trial]:
        trials: list[Trial] = [_draw_attempt(1, rng)]
        for attempt in range(2, self.attempts + 1):
            trials += [{"step": step.name, "retry": True} for step in earlier if step.teaches]
            trials.append(_draw_attempt(attempt, rng) | {"retry": True})
        return trials

    def shuffle_questions(self, context: StimulusContext, trial: Trial) -> list[tuple[str, Question, list[str]]]:
        """Returns (form field, question, shuffled options) for each question of the attempt `trial`.

        Answers are option indexes, so a stored trial without "omit_defensible" keeps every option. A defensible
        option then counts as correct.
        """
        rng, questions = Random(trial["seed"]), self.list_questions(context)
        if trial.get("omit_defensible"):
            questions = [replace(q, options=(q.right, *q.wrong)) for q in questions if q.wrong]
        return [(f"q{n}", q, shuffle_copy(q.options, rng)) for n, q in enumerate(questions)]

    def parse_response(self, context: StimulusContext, trial: Trial, form: FormData) -> ParsedResponse:
        shown = self.shuffle_questions(context, trial)
        expect_fields(context, form, [field for field, _, _ in shown])
        answers = {question: parse_choice(context, form, field, options) for field, question, options in shown}
        record = {
            question.key: {"answer": answer, "correct": answer == question.right or answer in question.defensible}
            for question, answer in answers.items()
        }
        has_wrong_answer = not all(entry["correct"] for entry in record.values())
        return ParsedResponse(
            record,
            "failed_quiz" if has_wrong_answer and trial["attempt"] == self.attempts else None,
            retry=has_wrong_answer,
        )

    def simulate_form(self, context: StimulusContext, trial: Trial, simulator: ResponseSimulator) -> FormData:
        return {field: str(options.index(q.right)) for field, q, options in self.shuffle_questions(context, trial)}

    def build_rows(self, context: StimulusContext, trial: Trial, record: Record) -> Iterator[Row]:
        return ({"attempt": trial["attempt"], "question": key, **entry} for key, entry in record.items())

    def list_questions(self, context: StimulusContext) -> list[Question]:
        custom = [
            build_question(
                f"own {number}",
                context.substitute_placeholders(q.ask),
                context.substitute_placeholders(q.right),
                map(context.substitute_placeholders, q.wrong),
            )
            for number, q in enumerate(self.questions, 1)
        ]
        generated = generate_questions(context) if self.keep_generated or not custom else []
        return [*generated, *(generate_number_questions(context) if self.ask_numbers else ()), *custom]


def _draw_attempt(attempt: int, rng: Random) -> Trial:
    return {"attempt": attempt, "seed": rng.getrandbits(30), "omit_defensible": True}
