"""Training from Python, on the best device there is."""

import gc
import sys
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, TextIO

import spacy
import torch
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST
from thinc.api import Config, ConfigValidationError
from thinc.compat import has_cupy_gpu

from ..errors import TurndaError
from .loop import Logger, train


def use_best_device() -> int:
    """Switch to the GPU if there is one, and return spaCy's number for the device."""
    if not torch.cuda.is_available():
        return -1
    if not has_cupy_gpu:
        print(
            "Running on the CPU: spaCy needs CuPy to use your GPU. "
            "Install spacy-turnda's extra cuda12 or cuda13.",
            file=sys.stderr,
        )
        return -1
    spacy.require_gpu()
    return 0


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


def run_training(
    config: Config, output: Path, log: TextIO = sys.stdout, logger: Logger | None = None
) -> Path:
    """Train, or go on with this same run if it was cut off. Return the best checkpoint on dev.

    `logger` stands in for the config's.
    """
    device = use_best_device()
    try:
        nlp = init_nlp(config, use_gpu=device)
    except ConfigValidationError as error:
        raise TurndaError(str(error)) from error
    # Spare the garbage collector the corpus, which stays in memory throughout.
    gc.freeze()
    try:
        train(nlp, output, log, logger)
    finally:
        gc.unfreeze()
    return output / DIR_MODEL_BEST
