"""A model's output folder while it is being trained."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import TurndaError
from ..training.folder import RunFolder

UNFINISHED = ".unfinished"


class Workspace:
    """The run's folder lies inside the output, so nothing of the transcripts goes elsewhere."""

    def __init__(self, output: Path, overwrite: bool) -> None:
        self.output, self._overwrite = output, overwrite
        self.run = RunFolder(output / UNFINISHED)
        # Names the command whose unfinished model the output holds.
        self._claim = self.run.path / "command"
        if output.exists() and not output.is_dir():
            raise TurndaError(f"{output} is a file. A model is a folder.")
        if not self._claim.exists():
            self._refuse_if_used()

    @contextmanager
    def open(self, command: str) -> Iterator[RunFolder]:
        """The run's folder, which is removed afterwards unless there is something to go on from."""
        self.run.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        is_ours = False
        try:
            with self.run.open():
                is_ours = True
                if not (self._claim.exists() and self._claim.read_text() == command):
                    self._refuse_if_used()
                    self._claim.unlink(missing_ok=True)
                    if not (self.output / "meta.json").exists():
                        self._claim.write_text(command)
                yield self.run
        finally:
            if is_ours and not self.run.state.exists():
                shutil.rmtree(self.run.path)

    def show_best(self) -> None:
        """Put the best epoch so far in the output. Another run's model stays until the end."""
        if self._claim.exists():
            self.run.copy_pipeline(self.run.best, self.output)

    def _refuse_if_used(self) -> None:
        if not self._overwrite and any(path != self.run.path for path in self.output.glob("*")):
            raise TurndaError(
                f"{self.output} is not empty. Choose another folder, or give --overwrite."
            )
