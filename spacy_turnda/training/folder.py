"""A run's folder. Whenever the run is killed, its checkpoints load and it can go on."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from spacy.language import Language
from torch import Tensor

from ..locking import lock_folder


@dataclass
class Progress:
    """How far a run has come."""

    scores: list[tuple[float, int]] = field(default_factory=list)
    """Each evaluation's weighted score, and its step."""

    @property
    def steps(self) -> int:
        """How many had been taken at the last evaluation."""
        return self.scores[-1][1] + 1 if self.scores else 0


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.best, self.last = path / "model-best", path / "model-last"
        self.state = path / "resume.safetensors"
        self.scratch = path / ".scratch"
        """For whatever is half written or private. It goes whenever a run stops."""

    @contextmanager
    def open(self) -> Iterator["RunFolder"]:
        """Keep other runs out. Only a block that fails leaves a state to go on from."""
        self.path.mkdir(parents=True, exist_ok=True)
        with lock_folder(self.path / ".lock"):
            try:
                shutil.rmtree(self.scratch, ignore_errors=True)
                self.scratch.mkdir()
                yield self
                self.state.unlink(missing_ok=True)
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)
                with suppress(OSError):
                    (self.path / ".lock").unlink()

    def clear(self) -> None:
        self.state.unlink(missing_ok=True)
        for checkpoint in (self.best, self.last):
            if checkpoint.exists():
                # Moved first, so that no half-deleted pipeline ever has its name.
                shutil.rmtree(checkpoint.rename(self.scratch / "old"))

    def save_pipeline(self, nlp: Language, target: Path) -> None:
        nlp.to_disk(self.scratch / "draft")
        self._move_draft(target)

    def copy_pipeline(self, checkpoint: Path, target: Path) -> None:
        shutil.copytree(checkpoint, self.scratch / "draft")
        self._move_draft(target)

    def save_state(self, run: str, progress: Progress, state: dict[str, Tensor]) -> None:
        tensors = {name: value.to("cpu", copy=True) for name, value in state.items()}
        metadata = {"run": run, "progress": json.dumps(asdict(progress))}
        save_file(tensors, self.scratch / self.state.name, metadata)
        (self.scratch / self.state.name).replace(self.state)

    def load_state(self, run: str) -> tuple[Progress, dict[str, Tensor]] | None:
        """None, unless the state is whole and from this very run."""
        try:
            with safe_open(self.state, "pt") as file:
                metadata = file.metadata() or {}
                if metadata.get("run") != run or not self.best.exists():
                    return None
                # Copies, so that nothing holds on to the file.
                tensors = {name: file.get_tensor(name).clone() for name in file.offset_keys()}
        except (FileNotFoundError, SafetensorError):
            return None
        return Progress(**json.loads(metadata["progress"])), tensors

    def _move_draft(self, target: Path) -> None:
        _move(self.scratch / "draft", target)
        shutil.rmtree(self.scratch / "draft", ignore_errors=True)


def _move(draft: Path, target: Path) -> None:
    """A folder cannot be replaced in one step, but a file can. Any mix of a run's files loads."""
    if draft.is_file() or not target.exists():
        draft.replace(target)
    else:
        for part in list(draft.iterdir()):
            _move(part, target / part.name)
