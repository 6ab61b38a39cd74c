"""The private folder in which an unfinished run keeps what it needs to go on."""

import json
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import TurndaError

UNFINISHED = ".unfinished"


class Workspace:
    """It lies inside the output, so the transcripts go to no other disk."""

    def __init__(self, output: Path, overwrite: bool) -> None:
        self.output, self._overwrite = output, overwrite
        self.folder = output / UNFINISHED
        self.best = self.folder / "best"
        self.scratch = self.folder / "scratch"
        """For whatever holds transcripts or is half written. It goes whenever a run stops."""
        self.shows_progress = False
        """Whether the output gets each best epoch. Another run's model stays until the end."""
        self._record = self.folder / "best.json"
        # Names the command whose unfinished model the output holds.
        self._claim = self.folder / "command"
        if output.exists() and not output.is_dir():
            raise TurndaError(f"{output} is a file. A model is a folder.")
        if not self._claim.exists():
            self._refuse_if_used()

    @contextmanager
    def open(self, command: str) -> Iterator[None]:
        """Lock the folder, and remove it afterwards unless there is something to go on from."""
        self.output.mkdir(parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        try:
            lock = FileLock(self.folder / "lock").acquire(timeout=0)
        except Timeout:
            raise TurndaError(f"Another run is writing to {self.output}.") from None
        finished = False
        try:
            with lock:
                try:
                    self._begin(command)
                    yield
                    finished = True
                finally:
                    shutil.rmtree(self.scratch, ignore_errors=True)
                    for checkpoint in self.folder.glob("**/vocab"):
                        forget_words(checkpoint.parent)
        finally:
            if finished or not any(self.folder.glob("model-*")):
                shutil.rmtree(self.folder)

    def offer(self, checkpoint: Path, step: int, score: float) -> bool:
        """Keep the checkpoint if it is this run's best, and say whether it is."""
        # spaCy also evaluates the untrained model, so step 0 is where a new run shows.
        if step == 0:
            self._record.unlink(missing_ok=True)
            shutil.rmtree(self.best, ignore_errors=True)
            return False
        best_step, best_score = 0, -math.inf
        with suppress(FileNotFoundError):
            best_step, best_score = json.loads(self._record.read_bytes())
        # A resumed run offers its last step again, when the files may be from the next already.
        if step == best_step or score < best_score:
            return step == best_step
        self.copy(checkpoint, self.best)
        if self.shows_progress:
            self.copy(checkpoint, self.output)
        draft = self.scratch / self._record.name
        draft.write_text(json.dumps([step, float(score)]))
        draft.replace(self._record)
        return True

    def copy(self, checkpoint: Path, target: Path) -> None:
        """Copy, then move into place, so that no file is ever half written."""
        from ..training.checkpoints import move_pipeline

        draft = self.scratch / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        move_pipeline(Path(shutil.copytree(checkpoint, draft)), target)

    def _begin(self, command: str) -> None:
        if not (self._claim.exists() and self._claim.read_text() == command):
            self._refuse_if_used()
            self._claim.unlink(missing_ok=True)
            if not (self.output / "meta.json").exists():
                self._claim.write_text(command)
        self.shows_progress = self._claim.exists()
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()

    def _refuse_if_used(self) -> None:
        if not self._overwrite and any(path != self.folder for path in self.output.glob("*")):
            raise TurndaError(
                f"{self.output} is not empty. Choose another folder, or give --overwrite."
            )


def forget_words(checkpoint: Path) -> None:
    """spaCy saves every word that it has met. Only other components can need them."""
    with suppress(FileNotFoundError, json.JSONDecodeError):
        if len(json.loads((checkpoint / "meta.json").read_bytes())["components"]) == 1:
            (checkpoint / "vocab" / "strings.json").write_text("[]")
