"""The list of participants, each one's answers, and their exclusion or erasure."""

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, g, redirect, request
from flask.typing import ResponseReturnValue
from sqlalchemy import ColumnElement, Connection, and_, func, select, true

from ...experiment import InputError
from ...experiment.config.study_directory import DATA_DIRECTORY
from ...experiment.policies.quality_metrics import FLAGS, SIGNS
from ...experiment.policies.recruiting import normalize_id
from ...experiment.study.row_builder import build_participant_rows, build_table_schemas
from ...experiment.table_schema import (
    COMPLETED,
    DEFAULT_EXCLUSION_CATEGORY,
    EXCLUSION_CATEGORIES,
    IN_PROGRESS,
    PARTICIPANTS,
    Row,
    format_participant_name,
)
from ..exports.snapshot import PARTICIPANT_QUERY, build_participant_metadata
from ..participant_service import ParticipantService
from ..storage.admin_operations import erase_participant, purge_erased_data, set_exclusion
from ..storage.assignment import get_idle_cutoff
from ..storage.erasure_log import record_erasure
from ..storage.ledger import list_unpaid_kinds, to_amount
from ..storage.participants import find_recruit
from ..storage.quality_metrics import read_responses
from ..storage.schema import EXCLUSION, events, participants, recruits, reviews, versions
from .renderer import STATUSES, format_condition, is_number, parse_number, render_dashboard_page

PAGE_LENGTH, MAX_NOTE_LENGTH = 50, 300
_columns = participants.c
_has_ended = _columns.status != IN_PROGRESS


def _build_filters(idle_cutoff: datetime) -> dict[str, ColumnElement[bool]]:
    """The conditions of the People page, by name. `at_work` and `idle` match the overview's counts."""
    unfinished = and_(~_has_ended, EXCLUSION.is_(None))
    return {
        "everyone": true(),
        "usable": and_(_columns.status == COMPLETED, EXCLUSION.is_(None)),
        "excluded": EXCLUSION.is_not(None),
        "at_work": and_(unfinished, _columns.seen_at >= idle_cutoff),
        "idle": and_(unfinished, _columns.seen_at < idle_cutoff),
        **{status: _columns.status == status for status in STATUSES if status != COMPLETED},
        "flagged": and_(_has_ended, reviews.c.flags != "[]"),
        **{flag: and_(_has_ended, reviews.c.flags.contains(flag)) for flag in FLAGS},
    }


def add_routes(routes: Blueprint, service: ParticipantService, study_directory: Path) -> None:
    def describe_participant(connection: Connection, row: Any) -> Row:
        study = service.versions.get(connection, row.version)
        display_columns = {"id": row.id, "condition": format_condition(study, json.loads(row.cell)), "step": row.step}
        is_idle = row.status == IN_PROGRESS and row.seen_at < get_idle_cutoff(service.fallback_study)
        return (
            build_participant_metadata(row, service.simulated)
            | display_columns
            | {"seen_at": row.seen_at, "design": row.design, "is_idle": is_idle}
        )

    @routes.get("/dashboard/people")
    def list_participants() -> str:
        current = service.fallback_study
        filters = _build_filters(get_idle_cutoff(current))
        filter_name, design = request.args.get("show", "everyone"), request.args.get("design")
        query = PARTICIPANT_QUERY.where(filters[filter_name] if filter_name in filters else abort(404))
        if "before" in request.args:
            query = query.where(_columns.id < parse_number("before"))
        with service.database.begin_read() as connection:
            stored = connection.scalars(select(versions.c.design).order_by(versions.c.stored_at.desc()))
            designs = list(dict.fromkeys((current.design, *stored)))
            if design:
                query = query.where(_columns.design == design) if design in designs else abort(404)
            rows = connection.execute(query.order_by(_columns.id.desc()).limit(PAGE_LENGTH + 1)).all()
            listed = [describe_participant(connection, row) for row in rows[:PAGE_LENGTH]]
        selection = {"filters": filters, "chosen": filter_name, "designs": designs, "chosen_design": design or ""}
        return render_dashboard_page("people", service, people=listed, more=len(rows) > PAGE_LENGTH, **selection)

    # POST keeps the recruiter ID out of the browser history.
    @routes.post("/dashboard/find")
    def search_participants() -> ResponseReturnValue:
        with service.database.begin_read() as connection:
            participant_id = _find_participant(connection, request.form.get("who", ""), service.simulated)
        return redirect(f"person?id={participant_id}", 303)

    @routes.get("/dashboard/person")
    def show_participant() -> str:
        participant_id = parse_number("id")
        with service.database.begin_read() as connection:
            if not (row := connection.execute(PARTICIPANT_QUERY.where(_columns.id == participant_id)).first()):
                erased_at = connection.scalar(select(_columns.seen_at).filter_by(id=participant_id))
                if not erased_at:
                    abort(404, "There is no such participant.")
                logged = connection.scalars(select(events.c.backup).where(events.c.at < erased_at)).all()
                local_backups = (study_directory.resolve() / DATA_DIRECTORY).glob(
                    f"backup-{'simulated' if service.simulated else 'real'}-*"
                )
                older = (
                    str(file) for file in local_backups if file.stem.split("-", 2)[2] < f"{erased_at:%Y%m%d-%H%M%S-%f}"
                )
                backups = sorted({*filter(None, logged), *older})
                return render_dashboard_page(
                    "erased",
                    service,
                    name=format_participant_name(participant_id, service.simulated),
                    backups=backups,
                    state=g.state,
                )
            study, metadata = service.versions.get(connection, row.version), describe_participant(connection, row)
            rows = defaultdict[str, list[Row]](list)
            for table, values in build_participant_rows(
                study, json.loads(row.plan), metadata, read_responses(connection, participant_id)
            ):
                rows[table].append(values)
            unpaid = list_unpaid_kinds(connection, service.versions, participant_id)
        [participant_row], tables = rows.pop(PARTICIPANTS.name), build_table_schemas([study])
        answers = {
            name: (_select_columns(tables[name].columns, rows[name], participant_row), rows[name])
            for name in sorted(rows, key=lambda name: name == "trials")
        }
        meanings = {"flag_meanings": FLAGS, "sign_meanings": SIGNS}
        exclusion = {"note": row.by_hand, "category": row.exclusion_category, "by_rule": row.by_rule}
        return render_dashboard_page(
            "person",
            service,
            person=participant_row,
            answers=answers,
            accuracy_bonus=None if row.accuracy_cents is None else to_amount(row.accuracy_cents),
            unpaid=unpaid,
            categories=EXCLUSION_CATEGORIES,
            **exclusion,
            **meanings,
        )

    @routes.post("/dashboard/exclude")
    def update_exclusion() -> ResponseReturnValue:
        participant_id, category = parse_number("id"), request.form.get("category") or DEFAULT_EXCLUSION_CATEGORY
        note = None if "undo" in request.form else " ".join(request.form.get("reason", "").replace("\0", "").split())
        if category not in EXCLUSION_CATEGORIES:
            raise InputError(f"The reason must be one of: {', '.join(EXCLUSION_CATEGORIES)}.")
        if note == "" and category == DEFAULT_EXCLUSION_CATEGORY:
            raise InputError("Nobody was excluded. Choose a reason from the list, or give yours in the private note.")
        if note and len(note) > MAX_NOTE_LENGTH:
            raise InputError(f"The note has {len(note):,} characters, and the limit is {MAX_NOTE_LENGTH}.")
        with service.database.begin_write() as connection:
            set_exclusion(
                connection, participant_id, format_participant_name(participant_id, service.simulated), note, category
            )
        return redirect(f"person?id={participant_id}", 303)

    @routes.post("/dashboard/erase")
    def handle_erasure() -> ResponseReturnValue:
        participant_id = parse_number("id")
        name = format_participant_name(participant_id, service.simulated)
        if request.form.get("name", "").strip().lower() != name:
            raise InputError(f"Nothing was erased. To erase this person for good, type their name, {name}.")
        with service.database.begin_write() as connection:
            record_erasure(connection, study_directory, participant_id)
            erase_participant(connection, participant_id, name)
        purge_erased_data(service.database)
        return redirect(f"person?id={participant_id}", 303)


def _select_columns(columns: Iterable[str], rows: list[Row], participant_row: Row) -> list[str]:
    """Omits the columns that are empty, or that only repeat a value of `participant_row`."""
    return [name for name in columns if any(row.get(name) not in (None, participant_row.get(name)) for row in rows)]


def _find_participant(connection: Connection, text: str, simulated: bool) -> int:
    """By a recruiter's ID in any spelling, a name such as p7, or a bare number."""
    if recruit := find_recruit(connection, g.state.identity, text):
        return recruit.participant
    name = normalize_id(text).lower()
    number = name.removeprefix(format_participant_name(0, simulated)[:-1]).strip()
    # A bare number that could be a recruiter's unknown ID must not open another person, who might then be erased.
    same_length = select(recruits.c.participant).where(func.length(recruits.c.recruiter_id) == len(number)).limit(1)
    if is_number(number) and (number != name or not connection.scalar(same_length)):
        return int(number)
    abort(
        404, f"Nobody has this ID. Enter a recruiter's ID, or a name such as {format_participant_name(7, simulated)}."
    )
