"""Keeping two runs from writing to one folder."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import TurndaError


def lock_folder(lock_file: Path) -> AbstractContextManager[object]:
    """Take the lock of the folder that the file lies in. Leaving the context gives it back."""
    try:
        return FileLock(lock_file).acquire(timeout=0)
    except Timeout:
        raise TurndaError(f"Another run is writing to {lock_file.parent}.") from None
