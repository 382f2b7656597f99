"""Writes reference.md from the declarations of the settings and the step kinds."""

import inspect
from pathlib import Path

from pydantic import BaseModel

from pennylab.experiment.content.materials import Domain, Variable
from pennylab.experiment.content.numbers import Numbers
from pennylab.experiment.policies.analysis_plan import AnalysisPlan
from pennylab.experiment.policies.recruiting import Bonuses, Exits, Recruiting
from pennylab.experiment.steps import KINDS
from pennylab.experiment.steps.base import Step
from pennylab.experiment.steps.questionnaire import Question
from pennylab.experiment.steps.quiz import QuizQuestion
from pennylab.experiment.study.factor_schema import Combination, Factor, Item, Items, Level
from pennylab.experiment.study.schema import Picture, StudyFile
from pennylab.experiment.table_schema import PARTICIPANT_COLUMNS, PARTICIPANTS, TRIAL_COLUMNS, TRIALS, VERSIONS

PAGE = Path(__file__).with_name("reference.md")


def format_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return (
        "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines) if rows else ""
    )


def format_settings(model: type[BaseModel], excluded_fields: set[str]) -> str:
    rows = []
    for name, field in model.model_fields.items():
        default = (
            "required"
            if field.is_required()
            else ""
            if field.default_factory or field.default is None
            else field.default
        )
        if name not in excluded_fields:
            rows.append([f"`{name}`", str(default).lower(), field.description or ""])
    return format_table(["Setting", "Default", "Meaning"], rows)


def format_section(heading: str, model: type[BaseModel], excluded_fields: set[str] | None = None) -> str:
    return f"{heading}\n\n{inspect.getdoc(model)}\n\n{format_settings(model, excluded_fields or set())}".rstrip() + "\n"


def format_columns(descriptions: dict[str, str]) -> str:
    return format_table(
        ["Column", "Meaning"], [[f"`{name}`", description] for name, description in descriptions.items()]
    )


def build_reference() -> str:
    parts = ["# Reference\n\n<!-- Made by docs/make_reference.py. -->\n", format_section("## study.yaml", StudyFile)]
    parts += [
        format_section("### An entry of `domains`", Domain),
        format_section("### An entry of `variables`", Variable),
    ]
    parts += [
        format_section("### `numbers`", Numbers),
        format_section("### An entry of `factors`", Factor),
        format_section("#### An entry of `levels`", Level),
        format_section("### `items`", Items),
        format_section("#### An entry of `scenarios`", Item, set(Level.model_fields)),
        format_section("### An entry of `combinations`", Combination, set(Level.model_fields)),
    ]
    parts += [format_section("### An entry of `diagrams`", Picture)]
    parts += [
        format_section("### `recruiting`", Recruiting),
        format_section("#### `exits`", Exits),
        format_section("#### `bonus`", Bonuses),
    ]
    parts += [format_section("### `analysis`", AnalysisPlan)]
    parts += [f"## Steps\n\nEach step has a `kind`, and may have these:\n\n{format_settings(Step, {'kind'})}"]
    for kind, step in KINDS.items():
        parts.append(format_section(f"### `{kind}`", step, set(Step.model_fields)))
        if question := {"quiz": QuizQuestion, "questionnaire": Question}.get(kind):
            parts.append(format_section("#### An entry of `questions`", question))
    parts += [
        f"## Exported tables\n\nEvery table but `versions` has these columns:\n\n{format_columns(PARTICIPANT_COLUMNS)}"
    ]
    parts += [f"All of those but `participants` also have these:\n\n{format_columns(TRIAL_COLUMNS)}"]
    for table_schema in (PARTICIPANTS, TRIALS, *(step.table for step in KINDS.values() if step.table), VERSIONS):
        specific_columns = {
            name: description
            for name, description in table_schema.columns.items()
            if name not in PARTICIPANT_COLUMNS | TRIAL_COLUMNS or table_schema is VERSIONS
        }
        parts.append(
            f"### `{table_schema.name}` (table)\n\nA row is {table_schema.row}.\n\n{format_columns(specific_columns)}"
        )
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(build_reference(), "utf-8")
