"""The files that paths and folders stand for."""

import os
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from ..errors import Note, TurndaError
from .formats import SUFFIXES

Sources = str | PathLike[str] | Iterable[str | PathLike[str]]

_ABOUT_THE_FOLDER = re.compile(r"(?i)(readme|licen[cs]e|requirements)(\.|$)")


def as_paths(sources: Sources) -> list[Path]:
    listed = [sources] if isinstance(sources, str | PathLike) else list(sources)
    if not all(isinstance(source, str | PathLike) for source in listed):
        raise TurndaError("Give paths, or a single data frame. To read several frames, join them.")
    return [Path(os.path.expanduser(source)) for source in listed]


def find_transcripts(sources: Sources, on_note: Note | None = None) -> list[Path]:
    """Each file once: those named, and those under a folder with a transcript's suffix.

    A folder's files come in natural order (lesson 2 before lesson 10), without the hidden ones.
    """
    found: dict[str, Path] = {}
    for path in as_paths(sources):
        for file in _list_folder(path, on_note) if os.path.isdir(path) else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _list_folder(folder: Path, on_note: Note | None) -> list[Path]:
    files: list[Path] = []
    skipped: list[str] = []
    # A folder that cannot be listed stays in, so that reading it reports why.
    for parent, folders, names in os.walk(folder, onerror=lambda e: files.append(Path(e.filename))):
        folders[:] = filter(_is_visible, folders)
        for name in filter(_is_visible, names):
            file = Path(parent, name)
            if file.suffix.lower() in SUFFIXES and not _ABOUT_THE_FOLDER.match(name):
                files.append(file)
            else:
                skipped.append(name)
    if skipped and on_note:
        shown = ", ".join(sorted(skipped)[:5]) + ", ..." * (len(skipped) > 5)
        on_note(f"{folder}: skipped {len(skipped)} file(s) in no transcript format: {shown}")
    if not files and on_note:
        on_note(f"{folder}: holds no transcripts")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$", "__MACOSX"))
