"""Where a model's files lie. Finding them loads nothing."""

import json
from importlib.util import find_spec
from pathlib import Path

from .errors import TurndaError

BUNDLED = Path(__file__).parent / "bundled"
DESCRIPTION = "network.json"


def find_pipeline(model: str | Path) -> Path:
    """The folder of a saved spaCy pipeline, given as a path or as a package's name."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    package = find_spec(str(model)) if str(model).isidentifier() else None
    if package and package.origin:
        for config in Path(package.origin).parent.glob("*/config.cfg"):
            return config.parent
    raise TurndaError(f"Cannot load the model {model}: it is no pipeline's folder or package.")


def find_tagger(model: str | Path) -> Path:
    """The folder of a pipeline's first dialogue act component, which may also be given itself."""
    folder = find_pipeline(model)
    if (folder / DESCRIPTION).is_file():
        return folder
    try:
        components = json.loads((folder / "meta.json").read_bytes())["pipeline"]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise TurndaError(f"Cannot load the model {model}: {error}") from error
    for name in components:
        if (folder / name / DESCRIPTION).is_file():
            return folder / name
    raise TurndaError(f'The pipeline {model} has no "turn_dialogue_act" component.')
