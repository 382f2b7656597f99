"""What the design panel says about a valid study, and the options of the jobs that it starts."""

from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Literal

from pydantic import BaseModel, Field

from ...experiment import Study
from ...experiment.policies.analysis_plan import MODEL_NAMES
from ...experiment.policies.task_declarations import TASK_DECLARATIONS
from ...experiment.study.rounds import cross_levels

MAX_LISTED_CONDITIONS = 48
_BOT_MODELS = (*MODEL_NAMES, *(name for declaration in TASK_DECLARATIONS for name in declaration.accounts))


@dataclass(frozen=True)
class DesignSummary:
    between_factors: dict[str, list[str]]
    within_factors: dict[str, list[str]]
    condition_count: int
    screen_counts: list[tuple[dict[str, str], int]]  # of the first MAX_LISTED_CONDITIONS conditions
    bot_models: list[str]


class JobOptions(BaseModel):
    participant_count: int = Field(ge=2, le=2000, title="The number of people")
    model: Literal[_BOT_MODELS] = Field(title="The model")  # pyright: ignore[reportInvalidTypeForm]
    study_count: int = Field(200, ge=10, le=5000, title="The number of simulated studies")


@lru_cache(maxsize=1)
def summarize_design(study: Study) -> DesignSummary:
    """The screen counts exclude repeated quiz attempts."""
    conditions, screen_counts = cross_levels(study.between_factors), []
    for condition in conditions[:MAX_LISTED_CONDITIONS]:
        trials = study.generate_schedule({**study.cells[0], **condition}, Random(0))["trials"]
        screen_counts.append((condition, sum(not trial.get("retry") for trial in trials)))
    between_factors = {name: levels for name, levels in study.between_factors.items() if len(levels) > 1}
    return DesignSummary(between_factors, study.within_factors, len(conditions), screen_counts, _list_bot_models(study))


def _list_bot_models(study: Study) -> list[str]:
    accounts = {declaration.kind: declaration.accounts for declaration in TASK_DECLARATIONS}
    kinds = [step.kind for step in study.steps.values() if step.is_task]
    return list(dict.fromkeys(name for kind in kinds for name in accounts.get(kind) or MODEL_NAMES)) or [*MODEL_NAMES]
