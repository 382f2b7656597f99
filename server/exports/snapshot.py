"""Tidy tables from one snapshot of the database."""

import json
import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, func, select

from ...experiment import InputError, Study
from ...experiment.study.design_columns import build_version_columns
from ...experiment.study.row_builder import build_participant_rows, build_table_schemas
from ...experiment.table_schema import ERASED, IN_PROGRESS, VERSIONS, Row, format_participant_name
from ..storage.bootstrap import open_database
from ..storage.quality_metrics import format_timestamp, parse_response_row
from ..storage.schema import EXCLUSION, answers, participants, plans, reviews, versions
from ..storage.study_state import read_state
from ..storage.version_cache import StudyVersionCache

PARTICIPANT_QUERY = (
    select(participants, EXCLUSION.label("exclusion"), plans.c.plan, reviews.c.flags, reviews.c.minutes)
    .join(plans)
    .outerjoin(reviews)
)


class Snapshot:
    def __init__(self, connection: Connection, simulated: bool) -> None:
        self.connection, self.simulated = connection, simulated
        counts, version_cache = (
            select(participants.c.version, func.count()).group_by(participants.c.version),
            StudyVersionCache(),
        )
        self._participant_counts = dict(connection.execute(counts.join(plans)).all())
        self._erased_counts = dict(connection.execute(counts.where(participants.c.status == ERASED)).all())
        if not (current := read_state(connection).version):
            raise InputError("Nobody has taken part yet: this study has never been served.")
        stored = connection.execute(select(versions.c.version, versions.c.stored_at).order_by(versions.c.stored_at))
        # Omit inactive versions that no participant began.
        included = {*self._participant_counts, *self._erased_counts, current}
        self._served_at = {version: at for version, at in stored if version in included}
        self.studies = {version: version_cache.get(connection, version) for version in self._served_at}
        self.current = self.studies[current]
        self.tables = build_table_schemas(self.studies.values())

    def iter_rows(self) -> Iterator[tuple[str, Row]]:
        """Yield `(table name, row)` for every row of every table."""
        all_answers = select(answers).order_by(answers.c.participant, answers.c.position)
        by_participant = groupby(self.connection.execute(all_answers.execution_options(yield_per=2000)), itemgetter(0))
        for participant in self.connection.execute(
            PARTICIPANT_QUERY.order_by(participants.c.id).execution_options(yield_per=100)
        ):
            # Only a participant at position 0 has no group of answers.
            responses = [parse_response_row(row) for row in next(by_participant)[1]] if participant.position else []
            study = self.studies[participant.version]
            yield from build_participant_rows(
                study, json.loads(participant.plan), build_participant_metadata(participant, self.simulated), responses
            )
        first_version = self.connection.scalar(select(participants.c.version).order_by(participants.c.id).limit(1))
        launch_study = StudyVersionCache().get(self.connection, first_version) if first_version else self.current
        yield from ((VERSIONS.name, self._build_version_row(study, launch_study)) for study in self.studies.values())

    def _build_version_row(self, study: Study, launch_study: Study) -> Row:
        plan = study.settings.analysis.to_version_columns(study.kinds)
        return {
            "version": study.version,
            "design": study.design,
            "simulated": self.simulated,
            "title": study.settings.title,
            "served_at": format_timestamp(self._served_at[study.version]),
            "participants": self._participant_counts.get(study.version, 0),
            "erased": self._erased_counts.get(study.version, 0),
            "current": study is self.current,
            "plan_changed": plan != launch_study.settings.analysis.to_version_columns(launch_study.kinds),
            **plan,
            **build_version_columns(study),
        }


@contextmanager
def open_snapshot(study_directory: str | os.PathLike[str], url: str | None, simulated: bool) -> Generator[Snapshot]:
    with (
        closing(open_database(study_directory, url, simulated=simulated, create=False)) as database,
        database.begin_read() as connection,
    ):
        yield Snapshot(connection, simulated)


def build_participant_metadata(participant: Any, simulated: bool) -> Row:
    """Return the participant columns that do not derive from the plan, given a row of the participants query."""
    metadata: Row = {name: getattr(participant, name) for name in ("status", "bot", "exclusion")}
    metadata |= {"participant": format_participant_name(participant.id, simulated), "simulated": simulated}
    metadata["started_at"] = format_timestamp(participant.started_at)
    if participant.status != IN_PROGRESS:
        flags = " ".join(json.loads(participant.flags)) or None
        metadata |= {
            "finished_at": format_timestamp(participant.seen_at),
            "flags": flags,
            "minutes": participant.minutes,
        }
    return metadata
