"""Fitting a training run to its data, once spaCy has initialized the pipeline."""

import math
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from spacy.language import Language
from spacy.util import registry, resolve_dot_names

from ..errors import TurndaError
from ..pipeline.component import TurnDialogueAct
from .cache import FrozenCache
from .styles import STYLES


def warm_up_and_decay(peak: float, total_steps: int, warm_up: float) -> Iterator[float]:
    """Rise linearly over the share `warm_up` of all steps, then fall linearly to nothing."""
    for step in count(1):
        progress = min(step / (total_steps + 2), 1)
        yield peak * min(progress / max(warm_up, 1e-9), (1 - progress) / (1 - warm_up))


def limit_kernel_caches() -> None:
    """Every packed batch has a new shape, and torch keeps a kernel for each of the last 1,024.

    They pin down gigabytes, and only one step's are used again. The limits are read on first use.
    """
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "160")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "16")


def plan_training(nlp: Language, cache: Path | None) -> None:
    """Turn epochs into steps, make the last step an evaluation, and fill the cache."""
    config = nlp.config.interpolate()
    training = config["training"]
    if training["accumulate_gradient"] != 1:
        raise TurndaError(
            "accumulate_gradient would slice conversations apart. Set it to 1, and raise "
            "training.batcher.size instead."
        )
    if training["max_epochs"] < 0 or not (training["max_epochs"] or training["max_steps"]):
        raise TurndaError("Set training.max_epochs or training.max_steps to 1 or more.")
    corpora = resolve_dot_names(config, [training["train_corpus"], training["dev_corpus"]])
    train, dev = (list(corpus(nlp)) for corpus in corpora)
    batcher = registry.resolve({"batcher": training["batcher"]})["batcher"]

    epoch_steps = max(sum(1 for _ in batcher(train)), 1)
    steps = training["max_steps"] or training["max_epochs"] * epoch_steps
    evaluations = math.ceil(steps / (training["eval_frequency"] or epoch_steps))
    frequency = math.ceil(steps / evaluations)
    # spaCy evaluates only at multiples of the frequency, and not again when it stops.
    nlp.config["training"].update(
        max_epochs=0, max_steps=frequency * evaluations, eval_frequency=frequency
    )
    # Not a variable in the config, which `nlp.resume_training` would fail to resolve.
    schedule = nlp.config["training"]["optimizer"].get("learn_rate")
    if isinstance(schedule, dict) and "total_steps" in schedule:
        schedule["total_steps"] = frequency * evaluations

    # Not `nlp.pipeline`: spaCy has disabled a sourced component for now.
    for name, component in nlp.components:
        if not isinstance(component, TurnDialogueAct) or name in training["frozen_components"]:
            continue
        encoder = component.shim.network.encoder
        # A GPU works the frozen layers out faster than a disk can deliver them.
        if cache and encoder.cacheable and encoder.device.type == "cpu":
            styles = [STYLES[style] for style in set(getattr(batcher, "styles", ["corpus"]))]
            texts = {example.predicted.text for example in train}
            texts = {style(text) for style in styles for text in texts}
            encoder.store = store = FrozenCache(cache, encoder)
            store.fill(texts | {example.predicted.text for example in dev})
