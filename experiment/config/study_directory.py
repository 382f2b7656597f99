"""File names, types and size limits of a study directory, and reading restricted to that directory."""

from pathlib import Path

from ..errors import InputError, format_suggestion

STUDY_FILE = "study.yaml"
DATA_DIRECTORY = "data"
MAX_FILE_BYTES = 2_000_000
IMAGE_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


def require_study_file(study_directory: Path) -> None:
    if (study_directory / STUDY_FILE).is_file():
        return
    if study_directory.is_file():
        raise InputError(f"{study_directory} is a file. Give the study's folder instead: {study_directory.parent}")
    if misnamed := sorted(study_directory.glob("[Ss]tudy*.[Yy]*[Mm][Ll]*")):
        raise InputError(f"There is no {STUDY_FILE} in {study_directory}. Rename {misnamed[0].name} to {STUDY_FILE}.")
    raise InputError(
        f"There is no {STUDY_FILE} in {study_directory}. Make a study with: pennylab new {study_directory}"
    )


def read_inside(study_directory: Path, name: str) -> bytes:
    if "://" in name:
        raise InputError(
            f"{name} is on another site, and participants load nothing from those. Copy it into the study folder."
        )
    root, path = study_directory.resolve(), (study_directory / name.replace("\\", "/")).resolve()
    if not path.is_relative_to(root) or path.is_relative_to(root / DATA_DIRECTORY):
        raise InputError(f"{name} must lie inside the study folder, and outside its private {DATA_DIRECTORY} folder.")
    if not path.is_file():
        sibling_files = [file.relative_to(root).as_posix() for file in path.parent.glob("*") if file.is_file()]
        raise InputError(f"There is no file {name} in the study folder. {format_suggestion(name, sibling_files)}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB. Make it smaller.")
    return path.read_bytes()
