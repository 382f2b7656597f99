"""Private temporary directories that a later process removes if their owner was killed."""

import os
import shutil
import tempfile
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = ".pennylab-tmp-"
# The owner holds LOCK_FILE while it lives, and creates CONTENT_DIRECTORY only after it has acquired the lock.
LOCK_FILE, CONTENT_DIRECTORY = "lock", "content"
# In the system's temporary directory: the path of another directory that has a temporary directory in it.
POINTER_FILE = "parent"


@contextmanager
def create_temporary_directory(parent: Path | None = None) -> Generator[Path]:
    """Yields an empty directory that only its owner can read, in `parent` or else in the system's temporary one."""
    remove_stale_directories(parent)
    with ExitStack() as stack:
        if parent:
            pointer = stack.enter_context(create_temporary_directory()).with_name(POINTER_FILE)
            pointer.write_bytes(os.fsencode(parent.resolve()))
        root = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        stack.callback(shutil.rmtree, root, ignore_errors=True)
        stack.enter_context(FileLock(root / LOCK_FILE, thread_local=False))
        (content := root / CONTENT_DIRECTORY).mkdir(mode=0o700)
        stack.callback(shutil.rmtree, content, ignore_errors=True)
        yield content


def remove_stale_directories(parent: Path | None = None) -> None:
    """Removes this user's temporary directories in `parent` whose owning process has ended."""
    for root in (parent or Path(tempfile.gettempdir())).glob(f"{PREFIX}*"):
        with suppress(OSError):  # includes filelock.Timeout, which means that the owner is alive
            if root.is_symlink() or not _is_owned_by_user(root) or not (root / CONTENT_DIRECTORY).is_dir():
                continue
            with FileLock(root / LOCK_FILE, timeout=0):
                if (root / POINTER_FILE).exists():
                    remove_stale_directories(Path(os.fsdecode((root / POINTER_FILE).read_bytes())))
                shutil.rmtree(root / CONTENT_DIRECTORY)
            shutil.rmtree(root)


def _is_owned_by_user(path: Path) -> bool:
    return not hasattr(os, "geteuid") or path.stat().st_uid == os.geteuid()
