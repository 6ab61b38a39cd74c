"""Training from Python and from the workflow, on the best device there is."""

import sys
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, TextIO

import spacy
from thinc.api import Config, ConfigValidationError

from ..errors import TurndaError
from ..tagger import choose_device
from .folder import RunFolder
from .process import leaving_no_trace
from .trainer import Trainer


def load_config(config: str | Path, overrides: Mapping[str, Any]) -> Config:
    """A config file, or one of the package's by name, with dotted settings replaced."""
    path = Path(config)
    if not path.is_file():
        folder = Path(str(files("spacy_turnda.configs")))
        path = folder / f"{config}.cfg"
        if not path.is_file():
            names = ", ".join(sorted(file.stem for file in folder.glob("*.cfg")))
            raise TurndaError(f"Unknown config {str(config)!r}. Give a file, or one of: {names}.")
    try:
        return spacy.util.load_config(path, overrides=dict(overrides))
    except ConfigValidationError as error:
        raise TurndaError(f"{path}: {error}") from error


@leaving_no_trace()
def run_training(
    config: Config, output: Path, log: TextIO | None = None, *, device: str | None = None
) -> Path:
    """Train, or go on with this same run if it was cut off. Return the best checkpoint on dev."""
    log = log or sys.stdout
    with RunFolder(Path(output)).open() as folder:
        trainer = Trainer(config, choose_device(device))
        trainer.resume(folder, lambda note: print(note, file=log))
        with trainer.nlp.select_pipes(disable=trainer.settings["frozen_components"]):
            log_step, close_log = trainer.settings["logger"](trainer.nlp, log, sys.stderr)
        try:
            for report in trainer.train(folder):
                log_step(report)
        finally:
            close_log()
    return folder.best
