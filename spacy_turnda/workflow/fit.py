"""Training one config on one converted corpus."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import srsly

from ..training.run import load_config, run_training
from .convert import CORPUS

CONFIGS = Path("configs")
TRAINING = Path("training")


def fit(corpus: str, config: str, name: str, overrides: Mapping[str, Any], device: str) -> Path:
    """Train into training/<name>, and return the best checkpoint."""
    tuned: Any = srsly.read_yaml(CONFIGS / "corpora.yml")
    for_corpus = tuned.get(corpus, {})
    settings = {
        "paths.train": str(CORPUS / corpus / "train.spacy"),
        "paths.dev": str(CORPUS / corpus / "dev.spacy"),
        **for_corpus.get("all", {}),
        **for_corpus.get(config, {}),
        **overrides,
    }
    file = CONFIGS / f"{config}.cfg"
    loaded = load_config(file if file.exists() else config, settings)
    return run_training(loaded, TRAINING / name, device=device)
