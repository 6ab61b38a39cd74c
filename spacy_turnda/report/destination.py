"""Where output goes: standard output, or a file that is replaced only by a finished one."""

import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from ..errors import TurndaError

DRAFTS = ".turnda-*.tmp"


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    """Open `path`, or standard output for None. After an error the file is as it was before."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():
        # A device or a pipe cannot be replaced.
        with path.open("wb") as stream:
            yield stream
    else:
        target = path.resolve()
        draft = target.with_name(DRAFTS.replace("*", os.urandom(4).hex()))
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            with draft.open("wb") as stream:
                yield stream
            draft.replace(target)
        except OSError as error:
            if error.filename != str(draft):
                raise
            raise TurndaError(f"Cannot write {path}: {error.strerror}") from error
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def as_text(binary: BinaryIO) -> Iterator[TextIO]:
    """Write UTF-8 whatever the locale, and leave `binary` open."""
    # JSON input can hold half a surrogate pair, which UTF-8 cannot.
    stream = io.TextIOWrapper(binary, "utf-8", errors="backslashreplace", newline="")
    try:
        yield stream
    finally:
        stream.detach()
