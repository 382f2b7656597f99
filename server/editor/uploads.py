"""Stores an uploaded file in the study directory. No existing file is replaced."""

from itertools import count
from pathlib import Path, PurePosixPath

from werkzeug.utils import secure_filename

from ...experiment import InputError
from ...experiment.config.study_directory import IMAGE_TYPES, MAX_FILE_BYTES
from .study_store import resolve_inside

TEXT_SUFFIXES = (".csv", ".md", ".yaml")
TOO_LARGE = f"This file is larger than {MAX_FILE_BYTES // 10**6} MB. Make it smaller, and add it again."


def store_upload(study_directory: Path, file_name: str, content: bytes) -> str:
    """Return the stored file's path, relative to `study_directory`. Raises InputError for a wrong type or size."""
    suffix = PurePosixPath(file_name).suffix.lower()
    if suffix not in (*IMAGE_TYPES, *TEXT_SUFFIXES):
        raise InputError(f"Browsers cannot show {file_name[:80]}. An image must be one of {', '.join(IMAGE_TYPES)}.")
    if not content or len(content) > MAX_FILE_BYTES:
        raise InputError(TOO_LARGE if content else f"{file_name[:80]} is empty.")
    subdirectory = "images" if suffix in IMAGE_TYPES else "files"
    directory = resolve_inside(study_directory, subdirectory)
    directory.mkdir(exist_ok=True)
    stem = secure_filename(PurePosixPath(file_name).stem)[:80] or "upload"
    paths = (directory / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    path = next(
        p for p in paths if not p.is_symlink() and (not p.exists() or (p.is_file() and p.read_bytes() == content))
    )
    if not path.exists():
        with path.open("xb") as file:
            file.write(content)
    return f"{subdirectory}/{path.name}"
