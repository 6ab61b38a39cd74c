"""What an interrupted run needs to go on from its last checkpoint, in one safetensors file."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.training.corpus import walk_corpus
from thinc.api import Optimizer
from torch import Tensor

from ..pipeline.component import TurnDialogueAct

FORMAT_VERSION = 1


@dataclass
class Progress:
    """How far a run has come."""

    steps: int = 0
    evaluations: list[Any] = field(default_factory=list)
    """The weighted score and all the scores of each."""
    losses: dict[str, float] = field(default_factory=dict)


class ResumeFile:
    """Make it before the first step: the starting weights are part of what identifies a run."""

    def __init__(self, output: Path, nlp: Language, optimizer: Optimizer) -> None:
        self.path = output / "resume.safetensors"
        self._unfinished = output / "resume.part"
        self._optimizer = optimizer
        self._pipes = {name: pipe for name, pipe in nlp.pipeline if isinstance(pipe, TrainablePipe)}
        self._run = _identify_run(nlp)

    def save(self, progress: Progress) -> None:
        tensors = {"random": torch.get_rng_state()}
        if torch.cuda.is_initialized():
            tensors["cuda random"] = torch.cuda.get_rng_state()
        for name, pipe in self._pipes.items():
            state = self._read_state(pipe)
            tensors |= {f"{name}/{key}": value.to("cpu", copy=True) for key, value in state.items()}
        metadata = {"run": self._run, "progress": json.dumps(asdict(progress), default=float)}
        save_file(tensors, self._unfinished, metadata)
        self._unfinished.replace(self.path)

    def restore(self) -> Progress | None:
        """Changes nothing, and returns None, unless the file is whole and from this very run."""
        try:
            with safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
                if metadata.get("run") != self._run:
                    return None
                # Copies, so that nothing holds on to the file.
                tensors = {key: file.get_tensor(key).clone() for key in file.offset_keys()}
        except (FileNotFoundError, SafetensorError):
            return None
        for name, pipe in self._pipes.items():
            own = (key for key in tensors if key.startswith(f"{name}/"))
            self._write_state(pipe, {key[len(name) + 1 :]: tensors[key] for key in own})
        torch.set_rng_state(tensors["random"])
        if "cuda random" in tensors and torch.cuda.is_initialized():
            torch.cuda.set_rng_state(tensors["cuda random"])
        return Progress(**json.loads(metadata["progress"]))

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self._unfinished.unlink(missing_ok=True)

    def _read_state(self, pipe: Any) -> dict[str, Tensor]:
        if isinstance(pipe, TurnDialogueAct):
            return pipe.shim.training_state(self._optimizer)
        content = bytearray(pipe.to_bytes(exclude=["vocab"]))
        return {"bytes": torch.frombuffer(content, dtype=torch.uint8)}

    def _write_state(self, pipe: Any, state: dict[str, Tensor]) -> None:
        if isinstance(pipe, TurnDialogueAct):
            pipe.shim.restore_training(state, self._optimizer)
        else:
            pipe.from_bytes(state["bytes"].numpy().tobytes(), exclude=["vocab"])


def _identify_run(nlp: Language) -> str:
    """A hash of the config, the data and the starting weights. Where files lie does not count."""
    settings = {section: value for section, value in nlp.config.items() if section != "paths"}
    digest = hashlib.sha256(json.dumps([FORMAT_VERSION, settings], default=str).encode())
    for corpus in nlp.config.interpolate()["corpora"].values():
        for file in walk_corpus(corpus["path"], ".spacy") if corpus.get("path") else ():
            digest.update(file.read_bytes())
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, TurnDialogueAct):
            teachers = [pipe.teacher.network] if pipe.teacher else []
            for network in [pipe.shim.network, *teachers]:
                for parameter in network.parameters():
                    digest.update(parameter.detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()
