"""An output folder with one part for each input, and a journal of the finished ones."""

import json
import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

from ..conversation import Conversation
from ..errors import TurndaError
from ..locking import lock_folder
from ..report.destination import DRAFTS, open_output

# Hidden, so that tools which read the folder as a data set pass them by.
JOURNAL = ".turnda-journal"
LOCK = ".turnda-lock"
_VERSION = 1


class _UnreadableInput(Exception):
    pass


class Parts:
    """A part is renamed into place whole and then entered in the journal, so a run that is
    killed at any point loses only the part that it was working on."""

    def __init__(self, folder: Path, root: Path, files: list[Path], suffix: str) -> None:
        self._folder = folder
        self._names: dict[str, str] = {}
        owners: dict[str, Path] = {}
        for file in files:
            name = Path(os.path.abspath(file)).relative_to(root).as_posix()
            name += "" if name.endswith(suffix) else suffix
            if owners.setdefault(name, file) != file:
                raise TurndaError(f"{owners[name]} and {file} would share a part. Rename one.")
            self._names[str(file)] = name
        self._stamps = {str(file): _stamp([file]) for file in files}
        # One conversation can span several TextGrids, so they are read, and go stale, together.
        self._grids = {file for file in files if file.suffix.lower() == ".textgrid"}
        self._stamps |= dict.fromkeys(map(str, self._grids), _stamp(self._grids))
        entries = dict(_read_journal(folder / JOURNAL))
        self.finished = {
            file
            for file, name in self._names.items()
            if entries.get(name) == self._stamps[file] and (folder / name).is_file()
        }
        self.to_read = [f for f in files if str(f) not in self.finished or f in self._grids]

    def write(
        self,
        conversations: Iterable[Conversation],
        write: Callable[[Iterable[Conversation], BinaryIO], None],
        failed: Container[str],
    ) -> None:
        """An input that is in `failed` by the end of its conversations gets no part."""
        with (self._folder / JOURNAL).open("a", encoding="ascii") as journal:
            for file, group in groupby(conversations, lambda conversation: str(conversation.file)):
                path = self._folder / self._names[file]
                path.parent.mkdir(parents=True, exist_ok=True)
                with suppress(_UnreadableInput):
                    with open_output(path) as stream:
                        write(group, stream)
                        if file in failed:
                            raise _UnreadableInput
                    # Starting with the line break leaves a torn entry on a line of its own.
                    journal.write("\n" + json.dumps([self._names[file], self._stamps[file]]))
                    journal.flush()


@contextmanager
def open_parts(
    folder: Path, paths: list[Path], files: list[Path], suffix: str, settings: dict[str, Any]
) -> Iterator[Parts]:
    """Start a folder, or continue one that was begun with the same `paths` and `settings`."""
    tops = [os.path.abspath(path if path.is_dir() else path.parent) for path in paths]
    root = Path(os.path.commonpath(tops))
    settings = {"version": _VERSION, "input folder": str(root), **settings}
    journal = folder / JOURNAL
    folder.mkdir(parents=True, exist_ok=True)
    if not journal.exists() and any(folder.glob("[!.]*")):
        raise TurndaError(f"{folder} holds other files. Write the parts to a new or empty folder.")
    with lock_folder(folder / LOCK):
        for draft in folder.rglob(DRAFTS):
            draft.unlink()
        if not any(folder.glob("[!.]*")):
            with open_output(journal) as stream:
                stream.write(json.dumps([JOURNAL, settings]).encode())
        earlier = dict(_read_journal(journal)).get(JOURNAL, {})
        if changed := [name for name in settings if earlier.get(name) != settings[name]]:
            raise TurndaError(
                f"{folder} was begun with another {', '.join(changed)}. "
                "Repeat that run's options, or write to a new folder."
            )
        yield Parts(folder, root, files, suffix)


def _stamp(files: Iterable[Path]) -> str:
    found = [file.stat() for file in files if os.path.exists(file)]
    return f"{sum(stat.st_size for stat in found)} {sum(stat.st_mtime_ns for stat in found)}"


def _read_journal(path: Path) -> Iterator[tuple[str, Any]]:
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):
            name, entry = json.loads(line)
            yield name, entry
