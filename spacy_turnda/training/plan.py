"""Fitting a spaCy training config to conversations, and to the amount of data."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry, resolve_dot_names
from thinc.api import Config

from ..conversation import Conversation
from ..errors import TurndaError
from ..metrics import TRAINING_SCORES
from .cache import cache_frozen_layers
from .chunks import ChunkBatcher
from .learner import Learner
from .styles import styler

FACTORY = "turn_dialogue_act"
READER = "spacy_turnda.Corpus.v1"
BATCHER = "spacy_turnda.ConversationBatcher.v1"
PLAN = "spacy_turnda.PlanTraining.v1"


class Corpora(NamedTuple):
    train: Callable[[Language], Iterable[Example]]
    dev: Callable[[Language], Iterable[Example]]


class TaggerPipe(Protocol):
    """What training needs of the spaCy component."""

    attribute: str

    @property
    def learner(self) -> Learner: ...

    def read(self, examples: Iterable[Example]) -> list[Conversation]: ...


def tagger_pipes(nlp: Language) -> dict[str, TaggerPipe]:
    """Those that the config trains, also while spaCy has a sourced one disabled."""
    frozen = nlp.config.interpolate()["training"].get("frozen_components", ())
    return {
        name: cast(TaggerPipe, pipe)
        for name, pipe in nlp.components
        if nlp.get_pipe_meta(name).factory == FACTORY and name not in frozen
    }


def corpora_of(nlp: Language) -> Corpora:
    config = nlp.config.interpolate()
    names = [config["training"]["train_corpus"], config["training"]["dev_corpus"]]
    return Corpora(*resolve_dot_names(config, names))


def trains_from_files(nlp: Language) -> bool:
    """As in `spacy train`, and not in a program's own loop."""
    config = nlp.config.interpolate()
    return any(corpus.get("path") for corpus in config.get("corpora", {}).values())


def adapt_config(nlp: Language) -> None:
    """Make a config from `spacy init config` suit our components and their attributes.

    `spacy train` reads these settings only after it has initialized the components.
    """
    attributes = {pipe.attribute for pipe in tagger_pipes(nlp).values()}
    weights = nlp.config["training"]["score_weights"]
    for name in TRAINING_SCORES:
        for attribute in attributes:
            weights.setdefault(f"{attribute}_{name}", weights.get(f"dialogue_act_{name}"))
        if "dialogue_act" not in attributes:
            weights[f"dialogue_act_{name}"] = None
    if trains_from_files(nlp) and keep_conversations_together(nlp.config):
        plan_training(nlp, corpora_of(nlp), cache=None)


def keep_conversations_together(config: Config) -> bool:
    """Replace spaCy's own batcher and readers, which scatter a conversation. Say if it had them.

    A reader with an option set, such as `limit`, stays.
    """
    training = config["training"]
    if not training.get("batcher", {}).get("@batchers", "spacy.").startswith("spacy."):
        return False
    training["batcher"] = {"@batchers": BATCHER, "size": 64, "chunk_size": 16}
    training["accumulate_gradient"] = 1
    for name, corpus in config.get("corpora", {}).items():
        in_use = {key for key, value in corpus.items() if value} - {"@readers", "path"}
        if corpus.get("@readers") == "spacy.Corpus.v1" and not in_use:
            config["corpora"][name] = {"@readers": READER, "path": corpus.get("path")}
    return True


def plan_training(nlp: Language, corpora: Corpora, cache: Path | None) -> None:
    """Turn epochs into steps, make the last step an evaluation, and fill the cache."""
    training = nlp.config.interpolate()["training"]
    if training["accumulate_gradient"] != 1:
        raise TurndaError(
            "accumulate_gradient would slice conversations apart. Set it to 1, and raise "
            "training.batcher.size instead."
        )
    if training["max_epochs"] < 0 or not (training["max_epochs"] or training["max_steps"]):
        raise TurndaError("Set training.max_epochs or training.max_steps to 1 or more.")
    batcher = registry.resolve({"batcher": training["batcher"]})["batcher"]
    pipes = list(tagger_pipes(nlp).values())
    train, dev = corpora.train(nlp), corpora.dev(nlp)
    if not (pipes and isinstance(batcher, ChunkBatcher)):
        _plan_steps(nlp, sum(1 for _ in batcher(train)))
        return
    conversations = pipes[0].read(train)
    _plan_steps(nlp, sum(1 for _ in batcher.epoch([c.utterances for c in conversations])))
    if cache is None:
        return
    dev_conversations = pipes[0].read(dev)
    for pipe in pipes:
        texts = _texts(conversations, batcher.styles), _texts(dev_conversations, ["corpus"])
        cache_frozen_layers(pipe.learner.tagger.network.encoder, cache, chain(*texts))


def warm_up_and_decay(peak: float, total_steps: int, warm_up: float) -> Iterator[float]:
    """Rise linearly over the share `warm_up` of all steps, then fall linearly to nothing."""
    for step in count(1):
        progress = min(step / (total_steps + 2), 1)
        yield peak * min(progress / max(warm_up, 1e-9), (1 - progress) / (1 - warm_up))


def plan_settings(config: Config) -> dict[str, Any] | None:
    """Those of the config's `PlanTraining`, if it has one."""
    callback = config["initialize"].get("after_init") or {}
    return callback if callback.get("@callbacks") == PLAN else None


def _plan_steps(nlp: Language, epoch_steps: int) -> None:
    if not epoch_steps:
        raise TurndaError("The training corpus is empty.")
    training = nlp.config.interpolate()["training"]
    limits = list(filter(None, [training["max_steps"], training["max_epochs"] * epoch_steps]))
    # In spaCy's own configs the nearer limit holds, and in ours `max_steps` overrides.
    steps = limits[0] if plan_settings(nlp.config) else min(limits)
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


def _texts(conversations: list[Conversation], styles: Iterable[str]) -> Iterator[str]:
    for style in set(styles):
        for conversation in conversations:
            write = styler(conversation.id, style)
            yield from (write(utterance.text) for utterance in conversation.utterances)
