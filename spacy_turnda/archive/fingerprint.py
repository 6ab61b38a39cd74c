"""Telling whether two runs, or two machines, have the same model."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

from ..errors import TurndaError

_BUNDLED = Path(__file__).parents[1] / "bundled"


def locate_model(model: str | None) -> str | None:
    """A name that means the same in any working directory."""
    return str(Path(model).resolve()) if model and Path(model).exists() else model


def fingerprint(model: str | None) -> str:
    """A hash of the model's weights and settings. It loads nothing."""
    folder = _BUNDLED if model is None else Path(model)
    if model and not folder.is_dir():
        package = find_spec(model) if model.isidentifier() else None
        if not (package and package.origin):
            raise TurndaError(f"Cannot load the model {model}: it is no folder or package.")
        folder = Path(package.origin).parent
    digest = hashlib.sha256()
    for weights in sorted(folder.rglob("network.json")):
        for path in sorted(filter(Path.is_file, weights.parent.glob("[!.]*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
