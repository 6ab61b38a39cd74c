"""How to train on one's own codes, and the spaCy config that comes of it."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from thinc.api import Config

from ..errors import TurndaError
from ..tagger import Tagger
from ..training.plan import FACTORY as COMPONENT
from ..training.plan import keep_conversations_together
from ..training.run import load_config

# A small set gets more epochs than its config names, until it has had this many steps.
MIN_STEPS, MAX_EPOCHS = 200, 20


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train. By default, the bundled model is tuned."""

    config: str | Path = "finetune"
    """A file, or the name of one of the package's."""
    encoder: str | None = None
    """A Hugging Face name or folder, in place of the config's encoder."""
    start_from: str | None = None
    """A trained pipeline, in place of the bundled model."""
    epochs: int | None = None
    seed: int = 0
    overrides: dict[str, Any] = field(default_factory=dict)
    """Any other settings of the config, by their dotted names."""
    device: str | None = field(default=None, repr=False)
    """`cpu` or `cuda`, say. By default, a GPU if there is one."""

    def __post_init__(self) -> None:
        if self.encoder and self.start_from:
            raise TurndaError("Give an encoder or a pipeline to start from, not both.")


def configure(recipe: Recipe, rows: int, parent: Tagger | None, cache: Path) -> Config:
    """For so many rows. `parent` is the tagger that the recipe starts from."""
    settings: dict[str, Any] = {"system.seed": recipe.seed, **recipe.overrides}
    config = load_config(recipe.config, settings)
    if COMPONENT not in config["components"]:
        raise TurndaError(f"The config {recipe.config} has no component {COMPONENT}.")
    keep_conversations_together(config)
    if "paths.cache" not in settings:
        config.setdefault("paths", {})["cache"] = str(cache)
    training = config["training"]
    model = config["components"][COMPONENT].setdefault("model", {})
    if recipe.epochs:
        training.update(max_epochs=recipe.epochs, max_steps=0)
    elif "training.max_epochs" not in settings:
        if not isinstance(size := training["batcher"].get("size", 256), int):
            raise TurndaError(f"training.batcher.size must be a whole number, not {size!r}.")
        needed = math.ceil(MIN_STEPS * size / rows)
        training["max_epochs"] = max(training["max_epochs"], min(needed, MAX_EPOCHS))
    suited: dict[str, Any] = {"repetition": True}
    if parent:
        components = config["initialize"].setdefault("components", {})
        components.setdefault(COMPONENT, {})["start_from"] = recipe.start_from
        if recipe.config == Recipe.config:
            suited |= _suit_parent(parent)
    if recipe.encoder:
        if not model.get("transformer"):
            small = load_config("small", {})["components"][COMPONENT]["model"]
            model["transformer"] = small["transformer"]
            suited |= _suit_encoder(recipe.encoder)
        model["transformer"]["name"] = recipe.encoder
    for name, value in suited.items():
        if f"components.{COMPONENT}.model.{name}" not in settings:
            model[name] = value
    return config


def _encoder_rate(depth: int, width: int) -> float:
    """0.2 for MiniLM-L6 and 0.05 for RoBERTa-base: a larger encoder needs smaller steps."""
    return min(0.2 * (6 * 384) / (depth * width), 0.4)


def _suit_parent(parent: Tagger) -> dict[str, Any]:
    """Model settings under which all of the parent's weights keep their meaning."""
    transformer = parent.network.encoder.transformer
    rate = _encoder_rate(len(transformer.layers), transformer.width)
    return asdict(parent.network.settings) | {"encoder_rate": rate}


def _suit_encoder(encoder: str) -> dict[str, Any]:
    """Model settings in place of those that suit the bundled encoder."""
    from transformers import AutoConfig

    try:
        shape = AutoConfig.from_pretrained(encoder)
    except (OSError, ValueError) as error:
        raise TurndaError(f"Cannot load the encoder {encoder!r}: {error}") from error
    depth = shape.num_hidden_layers
    return {
        "encoder_rate": _encoder_rate(depth, shape.hidden_size),
        # Updating a multilingual vocabulary would take most of the time.
        "tuned_layers": depth if shape.vocab_size > 100_000 else None,
    }
