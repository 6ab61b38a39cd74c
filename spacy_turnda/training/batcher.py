"""Batches made of chunks of conversations, presented as variously as users' text is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random

import torch
from spacy.training import Example

from ..conversation import Utterance
from ..errors import TurndaError
from ..nn.network import Passage
from ..pipeline.examples import CHUNK, Chunk, input_doc, regroup
from ..pipeline.extensions import conversation_key
from .styles import STYLES, check_styles

SHORT_LENGTHS = (1, 1, 1, 2, 2, 3, 4, 6, 8)


@dataclass(frozen=True, kw_only=True)
class ConversationBatcher:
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

    def __call__(self, examples: Iterable[Example]) -> Iterator[list[Example]]:
        conversations = sorted(regroup(examples), key=_unshuffled)
        chunks = [chunk for conversation in conversations for chunk in self._cut(conversation)]
        self.random.shuffle(chunks)
        batch: list[Example] = []
        for chunk in chunks:
            # Close the batch wherever it comes nearer to its size.
            if batch and len(batch) + len(chunk) / 2 > self.size:
                yield batch
                batch = []
            mark = self._mark(len(chunk))
            for example in chunk:
                example.predicted.user_data[CHUNK] = mark
            batch += chunk
        if batch:
            yield batch

    def _cut(self, conversation: list[Example]) -> Iterator[list[Example]]:
        """Cut at a new offset each time. Some chunks crumble, to teach scant context."""
        size = self.chunk_size
        offset = self.random.randrange(size) if len(conversation) > size else 0
        for start in range(-offset, len(conversation), size):
            chunk = conversation[max(start, 0) : start + size]
            if self.random.random() >= self.short_chunks:
                yield chunk
                continue
            while chunk:
                length = self.random.choice(SHORT_LENGTHS)
                yield chunk[:length]
                chunk = chunk[length:]

    def _mark(self, size: int) -> Chunk:
        kinds = ("speaker", "role", "signals", "topic")
        hidden = {kind for kind in kinds if self.random.random() < self.hide_inputs}
        return Chunk(size, partial(_present, style=self.random.choice(self.styles), hidden=hidden))


def _unshuffled(conversation: list[Example]) -> tuple[str, str]:
    first = input_doc(conversation[0])
    return str(conversation_key(first)), first.text


def _present(passage: Passage, style: str, hidden: set[str]) -> Passage:
    utterances = [
        Utterance(
            STYLES[style](utterance.text),
            speaker=None if "speaker" in hidden else utterance.speaker,
            act=utterance.act,
            role=None if "role" in hidden else utterance.role,
            signals=None if "signals" in hidden else utterance.signals,
        )
        for utterance in passage.utterances
    ]
    return Passage(utterances, None if "topic" in hidden else passage.topic)
