"""Loads stored study versions, so that each participant finishes the version that they started."""

from sqlalchemy import Connection, select

from ...experiment import Study
from ...experiment.study.loader import load_stored_study
from .schema import files


class StudyVersionCache:
    """Parses each version once."""

    def __init__(self) -> None:
        self._studies: dict[str, Study] = {}

    def get(self, connection: Connection, version: str) -> Study:
        """Raises KeyError if there is no such version."""
        if version not in self._studies:
            rows = connection.execute(select(files.c.path, files.c.content).where(files.c.version == version))
            self._studies[version] = load_stored_study({row.path: row.content for row in rows})
        return self._studies[version]
