"""Refuses a study that is given another study's database. A study has no ID, so its directory and content decide."""

from pathlib import Path

from sqlalchemy import Connection, select

from ...experiment import InputError, Study
from ...experiment.config.study_directory import DATA_DIRECTORY, STUDY_FILE
from .database import Database
from .schema import files, state, versions
from .study_state import read_state
from .version_cache import StudyVersionCache


def claim_database(database: Database, directory: Path, study: Study, *, same_study: bool = False) -> None:
    """Records `directory` as the database's owner. Raises InputError if `study` is no version of the stored study."""
    directory = directory.resolve()
    with database.begin_write() as connection:
        other_owner = _find_other_owner(connection, database, directory)
        if not (same_study or _is_same_study(connection, database, directory, study)):
            raise _create_refusal(connection, database, directory)
        if same_study or not other_owner:
            connection.execute(state.update().values(study_directory=str(directory)))


def check_owner(connection: Connection, database: Database, directory: Path) -> None:
    """For commands that load no version. Raises InputError if the database belongs to a different study directory."""
    directory = directory.resolve()
    if (directory / STUDY_FILE).is_file() and _find_other_owner(connection, database, directory):
        content = (directory / STUDY_FILE).read_bytes()
        if not connection.scalar(select(files.c.version).filter_by(path=STUDY_FILE, content=content).limit(1)):
            raise _create_refusal(connection, database, directory)


def _is_same_study(connection: Connection, database: Database, directory: Path, study: Study) -> bool:
    version = read_state(connection).version
    if not version or version == study.version or _get_enclosing_directory(database) == directory:
        return True
    if _find_other_owner(connection, database, directory):
        return False
    if connection.scalar(select(versions.c.version).filter_by(version=study.version)):
        return True
    current = StudyVersionCache().get(connection, version)
    has_same_title = current.settings.title == study.settings.title
    # Templates share their title, and often their network. `new` gives each study a completion code of its own.
    codes, current_codes = study.get_secrets().keys(), current.get_secrets().keys()
    has_same_code = codes == current_codes or not codes.isdisjoint(current_codes)
    owner = connection.scalar(select(state.c.study_directory))  # None after a restore, and in an earlier format
    # Every container has its study at the same path, so the path alone is no proof.
    if owner == str(directory) and has_same_code and (has_same_title or _get_networks(current) & _get_networks(study)):
        return True
    is_similar = has_same_title and current.design == study.design
    return is_similar and (not owner or has_same_code or _has_same_materials(current, study))


def _has_same_materials(first: Study, second: Study) -> bool:
    return first.settings.domains == second.settings.domains and first.items == second.items


def _get_networks(study: Study) -> set[str]:
    return {str(network) for network in study.networks.values()}


def _get_enclosing_directory(database: Database) -> Path | None:
    """The study directory in whose `data` directory the SQLite file is."""
    parent = Path(database.name).absolute().parent
    is_enclosed = database.is_sqlite and parent.name == DATA_DIRECTORY and (parent.parent / STUDY_FILE).is_file()
    return parent.parent.resolve() if is_enclosed else None


def _find_other_owner(connection: Connection, database: Database, directory: Path) -> Path | None:
    """The owning directory, if it is not `directory` and still holds a study."""
    if (enclosing := _get_enclosing_directory(database)) == directory:
        return None
    if not (owner := connection.scalar(select(state.c.study_directory)) or enclosing):
        return None
    try:
        return Path(owner) if Path(owner, STUDY_FILE).is_file() and not directory.samefile(owner) else None
    except PermissionError:
        return Path(owner)


def _create_refusal(connection: Connection, database: Database, directory: Path) -> InputError:
    version = read_state(connection).version
    title = f' "{StudyVersionCache().get(connection, version).settings.title}"' if version else ""
    owner = connection.scalar(select(state.c.study_directory))
    return InputError(
        f"{database.name} belongs to another study{title}{f', served from {owner}' if owner else ''}. "
        f"Nothing was changed. Give {directory} a database of its own, with --database or PENNYLAB_DATABASE. "
        f"If it is an edit of that study, run once, with the same database: pennylab serve {directory} --same-study"
    )
