"""Errors that a user can mend. The command line shows them without a traceback."""

from collections.abc import Callable
from os import PathLike

Note = Callable[[str], object]
"""Hears what the user should know, where that is no error."""


def ignore_note(note: str) -> None:
    pass


class TurndaError(ValueError):
    """The message names the cause and, where there is one, the remedy."""


class InputError(TurndaError):
    """A file that cannot be read as it is."""

    def __init__(self, file: str | PathLike[str], cause: str, line: int | None = None) -> None:
        # All three go into `args`, so the error survives the trip back from a worker process.
        super().__init__(file, cause, line)
        self.file, self.cause, self.line = str(file), cause, line

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.cause}"
