"""Batches made of chunks of conversations, presented as variously as users' text is."""

from collections.abc import Collection, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from random import Random
from typing import Any, Generic, Self, TypeVar

import numpy
import torch

from ..conversation import Conversation, Utterance
from ..errors import TurndaError
from ..nn.network import Passage
from ..tagger import Tagger
from .styles import check_styles, styler

SHORT_LENGTHS = (1, 1, 1, 2, 2, 3, 4, 6, 8)

Whole = TypeVar("Whole", bound=Sized)


@dataclass(eq=False, repr=False)
class Chunk(Generic[Whole]):
    """Rows of a conversation that train as one passage, and how to present them."""

    whole: Whole
    rows: range
    style: str = "corpus"
    hidden: Collection[str] = ()
    number: int = 0
    """Its place in the epoch, which survives spaCy's sorting."""

    def __deepcopy__(self, memo: Any) -> Self:
        # spaCy copies each Doc's user data before an update, and a mark must stay one object.
        return self


class Lesson:
    """A coded conversation, with the roles and signals that the tagger would give it."""

    def __init__(self, conversation: Conversation, tagger: Tagger) -> None:
        self.conversation = conversation
        self.taught: dict[str, numpy.ndarray] = {}
        """A teacher's probabilities, by text style."""
        self._inputs = tagger.inputs
        self._completed = self._inputs.complete(conversation.utterances)

    def __len__(self) -> int:
        return len(self._completed)

    def update(self, rows: range, now: Conversation) -> None:
        """Take over what has changed in these rows, as by a component that annotates them."""
        self.conversation.topic = now.topic
        if self.conversation.utterances[rows.start : rows.stop] != now.utterances:
            self.conversation.utterances[rows.start : rows.stop] = now.utterances
            self._completed = self._inputs.complete(self.conversation.utterances)

    def present(self, chunk: Chunk["Lesson"]) -> Passage:
        write, hidden = styler(self.conversation.id, chunk.style), chunk.hidden
        utterances = [
            Utterance(
                write(utterance.text),
                speaker=None if "speaker" in hidden else utterance.speaker,
                act=utterance.act,
                role=None if "role" in hidden else utterance.role,
                signals=None if "signals" in hidden else utterance.signals,
            )
            for utterance in self._completed[chunk.rows.start : chunk.rows.stop]
        ]
        return Passage(utterances, None if "topic" in hidden else self.conversation.topic)


@dataclass(frozen=True, kw_only=True)
class ChunkBatcher:
    """docs/training.md explains each setting."""

    size: int
    chunk_size: int
    styles: Sequence[str]
    short_chunks: float
    hide_inputs: float
    random: Random = field(default_factory=lambda: Random(torch.initial_seed()))
    """Its own, from spaCy's seed: merely importing some libraries draws from Python's."""

    def __post_init__(self) -> None:
        check_styles(self.styles)
        if self.size < 1 or self.chunk_size < 1:
            raise TurndaError("The batcher's size and chunk_size must be 1 or more.")

    def epoch(self, conversations: Sequence[Whole]) -> Iterator[list[Chunk[Whole]]]:
        """Batches that hold every row once."""
        pieces = [(whole, rows) for whole in conversations for rows in self._cut(len(whole))]
        self.random.shuffle(pieces)
        batch: list[Chunk[Whole]] = []
        used = 0
        for number, (whole, rows) in enumerate(pieces):
            # Close the batch wherever it comes nearer to its size.
            if batch and used + len(rows) / 2 > self.size:
                yield batch
                batch, used = [], 0
            kinds = ("speaker", "role", "signals", "topic")
            hidden = {kind for kind in kinds if self.random.random() < self.hide_inputs}
            batch.append(Chunk(whole, rows, self.random.choice(self.styles), hidden, number))
            used += len(rows)
        if batch:
            yield batch

    def _cut(self, utterances: int) -> Iterator[range]:
        """Cut at a new offset each time. Some chunks crumble, to teach scant context."""
        size = self.chunk_size
        offset = self.random.randrange(size) if utterances > size else 0
        for start in range(-offset, utterances, size):
            chunk = range(utterances)[max(start, 0) : start + size]
            if self.random.random() >= self.short_chunks:
                yield chunk
                continue
            while chunk:
                length = self.random.choice(SHORT_LENGTHS)
                yield chunk[:length]
                chunk = chunk[length:]
