"""The Overview page: progress, timing, flags and quiz misses."""

import json
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path
from statistics import median
from typing import Any

from flask import Blueprint
from sqlalchemy import Connection, Select, func, select

from ...experiment import Study
from ...experiment.policies.quality_metrics import FLAGS
from ...experiment.steps.quiz import Quiz
from ...experiment.table_schema import COMPLETED, IN_PROGRESS
from ..jobs.background_worker import compute_data_fingerprint
from ..participant_service import ParticipantService
from ..recruiters.prolific_account import read_stored_study
from ..recruiters.token_store import read_token
from ..storage.assignment import count_needed, count_usable_by_cell
from ..storage.schema import events, participants, results, reviews
from ..storage.study_state import read_state
from .funnel import build_funnel
from .renderer import render_dashboard_page

MAX_TIMED_PARTICIPANTS, MAX_EVENTS = 1000, 12


def add_routes(routes: Blueprint, service: ParticipantService, study_directory: Path) -> None:
    @routes.get("/dashboard/")
    def show_overview() -> str:
        with service.database.begin_read() as connection:
            state = read_state(connection)
            study = service.versions.get(connection, state.version)
            latest = select(results.c.stamp, results.c.trouble, results.c.made_at, results.c.people)
            fitted = connection.execute(latest).one()
            context = {
                "funnel": build_funnel(connection, study),
                "needed_count": count_needed(study, count_usable_by_cell(connection, study.design), state.target),
                "prolific": (prolific := read_stored_study(connection)),
                "has_token": bool(prolific and read_token(state.identity)),
                "times": _summarize_times(connection, study),
                "misses": _count_quiz_misses(connection, study),
                "flags": _count_flags(connection, study),
                "fit_is_due": compute_data_fingerprint(connection) != fitted.stamp,
                "events": connection.execute(select(events).order_by(events.c.id.desc()).limit(MAX_EVENTS)).all(),
            }
        return render_dashboard_page(
            "overview", service, shown=study, state=state, fitted=fitted, flag_meanings=FLAGS, **context
        )


def _select_metrics(study: Study, *columns: Any) -> Select:
    return select(*columns).select_from(reviews.join(participants)).where(participants.c.design == study.design)


def _summarize_times(connection: Connection, study: Study) -> dict[str, Any] | None:
    completed = _select_metrics(study, reviews.c.minutes, reviews.c.seconds_by_step).where(
        participants.c.status == COMPLETED
    )
    if not (
        latest := connection.execute(completed.order_by(participants.c.id.desc()).limit(MAX_TIMED_PARTICIPANTS)).all()
    ):
        return None
    minutes, by_step = sorted(row[0] for row in latest), defaultdict[str, list[float]](list)
    for step, seconds in (pair for row in latest for pair in json.loads(row[1]).items()):
        by_step[step].append(seconds)
    return {
        "people": len(minutes),
        "median": median(minutes),
        "range": (minutes[0], minutes[-1]),
        "by_step": {step: median(seconds) for step, seconds in by_step.items()},
    }


def _count_quiz_misses(connection: Connection, study: Study) -> list[tuple[str, str, str, int]]:
    """Return `(step, key, example wording, participant count)` for each missed question, most often missed first."""
    counts = Counter[tuple[str, str]]()
    missed = _select_metrics(study, reviews.c.missed, func.count()).where(reviews.c.missed != "[]")
    for questions, participant_count in connection.execute(missed.group_by(reviews.c.missed)):
        counts.update(dict.fromkeys(map(tuple, json.loads(questions)), participant_count))
    asked = _index_questions(study) if counts else {}
    return [
        (*question, asked.get(question, ""), participant_count) for question, participant_count in counts.most_common()
    ]


@lru_cache(maxsize=8)
def _index_questions(study: Study) -> dict[tuple[str, str], str]:
    """An example wording for each (step name, question key). Cached, since it visits every condition."""
    instances = [instance for session in study.iter_possible_instances() for instance in session]
    quizzes = {
        (i.step.name, i.context.network): (i.step, i.context) for i in instances[::-1] if isinstance(i.step, Quiz)
    }
    return {
        (quiz.name, question.key): question.ask
        for quiz, context in quizzes.values()
        for question in quiz.list_questions(context)
    }


def _count_flags(connection: Connection, study: Study) -> Counter[str]:
    counts = Counter[str]()
    flagged = _select_metrics(study, reviews.c.flags, func.count()).where(reviews.c.flags != "[]")
    for flags, participant_count in connection.execute(
        flagged.where(participants.c.status != IN_PROGRESS).group_by(reviews.c.flags)
    ):
        counts.update(dict.fromkeys(json.loads(flags), participant_count))
    return counts
