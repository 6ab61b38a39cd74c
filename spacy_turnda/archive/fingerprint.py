"""Telling whether two runs, or two machines, have the same model."""

import hashlib
from pathlib import Path

from ..locations import BUNDLED, DESCRIPTION, find_pipeline

# The bundled weights in format 2 go by their hash in format 1, which archives' journals hold.
_SAME_MODEL = {
    "e15267d8c7771bdb448b6be52a86adffbf207d2a7ef2d059017515e0a631a3c6": (
        "53c469b04323317a93280062e7e1a2f6cb7ffee9108a0cc6dac4fd26099bbd6a"
    )
}


def locate_model(model: str | None) -> str | None:
    """A name that means the same in any working directory."""
    return str(Path(model).resolve()) if model and Path(model).exists() else model


def fingerprint(model: str | None) -> str:
    """A hash of the model's weights and settings. It loads nothing."""
    folder = BUNDLED if model is None else find_pipeline(model)
    digest = hashlib.sha256()
    for weights in sorted(folder.rglob(DESCRIPTION)):
        for path in sorted(filter(Path.is_file, weights.parent.glob("[!.]*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return _SAME_MODEL.get(digest.hexdigest(), digest.hexdigest())
