"""What the trainer's loop drives: a tagger alone, or a pipeline with other components too."""

from collections.abc import Iterable
from random import shuffle
from typing import Any, Protocol

import torch
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.training import Example
from torch import Tensor

from ..metrics import training_scores
from .chunks import Chunk, ChunkBatcher, Lesson
from .learner import under
from .plan import Corpora, tagger_pipes

SCORER = {"@scorers": "spacy_turnda.Scorer.v1"}


class Course(Protocol):
    def epoch(self) -> Iterable[Any]:
        """The next epoch's batches."""

    def learn(self, batch: Any, dropout: float, losses: dict[str, float]) -> None:
        """Take one step, and add each component's loss to `losses`."""

    def evaluate(self) -> dict[str, Any]: ...


def choose_course(nlp: Language, corpora: Corpora, training: dict[str, Any]) -> Course:
    """`training` is that section of the config, resolved."""
    names = nlp.component_names
    if (
        len(names) == 1
        and names[0] in tagger_pipes(nlp)
        and nlp.get_pipe_config(names[0])["scorer"] == SCORER
        and isinstance(training["batcher"], ChunkBatcher)
    ):
        return TaggerCourse(nlp, corpora, training)
    return PipelineCourse(nlp, corpora, training)


class TaggerCourse:
    """Makes no Docs: copying and sorting them would take longer than a GPU's step."""

    def __init__(self, nlp: Language, corpora: Corpora, training: dict[str, Any]) -> None:
        [(self._name, self._pipe)] = tagger_pipes(nlp).items()
        self._training, self._learner = training, self._pipe.learner
        train, self._dev = (self._pipe.read(corpus(nlp)) for corpus in corpora)
        # In the order that the batcher restores for `spacy train`.
        train.sort(key=lambda conversation: conversation.id)
        self._lessons = [Lesson(conversation, self._learner.tagger) for conversation in train]

    def epoch(self) -> Iterable[list[Chunk[Lesson]]]:
        return self._training["batcher"].epoch(self._lessons)

    def learn(self, batch: list[Chunk[Lesson]], dropout: float, losses: dict[str, float]) -> None:
        loss = self._learner.add_gradients(batch, dropout)
        losses[self._name] = losses.get(self._name, 0.0) + loss
        self._learner.step(self._training["optimizer"])

    def evaluate(self) -> dict[str, Any]:
        said = [u for talk in self._learner.tagger.label(self._dev) for u in talk.utterances]
        coded, predicted = [u.act for u in said], [u.predicted_act for u in said]
        return training_scores(self._pipe.attribute, coded, predicted)


class PipelineCourse:
    """Goes through `nlp.update`, since other components, scorers and batchers need Docs."""

    def __init__(self, nlp: Language, corpora: Corpora, training: dict[str, Any]) -> None:
        self._nlp, self._dev, self._training = nlp, corpora.dev, training
        self._examples = list(corpora.train(nlp))

    def epoch(self) -> Iterable[list[Example]]:
        shuffle(self._examples)
        return self._training["batcher"](self._examples)

    def learn(self, batch: list[Example], dropout: float, losses: dict[str, float]) -> None:
        frozen = self._training["frozen_components"]
        annotating = self._training["annotating_components"]
        # Step only at the end: a shared layer gets gradients from the components after it.
        later: Any = False
        self._nlp.update(
            batch, drop=dropout, losses=losses, sgd=later, exclude=frozen, annotates=annotating
        )
        for name, pipe in self._nlp.pipeline:
            if isinstance(pipe, TrainablePipe) and pipe.is_trainable and name not in frozen:
                pipe.finish_update(self._training["optimizer"])

    def evaluate(self) -> dict[str, Any]:
        return self._nlp.evaluate(self._dev(self._nlp))


def read_state(nlp: Language) -> dict[str, Tensor]:
    """All that training has changed in a pipeline, and torch's random numbers."""
    state, ours = {"random": torch.get_rng_state()}, tagger_pipes(nlp)
    if torch.cuda.is_initialized():
        state |= {f"cuda random/{n}": it for n, it in enumerate(torch.cuda.get_rng_state_all())}
    for name, pipe in nlp.pipeline:
        if name in ours:
            state |= {f"{name}/{key}": value for key, value in ours[name].learner.state().items()}
        elif isinstance(pipe, TrainablePipe):
            content = bytearray(pipe.to_bytes(exclude=["vocab"]))
            state[f"{name}/bytes"] = torch.frombuffer(content, dtype=torch.uint8)
    return state


def restore_state(nlp: Language, state: dict[str, Tensor]) -> None:
    ours = tagger_pipes(nlp)
    for name, pipe in nlp.pipeline:
        if name in ours:
            ours[name].learner.restore(under(f"{name}/", state))
        elif isinstance(pipe, TrainablePipe):
            pipe.from_bytes(state[f"{name}/bytes"].numpy().tobytes(), exclude=["vocab"])
    torch.set_rng_state(state["random"])
    for number, numbers in under("cuda random/", state).items():
        if int(number) < torch.cuda.device_count():
            torch.cuda.set_rng_state(numbers, int(number))
